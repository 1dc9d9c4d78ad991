//! The macros that users call, and what their expansions need.

#[doc(hidden)]
pub mod needs;

/// Declares matchers. The crate's front page describes the language.
///
/// ```
/// use matchregex::prelude::*;
///
/// matchregex! {
///     struct Spike {
///         input: value: f64;
///         pattern: . up down;
///         predicates: { up = value > Last(value), down = value < Last(value) };
///         output: f64 = Max(value);
///     }
/// }
///
/// let mut peaks = Vec::new();
/// Spike::new().push_all(&[1.0, 3.0, 2.0], |peak| peaks.push(peak))?;
/// assert_eq!(peaks, [3.0]);
/// # Ok::<(), matchregex::Error>(())
/// ```
#[macro_export]
macro_rules! matchregex {
    ($($matchers:tt)*) => { $crate::__private::expand! { $crate; $($matchers)* } };
}

/// Declares fragments: pieces of pattern, with their predicates and conditions, for use from any module or crate.
///
/// ```
/// use matchregex::prelude::*;
///
/// matchregex::fragment! {
///     peak(x) { pattern: rise+ drop; predicates: { rise = x > Last(x), drop = x < Last(x) }; }
/// }
///
/// matchregex! {
///     struct TwoPeaks {
///         input: price: u32;
///         pattern: . peak!(price) peak!(price);
///         output: u32 = Max(price);
///     }
/// }
///
/// let mut tops = Vec::new();
/// TwoPeaks::new().push_all(&[1, 4, 2, 5, 3], |top| tops.push(top))?;
/// assert_eq!(tops, [5]);
/// # Ok::<(), matchregex::Error>(())
/// ```
#[macro_export]
macro_rules! fragment {
    ($($fragments:tt)*) => { $crate::__private::define_fragments! { $crate $($fragments)* } };
}

/// The methods and traits that every matcher has. Each only passes its call on to the engine.
#[doc(hidden)]
#[macro_export]
macro_rules! __matcher_api {
    ($name:ident, $key:ty $(, $time:ty)?) => {
        // A user's constant would turn a parameter of its name into a pattern. These hide any such.
        #[allow(unused_imports)]
        use ::core::mem::{drop as event, drop as events, drop as formatter, drop as hasher};
        #[allow(unused_imports)]
        use ::core::mem::{drop as key, drop as limit, drop as sink, drop as span, drop as time};

        #[allow(dead_code)]
        impl $name {
            /// Limits each partition to `limit` runs, in place of 100,000. An event that would exceed it is refused.
            #[must_use]
            pub fn with_max_runs(mut self, limit: usize) -> Self {
                self.0.set_max_runs(limit);
                self
            }

            /// Limits the partitions that have something to remember. An event that would exceed it is refused.
            #[must_use]
            pub fn with_max_partitions(mut self, limit: usize) -> Self {
                self.0.set_max_partitions(limit);
                self
            }

            $(
                /// Refuses an event that is more than `span` ahead of the clock, so that one corrupt timestamp cannot
                /// make all later events late.
                #[must_use]
                pub fn with_max_jump(mut self, span: impl $crate::time::Span<$time>) -> Self {
                    self.0.set_max_jump(span);
                    self
                }
            )?

            /// Counts the live partitions and runs. It looks at all of them.
            #[must_use]
            #[inline]
            pub fn stats(&self) -> $crate::Stats {
                self.0.stats()
            }

            /// A partition's live runs, oldest first. Without `partition_by`, the key is `&()`.
            pub fn live_runs<__Key>(&self, key: &__Key) -> $crate::__private::Vec<$crate::LiveRun>
            where
                __Key: ::core::hash::Hash + ::core::cmp::Eq + ?::core::marker::Sized,
                $key: ::core::borrow::Borrow<__Key>,
            {
                self.0.live_runs(key)
            }

            /// Forgets a partition, with no output. Returns whether it had anything to remember.
            pub fn clear_partition<__Key>(&mut self, key: &__Key) -> bool
            where
                __Key: ::core::hash::Hash + ::core::cmp::Eq + ?::core::marker::Sized,
                $key: ::core::borrow::Borrow<__Key>,
            {
                self.0.clear_partition(key)
            }
        }

        // The `for` keeps a bound that does not hold from being an error.
        impl ::core::clone::Clone for $name
        where
            for<'a> $crate::__private::Engine<Self>: ::core::clone::Clone,
        {
            #[inline]
            fn clone(&self) -> Self {
                Self(::core::clone::Clone::clone(&self.0))
            }
        }

        impl ::core::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl $crate::Keyed for $name {
            #[inline]
            fn hash_key(&self, event: &<Self as $crate::Operator>::Input<'_>, hasher: &mut impl ::core::hash::Hasher) {
                self.0.hash_key(event, hasher);
            }
        }

        impl $crate::Operator for $name {
            type Input<'a> = <Self as $crate::__private::Pattern>::Input<'a>;
            type Output = <Self as $crate::__private::Pattern>::Output;
            type Time = <Self as $crate::__private::Pattern>::Time;
            const UNIT: ::core::option::Option<$crate::time::Unit> = <Self as $crate::__private::Pattern>::RULES.unit;
            const TAKES_ANY_ORDER: bool = true;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn push_to(
                &mut self,
                event: &Self::Input<'_>,
                sink: &mut impl $crate::Sink<Self::Output>,
            ) -> $crate::__private::Outcome<()> {
                self.0.push(event, sink)
            }

            #[inline]
            fn push_all_to(
                &mut self,
                events: &[Self::Input<'_>],
                sink: &mut impl $crate::Sink<Self::Output>,
            ) -> $crate::__private::Outcome<usize> {
                if <Self as $crate::__private::Pattern>::RULES.unit.is_some() {
                    return $crate::__private::push_each(self, events, sink);
                }
                self.0.push_all(events, sink)
            }

            #[inline]
            fn advance_clock_to(
                &mut self,
                time: Self::Time,
                sink: &mut impl $crate::Sink<Self::Output>,
            ) -> $crate::__private::Outcome<()> {
                self.0.advance(time, sink)
            }

            fn punctuate_to(&mut self, sink: &mut impl $crate::Sink<Self::Output>) -> $crate::__private::Outcome<()> {
                self.0.punctuate(sink)
            }

            fn finish_to(&mut self, sink: &mut impl $crate::Sink<Self::Output>) -> $crate::__private::Outcome<()> {
                self.0.finish(sink)
            }

            #[inline]
            fn next_deadline(&self) -> ::core::option::Option<Self::Time> {
                self.0.next_deadline()
            }

            #[inline]
            fn time_of(&self, event: &Self::Input<'_>) -> ::core::option::Option<Self::Time> {
                self.0.time_of(event)
            }

            fn push_before<'a>(
                &mut self,
                event: &Self::Input<'a>,
                events: &[&Self::Input<'a>],
                sink: &mut impl $crate::Sink<Self::Output>,
            ) -> $crate::__private::Outcome<()> {
                self.0.push_before(event, events, sink)
            }

            fn push_at(
                &mut self,
                event: &Self::Input<'_>,
                time: <Self::Time as $crate::time::Time>::Tick,
                sink: &mut impl $crate::Sink<Self::Output>,
            ) -> $crate::__private::Outcome<()> {
                self.0.push_at(event, time, sink)
            }

            fn now(&self) -> ::core::option::Option<Self::Time> {
                self.0.now()
            }

            fn max_output_age(&self) -> u128 {
                self.0.max_output_age()
            }

            fn jump_limit(&self) -> $crate::time::JumpLimit<Self::Time> {
                self.0.jump_limit()
            }
        }
    };
}

/// What generated code names. None of it is public API.
#[doc(hidden)]
pub mod __private {
    pub use super::needs;
    pub use crate::aggregate::*;
    pub use crate::engine::*;
    pub use crate::operator::push_each;
    pub use crate::plan::*;
    pub use crate::text;
    pub use crate::time::{NoTime, Time, Unit};
    pub use matchregex_macros::{define_fragments, expand};
    pub use std::borrow::{Borrow, ToOwned};
    pub use std::hash::{Hash, Hasher};
    pub use std::prelude::v1::{Clone, Copy, Default, FnOnce, None, Ok, Option, Result, Some, String, Vec};
    pub use std::{mem::swap, time::Duration, vec};

    pub type Outcome<T> = Result<T, crate::Error>;
}
