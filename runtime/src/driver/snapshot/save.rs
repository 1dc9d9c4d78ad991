//! Writes a matcher's partitions.

use super::header::{PARTITION, RECORD, RUN, Written};
use crate::driver::{Clocked, Driver};
use crate::kernel::snapshot::{Field, Plain, Presence, Record, Saved, Slot};
use crate::kernel::{Label, TickOf};
use crate::keyed;
use crate::snapshot::{Result, Snapshot, Writer};
use crate::store::Store;
use std::collections::BTreeMap;

struct Saver<'s, K: Saved> {
    writer: &'s mut Writer,
    written: &'s Written,
    /// The partition's working tick.
    now: TickOf<K>,
    /// A number for each set of events that the partition's runs have taken.
    trails: BTreeMap<[u64; 2], u64>,
}

impl<K: Clocked + Saved> Driver<K> {
    pub fn write(&self, writer: &mut Writer) -> Result<()> {
        let (state, written) = (&self.core.state, Written::new(K::DESCRIPTION, K::STEPS.len()));
        written.write(K::DESCRIPTION, writer)?;
        writer.number(state.position);
        state.clock.write_state(writer)?;
        if K::HAS_OWN_CLOCKS {
            writer.tick_if_set::<K::Time>(state.newest);
        }
        let now = state.clock.working_now();
        let is_live = |&slot: &keyed::Slot| !self.core.is_idle(&self.settings, slot, now);
        writer.count(state.table.occupied().filter(is_live).count());
        let mut saver = Saver { writer, written: &written, now, trails: BTreeMap::new() };
        state.table.occupied().filter(is_live).try_for_each(|slot| {
            saver.now = self.core.own_tick(slot, now);
            saver.trails.clear();
            self.write_partition(slot, &mut saver)
        })
    }

    fn write_partition(&self, slot: keyed::Slot, saver: &mut Saver<'_, K>) -> Result<()> {
        let (keyed::Entry { key, value: partition }, spans) = (&self.core.state.table[slot], &self.settings.spans);
        Plain::save(key, saver.writer).map_err(|error| error.within("the key"))?;
        if let Some(own) = K::own_clock(&mut { partition.clock }) {
            own.state.write_state(saver.writer)?;
        }
        // Generated code lends its values in one way only, which loading needs too.
        let (mut memory, mut windows) = (partition.memory.clone(), partition.windows.clone());
        K::lift_gate(spans, &mut memory, saver.now);
        for &id in &saver.written.fields[PARTITION] {
            saver.field(&K::DESCRIPTION.fields[PARTITION][id], K::partition_slot(id, &mut memory, &mut windows))?;
        }
        let mut runs = self.core.state.store.export(slot, &partition.head);
        runs.retain(|run| K::run_end(spans, &run.rest) >= saver.now);
        saver.writer.count(runs.len());
        for run in &mut runs {
            saver.writer.number(saver.written.places[usize::from(run.step)]);
            saver.writer.number(run.open.into());
            for &id in &saver.written.fields[RUN] {
                let field = &K::DESCRIPTION.fields[RUN][id];
                match field.at::<K>(run) {
                    Presence::Never => saver.writer.empty(),
                    Presence::Maybe => saver.field(field, K::run_slot(id, 1, run, &mut memory))?,
                    Presence::Always(distance) => saver.field(field, K::run_slot(id, distance, run, &mut memory))?,
                }
            }
        }
        Ok(())
    }
}

impl<K: Saved> Saver<'_, K> {
    #[inline]
    fn field(&mut self, field: &Field, slot: Slot<'_, K>) -> Result<()> {
        self.slot(slot).map_err(|error| error.within(&format!("`{}`", field.name)))
    }

    #[inline]
    fn slot(&mut self, slot: Slot<'_, K>) -> Result<()> {
        let (writer, now) = (&mut *self.writer, self.now);
        match slot {
            Slot::Cell(cell) => cell.save(writer)?,
            Slot::Plain(value) => value.save(writer)?,
            Slot::Window(window) => window.save(writer, now.into())?,
            Slot::Earlier(history, depth, seen) => history.save(writer, depth, seen)?,
            Slot::Counter(number) | Slot::Start(number) | Slot::Position(number) => writer.number(*number),
            Slot::MaybePosition(position) => writer.maybe(*position, Writer::number),
            Slot::Tick(tick) => writer.age(*tick, now),
            Slot::MaybeTick(tick) => writer.maybe(*tick, |writer, tick| writer.age(tick, now)),
            Slot::Trail(trail) if trail.0 == [0; 2] => writer.number(0),
            Slot::Trail(trail) => {
                let next = self.trails.len() as u64 + 1;
                writer.number(*self.trails.entry(trail.0).or_insert(next));
            }
            Slot::Label(label) => self.label(Some(*label)),
            Slot::Taken(rows) => self.records(rows.iter().map(|(record, label)| (record, Some(*label))))?,
            Slot::Logged(rows, log) => {
                self.records((0..rows.count()).map(|index| (log.get(rows.row(index)), Some(rows.label(index)))))?;
            }
            Slot::Choices(log, _) => self.records(log.iter().map(|record| (record, None)))?,
            Slot::Waiting(log) => {
                self.records((0..log.len()).map(|index| (log.get(log.head() + index as u64), None)))?
            }
        }
        Ok(())
    }

    fn label(&mut self, label: Option<Label>) {
        self.writer.maybe(K::DESCRIPTION.labels.iter().position(|own| Some(own.0) == label), Writer::count);
    }

    fn records<'r>(&mut self, rows: impl ExactSizeIterator<Item = (&'r K::Record, Option<Label>)>) -> Result<()>
    where
        K::Record: 'r,
    {
        self.writer.array(rows.len())?;
        for (record, label) in rows {
            self.writer.array(2 + self.written.fields[RECORD].len())?;
            self.writer.number(record.position());
            self.label(label);
            record.save(self.writer)?;
        }
        Ok(())
    }
}
