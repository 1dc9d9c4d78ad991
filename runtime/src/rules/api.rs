//! The methods that both kinds of set have. Each passes its call on to the driver.

/// Implements them for a struct whose only field is a driver.
#[doc(hidden)]
#[macro_export]
macro_rules! __rule_set_api {
    ([$($generics:tt)*] $set:ty, $input:ty, $output:ty, $time:ty, $unit:expr) => {
        // A user's constant would turn a parameter of its name into a pattern. These hide any such.
        #[allow(unused_imports)]
        use ::core::mem::{drop as event, drop as following, drop as formatter};
        #[allow(unused_imports)]
        use ::core::mem::{drop as sink, drop as tick, drop as time};

        #[allow(dead_code)]
        impl<$($generics)*> $set {
            /// Each rule's name and counters, in the rules' order. Each costs O(1).
            pub fn counters(&self) -> impl ::core::iter::ExactSizeIterator<Item = (&str, $crate::rules::Counters)> {
                self.0.counters()
            }
        }

        impl<$($generics)*> ::core::fmt::Debug for $set {
            fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::core::fmt::Debug::fmt(&self.0, formatter)
            }
        }

        impl<$($generics)*> $crate::Operator for $set {
            type Input<'__e> = $input;
            type Output = $output;
            type Time = $time;
            const UNIT: ::core::option::Option<$crate::time::Unit> = $unit;
            const TAKES_ANY_ORDER: bool = true;

            #[inline]
            fn push_before<'a>(
                &mut self,
                event: &Self::Input<'a>,
                following: &[&Self::Input<'a>],
                sink: &mut impl $crate::Sink<Self::Output>,
            ) -> $crate::__private::Outcome<()> {
                $crate::Operator::push_before(&mut self.0, event, following, sink)
            }

            $crate::__to_driver! {
                push_to(mut event: &Self::Input<'_>, sink: &mut impl $crate::Sink<Self::Output>) -> $crate::__private::Outcome<()>;
                push_at(mut event: &Self::Input<'_>, tick: <$time as $crate::time::Time>::Tick, sink: &mut impl $crate::Sink<Self::Output>) -> $crate::__private::Outcome<()>;
                advance_clock_to(mut time: Self::Time, sink: &mut impl $crate::Sink<Self::Output>) -> $crate::__private::Outcome<()>;
                punctuate_to(mut sink: &mut impl $crate::Sink<Self::Output>) -> $crate::__private::Outcome<()>;
                finish_to(mut sink: &mut impl $crate::Sink<Self::Output>) -> $crate::__private::Outcome<()>;
            }
            $crate::__to_driver! {
                next_deadline(ref) -> ::core::option::Option<Self::Time>;
                time_of(ref event: &Self::Input<'_>) -> ::core::option::Option<Self::Time>;
                now(ref) -> ::core::option::Option<Self::Time>;
                max_output_age(ref) -> u128;
                jump_limit(ref) -> $crate::time::JumpLimit<Self::Time>;
                run_count(ref) -> usize;
            }
        }
    };
}

/// Declares groups of rules, which a set in any module or crate takes in with `use`.
///
/// ```
/// use matchregex::prelude::*;
///
/// mod disk {
///     matchregex::rules! {
///         pub group {
///             rule Full { pattern: full; predicates: { full = line.contains("No space") }; output: String = line; }
///         }
///     }
/// }
///
/// matchregex! {
///     struct Watch { input: line: &str; output: String; use disk::group; }
/// }
///
/// let mut rules = Vec::new();
/// Watch::new().push_all(&["saved", "No space left"], |found| rules.push(found.rule))?;
/// assert_eq!(rules, ["Full"]);
/// # Ok::<(), matchregex::Error>(())
/// ```
#[macro_export]
macro_rules! rules {
    ($($groups:tt)*) => { $crate::__private::define_rules! { $crate $($groups)* } };
}
