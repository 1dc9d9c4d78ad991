//! What differs between processors, and changes no result.
//!
//! The prefetch is this crate's only `unsafe`.

/// Marks a branch as unlikely. `#[cold]` on what the branch calls would also optimise that for size.
#[cold]
#[inline(always)]
pub fn seldom() {}

/// Starts to load the cache line at an address, which need not be valid.
#[inline(always)]
#[allow(unsafe_code)]
pub fn prefetch<T>(_address: *const T) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    // SAFETY: a prefetch is a hint that never faults, whatever the address, and the target has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

/// The sign of each number, as the low four bits.
#[inline(always)]
pub fn sign_bits(numbers: [i32; 4]) -> u32 {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    return safe_arch::move_mask_m128(safe_arch::cast_to_m128_from_m128i(numbers.into())) as u32;
    #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
    portable_sign_bits(numbers)
}

#[inline(always)]
#[cfg(any(test, not(all(target_arch = "x86_64", target_feature = "sse2"))))]
fn portable_sign_bits(numbers: [i32; 4]) -> u32 {
    numbers.iter().rev().fold(0, |bits, &number| bits << 1 | u32::from(number < 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_processor_gives_the_same_sign_bits() {
        for bits in 0..16 {
            let numbers = [0, 1, 2, 3].map(|lane| -(bits >> lane & 1));
            assert_eq!([sign_bits(numbers), portable_sign_bits(numbers)], [bits as u32; 2]);
        }
    }
}
