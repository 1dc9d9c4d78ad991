//! What generated code tells of a matcher's state: its name in the language for each value, and where that lies.

use super::{History, Kernel, Label, Log, Recent, RunOf, Taken, TickOf};
use crate::aggregate::Trail;
pub use crate::aggregate::snapshot::{Cell, Plain};
pub use crate::aggregate::window::snapshot::Window;
pub use crate::snapshot::{Reader, Writer};
use crate::snapshot::{Result, SnapshotError, Value, check};

pub type Saving<T> = Result<T>;

/// A matcher, in the terms of the format.
pub struct Description {
    /// The clauses that decide what the state means, where they are not the default.
    pub clauses: &'static [(&'static str, &'static str)],
    /// For each place in the pattern, its step in two bytes; zero if no run gets there.
    pub places: &'static [u8],
    /// The name of each passage.
    pub arrows: &'static [&'static str],
    /// The labels that runs keep, each with its name.
    pub labels: &'static [(Label, &'static str)],
    /// The values of a partition, of a run, and of an event that is kept whole.
    pub fields: [&'static [Field]; 3],
}

/// One stored value. Several may have the same name.
pub struct Field {
    pub name: &'static str,
    pub ty: &'static str,
    /// Whether it is empty only where it covers no event, and not also where nothing will read it.
    pub is_whole: bool,
    pub need: Need,
    /// For each step, see [`Field::at`]. Without any, its slot says whether it may be empty.
    pub steps: &'static [u8],
}

/// What a matcher needs of a field when it loads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// Its value, wherever there must be one.
    Guaranteed,
    /// That, and to know whether there is one elsewhere.
    Whole,
    /// Nothing. It only tells runs apart, and without it they all count as different; or it holds what runs share, and
    /// without it they each have their own.
    Nothing,
}

/// Whether the runs at one step have a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    /// What lies there may be an earlier run's.
    Never,
    Maybe,
    /// With how many events ago it came, if it lies in the partition's history.
    Always(usize),
}

impl Field {
    #[inline]
    pub fn at<K: Kernel>(&self, run: &RunOf<K>) -> Presence {
        match self.steps.get(usize::from(run.step)) {
            Some(0) => Presence::Never,
            None | Some(1) => Presence::Maybe,
            Some(2) => Presence::Always(1),
            // A run that has passed an event over is no longer at the distance at which it arrived.
            _ if run.open & K::STEPS[usize::from(run.step)].adjacent == 0 => Presence::Never,
            Some(&byte) => Presence::Always(usize::from(byte) - 2),
        }
    }

    #[cold]
    pub fn is_lacking(&self) -> SnapshotError {
        SnapshotError::Differs(format!("this matcher needs `{}`, which the saved one did not keep", self.name))
    }
}

/// Where a value lies.
pub enum Slot<'s, K: Saved> {
    Cell(&'s mut dyn Cell),
    Plain(&'s mut dyn Plain),
    Window(&'s mut dyn Window),
    /// With how many values are wanted, and how many events there have been, if they are counted.
    Earlier(&'s mut dyn Earlier, usize, Option<u64>),
    Counter(&'s mut u64),
    /// The position of a run's first event.
    Start(&'s mut u64),
    Position(&'s mut u64),
    MaybePosition(&'s mut Option<u64>),
    Tick(&'s mut TickOf<K>),
    MaybeTick(&'s mut Option<TickOf<K>>),
    Trail(&'s mut Trail),
    Label(&'s mut Label),
    Taken(&'s mut Vec<(K::Record, Label)>),
    /// The same, where the records lie in the partition's log.
    Logged(&'s mut dyn Taken, &'s mut Log<K::Record>),
    Waiting(&'s mut Log<K::Record>),
    /// The events that fitted one step, which the runs before it share; and whether one has all that the step guarantees.
    Choices(&'s mut Vec<K::Record>, fn(&K::Record) -> bool),
}

#[cold]
pub fn no_slot() -> ! {
    unreachable!("the description has no such field")
}

/// A kernel all of whose stored types have serde.
pub trait Saved: Kernel<Key: Plain> {
    /// An event that is kept whole.
    type Record: Record;

    const DESCRIPTION: &'static Description;

    fn partition_slot<'s>(field: usize, memory: &'s mut Self::Memory, windows: &'s mut Self::Windows)
    -> Slot<'s, Self>;

    fn run_slot<'s>(
        field: usize,
        distance: usize,
        run: &'s mut RunOf<Self>,
        memory: &'s mut Self::Memory,
    ) -> Slot<'s, Self>;
}

pub trait Record: Clone {
    fn position(&self) -> u64;

    /// Writes each of its fields.
    fn save(&self, writer: &mut Writer) -> Result<()>;

    /// `value` gives the saved value of each field.
    fn load<'b>(position: u64, value: &dyn Fn(usize) -> Reader<'b>) -> Result<Self>;
}

/// The record of a matcher that keeps none.
#[derive(Clone)]
pub enum NoRecord {}

impl Record for NoRecord {
    fn position(&self) -> u64 {
        match *self {}
    }

    fn save(&self, _: &mut Writer) -> Result<()> {
        match *self {}
    }

    fn load<'b>(_: u64, _: &dyn Fn(usize) -> Reader<'b>) -> Result<Self> {
        unreachable!("no slot holds one")
    }
}

/// Writes an attribute that an event may lack.
pub fn save_optional<T: Plain>(value: &Option<T>, writer: &mut Writer) -> Result<()> {
    writer.maybe_with(value.as_ref(), |writer, value| value.save(writer))
}

pub fn load_optional<T: Plain>(reader: &mut Reader<'_>) -> Result<Option<T>> {
    reader.maybe(T::read)
}

/// An attribute's latest values, newest first.
pub trait Earlier {
    fn save(&self, writer: &mut Writer, depth: usize, seen: Option<u64>) -> Result<()>;

    fn load(&mut self, reader: &mut Reader<'_>, depth: usize, seen: Option<u64>) -> Result<()>;
}

impl<A: Cell, const N: usize> Earlier for History<A, N> {
    fn save(&self, writer: &mut Writer, depth: usize, seen: Option<u64>) -> Result<()> {
        writer.array(depth)?;
        for distance in 1..=depth {
            match seen {
                Some(seen) if seen < distance as u64 => writer.empty(),
                _ => Cell::save(self.back(distance, seen.unwrap_or(0)), writer)?,
            }
        }
        Ok(())
    }

    fn load(&mut self, reader: &mut Reader<'_>, depth: usize, seen: Option<u64>) -> Result<()> {
        let saved = reader.array()?;
        if saved < depth {
            return Err(SnapshotError::Differs(format!(
                "this matcher needs {depth} values, and the saved one kept {saved}"
            )));
        }
        // The ring's places for events that never came may be those of others.
        (1..=seen.unwrap_or(u64::MAX).min(depth as u64) as usize).try_for_each(|distance| {
            check(!reader.is_empty() || seen.is_none(), "an earlier value is missing")?;
            Cell::load(self.back_mut(distance, seen.unwrap_or(0)), reader)
        })
    }
}

impl<T: Value, const N: usize> Cell for Recent<T, N> {
    fn save(&self, writer: &mut Writer) -> Result<()> {
        writer.write(&self.0)
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Result<()> {
        self.0 = reader.read()?;
        self.0.truncate(N);
        Ok(())
    }
}
