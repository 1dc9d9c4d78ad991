//! Calls an operator on behalf of another, which must carry on whatever the answer.

use crate::{Error, Operator, Sink};

/// An operator, the sink for its outputs, and the first error that it gave.
pub(super) struct Relay<'a, O, S> {
    pub operator: &'a mut O,
    sink: &'a mut S,
    error: Option<Error>,
}

impl<'a, O: Operator, S: Sink<O::Output>> Relay<'a, O, S> {
    #[inline(always)]
    pub fn new(operator: &'a mut O, sink: &'a mut S) -> Self {
        Self { operator, sink, error: None }
    }

    #[inline(always)]
    pub fn call(&mut self, call: impl FnOnce(&mut O, &mut S) -> Result<(), Error>) {
        if let Err(error) = call(self.operator, self.sink) {
            error.record(&mut self.error);
        }
    }

    #[inline(always)]
    pub fn advance_to(&mut self, time: O::Time) {
        self.call(|operator, sink| operator.advance_clock_to(time, sink));
    }

    /// The result of the whole call, given that of the calling stage and how many events it consumed if it succeeded.
    #[inline(always)]
    pub fn close<T>(self, upstream: Result<T, Error>, consumed: usize) -> Result<T, Error> {
        match self.error {
            None => upstream,
            Some(error) => Err(merge(upstream.err(), error.with_consumed(consumed))),
        }
    }
}

/// The calling stage's error comes first, because it tells the caller what became of the caller's own event.
#[cold]
pub(super) fn merge(mut upstream: Option<Error>, downstream: Error) -> Error {
    downstream.record(&mut upstream);
    upstream.expect("an error was just recorded")
}

impl<O: Operator, S: Sink<O::Output>> Sink<O::Input<'static>> for Relay<'_, O, S> {
    #[inline(always)]
    fn emit(&mut self, event: O::Input<'static>) {
        self.call(|operator, sink| operator.push_to(&event, sink));
    }

    #[inline(always)]
    fn emit_punctuation(&mut self) {
        self.call(|operator, sink| operator.punctuate_to(sink));
    }

    #[inline(always)]
    fn may_stop(&self) -> bool {
        true
    }

    #[inline(always)]
    fn wants_stop(&self) -> bool {
        self.error.is_some() || self.sink.wants_stop()
    }
}
