include!("../program.in");

fragment! {
    peak(x: f64) {
        pattern: rise+ drop;
        predicates: { rise = x > Last(x), drop = x < Last(x) };
    }
}

matchregex! {
    pub struct Watch {
        input: Trade { price: f64 };
        pattern: . peak!(price) peak!(price);
        output: pub struct Alert { top: f64 = Max(price) };
    }
}
