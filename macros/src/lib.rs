//! The pattern compiler behind the `matchregex` crate.
