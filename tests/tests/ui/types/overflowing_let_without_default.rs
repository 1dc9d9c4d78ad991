include!("../program.in");

matchregex! {
    pub struct Watch {
        input: Trade { price: f64, ts: u64 };
        let place: Venue = Venue(Over(2, Sum(ts)) as u8);
        pattern: high low;
        predicates: { high = price > 9.0, low = price < 1.0 };
        output: pub struct Alert { top: f64 = Max(price) };
    }
}
