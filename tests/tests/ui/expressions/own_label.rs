include!("../program.in");

matchregex! {
    pub struct Watch {
        input: Trade { price: f64 };
        pattern: high low+ high;
        predicates: { high = price > 9.0, low = price < low.price };
        output: pub struct Alert { top: f64 = Max(price) };
    }
}
