//! Sixteen small linear programs, solved side by side.
//!
//! The textbook method visits the constraints in a fixed order, and with sixteen lanes nearly every
//! constraint is violated in some lane. Here each lane takes its own most violated constraint in each round,
//! so a cluster needs only as many rounds as its hardest lane: about four. Lanes never affect each other's
//! result.

use bumpalo::Bump;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::half_planes::{HalfPlane, NO_LIMIT, TINY};
use crate::arena_stack::ArenaStack;
use crate::math::LANES;
use crate::math::lanes::{Floats, Mask, Vectors, max, max_in, min, min_in};

/// Violations up to this fraction of the top speed are rounding error.
pub(super) const TOLERANCE: f32 = 1e-5;
/// Where no velocity is feasible, the violation may exceed the least one by this fraction of the top speed.
pub(super) const INFEASIBLE_TOLERANCE: f32 = 0.02;
/// The sine of the angle below which two constraints count as parallel.
pub(super) const PARALLEL: f32 = 1e-6;
/// Each round adds the most violated constraint, which converges geometrically. Only rounding error could
/// keep a lane going for this many rounds, and the lane then counts as infeasible.
pub(super) const MAX_ROUNDS: usize = 32;

/// Solves ORCA's 2D linear programs and its fallback for infeasible lanes. It holds only reusable buffers.
pub(super) struct Solver<'a, S: Simd> {
    working_set: &'a mut [HalfPlane<S>; MAX_ROUNDS],
    projected: ArenaStack<'a, HalfPlane<S>>,
    most_violated: MostViolated,
}

impl<'a, S: Simd> Solver<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, arena: &'a Bump) -> Self {
        let unconstrained = HalfPlane::unconstrained(simd);
        Self {
            working_set: arena.alloc_with(|| [unconstrained; MAX_ROUNDS]),
            projected: ArenaStack::new(arena, unconstrained),
            most_violated: MostViolated([[0.0; LANES]; 4]),
        }
    }

    /// For the lanes of `active`: the velocity nearest `target`, itself within `max_speed`, that
    /// obeys all `planes`. Also returns the lanes that have no such velocity.
    #[simd]
    pub(super) fn nearest_allowed(
        &mut self,
        simd: S,
        planes: &[HalfPlane<S>],
        target: Vectors<S>,
        max_speed: Floats<S>,
        mut active: Mask<S>,
    ) -> (Vectors<S>, Mask<S>) {
        let (mut velocity, mut infeasible) = (target, Mask::splat(simd, false));
        for round in 0..MAX_ROUNDS {
            self.most_violated.find(simd, planes, velocity, active);
            let (plane, violation) = self.most_violated.get(simd);
            active &= violation.simd_gt(max_speed * TOLERANCE);
            if !active.any_true() {
                return (velocity, infeasible);
            }
            let interval = Interval::new(simd, &plane, &self.working_set[..round], max_speed);
            let along = min(max(plane.normal.perp_dot(target), interval.low), interval.high);
            infeasible |= active & !interval.exists;
            active &= interval.exists;
            velocity = point_on(&plane, along).where_else(active, velocity);
            self.working_set[round] = plane;
        }
        self.most_violated.find(simd, planes, velocity, active);
        (velocity, infeasible | active)
    }

    /// For the lanes of `active`: the velocity that obeys the `hard` planes and whose worst violation of the
    /// `soft` ones is least. It continues from the `velocity` at which the last [`Self::nearest_allowed`]
    /// found these planes infeasible.
    #[simd]
    pub(super) fn least_violating(
        &mut self,
        simd: S,
        hard: &[HalfPlane<S>],
        soft: &[HalfPlane<S>],
        mut velocity: Vectors<S>,
        max_speed: Floats<S>,
        mut active: Mask<S>,
    ) -> Vectors<S> {
        let mut depth = Floats::splat(simd, NO_LIMIT);
        let tolerance = max_speed * TOLERANCE;
        self.projected.clear();
        let projected = self.projected.push_slots(hard.len() + MAX_ROUNDS);
        projected.iter_mut().zip(hard).for_each(|(limit, wall)| *limit = *wall);
        for round in 0..MAX_ROUNDS {
            // Without hard planes, the first round reuses the plane on which `nearest_allowed` failed.
            if round > 0 || !hard.is_empty() {
                self.most_violated.find(simd, soft, velocity, active);
            }
            let (plane, violation) = self.most_violated.get(simd);
            active &= violation.simd_gt(depth + max_speed * INFEASIBLE_TOLERANCE);
            if !active.any_true() {
                break;
            }
            // Go as far into `plane` as possible while it remains the most violated of the working set.
            let projected = &mut projected[..hard.len() + round];
            for (limit, earlier) in projected[hard.len()..].iter_mut().zip(&*self.working_set) {
                *limit = no_worse_than(simd, earlier, &plane);
            }
            let mut best = plane.normal * max_speed;
            for (index, limit) in projected.iter().enumerate() {
                let broken = active & limit.violation(best).simd_gt(tolerance);
                if broken.any_true() {
                    let interval = Interval::new(simd, limit, &projected[..index], max_speed);
                    let forward = limit.normal.perp_dot(plane.normal).simd_gt(0.0);
                    best = point_on(limit, forward.select(interval.high, interval.low))
                        .where_else(broken, best);
                    // Only rounding error empties an interval here. The lane then keeps its velocity.
                    active &= interval.exists | !broken;
                }
            }
            velocity = best.where_else(active, velocity);
            depth = plane.violation(velocity);
            self.working_set[round] = plane;
        }
        velocity
    }
}

/// Each lane's most violated plane, or the first of equals: its normal, its offset and the violation.
#[repr(align(64))]
struct MostViolated([[f32; LANES]; 4]);

impl MostViolated {
    /// Finds the plane for the lanes of `active`. Other lanes keep theirs if their velocity and planes are unchanged.
    #[inline(always)]
    fn find<S: Simd>(
        &mut self,
        simd: S,
        planes: &[HalfPlane<S>],
        velocity: Vectors<S>,
        active: Mask<S>,
    ) {
        let (width, unconstrained) = (S::f32s::LEN, HalfPlane::unconstrained(simd));
        let (head, rest) = planes.split_first().unwrap_or((&unconstrained, planes));
        // One hardware register at a time, since in later rounds most registers have no active lane.
        for first in (0..LANES).step_by(width) {
            if width < LANES && (active.to_bitmask() >> first) & ((1 << width) - 1) == 0 {
                continue;
            }
            let part =
                |all: &Floats<S>| S::f32s::from_slice(simd, &all.as_slice()[first..][..width]);
            let (velocity_x, velocity_y) = (part(&velocity.x), part(&velocity.y));
            let (mut x, mut y) = (part(&head.normal.x), part(&head.normal.y));
            let mut offset = part(&head.offset);
            let mut worst = (offset - (x * velocity_x + y * velocity_y)).max(NO_LIMIT / 2.0);
            for plane in rest {
                let new = [part(&plane.normal.x), part(&plane.normal.y), part(&plane.offset)];
                let violation = new[2] - (new[0] * velocity_x + new[1] * velocity_y);
                let worse = violation.simd_gt(worst);
                // This value is only compared, so the sign of a zero cannot matter, and the plain maximum has
                // less latency.
                worst = violation.max(worst);
                (x, y) = (worse.select(new[0], x), worse.select(new[1], y));
                offset = worse.select(new[2], offset);
            }
            for (field, value) in self.0.iter_mut().zip([x, y, offset, worst]) {
                value.store_slice(&mut field[first..][..width]);
            }
        }
    }

    #[inline(always)]
    fn get<S: Simd>(&self, simd: S) -> (HalfPlane<S>, Floats<S>) {
        let [x, y, offset, violation] = &self.0;
        let (normal, offset) = (Vectors::load(simd, x, y), Floats::load_array_ref(simd, offset));
        (HalfPlane { normal, offset }, Floats::load_array_ref(simd, violation))
    }
}

/// The velocities at which `earlier` is violated no more than `plane`.
#[inline(always)]
fn no_worse_than<S: Simd>(simd: S, earlier: &HalfPlane<S>, plane: &HalfPlane<S>) -> HalfPlane<S> {
    let normal = earlier.normal - plane.normal;
    let length2 = normal.dot(normal);
    let scale = Floats::splat(simd, 1.0) / (length2 + TINY * TINY).sqrt();
    HalfPlane { normal: normal * scale, offset: (earlier.offset - plane.offset) * scale }
        .masked(length2.simd_gt(TINY))
}

/// The point of the plane's edge that is `along` from its point nearest the origin.
#[inline(always)]
fn point_on<S: Simd>(plane: &HalfPlane<S>, along: Floats<S>) -> Vectors<S> {
    plane.normal * plane.offset + plane.normal.perp() * along
}

/// The interval of a plane's edge that the top speed and other planes allow.
struct Interval<S: Simd> {
    low: Floats<S>,
    high: Floats<S>,
    exists: Mask<S>,
}

impl<S: Simd> Interval<S> {
    #[inline(always)]
    fn new(simd: S, plane: &HalfPlane<S>, others: &[HalfPlane<S>], max_speed: Floats<S>) -> Self {
        let half_chord2 = max_speed * max_speed - plane.offset * plane.offset;
        let mut high = max(half_chord2, Floats::splat(simd, 0.0)).sqrt();
        let mut low = -high;
        let foot = plane.normal * plane.offset;
        for other in others {
            let slope = plane.normal.perp_dot(other.normal);
            let slope = slope.abs().simd_lt(PARALLEL).select(Floats::splat(simd, PARALLEL), slope);
            let crossing = other.violation(foot) / slope;
            let rising = slope.simd_gt(0.0);
            low = max_in(rising, crossing, low);
            high = min_in(!rising, crossing, high);
        }
        Self { low, high, exists: half_chord2.simd_ge(0.0) & low.simd_le(high) }
    }
}
