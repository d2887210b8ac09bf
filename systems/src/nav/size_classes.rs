//! Prepared data for each size of body, made when it is first needed.

use std::sync::OnceLock;

/// One value for each size class, in a linked list that any thread can add to and that needs no
/// lock to read.
#[derive(Clone, Debug)]
pub(super) struct SizeClasses<T>(OnceLock<Box<(u32, T, Self)>>);

impl<T> Default for SizeClasses<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> SizeClasses<T> {
    #[inline]
    pub(super) fn get(&self, class: u32, make: impl Fn() -> T) -> &T {
        let mut list = self;
        loop {
            let (own, value, rest) =
                &**list.0.get_or_init(|| Box::new((class, make(), Self::default())));
            if *own == class {
                return value;
            }
            list = rest;
        }
    }

    pub(super) fn for_each(&mut self, mut change: impl FnMut(&mut T)) {
        let mut list = self;
        while let Some((_, value, rest)) = list.0.get_mut().map(|entry| &mut **entry) {
            change(value);
            list = rest;
        }
    }
}
