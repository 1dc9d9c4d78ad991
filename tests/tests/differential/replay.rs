//! Repeats checked calls on the other stores, through `push_all` and `push_columns`, and with restarts, which must all give exactly the same.

use crate::script::Call;
use crate::subject::{STORES, Setup, Subject};
use fastrand::Rng;
use matchregex::Error;
use matchregex_tests::reference::{Event, Row};
use std::mem::discriminant;

/// Everything that a caller saw, in order.
#[derive(Default)]
pub struct Transcript {
    pub rows: Vec<Row>,
    /// How many rows there were after each call.
    marks: Vec<usize>,
    /// With the id of the event that caused it, if one did.
    errors: Vec<(Option<i64>, Error)>,
    /// Whether a partition that is refused may have moved a shared clock.
    shares_clock: bool,
}

impl Transcript {
    pub fn new(shares_clock: bool) -> Self {
        Self { shares_clock, ..Self::default() }
    }

    /// Makes the call, and returns what it gave.
    pub fn record(&mut self, subject: &mut dyn Subject, call: &Call) -> (Vec<Row>, Result<(), Error>) {
        let earlier = self.rows.len();
        let emit = &mut |row| self.rows.push(row);
        let result = match call {
            Call::Push(event) => subject.push(event, emit),
            Call::AdvanceTo(time) => subject.advance_to(*time, emit),
            Call::Punctuate => subject.punctuate(emit),
            Call::Finish => subject.finish(emit),
            Call::Clear(event) => {
                subject.clear_partition(event);
                Ok(())
            }
        };
        if let Err(error) = &result {
            self.record_error(subject, call.event(), error);
        }
        self.marks.push(self.rows.len());
        (self.rows[earlier..].to_vec(), result)
    }

    fn record_error(&mut self, subject: &mut dyn Subject, event: Option<&Event>, error: &Error) {
        self.errors.push((event.map(|event| event.id), error.clone()));
        // The event may or may not have moved the clock; after this it has.
        if let (Some(event), Error::TooManyPartitions { .. }, true) = (event, error, self.shares_clock) {
            subject.advance_to(event.ts, &mut |row| self.rows.push(row)).expect("time alone brings no error here");
        }
    }

    fn record_in_batches(&mut self, subject: &mut dyn Subject, mut events: &[Event], rng: &mut Rng) {
        while !events.is_empty() {
            let longest = [3, 40, 2_000, 8_000][rng.usize(..4)];
            let batch = &events[..rng.usize(..=longest).min(events.len())];
            let mut done = batch.len();
            let emit = &mut |row| self.rows.push(row);
            if let Err(error) =
                if rng.bool() { subject.push_all(batch, emit) } else { subject.push_columns(batch, emit) }
            {
                done = error.consumed() + usize::from(!consumes_its_event(&error));
                self.record_error(subject, Some(&batch[done - 1]), &error);
            }
            events = &events[done..];
        }
    }

    /// Holds every other way to make these calls against this transcript, which `setup` gave through `push`.
    pub fn replay(
        &self,
        build: &dyn Fn(Setup) -> Box<dyn Subject>,
        setup: Setup,
        calls: &[Call],
        rng: &mut Rng,
    ) -> Result<(), String> {
        // Stores may count runs differently.
        let stores = if setup.limits.runs.is_some() { &[setup.store][..] } else { &STORES };
        for &store in stores {
            let fresh = || (build(Setup { store, ..setup }), Self::new(self.shares_clock));
            // Long scripts are there for the batches.
            if discriminant(&store) != discriminant(&setup.store) && calls.len() < 1_500 {
                let (mut subject, mut single) = fresh();
                calls.iter().for_each(|call| drop(single.record(&mut *subject, call)));
                self.equals(&single).map_err(|fault| format!("push on {store:?} {fault}"))?;
                if let Some(call) = self.marks.iter().zip(&single.marks).position(|(left, right)| left != right) {
                    return Err(format!("push on {store:?} gives another number of outputs in call {call}"));
                }
            }
            let (mut subject, mut batched) = fresh();
            for calls in calls.chunk_by(|left, right| left.event().and(right.event()).is_some()) {
                let events: Vec<Event> = calls.iter().filter_map(Call::event).cloned().collect();
                if events.is_empty() {
                    drop(batched.record(&mut *subject, &calls[0]));
                }
                batched.record_in_batches(&mut *subject, &events, rng);
            }
            self.equals(&batched).map_err(|fault| format!("a batch on {store:?} {fault}"))?;
        }
        // Runs are counted against a limit only once they have been merged, and a restart changes when that is.
        if setup.limits.runs.is_none() { self.replay_with_restarts(build, setup, calls, rng) } else { Ok(()) }
    }

    /// Saves at random points, and each time goes on in a new subject on any store.
    fn replay_with_restarts(
        &self,
        build: &dyn Fn(Setup) -> Box<dyn Subject>,
        setup: Setup,
        calls: &[Call],
        rng: &mut Rng,
    ) -> Result<(), String> {
        let (mut subject, mut restarted) = (build(setup), Self::new(self.shares_clock));
        let restarts = if calls.len() < 2_000 { 20 } else { 2 };
        for (index, call) in calls.iter().enumerate() {
            drop(restarted.record(&mut *subject, call));
            if rng.usize(..calls.len()) < restarts {
                let snapshot = subject.save();
                subject = build(Setup { store: STORES[rng.usize(..STORES.len())], ..setup });
                subject.load(&snapshot).map_err(|error| format!("a restart after call {index} fails: {error}"))?;
            }
        }
        self.equals(&restarted).map_err(|fault| format!("with restarts, push {fault}"))
    }

    fn equals(&self, other: &Self) -> Result<(), String> {
        let causes =
            |errors: &[(_, Error)]| errors.iter().map(|(id, error)| (*id, discriminant(error))).collect::<Vec<_>>();
        if let Some(at) = first_difference(&causes(&self.errors), &causes(&other.errors)) {
            return Err(format!("has the error {:?} in place of {:?}", other.errors.get(at), self.errors.get(at)));
        }
        first_difference(&self.rows, &other.rows).map_or(Ok(()), |at| {
            Err(format!("gives {:?} as output {at}, in place of {:?}", other.rows.get(at), self.rows.get(at)))
        })
    }
}

pub fn consumes_its_event(error: &Error) -> bool {
    matches!(error, Error::Overflow { .. } | Error::TooManyRuns { .. })
}

fn first_difference<T: PartialEq>(left: &[T], right: &[T]) -> Option<usize> {
    (0..left.len().max(right.len())).find(|&at| left.get(at) != right.get(at))
}
