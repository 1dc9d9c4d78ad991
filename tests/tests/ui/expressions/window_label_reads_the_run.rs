include!("../program.in");

matchregex! {
    pub struct Watch {
        input: Trade { price: f64 };
        pattern: high low;
        predicates: { high = price > 9.0, low = price < Last(price) };
        output: pub struct Alert { top: f64 = Over(20, Sum(low.price)) };
    }
}
