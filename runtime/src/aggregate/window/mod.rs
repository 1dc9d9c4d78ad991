//! Sliding windows over a partition's events, for `Over(…)`. An event costs O(1), amortised.
//!
//! Most kinds of window are a [`Ring`] with what they need beside it. Each has a method `slide(extent, fits, value)`. That
//! drops what the [`Extent`] no longer covers, and takes the event in if it `fits` the label. An event that lacks the
//! value still takes up a place.

mod distinct;
mod extent;
mod members;
mod ring;
#[cfg(feature = "serde")]
pub(crate) mod snapshot;
mod stacks;
mod totals;

pub use distinct::DistinctValues;
pub use extent::{Extent, Latest, Since};
pub use members::{Counted, Values};
pub use ring::Ring;
pub use stacks::{Mean, Merge, Stacks};
pub use totals::{LatestTotals, Totals, Whole};

#[cfg(test)]
mod tests;
