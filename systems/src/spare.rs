//! Memory that is kept only to be used again.

use std::ops::{Deref, DerefMut};

/// A value that carries nothing from one use to the next, so that a copy starts afresh.
#[derive(Debug, Default)]
pub struct Spare<T>(T);

impl<T: Default> Clone for Spare<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<T> Deref for Spare<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Spare<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
