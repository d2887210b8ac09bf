//! The pedestrian model's speed and direction in a crowd. The constants are fitted to measured crowds; see
//! `docs/pedestrians.md`.

use fearless_simd::prelude::*;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::neighbour_query::{FixedPointSum, NeighbourQuery, QueryAgent};
use crate::math::InstructionSet;
use crate::math::lanes::{Floats, Vectors, dispatch};

/// Metres within which others count toward the density ahead.
const RANGE: f32 = 1.6;
/// The density ahead at which a pedestrian has slowed half way. It is less than the head count per m², since
/// no one stands within a body's width of the pedestrian.
const HALF_SPEED_DENSITY: f32 = 0.79;
/// How steeply the speed falls at that density.
const STEEPNESS: f32 = 2.9;
/// The fraction of its free speed that a pedestrian tries for in the densest crowd.
const MIN_SPEED_FACTOR: f32 = 0.2;
/// How strongly a pedestrian bears toward the emptier side.
const SPREADING: f32 = 0.16;
/// The tangent of the angle by which a pedestrian in a standing crowd swings wide before a right-angle turn.
const WIDE_TURN: f32 = 1.0;

/// How a pedestrian adapts its speed and direction to the density around it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PedestrianState {
    /// The fraction of its free speed at which it walks.
    pub pace: f32,
    /// The tangent of the angle by which it bears left, toward more room.
    pub left_bias: f32,
}

impl PedestrianState {
    /// The default radius of a pedestrian, in metres.
    pub const RADIUS: f32 = 0.17;
    /// A pedestrian's ORCA horizon, in seconds.
    pub const HORIZON: f32 = 1.2;

    /// Adjusts for a coming turn whose sine is `bend`, positive to the left. In a crowd the pedestrian takes
    /// the turn wide, or all would queue for the inside of the corner.
    pub fn before_bend(self, bend: f32) -> Self {
        Self { left_bias: self.left_bias - bend * (1.0 - self.pace) * WIDE_TURN, ..self }
    }

    /// The state of `pedestrian`, who wants to walk in a unit `direction`.
    pub fn from_density(
        set: InstructionSet,
        query: &mut NeighbourQuery<'_>,
        pedestrian: &QueryAgent,
        direction: Vec2,
    ) -> Self {
        let (ahead, to_the_left) = dispatch!(set, simd => {
            let (mut ahead, mut to_the_left, direction) = (
                FixedPointSum::new(simd),
                FixedPointSum::new(simd),
                Vectors::splat(simd, direction),
            );
            query.visit(
                simd,
                pedestrian,
                RANGE,
                #[inline(always)]
                |others| {
                    let toward = others.offset.xy.normalize_or_zero();
                    let nearness = Floats::splat(simd, 1.0)
                        - others.distance * others.distance / (RANGE * RANGE);
                    let in_front = (toward.dot(direction) + 1.0) * 0.5;
                    let weight = nearness * nearness * in_front;
                    ahead.add(others.lanes, weight * in_front);
                    to_the_left.add(others.lanes, weight * direction.perp_dot(toward));
                },
            );
            (ahead.total(), to_the_left.total())
        });
        // The weights add up to this over the disc.
        let density = ahead / (std::f32::consts::PI / 8.0 * RANGE * RANGE);
        let pace = MIN_SPEED_FACTOR
            + (1.0 - MIN_SPEED_FACTOR)
                / (1.0 + libm::powf(density / HALF_SPEED_DENSITY, STEEPNESS));
        Self { pace, left_bias: (-to_the_left * SPREADING).clamp(-0.5, 0.5) }
    }
}
