//! Boids (Reynolds, 1987): separation, cohesion and alignment, on the ground or in the air.

use std::ops::Range;

use fearless_simd::prelude::*;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::company::{Company, Member, Tally, VectorTally};
use crate::math::InstructionSet;
use crate::math::lanes::{Floats, Words, dispatch, max};

/// The parameters. The three weights are relative to keeping one's own heading.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flocking {
    /// Metres within which others are flockmates.
    pub range: f32,
    /// Metres between bodies within which it moves off.
    pub spacing: f32,
    /// For moving off.
    pub separation: f32,
    /// For heading to their centre.
    pub cohesion: f32,
    /// For taking their heading.
    pub alignment: f32,
}

impl Flocking {
    /// The way that `boid` wants to go from `heading`. It keeps off everybody, and flocks with those
    /// whose places are among `mates`.
    pub fn heading(
        &self,
        set: InstructionSet,
        company: &mut Company<'_>,
        boid: &Member,
        heading: Vec3,
        mates: Range<u32>,
    ) -> Vec3 {
        let room = (self.spacing + 2.0 * boid.radius).min(self.range);
        let (count, [away, toward, along]) = dispatch!(set, simd => {
            let (mut count, [mut away, mut toward, mut along]) = (Tally::new(simd), [VectorTally::new(simd); 3]);
            let (zero, one) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
            company.visit(simd, boid, self.range, #[inline(always)] |others| {
                away.add(others.lanes, others.offset.scaled_to(-max(one - others.distance / room, zero)));
                let is_mate = others.lanes & (Words::load_array_ref(simd, others.places) - mates.start).simd_lt(mates.end - mates.start);
                count.add(is_mate, one);
                toward.add(is_mate, others.offset * (one / self.range));
                along.add(is_mate, others.velocity * (one / max(others.velocity.length(), zero + boid.speed + 1e-6)));
            });
            (count.total(), [away.total(), toward.total(), along.total()])
        });
        let with_mates = (toward * (2.0 * self.cohesion) + along * self.alignment) / count.max(1.0);
        (heading + away * (2.0 * self.separation) + with_mates).normalize_or(heading)
    }
}
