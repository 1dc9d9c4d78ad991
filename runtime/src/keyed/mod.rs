//! The table of keys and the queue of deadlines that all operators keep their state in.

mod deadlines;
mod hash;
mod hints;
mod index;
mod table;

pub use deadlines::Deadlines;
pub use hash::{KeyHash, same_text};
pub use index::Slot;
pub use table::{Entry, Table};
