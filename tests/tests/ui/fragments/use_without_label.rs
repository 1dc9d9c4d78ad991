include!("../program.in");

fragment! {
    peak(x) { pattern: rise+; predicates: { rise = x > Last(x) }; }
}

matchregex! {
    pub struct Watch {
        input: Trade { price: f64 };
        pattern: high (peak!(price) as left) low;
        predicates: { high = price > 9.0, low = price < 1.0 };
        output: pub struct Alert { top: f64 = left.price };
    }
}
