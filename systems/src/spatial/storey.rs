//! Heights, which keep agents on different floors, or at different altitudes, from meeting.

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

impl Storey {
    /// Whether the two ranges overlap.
    #[inline(always)]
    pub fn meets(&self, other: &Self) -> bool {
        self.low < other.high && other.low < self.high
    }
}
