include!("../set.in");

matchregex! {
    pub struct Watch {
        input: Log { at: u64, line: String };
        time: at in s;
        output: Alert;

        rule First { pattern: .; output: pub struct Alert { at: u64 }; }
        rule Second { time: at in ms; pattern: .; output: Alert = Alert { at }; }
    }
}
