//! Moves a stream's operator through its deadlines while no event comes, on tokio's timer.

use super::MatchStream;
use super::idle::IdleWatch;
use super::stream::WallClock;
use crate::time::{Tick, Time, Timestamp};
use crate::{Error, Operator};
use futures_core::{FusedStream, Stream};
use std::borrow::Borrow;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;
use tokio::time::{Instant, Sleep};

/// The wall clock can be set or the machine suspended during a sleep, so a long one is cut short to look again.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

impl<'a, S: Stream, O: Operator<Time: Timestamp>> MatchStream<'a, S, O> {
    /// Lets time pass while no event comes, so that silences fire and idle partitions expire.
    ///
    /// `now` reads the clock that stamps the events, such as `Instant::now` or `SystemTime::now`. Whenever the source is
    /// idle and `now` has reached the operator's next deadline, the operator advances to that deadline. An event from
    /// before it is then late: if events are stamped elsewhere, allow for their journey with `reorder`.
    ///
    /// # Panics
    /// When polled outside a tokio runtime with its timer enabled.
    pub fn with_clock<F: FnMut() -> O::Time>(self, now: F) -> ClockedStream<'a, S, O, F> {
        let tick_nanos = const { O::UNIT.expect("a timer needs the operator's time to have a unit").nanos() };
        let timer = Timer { now, tick_nanos, reached: None, armed_for: None, sleep: None, source: IdleWatch::new() };
        ClockedStream { inner: self, timer }
    }
}

pin_project_lite::pin_project! {
    /// The stream that [`with_clock`](MatchStream::with_clock) returns.
    #[must_use = "streams do nothing unless polled"]
    pub struct ClockedStream<'a, S: Stream, O: Operator, F> {
        #[pin]
        inner: MatchStream<'a, S, O>,
        timer: Timer<O::Time, F>,
    }
}

struct Timer<T, F> {
    now: F,
    tick_nanos: u128,
    /// What `now` gave when the last sleep ended.
    reached: Option<T>,
    armed_for: Option<T>,
    /// Made on first use, so that the stream can be built outside a runtime.
    sleep: Option<Pin<Box<Sleep>>>,
    source: IdleWatch,
}

impl<T: Time, F: FnMut() -> T> Timer<T, F> {
    /// Waits until `now` reaches `deadline`.
    fn poll_until(&mut self, deadline: T, context: &mut Context<'_>) -> Poll<()> {
        while self.reached < Some(deadline) {
            let sleep = self.sleep.get_or_insert_with(|| Box::pin(tokio::time::sleep(LONGEST_SLEEP)));
            if self.armed_for.replace(deadline) != Some(deadline) {
                let ticks: u128 = deadline.to_tick().minus((self.now)().to_tick()).into();
                let wait = Duration::from_nanos(Tick::narrow(ticks.saturating_mul(self.tick_nanos)));
                sleep.as_mut().reset(Instant::now() + wait.min(LONGEST_SLEEP));
            }
            ready!(sleep.as_mut().poll(context));
            (self.reached, self.armed_for) = (Some((self.now)()), None);
        }
        Poll::Ready(())
    }
}

impl<O: Operator, F: FnMut() -> O::Time> WallClock<O> for Timer<O::Time, F> {
    #[inline]
    fn poll_source<R>(&mut self, context: &mut Context<'_>, poll: impl FnOnce(&mut Context<'_>) -> Poll<R>) -> Poll<R> {
        self.source.poll_source(context, poll)
    }

    fn poll_idle(&mut self, operator: &O, context: &mut Context<'_>) -> Poll<O::Time> {
        let Some(deadline) = operator.next_deadline() else { return Poll::Pending };
        ready!(self.poll_until(deadline, context));
        self.source.poll_idle(context).map(|()| deadline)
    }

    fn now(&mut self) -> Option<O::Time> {
        Some((self.now)())
    }
}

impl<S: Stream, O: Operator, F> ClockedStream<'_, S, O, F> {
    /// The operator, as it is after the events so far.
    pub fn operator(&self) -> &O {
        self.inner.operator()
    }

    /// The operator, as for `set_params` or `load`.
    pub fn operator_mut(self: Pin<&mut Self>) -> &mut O {
        self.project().inner.operator_mut()
    }

    /// As for [`MatchStream::is_caught_up`].
    pub fn is_caught_up(&self) -> bool {
        self.inner.is_caught_up()
    }
}

impl<'a, S, O, F> Stream for ClockedStream<'a, S, O, F>
where
    S: Stream<Item: Borrow<O::Input<'a>>>,
    O: Operator,
    F: FnMut() -> O::Time,
{
    type Item = Result<O::Output, Error>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.project();
        this.inner.poll_result(context, this.timer)
    }
}

impl<'a, S: Stream, O: Operator, F> FusedStream for ClockedStream<'a, S, O, F>
where
    Self: Stream,
    MatchStream<'a, S, O>: FusedStream,
{
    fn is_terminated(&self) -> bool {
        self.inner.is_terminated()
    }
}

impl<S: Stream + fmt::Debug, O: Operator + fmt::Debug, F> fmt::Debug for ClockedStream<'_, S, O, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClockedStream").field("inner", &self.inner).finish_non_exhaustive()
    }
}
