//! Stages that look at one output at a time.

use crate::time::{JumpLimit, Time, Unit};
use crate::{Edge, Error, Keyed, Operator, Sink};
use std::fmt;
use std::hash::Hasher;

/// A sink that puts each output through `step` on its way to another.
struct Through<'a, F, S> {
    step: F,
    sink: &'a mut S,
}

impl<From, To, F: Fn(From) -> Option<To>, S: Sink<To>> Sink<From> for Through<'_, F, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn emit(&mut self, output: From) {
        if let Some(output) = (self.step)(output) {
            self.sink.emit(output);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn emit_punctuation(&mut self) {
        self.sink.emit_punctuation();
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn may_stop(&self) -> bool {
        self.sink.may_stop()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn wants_stop(&self) -> bool {
        self.sink.wants_stop()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn set_instant(&mut self, tick: u128) {
        self.sink.set_instant(tick);
    }
}

/// Defines a stage that leaves everything to its inner operator, but for the `step` that each output takes.
macro_rules! stage {
    ($(#[$doc:meta])* $name:ident<$($extra:ident)?>: $function:path => $output:ty, $step:path) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name<O, F> {
            inner: O,
            function: F,
        }

        impl<O, F> $name<O, F> {
            pub(crate) fn new(inner: O, function: F) -> Self {
                Self { inner, function }
            }

            /// The operator whose outputs this stage takes.
            pub fn inner(&self) -> &O {
                &self.inner
            }

            /// The operator whose outputs this stage takes, as for `clear_partition`.
            pub fn inner_mut(&mut self) -> &mut O {
                &mut self.inner
            }
        }

        impl<O: Operator, F: $function, $($extra)?> Operator for $name<O, F> {
            type Input<'a> = O::Input<'a>;
            type Output = $output;
            type Time = O::Time;
            const UNIT: Option<Unit> = O::UNIT;
            const TAKES_ANY_ORDER: bool = O::TAKES_ANY_ORDER;
            const CLOCK_PER_KEY: bool = O::CLOCK_PER_KEY;
            const TAKES_EDGES: bool = O::TAKES_EDGES;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn push_to(&mut self, event: &O::Input<'_>, sink: &mut impl Sink<$output>) -> Result<(), Error> {
                self.inner.push_to(event, &mut Through { step: $step(&self.function), sink })
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn push_before<'a>(
                &mut self,
                event: &O::Input<'a>,
                following: &[&O::Input<'a>],
                sink: &mut impl Sink<$output>,
            ) -> Result<(), Error> {
                self.inner.push_before(event, following, &mut Through { step: $step(&self.function), sink })
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn push_at(
                &mut self,
                event: &O::Input<'_>,
                tick: <O::Time as Time>::Tick,
                sink: &mut impl Sink<$output>,
            ) -> Result<(), Error> {
                self.inner.push_at(event, tick, &mut Through { step: $step(&self.function), sink })
            }

            #[inline]
            fn push_edge(&mut self, edge: Edge, event: &O::Input<'_>, sink: &mut impl Sink<$output>) -> Result<(), Error> {
                self.inner.push_edge(edge, event, &mut Through { step: $step(&self.function), sink })
            }

            #[inline]
            fn push_all_to(&mut self, events: &[O::Input<'_>], sink: &mut impl Sink<$output>) -> Result<usize, Error> {
                self.inner.push_all_to(events, &mut Through { step: $step(&self.function), sink })
            }

            #[inline]
            fn advance_clock_to(&mut self, time: O::Time, sink: &mut impl Sink<$output>) -> Result<(), Error> {
                self.inner.advance_clock_to(time, &mut Through { step: $step(&self.function), sink })
            }

            #[inline]
            fn punctuate_to(&mut self, sink: &mut impl Sink<$output>) -> Result<(), Error> {
                self.inner.punctuate_to(&mut Through { step: $step(&self.function), sink })
            }

            fn finish_to(&mut self, sink: &mut impl Sink<$output>) -> Result<(), Error> {
                self.inner.finish_to(&mut Through { step: $step(&self.function), sink })
            }

            fn next_deadline(&self) -> Option<O::Time> {
                self.inner.next_deadline()
            }

            #[inline]
            fn time_of(&self, event: &O::Input<'_>) -> Option<O::Time> {
                self.inner.time_of(event)
            }

            #[inline]
            fn output_floor(&mut self) -> Option<O::Time> {
                self.inner.output_floor()
            }

            #[inline]
            fn now(&self) -> Option<O::Time> {
                self.inner.now()
            }

            fn clock_lag(&self) -> u128 {
                self.inner.clock_lag()
            }

            fn max_output_age(&self) -> u128 {
                self.inner.max_output_age()
            }

            fn count_runs(&mut self) {
                self.inner.count_runs();
            }

            fn run_count(&self) -> usize {
                self.inner.run_count()
            }

            fn jump_limit(&self) -> JumpLimit<O::Time> {
                self.inner.jump_limit()
            }

            #[inline]
            fn shares_clock(&self, event: &O::Input<'_>, other: &O::Input<'_>) -> bool {
                self.inner.shares_clock(event, other)
            }

            #[inline]
            fn hash_clock(&self, event: &O::Input<'_>, hasher: &mut impl Hasher) {
                self.inner.hash_clock(event, hasher);
            }
        }

        impl<O: Keyed, F: $function, $($extra)?> Keyed for $name<O, F> {
            #[inline]
            fn hash_key(&self, event: &O::Input<'_>, hasher: &mut impl Hasher) {
                self.inner.hash_key(event, hasher);
            }
        }

        impl<O: fmt::Debug, F> fmt::Debug for $name<O, F> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).field("inner", &self.inner).finish_non_exhaustive()
            }
        }
    };
}

stage! {
    /// An operator with its outputs transformed. See [`Operator::map`].
    Map<T>: Fn(O::Output) -> T => T, mapping
}

stage! {
    /// An operator with some of its outputs left out. See [`Operator::filter`].
    Filter<>: Fn(&O::Output) -> bool => O::Output, filtering
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn mapping<From, To>(function: &impl Fn(From) -> To) -> impl Fn(From) -> Option<To> {
    |output| Some(function(output))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn filtering<T>(predicate: &impl Fn(&T) -> bool) -> impl Fn(T) -> Option<T> {
    |output| predicate(&output).then_some(output)
}
