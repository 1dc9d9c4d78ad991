//! What makes hot loops faster and changes no result: branch hints and, on x86-64, prefetching and wider instructions.
//!
//! This is the crate's only `unsafe`.

/// Marks a branch as unlikely. `#[cold]` on what the branch calls would also optimise that for size.
#[cold]
#[inline(always)]
pub fn seldom() {}

/// Pushes an item and takes it back unless it is wanted, which needs no branch.
#[inline(always)]
pub fn push_if<T>(items: &mut Vec<T>, is_wanted: bool, item: T) {
    let len = items.len();
    items.push(item);
    items.truncate(len + usize::from(is_wanted));
}

/// Starts to load the start of a value into the cache.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    prefetch_at(std::ptr::from_ref(value).cast());
}

/// Starts to load what lies some way after a value. If it is one of a slice, that is those that come soon.
#[inline(always)]
pub fn prefetch_beyond<T>(value: &T) {
    prefetch_at(std::ptr::from_ref(value).cast::<i8>().wrapping_add(2048));
}

/// Starts to load a value into the cache, up to its first few lines.
#[inline(always)]
pub fn prefetch_all<T>(value: &T) {
    let (start, last) = (std::ptr::from_ref(value).cast::<i8>(), size_of::<T>().clamp(1, 512) - 1);
    for line in 0..last.div_ceil(64) + 1 {
        prefetch_at(start.wrapping_add(last.min(64 * line)));
    }
}

#[inline(always)]
#[allow(unsafe_code)]
fn prefetch_at(_address: *const i8) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse", not(matchregex_portable)))]
    // SAFETY: a prefetch is a hint that never faults, whatever the address, and the target has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address);
    }
}

/// Calls `work`, which should be inlined into the call, compiled once more for AVX2 and its contemporaries.
#[cfg(all(target_arch = "x86_64", not(target_feature = "avx2"), not(matchregex_portable), not(debug_assertions)))]
#[inline(always)]
#[expect(unsafe_code)]
pub fn widely<R>(work: impl FnOnce() -> R) -> R {
    use std::arch::is_x86_feature_detected as has;

    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
    fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt") {
        // SAFETY: the function's only requirement is these five features, which the processor was just seen to have.
        unsafe { with_avx2(work) }
    } else {
        work()
    }
}

/// Calls `work`.
#[cfg(not(all(
    target_arch = "x86_64",
    not(target_feature = "avx2"),
    not(matchregex_portable),
    not(debug_assertions)
)))]
#[inline(always)]
pub fn widely<R>(work: impl FnOnce() -> R) -> R {
    work()
}
