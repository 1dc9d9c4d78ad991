//! The events that a worker has received and the frontier has not yet passed.

use std::collections::BTreeMap;
use std::vec::IntoIter;

/// Which of two parcels goes first at equal positions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Precedence {
    sender: usize,
    arrival: u64,
}

/// Merges sorted parcels. Those that lie ahead of the frontier cost nothing while they wait.
pub(super) struct Inbox<T, E> {
    /// By the position of each parcel's first event.
    parcels: BTreeMap<(T, Precedence), IntoIter<(T, E)>>,
    arrivals: u64,
    merged: Vec<(T, E)>,
}

impl<T: Copy + Ord, E> Inbox<T, E> {
    pub fn new() -> Self {
        Self { parcels: BTreeMap::new(), arrivals: 0, merged: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.parcels.is_empty()
    }

    pub fn receive(&mut self, sender: usize, events: Vec<(T, E)>) {
        self.arrivals += 1;
        self.keep(Precedence { sender, arrival: self.arrivals }, events.into_iter());
    }

    fn keep(&mut self, precedence: Precedence, events: IntoIter<(T, E)>) {
        if let Some(&(first, _)) = events.as_slice().first() {
            self.parcels.insert((first, precedence), events);
        }
    }

    /// Takes, in order, the events before `frontier`, or all if the input has closed.
    pub fn take_before(&mut self, frontier: Option<T>) -> impl Iterator<Item = (T, E)> {
        let is_due = |position: T| frontier.is_none_or(|frontier| position < frontier);
        let mut due = Vec::new();
        while let Some(entry) = self.parcels.first_entry().filter(|entry| is_due(entry.key().0)) {
            due.push((entry.key().1, entry.remove()));
        }
        due.sort_unstable_by_key(|(precedence, _)| *precedence);
        for (precedence, mut events) in due {
            let count = events.as_slice().partition_point(|(position, _)| is_due(*position));
            self.merged.extend(events.by_ref().take(count));
            self.keep(precedence, events);
        }
        // The stable sort finds the sorted stretches and only merges them.
        self.merged.sort_by_key(|(position, _)| *position);
        self.merged.drain(..)
    }
}
