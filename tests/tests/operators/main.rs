//! Everything that wraps an operator: adapters, reordering and chains.

mod chain;
mod fixtures;
mod iterator;
mod reorder;
