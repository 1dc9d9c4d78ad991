//! The types that hold text.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

/// A reference to text, which may be missing.
#[diagnostic::on_unimplemented(
    message = "`Matches` and `Capture` read text, and this is not",
    label = "give a `&str`, a `String` or an `Option` of one, as `as_str()` or a `let` can"
)]
pub trait Text<'t> {
    fn text(self) -> Option<&'t str>;
}

macro_rules! text {
    ($($ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'t> Text<'t> for &'t $ty {
            #[inline]
            fn text(self) -> Option<&'t str> {
                Some(self)
            }
        }
    )*};
}

text!(str, String, Box<str>, Rc<str>, Arc<str>, Cow<'_, str>);

#[diagnostic::do_not_recommend]
impl<'t, T: ?Sized> Text<'t> for &&'t T
where
    &'t T: Text<'t>,
{
    #[inline]
    fn text(self) -> Option<&'t str> {
        <&'t T as Text<'t>>::text(*self)
    }
}

macro_rules! optional_text {
    ($($ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'t> Text<'t> for $ty {
            #[inline]
            fn text(self) -> Option<&'t str> {
                self.as_ref().and_then(Text::text)
            }
        }
    )*};
}

optional_text!(&Option<&'t str>, &Option<&'t String>, &'t Option<String>, &'t Option<Box<str>>);
optional_text!(&'t Option<Rc<str>>, &'t Option<Arc<str>>, &'t Option<Cow<'_, str>>);
