include!("../program.in");

matchregex! {
    pub struct Watch {
        input: Trade { price: f64 };
        let seen: usize = Over(20, Count());
        partition_by: seen;
        pattern: high low;
        predicates: { high = price > 9.0, low = price < 1.0 };
        output: pub struct Alert { top: f64 = Max(price) };
    }
}
