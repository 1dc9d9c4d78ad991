//! Reminds of each order that is neither paid in full nor cancelled within 15 minutes: an absence, over an enum.
//!
//! `cargo run --example unpaid_orders`

use matchregex::prelude::*;
use matchregex_examples::program;
use std::process::ExitCode;

/// Times are seconds since the shop opened.
enum Shop {
    Placed { order: u32, at: u64, cents: u64 },
    Paid { order: u32, at: u64, cents: u64 },
    Cancelled { order: u32, at: u64 },
}

matchregex! {
    struct Unpaid {
        input: Shop {
            Placed { order: u32, at: u64, cents: u64 },
            Paid { order: u32, at: u64, cents: u64 },
            Cancelled { order: u32, at: u64 },
        };
        partition_by: order;
        time: at in s;
        pattern: placed -> not (paid | cancelled) for 15 min;
        predicates: { placed = Placed, paid = Paid[cents >= placed.cents], cancelled = Cancelled };
        after_match: skip_to_next;
        output: struct Reminder { order: u32, at: u64, cents: u64 = placed.cents };
    }
}

const EVENTS: [Shop; 9] = [
    Shop::Placed { order: 1, at: 0, cents: 4_999 },
    Shop::Placed { order: 2, at: 60, cents: 1_250 },
    Shop::Placed { order: 3, at: 120, cents: 899 },
    Shop::Paid { order: 1, at: 300, cents: 4_999 },
    Shop::Cancelled { order: 3, at: 420 },
    Shop::Placed { order: 4, at: 600, cents: 12_000 },
    Shop::Paid { order: 4, at: 660, cents: 6_000 },
    Shop::Paid { order: 2, at: 1_020, cents: 1_250 },
    Shop::Placed { order: 5, at: 1_080, cents: 2_000 },
];

fn main() -> ExitCode {
    program::print(report(30 * 60))
}

fn report(now: u64) -> anyhow::Result<String> {
    let mut report = String::new();
    let mut remind = |Reminder { order, at, cents }| {
        let (minute, amount) = (at / 60, cents as f64 / 100.0);
        report += &format!("order {order} for {amount:.2}, placed in minute {minute}, was not paid in time\n");
    };
    let mut matcher = Unpaid::new();
    matcher.push_all(&EVENTS, &mut remind)?;
    // Only the clock proves an absence, so move it when no event does.
    matcher.advance_to(now, remind)?;
    Ok(report)
}

#[test]
fn late_and_short_payments_are_reported_once_their_time_is_up() {
    let expected = "order 2 for 12.50, placed in minute 1, was not paid in time\n\
                    order 4 for 120.00, placed in minute 10, was not paid in time\n";
    assert_eq!(report(30 * 60).unwrap(), expected);
    let later = format!("{expected}order 5 for 20.00, placed in minute 18, was not paid in time\n");
    assert_eq!(report(34 * 60).unwrap(), later);
}
