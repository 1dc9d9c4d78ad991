//! Runs an operator over a source of events that is not a slice.

mod feed;
mod iter;

pub use iter::{IteratorMatches, Matches};
