include!("../program.in");

matchregex! {
    pub struct Watch {
        input: Trade { symbol: String, price: f64 };
        pattern: odd;
        predicates: { odd = Capture(symbol, r"\d+").is_some() };
        output: pub struct Alert { top: f64 = price };
    }
}
