include!("../program.in");

matchregex! {
    pub struct Watch {
        input: Trade { price: f64, ts: u64 };
        time: ts in ms;
        after_match: no_skip;
        pattern: high (-> not low for 0 s)+ low;
        predicates: { high = price > 9.0, low = price < 1.0 };
        output: pub struct Alert { top: f64 = Max(price) };
    }
}
