//! Prepared data for each size of body or set of costs, made when it is first needed.

use std::sync::OnceLock;

/// One value for each key, in a tree that any thread can add to and that needs no lock to read. The key's bits lead
/// down the tree.
#[derive(Clone, Debug)]
pub(super) struct LazyMap<T>(OnceLock<Box<(u64, T, [Self; 2])>>);

impl<T> Default for LazyMap<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> LazyMap<T> {
    #[inline]
    pub(super) fn get(&self, key: u64, make: impl Fn() -> T) -> &T {
        let (mut tree, mut way) = (self, key);
        loop {
            let (own, value, branches) =
                &**tree.0.get_or_init(|| Box::new((key, make(), Default::default())));
            if *own == key {
                return value;
            }
            (tree, way) = (&branches[way as usize & 1], way >> 1);
        }
    }

    pub(super) fn for_each(&mut self, change: &mut impl FnMut(&mut T)) {
        if let Some((_, value, branches)) = self.0.get_mut().map(|entry| &mut **entry) {
            change(value);
            branches.iter_mut().for_each(|branch| branch.for_each(change));
        }
    }
}
