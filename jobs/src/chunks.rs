//! Cutting slices into disjoint chunks.

/// Removes the first `count` items from `slice` and returns them.
#[inline]
pub fn take_front<'a, T>(slice: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    let (front, rest) = std::mem::take(slice).split_at_mut(count);
    *slice = rest;
    front
}

/// Cuts `slice` into consecutive pieces of the given lengths.
pub fn split_lengths<T>(
    mut slice: &mut [T],
    lengths: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = &mut [T]> {
    lengths.into_iter().map(move |length| take_front(&mut slice, length))
}
