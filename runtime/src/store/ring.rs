//! The states of a partition's lanes, a byte each, and their order.
//!
//! A state is below 64, and zero in a dead lane. What an event does to a lane is its *move*: its next state, and two flags.

use crate::processor::{Bytes, Vectors};
use std::hint::select_unpredictable;

pub const MAX_WIDTH: usize = 16;

/// In a move: the lane took the event, and goes on. The bit below says that the event completed it.
pub const TOOK: u8 = 0x80;
const STATE: u8 = 0x3F;

#[derive(Clone, Default)]
pub struct LaneStates {
    pub states: [u8; MAX_WIDTH],
    /// The lane that follows the youngest.
    pub next: u8,
    /// Its spare values tell a head that has a list, at no cost in size.
    pub(super) _niche: bool,
    /// At least the lanes whose runs were elsewhere when their deadlines were armed.
    pub(super) moved: u16,
    /// A bound on the magnitude of every sum, which lanes keep narrow. See [`LaneSum`](super::LaneSum).
    pub load: u32,
}

impl LaneStates {
    #[inline(always)]
    pub fn live(&self) -> u32 {
        live(Bytes::new(self.states))
    }
}

/// The states that moves lead to.
#[inline(always)]
pub fn resting(moves: Bytes) -> Bytes {
    moves & Bytes::splat(STATE)
}

/// The lanes that have a state.
#[inline(always)]
pub fn live(states: Bytes) -> u32 {
    (states + Bytes::splat(!TOOK)).signs()
}

/// The lanes that their moves complete.
#[inline(always)]
pub fn finished(moves: Bytes) -> u32 {
    (moves + moves).signs()
}

/// For each lane, its state's byte in one of the tables that lie end to end. Each has `PARTS` times 16 bytes.
#[inline(always)]
pub fn next_byte<const PARTS: usize>(vectors: Vectors, tables: &[u8], table: usize, states: Bytes) -> Bytes {
    let parts = &tables.as_chunks::<16>().0.as_chunks::<PARTS>().0[table];
    if PARTS == 1 {
        return vectors.look_up(&parts[0], states);
    }
    let (within, mut found) = (states & Bytes::splat(15), Bytes::splat(0));
    for (part, bytes) in parts.iter().enumerate() {
        found = found | vectors.look_up(bytes, within) & (states ^ within).are(16 * part as u8);
    }
    found
}

/// The order of a partition's lanes: the oldest is at `next`, or is the first live one after it.
#[derive(Clone, Copy)]
pub struct Ring {
    pub next: u32,
    pub width: u32,
}

/// The set bits, lowest first.
#[inline(always)]
pub fn bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

impl Ring {
    #[inline(always)]
    pub fn oldest_first(self, lanes: u32) -> impl Iterator<Item = usize> {
        let by_age = (lanes | lanes << self.width) >> self.next & ((1 << self.width) - 1);
        bits(by_age).map(move |age| (age + self.next as usize) & (self.width as usize - 1))
    }

    /// The oldest of these lanes; any, if there is none.
    #[inline(always)]
    pub fn first(self, lanes: u32) -> usize {
        self.oldest(lanes).trailing_zeros() as usize & (self.width as usize - 1)
    }

    /// Of these lanes, the oldest alone.
    #[inline(always)]
    pub fn oldest(self, lanes: u32) -> u32 {
        let older = lanes & (u32::MAX << self.next);
        let part = select_unpredictable(older != 0, older, lanes);
        part & part.wrapping_neg()
    }

    /// The lane after the youngest of these, or the first if there are none.
    #[inline(always)]
    pub fn after_youngest(self, lanes: u32) -> u32 {
        let younger = lanes & !(u32::MAX << self.next);
        (select_unpredictable(younger != 0, younger, lanes) << 1 | 1).ilog2() & (self.width - 1)
    }
}
