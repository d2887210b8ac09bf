//! Which pairs of nearby agents can collide, given their heights and collision layers.

/// An agent's height, and the range of heights within which it collides with others.
#[derive(Clone, Copy, Debug, Default)]
pub struct HeightRange {
    /// Metres.
    pub height: f32,
    /// Metres. Two agents are neighbours only if their ranges from `low` to `high` overlap.
    pub low: f32,
    /// The top of the range, in metres.
    pub high: f32,
    /// The polygon to look for it on first, or [`Self::CLEAR_OF_WALLS`].
    pub polygon: u32,
}

impl HeightRange {
    /// The polygon of an agent that no wall is near.
    pub const CLEAR_OF_WALLS: u32 = u32::MAX;
}

/// The collision layer that an agent is on, and the mask of layers that it avoids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CollisionLayers {
    /// The bit of the agent's layer.
    pub layer: u32,
    /// A bit for each layer that the agent avoids.
    pub mask: u32,
}

impl CollisionLayers {
    /// On the first layer, and avoiding all layers.
    pub const DEFAULT: Self = Self { layer: 1, mask: u32::MAX };

    /// Whether each of the two avoids the other's layer.
    #[inline(always)]
    pub fn collides_with(self, other: Self) -> bool {
        self.mask & other.layer != 0 && other.mask & self.layer != 0
    }
}

/// Decides which agents can collide. The slices are indexed by grid index, and an empty slice filters nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct CollisionFilter<'a> {
    /// Empty unless the map has heights.
    pub heights: &'a [HeightRange],
    /// Empty unless some crowd sets its collision layers.
    pub layers: &'a [CollisionLayers],
}

impl CollisionFilter<'_> {
    /// Whether the agents at grid indices `a` and `b` can collide.
    #[inline]
    pub fn can_collide(&self, a: usize, b: usize) -> bool {
        let (heights, layers) = (self.heights, self.layers);
        (heights.is_empty()
            || (heights[a].low < heights[b].high) & (heights[b].low < heights[a].high))
            && (layers.is_empty() || layers[a].collides_with(layers[b]))
    }
}
