include!("../program.in");

type Bid = Option<f64>;

matchregex! {
    pub struct Watch {
        input: Trade { price: f64 };
        let bid: Bid = Some(price);
        pattern: high low;
        predicates: { high = price > 9.0, low = bid < Last(bid) };
        output: pub struct Alert { top: f64 = Max(price) };
    }
}
