//! What a set needs of a rule, besides giving it events. Times are ticks here, so that a rule may have none.

use super::schedule::NEVER;
use crate::time::{JumpLimit, Tick, Time};
use crate::{Error, Operator, Sink};

/// A call that brings no event.
#[derive(Clone, Copy)]
pub enum Signal {
    AdvanceTo(u128),
    Punctuate,
    Finish,
}

impl Signal {
    pub(super) fn send<O: Operator>(self, operator: &mut O, sink: &mut impl Sink<O::Output>) -> Result<(), Error> {
        match self {
            Self::AdvanceTo(tick) => time_at(tick).map_or(Ok(()), |time| operator.advance_clock_to(time, sink)),
            Self::Punctuate => operator.punctuate_to(sink),
            Self::Finish => operator.finish_to(sink),
        }
    }
}

pub(super) fn time_at<T: Time>(tick: u128) -> Option<T> {
    T::from_tick(Tick::narrow(tick))
}

#[inline]
pub(super) fn tick_of(time: impl Time) -> u128 {
    time.to_tick().into()
}

#[inline]
pub(super) fn deadline_of(operator: &impl Operator) -> u128 {
    operator.next_deadline().map_or(NEVER, tick_of)
}

/// The operator, keeping count of its runs.
pub fn counting<O: Operator>(mut operator: O) -> O {
    operator.count_runs();
    operator
}

/// The questions that a set with time `T` asks of an operator.
pub trait Member<T: Time> {
    fn runs(&self) -> usize;
    fn deadline(&self) -> u128;
    fn output_age(&self) -> u128;
    /// `None` if it has no time.
    fn limit(&self) -> Option<JumpLimit<T>>;
}

impl<T: Time, O: Operator> Member<T> for O {
    fn runs(&self) -> usize {
        self.run_count()
    }

    fn deadline(&self) -> u128 {
        deadline_of(self)
    }

    fn output_age(&self) -> u128 {
        self.max_output_age().saturating_add(self.clock_lag())
    }

    fn limit(&self) -> Option<JumpLimit<T>> {
        O::Time::IS_TIME.then(|| self.jump_limit().cast())
    }
}
