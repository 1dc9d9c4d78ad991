use matchregex::prelude::*;

pub enum Feed {
    Quote { price: f64 },
    Halt { code: u8 },
}

matchregex! {
    pub struct Watch {
        input: Feed { Quote { price: f64 }, Halt { code: u8 } };
        pattern: quote stop;
        predicates: { quote = price > 9.0, stop = Halt };
        output: f64 = quote.price;
    }
}

fn main() {}
