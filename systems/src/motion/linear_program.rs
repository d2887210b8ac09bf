//! Sixteen small linear programs, solved side by side.
//!
//! The textbook method walks the constraints in a fixed order, and with sixteen lanes nearly every
//! one is violated by somebody. Here each lane takes its own worst constraint in each round, so a
//! cluster needs only as many rounds as its hardest lane: about four. Lanes never affect each
//! other's result.

use bumpalo::Bump;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::half_planes::{HalfPlane, NO_LIMIT, TINY};
use crate::math::LANES;
use crate::math::lanes::{Floats, Mask, Vectors, max, max_in, min, min_in};
use crate::stack::Stack;

/// Violations up to this share of the top speed are rounding error.
pub(super) const TOLERANCE: f32 = 1e-5;
/// Where no velocity is safe, one whose violation is within this share of the least will do.
pub(super) const NEAR_ENOUGH: f32 = 0.02;
/// The sine of the angle below which two constraints count as parallel.
pub(super) const PARALLEL: f32 = 1e-6;
/// Each round adds a constraint that cuts deepest, which closes in on the answer geometrically.
/// Only rounding error could keep a lane going this long, and it then counts as infeasible.
pub(super) const MAX_ROUNDS: usize = 32;

/// Buffers for the constraints that a solve has taken up.
pub(super) struct Solver<'a, S: Simd> {
    taken: &'a mut [HalfPlane<S>; MAX_ROUNDS],
    projected: Stack<'a, HalfPlane<S>>,
    worst: Worst,
}

impl<'a, S: Simd> Solver<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, arena: &'a Bump) -> Self {
        let blank = HalfPlane::everything(simd);
        Self {
            taken: arena.alloc_with(|| [blank; MAX_ROUNDS]),
            projected: Stack::new(arena, blank),
            worst: Worst([[0.0; LANES]; 4]),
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
            self.worst.find(simd, planes, velocity, active);
            let (plane, violation) = self.worst.get(simd);
            active &= violation.simd_gt(max_speed * TOLERANCE);
            if !active.any_true() {
                return (velocity, infeasible);
            }
            let span = Span::of(simd, &plane, &self.taken[..round], max_speed);
            let along = min(max(plane.normal.perp_dot(target), span.low), span.high);
            infeasible |= active & !span.exists;
            active &= span.exists;
            velocity = point_on(&plane, along).where_else(active, velocity);
            self.taken[round] = plane;
        }
        self.worst.find(simd, planes, velocity, active);
        (velocity, infeasible | active)
    }

    /// For the lanes of `active`: the velocity that obeys the `hard` planes and whose worst
    /// violation of the `soft` ones is least. It goes on from the `velocity` at which the last
    /// [`Self::nearest_allowed`] found these planes infeasible.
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
        let projected = self.projected.add(hard.len() + MAX_ROUNDS);
        projected.iter_mut().zip(hard).for_each(|(limit, wall)| *limit = *wall);
        for round in 0..MAX_ROUNDS {
            // Without hard planes, the first is the one that it failed on.
            if round > 0 || !hard.is_empty() {
                self.worst.find(simd, soft, velocity, active);
            }
            let (plane, violation) = self.worst.get(simd);
            active &= violation.simd_gt(depth + max_speed * NEAR_ENOUGH);
            if !active.any_true() {
                break;
            }
            // Go as far into `plane` as possible while it remains the worst of those taken.
            let projected = &mut projected[..hard.len() + round];
            for (limit, earlier) in projected[hard.len()..].iter_mut().zip(&*self.taken) {
                *limit = no_worse_than(simd, earlier, &plane);
            }
            let mut best = plane.normal * max_speed;
            for (index, limit) in projected.iter().enumerate() {
                let broken = active & limit.violation(best).simd_gt(tolerance);
                if broken.any_true() {
                    let span = Span::of(simd, limit, &projected[..index], max_speed);
                    let forward = limit.normal.perp_dot(plane.normal).simd_gt(0.0);
                    best = point_on(limit, forward.select(span.high, span.low))
                        .where_else(broken, best);
                    // Only rounding error empties a span here; the lane keeps what it has.
                    active &= span.exists | !broken;
                }
            }
            velocity = best.where_else(active, velocity);
            depth = plane.violation(velocity);
            self.taken[round] = plane;
        }
        velocity
    }
}

/// Each lane's first most violated plane: its normal, its offset and the violation.
#[repr(align(64))]
struct Worst([[f32; LANES]; 4]);

impl Worst {
    /// Finds it for the lanes of `active`. The others keep theirs if their velocity and planes are the same.
    #[inline(always)]
    fn find<S: Simd>(
        &mut self,
        simd: S,
        planes: &[HalfPlane<S>],
        velocity: Vectors<S>,
        active: Mask<S>,
    ) {
        let (width, blank) = (S::f32s::LEN, HalfPlane::everything(simd));
        let (head, rest) = planes.split_first().unwrap_or((&blank, planes));
        // One hardware register at a time, since in later rounds most have no lane left.
        for first in (0..LANES).step_by(width) {
            if width < LANES && (active.to_bitmask() >> first) & ((1 << width) - 1) == 0 {
                continue;
            }
            let part =
                |all: &Floats<S>| S::f32s::from_slice(simd, &all.as_slice()[first..][..width]);
            let (along_x, along_y) = (part(&velocity.x), part(&velocity.y));
            let (mut x, mut y) = (part(&head.normal.x), part(&head.normal.y));
            let mut offset = part(&head.offset);
            let mut worst = (offset - (x * along_x + y * along_y)).max(NO_LIMIT / 2.0);
            for plane in rest {
                let new = [part(&plane.normal.x), part(&plane.normal.y), part(&plane.offset)];
                let violation = new[2] - (new[0] * along_x + new[1] * along_y);
                let worse = violation.simd_gt(worst);
                // Only compared, so the sign of a zero cannot matter; the plain maximum has less latency.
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
        .only_in(length2.simd_gt(TINY))
}

/// The point of the plane's edge that is `along` from its point nearest the origin.
#[inline(always)]
fn point_on<S: Simd>(plane: &HalfPlane<S>, along: Floats<S>) -> Vectors<S> {
    plane.normal * plane.offset + plane.normal.perp() * along
}

/// The part of a plane's edge that the top speed and other planes allow.
struct Span<S: Simd> {
    low: Floats<S>,
    high: Floats<S>,
    exists: Mask<S>,
}

impl<S: Simd> Span<S> {
    #[inline(always)]
    fn of(simd: S, plane: &HalfPlane<S>, others: &[HalfPlane<S>], max_speed: Floats<S>) -> Self {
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
