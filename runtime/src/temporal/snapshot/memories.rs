//! What the operators on lifetimes remember, as values of a snapshot. Their queues are rebuilt.

use crate::snapshot::{Reader, Result, Shard, Value, Writer, check};
use crate::temporal::distinct::{Covered, Payloads};
use crate::temporal::expiring::{Expiring, Lifetimes};
use crate::temporal::held::{Held, HeldEvents};
use crate::temporal::interval::instant_after;
use crate::temporal::outer_join::Halves;
use crate::temporal::pairing::{Live, Pairing, Sides};
use crate::temporal::pending::Pending;
use crate::temporal::samples::{Latest, Rare, Samples};
use crate::temporal::subtraction::{Covers, Subtraction};
use crate::temporal::timed::{Memory, Stateless};
use crate::time::{Tick, Time};
use std::hash::Hash;

pub(super) trait Saved<T: Time>: Memory<T> {
    /// Leaves out what ended before `now`.
    fn write(&self, now: T::Tick, writer: &mut Writer) -> Result<()>;

    /// Adds the saved keys that are the shard's.
    fn read(&mut self, reader: &mut Reader<'_>, shard: Shard) -> Result<()>;

    /// Works out the caches, once all has been read.
    fn rebuild(&mut self, now: T::Tick);
}

/// A lifetime's last tick is saved as its end, which an open one lacks.
fn write_end<T: Time>(last: T::Tick, writer: &mut Writer) {
    writer.write_time(instant_after::<T>(last));
}

fn read_end<T: Time>(reader: &mut Reader<'_>) -> Result<T::Tick> {
    Ok(reader.read_time::<T>()?.map_or(Tick::MAX, |end| end.to_tick().minus(Tick::ONE)))
}

fn write_list<I>(
    writer: &mut Writer,
    items: impl Iterator<Item = I>,
    mut write: impl FnMut(&mut Writer, I) -> Result<()>,
) -> Result<()> {
    let items: Vec<_> = items.collect();
    writer.count(items.len());
    items.into_iter().try_for_each(|item| write(writer, item))
}

impl<Tk: Tick, K: Value + Hash + Eq, V: Lifetimes<Tk>> Expiring<Tk, K, V> {
    fn write_keys(
        &self,
        writer: &mut Writer,
        lives: impl Fn(&V) -> bool,
        write: impl Fn(&mut Writer, &V) -> Result<()>,
    ) -> Result<()> {
        let entries = self.table.occupied().map(|slot| &self.table[slot]).filter(|entry| lives(&entry.value));
        write_list(writer, entries, |writer, entry| writer.write(&entry.key).and_then(|()| write(writer, &entry.value)))
    }

    fn read_keys(
        &mut self,
        reader: &mut Reader<'_>,
        shard: Shard,
        read: impl Fn(&mut Reader<'_>) -> Result<V>,
    ) -> Result<()> {
        (0..reader.count()?).try_for_each(|_| {
            let (key, value) = (reader.read::<K>().map_err(|error| error.within("the key"))?, read(reader)?);
            check(!shard.has(&key) || self.table.insert_new(key, value).is_some(), "a key is there twice")
        })
    }
}

impl<T: Time> Saved<T> for Stateless {
    fn write(&self, _: T::Tick, _: &mut Writer) -> Result<()> {
        Ok(())
    }

    fn read(&mut self, _: &mut Reader<'_>, _: Shard) -> Result<()> {
        Ok(())
    }

    fn rebuild(&mut self, _: T::Tick) {}
}

impl<T: Time, P: Value + Hash + Eq> Saved<T> for Payloads<T::Tick, P> {
    fn write(&self, now: T::Tick, writer: &mut Writer) -> Result<()> {
        let write = |writer: &mut Writer, covered: &Covered<_>| {
            write_end::<T>(covered.0, writer);
            Ok(())
        };
        self.write_keys(writer, |covered| covered.0 >= now, write)
    }

    fn read(&mut self, reader: &mut Reader<'_>, shard: Shard) -> Result<()> {
        self.read_keys(reader, shard, |reader| read_end::<T>(reader).map(Covered))
    }

    fn rebuild(&mut self, now: T::Tick) {
        self.sweep(now);
    }
}

impl<T: Time, K: Value + Hash + Eq, P: Value + Clone> Saved<T> for Pending<T, K, P> {
    fn write(&self, now: T::Tick, writer: &mut Writer) -> Result<()> {
        writer.number(self.arrivals);
        let lives = |events: &HeldEvents<_, P>| events.len() > 0 || events.is_hidden_forever || events.free_from > now;
        self.keys.write_keys(writer, lives, |writer, events| {
            writer.write(&events.is_hidden_forever)?;
            writer.write_time(T::from_tick(events.free_from).filter(|_| !events.is_hidden_forever));
            write_list(writer, events.iter(), |writer, held| {
                writer.tick::<T>(held.start);
                write_end::<T>(held.last, writer);
                writer.number(held.serial);
                writer.optional(held.payload.as_ref())
            })
        })
    }

    fn read(&mut self, reader: &mut Reader<'_>, shard: Shard) -> Result<()> {
        let arrivals = reader.counter()?;
        self.arrivals = self.arrivals.max(arrivals);
        self.keys.read_keys(reader, shard, |reader| {
            let (mut events, mut earlier) = (HeldEvents::default(), 0);
            let (is_hidden_forever, free_from) = (reader.read()?, reader.read_time::<T>()?);
            events.free_from = free_from.map_or(Tick::ZERO, T::to_tick);
            if is_hidden_forever {
                events.cover_through(Tick::MAX);
            }
            for _ in 0..reader.count()? {
                let (start, last) = (reader.time::<T>()?.to_tick(), read_end::<T>(reader)?);
                let serial = reader.number_up_to(arrivals)?;
                check(std::mem::replace(&mut earlier, serial) < serial, "events are out of order")?;
                events.push(Held { start, last, serial, payload: Some(reader.read()?) });
            }
            Ok(events)
        })
    }

    fn rebuild(&mut self, now: T::Tick) {
        self.keys.sweep(now);
        self.rebuild_ends();
        if self.starts.is_some() {
            self.rebuild_starts();
        }
    }
}

fn write_side<T: Time, P: Value>(side: &[Live<T::Tick, P>], now: T::Tick, writer: &mut Writer) -> Result<()> {
    write_list(writer, side.iter().filter(|event| event.last >= now), |writer, event| {
        write_end::<T>(event.last, writer);
        writer.number(event.serial);
        writer.write(&event.payload)
    })
}

fn read_side<T: Time, P: Value>(reader: &mut Reader<'_>) -> Result<Vec<Live<T::Tick, P>>> {
    reader.list(|reader| Ok(Live { last: read_end::<T>(reader)?, serial: reader.number()?, payload: reader.read()? }))
}

impl<T: Time, K: Value + Hash + Eq, L: Value + Clone, R: Value + Clone> Saved<T> for Pairing<T, K, L, R> {
    fn write(&self, now: T::Tick, writer: &mut Writer) -> Result<()> {
        let lives = |Sides { left, right }: &Sides<T::Tick, L, R>| {
            left.iter().map(|event| event.last).chain(right.iter().map(|event| event.last)).any(|last| last >= now)
        };
        self.live.write_keys(writer, lives, |writer, sides| {
            write_side::<T, L>(&sides.left, now, writer)?;
            write_side::<T, R>(&sides.right, now, writer)
        })?;
        writer.maybe_with(self.uncertain.as_ref(), |writer, pairs| pairs.write(now, writer))
    }

    fn read(&mut self, reader: &mut Reader<'_>, shard: Shard) -> Result<()> {
        let read =
            |reader: &mut Reader<'_>| Ok(Sides { left: read_side::<T, L>(reader)?, right: read_side::<T, R>(reader)? });
        self.live.read_keys(reader, shard, read)?;
        reader
            .maybe(|reader| self.uncertain.get_or_insert_with(|| Box::new(Pending::new())).read(reader, shard))
            .map(drop)
    }

    fn rebuild(&mut self, now: T::Tick) {
        self.live.sweep(now);
        self.uncertain.iter_mut().for_each(|pairs| pairs.rebuild(now));
    }
}

impl<T: Time, K: Value + Hash + Eq, L: Value + Clone> Saved<T> for Subtraction<T, K, L> {
    fn write(&self, now: T::Tick, writer: &mut Writer) -> Result<()> {
        self.lefts.write(now, writer)?;
        let lives = |covers: &Covers<T::Tick>| covers.by_last.last().is_some_and(|cover| cover.0 >= now);
        self.uncertain.write_keys(writer, lives, |writer, covers| {
            write_list(writer, covers.by_last.range((now, 0)..), |writer, &(last, serial)| {
                write_end::<T>(last, writer);
                writer.number(serial);
                Ok(())
            })
        })
    }

    fn read(&mut self, reader: &mut Reader<'_>, shard: Shard) -> Result<()> {
        self.lefts.read(reader, shard)?;
        self.uncertain.read_keys(reader, shard, |reader| {
            let covers = reader.list(|reader| Ok((read_end::<T>(reader)?, reader.number()?)))?;
            let last_by_serial = covers.iter().map(|&(last, serial)| (serial, last)).collect();
            Ok(Covers { last_by_serial, by_last: covers.into_iter().collect() })
        })
    }

    fn rebuild(&mut self, now: T::Tick) {
        self.lefts.rebuild(now);
        self.uncertain.sweep(now);
    }
}

impl<T: Time, K: Value + Hash + Eq, L: Value + Clone, R: Value + Clone> Saved<T> for Halves<T, K, L, R> {
    fn write(&self, now: T::Tick, writer: &mut Writer) -> Result<()> {
        self.paired.write(now, writer)?;
        self.alone.write(now, writer)
    }

    fn read(&mut self, reader: &mut Reader<'_>, shard: Shard) -> Result<()> {
        self.paired.read(reader, shard)?;
        self.alone.read(reader, shard)
    }

    fn rebuild(&mut self, now: T::Tick) {
        self.paired.rebuild(now);
        self.alone.rebuild(now);
    }
}

impl<T: Time, K: Value + Hash + Eq, P: Value + Clone> Saved<T> for Samples<T, K, P> {
    fn write(&self, _: T::Tick, writer: &mut Writer) -> Result<()> {
        writer.number(self.edges);
        write_list(writer, self.keys.occupied().map(|slot| &self.keys[slot]), |writer, entry| {
            let (latest, rare) = (&entry.value, entry.value.rare.as_deref());
            writer.write(&entry.key)?;
            writer.tick::<T>(latest.from);
            writer.write(&rare.is_some_and(|rare| rare.is_split))?;
            let ties = rare.into_iter().flat_map(|rare| &rare.ties).map(|(serial, payload)| (*serial, payload));
            write_list(writer, [(latest.serial, &latest.payload)].into_iter().chain(ties), |writer, sample| {
                writer.number(sample.0);
                writer.write(sample.1)
            })
        })
    }

    fn read(&mut self, reader: &mut Reader<'_>, shard: Shard) -> Result<()> {
        self.edges = self.edges.max(reader.counter()?);
        (0..reader.count()?).try_for_each(|_| {
            let (key, from, is_split) = (reader.read::<K>()?, reader.time::<T>()?.to_tick(), reader.read()?);
            let mut ties = reader.list(|reader| Ok((reader.number()?, reader.read()?)))?;
            check(!ties.is_empty(), "a signal's key has no sample")?;
            let (serial, payload) = ties.remove(0);
            let rare = (is_split || !ties.is_empty()).then(|| Box::new(Rare { ties, is_split }));
            let latest = Latest { from, serial, payload, rare };
            check(!shard.has(&key) || self.keys.insert_new(key, latest).is_some(), "a key is there twice")
        })
    }

    fn rebuild(&mut self, _: T::Tick) {
        let oldest = self.keys.occupied().map(|slot| self.keys[slot].value.from).min();
        self.delay_due = oldest.map_or(Tick::MAX, |from| from.plus(self.max_delay));
    }
}
