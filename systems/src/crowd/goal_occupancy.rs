//! The area that settled agents cover around each shared goal.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The fraction of the ground that settled bodies cover.
const PACKING: f32 = 0.7;
/// The seconds without an arrival after which a goal's entry is dropped, since its agents may have left.
const EXPIRY_SECONDS: f32 = 60.0;

/// For each goal key: the bits of the sum of the settled agents' squared radii, and the tick of the last arrival.
#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct GoalOccupancy(BTreeMap<u32, (u32, u64)>);

impl GoalOccupancy {
    /// How far from its goal an agent of `radius` may settle, so that the settled agents form a disc.
    pub fn settle_distance(&self, goal: u32, radius: f32) -> f32 {
        let covered = self.0.get(&goal).map_or(0.0, |entry| f32::from_bits(entry.0));
        (covered / PACKING).sqrt() + 2.2 * radius
    }

    /// Whether any agent has settled round this goal.
    pub fn is_occupied(&self, goal: u32) -> bool {
        self.0.contains_key(&goal)
    }

    /// Counts an agent that has settled.
    pub fn add(&mut self, goal: u32, radius: f32, tick: u64) {
        let entry = self.0.entry(goal).or_default();
        *entry = ((f32::from_bits(entry.0) + radius * radius).to_bits(), tick);
    }

    /// Drops the goals at which no agent has arrived lately.
    pub fn expire(&mut self, tick: u64, dt: f32) {
        self.0.retain(|_, entry| ((tick - entry.1) as f32) * dt < EXPIRY_SECONDS);
    }
}
