//! What differs between processors, and changes no result. `--cfg matchregex_portable` selects the portable forms anywhere.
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
    #[cfg(all(target_arch = "x86_64", target_feature = "sse", not(matchregex_portable)))]
    // SAFETY: a prefetch is a hint that never faults, whatever the address, and the target has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

/// The sign of each number, as the low four bits.
#[inline(always)]
pub fn sign_bits(numbers: [i32; 4]) -> u32 {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(matchregex_portable)))]
    return safe_arch::move_mask_m128(safe_arch::cast_to_m128_from_m128i(numbers.into())) as u32;
    #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2", not(matchregex_portable))))]
    numbers.iter().rev().fold(0, |bits, &number| bits << 1 | u32::from(number < 0))
}
