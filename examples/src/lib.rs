//! What the examples share: reading their arguments and files, and writing their results.

pub mod auth_log;
pub mod dates;
pub mod market;
mod numbers;
pub mod plot;
pub mod prices;
pub mod program;
pub mod series;
pub mod table;
