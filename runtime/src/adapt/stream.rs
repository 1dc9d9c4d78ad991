//! An operator as an adapter for asynchronous streams.

use super::feed::Feed;
use crate::{Error, Operator};
use futures_core::{FusedStream, Stream};
use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

/// How many calls may give nothing before other tasks get a turn.
const BUDGET: usize = 1024;

/// Gives every futures `Stream` the method [`matches`](StreamMatches::matches).
pub trait StreamMatches: Stream + Sized {
    /// Runs `operator` over the events and yields its outputs, as [the iterator](super::IteratorMatches::matches) does.
    ///
    /// It works on any executor, and a dropped `next()` loses nothing.
    fn matches<'a, O: Operator>(self, operator: O) -> MatchStream<'a, Self, O>
    where
        Self::Item: Borrow<O::Input<'a>>,
    {
        MatchStream { events: self, feed: Feed::new(operator), borrowed: PhantomData }
    }
}

impl<S: Stream> StreamMatches for S {}

pin_project_lite::pin_project! {
    /// The stream that [`matches`](StreamMatches::matches) returns. `'a` is the lifetime of what the events borrow.
    #[must_use = "streams do nothing unless polled"]
    pub struct MatchStream<'a, S, O: Operator> {
        #[pin]
        events: S,
        feed: Feed<O>,
        borrowed: PhantomData<&'a ()>,
    }
}

impl<'a, S, O: Operator> MatchStream<'a, S, O> {
    /// The operator, as it is after the events read so far.
    pub fn operator(&self) -> &O {
        &self.feed.operator
    }

    /// The next result. While no event is ready, `idle` may give times to move the clock to.
    #[inline]
    pub(super) fn poll_result(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        mut idle: impl FnMut(&O, &mut Context<'_>) -> Poll<O::Time>,
    ) -> Poll<Option<Result<O::Output, Error>>>
    where
        S: Stream<Item: Borrow<O::Input<'a>>>,
    {
        let mut this = self.project();
        if let Some(result) = this.feed.pop() {
            return Poll::Ready(Some(result));
        }
        if this.feed.is_finished() {
            return Poll::Ready(None);
        }
        for _ in 0..BUDGET {
            let result = match this.events.as_mut().poll_next(context) {
                Poll::Ready(Some(event)) => this.feed.call(|operator, pull| operator.push_to(event.borrow(), pull)),
                Poll::Ready(None) => return Poll::Ready(this.feed.finish()),
                Poll::Pending => {
                    let time = ready!(idle(&this.feed.operator, context));
                    this.feed.call(|operator, pull| operator.advance_clock_to(time, pull))
                }
            };
            if result.is_some() {
                return Poll::Ready(result);
            }
        }
        context.waker().wake_by_ref();
        Poll::Pending
    }
}

impl<'a, S, O> Stream for MatchStream<'a, S, O>
where
    S: Stream<Item: Borrow<O::Input<'a>>>,
    O: Operator,
{
    type Item = Result<O::Output, Error>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.poll_result(context, |_, _| Poll::Pending)
    }
}

impl<S, O: Operator> FusedStream for MatchStream<'_, S, O>
where
    Self: Stream,
{
    fn is_terminated(&self) -> bool {
        self.feed.is_finished() && self.feed.backlog() == 0
    }
}

impl<S: fmt::Debug, O: Operator + fmt::Debug> fmt::Debug for MatchStream<'_, S, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MatchStream").field("events", &self.events).field("operator", &self.feed).finish()
    }
}
