use crate::clocks::Times;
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

#[tokio::test(start_paused = true)]
async fn a_source_that_only_gives_way_is_not_idle() {
    let (late, events) = (|| 1_000_000, || stream::iter((0..5_000).map(|time| (time, 9_000))));

    // Another `matches` stream wakes itself when it has gone long without an output.
    let behind = events().matches(echo::<u64>().filter(|event| event.0 % 2_000 == 0)).map(Result::unwrap);
    let outputs = behind.chain(stream::pending()).matches(delay()).with_clock(late);
    assert_eq!(outputs.take(3).collect::<Vec<_>>().await, [0, 2_000, 4_000].map(|time| Ok((time, 9_000))));

    let yielding = events().take(5).then(|event| tokio::task::yield_now().map(move |()| event));
    let outputs = yielding.chain(stream::pending()).matches(delay()).with_clock(late);
    assert_eq!(outputs.take(5).collect::<Vec<_>>().await, [0, 1, 2, 3, 4].map(|time| Ok((time, 9_000))));
}

#[tokio::test(start_paused = true)]
async fn a_stream_holds_a_leap_until_others_bear_it_out() {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let events = stream::poll_fn(move |context| receiver.poll_recv(context));
    let mut outputs = events.matches(Times::new().with_max_jump(3_600));
    [0, 60, 7_200].into_iter().for_each(|time| sender.send(time).unwrap());
    assert_eq!(outputs.by_ref().take(2).collect::<Vec<_>>().await, [Ok(0), Ok(60)]);
    assert!(outputs.next().now_or_never().is_none());
    [7_260, 7_320].into_iter().for_each(|time| sender.send(time).unwrap());
    assert_eq!(outputs.take(3).collect::<Vec<_>>().await, [Ok(7_200), Ok(7_260), Ok(7_320)]);
}

#[tokio::test(start_paused = true)]
async fn the_wall_clock_judges_a_leap_at_once() {
    let events = stream::iter([0, 60, 90_000, 7_200]).chain(stream::pending());
    let results: Vec<_> =
        events.matches(Times::new().with_max_jump(3_600)).with_clock(|| 7_201).take(4).collect().await;
    assert!(matches!(results[..], [Ok(0), Ok(60), Err(Error::TooFarAhead { .. }), Ok(7_200)]), "{results:?}");
}
