//! An operator that is saved and loaded at random gives what one that runs through does.

use crate::cases;
use crate::stream::events;
use fastrand::Rng;
use matchregex::__private::Store;
use matchregex::prelude::*;

pub const STORES: [Store; 3] = [Store::Auto, Store::List, Store::Indexed];

#[test]
fn restarts_at_random_points_and_across_stores_change_no_output() {
    let mut rng = Rng::with_seed(1);
    for (case, seed) in cases::all().flat_map(|case| [(case, 2), (case, 3)]) {
        let (events, mut restarted, mut log) = (events(seed, 300), (case.new)(Store::Auto), Vec::new());
        for event in &events {
            restarted.push(event, &mut log);
            if event.id < 4 || rng.u32(..6) == 0 {
                let bytes = restarted.save(0);
                restarted = (case.new)(STORES[rng.usize(..STORES.len())]);
                restarted.load(&bytes).unwrap_or_else(|error| panic!("{} at {}: {error}", case.name, event.id));
            }
        }
        restarted.finish(&mut log);
        assert_eq!(log, (case.new)(Store::Auto).run_to_end(&events), "{}", case.name);
    }
}

#[test]
fn loading_replaces_a_state_and_saving_changes_none() {
    let (events, others) = (events(4, 200), events(5, 300));
    for case in cases::all() {
        let [mut saved, mut busy, mut untouched] = [(); 3].map(|()| (case.new)(Store::Auto));
        [&mut saved, &mut untouched].into_iter().for_each(|subject| _ = subject.run(&events[..100]));
        busy.run(&others);
        busy.load(&saved.save(0)).unwrap();
        let expected = untouched.run_to_end(&events[100..]);
        assert_eq!(saved.run_to_end(&events[100..]), expected, "{}", case.name);
        assert_eq!(busy.run_to_end(&events[100..]), expected, "{}", case.name);
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_hash_seed() {
    let events = events(6, 150);
    for case in cases::all() {
        let [one, other] = [(); 2].map(|()| {
            let mut subject = (case.new)(Store::Auto);
            subject.run(&events);
            subject.save(0)
        });
        assert_eq!(one, other, "{}", case.name);
    }
}

#[test]
fn a_window_ends_on_time_though_its_run_was_saved_with_a_nearer_deadline() {
    matchregex! {
        struct Session { input: at: u64; time: at in s; pattern: .+; matching: greedy; within: 10 s; max_gap: 8 s; output: usize = Count(); }
    }
    let (mut old, mut counts) = (Session::new(), Vec::new());
    crate::feed(&mut old, &[0]);
    let mut new = crate::restarted(&old, Session::new());
    crate::feed(&mut new, &[7]);
    new.advance_to(11, |count| counts.push(count)).unwrap();
    assert_eq!(counts, [2]);
}
