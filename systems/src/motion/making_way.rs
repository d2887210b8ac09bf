//! How agents make way for one another.
//!
//! An agent that is held up *presses*, and those in its way that go after it *yield*. They inherit its rank and press
//! in turn (priority inheritance), so room is made from the far end of a passage or a crowd.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::AvoidanceContext;
use super::avoidance_record::report_flags::{CONTESTED, MEETS_STANDING, PILED, SQUEEZED};
use super::body_record::body_flags::{DRIVES, HOLDS, PRESSES, RESTS, SLEEPS, YIELDS};
use super::body_record::own_flags::AT_HEAP;
use super::body_record::{Field, UNIT};
use super::half_planes::{HalfPlane, NO_LIMIT, NeighbourPair};
use super::neighbourhood::{ClusterAgents, Neighbourhood};
use super::right_of_way::{HOPS, PRIORITY_SHIFT, WEDGED_SECONDS};
use super::streams::ONCOMING;
use crate::math::lanes::{Flags, Floats, Mask, Vectors, Words, max, min, or_zero, pick};
use crate::math::{LANES, set_bits};

/// What a rank loses with each agent that inherits it, besides its hops: 10 cm.
const HOP_COST: u32 = 5 * (HOPS + 1);
/// The hops that a rank loses in an agent with nowhere to go, so that a push soon dies away in a standing crowd.
const IDLE_HOPS: u32 = 12;
/// The seconds ahead for which an agent makes way for one that approaches.
const WARNING_SECONDS: f32 = 0.6;
/// The stalled seconds from which an agent asks whether those that it waits for get anywhere.
const WAITING_SECONDS: f32 = 0.15;
/// The stalled seconds from which even those who queue with an agent make way for it.
const URGENT_SECONDS: f32 = 0.7;
/// Bodies at rest part to this fraction of their combined radius.
const REST_DISTANCE: f32 = 0.99;
/// The least step, in its radii, that a body at rest takes to part. Without it a packed crowd would creep for minutes.
const STATIC_FRICTION: f32 = 0.008;
/// Bodies closer than this fraction of their combined radius were put there: the gap rule would prevent it.
const PILED_DISTANCE: f32 = 0.8;

/// What a cluster's agents learn from the neighbours that are close to them.
pub(super) struct Encounters<S: Simd> {
    /// The highest rank that each inherits.
    pub(super) rank: Words<S>,
    /// The way that each is asked to go, of a length up to 1.
    pub(super) push: Vectors<S>,
    /// See [`AvoidanceOutput::report`](super::AvoidanceOutput::report).
    pub(super) report: Words<S>,
}

#[inline(always)]
fn wake<S: Simd>(context: &AvoidanceContext<'_>, indices: &[u32; LANES], lanes: Mask<S>) {
    set_bits(lanes.to_bitmask()).for_each(|lane| context.records[indices[lane] as usize].wake());
}

/// An agent at rest avoids nobody. It only parts from those that it overlaps, unless their priority is lower.
/// Returns the metres by which each must move, and the flags for its report.
#[inline(always)]
pub(super) fn part_at_rest<S: Simd>(
    simd: S,
    context: &AvoidanceContext<'_>,
    agents: &ClusterAgents<'_, S>,
    neighbourhood: &mut Neighbourhood<'_, S>,
) -> (Vectors<S>, Words<S>) {
    let (own, mut parting, mut report) =
        (&agents.stance, Vectors::zero(simd), Words::splat(simd, 0));
    let rests = own.has(RESTS);
    if !rests.any_true() {
        return (parting, report);
    }
    let is_moving = agents.velocity.dot(agents.velocity).simd_gt(0.0);
    for (pair, indices) in neighbourhood.pairs.iter_mut().zip(neighbourhood.list.iter()) {
        pair.responsibility = or_zero(!rests, pair.responsibility);
        let is_above = (own.rank >> PRIORITY_SHIFT).simd_gt(pair.stance.rank >> PRIORITY_SHIFT);
        let closeness = pair.combined_radius / pair.distance2.sqrt();
        let depth = closeness * REST_DISTANCE - 1.0;
        // A vehicle stirs only if it was put into another.
        let is_parked = own.has(DRIVES) & closeness.simd_lt(1.0 / 0.9);
        let parts = rests & pair.is_visible & depth.simd_gt(0.0) & !is_above & !is_parked;
        parting = (parting - pair.offset * (depth * 0.5)).where_else(parts, parting);
        report = report.with(PILED, parts & closeness.simd_gt(1.0 / PILED_DISTANCE));
        let is_felt = is_moving | pair.is_gap_below(Floats::splat(simd, 0.0));
        wake(context, indices, parts & is_felt & pair.stance.has(SLEEPS));
    }
    let is_squeezed = parting.length().simd_gt(agents.radius * STATIC_FRICTION);
    (parting.where_else(is_squeezed, Vectors::zero(simd)), report.with(SQUEEZED, is_squeezed))
}

/// Finds whom each agent must make way for and whom it waits for, and wakes the sleepers in its way.
#[simd]
pub(super) fn encounter<S: Simd>(
    simd: S,
    context: &AvoidanceContext<'_>,
    agents: &ClusterAgents<'_, S>,
    neighbourhood: &mut Neighbourhood<'_, S>,
    walls: &[HalfPlane<S>],
) -> Encounters<S> {
    let (own, zero, none) = (&agents.stance, Floats::splat(simd, 0.0), Words::splat(simd, 0));
    let (presses, intent) = (own.has(PRESSES), own.intent() * (1.0 / UNIT));
    let is_waiting = agents.stalled().simd_gt(WAITING_SECONDS);
    let is_walled = match walls.first() {
        Some(wall) => wall.offset.simd_gt(NO_LIMIT),
        None => Mask::splat(simd, false),
    };

    // Few pairs matter. Their rows are picked without branches, which would often be mispredicted.
    let minded = (none + (RESTS | HOLDS)).with(YIELDS, presses);
    let sight = agents.radius * 4.0 + agents.velocity.length() * WARNING_SECONDS;
    neighbourhood.met.clear();
    let (met, mut count) = (neighbourhood.met.push_slots(neighbourhood.pairs.len()), 0);
    for (row, pair) in neighbourhood.pairs.iter().enumerate() {
        let (seen, beside) = (pair.combined_radius + sight, pair.combined_radius + agents.radius);
        let is_minded = (is_waiting | (pair.stance.flags & minded).has(!0))
            & pair.distance2.simd_lt(seen * seen);
        let approach = max((pair.relative_velocity - agents.velocity).dot(pair.offset), zero);
        let is_near = pair.distance2.simd_lt(beside * beside + approach * (2.0 * WARNING_SECONDS));
        let lanes = pair.is_visible & (is_minded | pair.stance.has(PRESSES) & is_near);
        met[count] = (row, lanes);
        count += usize::from(lanes.any_true());
    }

    let mut found = Encounters { rank: none, push: Vectors::zero(simd), report: none };
    let mut stall = none + Field::STALL.mask();
    for &(row, lanes) in &met[..count] {
        let (pair, indices) = (&neighbourhood.pairs[row], &neighbourhood.list[row]);
        let (other, radii, distance) = (&pair.stance, pair.combined_radius, pair.distance2.sqrt());
        let (toward, gap) = (pair.offset * ((zero + 1.0) / distance), distance - radii);
        let (smaller_radius, ahead) =
            (min(agents.radius, radii - agents.radius), toward.dot(intent));
        let reach = smaller_radius * 4.0 + max(agents.velocity.dot(toward), zero) * WARNING_SECONDS;
        let is_ahead =
            lanes & gap.simd_lt(reach) & (ahead.simd_gt(0.05) | own.has(RESTS) & presses);
        found.report = (found.report.with(MEETS_STANDING, is_ahead & other.has(RESTS | HOLDS)))
            .with(CONTESTED, is_ahead & presses & !pair.goes_after & other.has(YIELDS));
        let is_outranked = other.rank.cast_signed().simd_gt(own.rank.cast_signed());
        wake(context, indices, is_ahead & presses & other.has(SLEEPS) & !is_outranked);

        // Nobody waits for one that pushes from behind, whose fidgeting would hide a deadlock.
        let waits = lanes
            & is_waiting
            & pair.goes_after
            & gap.simd_lt(radii * 0.6)
            & !(other.has(RESTS | HOLDS) | ahead.simd_lt(-0.2) & other.has(PRESSES | YIELDS));
        stall = waits.select(stall.min(other.flags & Field::STALL.mask()), stall);
        found.make_way(
            agents,
            pair,
            (toward, gap, smaller_radius),
            [lanes, is_outranked, is_walled],
        );
    }
    found.push = along_walls(agents, found.push, walls, is_walled);
    // One step more, so that agents who wait for each other in a ring do stall.
    found.report |= Field::STALL.bits(Field::STALL.get(stall) + 1.0 / Field::STALL.steps);
    found
}

impl<S: Simd> Encounters<S> {
    /// Adds the rank and the push of a neighbour that presses on the agent.
    #[inline(always)]
    fn make_way(
        &mut self,
        agents: &ClusterAgents<'_, S>,
        pair: &NeighbourPair<S>,
        (toward, gap, smaller_radius): (Vectors<S>, Floats<S>, Floats<S>),
        [lanes, is_outranked, is_walled]: [Mask<S>; 3],
    ) {
        let (own, other, zero) = (&agents.stance, &pair.stance, Floats::splat(gap.token(), 0.0));
        let approach =
            or_zero(!other.has(YIELDS), (pair.relative_velocity - agents.velocity).dot(toward));
        let reach = smaller_radius * 2.4 + max(approach, zero) * WARNING_SECONDS;
        // How far the agent is to the left of the other's way, and how deep in it. One that is wedged may need room
        // at its sides too.
        let (heading, stalled) = (other.intent() * (1.0 / UNIT), Field::STALL.get(other.flags));
        let (left, is_wedged) = (pair.offset.perp_dot(heading), stalled.simd_gt(WEDGED_SECONDS));
        let depth = is_wedged
            .select(zero + 1.0, (pair.combined_radius - left.abs()) / (smaller_radius * 0.35));
        let is_in_way = lanes
            & other.has(PRESSES)
            & gap.simd_lt(reach)
            & depth.simd_gt(0.0)
            & heading.dot(toward).simd_lt(pick(is_wedged, 0.5, -0.1));

        let is_idle = (agents.course.dot(agents.course).simd_eq(0.0) | agents.flags.has(AT_HEAP))
            & !is_wedged;
        let hops = is_idle.select(zero.to_bits() + IDLE_HOPS, zero.to_bits() + 1);
        let inherits = is_in_way & is_outranked & (other.rank & HOPS).simd_ge(hops);
        self.rank = inherits.select(self.rank.max(other.rank - HOP_COST - hops), self.rank);

        // In a queue that moves it is enough to wait, and in the open to step round.
        let is_cramped = is_walled | (own.flags | other.flags).has(DRIVES);
        let is_head_on = is_cramped & agents.course.dot(heading).simd_lt(ONCOMING * UNIT);
        let is_urgent = (is_head_on | own.has(YIELDS)) & !pair.follows
            | own.has(RESTS)
            | stalled.simd_gt(URGENT_SECONDS)
            | !pair.is_peer;
        let yields = other.has(YIELDS) & inherits
            | !other.has(YIELDS) & is_in_way & pair.goes_after & is_urgent;
        // From straight ahead it steps to its own right, as oncoming agents do.
        let sideways = pick(left.simd_gt(pair.combined_radius * -0.1), 0.35, -0.35);
        let weight = min(
            min(depth, (reach - gap) / reach * 3.0),
            pick(is_idle & other.has(YIELDS), 0.4, 1.0),
        );
        let away = heading.perp() * sideways + heading * 0.3 - toward;
        self.push = (self.push + away * weight).where_else(yields, self.push);
    }
}

/// The `push`, of a length up to 1, turned so that walls leave room to follow it. In a corner that is a sharp turn,
/// which the agent keeps to unless it is wedged.
#[inline(always)]
fn along_walls<S: Simd>(
    agents: &ClusterAgents<'_, S>,
    push: Vectors<S>,
    walls: &[HalfPlane<S>],
    is_walled: Mask<S>,
) -> Vectors<S> {
    let (urge, zero) = (push.length(), Floats::splat(push.x.token(), 0.0));
    let unturned = push * ((zero + 1.0) / max(urge, zero + 1.0));
    let turns = is_walled & urge.simd_gt(0.0);
    if !turns.any_true() {
        return unturned;
    }
    let keeps_on = agents.stance.has(YIELDS) & agents.stalled().simd_lt(WEDGED_SECONDS);
    let (straight, before) =
        (push.normalize_or_zero(), agents.stance.intent() * pick(keeps_on, 0.4 / UNIT, 0.0));
    let (mut best, mut best_score) = (straight, zero + 0.05);
    for (direction, weight) in
        [(straight, 1.0), (straight.perp(), 0.45), (straight.perp() * -1.0, 0.45)]
    {
        let mut velocity = direction * agents.max_speed;
        for wall in walls.iter().chain(walls) {
            velocity = wall.project(velocity);
        }
        let score = (velocity.length() * weight + velocity.dot(before)) / agents.max_speed;
        best = velocity.where_else(score.simd_gt(best_score), best);
        best_score = score.simd_gt(best_score).select(score, best_score);
    }
    (best.normalize_or_zero() * min(urge, zero + 1.0)).where_else(turns, unturned)
}
