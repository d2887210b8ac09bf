//! The order in which a search expands the states that it has reached.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

/// Which open state is expanded next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Strategy {
    /// The state reached last. The path may be of any length.
    DepthFirst,
    /// The state reached first. The path has the fewest edges.
    BreadthFirst,
    /// The state with the least cost plus this weight times its heuristic. With a weight from 0 to
    /// 1 the path is the cheapest; with a greater weight it costs at most the weight times as much.
    BestFirst(f32),
}

impl Strategy {
    /// Cheapest first, with no heuristic.
    pub const DIJKSTRA: Self = Self::BestFirst(0.0);
    /// The cheapest path for the least work.
    pub const A_STAR: Self = Self::BestFirst(1.0);

    /// A number that sorts the open states, least first; its low 32 bits are `node`.
    #[inline(always)]
    pub(super) fn key(self, node: u32, cost: f64, heuristic: f64) -> u128 {
        // The bits of a float that is not negative sort like its value.
        let (first, second) = match self {
            Self::DepthFirst => (u64::from(!node), 0),
            Self::BreadthFirst => (0, 0),
            Self::BestFirst(weight) => {
                ((cost + f64::from(weight) * heuristic).to_bits(), (heuristic as f32).to_bits())
            }
        };
        u128::from(first) << 64 | u128::from(second) << 32 | u128::from(node)
    }
}

impl Default for Strategy {
    fn default() -> Self {
        Self::A_STAR
    }
}

impl Hash for Strategy {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key(1, 1.0, 1.0).hash(hasher);
    }
}
