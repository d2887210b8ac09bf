//! Ids for new nodes.

use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};

use crate::Graph;

/// Makes ids of ten letters, and all ids from one source share the first four. The nodes that one
/// person adds in a sitting are thus together in the file, and seldom conflict with another's in a
/// merge.
pub struct IdSource {
    seed: u64,
    draws: u64,
}

impl Default for IdSource {
    /// A source with a seed from the operating system.
    fn default() -> Self {
        Self::seeded(RandomState::new().hash_one(0))
    }
}

impl IdSource {
    /// A source that gives the same ids for the same seed.
    pub fn seeded(seed: u64) -> Self {
        Self { seed, draws: 0 }
    }

    /// An id that no node of `graph` has.
    pub fn fresh(&mut self, graph: &Graph) -> String {
        loop {
            self.draws += 1;
            let id = self.letters(0).take(4).chain(self.letters(self.draws).take(6)).collect();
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
