//! Comparisons that are false where a value is missing. Rust's own order puts `None` below everything.

/// What an optional `T` can be compared with.
#[diagnostic::on_unimplemented(
    message = "an optional `{T}` cannot be compared with `{Self}`",
    label = "expected `{T}` or `Option<{T}>`"
)]
pub trait Operand<T> {
    /// The value, unless it is missing.
    fn value(&self) -> Option<&T>;
}

impl<T> Operand<T> for T {
    #[inline(always)]
    fn value(&self) -> Option<&T> {
        Some(self)
    }
}

impl<T> Operand<T> for Option<T> {
    #[inline(always)]
    fn value(&self) -> Option<&T> {
        self.as_ref()
    }
}

macro_rules! comparisons {
    ($($name:ident)*) => {$(
        /// The comparison of this name, if both values are there.
        #[inline(always)]
        pub fn $name<T: PartialOrd>(read: &Option<T>, other: &impl Operand<T>) -> bool {
            read.as_ref().zip(other.value()).is_some_and(|(read, other)| T::$name(read, other))
        }
    )*};
}

comparisons!(lt le gt ge);

/// Whether the value is there.
#[inline(always)]
pub fn is_some<T>(read: &Option<T>) -> bool {
    read.is_some()
}

/// Whether a flag, which may be missing, is set.
#[inline(always)]
pub fn is_true(flag: &impl Operand<bool>) -> bool {
    flag.value() == Some(&true)
}

/// An optional attribute under an optional label, as one `Option`.
#[inline(always)]
pub fn flat<T>(read: &Option<Option<T>>) -> &Option<T> {
    read.as_ref().unwrap_or(&None)
}
