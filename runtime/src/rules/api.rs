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

            $crate::__to_driver! {
                push_to(mut event: &Self::Input<'_>, sink: &mut impl $crate::Sink<Self::Output>) -> $crate::__private::Outcome<()>;
                push_before<'a>(mut event: &Self::Input<'a>, following: &[&Self::Input<'a>], sink: &mut impl $crate::Sink<Self::Output>) -> $crate::__private::Outcome<()>;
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

/// Implements `Snapshot` for a set. A compiled one also gives each rule with state: its number, field and type, and a new one.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __rule_set_snapshot {
    (@ [$($generics:tt)*] $set:ty, $rules:ty, $time:ty) => {
        #[allow(dead_code)]
        impl<$($generics)*> $set {
            /// The rules that the last load found to be new, changed or gone. All others have kept their state.
            pub fn rule_changes(&self) -> &[$crate::rules::RuleChange] {
                self.0.rule_changes()
            }
        }

        #[allow(private_bounds)]
        impl<$($generics)*> $crate::Snapshot for $set
        where
            for<'a> $rules: $crate::__private::rules::SavedRules<Time = $time>,
        {
            type Loaded = $crate::__private::rules::Loaded<$time>;

            fn write_state(&self, __writer: &mut $crate::snapshot::Writer) -> $crate::__private::snapshot::Saving<()> {
                $crate::Snapshot::write_state(&self.0, __writer)
            }

            fn read_state(&self, __reader: &mut $crate::snapshot::Reader<'_>) -> $crate::__private::snapshot::Saving<Self::Loaded> {
                $crate::Snapshot::read_state(&self.0, __reader)
            }

            fn set_state(&mut self, __state: Self::Loaded) {
                $crate::Snapshot::set_state(&mut self.0, __state);
            }
        }
    };
    ($set:ty, $rules:ty, $time:ty, $params:ident $(, $number:literal $field:ident: $matcher:ty = $new:expr)*) => {
        #[allow(private_bounds, unused_variables, clippy::match_single_binding)]
        impl $crate::__private::rules::SavedRules for $rules
        where
            $(for<'a> $matcher: $crate::__private::rules::Saved,)*
        {
            fn saved(&self, __rule: usize) -> $crate::__private::Option<&dyn $crate::__private::rules::Saved> {
                match __rule {
                    $($number => $crate::__private::Some(&self.$field),)*
                    _ => $crate::__private::None,
                }
            }

            fn saved_mut(&mut self, __rule: usize) -> $crate::__private::Option<&mut dyn $crate::__private::rules::Saved> {
                match __rule {
                    $($number => $crate::__private::Some(&mut self.$field),)*
                    _ => $crate::__private::None,
                }
            }

            fn write_first_state(
                &self,
                $params: &Self::Params,
                __rule: usize,
                __writer: &mut $crate::snapshot::Writer,
            ) -> $crate::__private::snapshot::Saving<()> {
                match __rule {
                    $($number => $crate::__private::rules::Saved::write(&$new, __writer),)*
                    _ => $crate::__private::Ok(()),
                }
            }
        }

        $crate::__rule_set_snapshot!(@ [] $set, $rules, $time);
    };
}

#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __rule_set_snapshot {
    ($($unused:tt)*) => {};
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
