//! How fast people walk in a crowd. The constants are fitted to measured ones; see the manual.

use fearless_simd::prelude::*;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::company::{Company, Member, Tally};
use crate::math::InstructionSet;
use crate::math::lanes::{Floats, Vectors, dispatch};

/// Metres within which others count toward the density ahead.
const RANGE: f32 = 1.6;
/// The value of that density at which a walker has slowed half way, and how steeply it slows there. It
/// is less than the head count per m², since nobody stands within a body's width of the walker.
const HALF_WAY: f32 = 0.84;
const STEEPNESS: f32 = 3.2;
/// The share of its free speed that it tries for in the thickest crowd.
const SHUFFLE: f32 = 0.21;
/// How strongly it bears toward the emptier side.
const SPREADING: f32 = 0.16;
/// The tangent of the angle by which it would take a right angle wide in a standing crowd.
const WIDE_TURN: f32 = 1.0;

/// How a walker takes the crowd around it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Gait {
    /// The share of its free speed at which it walks.
    pub pace: f32,
    /// The tangent of the angle by which it bears left, toward more room.
    pub leftward: f32,
}

impl Gait {
    /// The default radius of a walker, in metres.
    pub const RADIUS: f32 = 0.17;
    /// The seconds for which it looks ahead.
    pub const HORIZON: f32 = 1.2;
    /// The progress below which it jostles. People settle who goes first well before they have stopped.
    pub const HELD_UP_BELOW: f32 = 0.7;

    /// On the way to a turn whose sine is `bend`, to the left. In a crowd it takes the turn wide, or all
    /// would queue for the inside of the corner.
    pub fn before_bend(self, bend: f32) -> Self {
        Self { leftward: self.leftward - bend * (1.0 - self.pace) * WIDE_TURN, ..self }
    }

    /// Of `walker`, who wants to go the `way` of unit length.
    pub fn in_crowd(
        set: InstructionSet,
        company: &mut Company<'_>,
        walker: &Member,
        way: Vec2,
    ) -> Self {
        let (ahead, to_the_left) = dispatch!(set, simd => {
            let (mut ahead, mut to_the_left, way) = (Tally::new(simd), Tally::new(simd), Vectors::splat(simd, way));
            company.visit(simd, walker, RANGE, #[inline(always)] |others| {
                let toward = others.offset.level.unit();
                let nearness = Floats::splat(simd, 1.0) - others.distance * others.distance / (RANGE * RANGE);
                let in_front = (toward.dot(way) + 1.0) * 0.5;
                let weight = nearness * nearness * in_front;
                ahead.add(others.lanes, weight * in_front);
                to_the_left.add(others.lanes, weight * way.perp_dot(toward));
            });
            (ahead.total(), to_the_left.total())
        });
        // The weights add up to this over the disc.
        let density = ahead / (std::f32::consts::PI / 8.0 * RANGE * RANGE);
        let pace = SHUFFLE + (1.0 - SHUFFLE) / (1.0 + libm::powf(density / HALF_WAY, STEEPNESS));
        Self { pace, leftward: (-to_the_left * SPREADING).clamp(-0.5, 0.5) }
    }
}
