//! Arrow's record batches as a matcher's input, and its outputs as one.
//!
//! A matcher that has `push_columns` also has `push_record_batch`, which finds each attribute's column by its name.
//!
//! ```
//! use matchregex::arrow::Record;
//! use matchregex::arrow::array::{ArrayRef, Float64Array, RecordBatch, StringArray};
//! use matchregex::prelude::*;
//! use std::sync::Arc;
//!
//! matchregex! {
//!     struct Peak {
//!         input: (symbol: &str, price: f64);
//!         partition_by: symbol;
//!         pattern: . up down;
//!         predicates: { up = price > Last(price), down = price < Last(price) };
//!         output: struct Top { symbol: String = symbol.to_owned(), price: f64 = Max(price) };
//!     }
//! }
//!
//! let symbols: ArrayRef = Arc::new(StringArray::from(vec!["ACME"; 3]));
//! let prices: ArrayRef = Arc::new(Float64Array::from(vec![1.0, 3.0, 2.0]));
//! let mut tops = Vec::new();
//! Peak::new().push_record_batch(&RecordBatch::try_from_iter([("price", prices), ("symbol", symbols)])?, |top| tops.push(top))?;
//! assert_eq!(Top::to_record_batch(&tops)?.num_rows(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod attribute;
mod numbers;
mod record;
mod text;
mod times;

pub use attribute::Attribute;
#[doc(hidden)]
pub use attribute::{AttributeAt, Spare};
pub use record::{Field, Record, column};
/// The version of Arrow's crates that this module is built on.
pub use {arrow_array as array, arrow_schema as schema};
