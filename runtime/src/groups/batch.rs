//! The results for one key.

use std::sync::Arc;

/// The results that a [`ResourceBatch`](super::ResourceBatch) collected for one key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Batch<T, K, V> {
    /// The time of the first result.
    pub time: T,
    /// What the results share.
    pub key: K,
    /// Each result's rule and value, in order of arrival. A rule that reported twice is there twice.
    pub results: Vec<(Arc<str>, V)>,
    /// Why the batch was emitted.
    pub status: Status,
}

/// Why a batch was emitted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Status {
    /// Every registered rule has reported.
    Complete,
    /// The timeout passed, or the input ended, before every rule had reported.
    Partial {
        /// The rules that had not, in order of registration.
        missing: Vec<Arc<str>>,
    },
    /// One result that was missing from a batch that timed out.
    Late,
}
