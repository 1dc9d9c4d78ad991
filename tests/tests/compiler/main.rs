//! The front of the compiler: what it accepts, what it refuses, and what it tells of its matchers.

mod errors;
mod explain;
mod expressions;
mod fragments;
mod live_runs;
mod macros;
mod sizes;
#[cfg(feature = "tracing")]
mod trace;

use matchregex::prelude::*;

/// Every output, to the end of the input.
fn run<'e, O: Operator>(mut operator: O, events: &[O::Input<'e>]) -> Vec<O::Output> {
    let mut outputs = Vec::new();
    operator.push_all(events, |output| outputs.push(output)).unwrap();
    operator.finish(|output| outputs.push(output)).unwrap();
    outputs
}
