//! Scratch memory that is kept only so that its allocations can be reused.

use std::ops::{Deref, DerefMut};

/// A value that carries no state from one use to the next. Cloning it gives the default value.
#[derive(Debug, Default)]
pub struct ScratchSpace<T>(T);

impl<T: Default> Clone for ScratchSpace<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<T> Deref for ScratchSpace<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for ScratchSpace<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
