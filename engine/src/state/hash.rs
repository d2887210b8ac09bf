//! The hash of everything that changes as a simulation runs.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::Xxh3;

use super::State;

/// Hashes lengths as 64 bits, so that 32-bit and 64-bit machines agree.
struct StateHasher(Xxh3);

impl Hasher for StateHasher {
    fn finish(&self) -> u64 {
        self.0.digest()
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }
}

impl State {
    pub(crate) fn hash(&self) -> u64 {
        // No `..`, so that a new field must be hashed or named here.
        let Self {
            world,
            navigation,
            cover,
            layers,
            sounds,
            zones,
            motion,
            following,
            groups,
            units,
            spawning,
            objects,
            bus,
            trees,
            scripts,
            leaving,
            crowd_settings: _,
            animations: _,
            texts: _,
            policies: _,
            pending_events: _,
        } = self;
        let hasher = &mut StateHasher(Xxh3::new());
        (world, cover, layers, sounds, zones, motion, groups, units).hash(hasher);
        (spawning.scatters, objects, bus, trees, scripts, leaving).hash(hasher);
        navigation.iter().for_each(|navigation| navigation.hash(world, hasher));
        following.hash(world, hasher);
        hasher.finish()
    }
}
