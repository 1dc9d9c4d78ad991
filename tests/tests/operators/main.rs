//! Everything that wraps an operator: adapters, reordering, chains and dataflows.

mod chain;
mod clocks;
#[cfg(feature = "timely")]
mod dataflow;
mod fixtures;
mod instants;
mod iterator;
mod matchers;
mod patterns;
mod reorder;
#[cfg(feature = "tokio")]
mod stream;
