//! How fast people walk in a crowd. The constants are fitted to measured ones; see the manual.

use fearless_simd::{dispatch, prelude::*};
use glam::Vec2;

use super::company::{Company, Member, Tally};
use crate::math::InstructionSet;
use crate::math::lanes::{Floats, Vectors, max};

/// KNOB
pub fn knob(index: usize) -> f32 {
    static K: std::sync::LazyLock<Vec<f32>> = std::sync::LazyLock::new(|| {
        std::env::var("K")
            .unwrap_or("1.2 1.3 3.5 0.12 1.0 0.3 0.5 0.19 1.4".into())
            .split_whitespace()
            .map(|k| k.parse().unwrap())
            .collect()
    });
    K[index]
}

/// How a walker takes the crowd around it.
#[derive(Clone, Copy, Debug)]
pub struct Gait {
    /// The share of its free speed at which it walks.
    pub pace: f32,
    /// The tangent of the angle by which it bears left, toward more room.
    pub leftward: f32,
}

impl Gait {
    /// Of `walker`, who wants to go the `way` of unit length.
    pub fn in_crowd(
        set: InstructionSet,
        company: &mut Company<'_>,
        walker: &Member,
        way: Vec2,
    ) -> Self {
        let range = knob(0);
        let (ahead, to_the_left) = dispatch!(set.0, simd => {
            let (mut ahead, mut to_the_left, way) = (Tally::new(simd), Tally::new(simd), Vectors::splat(simd, way));
            company.visit(simd, walker, range, #[inline(always)] |others| {
                let toward = others.offset.level.unit();
                let nearness = Floats::splat(simd, 1.0) - others.distance * others.distance / (range * range);
                let in_front = (toward.dot(way) + 1.0) * 0.5;
                let oncoming = max(-others.velocity.level.unit().dot(way), Floats::splat(simd, 0.0));
                let weight = nearness * nearness * in_front * (oncoming * knob(4) + 1.0);
                ahead.add(others.lanes, weight * in_front);
                to_the_left.add(others.lanes, weight * way.perp_dot(toward));
            });
            (ahead.total(), to_the_left.total())
        });
        // The weights add up to this over the disc.
        let density = ahead / (std::f32::consts::PI / 8.0 * range * range);
        let pace = knob(3) + (1.0 - knob(3)) / (1.0 + libm::powf(density / knob(1), knob(2)));
        Self { pace, leftward: (-to_the_left * knob(5)).clamp(-0.5, 0.5) }
    }
}
