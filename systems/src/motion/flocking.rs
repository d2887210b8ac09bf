//! Boids (Reynolds, 1987): separation, cohesion and alignment, on the ground or in the air.

use std::ops::Range;

use fearless_simd::prelude::*;
use glam::Vec3;

use super::neighbour_query::{FixedPointSum, FixedPointSum3, NeighbourQuery, QueryAgent};
use crate::math::InstructionSet;
use crate::math::lanes::{Floats, Words, dispatch, max};

/// The parameters of flocking. The three weights are relative to that of keeping the current heading.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flocking {
    /// Metres within which others are flockmates.
    pub range: f32,
    /// The gap between two bodies, in metres, below which they separate.
    pub spacing: f32,
    /// The weight of moving away from close neighbours.
    pub separation: f32,
    /// The weight of heading for the flockmates' centre.
    pub cohesion: f32,
    /// The weight of matching the flockmates' heading.
    pub alignment: f32,
}

impl Flocking {
    /// The new heading of `boid`. It separates from all neighbours, and flocks with those whose grid indices
    /// are in `mates`.
    pub fn heading(
        &self,
        set: InstructionSet,
        query: &mut NeighbourQuery<'_>,
        boid: &QueryAgent,
        heading: Vec3,
        mates: Range<u32>,
    ) -> Vec3 {
        let separation_range = (self.spacing + 2.0 * boid.radius).min(self.range);
        let (count, [away, toward, along]) = dispatch!(set, simd => {
            let (mut count, [mut away, mut toward, mut along]) =
                (FixedPointSum::new(simd), [FixedPointSum3::new(simd); 3]);
            let (zero, one) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
            query.visit(
                simd,
                boid,
                self.range,
                #[inline(always)]
                |others| {
                    away.add(
                        others.lanes,
                        others
                            .offset
                            .with_length(-max(one - others.distance / separation_range, zero)),
                    );
                    let is_mate = others.lanes
                        & (Words::load_array_ref(simd, others.grid_indices) - mates.start)
                            .simd_lt(mates.end - mates.start);
                    count.add(is_mate, one);
                    toward.add(is_mate, others.offset * (one / self.range));
                    along.add(
                        is_mate,
                        others.velocity
                            * (one / max(others.velocity.length(), zero + boid.max_speed + 1e-6)),
                    );
                },
            );
            (count.total(), [away.total(), toward.total(), along.total()])
        });
        let with_mates = (toward * (2.0 * self.cohesion) + along * self.alignment) / count.max(1.0);
        (heading + away * (2.0 * self.separation) + with_mates).normalize_or(heading)
    }
}
