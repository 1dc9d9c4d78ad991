//! Resource groups, after Siddhi: several rules judge the same thing, and their results are wanted together.

mod batch;
mod collector;
mod registry;
#[cfg(feature = "serde")]
mod snapshot;

pub use batch::{Batch, Status};
pub use collector::ResourceBatch;
pub use registry::{ResourceGroup, Rule, RuleResult};
