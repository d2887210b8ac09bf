//! How long neighbour lists last.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

/// The state that decides how long neighbour lists last. With the `anchors` column it determines them.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct ListTerm {
    /// The metres that an agent may move from its anchor; 0 once the lists must be renewed.
    pub(crate) leeway: f32,
    /// The leeway of the next lists, in the smallest agent's radii. It shrinks where crowds are dense.
    radii: f32,
    /// The least number of steps that the lists last.
    steps: f32,
}

impl Default for ListTerm {
    fn default() -> Self {
        Self { leeway: 0.0, radii: 1.8, steps: 0.0 }
    }
}

impl Hash for ListTerm {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        [self.leeway, self.radii, self.steps].map(f32::to_bits).hash(hasher);
    }
}

impl ListTerm {
    /// Sets the leeway of new lists among agents that go up to `max_step` metres in a step. It is 0 unless they
    /// would last two steps.
    pub(super) fn renew(&mut self, min_radius: f32, max_step: f32) {
        // Leeway beyond whole steps would list more neighbours for no gain. The 1% covers rounding.
        let step = (1.01 * max_step).max(0.01 * min_radius);
        self.steps = (self.radii * min_radius / step).floor();
        self.leeway = if self.steps >= 2.0 { self.steps * step } else { 0.0 };
    }

    /// Adapts the next lists to the mean number of `others` that agents had to list besides their nearest. Those cost
    /// time in each step, and finding lists only in the first.
    pub(crate) fn adapt(&mut self, others: f32) {
        let load = others * self.steps.min(9.0);
        let factor = if load > 15.0 {
            0.9
        } else if load < 9.0 {
            1.1
        } else {
            1.0
        };
        self.radii = (self.radii * factor).clamp(1.15, 2.9);
    }
}
