//! Prints a user's value if its type allows, for traces and `live_runs`.

use std::fmt::Debug;

/// A value that is printed if its type is `Debug`. Method resolution on `&Shown` prefers [`Debugged`].
pub struct Shown<'v, T: ?Sized>(pub &'v T);

/// See [`Shown`].
pub trait Debugged {
    /// The value as `Debug` prints it.
    fn show(&self) -> String;
}

impl<T: Debug + ?Sized> Debugged for Shown<'_, T> {
    fn show(&self) -> String {
        format!("{:?}", self.0)
    }
}

/// See [`Shown`].
pub trait NotDebugged {
    /// A placeholder.
    fn show(&self) -> String {
        "_".to_owned()
    }
}

impl<T: ?Sized> NotDebugged for &Shown<'_, T> {}
