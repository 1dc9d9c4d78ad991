//! An error as a record of a stream.

use crate::Error;
use std::fmt;

/// An error of an operator in a dataflow, with the event that it refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure<E> {
    /// What went wrong.
    pub error: Error,
    /// The event, unless it was consumed or time alone brought the error.
    pub event: Option<E>,
}

impl<E> fmt::Display for Failure<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.error {
            // The usual remedy, `reorder`, does not help here.
            Error::Late { behind, .. } => write!(
                f,
                "late event: {behind} older than the timestamp that it was sent at; advance the input less far, or, \
                 if it is the output of another matcher, join the two with `then`"
            ),
            _ => self.error.fmt(f),
        }
    }
}

impl<E: fmt::Debug> std::error::Error for Failure<E> {}
