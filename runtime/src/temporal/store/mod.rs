//! What the temporal operators remember: [`Expiring`] where the end of a lifetime only frees memory, and [`Pending`]
//! where it brings an output.

mod expiring;
mod groups;
mod lists;
mod pending;
mod timers;

pub(super) use expiring::{Expiring, Lifetimes};
pub(super) use pending::Pending;
