//! A growable list in a bump arena, for the hottest loops.

use std::ops::{Deref, DerefMut};

use bumpalo::Bump;

/// A list that reserves slots for many items at once. A loop that pushed items one by one might have to
/// allocate in any iteration, and so could keep nothing in registers.
pub(crate) struct ArenaStack<'a, T> {
    arena: &'a Bump,
    items: &'a mut [T],
    len: usize,
    filler: T,
}

impl<'a, T: Copy> ArenaStack<'a, T> {
    /// `filler` initialises newly allocated slots.
    #[inline(always)]
    pub(crate) fn new(arena: &'a Bump, filler: T) -> Self {
        Self { arena, items: &mut [], len: 0, filler }
    }

    /// Appends `count` slots and returns them. They hold stale values, which the caller must overwrite.
    #[inline(always)]
    pub(crate) fn push_slots(&mut self, count: usize) -> &mut [T] {
        let start = self.len;
        self.len += count;
        if self.len > self.items.len() {
            self.grow();
        }
        &mut self.items[start..self.len]
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) {
        self.push_slots(1)[0] = item;
    }

    #[inline(always)]
    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        self.len = 0;
    }

    #[cold]
    fn grow(&mut self) {
        let items = self.arena.alloc_slice_fill_copy(self.len + self.len / 2, self.filler);
        items[..self.items.len()].copy_from_slice(self.items);
        self.items = items;
    }
}

impl<T> Deref for ArenaStack<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

impl<T> DerefMut for ArenaStack<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}
