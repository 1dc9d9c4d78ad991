//! What a caller knows of an event's time, and how that moves a clock.

use super::{ClockState, JumpLimit, Time};
use crate::Error;

/// What is known of the time of an event of type `E`.
pub(crate) enum Timing<'t, E, T: Time> {
    /// Only what the event says.
    Alone,
    /// That, and what these later events say.
    Before(&'t [&'t E]),
    /// That, and the times of these later events.
    BeforeTicks(&'t [T::Tick]),
    /// An earlier stage vouches for this instant.
    At(T::Tick),
}

impl<E, T: Time> Timing<'_, E, T> {
    /// The instant of an event whose own time is `own`.
    #[inline(always)]
    pub fn tick(&self, own: T::Tick) -> T::Tick {
        if let Self::At(tick) = *self { tick } else { own }
    }

    /// A copy to pass to a call, so that this one need never be stored.
    #[inline(always)]
    pub fn copied(&self) -> Self {
        match *self {
            Self::Alone => Self::Alone,
            Self::Before(following) => Self::Before(following),
            Self::BeforeTicks(following) => Self::BeforeTicks(following),
            Self::At(tick) => Self::At(tick),
        }
    }

    /// Moves a clock to a time that needs a closer look, and gives its working tick.
    #[cold]
    pub fn admit(
        self,
        time_of: impl Fn(&E) -> Option<T>,
        clock: &mut ClockState<T>,
        limit: &JumpLimit<T>,
        tick: T::Tick,
    ) -> Result<T::Tick, Error> {
        match self {
            Self::Alone => clock.admit(tick, limit, None),
            Self::Before(following) => {
                let mut ticks = following.iter().filter_map(|&event| time_of(event)).map(Time::to_tick);
                clock.admit(tick, limit, Some(&mut ticks))
            }
            Self::BeforeTicks(following) => clock.admit(tick, limit, Some(&mut following.iter().copied())),
            Self::At(_) => Ok(clock.follow(tick, limit)),
        }
    }
}
