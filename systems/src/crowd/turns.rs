//! Spreading work that is not needed on every tick evenly over the ticks.

use crate::decide::BLOCK;

/// A round-robin schedule. Blocks of a crowd's rows take turns, so that each tick works on contiguous rows.
#[derive(Clone, Copy, Debug)]
pub struct Turns {
    /// Ticks from one turn of a block to its next.
    pub period: u64,
    /// Differs between crowds, or all the small crowds would take their turns in the same tick.
    offset: u64,
}

impl Turns {
    /// At least `rate` turns a second, and at most one a tick.
    pub fn new(rate: f32, dt: f32, crowd: usize) -> Self {
        Self { period: ((1.0 / (rate * dt) + 1e-3) as u64).max(1), offset: crowd as u64 }
    }

    /// Whether it is the turn of the block that begins at `first_row`.
    #[inline]
    pub fn is_due(self, first_row: usize, tick: u64) -> bool {
        ((first_row / BLOCK) as u64 + self.offset) % self.period == tick % self.period
    }

    /// Whether far agents of that block take this turn. They take one turn in `stride`.
    #[inline]
    pub fn is_due_when_far(self, first_row: usize, tick: u64, stride: u32) -> bool {
        Self { period: self.period * u64::from(stride), ..self }.is_due(first_row, tick)
    }

    /// The first row of the next block whose turn is in the same tick.
    #[inline]
    pub fn next_row(self, first_row: usize) -> usize {
        first_row.saturating_add((self.period as usize).saturating_mul(BLOCK))
    }
}
