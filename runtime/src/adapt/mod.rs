//! Runs an operator over a source of events that is not a slice.

mod feed;
#[cfg(feature = "tokio")]
mod idle;
mod iter;
#[cfg(feature = "futures")]
mod stream;
#[cfg(feature = "tokio")]
mod timer;

pub use iter::{IteratorMatches, Matches};
#[cfg(feature = "futures")]
pub use stream::{MatchStream, StreamMatches};
#[cfg(feature = "tokio")]
pub use timer::ClockedStream;
