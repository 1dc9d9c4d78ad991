//! Calls an operator on behalf of another, which must carry on whatever the answer.

use crate::{Error, Operator, Sink};

/// The first error of a call that goes on, with the later ones counted in it.
///
/// Boxed, to fit a register: moving a `Result` with an `Error` about, even an `Ok`, stalls on store forwarding.
#[derive(Default)]
pub(super) struct Trouble(Option<Box<Error>>);

impl Trouble {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(result: Result<(), Error>) -> Self {
        let mut trouble = Self::default();
        trouble.note(result);
        trouble
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_some(&self) -> bool {
        self.0.is_some()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn note(&mut self, result: Result<(), Error>) {
        if let Err(error) = result {
            self.0 = record(self.0.take(), error);
        }
    }

    /// This, and then that.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn and(mut self, later: Self) -> Self {
        self.note(later.0.map_or(Ok(()), |error| Err(*error)));
        self
    }

    /// The result of a whole call, from this trouble of a later stage and that of the stage that took the caller's
    /// events. The latter comes first, because it tells what became of them; without it, `consumed` does.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn after(self, upstream: Self, consumed: usize) -> Result<(), Error> {
        let first = match self.0 {
            None => upstream.0,
            Some(error) => record(upstream.0, error.with_consumed(consumed)),
        };
        first.map_or(Ok(()), |error| Err(*error))
    }
}

#[cold]
#[inline(never)]
fn record(first: Option<Box<Error>>, error: Error) -> Option<Box<Error>> {
    let mut first = first.map(|first| *first);
    error.record(&mut first);
    first.map(Box::new)
}

/// An operator, the sink for its outputs, and its errors so far.
pub(super) struct Relay<'a, O, S> {
    pub operator: &'a mut O,
    sink: &'a mut S,
    pub trouble: Trouble,
}

impl<'a, O: Operator, S: Sink<O::Output>> Relay<'a, O, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(operator: &'a mut O, sink: &'a mut S) -> Self {
        Self::after(Trouble::default(), operator, sink)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn after(trouble: Trouble, operator: &'a mut O, sink: &'a mut S) -> Self {
        Self { operator, sink, trouble }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn advance_to(&mut self, time: O::Time) {
        self.trouble.note(self.operator.advance_clock_to(time, self.sink));
    }

    pub fn emit_all(&mut self, events: &[O::Input<'_>]) {
        self.trouble.note(self.operator.push_all_to(events, self.sink).map(drop));
    }

    pub fn finish(&mut self) {
        self.trouble.note(self.operator.finish_to(self.sink));
    }
}

impl<O: Operator, S: Sink<O::Output>> Sink<O::Input<'static>> for Relay<'_, O, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn emit(&mut self, event: O::Input<'static>) {
        self.trouble.note(self.operator.push_to(&event, self.sink));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn emit_punctuation(&mut self) {
        self.trouble.note(self.operator.punctuate_to(self.sink));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn may_stop(&self) -> bool {
        true
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn wants_stop(&self) -> bool {
        self.trouble.is_some() || self.sink.wants_stop()
    }
}
