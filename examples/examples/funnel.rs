//! Counts how far shoppers get from viewing an item to buying it, with `forward_partial`.
//!
//! `cargo run --example funnel`

use Action::{Cart, Coupon, Purchase, Search, View};
use matchregex::prelude::*;
use matchregex_examples::program;
use std::process::ExitCode;

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Search,
    View,
    Cart,
    Coupon,
    Purchase,
}

matchregex! {
    struct Funnel {
        input: (shopper: u32, second: u64, action: Action);
        partition_by: shopper;
        time: second in s;
        pattern: view -> cart -> coupon? -> purchase;
        predicates: {
            view = action == View,
            cart = action == Cart,
            coupon = action == Coupon,
            purchase = action == Purchase,
        };
        within: 30 min;
        // Further views belong to the attempt that is under way.
        start: when_idle;
        after_match: skip_past_last;
        forward_partial: true;
        output: struct Attempt { furthest: Action = action, used_coupon: bool = Count(coupon) > 0 };
    }
}

const CLICKS: [(u32, u64, Action); 19] = [
    (1, 0, View),
    (2, 10, View),
    (3, 20, Search),
    (1, 40, View),
    (3, 50, View),
    (1, 90, Cart),
    (4, 100, View),
    (3, 130, Cart),
    (1, 150, Purchase),
    (4, 170, Cart),
    (3, 200, Coupon),
    (5, 210, View),
    (3, 260, Purchase),
    (5, 300, Cart),
    (5, 330, Search),
    (5, 360, Coupon),
    (4, 2_500, Purchase),
    (2, 2_600, View),
    (6, 2_700, Search),
];

fn main() -> ExitCode {
    program::print(report())
}

fn report() -> anyhow::Result<String> {
    let attempts: Vec<Attempt> = CLICKS.into_iter().matches(Funnel::new()).collect::<Result<_, _>>()?;
    let ending_at = |step| attempts.iter().filter(move |attempt| attempt.furthest == step);
    let mut report = format!("{} attempts\n", attempts.len());
    for (step, name) in [(View, "viewing"), (Cart, "filling the cart"), (Coupon, "entering a coupon")] {
        report += &format!("{} dropped off after {name}\n", ending_at(step).count());
    }
    let with_coupon = ending_at(Purchase).filter(|attempt| attempt.used_coupon).count();
    Ok(report + &format!("{} bought, {with_coupon} of them with a coupon\n", ending_at(Purchase).count()))
}

#[test]
fn every_attempt_is_counted_at_its_furthest_step() {
    let expected = "6 attempts\n\
                    2 dropped off after viewing\n\
                    1 dropped off after filling the cart\n\
                    1 dropped off after entering a coupon\n\
                    2 bought, 1 of them with a coupon\n";
    assert_eq!(report().unwrap(), expected);
}
