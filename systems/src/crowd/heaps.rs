//! How much ground those who have settled round each shared goal take up.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The share of the ground that settled bodies cover.
const PACKING: f32 = 0.7;
/// Seconds without an arrival after which a heap is forgotten, since its agents may have left.
const MEMORY: f32 = 60.0;

/// By the key of a goal: the bits of the sum of the squared radii, and the tick of the last arrival.
#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct Heaps(BTreeMap<u32, (u32, u64)>);

impl Heaps {
    /// How far from its goal an agent of `radius` may settle if the heap is to stay round.
    pub fn reach(&self, goal: u32, radius: f32) -> f32 {
        let covered = self.0.get(&goal).map_or(0.0, |heap| f32::from_bits(heap.0));
        (covered / PACKING).sqrt() + 2.2 * radius
    }

    /// Whether any agent has settled round this goal.
    pub fn has(&self, goal: u32) -> bool {
        self.0.contains_key(&goal)
    }

    /// Counts an agent that has settled.
    pub fn add(&mut self, goal: u32, radius: f32, tick: u64) {
        let heap = self.0.entry(goal).or_default();
        *heap = ((f32::from_bits(heap.0) + radius * radius).to_bits(), tick);
    }

    /// Drops the heaps at which nobody has lately arrived.
    pub fn forget_old(&mut self, tick: u64, dt: f32) {
        self.0.retain(|_, heap| ((tick - heap.1) as f32) * dt < MEMORY);
    }
}
