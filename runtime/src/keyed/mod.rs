//! The table of keys and the queue of deadlines that all operators keep their state in.

mod deadlines;
mod hash;
mod hints;
mod index;
mod table;
mod text;

pub use deadlines::Deadlines;
pub use hash::{KeyHash, KeyHasher, Seed};
pub use index::Slot;
pub use table::{Entry, Table};
pub use text::{Digest, digest, is_same_text};
