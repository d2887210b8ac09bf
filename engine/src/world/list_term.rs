//! How long neighbour lists last.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

/// The state that decides how long neighbour lists last. With the `anchors` column it determines them.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct ListTerm {
    /// The metres that an agent may move from its anchor; 0 once the lists must be renewed.
    pub(crate) leeway: f32,
    /// The leeway of the next lists, in the smallest agent's radii. It shrinks where crowds are dense.
    pub(super) radii: f32,
}

impl Default for ListTerm {
    fn default() -> Self {
        Self { leeway: 0.0, radii: 1.8 }
    }
}

impl Hash for ListTerm {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        [self.leeway, self.radii].map(f32::to_bits).hash(hasher);
    }
}

impl ListTerm {
    /// Adapts the next lists to the mean number of `others` that agents had to list besides their nearest.
    pub(crate) fn adapt(&mut self, others: f32) {
        let factor = if others > 1.5 {
            0.9
        } else if others < 1.0 {
            1.1
        } else {
            1.0
        };
        self.radii = (self.radii * factor).clamp(1.15, 2.4);
    }
}
