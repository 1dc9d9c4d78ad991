use matchregex::prelude::*;

fragment! {
    peak(x) {
        pattern: rise+ drop;
        predicates: { rise = x > Last(x), drop = x < Last(x) };
    }
}

matchregex! {
    pub struct Watch {
        input: price: f64;
        pattern: . peek!(price);
        output: pub struct Alert { top: f64 = Max(price) };
    }
}

fn main() {}
