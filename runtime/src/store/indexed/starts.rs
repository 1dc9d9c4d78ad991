//! The runs of each start, oldest first. A start keeps its number until the gaps are closed.

use std::slice;

/// An index into [`Starts`].
pub type StartId = u32;

/// The mark of a start that is filed under nothing.
pub const UNFILED: u32 = u32::MAX;

#[derive(Clone)]
enum Group<R> {
    One(R),
    Any(Vec<R>),
}

#[derive(Clone)]
pub struct Start<R> {
    group: Group<R>,
    /// The links to it that were made before this one are out of date.
    pub first_link: u32,
    /// In a cohort, how many events of the log its run has.
    pub logged: u32,
}

impl<R> Start<R> {
    const EMPTY: Self = Self { group: Group::Any(Vec::new()), first_link: UNFILED, logged: 0 };

    #[inline]
    pub fn runs(&self) -> &[R] {
        match &self.group {
            Group::One(run) => slice::from_ref(run),
            Group::Any(runs) => runs,
        }
    }

    #[inline]
    pub fn runs_mut(&mut self) -> &mut [R] {
        match &mut self.group {
            Group::One(run) => slice::from_mut(run),
            Group::Any(runs) => runs,
        }
    }
}

#[derive(Clone)]
pub struct Starts<R> {
    pub all: Vec<Start<R>>,
    /// Those before it are empty.
    first: usize,
    runs: usize,
}

impl<R> Default for Starts<R> {
    fn default() -> Self {
        Self { all: Vec::new(), first: 0, runs: 0 }
    }
}

impl<R> Starts<R> {
    #[inline]
    pub fn runs(&self) -> usize {
        self.runs
    }

    /// The runs of a start, which may be long gone.
    #[inline]
    pub fn of(&self, id: StartId) -> &[R] {
        self.all.get(id as usize).map_or(&[], Start::runs)
    }

    pub fn groups(&self) -> impl Iterator<Item = &[R]> {
        self.all[self.first..].iter().map(Start::runs)
    }

    /// The oldest start and its first run. No start may be out for a step that is to come back before it.
    #[inline]
    pub fn oldest(&mut self) -> Option<(StartId, &R)> {
        while self.all.get(self.first)?.runs().is_empty() {
            self.first += 1;
        }
        Some((self.first as StartId, &self.all[self.first].runs()[0]))
    }

    /// Drops the empty starts at both ends.
    #[inline]
    pub fn trim(&mut self) {
        while self.all.pop_if(|start| start.runs().is_empty()).is_some() {}
        self.first = self.first.min(self.all.len());
        self.oldest();
    }

    #[inline]
    pub fn open(&mut self) -> StartId {
        self.all.push(Start::EMPTY);
        (self.all.len() - 1) as StartId
    }

    #[inline]
    pub fn put(&mut self, id: StartId, run: R) {
        self.runs += 1;
        let group = &mut self.all[id as usize].group;
        match group {
            Group::Any(runs) if runs.is_empty() => *group = Group::One(run),
            Group::Any(runs) => runs.push(run),
            Group::One(_) => {
                let Group::One(first) = std::mem::replace(group, Group::Any(Vec::new())) else { return };
                *group = Group::Any(vec![first, run]);
            }
        }
    }

    /// Moves a start's runs to the end of a list.
    #[inline]
    pub fn take(&mut self, id: StartId, list: &mut Vec<R>) {
        self.runs -= self.of(id).len();
        match std::mem::replace(&mut self.all[id as usize], Start::EMPTY).group {
            Group::One(run) => list.push(run),
            Group::Any(runs) => list.extend(runs),
        }
    }

    #[inline]
    pub fn remove(&mut self, id: StartId) {
        self.runs -= self.of(id).len();
        self.all[id as usize] = Start::EMPTY;
    }

    /// Renumbers the starts, and frees the room for any beyond `room`.
    pub fn close_gaps(&mut self, room: usize) {
        self.all.retain(|start| !start.runs().is_empty());
        self.all.shrink_to(2 * room);
        self.first = 0;
    }
}
