//! Sliding windows over a partition's events, for `Over(…)`. An event costs O(1), amortised.
//!
//! Each kind of window is a [`Ring`] with what it needs beside it, and has a method `slide(extent, fits, value)`. That
//! drops what the [`Extent`] no longer covers, and takes the event in if it `fits` the label. An event that lacks the
//! value still takes up a place.

mod extent;
mod members;
mod ring;
#[cfg(feature = "serde")]
pub(crate) mod snapshot;
mod stacks;
mod totals;

pub use extent::{Extent, Latest, Since};
pub use members::{Counted, DistinctValues, Values};
pub use ring::Ring;
pub use stacks::{Mean, Merge, Stacks};
pub use totals::{Totals, Whole};

#[cfg(test)]
mod tests;
