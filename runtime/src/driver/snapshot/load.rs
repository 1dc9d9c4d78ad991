//! Reads a matcher's partitions, and refuses any that generated code could not safely go on with.

use super::header::{Columns, Numbering, PARTITION, RECORD, RUN};
use crate::aggregate::Trail;
use crate::driver::{Clocked, Core, Partition};
use crate::kernel::snapshot::{Field, Need, Plain, Presence, Record, Saved, Slot};
use crate::kernel::{Label, Log, Run, RunOf, Settings, Taken, TickOf};
use crate::snapshot::{Reader, Result, Shard, Snapshot, SnapshotError, check};
use crate::store::Store;
use crate::time::{ClockState, Tick};
use std::hash::Hash;

/// The low halves of the trails that stand for a saved number, and for a run that counts as different from all.
const NUMBERED: u64 = 1;
const DIFFERENT: u64 = 1 << 63;

/// A saved matcher, read as far as its clock.
pub struct Loader<'b, K: Saved> {
    partition: Columns<'b>,
    run: Columns<'b>,
    values: Values<'b, K>,
}

/// What single values need to be read.
struct Values<'b, K: Saved> {
    numbering: Numbering,
    record: Columns<'b>,
    /// How many events there have been.
    position: u64,
    /// The partition's working tick.
    now: TickOf<K>,
}

impl<'b, K: Clocked + Saved> Loader<'b, K> {
    pub fn new(reader: &mut Reader<'b>) -> Result<Self> {
        let (numbering, [partition, run, record]) = Numbering::read(K::DESCRIPTION, reader)?;
        let values = Values { numbering, record, position: reader.counter()?, now: Tick::ZERO };
        Ok(Self { partition, run, values })
    }

    /// Adds the shard's partitions to a core whose clock is set.
    pub fn read_partitions(
        &mut self,
        reader: &mut Reader<'b>,
        (settings, core): (&Settings<K>, &mut Core<K>),
        shard: Shard,
    ) -> Result<()> {
        let state = &mut core.state;
        state.position = state.position.max(self.values.position);
        if K::HAS_OWN_CLOCKS {
            state.newest = state.newest.max(reader.tick_if_set::<K::Time>()?);
        }
        let (count, reserved) = (reader.count()?, state.table.reserved());
        // Growing step by step would take a third of the time. The room to keep stays what the user asked for.
        if shard.count == 1 {
            state.table.reserve(state.table.len() + count.min(reader.len() / 2));
            state.table.reserve(reserved);
        }
        for _ in 0..count {
            let key: K::Key = Plain::read(reader).map_err(|error| error.within("the key"))?;
            let hash = if K::PROFILE.is_keyed { state.table.hash(|hasher| key.hash(hasher)) } else { 1 };
            state.table.prefetch(hash);
            let mut partition = self.read_partition(reader, &state.clock)?;
            let runs = self.read_runs(reader, &mut partition.memory)?;
            if shard.has(&key) {
                check(state.table.find(hash, |other| *other == key).is_none(), "a key is there twice")?;
                partition.digests = K::digests(&key);
                let slot = state.table.insert(hash, key, partition);
                let head = &mut state.table[slot].value.head;
                state.store.open(settings, slot, head);
                let runs = crate::driver::params::retimed::<K>(&settings.spans, runs, self.values.now);
                state.store.import(settings, slot, head, runs);
            }
        }
        Ok(())
    }

    fn read_partition(&mut self, reader: &mut Reader<'b>, shared: &ClockState<K::Time>) -> Result<Partition<K>> {
        let mut partition = Partition::<K>::default();
        let time = match K::own_clock(&mut partition.clock) {
            Some(own) => {
                own.state = own.state.read_state(reader)?;
                self.values.now = own.now(shared.working_now());
                own.state.now()
            }
            None => {
                self.values.now = shared.working_now();
                shared.now()
            }
        };
        check(time.is_some() || K::PROFILE.unit.is_none(), "a partition has no time")?;
        self.partition.fill(reader)?;
        for (id, field) in K::DESCRIPTION.fields[PARTITION].iter().enumerate() {
            let Some(value) = self.partition.get(id) else { continue };
            self.values.field(field, K::partition_slot(id, &mut partition.memory, &mut partition.windows), value)?;
        }
        Ok(partition)
    }

    fn read_runs(&mut self, reader: &mut Reader<'b>, memory: &mut K::Memory) -> Result<Vec<RunOf<K>>> {
        let (count, mut earlier) = (reader.count()?, (None, None));
        let mut runs = Vec::with_capacity(count.min(4));
        for index in 0..count as u64 {
            let (step, open) = self.values.numbering.place(K::STEPS, reader)?;
            let mut run = Run { step, open, ..Run::default() };
            self.run.fill(reader)?;
            for (id, field) in K::DESCRIPTION.fields[RUN].iter().enumerate() {
                match (self.run.get(id), field.at::<K>(&run)) {
                    (_, Presence::Never) => {}
                    (None, _) => tell_apart(K::run_slot(id, 1, &mut run, memory), index),
                    (Some(value), Presence::Always(_)) if value.is_empty() && field.need != Need::Nothing => {
                        return Err(field.is_lacking());
                    }
                    (Some(value), presence) => {
                        let distance = if let Presence::Always(distance) = presence { distance } else { 1 };
                        self.values.field(field, K::run_slot(id, distance, &mut run, memory), value)?;
                    }
                }
            }
            let (start, started) = (K::start(&run.rest), K::started(&run.rest));
            check(earlier.0 <= start && earlier.1 <= started, "a partition's runs are out of order")?;
            check(start <= Some(self.values.position), "a run starts with an event that has not come")?;
            check(K::fence(&run).is_none_or(|fence| Some(fence) > start), "a run ends before it starts")?;
            earlier = (start, started);
            runs.push(run);
        }
        Ok(runs)
    }
}

/// Makes up a value that the saved matcher did not need. Its runs did not fork, or were all different anyway.
fn tell_apart<K: Saved>(slot: Slot<'_, K>, index: u64) {
    match slot {
        Slot::Start(start) => *start = index + 1,
        Slot::Position(position) => *position = u64::MAX - 1 - index,
        Slot::MaybePosition(position) => *position = Some(u64::MAX - 1 - index),
        Slot::Trail(trail) => *trail = Trail([index, DIFFERENT]),
        _ => {}
    }
}

/// Gives a run its rows in the partition's log, and adds those that no earlier run had.
fn share<R: Record>(records: Vec<(R, Label)>, rows: &mut dyn Taken, log: &mut Log<R>) -> Result<()> {
    check(!records.is_empty(), "a run has no event")?;
    for (index, (record, label)) in records.into_iter().enumerate() {
        let position = record.position();
        let row = log.partition_point(|logged| logged.position() < position);
        if row == log.tail() {
            log.push(record);
        }
        rows.take(index == 0, row, label);
        let is_in_place = log.get(row).position() == position && rows.count() > index && rows.row(index) == row;
        check(is_in_place, "a run's events are not those of its partition")?;
    }
    Ok(())
}

impl<'b, K: Saved> Values<'b, K> {
    #[inline]
    fn field(&mut self, field: &Field, slot: Slot<'_, K>, mut value: Reader<'b>) -> Result<()> {
        let latest = if field.need == Need::Nothing { u64::MAX - 1 } else { self.position };
        self.slot(slot, &mut value, latest).map_err(|error| error.within(&format!("`{}`", field.name)))
    }

    #[inline]
    fn slot(&mut self, slot: Slot<'_, K>, reader: &mut Reader<'b>, latest: u64) -> Result<()> {
        match slot {
            Slot::Cell(cell) => cell.load(reader)?,
            Slot::Plain(value) => value.load(reader)?,
            Slot::Window(window) => window.load(reader, self.now.into())?,
            Slot::Earlier(history, depth, seen) => history.load(reader, depth, seen)?,
            Slot::Counter(number) => *number = reader.counter()?,
            Slot::Start(position) | Slot::Position(position) => *position = reader.number_up_to(latest)?,
            Slot::MaybePosition(position) => *position = reader.maybe(|reader| reader.number_up_to(latest))?,
            Slot::Tick(tick) => *tick = reader.age(self.now)?,
            Slot::MaybeTick(tick) => *tick = reader.maybe(|reader| reader.age(self.now))?,
            Slot::Trail(trail) => *trail = reader.number().map(|id| Trail([id, if id == 0 { 0 } else { NUMBERED }]))?,
            Slot::Label(label) => *label = self.numbering.label(reader)?,
            Slot::Taken(rows) => *rows = self.records(reader)?,
            Slot::Logged(rows, log) => share(self.records(reader)?, rows, log)?,
            Slot::Waiting(log) => self.records(reader)?.into_iter().for_each(|(record, _)| log.push(record)),
            Slot::Choices(log, is_whole) => {
                log.extend(self.records(reader)?.into_iter().map(|(record, _)| record));
                if !log.iter().all(is_whole) {
                    return Err(SnapshotError::Differs("an event lacks an attribute that its step now needs".into()));
                }
            }
        }
        Ok(())
    }

    fn records(&mut self, reader: &mut Reader<'b>) -> Result<Vec<(K::Record, Label)>> {
        let (len, mut earlier) = (reader.array()?, 0);
        if let Some((_, field)) = (0..).zip(K::DESCRIPTION.fields[RECORD]).find(|it| self.record.get(it.0).is_none()) {
            return Err(field.is_lacking());
        }
        let read = |_| {
            reader.array_of(2 + self.record.len())?;
            let (position, label) = (reader.number_up_to(self.position)?, self.numbering.label(reader)?);
            check(std::mem::replace(&mut earlier, position) < position, "events are out of order")?;
            self.record.fill(reader)?;
            let value = |field| self.record.get(field).expect("it has every field");
            Ok((Record::load(position, &value)?, label))
        };
        (0..len).map(read).collect()
    }
}
