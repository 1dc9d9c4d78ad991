//! A set of rules, with text predicates, declared among the squatters.

use crate::matchers::Trade;
#[allow(clippy::wildcard_imports)]
use crate::squatters::*;

cep::rules! {
    /// Rules from a group.
    pub group {
        /// A fund is traded.
        rule Fund {
            pattern: fund;
            predicates: { fund = Matches(symbol, "^[A-Z]+ETF") && symbol != "NOETF" && price.is_power_of_two() };
            output: #[derive(Debug)] struct Traded { price: u32 };
        }
    }
}

cep::matchregex! {
    /// Rules of one step, of several with one key, and over another's matches.
    pub struct Desk {
        input: Trade<'_> { symbol: &str, at: u64, price: u32 };
        time: at in s;
        params: { floor: u32 };
        let family: &str = Capture(symbol, "^(.)").unwrap_or("");
        output: #[derive(Debug)] enum Notice;

        use group;

        rule Repeat { partition_by: price; pattern: low .; predicates: { low = symbol == "LOW" }; output: u32 = price; }

        rule Follower {
            partition_by: price;
            pattern: fund -> same;
            predicates: { fund = Fund, same = price > floor && price < NEXT && price.is_power_of_two() };
            within: 1 min;
            after_match: skip_to_next;
            output: usize = same.family.len();
        }
    }
}
