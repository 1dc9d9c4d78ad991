//! Everything that wraps an operator: adapters, reordering and chains.

mod iterator;
