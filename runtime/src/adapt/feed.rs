//! Turns an operator's calls, which push any number of outputs, into results that are pulled one at a time.

use crate::operator::push_again;
use crate::{Error, Operator, Sink};
use std::borrow::Borrow;
use std::collections::VecDeque;

/// An operator, the events `E` that were read ahead of it, and the results that have not been taken.
pub(super) struct Feed<O: Operator, E> {
    pub operator: O,
    /// Whether, once the outputs are taken, there is nothing to do but to push the next event.
    is_clear: bool,
    outputs: Pull<O::Output>,
    /// A call's error follows its outputs.
    error: Option<Box<Error>>,
    ahead: VecDeque<E>,
    /// Why the first event of `ahead` was refused, if those after it may overturn that.
    doubt: Option<Error>,
    has_input_ended: bool,
    is_finished: bool,
}

/// Hands over a call's first output directly: most calls have at most one, which then never touches the queue.
pub(super) struct Pull<T> {
    /// Empty between calls.
    first: Option<T>,
    rest: VecDeque<T>,
}

impl<T> Sink<T> for Pull<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn emit(&mut self, output: T) {
        if self.first.is_none() {
            self.first = Some(output);
        } else {
            self.rest.push_back(output);
        }
    }
}

impl<O: Operator, E> Feed<O, E> {
    pub fn new(operator: O) -> Self {
        Self {
            operator,
            is_clear: true,
            outputs: Pull { first: None, rest: VecDeque::new() },
            error: None,
            ahead: VecDeque::new(),
            doubt: None,
            has_input_ended: false,
            is_finished: false,
        }
    }

    #[inline(always)]
    pub fn is_clear(&self) -> bool {
        self.is_clear
    }

    /// Whether an event waits for those after it, which may still come.
    #[inline]
    pub fn is_in_doubt(&self) -> bool {
        self.doubt.is_some() && !self.has_input_ended
    }

    /// How many events have been read after the one in doubt.
    pub fn following(&self) -> usize {
        self.ahead.len().saturating_sub(1)
    }

    pub fn backlog(&self) -> usize {
        self.outputs.rest.len() + usize::from(self.error.is_some())
    }

    pub fn is_caught_up(&self) -> bool {
        self.backlog() == 0 && self.ahead.is_empty()
    }

    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// Whether no result will ever come again.
    pub fn is_exhausted(&self) -> bool {
        self.is_finished && self.backlog() == 0
    }

    /// Keeps an event for later.
    #[cold]
    pub fn hold(&mut self, event: E) {
        self.ahead.push_back(event);
    }

    pub fn end_input(&mut self) {
        (self.has_input_ended, self.is_clear) = (true, false);
    }

    /// Makes a call whose results all wait to be taken.
    pub fn call(&mut self, call: impl FnOnce(&mut O, &mut Pull<O::Output>) -> Result<(), Error>) {
        self.error = call(&mut self.operator, &mut self.outputs).err().map(Box::new);
        self.outputs.first.take().into_iter().for_each(|first| self.outputs.rest.push_front(first));
        self.is_clear = false;
    }

    /// Gives the operator an event, and returns its first output, or `Err` if there is none and it is no longer clear.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn push<'a>(&mut self, event: E) -> Result<Option<O::Output>, ()>
    where
        E: Borrow<O::Input<'a>>,
    {
        let result = self.operator.push_before(event.borrow(), &[], &mut self.outputs);
        if let Err(error) = result {
            self.fail(event, error);
            return self.outputs.first.take().map(Some).ok_or(());
        }
        // An event with no output writes nothing.
        Ok(if self.outputs.first.is_some() { self.outputs.first.take() } else { None })
    }

    #[cold]
    fn fail(&mut self, event: E, error: Error) {
        self.is_clear = false;
        if self.operator.jump_limit().may_overturn(&error) {
            self.ahead.push_front(event);
            self.doubt = Some(error);
        } else {
            self.error = Some(Box::new(error));
        }
    }

    /// The time of the event in doubt.
    #[cfg(feature = "futures")]
    pub fn doubted_time<'a>(&self) -> Option<O::Time>
    where
        E: Borrow<O::Input<'a>>,
    {
        self.operator.time_of(self.ahead.front()?.borrow())
    }

    /// Settles the doubt by what the caller knows: the event is right, or else it is refused.
    #[cfg(feature = "futures")]
    pub fn settle<'a>(&mut self, time: O::Time, is_right: bool)
    where
        E: Borrow<O::Input<'a>>,
    {
        let (Some(refusal), Some(event)) = (self.doubt.take(), self.ahead.pop_front()) else { return };
        let tick = crate::time::Time::to_tick(time);
        self.call(|operator, pull| if is_right { operator.push_at(event.borrow(), tick, pull) } else { Err(refusal) });
    }

    /// The next output of an earlier call. All must be taken before anything else is done.
    #[inline(always)]
    pub fn take_output(&mut self) -> Option<O::Output> {
        self.outputs.rest.pop_front()
    }

    /// Takes one step toward being clear: gives up an error, judges an event in doubt by those that have been read,
    /// pushes one that was read ahead, or finishes.
    #[inline(never)]
    pub fn catch_up<'a>(&mut self) -> Option<Box<Error>>
    where
        E: Borrow<O::Input<'a>>,
    {
        if self.error.is_some() {
            return self.error.take();
        }
        self.outputs.rest.shrink_to(1024);
        let Some(event) = self.ahead.pop_front() else {
            self.is_clear = !self.has_input_ended;
            if self.has_input_ended && !std::mem::replace(&mut self.is_finished, true) {
                self.call(|operator, pull| operator.finish_to(pull));
            }
            return None;
        };
        if let Some(refusal) = self.doubt.take() {
            let ahead = std::mem::take(&mut self.ahead);
            let following = ahead.iter().map(E::borrow);
            self.call(|operator, pull| push_again(operator, refusal, event.borrow(), following, pull));
            self.ahead = ahead;
        } else {
            self.call(|operator, pull| operator.push_before(event.borrow(), &[], pull));
            if let Some(error) = self.error.take() {
                self.fail(event, *error);
            }
        }
        None
    }
}
