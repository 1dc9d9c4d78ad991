include!("../set.in");

matchregex! {
    pub struct Watch {
        input: Log { at: u64, line: String };
        time: at in s;
        output: Alert; let recent: usize = Over(1 min, Count());

        rule First { pattern: .; output: pub struct Alert { at: u64 }; }
    }
}
