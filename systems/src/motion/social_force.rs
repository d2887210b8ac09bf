//! The social force model (Helbing and Molnár, 1995), with the panic of Helbing, Farkas and Vicsek
//! (2000). The gap rule stands in for their stiff body force, which would need very short steps.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};

use super::Avoidance;
use super::half_planes::{HalfPlane, Pair};
use super::neighbourhood::Agents;
use crate::math::lanes::{Floats, Vectors, max, min};

/// How much one straight behind counts, beside one straight ahead.
const BEHIND: f32 = 0.3;
/// The push to the right from one who comes head on, as a share of the push back.
const KEEP_RIGHT: f32 = 0.6;
/// At full panic: the share of its direction that an agent takes from its neighbours, the share of
/// the repulsion that is left, and the rate per second at which contact takes away sliding.
const HERDING: f32 = 0.4;
const RESERVE: f32 = 0.15;
const FRICTION: f32 = 6.0;

/// The parameters.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SocialForce {
    /// The repulsion between two bodies that touch, in m/s².
    pub strength: f32,
    /// The gap, in metres, over which that falls by a factor of e.
    pub range: f32,
    /// The seconds in which an agent takes up the velocity that it wants.
    pub relaxation: f32,
    /// From 0 to 1.
    pub panic: f32,
}

impl SocialForce {
    /// How many times its speed an agent wants to go at.
    pub fn haste(&self) -> f32 {
        1.0 + self.panic
    }

    #[simd]
    pub(super) fn velocity<S: Simd>(
        &self,
        simd: S,
        settings: &Avoidance,
        agents: &Agents<'_, S>,
        (pairs, walls): (&[Pair<S>], &[HalfPlane<S>]),
        preferred: Vectors<S>,
    ) -> Vectors<S> {
        let (nothing, zero, dt) = (Vectors::zero(simd), Floats::splat(simd, 0.0), settings.dt);
        let (way, speed) = (preferred.unit(), preferred.length());
        let (mut push, mut rub, mut herd) = (nothing, nothing, nothing);
        for pair in pairs {
            let (toward, gap, theirs) = (
                pair.offset.unit(),
                pair.offset.length() - pair.radii,
                agents.velocity - pair.closing,
            );
            let weight = fall_off(gap / self.range)
                * ((toward.dot(way) + 1.0) * (0.5 - 0.5 * BEHIND) + BEHIND);
            let head_on = max(toward.dot(way), zero)
                * min(max(-theirs.dot(way) / agents.max_speed, zero) + 0.2, zero + 1.0);
            let force =
                (toward + toward.perp() * (head_on * KEEP_RIGHT)) * (weight * pair.duty * -2.0);
            push = (push + force).where_else(pair.is_seen, push);
            let sliding = toward.perp() * toward.perp_dot(pair.closing);
            rub = (rub - sliding).where_else(pair.is_seen & gap.simd_lt(0.0), rub);
            herd = (herd + theirs).where_else(pair.is_seen, herd);
        }
        // Walls push only sideways, or the posts of a door would keep a lone walker out.
        let mut aside = zero;
        for wall in walls {
            let gap = -wall.offset * settings.wall_horizon;
            aside += way.perp_dot(wall.normal) * fall_off(gap * (3.0 / self.range)) * 0.5;
        }

        let herding = HERDING * self.panic;
        let wish = (way * (1.0 - herding) + herd.unit() * herding).unit() * speed;
        // One that is easing into its spot lets others come closer.
        let strength =
            speed / agents.max_speed * (self.strength * (1.0 - (1.0 - RESERVE) * self.panic));
        let velocity = agents.velocity
            + (wish - agents.velocity) * (dt / self.relaxation).min(1.0)
            + (push + way.perp() * aside) * (strength * dt.min(self.relaxation))
            + rub * (FRICTION * self.panic * dt).min(0.25);
        velocity.at_most(agents.max_speed)
    }
}

/// About e to the minus `x`, and at most e.
#[inline(always)]
fn fall_off<S: Simd>(x: Floats<S>) -> Floats<S> {
    let one = Floats::splat(x.token(), 1.0);
    let mut power = max(one - max(x, -one) * (1.0 / 16.0), one * 0.01);
    for _ in 0..4 {
        power *= power;
    }
    power
}
