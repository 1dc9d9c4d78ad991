//! Reads of sliding windows, and of the values that come from them.

use super::Lowering;
use crate::check::reads::{Aggregate, Function, Read, Usage, Value};
use proc_macro2::Span;
use syn::Expr;

impl Lowering<'_> {
    pub(super) fn lower_window(
        &mut self,
        call: &Expr,
        at: Span,
        arguments: &[&Expr],
        usage: Usage,
    ) -> syn::Result<Expr> {
        let window = self.site.window(at, arguments)?;
        let Some(id) = self.site.names.window_attribute(&window) else {
            self.windows.push(window);
            return Ok(call.clone());
        };
        // A window's values are a slice, but are passed on as the `Vec` that a run's are.
        let is_list = window.summary.function == Function::Collect;
        let usage = if is_list && usage == Usage::Argument { Usage::Owned } else { usage };
        Ok(self.record(self.site.bare(Value::Attribute(id), at)?, usage, at, call))
    }

    /// What tells whether a window's sum that the read depends on overflowed.
    pub(super) fn overflow_check(&self, read: &Read) -> Option<Read> {
        let flag = self.site.names.overflow_of(read.value())?;
        let value = Value::Attribute(flag);
        Some(match read {
            Read::Prev(_, distance) => Read::Prev(flag, *distance),
            Read::Aggregate(read) if read.function.is_end() => Read::Aggregate(Aggregate { value, ..read.clone() }),
            Read::Aggregate(read) => Read::Aggregate(Aggregate {
                function: Function::Max,
                value,
                folder: None,
                is_guaranteed: false,
                is_optional: true,
                ..read.clone()
            }),
            _ => Read::Current(value),
        })
    }
}
