//! Operators made of other operators. The methods of [`Operator`](crate::Operator) build them; their types are here for
//! naming a chain in a field or a signature.

mod buffer;
mod outputs;
mod relay;
mod reorder;
mod shared_time;
#[cfg(feature = "serde")]
mod snapshot;
mod then;

pub use outputs::{Filter, Map};
pub use reorder::{ByArrival, ByKey, Reorder, TieOrder};
pub use shared_time::SharedTime;
pub use then::Then;
