//! The constraints on a velocity that neighbours and walls impose.

use fearless_simd::prelude::*;
use glam::Vec2;

use super::body_record::Stance;
use crate::math::lanes::{Floats, Mask, Vectors, Words, max, min, or_negated, or_zero};
use crate::math::{self, Random};

/// Bodies may press together to this fraction of their combined radius. Some give lets jams flow.
pub(super) const HARD_CORE: f32 = 0.92;
/// The gap rule cannot limit an agent whose gap is at least this many of its longest steps.
pub(super) const CONTACT_STEPS: f32 = 4.0;
/// Rounding of positions lets a body under pressure sink slowly into a wall or a hard core. Deeper than this
/// fraction of its radius, it must move out or stand still.
pub(super) const SLACK: f32 = 0.005;
/// The fraction of its top speed at which a body must leave a hard core that it has sunk into.
pub(super) const RECOVERY: f32 = 0.02;
/// The fraction at which it must leave a wall.
const WALL_RECOVERY: f32 = 0.5;
/// The seconds in which bodies that overlap are asked to part, unless a step is longer.
pub(super) const PARTING_SECONDS: f32 = 0.2;
/// Guards divisions by a squared length.
pub(super) const TINY: f32 = 1e-12;

/// Per lane, the velocities `v` with `normal · v >= offset`. The normal has unit length.
#[derive(Clone, Copy)]
pub(super) struct HalfPlane<S: Simd> {
    pub(super) normal: Vectors<S>,
    pub(super) offset: Floats<S>,
}

/// The offset of a constraint that allows everything.
pub(super) const NO_LIMIT: f32 = -1e9;

impl<S: Simd> HalfPlane<S> {
    #[inline(always)]
    pub(super) fn unconstrained(simd: S) -> Self {
        Self { normal: Vectors::zero(simd), offset: Floats::splat(simd, NO_LIMIT) }
    }

    /// This constraint in the lanes of `mask`, and no constraint in the rest, where `self` may even be NaN.
    #[inline(always)]
    pub(super) fn masked(self, mask: Mask<S>) -> Self {
        Self {
            normal: Vectors { x: or_zero(mask, self.normal.x), y: or_zero(mask, self.normal.y) },
            offset: mask.select(self.offset, Floats::splat(self.offset.token(), NO_LIMIT)),
        }
    }

    /// How far `velocity` lies on the forbidden side, in m/s.
    #[inline(always)]
    pub(super) fn violation(&self, velocity: Vectors<S>) -> Floats<S> {
        self.offset - self.normal.dot(velocity)
    }

    /// The nearest velocity to `velocity` that the constraint allows.
    #[inline(always)]
    pub(super) fn project(&self, velocity: Vectors<S>) -> Vectors<S> {
        velocity
            + self.normal * max(self.violation(velocity), Floats::splat(self.offset.token(), 0.0))
    }
}

/// Each lane's agent and one of its neighbours.
#[derive(Clone, Copy)]
pub(super) struct NeighbourPair<S: Simd> {
    /// From the agent to the neighbour; zero only in lanes that have no such neighbour.
    pub(super) offset: Vectors<S>,
    /// The length of `offset`, its square, and its reciprocal, which is 0 where there is no such neighbour.
    pub(super) distance: Floats<S>,
    pub(super) distance2: Floats<S>,
    pub(super) inverse_distance: Floats<S>,
    /// The neighbour's grid index.
    pub(super) other: Words<S>,
    /// The agent's velocity minus the neighbour's.
    pub(super) relative_velocity: Vectors<S>,
    pub(super) combined_radius: Floats<S>,
    /// The distance between their centres that the agent's model tries to keep.
    pub(super) spacing: Floats<S>,
    /// The agent's share of the gap: a half, or all if the neighbour never gives way.
    pub(super) gap_share: Floats<S>,
    pub(super) stance: Stance<S>,
    /// The dot product of their courses.
    pub(super) alignment: Floats<S>,
    /// The agent's share of the avoiding.
    pub(super) responsibility: Floats<S>,
    /// The reciprocal of the longest ORCA horizon that suits the pair; 0 for any.
    pub(super) urgency: Floats<S>,
    /// Whether there is such a neighbour.
    pub(super) is_listed: Mask<S>,
    /// Whether there is also no wall between the two.
    pub(super) is_visible: Mask<S>,
    /// Whether the neighbour goes first if the two are in each other's way.
    pub(super) goes_after: Mask<S>,
    /// Whether the two have the same priority, and about the same course.
    pub(super) goes_same_way: Mask<S>,
    /// Whether the neighbour is ahead and goes the same way.
    pub(super) follows: Mask<S>,
}

/// ORCA's truncated velocity obstacle: the relative velocities that lead to contact, a cone cut off by a circle.
#[derive(Clone, Copy)]
pub(super) struct VelocityObstacle<S: Simd> {
    /// From the centre of the cut-off circle to the relative velocity.
    from_cutoff: Vectors<S>,
    cutoff_radius: Floats<S>,
    /// The length of `from_cutoff` in the lanes of `on_cutoff`, and the length of the cone's leg in the rest.
    length: Floats<S>,
    /// What makes the normal of the nearest boundary a unit vector.
    scale: Floats<S>,
    /// The lanes in which the nearest boundary is the cut-off circle, and not a leg.
    on_cutoff: Mask<S>,
}

impl<S: Simd> NeighbourPair<S> {
    #[inline(always)]
    pub(super) fn empty(simd: S) -> Self {
        let (offset, zero) = (Vectors::zero(simd), Floats::splat(simd, 0.0));
        let is_visible = Mask::splat(simd, false);
        Self {
            offset,
            distance: zero,
            distance2: zero,
            inverse_distance: zero,
            urgency: zero,
            alignment: zero,
            other: zero.to_bits(),
            relative_velocity: offset,
            combined_radius: zero,
            spacing: zero,
            gap_share: zero,
            responsibility: zero,
            stance: Stance::zero(simd),
            is_listed: is_visible,
            is_visible,
            goes_after: is_visible,
            goes_same_way: is_visible,
            follows: is_visible,
        }
    }

    /// Finds the distance and its reciprocal from its square.
    #[inline(always)]
    pub(super) fn take_root(&mut self) {
        self.distance = self.distance2.sqrt();
        self.inverse_distance =
            or_zero(self.is_listed, Floats::splat(self.distance.token(), 1.0) / self.distance);
    }

    /// Whether the agent is to avoid the neighbour at all.
    #[inline(always)]
    pub(super) fn is_avoided(&self) -> Mask<S> {
        self.is_visible & self.responsibility.simd_gt(0.0)
    }

    /// The first part of [`Self::orca`]. An overlapping pair is asked to part in `1 / inverse_parting` seconds.
    #[inline(always)]
    pub(super) fn velocity_obstacle(
        &self,
        inverse_horizon: Floats<S>,
        inverse_parting: f32,
    ) -> VelocityObstacle<S> {
        let Self { offset, distance2, relative_velocity, spacing: combined_radius, .. } = *self;
        let combined_radius2 = combined_radius * combined_radius;
        let overlapping = distance2.simd_le(combined_radius2);
        let inverse_time = overlapping
            .select(Floats::splat(combined_radius.token(), inverse_parting), inverse_horizon);
        let from_cutoff = relative_velocity - offset * inverse_time;
        let (from_cutoff2, ahead) = (from_cutoff.dot(from_cutoff), from_cutoff.dot(offset));
        let on_cutoff = overlapping
            | (ahead.simd_lt(0.0) & (ahead * ahead).simd_gt(combined_radius2 * from_cutoff2));
        let length = on_cutoff.select(from_cutoff2 + TINY, distance2 - combined_radius2).sqrt();
        let scale = Floats::splat(length.token(), 1.0) / on_cutoff.select(length, distance2);
        let cutoff_radius = combined_radius * inverse_time;
        VelocityObstacle { from_cutoff, cutoff_radius, length, scale, on_cutoff }
    }

    /// The ORCA constraint (van den Berg, Guy, Lin and Manocha, 2011): the agent's share of the least change
    /// in relative velocity that avoids contact within the horizon.
    #[inline(always)]
    pub(super) fn orca(
        &self,
        obstacle: &VelocityObstacle<S>,
        velocity: Vectors<S>,
    ) -> HalfPlane<S> {
        let Self { offset, relative_velocity, spacing: combined_radius, responsibility, .. } =
            *self;
        let VelocityObstacle { from_cutoff, cutoff_radius, length, scale, on_cutoff } = *obstacle;
        let leg = or_negated(offset.perp_dot(from_cutoff).simd_gt(0.0), length);
        let leg_normal = Vectors {
            x: -(offset.x * combined_radius + offset.y * leg),
            y: offset.x * leg - offset.y * combined_radius,
        };
        let normal = from_cutoff.where_else(on_cutoff, leg_normal) * scale;
        let change = on_cutoff.select(cutoff_radius - length, -relative_velocity.dot(normal));
        HalfPlane { normal, offset: normal.dot(velocity) + responsibility * change }
    }

    /// Whether the gap between the hard cores is less than `gap`.
    #[inline(always)]
    pub(super) fn is_gap_below(&self, gap: Floats<S>) -> Mask<S> {
        self.distance.simd_lt(self.combined_radius * HARD_CORE + gap)
    }

    /// The gap rule: in one step two agents together close at most the gap between their hard cores. Each
    /// gets half of the gap, shifted toward the rear agent by their common speed, so that a column can walk
    /// closed up. Standing still obeys the rule, so it is feasible even where ORCA is not.
    #[inline(always)]
    pub(super) fn gap_constraint(
        &self,
        velocity: Vectors<S>,
        max_speed: Floats<S>,
        inverse_dt: f32,
    ) -> HalfPlane<S> {
        let simd = self.combined_radius.token();
        let zero = Floats::splat(simd, 0.0);
        let normal = self.offset * -self.inverse_distance;
        let (own, other) = (normal.dot(velocity), normal.dot(velocity - self.relative_velocity));
        let common_speed = max(min(own, other), zero) + min(max(own, other), zero);
        let gap = (self.distance - self.combined_radius * HARD_CORE) * inverse_dt;
        let allowed = min(max(common_speed - gap * self.gap_share, -gap), zero);
        let penetration = -gap - self.combined_radius * (SLACK * inverse_dt);
        let offset = allowed + min(max(penetration, zero), max_speed * RECOVERY);
        HalfPlane { normal, offset: self.is_listed.select(offset, zero + NO_LIMIT) }
    }
}

/// A substitute for the offset between two agents at the same position. Each id maps to its own point on a
/// tiny ring, so that every agent of a pile has a direction to leave in.
pub(super) fn separation_offset(own_id: u32, other_id: u32) -> Vec2 {
    let on_ring = |id: u32| Random::keyed(0, [u64::from(id)]).direction();
    let apart = if own_id < other_id { Vec2::X } else { Vec2::NEG_X };
    (on_ring(other_id) - on_ring(own_id)).normalize_or(apart) * 1e-3
}

/// ORCA's constraint for a wall, as normal and offset. `away` leads from the wall's nearest point to the
/// agent, which may close that gap within the wall horizon and no sooner. The whole segment lies beyond the
/// constraint, so a step that obeys it never crosses the wall.
#[inline(always)]
pub(super) fn wall_constraint(
    away: Vec2,
    radius: f32,
    max_speed: f32,
    inverse_wall_horizon: f32,
) -> (Vec2, f32) {
    let distance = (away.length_squared() + TINY).sqrt();
    // Shrink the radius slightly, so that a body exactly as wide as a gap can enter it.
    let depth = (radius * (1.0 - SLACK) - distance) * inverse_wall_horizon;
    let penetration = depth - radius * SLACK * inverse_wall_horizon;
    let offset = if penetration > 0.0 {
        penetration.min(max_speed * WALL_RECOVERY)
    } else {
        math::min(depth, 0.0)
    };
    (away * (1.0 / distance), offset)
}
