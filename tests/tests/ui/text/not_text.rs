include!("../program.in");

matchregex! {
    pub struct Watch {
        input: Trade { symbol: String, price: f64 };
        pattern: odd;
        predicates: { odd = Matches(price, r"\d") };
        output: pub struct Alert { top: f64 = price };
    }
}
