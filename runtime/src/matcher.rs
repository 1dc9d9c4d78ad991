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

/// The methods and traits that every matcher has. Each only passes its call on to the driver.
#[doc(hidden)]
#[macro_export]
macro_rules! __matcher_api {
    ($name:ident, $key:ty $(, $time:ty)?) => {
        // A user's constant would turn a parameter of its name into a pattern. These hide any such.
        #[allow(unused_imports)]
        use ::core::mem::{drop as event, drop as events, drop as formatter, drop as hasher};
        #[allow(unused_imports)]
        use ::core::mem::{drop as following, drop as key, drop as keys, drop as limit, drop as other};
        #[allow(unused_imports)]
        use ::core::mem::{drop as store, drop as tick, drop as sink, drop as span, drop as time};

        #[allow(dead_code)]
        impl $name {
            /// Limits each partition to `limit` runs, in place of 100,000 where runs can fork and 10,000,000 where they
            /// cannot. Past that its oldest starts end, and the call returns an error.
            #[must_use]
            pub fn with_max_runs(mut self, limit: usize) -> Self {
                self.0.set_max_runs(limit);
                self
            }

            /// Limits the heap data of the runs, over all partitions that have more than 16. Past that the oldest starts
            /// of the largest end, and the call returns an error. The default is 1 GiB where runs can copy each other's.
            #[must_use]
            pub fn with_max_bytes(mut self, limit: usize) -> Self {
                self.0.set_max_bytes(limit);
                self
            }

            /// Limits the partitions that have something to remember. An event that would exceed it is refused.
            #[must_use]
            pub fn with_max_partitions(mut self, limit: usize) -> Self {
                self.0.set_max_partitions(limit);
                self
            }

            /// Makes and keeps room for so many keys, so that no event has to wait while the table grows or shrinks.
            #[must_use]
            pub fn with_capacity(mut self, keys: usize) -> Self {
                self.0.reserve(keys);
                self
            }

            #[doc(hidden)]
            #[must_use]
            pub fn __with_store(mut self, store: $crate::__private::Store) -> Self {
                self.0.force(store);
                self
            }

            $(
                /// Doubts an event that is more than `span` ahead of the clock, in place of 30 days or 100 times the
                /// longest span. It is refused unless the events that follow bear it out.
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
            for<'a> $crate::__private::Driver<Self>: ::core::clone::Clone,
        {
            #[inline]
            fn clone(&self) -> Self {
                Self(::core::clone::Clone::clone(&self.0))
            }
        }

        impl ::core::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::core::fmt::Debug::fmt(&self.0, formatter)
            }
        }

        impl $crate::Keyed for $name {
            #[inline]
            fn hash_key(&self, event: &<Self as $crate::Operator>::Input<'_>, hasher: &mut impl ::core::hash::Hasher) {
                self.0.hash_key(event, hasher);
            }
        }

        impl $crate::Operator for $name {
            type Input<'a> = <Self as $crate::__private::Events>::Input<'a>;
            type Output = <Self as $crate::__private::Kernel>::Output;
            type Time = <Self as $crate::__private::Events>::Time;
            const UNIT: ::core::option::Option<$crate::time::Unit> = <Self as $crate::__private::Kernel>::PROFILE.unit;
            const TAKES_ANY_ORDER: bool = true;
            const CLOCK_PER_KEY: bool = <Self as $crate::__private::Clocked>::HAS_OWN_CLOCKS;

            $crate::__to_driver! {
                push_to(mut event: &Self::Input<'_>, sink: &mut impl $crate::Sink<Self::Output>) -> $crate::__private::Outcome<()>;
                push_before<'a>(mut event: &Self::Input<'a>, following: &[&Self::Input<'a>], sink: &mut impl $crate::Sink<Self::Output>) -> $crate::__private::Outcome<()>;
                push_at(mut event: &Self::Input<'_>, tick: $crate::__private::TickOf<Self>, sink: &mut impl $crate::Sink<Self::Output>) -> $crate::__private::Outcome<()>;
                push_all_to(mut events: &[Self::Input<'_>], sink: &mut impl $crate::Sink<Self::Output>) -> $crate::__private::Outcome<usize>;
                advance_clock_to(mut time: Self::Time, sink: &mut impl $crate::Sink<Self::Output>) -> $crate::__private::Outcome<()>;
                punctuate_to(mut sink: &mut impl $crate::Sink<Self::Output>) -> $crate::__private::Outcome<()>;
                count_runs(mut) -> ();
                finish_to(mut sink: &mut impl $crate::Sink<Self::Output>) -> $crate::__private::Outcome<()>;
            }
            $crate::__to_driver! {
                next_deadline(ref) -> ::core::option::Option<Self::Time>;
                time_of(ref event: &Self::Input<'_>) -> ::core::option::Option<Self::Time>;
                now(ref) -> ::core::option::Option<Self::Time>;
                max_output_age(ref) -> u128;
                run_count(ref) -> usize;
                jump_limit(ref) -> $crate::time::JumpLimit<Self::Time>;
                shares_clock(ref event: &Self::Input<'_>, other: &Self::Input<'_>) -> bool;
                hash_clock(ref event: &Self::Input<'_>, hasher: &mut impl ::core::hash::Hasher) -> ();
            }
        }
    };
}

/// A matcher's `Snapshot`, and the items that it rests on.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __snapshot_api {
    ($name:ident $($item:item)*) => {
        $($item)*

        impl $crate::Snapshot for $name
        where
            for<'a> Self: $crate::__private::snapshot::Saved,
        {
            type Loaded = $crate::__private::Loaded<Self>;

            #[inline]
            fn write_state(&self, __writer: &mut $crate::snapshot::Writer) -> $crate::__private::snapshot::Saving<()> {
                self.0.write(__writer)
            }

            #[inline]
            fn read_state(
                &self,
                __reader: &mut $crate::snapshot::Reader<'_>,
            ) -> $crate::__private::snapshot::Saving<Self::Loaded> {
                self.0.read(::core::slice::from_mut(__reader), $crate::snapshot::Shard::ALL)
            }

            #[inline]
            fn set_state(&mut self, __state: Self::Loaded) {
                self.0.set_state(__state);
            }
        }

        impl $crate::snapshot::Sharded for $name
        where
            for<'a> Self: $crate::__private::snapshot::Saved,
        {
            #[inline]
            fn read_shard(
                &self,
                __parts: &mut [$crate::snapshot::Reader<'_>],
                __shard: $crate::snapshot::Shard,
            ) -> $crate::__private::snapshot::Saving<Self::Loaded> {
                self.0.read(__parts, __shard)
            }
        }
    };
}

#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __snapshot_api {
    ($($unused:tt)*) => {};
}

/// Items that exist only with the feature `arrow`.
#[cfg(feature = "arrow")]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_arrow {
    ($($items:tt)*) => { $($items)* };
}

#[cfg(not(feature = "arrow"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_arrow {
    ($($unused:tt)*) => {};
}

/// Methods of `Operator` that call the driver's, and take `self` by `mut` or by `ref`.
#[doc(hidden)]
#[macro_export]
macro_rules! __to_driver {
    ($($method:ident $(<$lifetime:lifetime>)? (mut $($name:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        #[inline(always)]
        #[allow(clippy::unused_unit)]
        fn $method $(<$lifetime>)? (&mut self, $($name: $ty),*) -> $result {
            $crate::Operator::$method(&mut self.0, $($name),*)
        }
    )*};
    ($($method:ident(ref $($name:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        #[inline]
        #[allow(clippy::unused_unit)]
        fn $method(&self, $($name: $ty),*) -> $result {
            $crate::Operator::$method(&self.0, $($name),*)
        }
    )*};
}

/// What generated code names. None of it is public API.
#[doc(hidden)]
pub mod __private {
    pub use super::needs;
    pub use crate::aggregate::*;
    #[cfg(feature = "serde")]
    pub use crate::driver::Loaded;
    pub use crate::driver::{Clocked, Driver, Forced as Store, OwnClock};
    pub use crate::inspect::{Explanation, Growth};
    #[cfg(feature = "serde")]
    pub use crate::kernel::snapshot;
    pub use crate::kernel::*;
    pub use crate::keyed::{Digest, digest, is_same_text};
    pub use crate::processor::{Bytes, Vectors, seldom};
    pub use crate::rules::__private as rules;
    pub use crate::store::*;
    pub use crate::text;
    pub use crate::time::{NoTime, Tick, Time, Unit};
    pub use matchregex_macros::{define_fragments, define_rules, expand};
    pub use std::borrow::{Borrow, Cow, ToOwned};
    pub use std::hash::{Hash, Hasher};
    pub use std::prelude::v1::{Clone, Copy, Default, Err, FnMut, FnOnce, None, Ok, Option, Result, Some, String, Vec};
    pub use std::{mem::swap, time::Duration, vec};

    pub type Outcome<T> = Result<T, crate::Error>;
}
