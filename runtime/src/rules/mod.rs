//! Many rules over one stream, as one operator.
//!
//! A [`matchregex!`](crate::matchregex) struct with `rule`s in it is compiled as a whole. A [`RuleSet`] holds any operators,
//! and can change while it runs. Both have one clock, emit [`RuleMatch`]es, keep [`Counters`], and report a rule's error
//! as [`Error::InRule`](crate::Error::InRule) once all other rules have had the event.

mod api;
mod boxed;
#[doc(hidden)]
mod dispatch;
#[doc(hidden)]
mod driver;
mod dynamic;
#[doc(hidden)]
mod member;
#[doc(hidden)]
mod outbox;
mod schedule;
#[doc(hidden)]
mod shared_key;
#[cfg(feature = "serde")]
#[doc(hidden)]
mod snapshot;

pub use boxed::Boxed;
pub use dynamic::RuleSet;
#[cfg(feature = "serde")]
#[doc(inline)]
pub use snapshot::RuleChange;

/// An output of a set, with the name of the rule that gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RuleMatch<Output, Name = &'static str> {
    /// The rule's name.
    pub rule: Name,
    /// What the rule emitted.
    pub output: Output,
}

/// What one rule has done since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// The events that reached it, other rules' matches included. A compiled set keeps most others away.
    pub events: u64,
    /// Its outputs.
    pub matches: u64,
    /// The runs that it holds now, as [`Operator::run_count`](crate::Operator::run_count) gives them.
    pub live_runs: usize,
    /// The runs that a limit has ended.
    pub ended_runs: u64,
    /// The calls in which it had an error.
    pub errors: u64,
}

/// What generated code names. None of it is public API.
#[doc(hidden)]
pub mod __private {
    pub use super::dispatch::{Dimension, Tests, Words, for_each_rule};
    pub use super::driver::{Declared, Driver, Rules, TickOf};
    pub use super::member::{Member, Signal, counting};
    pub use super::outbox::Outbox;
    pub use super::shared_key::SharedKey;
    #[cfg(feature = "serde")]
    pub use super::snapshot::{Loaded, Saved, SavedRules};
    pub use crate::bits::ones;
    pub use std::{cell::OnceCell, convert::Into, marker::PhantomData};
}
