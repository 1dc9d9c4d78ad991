use crate::fixtures::{POISON, delay, echo};
use futures_util::stream::{self, FusedStream};
use futures_util::{FutureExt, Stream, StreamExt};
use matchregex::Error;
use matchregex::prelude::*;
use std::time::Duration;
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::time::{Instant, sleep, timeout};

type Event = (u64, u32);

/// Feeds `operator` from a channel, with a clock in milliseconds from now.
fn live<O>(operator: O) -> (UnboundedSender<Event>, impl Stream<Item = Result<O::Output, Error>> + Unpin, Instant)
where
    O: Operator<Input<'static> = Event, Time = u64>,
{
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let start = Instant::now();
    let events = stream::poll_fn(move |context| receiver.poll_recv(context));
    (sender, events.matches(operator).with_clock(move || start.elapsed().as_millis() as u64), start)
}

#[tokio::test]
async fn a_stream_gives_what_the_iterator_gives() {
    let events = [(1, 5), (2, 4), (0, 0), (7, 1), (8, 100)];
    let expected: Vec<_> = events.iter().matches(delay()).collect();
    assert_eq!(expected.len(), 5);
    let mut by_reference = stream::iter(&events).matches(delay());
    assert_eq!(by_reference.by_ref().collect::<Vec<_>>().await, expected);
    assert!(by_reference.is_terminated());

    // Not `Unpin`, often pending, and on another task.
    let slow = stream::iter(events).then(|event| tokio::task::yield_now().map(move |()| event));
    assert_eq!(tokio::spawn(slow.matches(delay()).collect::<Vec<_>>()).await.unwrap(), expected);
}

#[test]
fn an_endless_source_without_matches_lets_other_tasks_run() {
    let mut nothing = stream::repeat((0, 0)).matches(echo::<u64>().filter(|event| event.1 == POISON));
    assert!(nothing.next().now_or_never().is_none());
}

#[tokio::test(start_paused = true)]
async fn deadlines_fire_on_time_while_no_event_comes() {
    let (sender, mut outputs, start) = live(delay());
    sender.send((0, 3_600_000)).unwrap();
    // Dropping a `next()` loses nothing, and an earlier deadline cuts the sleep short.
    assert!(timeout(Duration::from_millis(100), outputs.next()).await.is_err());
    sender.send((100, 50)).unwrap();
    assert_eq!((outputs.next().await, start.elapsed().as_millis()), (Some(Ok((100, 50))), 150));
    assert_eq!((outputs.next().await, start.elapsed().as_millis()), (Some(Ok((0, 3_600_000))), 3_600_000));
    drop(sender);
    assert_eq!(outputs.next().await, None);
}

#[tokio::test(start_paused = true)]
async fn deadlines_fire_through_a_chain() {
    let (sender, mut outputs, start) = live(echo().reorder(20).then(delay()));
    sender.send((0, 50)).unwrap();
    assert_eq!((outputs.next().await, start.elapsed().as_millis()), (Some(Ok((0, 50))), 70));
}

#[tokio::test(start_paused = true)]
async fn a_slow_reader_makes_no_queued_event_late() {
    let (sender, outputs, _) = live(delay());
    // Far more than tokio lets a task take in one turn.
    (0..5_000).for_each(|time| sender.send((time, 500)).unwrap());
    sleep(Duration::from_secs(60)).await;
    let results: Vec<_> = outputs.take(5_000).collect().await;
    assert_eq!(results, (0..5_000).map(|time| Ok((time, 500))).collect::<Vec<_>>());
}

#[tokio::test(start_paused = true)]
async fn the_clock_moves_no_further_than_the_deadline() {
    let (sender, mut outputs, _) = live(delay());
    sender.send((0, 10)).unwrap();
    sleep(Duration::from_secs(1)).await;
    assert_eq!(outputs.next().await, Some(Ok((0, 10))));
    sender.send((10, 0)).unwrap();
    assert_eq!(outputs.next().await, Some(Ok((10, 0))));
}
