use matchregex::prelude::*;

pub enum Feed {
    Quote { price: f64 },
    Halt { code: u8 },
}

matchregex! {
    pub struct Watch {
        input: Feed { Quote { price: f64 }, Halt { code: u8 } };
        pattern: quote Halt;
        predicates: { quote = Quote };
        output: f64 = quote.price;
    }
}

fn main() {}
