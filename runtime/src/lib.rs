//! Complex event processing, compiled.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

pub mod adapt;
pub mod chain;
#[cfg(feature = "timely")]
pub mod dataflow;
#[cfg(feature = "env")]
pub mod env;
mod error;
pub mod groups;
mod operator;
mod sink;
pub mod temporal;
pub mod time;

pub use error::{Error, Progress};
pub use operator::{Keyed, Operator};
pub use sink::Sink;

/// Everything that a program with matchers needs in scope.
pub mod prelude {
    pub use crate::adapt::IteratorMatches;
    #[cfg(feature = "futures")]
    pub use crate::adapt::StreamMatches;
    #[cfg(feature = "timely")]
    pub use crate::dataflow::DataflowMatches;
    pub use crate::{Operator, Sink};
}
