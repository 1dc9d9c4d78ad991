//! Operators over events with lifetimes `[start, end)`, after Microsoft StreamInsight.
//!
//! Events arrive in order of start, and the latest start is the operator's clock. Outputs leave as soon as they are
//! certain, which is not always in order of start; `then` puts them in order for the next operator.

/// The parts of [`Operator`](crate::Operator) that follow from taking intervals of `$payload` into a field `timed`, by
/// a method `take(event, edge, sink)`.
macro_rules! takes_intervals {
    ($payload:ty) => {
        type Input<'a> = $crate::temporal::Interval<T, $payload>;
        type Time = T;

        #[inline(always)]
        fn push_to(&mut self, event: &Self::Input<'_>, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
            $crate::processor::prefetch_beyond(event);
            self.timed.arrive::<(), _>(event.first, || $crate::time::Timing::Alone, sink)?;
            self.take(event, None, sink)
        }

        #[inline(always)]
        fn push_before<'a>(
            &mut self,
            event: &Self::Input<'a>,
            following: &[&Self::Input<'a>],
            sink: &mut impl Sink<Self::Output>,
        ) -> Result<(), Error> {
            $crate::processor::prefetch_beyond(event);
            self.timed.arrive(event.first, || $crate::time::Timing::Before(following), sink)?;
            self.take(event, None, sink)
        }

        /// A lifetime keeps its own start, so this only vouches for that.
        #[inline]
        fn push_at(
            &mut self,
            event: &Self::Input<'_>,
            _: T::Tick,
            sink: &mut impl Sink<Self::Output>,
        ) -> Result<(), Error> {
            self.timed.arrive::<(), _>(event.first, || $crate::time::Timing::At(event.first), sink)?;
            self.take(event, None, sink)
        }

        #[inline]
        fn time_of(&self, event: &Self::Input<'_>) -> Option<T> {
            Some(event.start())
        }

        #[inline]
        fn now(&self) -> Option<T> {
            self.timed.clock.now()
        }

        fn jump_limit(&self) -> $crate::time::JumpLimit<T> {
            self.timed.clock.limit()
        }
    };
}

/// For an operator whose `take` knows what to do with an edge.
macro_rules! takes_edges {
    () => {
        const TAKES_EDGES: bool = true;

        #[inline]
        fn push_edge(
            &mut self,
            edge: Edge,
            event: &Self::Input<'_>,
            sink: &mut impl Sink<Self::Output>,
        ) -> Result<(), Error> {
            let tick = if matches!(edge, Edge::Start(_)) { event.first } else { event.after_last() };
            self.timed.arrive::<(), _>(tick, || $crate::time::Timing::At(tick), sink)?;
            self.take(event, Some(edge), sink)
        }
    };
}

/// The parts of [`Operator`](crate::Operator) that an operator leaves to the state in its field `timed`.
macro_rules! leaves_time_to_state {
    () => {
        #[inline]
        fn advance_clock_to(&mut self, time: T, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
            self.timed.advance(time.to_tick(), sink);
            Ok(())
        }

        fn finish_to(&mut self, sink: &mut impl Sink<Self::Output>) -> Result<(), Error> {
            self.timed.finish(sink);
            Ok(())
        }

        #[inline]
        fn next_deadline(&self) -> Option<T> {
            self.timed.next_deadline()
        }

        #[inline]
        fn output_floor(&mut self) -> Option<T> {
            self.timed.floor()
        }
    };
}

/// The traits of an operator with two inputs, whose fields are `keys` and `timed`. `$right` is what it needs of a right payload.
macro_rules! two_sided {
    ($name:ident<R $(: $right:ident)?> { $($items:tt)* }) => {
        impl<T: Time, L: Clone, R $(: $right)?, K: Hash + Eq, FL: Fn(&L) -> K, FR: Fn(&R) -> K> Operator
            for $name<T, L, R, K, FL, FR>
        {
            takes_intervals!(Side<L, R>);
            takes_edges!();
            leaves_time_to_state!();
            $($items)*
        }

        impl<T: Time, L: Clone, R $(: $right)?, K: Hash + Eq, FL: Fn(&L) -> K, FR: Fn(&R) -> K> Keyed
            for $name<T, L, R, K, FL, FR>
        {
            fn hash_key(&self, event: &Self::Input<'_>, hasher: &mut impl Hasher) {
                self.keys.of(&event.payload).hash(hasher);
            }
        }
    };
}

/// The builders that the operators share.
macro_rules! builder {
    (with_max_jump) => {
        /// Doubts an event that starts more than `span` after the clock, instead of 30 days.
        #[must_use]
        #[track_caller]
        pub fn with_max_jump(mut self, span: impl $crate::time::Span<T>) -> Self {
            self.timed.clock.set_max_jump(span);
            self
        }
    };
    (with_max_delay: $($pending:ident).+) => {
        /// Once a held start is more than `span` behind the clock, emits that key's events as far as the clock, and
        /// goes on with the rest. The pieces cover the same instants, and later operators never wait longer.
        #[must_use]
        #[track_caller]
        pub fn with_max_delay(mut self, span: impl $crate::time::Span<T>) -> Self {
            self.timed.$($pending).+.set_max_delay(span);
            self
        }
    };
}

mod alter;
mod anti_join;
mod clip;
mod distinct;
mod expiring;
mod held;
mod interval;
mod join;
mod look_up;
mod outer_join;
mod pairing;
mod pending;
mod per_side;
mod samples;
mod sides;
mod signal;
#[cfg(feature = "serde")]
mod snapshot;
mod subtraction;
mod timed;

pub use alter::{AlterDuration, Forever, alter_duration, unchanged};
pub use anti_join::{LeftAntiJoin, left_anti_join};
pub use clip::{ClipDuration, clip_duration};
pub use distinct::{Distinct, distinct};
pub use interval::{EmptyLifetime, Interval};
pub use join::{Join, join};
pub use outer_join::{LeftOuterJoin, left_outer_join};
pub use per_side::{PerSide, per_side};
pub use sides::Side;
pub use signal::{ToSignal, to_signal};
