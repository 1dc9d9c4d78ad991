//! Complex event processing, compiled.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

pub mod adapt;
mod aggregate;
pub mod chain;
#[cfg(feature = "timely")]
pub mod dataflow;
mod engine;
#[cfg(feature = "env")]
pub mod env;
mod error;
pub mod groups;
mod matcher;
mod operator;
mod plan;
mod sink;
pub mod temporal;
pub mod time;

pub use aggregate::Aggregate;
pub use engine::{Explanation, Growth, LiveRun, PlanKind as Plan, Stats};
pub use error::{Error, Progress};
#[doc(hidden)]
pub use matcher::__private;
pub use operator::{Keyed, Operator};
pub use sink::Sink;

/// Everything that a program with matchers needs in scope.
pub mod prelude {
    pub use crate::adapt::IteratorMatches;
    #[cfg(feature = "futures")]
    pub use crate::adapt::StreamMatches;
    #[cfg(feature = "timely")]
    pub use crate::dataflow::DataflowMatches;
    pub use crate::{Aggregate, Operator, Sink, fragment, matchregex};
}
