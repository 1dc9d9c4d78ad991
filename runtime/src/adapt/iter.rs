//! An operator as an iterator adapter.

use super::feed::Feed;
use crate::{Error, Operator};
use std::borrow::Borrow;
use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;

/// Gives every iterator the method [`matches`](IteratorMatches::matches).
pub trait IteratorMatches: Iterator + Sized {
    /// Runs `operator` over the events, owned or by reference, and yields its outputs.
    ///
    /// It reads no more events than the next output needs, goes on with the next event after an error, and calls
    /// [`finish`](Operator::finish) after the last. An event allocates only if it has several results.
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
pub struct Matches<'a, I, O: Operator> {
    events: I,
    /// Boxed, so that passing it to a call does not pin `events` in memory too.
    feed: Box<Feed<O>>,
    borrowed: PhantomData<&'a ()>,
}

impl<I, O: Operator> Matches<'_, I, O> {
    /// The operator, as it is after the events read so far.
    pub fn operator(&self) -> &O {
        &self.feed.operator
    }
}

impl<'a, I, O> Iterator for Matches<'a, I, O>
where
    I: Iterator<Item: Borrow<O::Input<'a>>>,
    O: Operator,
{
    type Item = Result<O::Output, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if let Some(result) = self.feed.pop() {
            return Some(result);
        }
        if self.feed.is_finished() {
            return None;
        }
        for event in &mut self.events {
            if let Some(result) = self.feed.call(|operator, pull| operator.push_to(event.borrow(), pull)) {
                return Some(result);
            }
        }
        self.feed.finish()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let backlog = self.feed.backlog();
        (backlog, self.feed.is_finished().then_some(backlog))
    }
}

impl<I, O: Operator> FusedIterator for Matches<'_, I, O> where Self: Iterator {}

impl<I: fmt::Debug, O: Operator + fmt::Debug> fmt::Debug for Matches<'_, I, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Matches").field("events", &self.events).field("operator", &self.feed).finish()
    }
}
