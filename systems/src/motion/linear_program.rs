//! Sixteen small linear programs, solved side by side.
//!
//! The textbook method visits the constraints in a fixed order, and with sixteen lanes nearly every
//! constraint is violated in some lane. Here each lane takes its own most violated constraint in each round,
//! so a cluster needs only as many rounds as its hardest lane: mostly one or two. Lanes never affect each other's
//! result.

use bumpalo::Bump;
use fearless_simd::prelude::*;

use super::half_planes::HalfPlane;
use crate::math::lanes::{Floats, Mask, Vectors, max, max_in, min, min_in};

/// Violations up to this fraction of the top speed are rounding error.
const TOLERANCE: f32 = 1e-5;
/// The sine of the angle below which two constraints count as parallel.
const PARALLEL: f32 = 1e-6;
/// Each round adds the most violated constraint, which converges geometrically. Only rounding error could
/// keep a lane going for this many rounds, and the lane then counts as infeasible.
const MAX_ROUNDS: usize = 32;

/// Solves 2D linear programs. It holds only reusable buffers.
pub(super) struct Solver<'a, S: Simd> {
    working_set: &'a mut [HalfPlane<S>; MAX_ROUNDS],
}

impl<'a, S: Simd> Solver<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, arena: &'a Bump) -> Self {
        let unconstrained = HalfPlane::unconstrained(simd);
        Self { working_set: arena.alloc_with(|| [unconstrained; MAX_ROUNDS]) }
    }

    /// For the lanes of `active`: the velocity nearest `target`, itself within `max_speed`, that
    /// obeys all `planes`. Also returns the lanes that have no such velocity.
    #[inline(always)]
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
            let (plane, violation) = most_violated(planes, velocity);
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
        (velocity, infeasible | active)
    }
}

/// Each lane's most violated plane, or the first of equals, and the violation.
#[inline(always)]
fn most_violated<S: Simd>(
    planes: &[HalfPlane<S>],
    velocity: Vectors<S>,
) -> (HalfPlane<S>, Floats<S>) {
    let mut found = HalfPlane::unconstrained(velocity.x.token());
    let mut worst = found.offset * 0.5;
    for plane in planes {
        let violation = plane.violation(velocity);
        let is_worse = violation.simd_gt(worst);
        // This value is only compared, so the sign of a zero cannot matter, and the plain maximum has less latency.
        worst = violation.max(worst);
        found.normal = plane.normal.where_else(is_worse, found.normal);
        found.offset = is_worse.select(plane.offset, found.offset);
    }
    (found, worst)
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

#[cfg(test)]
mod tests {
    use glam::IVec2;

    use super::*;
    use crate::math::lanes::dispatch;
    use crate::math::{InstructionSet, LANES, Random, Vec2};

    #[test]
    fn solutions_match_a_search_of_the_whole_disc() {
        let (random, arena) = (&mut Random::keyed(0, [5]), Bump::new());
        let lattice =
            (-60..=60).flat_map(|x| (-60..=60).map(move |y| IVec2::new(x, y).as_vec2() / 60.0));
        let disc: Vec<Vec2> = lattice.filter(|velocity| velocity.length() <= 1.0).collect();
        let mut counts = [0; 2];
        dispatch!(InstructionSet::baseline(), simd => for _ in 0..40 {
            let (mut planes, mut target) = ([HalfPlane::unconstrained(simd); 10], Vectors::zero(simd));
            for lane in 0..LANES {
                target.set(lane, random.direction() * random.unit());
                for plane in &mut planes {
                    plane.normal.set(lane, random.direction());
                    plane.offset[lane] = random.between(-0.9, 0.3);
                }
            }
            let (one, all) = (Floats::splat(simd, 1.0), Mask::splat(simd, true));
            let (found, infeasible) = Solver::new(simd, &arena).nearest_allowed(simd, &planes, target, one, all);
            for lane in 0..LANES {
                let worst = |v: Vec2| planes.iter().map(|p| p.offset[lane] - p.normal.get(lane).dot(v)).fold(f32::MIN, f32::max);
                let (found, target, fails) = (found.get(lane), target.get(lane), infeasible.test(lane));
                assert!(fails || worst(found) < 1e-4 && found.length() < 1.0001);
                let is_better = |v: &&Vec2| fails || v.distance(target) < found.distance(target) - 1e-4;
                assert!(disc.iter().filter(is_better).all(|&v| worst(v) > 0.0));
                counts[usize::from(fails)] += 1;
            }
        });
        assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
    }
}
