//! Turns an operator's calls, which push any number of outputs, into results that are pulled one at a time.

use crate::{Error, Operator, Sink};
use std::collections::VecDeque;
use std::fmt;

/// An operator, and what its last call gave beyond the first result.
pub(super) struct Feed<O: Operator> {
    pub operator: O,
    backlog: VecDeque<O::Output>,
    /// A call's error follows its outputs.
    error: Option<Box<Error>>,
    is_finished: bool,
}

/// Hands over a call's first output directly: most calls have at most one, which then never touches the queue.
pub(super) struct Pull<'a, T> {
    first: Option<T>,
    backlog: &'a mut VecDeque<T>,
}

impl<T> Sink<T> for Pull<'_, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn emit(&mut self, output: T) {
        match self.first {
            None => self.first = Some(output),
            Some(_) => self.backlog.push_back(output),
        }
    }
}

impl<O: Operator> Feed<O> {
    pub fn new(operator: O) -> Self {
        Self { operator, backlog: VecDeque::new(), error: None, is_finished: false }
    }

    /// The next result of an earlier call. All must be taken before the next call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn pop(&mut self) -> Option<Result<O::Output, Error>> {
        match self.backlog.pop_front() {
            None if self.error.is_some() => self.error.take().map(|error| Err(*error)),
            output => output.map(Ok),
        }
    }

    pub fn backlog(&self) -> usize {
        self.backlog.len() + usize::from(self.error.is_some())
    }

    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// Makes one call and returns its first result.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn call(
        &mut self,
        call: impl FnOnce(&mut O, &mut Pull<'_, O::Output>) -> Result<(), Error>,
    ) -> Option<Result<O::Output, Error>> {
        let mut pull = Pull { first: None, backlog: &mut self.backlog };
        if let Err(error) = call(&mut self.operator, &mut pull) {
            if pull.first.is_none() {
                return Some(Err(error));
            }
            self.error = Some(Box::new(error));
        }
        pull.first.map(Ok)
    }

    #[cold]
    pub fn finish(&mut self) -> Option<Result<O::Output, Error>> {
        self.is_finished = true;
        self.call(|operator, pull| operator.finish_to(pull))
    }
}

impl<O: Operator + fmt::Debug> fmt::Debug for Feed<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.operator.fmt(f)
    }
}
