//! An operator as an iterator adapter.

use super::feed::Feed;
use crate::time::LOOK_AHEAD;
use crate::{Error, Operator};
use std::borrow::Borrow;
use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;

/// Gives every iterator the method [`matches`](IteratorMatches::matches).
pub trait IteratorMatches: Iterator + Sized {
    /// Runs `operator` over the events, owned or by reference, and yields its outputs.
    ///
    /// It goes on with the next event after an error, and calls [`finish`](Operator::finish) after the last. It reads no
    /// more events than the next output needs, except to judge a time that leaps far from the clock. An event allocates
    /// only if it has several results.
    fn matches<'a, O: Operator>(self, operator: O) -> Matches<'a, Self, O>
    where
        Self::Item: Borrow<O::Input<'a>>,
    {
        Matches { events: self, feed: Box::new(Feed::new(operator)), borrowed: PhantomData }
    }
}

impl<I: Iterator> IteratorMatches for I {}

/// The iterator that [`matches`](IteratorMatches::matches) returns. `'a` is the lifetime of what the events borrow.
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct Matches<'a, I: Iterator, O: Operator> {
    events: I,
    /// Boxed, so that passing it to a call does not pin `events` in memory too.
    feed: Box<Feed<O, I::Item>>,
    borrowed: PhantomData<&'a ()>,
}

impl<I: Iterator, O: Operator> Matches<'_, I, O> {
    /// The operator, as it is after the events so far.
    pub fn operator(&self) -> &O {
        &self.feed.operator
    }

    /// The operator, as for `set_params` or `load`.
    pub fn operator_mut(&mut self) -> &mut O {
        &mut self.feed.operator
    }

    /// Whether it has yielded every result of the events that it has read, and given them all to the operator. A snapshot
    /// taken now goes on with the source's next event; one taken at another time would miss something.
    pub fn is_caught_up(&self) -> bool {
        self.feed.is_caught_up()
    }
}

impl<'a, I, O> Iterator for Matches<'a, I, O>
where
    I: Iterator<Item: Borrow<O::Input<'a>>>,
    O: Operator,
{
    type Item = Result<O::Output, Error>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(output) = self.feed.take_output() {
                return Some(Ok(output));
            }
            if self.feed.is_clear() {
                loop {
                    let Some(event) = self.events.next() else { break self.feed.end_input() };
                    match self.feed.push(event) {
                        Ok(None) => {}
                        Ok(Some(output)) => return Some(Ok(output)),
                        Err(()) => break,
                    }
                }
            }
            while self.feed.is_in_doubt() && self.feed.following() < LOOK_AHEAD {
                match self.events.next() {
                    Some(event) => self.feed.hold(event),
                    None => self.feed.end_input(),
                }
            }
            if let Some(error) = self.feed.catch_up() {
                return Some(Err(*error));
            }
            if self.feed.is_exhausted() {
                return None;
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let backlog = self.feed.backlog();
        (backlog, self.feed.is_finished().then_some(backlog))
    }
}

impl<I: Iterator, O: Operator> FusedIterator for Matches<'_, I, O> where Self: Iterator {}

impl<I: Iterator + fmt::Debug, O: Operator + fmt::Debug> fmt::Debug for Matches<'_, I, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Matches").field("events", &self.events).field("operator", self.operator()).finish()
    }
}
