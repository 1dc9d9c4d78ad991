//! Aggregators: summaries of a run's events, updated one event at a time.

mod collections;
#[doc(hidden)]
pub mod heap;
pub mod missing;
mod number;
mod numbers;
mod shared;
#[cfg(feature = "serde")]
pub(crate) mod snapshot;
mod values;
pub mod window;

pub use collections::{Collect, Distinct, FloatBits};
pub use number::Number;
pub use numbers::{Count, Difference, Overflow, Sum, Summand};
pub use shared::SharedCollect;
pub use values::{First, FromFirst, FromLast, Last, Max, Min, PlainLast, PlainMax, PlainMin, Trail};

/// A summary of a run's values of type `T`, for `Fold::<A>(x)`. The built-in aggregators implement it too.
///
/// A run starts from `Default`, and is cloned where it forks. For a `&str` attribute, `T` is `str`.
///
/// ```
/// use matchregex::prelude::*;
///
/// #[derive(Clone, Default)]
/// struct Flags(u8);
///
/// impl Aggregate<u8> for Flags {
///     type Output = u8;
///
///     fn add(&mut self, flags: &u8) {
///         self.0 |= flags;
///     }
///
///     fn value(&self) -> u8 {
///         self.0
///     }
/// }
///
/// matchregex! {
///     struct Triples {
///         input: flags: u8;
///         pattern: . . .;
///         output: u8 = Fold::<Flags>(flags);
///     }
/// }
///
/// let mut seen = Vec::new();
/// Triples::new().push_all(&[1, 4, 1], |flags| seen.push(flags))?;
/// assert_eq!(seen, [5]);
/// # Ok::<(), matchregex::Error>(())
/// ```
pub trait Aggregate<T: ?Sized>: Default + Clone {
    /// What `Fold` gives.
    type Output;

    /// Whether adding is so cheap and harmless that it may be done and then thrown away, to save a branch.
    #[doc(hidden)]
    const SPECULATIVE: bool = false;

    /// Picks one of two such states, without a branch.
    #[doc(hidden)]
    #[inline(always)]
    fn choose(condition: bool, chosen: Self, other: Self) -> Self {
        std::hint::select_unpredictable(condition, chosen, other)
    }

    /// Adds to such a state if the condition holds, without a branch.
    #[doc(hidden)]
    #[inline(always)]
    fn add_if(&mut self, condition: bool, value: &T) {
        *self = Self::choose(condition, including(self, Some(value)), self.clone());
    }

    /// Takes in the value of one more event.
    fn add(&mut self, value: &T);

    /// The summary so far.
    fn value(&self) -> Self::Output;

    /// Readies a finished run's state for a new run. Override it to keep a buffer.
    #[inline(always)]
    fn reset(&mut self) {
        *self = Self::default();
    }
}

/// Starts a state afresh if `resets`, and then adds the value if `adds`. A small state takes no branch for either.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn update<T: ?Sized, A: Aggregate<T>>(state: &mut A, resets: bool, adds: bool, value: Option<&T>) {
    if A::SPECULATIVE {
        *state = A::choose(resets, A::default(), state.clone());
        return value.into_iter().for_each(|value| state.add_if(adds, value));
    }
    if resets {
        state.reset();
    }
    value.filter(|_| adds).into_iter().for_each(|value| state.add(value));
}

/// The aggregate of a few values, in their order.
#[inline(always)]
pub fn summary<T, A: Aggregate<T>, const N: usize>(values: [T; N]) -> A {
    let mut state = A::default();
    values.iter().for_each(|value| state.add(value));
    state
}

/// The state as it would be after one more event, which may lack the value.
#[inline(always)]
pub fn including<T: ?Sized, A: Aggregate<T>>(state: &A, value: Option<&T>) -> A {
    let mut state = state.clone();
    value.into_iter().for_each(|value| state.add(value));
    state
}

/// Whether copying a `T` costs less than a mispredicted branch.
const fn is_small<T>() -> bool {
    !std::mem::needs_drop::<T>() && size_of::<T>() <= 16
}
