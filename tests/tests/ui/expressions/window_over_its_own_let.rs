include!("../program.in");

matchregex! {
    pub struct Watch {
        input: Trade { price: f64 };
        let peak: f64 = Over(20, Max(peak));
        pattern: high low;
        predicates: { high = price > 9.0, low = price < 1.0 };
        output: pub struct Alert { top: f64 = Max(price) };
    }
}
