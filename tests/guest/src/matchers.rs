//! Matchers of every plan and with every kind of state, declared among the squatters.

#[allow(clippy::wildcard_imports)]
use crate::squatters::*;

/// A borrowed event.
#[derive(Clone, Copy, Debug)]
pub struct Trade<'a> {
    /// What was traded.
    pub symbol: &'a str,
    /// When, in seconds.
    pub at: u64,
    /// For how much.
    pub price: u32,
    /// How much of it.
    pub weight: f64,
}

/// An owned event.
#[derive(Clone, Debug, PartialEq)]
pub enum Building {
    /// A reading.
    Temp {
        /// Where.
        room: ::std::string::String,
        /// What was read.
        degrees: f32,
    },
    /// A room and its new setting.
    Set(::std::string::String, f32),
    /// No matcher lists this one.
    Drill,
}

/// The bits of all values.
#[derive(Clone, Debug, Default)]
pub struct Bits(u32);

impl cep::Aggregate<u32> for Bits {
    type Output = u32;

    fn add(&mut self, bits: &u32) {
        self.0 |= bits;
    }

    fn value(&self) -> u32 {
        self.0
    }
}

cep::matchregex! {
    pub struct OnAutomaton {
        input: Trade<'_> { symbol: &str, price: u32 };
        partition_by: symbol;
        pattern: low+ high;
        predicates: { low = price < state + NEXT, high = price >= (state + NEXT) };
        output: #[derive(::core::fmt::Debug)] pub struct Jump {
            symbol: ::std::string::String,
            from: u32 = First(price),
            squatted: u32 = class + events + key + lane + limit + now + params + rows + scope + time + value + STEPS,
        };
    }

    /// A fall below the starting weight.
    pub struct OnLanes {
        input: Trade<'_> { symbol: &str, at: u64, price: u32, weight: f64 };
        partition_by: symbol, price;
        time: at in s;
        within: 1 min;
        pattern: . above+ below;
        predicates: { above = weight >= First(weight), below = weight < First(weight) && Delta(at) > 0 };
        output: (f64, u32, usize) = (Max(weight), Sum(price), CountDistinct(weight));
    }

    pub struct OnList {
        input: Building { Temp { room: ::std::string::String, degrees: f32 }, Set(room: ::std::string::String, to: f32) };
        params: { margin: f32 };
        partition_by: room;
        pattern: set ~> warm ~> warm;
        predicates: { set = Set, warm = Temp[degrees > set.to + margin] };
        after_match: no_skip;
        output: ::std::vec::Vec<Building> = Collect(event);
    }

    pub struct WithMemory {
        input: Trade<'_> { symbol: &str, at: u64, price: u32 };
        let label: ::std::string::String = format!("{symbol}@{price}");
        time: at in s;
        pattern: jump crate::fragments::peak!(price) calm? -> not jump for 5 s;
        predicates: { jump = price > Prev(price) + 50 && Recent().len() < 2, calm = price == 0 };
        halt: price > 1000;
        max_gap: 1 h;
        recent: 2;
        after_match: skip_until(calm);
        output: #[derive(::core::fmt::Debug)] pub struct Story {
            opening: ::std::string::String = First(label),
            calm: ::core::option::Option<::std::string::String> = calm.symbol,
            mean: u32 = Average(price),
            bits: u32 = Fold::<Bits>(price),
        };
    }

    pub struct ReadsNothing {
        input: ();
        pattern: . .;
        forward_unmatched: true;
        output: bool = IsMatch();
    }

    pub struct WithManyParams {
        input: price: u32;
        params: { a: bool, b: bool, c: bool, d: bool, e: u32, f: u32, g: u32, unread: ::std::string::String };
        pattern: fits;
        predicates: { fits = a && b && c && d && price > e + f + g, _unused = false };
        output: u32 = price;
    }

    #[allow(deprecated)]
    pub struct WithWarningAllowed {
        input: price: u32;
        pattern: .+;
        output: u32 = price;
    }

    #[cfg(any())]
    pub struct ConfiguredOut {
        input: Missing { price: u32 };
        pattern: missing::peak!(price);
        output: u32 = price;
    }

    #[cfg(any())]
    pub struct ConfiguredOut {
        input: Missing { price: u32 };
        pattern: .;
        output: pub struct Jump { price: u32 };
    }
}
