//! The user's values as MessagePack, by rmp-serde.
//!
//! That writes `Some(x)` as `x`, so `Some(None)` and `Some(())` would come back as `None`. The adapters here pass
//! everything on, but for a nil inside `Some`s, which becomes an extension that counts them.

mod read;
mod write;

pub use read::read;
pub use write::write;

/// The type of that extension. Its one byte is the count.
const NIL_IN_SOMES: u8 = 1;
