//! What a matcher can need of a type, each as one trait whose absence rustc reports in the user's terms.

use crate::aggregate::{Aggregate, Difference, Summand};
use crate::time::Time;
use std::hash::Hash;
use std::marker::PhantomData;

/// `T`, once the constant has been evaluated without an error.
pub type Checked<const MET: bool, T> = <Verdict<MET> as Passes<T>>::Type;

pub struct Verdict<const MET: bool>;

pub trait Passes<T: ?Sized> {
    type Type: ?Sized;
}

impl<const MET: bool, T: ?Sized> Passes<T> for Verdict<MET> {
    type Type = T;
}

/// Tells whether a type is an `Option`: an inherent constant is preferred to that of [`NoOption`].
pub struct Probe<T: ?Sized>(PhantomData<T>);

impl<T> Probe<Option<T>> {
    pub const IS_OPTION: bool = true;
}

pub trait NoOption {
    const IS_OPTION: bool = false;
}

impl<T: ?Sized> NoOption for Probe<T> {}

/// The type of a `let` that is not evaluated where a window's sum has overflowed.
#[diagnostic::on_unimplemented(
    message = "this `let` reads a sum that can overflow, so `{Self}` needs a `Default` to stand in for it then",
    label = "derive `Default` for it; no run ever sees that value"
)]
pub trait StandIn {
    fn stand_in() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> StandIn for T {
    #[inline(always)]
    fn stand_in() -> Self {
        T::default()
    }
}

macro_rules! need {
    ($name:ident $(<$other:ident>)?: [$($bounds:tt)*], $message:literal, $label:literal) => {
        #[diagnostic::on_unimplemented(message = $message, label = $label)]
        pub trait $name$(<$other: ?Sized>)? {
            const MET: bool = true;
        }

        #[diagnostic::do_not_recommend]
        impl<S: $($bounds)*, $($other: ?Sized)?> $name$(<$other>)? for S {}
    };
}

need!(
    EventTime: [Time],
    "`{Self}` cannot give event time",
    "use an integer, `Duration`, `Instant` or `SystemTime`; or, with the feature of its name, a timestamp, a civil time or a date of jiff, chrono or time"
);
need!(
    Key: [?Sized + Hash + Eq + ToOwned<Owned: Hash + Eq + Clone>],
    "`{Self}` cannot be a key",
    "derive `Clone`, `PartialEq`, `Eq` and `Hash` for it, or compute a key with a `let`"
);
need!(
    Storable: [?Sized + ToOwned<Owned: Clone>],
    "this needs a copy of `{Self}`, which is not `Clone`",
    "derive `Clone` for it, borrow it with `&` if it is the current event's, or pick a part of it with a `let`"
);
need!(
    Ordered: [?Sized + PartialOrd + ToOwned<Owned: Clone>],
    "`Min` and `Max` cannot compare and keep `{Self}`",
    "derive `Clone`, `PartialEq` and `PartialOrd` for it, or compute a number with a `let`"
);
need!(
    Distinguishable: [?Sized + Hash + Eq + ToOwned<Owned: Hash + Eq + Clone>],
    "`CountDistinct` cannot tell values of `{Self}` apart",
    "derive `Clone`, `PartialEq`, `Eq` and `Hash` for it, or compute what to count with a `let`"
);
need!(
    Addend: [Summand],
    "`Sum` and `Average` cannot add up `{Self}`",
    "implement `matchregex::Number` for it, or compute a number with a `let`; a `Decimal` needs the feature `rust_decimal`"
);
need!(
    Subtrahend: [Difference],
    "`Delta` cannot subtract `{Self}`",
    "it takes time types, numbers and any `matchregex::Number`; or write the difference out with `Last` and `First`"
);
need!(
    Folder<T>: [Aggregate<T>],
    "`{Self}` cannot fold values of `{T}`",
    "implement `matchregex::Aggregate<{T}>` for it"
);
