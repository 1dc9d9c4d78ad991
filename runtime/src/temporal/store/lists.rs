//! Values that keep their index while they live, and doubly linked lists of those indices.

use std::ops::{Index, IndexMut};

pub type Id = u32;

const NONE: Id = Id::MAX;

#[derive(Clone, Debug)]
pub struct Slab<V> {
    slots: Vec<Option<V>>,
    free: Vec<Id>,
}

impl<V> Slab<V> {
    pub fn new() -> Self {
        Self { slots: Vec::new(), free: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// The most values that it ever held.
    pub fn peak(&self) -> usize {
        self.slots.len()
    }

    #[inline(always)]
    pub fn get(&self, id: Id) -> Option<&V> {
        self.slots.get(id as usize)?.as_ref()
    }

    #[inline(always)]
    pub fn insert(&mut self, value: V) -> Id {
        let id = self.free.pop().unwrap_or_else(|| self.grow());
        self.slots[id as usize] = Some(value);
        id
    }

    #[inline(always)]
    pub fn remove(&mut self, id: Id) -> V {
        self.free.push(id);
        self.slots[id as usize].take().expect("a live id")
    }

    #[cold]
    fn grow(&mut self) -> Id {
        assert!(self.slots.len() < NONE as usize, "a temporal operator holds at most {NONE} events");
        self.slots.push(None);
        (self.slots.len() - 1) as Id
    }
}

impl<V> Index<Id> for Slab<V> {
    type Output = V;

    #[inline(always)]
    fn index(&self, id: Id) -> &V {
        self.get(id).expect("a live id")
    }
}

impl<V> IndexMut<Id> for Slab<V> {
    #[inline(always)]
    fn index_mut(&mut self, id: Id) -> &mut V {
        self.slots[id as usize].as_mut().expect("a live id")
    }
}

/// The two ends of a list, or the two neighbours of a member: what comes before the first member is the list itself.
#[derive(Clone, Copy, Debug)]
pub struct List {
    next: Id,
    previous: Id,
}

impl List {
    pub const EMPTY: Self = Self { next: NONE, previous: NONE };

    #[inline(always)]
    pub fn first(self) -> Option<Id> {
        (self.next != NONE).then_some(self.next)
    }

    /// The member of a list that has exactly one.
    #[inline(always)]
    pub fn only(self) -> Option<Id> {
        self.first().filter(|&first| first == self.previous)
    }
}

/// The links of any number of lists that share no member.
#[derive(Clone, Debug, Default)]
pub struct Links(Vec<List>);

impl Links {
    #[inline(always)]
    pub fn after(&self, id: Id) -> Option<Id> {
        self.0[id as usize].first()
    }

    #[inline(always)]
    pub fn append(&mut self, list: &mut List, id: Id) {
        if id as usize >= self.0.len() {
            self.0.resize(id as usize + 1, List::EMPTY);
        }
        let previous = std::mem::replace(&mut list.previous, id);
        self.0[id as usize] = List { next: NONE, previous };
        self.0.get_mut(previous as usize).unwrap_or(list).next = id;
    }

    #[inline(always)]
    pub fn remove(&mut self, list: &mut List, id: Id) {
        let List { next, previous } = self.0[id as usize];
        self.0.get_mut(previous as usize).unwrap_or(list).next = next;
        self.0.get_mut(next as usize).unwrap_or(list).previous = previous;
    }
}
