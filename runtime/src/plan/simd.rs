//! The few operations that differ between processors. `--cfg matchregex_portable` selects the portable ones anywhere.

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2", not(matchregex_portable))))]
pub use portable::*;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(matchregex_portable)))]
pub use sse2::*;

#[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(matchregex_portable)))]
mod sse2 {
    use safe_arch::{m128i, move_mask_i8_m128i, pack_i16_to_i8_m128i, pack_i32_to_i16_m128i, sub_i64_m128i};

    #[inline(always)]
    pub fn top_bits(bytes: [u8; 16]) -> u16 {
        move_mask_i8_m128i(bytes.into()) as u16
    }

    #[inline(always)]
    pub fn negative_differences(values: [u64; 8], other: u64) -> u8 {
        let pair =
            |first: usize| sub_i64_m128i(m128i::from([values[first], values[first + 1]]), m128i::from([other; 2]));
        // Packing saturates, so it keeps each sign.
        let halves =
            pack_i32_to_i16_m128i(pack_i32_to_i16_m128i(pair(0), pair(2)), pack_i32_to_i16_m128i(pair(4), pair(6)));
        move_mask_i8_m128i(pack_i16_to_i8_m128i(halves, halves)) as u8
    }
}

#[cfg(any(test, not(all(target_arch = "x86_64", target_feature = "sse2", not(matchregex_portable)))))]
mod portable {

    /// The top bit of each byte.
    #[inline(always)]
    pub fn top_bits(bytes: [u8; 16]) -> u16 {
        // The product has byte k's top bit at 56 + k, and no two of its terms overlap.
        let gather = |half: u64| ((half & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081) >> 56) as u16;
        let both = u128::from_le_bytes(bytes);
        gather(both as u64) | gather((both >> 64) as u64) << 8
    }

    /// The sign bit of each `value - other`, wrapping.
    #[inline(always)]
    pub fn negative_differences(values: [u64; 8], other: u64) -> u8 {
        values.iter().rev().fold(0, |bits, value| bits << 1 | (value.wrapping_sub(other) >> 63) as u8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_paths_gather_every_set_of_lanes() {
        for lanes in 0..=u16::MAX {
            let bytes = std::array::from_fn(|lane| if lanes >> lane & 1 != 0 { 0xff } else { 0 });
            assert_eq!((top_bits(bytes), portable::top_bits(bytes)), (lanes, lanes));
        }
    }

    #[test]
    fn both_paths_find_the_values_below_another() {
        for (lanes, other) in
            (0..=u8::MAX).flat_map(|lanes| [0, 1 << 31, 1 << 63, u64::MAX].map(|other| (lanes, other)))
        {
            let distances = [1, 1 << 15, 1 << 16, 1 << 31, 1 << 32, 1 << 47, 1 << 62, i64::MAX as u64];
            let values = std::array::from_fn(|lane| match lanes >> lane & 1 {
                0 => other.wrapping_add(distances[lane] - 1),
                _ => other.wrapping_sub(distances[lane]),
            });
            assert_eq!(
                (negative_differences(values, other), portable::negative_differences(values, other)),
                (lanes, lanes)
            );
        }
    }
}
