//! What a renderer needs to know of an agent's last step.

use super::bit_hash::hash_fields;
use super::{NewRow, View};
use crate::math::Vec2;

/// The motion of an agent whose crowd is animated.
#[derive(Clone, Copy, Debug)]
pub struct Gait {
    /// The velocity that it wanted in the last step, before avoidance, in m/s.
    pub preferred: Vec2,
    /// Its facing after the second last step, and after the last.
    pub facings: [Vec2; 2],
    /// Its place in the cycle of its legs, from 0 up to 1.
    pub phase: f32,
    /// The cycles that it made in the last step.
    pub advance: f32,
}

hash_fields!(Gait { preferred, facings, phase, advance });

impl Gait {
    /// That of a new agent. The golden ratio spreads the phases, so that a crowd does not march in step.
    pub fn new(row: &NewRow) -> Self {
        let phase = (row.id.slot.wrapping_mul(0x9E37_79B9) >> 8) as f32 / (1 << 24) as f32;
        Self { preferred: Vec2::ZERO, facings: [row.facing; 2], phase, advance: 0.0 }
    }

    /// Notes a step of so many `cycles`, after which the agent has this `facing`.
    #[inline]
    pub fn step(&mut self, cycles: f32, facing: Vec2) {
        (self.phase, self.advance) = (wrapped(self.phase + cycles), cycles);
        self.facings = [self.facings[1], facing];
    }

    /// The radians by which it turned left in the last step.
    #[inline]
    pub fn turn(&self) -> f32 {
        let [earlier, last] = self.facings;
        libm::atan2f(earlier.perp_dot(last), earlier.dot(last))
    }

    /// Its phase a share of a step ago.
    #[inline]
    pub fn earlier_phase(&self, steps_ago: f32) -> f32 {
        wrapped(self.phase - self.advance * steps_ago)
    }

    /// Its facing a share of a step ago.
    #[inline]
    pub fn earlier_facing(&self, steps_ago: f32) -> Vec2 {
        let (sine, cosine) = libm::sincosf(-self.turn() * steps_ago);
        Vec2::new(cosine, sine).rotate(self.facings[1])
    }
}

impl View<'_> {
    /// The share of its link that the agent in `row` had crossed some seconds ago, within the last step.
    #[inline]
    pub fn link_progress(&self, row: usize, seconds_ago: f32) -> Option<f32> {
        Some(self.crossing(row)?.progress(self.place(row) - self.velocity(row) * seconds_ago))
    }
}

/// The part of `cycles` beyond the whole ones, from 0 up to 1.
#[inline]
pub(super) fn wrapped(cycles: f32) -> f32 {
    let share = cycles - libm::floorf(cycles);
    if share < 1.0 { share } else { 0.0 }
}
