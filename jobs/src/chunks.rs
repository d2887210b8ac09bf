//! Cutting slices into disjoint chunks.

/// Removes the first `count` items from `slice` and returns them.
#[inline]
pub fn take_front<'a, T>(slice: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    let (front, rest) = std::mem::take(slice).split_at_mut(count);
    *slice = rest;
    front
}
