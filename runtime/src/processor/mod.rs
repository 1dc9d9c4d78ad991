//! What differs between processors, and changes no result. It has all of this crate's `unsafe`.

mod bytes;

pub use bytes::Bytes;

/// Marks a branch as unlikely. `#[cold]` on what the branch calls would also optimise that for size.
#[cold]
#[inline(always)]
pub fn seldom() {}

/// Calls `work` in a function of its own, so that it takes none of the caller's registers.
#[inline(never)]
pub fn out_of_line<R>(work: impl FnOnce() -> R) -> R {
    work()
}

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

/// Events often come from a buffer, and the processor's own prefetching stops at the end of each page.
#[inline(always)]
pub fn prefetch_beyond<E>(event: &E) {
    prefetch(std::ptr::from_ref(event).wrapping_byte_add(2048));
}

/// Proof that an x86-64 has AVX2 and its contemporaries. Other processors need none.
#[derive(Clone, Copy)]
pub struct Vectors(());

impl Vectors {
    pub fn detect() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            (has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt")).then_some(Self(()))
        }
        #[cfg(not(target_arch = "x86_64"))]
        Some(Self(()))
    }

    /// Calls `work`. What is inlined into it is compiled for those instructions.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        self.call(
            ((), (), (), (), (), ()),
            #[inline(always)]
            |_| work(),
        )
    }

    /// The same with arguments, which go in registers. What a closure captures goes through memory, and stalls a short call.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn call<A, B, C, D, E, F, R>(
        self,
        (a, b, c, d, e, f): (A, B, C, D, E, F),
        work: impl FnOnce((A, B, C, D, E, F)) -> R,
    ) -> R {
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt"))]
        fn with_vectors<A, B, C, D, E, F, R>(
            a: A,
            b: B,
            c: C,
            d: D,
            e: E,
            f: F,
            work: impl FnOnce((A, B, C, D, E, F)) -> R,
        ) -> R {
            work((a, b, c, d, e, f))
        }
        // SAFETY: the function's only requirement is those features, of which `self` is proof.
        #[allow(unused_unsafe)]
        unsafe {
            with_vectors(a, b, c, d, e, f, work)
        }
    }

    /// The table's byte at each index. An index past the table gives any byte.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn look_up(self, table: &[u8; 16], indexes: Bytes) -> Bytes {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        // SAFETY: it needs only SSSE3, which AVX2 includes.
        return Bytes(safe_arch::m128i(unsafe {
            std::arch::x86_64::_mm_shuffle_epi8(Bytes::new(*table).0.0, indexes.0.0)
        }));
        #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
        // SAFETY: the target has NEON, and each pointer is to 16 bytes.
        return unsafe {
            use std::arch::aarch64::{vld1q_u8, vqtbl1q_u8, vst1q_u8};
            let mut found = [0; 16];
            vst1q_u8(found.as_mut_ptr(), vqtbl1q_u8(vld1q_u8(table.as_ptr()), vld1q_u8(indexes.0.as_ptr())));
            Bytes(found)
        };
        #[allow(unreachable_code)]
        Bytes::new(indexes.to_array().map(|index| table[usize::from(index % 16)]))
    }
}
