//! Why a snapshot could not be saved or loaded.

use super::envelope::VERSION;
use std::{fmt, io};

pub(crate) type Result<T> = std::result::Result<T, SnapshotError>;

/// Why a snapshot could not be saved or loaded. The operator is as it was.
#[derive(Debug)]
#[non_exhaustive]
pub enum SnapshotError {
    /// Reading or writing failed.
    Io(io::Error),
    /// The input is no snapshot.
    Foreign,
    /// A later release wrote it, in this version of the format.
    Newer(u32),
    /// It is cut short, fails its checksum, or holds a state that no operator can be in.
    Damaged(String),
    /// It is sound, but was saved by an operator that is declared otherwise. The text says what differs.
    Differs(String),
    /// A value refused to be serialized, or the state cannot be saved at this point.
    Unsaveable(String),
}

impl SnapshotError {
    #[cold]
    pub(crate) fn damaged(cause: &str) -> Self {
        Self::Damaged(cause.to_owned())
    }

    /// Names the part that the error is about.
    #[cold]
    pub(crate) fn within(mut self, part: &str) -> Self {
        if let Self::Damaged(text) | Self::Differs(text) | Self::Unsaveable(text) = &mut self {
            *text = format!("in {part}, {text}");
        }
        self
    }
}

/// Refuses a snapshot as damaged, unless it is sound in this respect.
#[inline]
pub(crate) fn check(is_sound: bool, otherwise: &str) -> Result<()> {
    if is_sound { Ok(()) } else { Err(SnapshotError::damaged(otherwise)) }
}

impl fmt::Display for SnapshotError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => write!(f, "the snapshot could not be read or written: {error}"),
            Self::Foreign => f.write_str("this is not a matchregex snapshot"),
            Self::Newer(version) => write!(
                f,
                "the snapshot has version {version} of the format, and this release of matchregex reads up to {VERSION}"
            ),
            Self::Damaged(cause) => write!(f, "the snapshot is damaged: {cause}"),
            Self::Differs(what) => write!(f, "the snapshot is of another declaration: {what}"),
            Self::Unsaveable(cause) => write!(f, "the state cannot be saved: {cause}"),
        }
    }
}

impl std::error::Error for SnapshotError {}

impl From<io::Error> for SnapshotError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
