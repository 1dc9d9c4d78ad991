//! Aggregates a chunk of lanes at a time, written so that rustc makes vector instructions of it on any target.

use crate::aggregate::{Aggregate, Count, PlainLast, PlainMax, PlainMin, Sum, including};
use crate::processor::Bytes;
use std::hint::select_unpredictable;
use std::sync::atomic::{Ordering, compiler_fence};

/// The rows of a few lanes, column by column. A partition has one or two.
pub trait Chunk: Copy + Default {
    /// Four or eight.
    const LANES: usize;
}

/// Visits a ring's chunks, each with its first lane.
#[inline(always)]
pub fn each_chunk<C: Chunk>(chunks: &mut [C], visit: impl Fn(&mut C, usize)) {
    // Without the fences, rustc makes vectors up from lanes that it has kept in registers, and uses masked stores.
    compiler_fence(Ordering::SeqCst);
    update_chunk(&mut chunks[0], 0, &visit);
    if let Some(second) = chunks.get_mut(1) {
        update_chunk(second, C::LANES, &visit);
    }
}

#[inline(always)]
fn update_chunk<C: Chunk>(chunk: &mut C, first: usize, visit: &impl Fn(&mut C, usize)) {
    let mut copy = *chunk;
    visit(&mut copy, first);
    compiler_fence(Ordering::SeqCst);
    *chunk = copy;
}

/// All ones for the lanes for which a condition holds. Those that the ring lacks give any answer.
#[inline(always)]
pub fn lanes_where<C: Chunk>(chunks: &[C], holds: impl Fn(&C, usize) -> bool) -> Bytes {
    let (first, second, mut answers) = (&chunks[0], &chunks[chunks.len() - 1], [0; 16]);
    for lane in 0..C::LANES {
        answers[lane] = u8::from(holds(first, lane)).wrapping_neg();
        answers[C::LANES + lane] = u8::from(holds(second, lane)).wrapping_neg();
    }
    Bytes::new(answers)
}

/// Of the lanes from the first of a chunk on, those whose byte has its top bit set.
pub type Chosen = (Bytes, usize);

#[inline(always)]
fn blend_lanes<A: Blend, const L: usize>(column: &mut [A; L], (lanes, first): Chosen, new: impl Fn(&A) -> A) {
    let (lanes, mut blended) = (lanes.to_array(), *column);
    for lane in 0..L {
        blended[lane] = A::blend(i32::from(lanes[first + lane] as i8) >> 31, new(&blended[lane]), blended[lane]);
    }
    *column = blended;
}

#[inline(always)]
pub fn add_to_lanes<T, A: Aggregate<T> + Blend, const L: usize>(column: &mut [A; L], lanes: Chosen, value: Option<&T>) {
    blend_lanes(
        column,
        lanes,
        #[inline(always)]
        |old| including(old, value),
    );
}

/// Starts some lanes afresh, with the value if there is one.
#[inline(always)]
pub fn restart_lanes<T, A: Aggregate<T> + Blend, const L: usize>(
    column: &mut [A; L],
    lanes: Chosen,
    value: Option<&T>,
) {
    let fresh = including(&A::default(), value);
    blend_lanes(
        column,
        lanes,
        #[inline(always)]
        |_| fresh,
    );
}

/// A choice between two values that is made on their bits.
pub trait Blend: Copy {
    /// `chosen` if the mask is all ones, and `other` if it is zero.
    fn blend(mask: i32, chosen: Self, other: Self) -> Self;
}

macro_rules! blend {
    ($($ty:ty)*: |$mask:ident, $chosen:ident, $other:ident| $blend:expr) => {$(
        impl Blend for $ty {
            #[inline(always)]
            fn blend($mask: i32, $chosen: Self, $other: Self) -> Self {
                $blend
            }
        }
    )*};
}

blend!(u8 u16 u32 u64 u128 usize i8 i16 i64 i128 isize: |mask, chosen, other| other ^ ((chosen ^ other) & mask as Self));
blend!(i32: |mask, chosen, other| other ^ ((chosen ^ other) & mask));
blend!(f32 f64: |mask, chosen, other| Self::from_bits(Blend::blend(mask, chosen.to_bits(), other.to_bits())));
blend!(bool char: |mask, chosen, other| select_unpredictable(mask != 0, chosen, other));

macro_rules! blend_inside {
    ($($state:ident)*) => {$(
        impl<T: Blend> Blend for $state<T> {
            #[inline(always)]
            fn blend(mask: i32, chosen: Self, other: Self) -> Self {
                Self(T::blend(mask, chosen.0, other.0))
            }
        }
    )*};
}

blend_inside!(PlainLast PlainMin PlainMax);

/// A number whose sum a lane can keep.
pub trait LaneAddend: crate::aggregate::Summand {
    type Lane: Blend + Default;

    fn add_to_lane(self, sum: Self::Lane) -> Self::Lane;

    /// By how much adding it raises the load.
    fn load(self) -> u64;

    fn widened(sum: Self::Lane) -> Self::Total;

    /// The total in a lane, and its load.
    fn narrowed(total: Self::Total) -> Option<(Self::Lane, u32)>;
}

/// A `Sum` in a lane. An integer one is too narrow to be safe by itself, so its partition counts a *load*: a bound on
/// the magnitude of its sums, in units of 2^-32 of the lane's range. An event that would overflow the load goes to the
/// list, which adds wide, and packing the runs again measures the load afresh.
#[derive(Clone, Copy)]
pub struct LaneSum<T: LaneAddend>(T::Lane);

impl<T: LaneAddend> LaneSum<T> {
    #[inline(always)]
    pub fn load(value: Option<&T>) -> u64 {
        value.map_or(0, |value| value.load())
    }

    #[inline(always)]
    pub fn widened(self) -> Sum<T> {
        Sum(T::widened(self.0))
    }

    #[inline]
    pub fn narrowed(sum: Sum<T>) -> Option<(Self, u32)> {
        T::narrowed(sum.0).map(|(lane, load)| (Self(lane), load))
    }
}

impl<T: LaneAddend> Default for LaneSum<T> {
    #[inline(always)]
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T: LaneAddend> Blend for LaneSum<T> {
    #[inline(always)]
    fn blend(mask: i32, chosen: Self, other: Self) -> Self {
        Self(Blend::blend(mask, chosen.0, other.0))
    }
}

impl<T: LaneAddend> Aggregate<T> for LaneSum<T> {
    type Output = Sum<T>;

    #[inline(always)]
    fn add(&mut self, value: &T) {
        self.0 = value.add_to_lane(self.0);
    }

    fn value(&self) -> Sum<T> {
        self.widened()
    }
}

/// A `Count` in a lane, which is narrow as a [`LaneSum`] is.
#[derive(Clone, Copy, Default)]
pub struct LaneCount(u32);

impl LaneCount {
    #[inline(always)]
    pub fn load(_: Option<&()>) -> u64 {
        1
    }

    #[inline(always)]
    pub fn widened(self) -> Count {
        Count(self.0 as usize)
    }

    #[inline]
    pub fn narrowed(count: Count) -> Option<(Self, u32)> {
        count.0.try_into().ok().map(|count| (Self(count), count))
    }
}

blend!(LaneCount: |mask, chosen, other| Self(Blend::blend(mask, chosen.0, other.0)));

impl Aggregate<()> for LaneCount {
    type Output = Count;

    #[inline(always)]
    fn add(&mut self, (): &()) {
        self.0 = self.0.wrapping_add(1);
    }

    fn value(&self) -> Count {
        self.widened()
    }
}

/// The load of a magnitude in a lane of so many bits. It rounds up.
#[inline(always)]
fn load_of(magnitude: u128, bits: u32) -> u64 {
    (if bits == 32 { 2 * magnitude } else { (magnitude >> 31) + 1 }).try_into().unwrap_or(u64::MAX)
}

macro_rules! integer_addends {
    ($lane:ty: $($integer:ty)*) => {$(
        impl LaneAddend for $integer {
            type Lane = $lane;

            #[inline(always)]
            fn add_to_lane(self, sum: $lane) -> $lane {
                sum.wrapping_add(self as $lane)
            }

            #[inline(always)]
            fn load(self) -> u64 {
                load_of(self.abs_diff(0) as u128, <$lane>::BITS)
            }

            #[inline(always)]
            fn widened(sum: $lane) -> i128 {
                sum.into()
            }

            #[inline]
            fn narrowed(total: i128) -> Option<($lane, u32)> {
                let sum = <$lane>::try_from(total).ok()?;
                Some((sum, load_of(sum.unsigned_abs().into(), <$lane>::BITS).try_into().ok()?))
            }
        }
    )*};
}

integer_addends!(i32: u8 u16 i8 i16 i32);
integer_addends!(i64: u32 u64 usize i64 isize);

macro_rules! float_addends {
    ($($float:ty)*) => {$(
        impl LaneAddend for $float {
            type Lane = Self;

            #[inline(always)]
            fn add_to_lane(self, sum: Self) -> Self {
                sum + self
            }

            #[inline(always)]
            fn load(self) -> u64 {
                0
            }

            #[inline(always)]
            fn widened(sum: Self) -> Self {
                sum
            }

            #[inline]
            fn narrowed(total: Self) -> Option<(Self, u32)> {
                Some((total, 0))
            }
        }
    )*};
}

float_addends!(f32 f64);
