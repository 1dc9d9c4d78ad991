//! Complex event processing, compiled: [`matchregex!`] turns a regular expression over events into a struct that finds
//! its matches in a stream.
//!
//! ```
//! use matchregex::prelude::*;
//!
//! struct Login { user: &'static str, at: u64, ok: bool }
//!
//! matchregex! {
//!     /// Two failures and then a success, all within a minute.
//!     struct Guessed {
//!         input: Login { user: &str, at: u64, ok: bool };
//!         partition_by: user;
//!         time: at in s;
//!         pattern: fail fail+ success;
//!         predicates: { fail = !ok, success = ok };
//!         within: 1 min;
//!         output: struct Alert { user: String = user.to_owned(), failures: usize = Count(fail) };
//!     }
//! }
//!
//! let (mut matcher, mut alerts) = (Guessed::new(), Vec::new());
//! for (user, at, ok) in [("root", 0, false), ("guest", 2, true), ("root", 5, false), ("root", 9, true)] {
//!     matcher.push(&Login { user, at, ok }, |alert| alerts.push((alert.user, alert.failures)))?;
//! }
//! assert_eq!(alerts, [("root".to_owned(), 2)]);
//! # Ok::<(), matchregex::Error>(())
//! ```
//!
//! A *run* is one attempt at the pattern, and a *partition* is the events of one key. This page is a summary: the
//! repository's `docs/` has a tutorial, a cookbook and the full reference.
//!
//! # Clauses
//!
//! Only `input`, `pattern` and `output` are required.
//!
//! | Clause | Gives |
//! |---|---|
//! | `input: Trade { price: f64 };` | The event type (a struct, enum, tuple or plain value) and the attributes in use |
//! | `let cost: f64 = price * 1.2;` | A computed attribute |
//! | `params: { limit: f64 };` | The arguments of `new` |
//! | `partition_by: a, b;` | The key |
//! | `time: at in ms;` | The attribute that holds event time |
//! | `clock: per_key;` | A clock for each partition |
//! | `pattern: a b+ c;` | What to find |
//! | `predicates: { a = price > 1.0 };` | The pattern's names, as Rust expressions with no side effects |
//! | `output: Type = expr;`, `output: struct Name { … };` | What a match emits |
//! | `within: 10 min;`, `max_gap: 30 s;` | How long a run may last, and how long it may wait for a step |
//! | `require: expr;`, `halt: expr;` | Conditions that end a run |
//! | `start: always;` | When runs begin; or `when_idle`, `once` |
//! | `after_match: skip_past_last;` | Which runs a match discards; or `skip_to_next`, `skip_to_first(x)`, `skip_to_last(x)`, `skip_until(x)`, `skip_for(1 h)`, `no_skip`. A pattern with an arrow must say |
//! | `matching: earliest;` | Reports a match at once; `greedy` waits for the preferred one, as SQL does |
//! | `rows: each;` | An output for each event of a match |
//! | `forward_unmatched: true;`, `forward_partial: true;` | Outputs for events and for runs that did not match |
//! | `flush_on_punct: true;` | A punctuation acts as the end of input |
//! | `recent: 8;` | How many past matches `Recent()` holds |
//!
//! # Patterns
//!
//! | Syntax | Takes |
//! |---|---|
//! | `a`, `.` | An event that fits `a`; any event |
//! | `a b` | `a`, and `b` directly after it |
//! | `a \| b`, `(a b)` | Either; a group |
//! | `a*`, `a+`, `a?`, `a{3}`, `a{2,5}` | Repeats |
//! | `a -> b` | `a`, and the first `b` after it |
//! | `a ~> b` | `a`, and any `b` after it |
//! | `a -> not x -> b` | `a`, and the first `b`, with no `x` between |
//! | `a -> not x for 30 s` | `a`, and then 30 seconds with no `x` |
//! | `(a & b)` | Both, in either order |
//! | `peak!(price)` | A [`fragment!`] |
//!
//! Expressions read a run's events through `First`, `Last`, `Min`, `Max`, `Sum`, `Average`, `Delta`, `Count`,
//! `CountDistinct`, `Collect` and [`Fold`](Aggregate). `Max(a.price)` covers only the events taken as `a`. In a
//! predicate, only the counts and `Delta` include the event being tested, as does anything in
//! `Running(…)`. `Over(1 h, Sum(amount))` and `Over(20, Max(price))` are sliding windows over a partition.
//!
//! `Matches(line, r"…")` and `Capture(line, r"(…)")` search text, with the regex crate's syntax.
//!
//! # API
//!
//! A matcher is an [`Operator`]. It takes events by [`push`](Operator::push) or [`push_all`](Operator::push_all), time
//! by [`advance_to`](Operator::advance_to) and the end of input by [`finish`](Operator::finish), and stays usable after
//! any [`Error`]. It also has `new`, `with_max_runs`, `with_max_bytes`, `with_max_partitions`, `with_max_jump`, `with_capacity`,
//! `clear_partition`, [`stats`](Stats), [`live_runs`](LiveRun) and [`explain`](Explanation). `push_columns` takes a slice
//! for each attribute, and is the fastest way through history that is sorted by key.
//!
//! Any operator runs over an iterator with [`matches`](adapt::IteratorMatches::matches), admits disorder with
//! [`reorder`](Operator::reorder), and feeds another with [`then`](Operator::then). [`temporal`] and [`groups`] hold
//! more operators, and [`rules`](mod@rules) runs many rules as one.
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `futures` | `matches` on async streams |
//! | `tokio` | That, and a timer, so that an absence is reported while no event comes |
//! | `serde` | `Snapshot`, to save and load any operator; and `Serialize` and `Deserialize` for the events of [`temporal`] and [`groups`] |
//! | `timely` | That, and the module `dataflow`: matchers spread over threads and hosts |
//! | `arrow` | The module `arrow`: record batches as input and output |
//! | `chrono`, `jiff`, `time` | That crate's timestamps and dates as event time |
//! | `rust_decimal` | `Sum`, `Average` and `Delta` of a `Decimal` |
//! | `tracing` | A trace of every run's start, steps and end |
//! | `env` | The module `env`: a request's origin address and user agent, and settings |
#![deny(unsafe_code)]
#![warn(missing_docs)]

pub mod adapt;
mod aggregate;
#[cfg(feature = "arrow")]
pub mod arrow;
mod bits;
pub mod chain;
#[cfg(feature = "timely")]
pub mod dataflow;
#[doc(hidden)]
mod driver;
#[cfg(feature = "env")]
pub mod env;
mod error;
pub mod groups;
mod inspect;
#[doc(hidden)]
mod kernel;
#[doc(hidden)]
mod keyed;
mod matcher;
mod operator;
#[doc(hidden)]
mod processor;
pub mod rules;
mod sink;
#[cfg(feature = "serde")]
pub mod snapshot;
#[doc(hidden)]
mod store;
pub mod temporal;
#[doc(hidden)]
pub mod text;
pub mod time;

pub use aggregate::{Aggregate, Number};
pub use error::{ColumnFault, Error, Progress};
pub use inspect::{Explanation, Growth, LiveRun, Plan, Stats};
pub use kernel::Ending;
#[doc(hidden)]
pub use matcher::__private;
pub use operator::{Keyed, Operator};
#[doc(hidden)]
pub use sink::Edge;
pub use sink::Sink;
#[cfg(feature = "serde")]
pub use snapshot::{Snapshot, SnapshotError};

/// Everything that a program with matchers needs in scope.
pub mod prelude {
    #[cfg(feature = "serde")]
    pub use crate::Snapshot;
    pub use crate::adapt::IteratorMatches;
    #[cfg(feature = "futures")]
    pub use crate::adapt::StreamMatches;
    #[cfg(feature = "timely")]
    pub use crate::dataflow::DataflowMatches;
    pub use crate::{Aggregate, Operator, Sink, fragment, matchregex};
}
