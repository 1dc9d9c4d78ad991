//! Params that change under open runs, by `set_params` or by loading into a matcher that has others.

use crate::restarts::STORES;
use crate::{feed, restarted};
use matchregex::prelude::*;
use std::time::Duration;

matchregex! {
    struct Paid {
        input: (at: u64, amount: u32);
        params: { window: Duration, least: u32 };
        time: at in s;
        pattern: order -> payment;
        predicates: { order = amount == 0, payment = amount >= least };
        within: window;
        after_match: no_skip;
        output: u64 = order.at;
    }

    struct Silent {
        input: (at: u64, key: u8);
        params: { silence: Duration, window: Duration };
        partition_by: key;
        time: at in s;
        clock: per_key;
        pattern: beat (-> not beat for silence)+;
        predicates: { beat = true };
        within: window;
        after_match: no_skip;
        output: (u8, u64) = (key, Now());
    }

    struct Partial {
        input: at: u64;
        params: { window: Duration };
        time: at in s;
        pattern: .{9};
        within: window;
        forward_partial: true;
        output: (u64, u64) = (First(at), Now());
    }

    struct Muted {
        input: at: u64;
        params: { pause: Duration, recent: Duration };
        time: at in s;
        pattern: .;
        after_match: skip_for(pause);
        output: (u64, usize) = (at, Over(recent, Count()));
    }
}

const fn s(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// The matcher with new params, by both ways and in every store.
macro_rules! changed {
    ($type:ty, $matcher:expr, $($param:expr),*) => {
        STORES.into_iter().flat_map(|store| {
            let mut live = $matcher.clone().__with_store(store);
            live.set_params($($param),*);
            [live, restarted(&$matcher, <$type>::new($($param),*).__with_store(store))]
        })
    };
}

fn advance<O: Operator>(operator: &mut O, time: O::Time) -> Vec<O::Output> {
    let mut outputs = Vec::new();
    operator.advance_to(time, |output| outputs.push(output)).unwrap();
    outputs
}

#[test]
fn open_runs_go_on_under_a_new_threshold_and_window() {
    let mut matcher = Paid::new(s(10), 100);
    feed(&mut matcher, &[(0, 0), (5, 0), (9, 0), (12, 50)]);
    // The first run was over before the window grew.
    changed!(Paid, matcher, s(30), 50).for_each(|mut it| assert_eq!(feed(&mut it, &[(35, 50)]), [5, 9]));
    changed!(Paid, matcher, s(4), 50).for_each(|mut it| assert_eq!(feed(&mut it, &[(12, 50)]), [9]));
}

#[test]
fn a_silence_moves_and_one_that_is_overdue_ends_at_the_clock() {
    let mut matcher = Silent::new(s(100), s(1_000));
    feed(&mut matcher, &[(0, 1), (45, 2)]);
    advance(&mut matcher, 50);
    for mut longer in changed!(Silent, matcher, s(200), s(1_000)) {
        assert_eq!(advance(&mut longer, 300), [(1, 200), (2, 245)]);
    }
    for mut shorter in changed!(Silent, matcher, s(10), s(1_000)) {
        assert_eq!(shorter.next_deadline(), Some(51));
        assert_eq!(advance(&mut shorter, 61), [(1, 50), (2, 55), (1, 60)]);
    }
    // Of a silence and a window that are both overdue, the one that would have ended first wins.
    changed!(Silent, matcher, s(10), s(12)).for_each(|mut it| assert_eq!(advance(&mut it, 99), [(1, 50), (2, 55)]));
    changed!(Silent, matcher, s(10), s(8)).for_each(|mut it| assert_eq!(advance(&mut it, 99), []));
}

#[test]
fn a_window_that_is_overdue_still_reports() {
    let mut matcher = Partial::new(s(100));
    feed(&mut matcher, &[0, 10, 20]);
    changed!(Partial, matcher, s(5)).for_each(|mut it| assert_eq!(advance(&mut it, 30), [(0, 20), (10, 20), (20, 25)]));
}

#[test]
fn a_pause_and_a_sliding_window_follow_their_spans() {
    let mut matcher = Muted::new(s(10), s(100));
    feed(&mut matcher, &[0, 4]);
    changed!(Muted, matcher, s(5), s(3)).for_each(|mut it| assert_eq!(feed(&mut it, &[5, 6]), [(6, 3)]));
    changed!(Muted, matcher, s(20), s(100)).for_each(|mut it| assert_eq!(feed(&mut it, &[15, 21]), [(21, 4)]));
    advance(&mut matcher, 11);
    changed!(Muted, matcher, s(20), s(100)).for_each(|mut it| assert_eq!(feed(&mut it, &[15]), [(15, 3)]));
}
