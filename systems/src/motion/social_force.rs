//! The social force model (Helbing and Molnár, 1995), with the panic of Helbing, Farkas and Vicsek
//! (2000). The gap rule stands in for their stiff body force, which would need very short steps.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::AvoidanceSettings;
use super::half_planes::{HalfPlane, NeighbourPair};
use super::neighbourhood::ClusterAgents;
use crate::math::lanes::{Floats, Vectors, max, min};

/// The weight of a neighbour straight behind, relative to one straight ahead.
const BEHIND_WEIGHT: f32 = 0.3;
/// The push to the right from a neighbour that comes head on, as a fraction of the push back.
const KEEP_RIGHT: f32 = 0.6;
/// At full panic: the fraction of its direction that an agent takes from its neighbours.
const HERDING: f32 = 0.4;
/// At full panic: the fraction of the repulsion that is left.
const PANIC_REPULSION: f32 = 0.15;
/// At full panic: the rate per second at which contact damps sliding.
const FRICTION: f32 = 6.0;

/// The parameters of the social force model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SocialForce {
    /// The repulsion between two bodies that touch, in m/s².
    pub strength: f32,
    /// The gap, in metres, over which the repulsion falls by a factor of e.
    pub range: f32,
    /// The time constant with which an agent reaches its preferred velocity, in seconds.
    pub relaxation: f32,
    /// The level of panic, from 0 to 1.
    pub panic: f32,
}

impl SocialForce {
    /// The factor by which panic raises an agent's speed.
    pub fn speed_factor(&self) -> f32 {
        1.0 + self.panic
    }

    #[simd]
    pub(super) fn velocity<S: Simd>(
        &self,
        simd: S,
        settings: &AvoidanceSettings,
        agents: &ClusterAgents<'_, S>,
        (pairs, walls): (&[NeighbourPair<S>], &[HalfPlane<S>]),
        preferred: Vectors<S>,
    ) -> Vectors<S> {
        let (zero_vector, zero, dt) = (Vectors::zero(simd), Floats::splat(simd, 0.0), settings.dt);
        let (direction, speed) = (preferred.normalize_or_zero(), preferred.length());
        let (mut push, mut friction, mut herd) = (zero_vector, zero_vector, zero_vector);
        for pair in pairs {
            let toward = pair.offset * pair.inverse_distance;
            let gap = pair.distance - pair.combined_radius;
            let other_velocity = agents.velocity - pair.relative_velocity;
            let weight = fall_off(gap / self.range)
                * ((toward.dot(direction) + 1.0) * (0.5 - 0.5 * BEHIND_WEIGHT) + BEHIND_WEIGHT);
            let head_on = max(toward.dot(direction), zero)
                * min(
                    max(-other_velocity.dot(direction) / agents.max_speed, zero) + 0.2,
                    zero + 1.0,
                );
            let force = (toward + toward.perp() * (head_on * KEEP_RIGHT))
                * (weight * min(pair.responsibility, zero + 0.5) * -2.0);
            push = (push + force).where_else(pair.is_visible, push);
            let sliding = toward.perp() * toward.perp_dot(pair.relative_velocity);
            friction =
                (friction - sliding).where_else(pair.is_visible & gap.simd_lt(0.0), friction);
            herd = (herd + other_velocity).where_else(pair.is_visible, herd);
        }
        // Walls push only sideways, or the posts of a door would keep a lone agent out.
        let mut aside = zero;
        for wall in walls {
            let gap = -wall.offset * settings.wall_horizon;
            aside += direction.perp_dot(wall.normal) * fall_off(gap * (3.0 / self.range)) * 0.5;
        }

        let herding = HERDING * self.panic;
        let desired = (direction * (1.0 - herding) + herd.normalize_or_zero() * herding)
            .normalize_or_zero()
            * speed;
        // An agent that is slowing into its goal lets others come closer.
        let strength = speed / agents.max_speed
            * (self.strength * (1.0 - (1.0 - PANIC_REPULSION) * self.panic));
        let velocity = agents.velocity
            + (desired - agents.velocity) * (dt / self.relaxation).min(1.0)
            + (push + direction.perp() * aside) * (strength * dt.min(self.relaxation))
            + friction * (FRICTION * self.panic * dt).min(0.25);
        velocity.clamp_length_max(agents.max_speed)
    }
}

/// An approximation of `exp(-x)`, capped at about e.
#[inline(always)]
fn fall_off<S: Simd>(x: Floats<S>) -> Floats<S> {
    let one = Floats::splat(x.token(), 1.0);
    let mut power = max(one - max(x, -one) * (1.0 / 16.0), one * 0.01);
    for _ in 0..4 {
        power *= power;
    }
    power
}
