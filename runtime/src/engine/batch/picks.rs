//! The first two passes over a chunk: which events may matter, and where their partitions probably are.

use crate::engine::hints::ABSENT;
use crate::engine::index::Slot;
use crate::engine::{Engine, Pattern};
use crate::plan::{prefetch, prefetch_beyond};

/// Few enough events to stay in the first-level cache between passes, and to be indexed by a byte.
pub const CHUNK: usize = 256;
const NO_GUESS: u32 = u32::MAX;

const EVERY_INDEX: [u8; CHUNK] = {
    let (mut indexes, mut index) = ([0; CHUNK], 0);
    while index < CHUNK {
        indexes[index] = index as u8;
        index += 1;
    }
    indexes
};

/// The events of a chunk that may matter.
pub struct Picks {
    indexes: [u8; CHUNK],
    /// For each pick, the slot that its partition probably has.
    guesses: [u32; CHUNK],
    pub len: usize,
    /// Whether their times have been checked.
    pub are_timely: bool,
    /// How many guesses have been corrected.
    pub corrections: usize,
}

impl Picks {
    pub const NONE: Self =
        Self { indexes: [0; CHUNK], guesses: [NO_GUESS; CHUNK], len: 0, are_timely: false, corrections: 0 };

    pub fn forget_guesses(&mut self) {
        self.guesses = [NO_GUESS; CHUNK];
    }

    #[inline(always)]
    pub fn correct_guess(&mut self, place: usize, slot: Slot) {
        self.guesses[place % CHUNK] = slot as u32;
        self.corrections += 1;
    }

    #[inline(always)]
    pub fn index_at(&self, place: usize) -> usize {
        usize::from(self.indexes[place % CHUNK])
    }

    #[inline(always)]
    pub fn guess_at(&self, place: usize) -> Slot {
        self.guesses[place % CHUNK] as Slot
    }

    /// Puts an index at `place`, and returns the place for the next: the same, if this one is not to be kept.
    #[inline(always)]
    fn put_if(&mut self, is_kept: bool, place: usize, index: usize) -> usize {
        self.indexes[place % CHUNK] = index as u8;
        place + usize::from(is_kept)
    }
}

impl<P: Pattern> Engine<P> {
    /// Makes the picks. If they are timely, it returns the clock after them, and why it stopped short, if it did.
    #[inline]
    pub(super) fn choose(&mut self, chunk: &[P::Input<'_>], rest: &[P::Input<'_>], picks: &mut Picks) {
        let is_cold = P::RULES.is_partitioned && self.core.table.is_cold();
        // Where no event is skipped, each has its time checked as it is stepped.
        picks.are_timely = Self::FILTERS || is_cold;
        if picks.are_timely {
            self.pick(chunk, picks);
        } else {
            (picks.indexes, picks.len) = (EVERY_INDEX, chunk.len());
        }
        if is_cold {
            self.fetch_partitions(chunk, rest, picks);
        } else if const { P::RULES.is_partitioned } {
            self.guess_partitions(chunk, picks);
        }
    }

    /// Picks the events that may matter, up to any whose time is refused.
    #[inline(never)]
    fn pick(&self, chunk: &[P::Input<'_>], picks: &mut Picks) {
        let mut len = 0;
        for (index, input) in chunk.iter().enumerate() {
            prefetch_beyond(input);
            let look = |event: P::Event<'_>| P::has_guard(&self.params, &event, P::RELEVANT);
            let Some(is_relevant) = P::with_event(&self.params, input, None, look) else { continue };
            len = picks.put_if(is_relevant, len, index);
        }
        picks.len = len;
    }

    /// Guesses each pick's slot, and drops the events that neither have a partition nor open one.
    #[inline(never)]
    fn guess_partitions(&self, chunk: &[P::Input<'_>], picks: &mut Picks) {
        let look = |input| {
            let look = |event: P::Event<'_>| (self.core.hint(&event), P::has_guard(&self.params, &event, P::OPENING));
            P::with_event(&self.params, input, None, look).unwrap_or((NO_GUESS, false))
        };
        if const { !Self::FILTERS } {
            return picks.guesses.iter_mut().zip(chunk).for_each(|(guess, input)| *guess = look(input).0);
        }
        let (mut kept, mut has_new_key) = (0, false);
        for place in 0..picks.len {
            let index = picks.index_at(place);
            let (guess, opens) = look(&chunk[index]);
            has_new_key |= opens & (guess as Slot == ABSENT);
            picks.guesses[kept % CHUNK] = guess;
            kept = picks.put_if(has_new_key | (guess as Slot != ABSENT), kept, index);
        }
        picks.len = kept;
    }

    /// For a table that is not in the cache: drops the events that neither have a partition nor open one, and starts
    /// to load the partitions of the others, all at once.
    #[inline(never)]
    fn fetch_partitions(&mut self, chunk: &[P::Input<'_>], rest: &[P::Input<'_>], picks: &mut Picks) {
        let (mut hashes, mut kept) = ([0; CHUNK], 0);
        for place in 0..picks.len {
            let index = picks.index_at(place);
            rest.get(index).inspect(|&event| prefetch(event));
            let look =
                |event: P::Event<'_>| (self.core.hash_of(&event), P::has_guard(&self.params, &event, P::OPENING));
            let Some((hash, opens)) = P::with_event(&self.params, &chunk[index], None, look) else { continue };
            hashes[kept % CHUNK] = hash;
            kept = picks.put_if(self.core.table.index.expect_if(opens, hash) | opens, kept, index);
        }
        picks.len = kept;
        let (table, hashes) = (&self.core.table, &hashes[..kept]);
        hashes.iter().for_each(|&hash| table.index.prefetch(hash));
        for (guess, &hash) in picks.guesses.iter_mut().zip(hashes) {
            *guess = table.index.guess(hash);
            // Whether there is an entry is hard to predict, so the last stands in.
            table.prefetch((*guess as Slot).min(table.entries.len().saturating_sub(1)));
        }
    }
}
