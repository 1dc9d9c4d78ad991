//! A window's `CountDistinct`. Each value lies in the ring, at its latest event.
//!
//! Those of one hash are chained from the newest back, as zlib chains its window. A value is looked up when it comes and
//! not when it goes, since a chain simply ends where the window does.

use super::{Extent, Ring};
use foldhash::quality::RandomState;
use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::hint::select_unpredictable;
use std::num::NonZeroU32;

/// There are at least so many for each value, and at most so many for each entry that the ring has room for.
const BUCKETS: usize = 4;
/// In a member's distance: a later event has its value.
const SUPERSEDED: u32 = 1 << 31;
/// A distance that no window reaches.
const FAR: NonZeroU32 = NonZeroU32::new(SUPERSEDED - 1).unwrap();

#[derive(Clone)]
pub struct Member<Owned> {
    pub(super) value: Owned,
    /// How many events earlier the next of its chain is.
    back: NonZeroU32,
}

impl<Owned> Member<Owned> {
    #[cfg(feature = "serde")]
    pub(super) fn unchained(value: Owned) -> Self {
        Self { value, back: FAR }
    }

    #[inline(always)]
    pub(super) fn is_latest(&self) -> bool {
        self.back.get() & SUPERSEDED == 0
    }
}

/// A window's `CountDistinct`.
#[derive(Clone)]
pub struct DistinctValues<K, Owned> {
    /// Each event's value. One that owns memory moves on to a later event that has it too.
    pub ring: Ring<K, Option<Member<Owned>>>,
    /// The low half of the position of each chain's newest. If that has left long ago it may name any entry, which only
    /// makes the chain longer.
    buckets: Vec<u32>,
    hasher: RandomState,
    pub(super) count: usize,
}

impl<K, Owned> Default for DistinctValues<K, Owned> {
    fn default() -> Self {
        Self { ring: Ring::default(), buckets: Vec::new(), hasher: RandomState::default(), count: 0 }
    }
}

impl<K: Copy + Default, Owned: Hash + Eq> DistinctValues<K, Owned> {
    /// Moves the window to the current event, and counts its values.
    #[inline(always)]
    pub fn slide<T>(&mut self, extent: impl Extent<Stamp = K>, fits: bool, value: Option<&T>) -> usize
    where
        T: ToOwned<Owned = Owned> + Hash + Eq + ?Sized,
        Owned: Borrow<T>,
    {
        let member = value.filter(|_| fits).map(
            #[inline(always)]
            |value| {
                let (back, earlier) = self.unchain(value);
                Member { value: earlier.unwrap_or_else(|| value.to_owned()), back }
            },
        );
        let left = self.ring.slide(extent, fits, member);
        self.count -= self.ring.count(extent, left.clone(), |member| member.as_ref().is_some_and(Member::is_latest));
        self.ring.release(left);
        let is_ill_sized =
            self.buckets.len() < BUCKETS * self.count || self.buckets.len() > BUCKETS * self.ring.capacity();
        if is_ill_sized || self.ring.len() >= FAR.get() as usize {
            self.rechain();
        }
        self.count
    }

    /// Has the value's chain begin at the next position, and takes the value out of the rest of it or else counts it. Gives
    /// the distance to that rest, and any copy of the value that the ring has given up.
    #[inline(always)]
    fn unchain<T: Hash + Eq + ?Sized>(&mut self, value: &T) -> (NonZeroU32, Option<Owned>)
    where
        Owned: Borrow<T>,
    {
        let (now, bucket) =
            (self.ring.tail(), self.hasher.hash_one(value) as usize & self.buckets.len().wrapping_sub(1));
        let Some(newest) = self.buckets.get_mut(bucket) else {
            self.count += 1;
            return (FAR, None);
        };
        let back = distance(std::mem::replace(newest, now as u32), now);
        let (is_in, position) = (back.get() as usize <= self.ring.len(), now.wrapping_sub(back.get().into()));
        let entry = &mut self.ring.entry_mut(position).1;
        let Some(first) = entry else {
            self.count += 1;
            return (FAR, None);
        };
        // Whether a value is new cannot be predicted, so only a collision takes a branch.
        let is_same = is_in & (first.value.borrow() == value);
        if is_in != is_same {
            return (back, self.unchain_after(position, value));
        }
        let rest = select_unpredictable(is_same, back.saturating_add(first.back.get()), FAR).min(FAR);
        first.back |= u32::from(is_same) * SUPERSEDED;
        self.count += usize::from(!is_same);
        (rest, entry.take_if(|_| std::mem::needs_drop::<Owned>() && is_same).map(|first| first.value))
    }

    /// Takes the value out of the chain behind a position, or else counts it.
    #[inline(never)]
    fn unchain_after<T: Eq + ?Sized>(&mut self, mut position: u64, value: &T) -> Option<Owned>
    where
        Owned: Borrow<T>,
    {
        while let Some(Member { back, .. }) = self.ring.entry(position).1
            && let Some(next) = position.checked_sub(back.get().into()).filter(|&next| next >= self.ring.head())
        {
            if let Some(found) = self.ring.entry_mut(next).1.take_if(|member| Owned::borrow(&member.value) == value) {
                self.ring.entry_mut(position).1.as_mut()?.back = back.saturating_add(found.back.get()).min(FAR);
                return Some(found.value);
            }
            position = next;
        }
        self.count += 1;
        None
    }

    /// Makes buckets that suit the count.
    #[cold]
    #[inline(never)]
    pub(super) fn rechain(&mut self) {
        assert!(self.ring.len() < FAR.get() as usize, "a window has too many events to count its distinct values");
        let (head, len) = (self.ring.head(), (BUCKETS * self.count).next_power_of_two());
        self.buckets = vec![(head as u32).wrapping_sub(1); len];
        for position in head..self.ring.tail() {
            if let Some(Member { value, back }) = self.ring.entry_mut(position).1.as_mut().filter(|it| it.is_latest()) {
                let newest = &mut self.buckets[self.hasher.hash_one(&*value) as usize & (len - 1)];
                *back = distance(std::mem::replace(newest, position as u32), position);
            }
        }
    }
}

/// From the low half of an earlier position.
#[inline(always)]
fn distance(earlier: u32, position: u64) -> NonZeroU32 {
    NonZeroU32::new((position as u32).wrapping_sub(earlier)).map_or(FAR, |back| back.min(FAR))
}

#[cfg(test)]
mod tests {
    use super::super::Latest;
    use super::*;
    use std::collections::BTreeSet;

    /// As happens after four billion events.
    #[test]
    fn a_bucket_whose_chain_has_left_may_name_any_entry() {
        let (mut random, mut values) = (fastrand::Rng::with_seed(1), Vec::new());
        let (mut numbers, mut texts) = (DistinctValues::default(), DistinctValues::default());
        for now in 0..3_000_u32 {
            values.push(random.u8(..[5, 30, 200][now as usize / 100 % 3]));
            let expected = values.iter().rev().take(20).collect::<BTreeSet<_>>().len();
            assert_eq!(numbers.slide(Latest::new(20), true, values.last()), expected);
            assert_eq!(texts.slide(Latest::new(20), true, values.last().map(u8::to_string).as_deref()), expected);
            for bucket in numbers.buckets.iter_mut().chain(&mut texts.buckets) {
                if now.wrapping_sub(*bucket) >= 20 {
                    *bucket = now.wrapping_sub(random.u32(..25)).wrapping_add(2);
                }
            }
        }
    }

    #[test]
    fn the_buckets_shrink_after_a_burst() {
        let mut window = DistinctValues::default();
        for (value, count) in (0..10_000).map(|value| (value, 10_000)).chain([(0, 2), (0, 2)]) {
            window.slide(Latest::new(count), true, Some(&value));
        }
        assert!(window.buckets.len() < 50 && window.ring.capacity() < 50);
    }
}
