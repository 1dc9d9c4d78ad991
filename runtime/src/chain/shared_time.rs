//! The time type of a chain, from those of its two stages.

use crate::time::{NoTime, Time, Timestamp};

/// Holds for a first stage's time and a second's if they are the same type, or one is [`NoTime`].
#[diagnostic::on_unimplemented(
    message = "a stage with time `{Self}` cannot feed one with time `{Second}`",
    note = "the stages of a chain share one clock: give them the same time type, converting with `let` if need be"
)]
pub trait SharedTime<Second: Time>: Time {
    /// The time of the chain.
    type Time: Time;

    #[doc(hidden)]
    const FIRST_IS_TIMED: bool = Self::IS_TIME;

    #[doc(hidden)]
    const SECOND_IS_TIMED: bool = Second::IS_TIME;

    #[doc(hidden)]
    fn from_first(time: Self) -> Self::Time;

    #[doc(hidden)]
    fn from_second(time: Second) -> Self::Time;

    #[doc(hidden)]
    fn split(time: Self::Time) -> (Option<Self>, Option<Second>);
}

impl<T: Timestamp> SharedTime<T> for T {
    type Time = T;

    fn from_first(time: T) -> T {
        time
    }

    fn from_second(time: T) -> T {
        time
    }

    fn split(time: T) -> (Option<T>, Option<T>) {
        (Some(time), Some(time))
    }
}

impl<T: Timestamp> SharedTime<NoTime> for T {
    type Time = T;

    fn from_first(time: T) -> T {
        time
    }

    fn from_second(time: NoTime) -> T {
        match time {}
    }

    fn split(time: T) -> (Option<T>, Option<NoTime>) {
        (Some(time), None)
    }
}

impl<T: Time> SharedTime<T> for NoTime {
    type Time = T;

    fn from_first(time: NoTime) -> T {
        match time {}
    }

    fn from_second(time: T) -> T {
        time
    }

    fn split(time: T) -> (Option<NoTime>, Option<T>) {
        (None, Some(time))
    }
}
