//! An operator as an adapter for asynchronous streams.

use super::feed::Feed;
use crate::time::{LOOK_AHEAD, Tick, Time};
use crate::{Error, Operator};
use futures_core::{FusedStream, Stream};
use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

/// How many calls may give nothing before other tasks get a turn.
const BUDGET: usize = 1024;

/// How many events settle a doubt, if no more are ready.
const WITNESSES: usize = 2;

/// What a stream knows of time apart from its events.
pub(super) trait WallClock<O: Operator> {
    /// Polls the source of events.
    fn poll_source<R>(&mut self, context: &mut Context<'_>, poll: impl FnOnce(&mut Context<'_>) -> Poll<R>) -> Poll<R>;

    /// While the source is pending, may give a time to move the operator to.
    fn poll_idle(&mut self, operator: &O, context: &mut Context<'_>) -> Poll<O::Time>;

    fn now(&mut self) -> Option<O::Time>;
}

struct NoClock;

impl<O: Operator> WallClock<O> for NoClock {
    #[inline(always)]
    fn poll_source<R>(&mut self, context: &mut Context<'_>, poll: impl FnOnce(&mut Context<'_>) -> Poll<R>) -> Poll<R> {
        poll(context)
    }

    fn poll_idle(&mut self, _: &O, _: &mut Context<'_>) -> Poll<O::Time> {
        Poll::Pending
    }

    fn now(&mut self) -> Option<O::Time> {
        None
    }
}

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
    pub struct MatchStream<'a, S: Stream, O: Operator> {
        #[pin]
        events: S,
        feed: Feed<O, S::Item>,
        borrowed: PhantomData<&'a ()>,
    }
}

impl<'a, S: Stream, O: Operator> MatchStream<'a, S, O> {
    /// The operator, as it is after the events so far.
    pub fn operator(&self) -> &O {
        &self.feed.operator
    }

    /// The operator, as for `set_params` or `load`.
    pub fn operator_mut(self: Pin<&mut Self>) -> &mut O {
        &mut self.project().feed.operator
    }

    /// Whether it has yielded every result of the events that it has read, and given them all to the operator. A snapshot
    /// taken now goes on with the source's next event; one taken at another time would miss something.
    pub fn is_caught_up(&self) -> bool {
        self.feed.is_caught_up()
    }

    #[inline]
    pub(super) fn poll_result(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        clock: &mut impl WallClock<O>,
    ) -> Poll<Option<Result<O::Output, Error>>>
    where
        S: Stream<Item: Borrow<O::Input<'a>>>,
    {
        let this = self.project();
        let (mut events, feed) = (this.events, this.feed);
        for _ in 0..BUDGET {
            if let Some(output) = feed.take_output() {
                return Poll::Ready(Some(Ok(output)));
            }
            if feed.is_clear() {
                match clock.poll_source(context, |context| events.as_mut().poll_next(context)) {
                    Poll::Ready(Some(event)) => {
                        if let Ok(Some(output)) = feed.push(event) {
                            return Poll::Ready(Some(Ok(output)));
                        }
                    }
                    Poll::Ready(None) => feed.end_input(),
                    Poll::Pending => {
                        let time = ready!(clock.poll_idle(&feed.operator, context));
                        feed.call(|operator, pull| operator.advance_clock_to(time, pull));
                    }
                }
                continue;
            }
            if feed.is_in_doubt()
                && let Some((now, time)) = clock.now().zip(feed.doubted_time())
                && Some(time) > feed.operator.now()
            {
                let lead = time.to_tick().minus(now.to_tick());
                feed.settle(time, lead <= feed.operator.jump_limit().ticks());
                continue;
            }
            while feed.is_in_doubt() && feed.following() < LOOK_AHEAD {
                match clock.poll_source(context, |context| events.as_mut().poll_next(context)) {
                    Poll::Ready(Some(event)) => feed.hold(event),
                    Poll::Ready(None) => feed.end_input(),
                    Poll::Pending if feed.following() < WITNESSES && clock.now().is_none() => return Poll::Pending,
                    Poll::Pending => break,
                }
            }
            let error = feed.catch_up();
            if error.is_some() || feed.is_exhausted() {
                return Poll::Ready(error.map(|error| Err(*error)));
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
        self.poll_result(context, &mut NoClock)
    }
}

impl<S: Stream, O: Operator> FusedStream for MatchStream<'_, S, O>
where
    Self: Stream,
{
    fn is_terminated(&self) -> bool {
        self.feed.is_exhausted()
    }
}

impl<S: Stream + fmt::Debug, O: Operator + fmt::Debug> fmt::Debug for MatchStream<'_, S, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MatchStream").field("events", &self.events).field("operator", self.operator()).finish()
    }
}
