//! The simulation's clock.

use serde::{Deserialize, Serialize};

/// The steps taken, and their length.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Time {
    /// Steps taken.
    pub(crate) tick: u64,
    /// Seconds per step.
    pub(crate) dt: f32,
}

impl Time {
    /// The first tick that begins so many `seconds` from now, or later.
    pub(crate) fn tick_after(self, seconds: f32) -> u64 {
        // Less a little, so that a whole number of steps does not round up to one more.
        self.tick + (f64::from(seconds) / f64::from(self.dt) * (1.0 - 1e-6)).ceil() as u64
    }
}
