include!("../program.in");

matchregex! {
    pub struct Watch {
        input: Trade { symbol: String, price: f64 };
        pattern: odd;
        predicates: { odd = Matches(symbol, r"(\w{100}){100}") };
        output: pub struct Alert { top: f64 = price };
    }
}
