//! Flags each trade with the patterns that it completes, by a cascade as in IBM Streams: every stage forwards every
//! event and sets one flag, and a last matcher looks for a pattern in the flags.
//!
//! `cargo run --example cascade`

use matchregex::chain::Then;
use matchregex::prelude::*;
use matchregex::time::NoTime;
use matchregex_examples::program;
use std::process::ExitCode;

#[derive(Clone, Copy, Default)]
struct Trade {
    minute: u32,
    price: u32,
    ends_rally: bool,
    ends_slump: bool,
}

matchregex! {
    struct FlagRallies {
        input: Trade { minute: u32, price: u32, ends_slump: bool };
        pattern: . up up;
        predicates: { up = price > Last(price) };
        forward_unmatched: true;
        output: Trade = Trade { minute, price, ends_rally: IsMatch(), ends_slump };
    }

    struct FlagSlumps {
        input: Trade { minute: u32, price: u32, ends_rally: bool };
        pattern: . down down;
        predicates: { down = price < Last(price) };
        forward_unmatched: true;
        output: Trade = Trade { minute, price, ends_rally, ends_slump: IsMatch() };
    }

    struct Reversal {
        input: Trade { minute: u32, ends_rally: bool, ends_slump: bool };
        pattern: rally -> not rally -> slump;
        predicates: { rally = ends_rally, slump = ends_slump };
        after_match: skip_past_last;
        output: (u32, u32) = (rally.minute, slump.minute);
    }
}

/// Names the cascade, so that it reads as one step of any chain that gives trades.
trait Flagged: Operator<Output = Trade, Time = NoTime> + Sized {
    fn flagged(self) -> Then<Then<Self, FlagRallies>, FlagSlumps> {
        self.then(FlagRallies::new()).then(FlagSlumps::new())
    }
}

impl<O: Operator<Output = Trade, Time = NoTime>> Flagged for O {}

/// An operator of our own: numbers the prices, one a minute.
struct Ticker(u32);

impl Operator for Ticker {
    type Input<'a> = u32;
    type Output = Trade;
    type Time = NoTime;

    fn push_to(&mut self, &price: &u32, sink: &mut impl Sink<Trade>) -> Result<(), matchregex::Error> {
        self.0 += 1;
        sink.emit(Trade { minute: self.0, price, ..Trade::default() });
        Ok(())
    }
}

const PRICES: [u32; 10] = [100, 101, 103, 103, 102, 99, 100, 104, 105, 104];

fn main() -> ExitCode {
    program::print(report())
}

fn report() -> anyhow::Result<String> {
    let mut report = String::new();
    for trade in PRICES.iter().matches(Ticker(0).flagged()) {
        let Trade { minute, price, ends_rally, ends_slump } = trade?;
        let (rally, slump) = (if ends_rally { "  rally" } else { "" }, if ends_slump { "  slump" } else { "" });
        report += &format!("minute {minute:2}  {price:3}{rally}{slump}\n");
    }
    let sentence = |(rally, slump)| format!("the rally of minute {rally} turned into a slump in minute {slump}\n");
    Ticker(0).flagged().then(Reversal::new()).map(sentence).push_all(&PRICES, |sentence| report += &sentence)?;
    Ok(report)
}

#[test]
fn every_trade_comes_out_once_with_the_flags_of_both_stages() {
    let report = report().unwrap();
    let notable: Vec<_> = report.lines().filter(|line| line.contains("rally") || line.contains("slump")).collect();
    let reversal = "the rally of minute 3 turned into a slump in minute 6";
    assert_eq!(notable, ["minute  3  103  rally", "minute  6   99  slump", "minute  8  104  rally", reversal]);
    assert_eq!(report.lines().count(), PRICES.len() + 1);
}
