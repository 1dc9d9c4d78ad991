//! The operators on lifetimes in a snapshot: a clock, and what lives or is held for each key.

mod memories;

use super::outer_join::Halves;
use super::pairing::Pairing;
use super::pending::Pending;
use super::samples::Samples;
use super::subtraction::Subtraction;
use super::timed::{Stateless, Timed};
use super::{AlterDuration, ClipDuration, Distinct, Join, LeftAntiJoin, LeftOuterJoin, PerSide, ToSignal};
use crate::Keyed;
use crate::snapshot::{Reader, Result, Shard, Sharded, Snapshot, Value, Writer};
use crate::time::{Clock, ClockState, Time};
use memories::Saved;
use std::hash::Hash;

impl<T: Time, S> Timed<T, S> {
    fn write(&self, kind: &str, writer: &mut Writer) -> Result<()>
    where
        S: Saved<T>,
    {
        writer.begin(kind);
        self.clock.write_state(writer)?;
        self.state.write(self.clock.tick(), writer)?;
        writer.maybe_with(self.aside.as_deref(), |writer, (tick, state)| {
            writer.tick::<T>(*tick);
            state.write(*tick, writer)
        })
    }

    fn read(&self, kind: &str, parts: &mut [Reader<'_>], shard: Shard) -> Result<Self>
    where
        S: Saved<T>,
    {
        parts.iter_mut().try_for_each(|part| part.begin(kind))?;
        let clock = Clock { state: ClockState::read_common(parts)?, ..self.clock };
        let mut timed = Self { clock, state: self.state.fresh(), aside: None };
        for reader in parts {
            timed.state.read(reader, shard)?;
            if let Some(time) = reader.read_time::<T>()? {
                timed
                    .aside
                    .get_or_insert_with(|| Box::new((time.to_tick(), self.state.fresh())))
                    .1
                    .read(reader, shard)?;
            }
        }
        timed.state.rebuild(clock.tick());
        timed.aside.iter_mut().for_each(|aside| aside.1.rebuild(aside.0));
        Ok(timed)
    }
}

/// Each line has an operator's name in the format, its type, its state, and a public name for that.
macro_rules! snapshots {
    ($($kind:literal $name:ident<$($param:ident),*> as $state:ty, $loaded:ident<$($own:ident),*> where [$($bounds:tt)*];)*) => {$(
        /// The operator's state, read and checked.
        pub struct $loaded<T: Time, $($own),*>(Timed<T, $state>);

        impl<T: Time, $($param),*> Snapshot for $name<T, $($param),*>
        where
            $($bounds)*
        {
            type Loaded = $loaded<T, $($own),*>;

            fn write_state(&self, writer: &mut Writer) -> Result<()> {
                self.timed.write($kind, writer)
            }

            fn read_state(&self, reader: &mut Reader<'_>) -> Result<Self::Loaded> {
                self.timed.read($kind, std::slice::from_mut(reader), Shard::ALL).map($loaded)
            }

            fn set_state(&mut self, state: Self::Loaded) {
                self.timed = state.0;
            }
        }

        // The `for` keeps a bound that does not hold from being an error.
        impl<T: Time, $($param),*> Sharded for $name<T, $($param),*>
        where
            for<'a> Self: Keyed,
            $($bounds)*
        {
            fn read_shard(&self, parts: &mut [Reader<'_>], shard: Shard) -> Result<Self::Loaded> {
                self.timed.read($kind, parts, shard).map($loaded)
            }
        }
    )*};
}

snapshots! {
    "alter_duration" AlterDuration<P> as Stateless, LoadedClock<> where [];
    "distinct" Distinct<P> as super::distinct::Payloads<T::Tick, P>, LoadedDistinct<P> where [P: Value + Hash + Eq];
    "to_signal" ToSignal<P, K, F> as Samples<T, K, P>, LoadedSignal<K, P> where [K: Value + Hash + Eq, P: Value + Clone];
    "clip_duration" ClipDuration<L, R, K, FL, FR> as Pending<T, K, L>, LoadedClip<K, L>
        where [K: Value + Hash + Eq, L: Value + Clone];
    "left_anti_join" LeftAntiJoin<L, R, K, FL, FR> as Subtraction<T, K, L>, LoadedAntiJoin<K, L>
        where [K: Value + Hash + Eq, L: Value + Clone];
    "join" Join<L, R, K, FL, FR> as Pairing<T, K, L, R>, LoadedJoin<K, L, R>
        where [K: Value + Hash + Eq, L: Value + Clone, R: Value + Clone];
    "left_outer_join" LeftOuterJoin<L, R, K, FL, FR> as Halves<T, K, L, R>, LoadedOuterJoin<K, L, R>
        where [K: Value + Hash + Eq, L: Value + Clone, R: Value + Clone];
}

impl<T: Time, L, R, A: Snapshot, B: Snapshot> Snapshot for PerSide<T, L, R, A, B> {
    type Loaded = (LoadedClock<T>, A::Loaded, B::Loaded);

    fn write_state(&self, writer: &mut Writer) -> Result<()> {
        self.timed.write("per_side", writer)?;
        self.left.write_state(writer)?;
        self.right.write_state(writer)
    }

    fn read_state(&self, reader: &mut Reader<'_>) -> Result<Self::Loaded> {
        let timed = self.timed.read("per_side", std::slice::from_mut(reader), Shard::ALL)?;
        let left = self.left.read_state(reader).map_err(|error| error.within("the left side"))?;
        Ok((LoadedClock(timed), left, self.right.read_state(reader).map_err(|error| error.within("the right side"))?))
    }

    fn set_state(&mut self, (clock, left, right): Self::Loaded) {
        self.timed = clock.0;
        self.left.set_state(left);
        self.right.set_state(right);
    }
}
