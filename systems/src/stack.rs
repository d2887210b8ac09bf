//! A list in an arena for the hottest loops.

use std::ops::{Deref, DerefMut};

use bumpalo::Bump;

/// It hands out room for many items at once. A loop that pushed them one by one might have to
/// allocate at any turn, and so could keep nothing in registers.
pub(crate) struct Stack<'a, T> {
    arena: &'a Bump,
    items: &'a mut [T],
    len: usize,
    blank: T,
}

impl<'a, T: Copy> Stack<'a, T> {
    /// `blank` fills room that has never been used.
    #[inline(always)]
    pub(crate) fn new(arena: &'a Bump, blank: T) -> Self {
        Self { arena, items: &mut [], len: 0, blank }
    }

    /// Adds `count` items for the caller to overwrite.
    #[inline(always)]
    pub(crate) fn add(&mut self, count: usize) -> &mut [T] {
        let start = self.len;
        self.len += count;
        if self.len > self.items.len() {
            self.grow();
        }
        &mut self.items[start..self.len]
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) {
        self.add(1)[0] = item;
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
        let items = self.arena.alloc_slice_fill_copy(self.len + self.len / 2, self.blank);
        items[..self.items.len()].copy_from_slice(self.items);
        self.items = items;
    }
}

impl<T> Deref for Stack<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

impl<T> DerefMut for Stack<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}
