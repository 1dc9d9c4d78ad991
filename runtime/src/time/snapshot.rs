//! A clock in a snapshot.

use super::state::{Basis, MAX_DOUBLINGS, VOTES_TO_RETURN};
use super::{Clock, ClockState, Tick, Time};
use crate::snapshot::{Reader, Result, Snapshot, SnapshotError, Writer, check};

/// The format numbers them in this order.
const BASES: [Basis; 7] = [
    Basis::Unset,
    Basis::FirstEvent,
    Basis::FirstCall,
    Basis::Disputed,
    Basis::Recent,
    Basis::Settled,
    Basis::Challenged,
];

impl<T: Time> Snapshot for ClockState<T> {
    type Loaded = Self;

    fn write_state(&self, writer: &mut Writer) -> Result<()> {
        writer.count(BASES.iter().take_while(|&&basis| basis != self.basis).count());
        if self.basis == Basis::Unset {
            return Ok(());
        }
        writer.tick::<T>(self.latest);
        writer.wide(self.working_now().into().wrapping_sub(self.latest.into()).cast_signed());
        if self.basis.has_rival() {
            // Only a recent leap settles by passing the bound. Elsewhere that is a cache.
            let bound = if self.basis == Basis::Recent { self.bound } else { Tick::ZERO };
            [self.rival, bound].into_iter().for_each(|tick| writer.tick_if_set::<T>(tick));
            writer.number(self.votes.into());
        }
        writer.number(self.doublings.into());
        Ok(())
    }

    fn read_state(&self, reader: &mut Reader<'_>) -> Result<Self> {
        let mut clock = Self { basis: BASES[reader.number_up_to(BASES.len() as u64 - 1)? as usize], ..Self::default() };
        if clock.basis == Basis::Unset {
            return Ok(clock);
        }
        clock.latest = reader.time::<T>()?.to_tick();
        let working = clock.latest.into().wrapping_add(reader.wide()?.cast_unsigned());
        check(working <= T::Tick::MAX.into(), "a clock has been set back too far")?;
        clock.offset = T::Tick::narrow(working).wrapping_minus(clock.latest);
        if clock.basis.has_rival() {
            clock.rival = reader.tick_if_set::<T>()?;
            check(!clock.is_disputed() || T::from_tick(clock.rival).is_some(), "a clock's other time is none")?;
            let room = T::Tick::MAX.minus(clock.working_now());
            let bound = reader.tick_if_set::<T>()?;
            clock.bound = bound.min(clock.latest.plus(room).plus(Tick::ONE));
            clock.votes = reader.number_up_to(VOTES_TO_RETURN as u64)? as u8;
        }
        clock.doublings = reader.number_up_to(MAX_DOUBLINGS.into())? as u8;
        Ok(clock)
    }

    fn set_state(&mut self, state: Self) {
        *self = state;
    }
}

impl<T: Time> ClockState<T> {
    /// Reads the clock of each of several copies that were saved at one time.
    pub(crate) fn read_common(parts: &mut [Reader<'_>]) -> Result<Self> {
        let clocks = parts.iter_mut().map(|part| Self::default().read_state(part)).collect::<Result<Vec<_>>>()?;
        if clocks.iter().any(|clock| clock.now() != clocks[0].now()) {
            return Err(SnapshotError::Differs("its parts were saved at different times".to_owned()));
        }
        // Times are saved as ages, which all fit the clock that has been set back furthest.
        Ok(clocks.into_iter().max_by_key(Self::working_now).unwrap_or_default())
    }
}

impl Basis {
    fn has_rival(self) -> bool {
        matches!(self, Self::Disputed | Self::Recent | Self::Challenged)
    }
}

impl<T: Time> Snapshot for Clock<T> {
    type Loaded = ClockState<T>;

    fn write_state(&self, writer: &mut Writer) -> Result<()> {
        self.state.write_state(writer)
    }

    fn read_state(&self, reader: &mut Reader<'_>) -> Result<ClockState<T>> {
        self.state.read_state(reader)
    }

    fn set_state(&mut self, state: ClockState<T>) {
        self.state = state;
    }
}
