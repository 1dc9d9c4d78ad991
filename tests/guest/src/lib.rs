//! Generated code is a guest in someone else's crate. This host renames the dependency, takes every name that a macro
//! might count on, and turns the lints up. It is built in editions 2021 and 2024.
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, unreachable_pub, missing_debug_implementations, rust_2018_idioms)]
#![deny(unused_qualifications, unused_results, unused_lifetimes, trivial_casts, trivial_numeric_casts)]
#![deny(clippy::pedantic)]

#[macro_use]
mod squatters;

pub mod fragments;
pub mod matchers;
pub mod sets;
#[cfg(test)]
mod tests;
