include!("../program.in");

const WINDOW: u64 = 60;

matchregex! {
    pub struct Watch {
        input: Trade { price: f64, ts: u64 };
        time: ts in ms;
        within: WINDOW;
        pattern: high low;
        predicates: { high = price > 9.0, low = price < 1.0 };
        output: pub struct Alert { top: f64 = Max(price) };
    }
}
