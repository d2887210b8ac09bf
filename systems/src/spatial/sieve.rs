//! What keeps two agents from meeting though they are near: their heights and their layers.

use serde::{Deserialize, Serialize};

/// How high an agent is, and the heights within which it meets others.
#[derive(Clone, Copy, Debug, Default)]
pub struct Storey {
    /// Metres.
    pub height: f32,
    /// Two agents are neighbours only if their ranges from `low` to `high` overlap.
    pub low: f32,
    /// See `low`.
    pub high: f32,
}

/// The layer that an agent is on and those that it avoids, as bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layers {
    /// One bit.
    pub own: u32,
    /// Any number.
    pub avoids: u32,
}

impl Layers {
    /// On the first, and avoiding all.
    pub const DEFAULT: Self = Self { own: 1, avoids: u32::MAX };

    /// Whether each avoids the other's layer.
    #[inline(always)]
    pub fn meets(self, other: Self) -> bool {
        self.avoids & other.own != 0 && other.avoids & self.own != 0
    }
}

/// By place. A slice is empty if it would keep nobody apart.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sieve<'a> {
    /// On a map with heights.
    pub storeys: &'a [Storey],
    /// If any crowd has layers of its own.
    pub layers: &'a [Layers],
}

impl Sieve<'_> {
    /// Whether the agents at two places can meet.
    #[inline]
    pub fn lets_meet(&self, a: usize, b: usize) -> bool {
        let (storeys, layers) = (self.storeys, self.layers);
        (storeys.is_empty() || storeys[a].low < storeys[b].high && storeys[b].low < storeys[a].high)
            && (layers.is_empty() || layers[a].meets(layers[b]))
    }
}
