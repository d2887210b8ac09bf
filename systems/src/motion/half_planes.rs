//! The constraints on a velocity that neighbours and walls impose.

use fearless_simd::prelude::*;
use glam::Vec2;

use crate::math::lanes::{Floats, Mask, Vectors, max, min, or_negated, or_zero};
use crate::math::{self, Random};

/// Bodies may press together to this share of their radii's sum. Some give lets jams flow.
pub(super) const HARD_CORE: f32 = 0.92;
/// The gap rule cannot bind an agent whose gap is this many of its longest steps.
pub(super) const CONTACT_STEPS: f32 = 4.0;
/// Rounding of positions lets a body under pressure sink slowly into a wall or a hard core. Past
/// this share of its radius it must move out or stand still.
pub(super) const SLACK: f32 = 0.005;
/// The share of its top speed at which it must leave a hard core, and a wall.
pub(super) const RECOVERY: f32 = 0.02;
const WALL_RECOVERY: f32 = 0.5;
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
    pub(super) fn everything(simd: S) -> Self {
        Self { normal: Vectors::zero(simd), offset: Floats::splat(simd, NO_LIMIT) }
    }

    /// This constraint in the lanes of `mask`, and none in the rest, where it may even be NaN.
    #[inline(always)]
    pub(super) fn only_in(self, mask: Mask<S>) -> Self {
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
}

/// Each lane's agent and one of its neighbours.
#[derive(Clone, Copy)]
pub(super) struct Pair<S: Simd> {
    /// From the agent to the neighbour; zero only in lanes that have no such neighbour.
    pub(super) offset: Vectors<S>,
    /// The square of its length.
    pub(super) distance2: Floats<S>,
    /// The agent's velocity less the neighbour's.
    pub(super) closing: Vectors<S>,
    pub(super) radii: Floats<S>,
    /// The agent's share of the gap: a half, or all if the neighbour never gives way.
    pub(super) share: Floats<S>,
    /// Its share of the avoiding. It is `share`, but all or none if their priorities differ.
    pub(super) duty: Floats<S>,
    /// Whether there is such a neighbour, and no wall between the two.
    pub(super) is_seen: Mask<S>,
}

/// The closing velocities that lead to contact: a cone with a round tip.
#[derive(Clone, Copy)]
pub(super) struct Cone<S: Simd> {
    /// From the middle of the tip to the closing velocity.
    from_tip: Vectors<S>,
    tip_radius: Floats<S>,
    /// The length of `from_tip` where the tip is nearest, and elsewhere that of a tangent to the neighbour.
    root: Floats<S>,
    at_tip: Mask<S>,
}

impl<S: Simd> Pair<S> {
    #[inline(always)]
    pub(super) fn unseen(simd: S) -> Self {
        let (offset, zero) = (Vectors::zero(simd), Floats::splat(simd, 0.0));
        let is_seen = Mask::splat(simd, false);
        Self {
            offset,
            distance2: zero,
            closing: offset,
            radii: zero,
            share: zero,
            duty: zero,
            is_seen,
        }
    }

    /// Whether the agent is to avoid the neighbour at all.
    #[inline(always)]
    pub(super) fn is_heeded(&self) -> Mask<S> {
        self.is_seen & self.duty.simd_gt(0.0)
    }

    /// The first half of [`Self::orca`]. An overlapping pair is asked to part within one step.
    #[inline(always)]
    pub(super) fn cone(&self, per_horizon: Floats<S>, per_step: f32) -> Cone<S> {
        let Self { offset, distance2, closing, radii, .. } = *self;
        let radii2 = radii * radii;
        let overlapping = distance2.simd_le(radii2);
        let rate = overlapping.select(Floats::splat(radii.token(), per_step), per_horizon);
        let from_tip = closing - offset * rate;
        let (from_tip2, ahead) = (from_tip.dot(from_tip), from_tip.dot(offset));
        let at_tip =
            overlapping | (ahead.simd_lt(0.0) & (ahead * ahead).simd_gt(radii2 * from_tip2));
        let root = at_tip.select(from_tip2 + TINY, distance2 - radii2).sqrt();
        Cone { from_tip, tip_radius: radii * rate, root, at_tip }
    }

    /// The ORCA constraint (van den Berg, Guy, Lin and Manocha, 2011): the agent's share of the
    /// least change in closing velocity that avoids contact within the horizon.
    #[inline(always)]
    pub(super) fn orca(&self, cone: &Cone<S>, velocity: Vectors<S>) -> HalfPlane<S> {
        let Self { offset, distance2, closing, radii, duty, .. } = *self;
        let Cone { from_tip, tip_radius, root, at_tip } = *cone;
        let scale = Floats::splat(radii.token(), 1.0) / at_tip.select(root, distance2);
        let leg = or_negated(offset.perp_dot(from_tip).simd_gt(0.0), root);
        let off_side = Vectors {
            x: -(offset.x * radii + offset.y * leg),
            y: offset.x * leg - offset.y * radii,
        };
        let normal = from_tip.where_else(at_tip, off_side) * scale;
        let change = at_tip.select(tip_radius - root, -closing.dot(normal));
        HalfPlane { normal, offset: normal.dot(velocity) + duty * change }
    }

    /// Whether the gap between the hard cores is less than `binding`.
    #[inline(always)]
    pub(super) fn may_bind(&self, binding: Floats<S>) -> Mask<S> {
        let touching = self.radii * HARD_CORE + binding;
        self.distance2.simd_lt(touching * touching)
    }

    /// The gap rule: in one step two agents together close at most the gap between their hard
    /// cores. Each gets half, shifted toward the one behind by the speed that they have in common,
    /// so that a column can walk closed up. Standing still obeys it, so it can be kept where ORCA
    /// cannot.
    #[inline(always)]
    pub(super) fn contact(
        &self,
        velocity: Vectors<S>,
        max_speed: Floats<S>,
        per_step: f32,
    ) -> HalfPlane<S> {
        let simd = self.radii.token();
        let zero = Floats::splat(simd, 0.0);
        let distance = self.distance2.sqrt();
        let normal = self.offset * (Floats::splat(simd, -1.0) / distance);
        let (own, other) = (normal.dot(velocity), normal.dot(velocity - self.closing));
        let together = max(min(own, other), zero) + min(max(own, other), zero);
        let gap = (distance - self.radii * HARD_CORE) * per_step;
        let allowed = min(max(together - gap * self.share, -gap), zero);
        let sunk = -gap - self.radii * (SLACK * per_step);
        HalfPlane { normal, offset: allowed + min(max(sunk, zero), max_speed * RECOVERY) }
    }
}

/// Stands in for the offset between two agents on one spot. Each is given a point of its own on a
/// tiny ring, so that all of them have a way out.
pub(super) fn parting_offset(own_id: u32, other_id: u32) -> Vec2 {
    let on_ring = |id: u32| Random::keyed(0, [u64::from(id)]).direction();
    let apart = if own_id < other_id { Vec2::X } else { Vec2::NEG_X };
    (on_ring(other_id) - on_ring(own_id)).normalize_or(apart) * 1e-3
}

/// ORCA's constraint, as normal and offset, for a wall whose nearest point is `away` behind the
/// agent: it may close the gap within the wall horizon and no sooner. The whole segment lies beyond
/// the limit, so obeying it for a step never crosses the wall.
#[inline(always)]
pub(super) fn wall_limit(
    away: Vec2,
    radius: f32,
    max_speed: f32,
    per_wall_horizon: f32,
) -> (Vec2, f32) {
    let distance = (away.length_squared() + TINY).sqrt();
    // A hair thinner, so that a body exactly as wide as a gap can enter it.
    let depth = (radius * (1.0 - SLACK) - distance) * per_wall_horizon;
    let sunk = depth - radius * SLACK * per_wall_horizon;
    let offset =
        if sunk > 0.0 { sunk.min(max_speed * WALL_RECOVERY) } else { math::min(depth, 0.0) };
    (away * (1.0 / distance), offset)
}
