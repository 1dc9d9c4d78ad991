include!("../program.in");

matchregex! {
    pub struct Watch {
        input: Trade { price: f64 };
        let bid: Option<f64> = Some(price);
        pattern: high low;
        predicates: { high = price > 9.0, low = bid < "1" };
        output: pub struct Alert { top: f64 = Max(price) };
    }
}
