include!("../program.in");

matchregex! {
    pub struct Watch {
        input: Trade { price: f64, venue: Venue };
        pattern: venue low;
        predicates: { venue = price > 9.0, low = price < venue.price };
        output: pub struct Alert { top: f64 = Max(price) };
    }
}
