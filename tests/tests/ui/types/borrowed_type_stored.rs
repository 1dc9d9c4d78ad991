use matchregex::prelude::*;

matchregex! {
    pub struct Watch {
        input: name: Option<&str>;
        pattern: . .;
        output: bool = First(name) == name;
    }
}

fn main() {}
