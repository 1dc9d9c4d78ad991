//! What the tests share.

#[cfg(doctest)]
mod docs;
pub mod reference;
