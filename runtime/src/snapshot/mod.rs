//! Saves an operator's state, and loads it after a restart. The repository's `docs/snapshots.md` specifies the format.
//!
//! ```
//! use matchregex::prelude::*;
//!
//! matchregex! {
//!     struct Rise { input: price: u32; pattern: . up; predicates: { up = price > Last(price) }; output: u32 = Delta(price); }
//! }
//!
//! let (mut before, mut saved) = (Rise::new(), Vec::new());
//! before.push(&10, |_| {})?;
//! before.save(&mut saved)?;
//!
//! let (mut after, mut rises) = (Rise::new(), Vec::new());
//! after.load(&saved[..])?;
//! after.push(&13, |rise| rises.push(rise))?;
//! assert_eq!(rises, [3]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod envelope;
mod error;
pub(crate) mod file;
mod reader;
pub(crate) mod shard;
pub(crate) mod values;
mod writer;

pub use error::SnapshotError;
pub use reader::Reader;
pub use shard::{Shard, Sharded};
pub use writer::Writer;

pub(crate) use error::{Result, check};

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

/// A type that a snapshot can hold.
pub trait Value: Serialize + DeserializeOwned {}

impl<T: Serialize + DeserializeOwned> Value for T {}

/// An operator whose state can be saved and loaded. Params and limits are not state.
///
/// An operator of your own needs the type and the first three methods. Loading takes two steps, so that a chain changes
/// no stage until it has read them all.
#[diagnostic::on_unimplemented(
    note = "an operator is a `Snapshot` if its keys and the values that it stores are `Serialize` and `DeserializeOwned`"
)]
pub trait Snapshot {
    /// A state that has been read and checked.
    type Loaded;

    /// Writes all state.
    ///
    /// # Errors
    /// If a value refuses to be serialized.
    fn write_state(&self, writer: &mut Writer) -> Result<()>;

    /// Reads exactly what [`write_state`](Snapshot::write_state) wrote.
    ///
    /// # Errors
    /// If that is not the state of such an operator.
    fn read_state(&self, reader: &mut Reader<'_>) -> Result<Self::Loaded>;

    /// Replaces the state with one that this operator has read.
    fn set_state(&mut self, state: Self::Loaded);

    /// Writes a snapshot, and changes nothing. It is put together in memory first.
    ///
    /// # Errors
    /// If writing fails, or a value refuses to be serialized.
    fn save(&self, writer: impl Write) -> Result<()> {
        self.save_with(writer, &())
    }

    /// [`save`](Snapshot::save), together with a value of your own, such as the offset of the next event.
    ///
    /// # Errors
    /// As for `save`.
    fn save_with(&self, writer: impl Write, value: &(impl Serialize + ?Sized)) -> Result<()> {
        let mut body = Writer::default();
        body.write(value)?;
        self.write_state(&mut body)?;
        Ok(envelope::write(writer, body.bytes())?)
    }

    /// Replaces the state with a saved one. It reads no further than the snapshot's end.
    ///
    /// # Errors
    /// If reading fails, or the snapshot is damaged, newer or of another operator. The operator is then as it was.
    fn load(&mut self, reader: impl Read) -> Result<()> {
        load(self, reader, |body| body.next_value().map(drop))
    }

    /// [`load`](Snapshot::load), which also gives the value that was saved with the state.
    ///
    /// # Errors
    /// As for `load`, or if the value is no `T`.
    fn load_with<T: DeserializeOwned>(&mut self, reader: impl Read) -> Result<T> {
        load(self, reader, read_own_value)
    }

    /// Replaces a file with a snapshot, atomically and durably: after a crash it holds the old one or the new one, and
    /// once this returns, the new one.
    ///
    /// # Errors
    /// As for `save`.
    fn save_to_file(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_to_file_with(path, &())
    }

    /// [`save_to_file`](Snapshot::save_to_file), together with a value of your own.
    ///
    /// # Errors
    /// As for `save`.
    fn save_to_file_with(&self, path: impl AsRef<Path>, value: &(impl Serialize + ?Sized)) -> Result<()> {
        file::replace(path.as_ref(), |file| self.save_with(file, value))
    }

    /// Loads a file, if there is one, and tells whether there was.
    ///
    /// # Errors
    /// As for `load`.
    fn load_from_file(&mut self, path: impl AsRef<Path>) -> Result<bool> {
        Ok(file::read(path.as_ref(), |file: File| self.load(file))?.is_some())
    }

    /// Loads a file, if there is one, and gives the value that was saved with the state.
    ///
    /// # Errors
    /// As for `load_with`.
    fn load_from_file_with<T: DeserializeOwned>(&mut self, path: impl AsRef<Path>) -> Result<Option<T>> {
        file::read(path.as_ref(), |file| self.load_with(file))
    }
}

fn read_own_value<T: DeserializeOwned>(body: &mut Reader<'_>) -> Result<T> {
    body.read().map_err(|error| error.within("the value that was saved with the state"))
}

fn load<S: Snapshot + ?Sized, T>(
    operator: &mut S,
    reader: impl Read,
    read_value: impl FnOnce(&mut Reader<'_>) -> Result<T>,
) -> Result<T> {
    let body = envelope::read(reader)?;
    let mut body = Reader::new(&body);
    let (value, state) = (read_value(&mut body)?, operator.read_state(&mut body)?);
    body.expect_end()?;
    operator.set_state(state);
    Ok(value)
}
