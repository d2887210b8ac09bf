//! Hints that bring memory into the cache before it is needed.

#[cfg(target_arch = "x86_64")]
use fearless_simd::Level;

use super::LANES;

/// Asks for `value` to be brought into the cache, without waiting for it.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    prefetch_address(std::ptr::from_ref(value).cast());
}

#[inline(always)]
fn prefetch_address(address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = Level::baseline().as_sse2() {
        prefetch_x86(sse2, address);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Prefetches the entry of `values` at `index`, which may be past the end.
#[inline(always)]
pub(crate) fn prefetch_beyond<T>(values: &[T], index: usize) {
    prefetch_address(values.as_ptr().wrapping_add(index).cast());
}

/// Likewise for each of `indices`.
#[inline(always)]
pub(crate) fn prefetch_each<T>(values: &[T], indices: &[impl Copy + Into<u32>; LANES]) {
    indices.iter().for_each(|&at| prefetch_beyond(values, at.into() as usize));
}

/// Prefetches as many bytes as `values` has, starting at its end. The hardware prefetcher loses track when a
/// loop reads many columns, a short run at a time. The addresses need not be valid.
#[inline(always)]
pub fn prefetch_following<T>(values: &[T]) {
    prefetch_run(values.as_ptr_range().end, values.len());
}

/// Prefetches the sixteen rows of `column` that are one block of 64 further on than `first`. Spread over the work like
/// this, prefetches do not crowd each other out.
#[inline(always)]
pub(crate) fn prefetch_next_block<T>(column: &[T], first: usize) {
    prefetch_run(column.as_ptr().wrapping_add(first + 4 * LANES), LANES);
}

/// Prefetches all of `values` before they are accessed out of order, since memory is far faster in order.
#[inline]
pub fn prefetch_all<T>(values: &[T]) {
    prefetch_run(values.as_ptr(), values.len());
}

#[inline(always)]
fn prefetch_run<T>(start: *const T, count: usize) {
    (0..(count * size_of::<T>()).div_ceil(64))
        .for_each(|line| prefetch_address(start.cast::<i8>().wrapping_add(64 * line)));
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn prefetch_x86(_sse2: Sse2, address: *const i8) {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(address);
    }
);
