//! The workloads, by theme. Each is a stream, a matcher and a twin.
//!
//! A twin is what a careful Rust programmer writes for that one pattern: a hashbrown map and a state machine. It gives
//! the same outputs just as soon, but trusts its input: it has no check for late events and no limits, and it forgets
//! keys only where their number has no bound.

mod adjacent;
mod aggregates;
mod attributes;
mod gaps;
mod joins;
mod keys;
mod overheads;
mod policies;
mod reporting;
mod rows;
mod sliding;
mod snapshots;
mod temporal;
mod windows;

use crate::bench::Bench;

pub use overheads::run as overheads;
pub use snapshots::run as snapshots;

/// The eight workloads that the library's speed is stated on.
pub fn reference(bench: &mut Bench) {
    overheads::hash_lookup(bench);
    adjacent::run(bench);
    gaps::run(bench);
}

/// The workloads that show whether that speed is general.
pub fn wide(bench: &mut Bench) {
    keys::run(bench);
    attributes::run(bench);
    windows::run(bench);
    sliding::run(bench);
    joins::run(bench);
    aggregates::run(bench);
    reporting::run(bench);
    rows::run(bench);
    policies::run(bench);
    temporal::run(bench);
}
