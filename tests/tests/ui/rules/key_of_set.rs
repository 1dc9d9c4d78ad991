include!("../set.in");

matchregex! {
    pub struct Watch {
        input: Log { at: u64, line: String };
        time: at in s;
        output: Alert; partition_by: line;

        rule First { pattern: .; output: pub struct Alert { at: u64 }; }
    }
}
