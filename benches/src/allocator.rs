//! The system's allocator, counting the bytes in use.
#![expect(unsafe_code, reason = "`GlobalAlloc` is an unsafe trait")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    // Not an atomic, which would slow down the workloads that allocate.
    static BYTES_IN_USE: Cell<usize> = const { Cell::new(0) };
}

/// What this thread has allocated and not freed.
pub fn bytes_in_use() -> usize {
    BYTES_IN_USE.get()
}

fn count(allocated: usize, freed: usize) {
    BYTES_IN_USE.set(bytes_in_use().wrapping_add(allocated).wrapping_sub(freed));
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: each method passes its arguments and its caller's promises on to `System`, and returns its answer. The
// counter has no destructor, and neither allocates nor panics.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        count(new_size, layout.size());
        unsafe { System.realloc(block, layout, new_size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(0, layout.size());
        unsafe { System.dealloc(block, layout) }
    }
}
