//! Operators over events with lifetimes `[start, end)`, after Microsoft StreamInsight.
//!
//! Events arrive in order of start, and the latest start is the operator's clock. Outputs leave as soon as they are
//! certain, which is not always in order of start; `then` puts them in order for the next operator.

/// The parts of [`Operator`](crate::Operator) that follow from taking intervals of `$payload`.
macro_rules! takes_intervals {
    ($payload:ty) => {
        type Input<'a> = $crate::temporal::Interval<T, $payload>;
        type Time = T;

        #[inline]
        fn time_of(&self, event: &Self::Input<'_>) -> Option<T> {
            Some(event.start())
        }
    };
}

/// The builders that the operators share, each for the fields that it passes the span on to.
macro_rules! builder {
    (with_max_jump: $($($clock:ident).+),+) => {
        /// Refuses an event that starts more than `span` after the clock, so that one corrupt timestamp cannot make
        /// all later events late.
        #[must_use]
        #[track_caller]
        pub fn with_max_jump(mut self, span: impl $crate::time::Span<T>) -> Self {
            $(self.$($clock).+.set_max_jump(span);)+
            self
        }
    };
    (with_max_delay: $($pending:ident).+) => {
        /// Once a held start is more than `span` behind the clock, emits that key's events as far as the clock, and
        /// goes on with the rest. The pieces cover the same instants, and later operators never wait longer.
        #[must_use]
        #[track_caller]
        pub fn with_max_delay(mut self, span: impl $crate::time::Span<T>) -> Self {
            self.$($pending).+.set_max_delay(span);
            self
        }
    };
}

/// The parts of [`Operator`](crate::Operator) that an operator leaves to its store.
macro_rules! keeps_time_in {
    ($($store:ident).+) => {
        #[inline]
        fn advance_clock_to(&mut self, time: T, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
            self.$($store).+.advance(time.to_tick(), sink);
            Ok(())
        }

        fn finish_to(&mut self, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
            self.$($store).+.finish(sink);
            Ok(())
        }

        fn next_deadline(&self) -> Option<T> {
            self.$($store).+.next_deadline()
        }

        #[inline]
        fn output_floor(&mut self) -> Option<T> {
            self.$($store).+.floor()
        }
    };
}

mod alter;
mod anti_join;
mod clip;
mod distinct;
mod interval;
mod join;
mod outer_join;
mod sides;
mod signal;
mod store;

pub use alter::{AlterDuration, Forever, alter_duration, unchanged};
pub use anti_join::{LeftAntiJoin, left_anti_join};
pub use clip::{ClipDuration, clip_duration};
pub use distinct::{Distinct, distinct};
pub use interval::{EmptyLifetime, Interval};
pub use join::{Join, join};
pub use outer_join::{LeftOuterJoin, left_outer_join};
pub use sides::{PerSide, Side, per_side};
pub use signal::{ToSignal, to_signal};
