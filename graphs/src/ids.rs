//! Ids for new nodes.

use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};

use crate::Graph;

/// Makes ids of ten letters, of which all share the first four. So what one person adds at a sitting lands in one
/// place of the file, and another's additions seldom touch it.
pub struct IdSource {
    seed: u64,
    drawn: u64,
}

impl Default for IdSource {
    /// With a seed from the operating system.
    fn default() -> Self {
        Self::seeded(RandomState::new().hash_one(0))
    }
}

impl IdSource {
    /// One that repeats.
    pub fn seeded(seed: u64) -> Self {
        Self { seed, drawn: 0 }
    }

    /// One that no node of `graph` has.
    pub fn fresh(&mut self, graph: &Graph) -> String {
        loop {
            self.drawn += 1;
            let id = self.letters(0).take(4).chain(self.letters(self.drawn).take(6)).collect();
            if !graph.nodes.contains_key(&id) {
                return id;
            }
        }
    }

    fn letters(&self, draw: u64) -> impl Iterator<Item = char> {
        let mut hasher = DefaultHasher::new();
        (self.seed, draw).hash(&mut hasher);
        std::iter::successors(Some(hasher.finish()), |bits| Some(bits / 26))
            .map(|bits| char::from(b'a' + (bits % 26) as u8))
    }
}
