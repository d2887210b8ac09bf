//! The agents of one cluster and their neighbours, lane by lane.

use bumpalo::Bump;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;

use super::body_record::body_flags::PRESSES;
use super::body_record::{BodyLanes, Field, Stance};
use super::half_planes::{
    CONTACT_STEPS, HARD_CORE, HalfPlane, NeighbourPair, TINY, separation_offset,
};
use super::right_of_way::{KINEMATIC_RANK, LINK_RANK, PRIORITY_SHIFT};
use super::{AvoidanceContext, MultilevelWalls};
use crate::arena_stack::ArenaStack;
use crate::math::lanes::{Flags, Floats, Mask, Vectors, Words, max, max_in, min, pick};
use crate::math::{LANES, set_bits};
use crate::nav::Footing;
use crate::spatial::occluders::{Occluder, Occluders};
use crate::spatial::{Cluster, CollisionFilter, NeighbourList, Sighting, Walls};

/// A body this many of an agent's radii from its hard core is a neighbour, however many others are nearer.
const CLOSE_RADII: f32 = 0.7;
/// If a cluster's box covers more wall cells than this, walls are listed for smaller groups of its lanes.
const MAX_WALL_CELLS: f32 = 200.0;

/// The agents of one cluster, loaded into lanes.
#[derive(Clone, Copy)]
pub(super) struct ClusterAgents<'a, S: Simd> {
    pub(super) cluster: &'a Cluster,
    pub(super) position: Vectors<S>,
    pub(super) velocity: Vectors<S>,
    pub(super) radius: Floats<S>,
    pub(super) max_speed: Floats<S>,
    pub(super) stance: Stance<S>,
    /// Their [`body_flags`](super::body_flags) and [`own_flags`](super::own_flags).
    pub(super) flags: Words<S>,
    /// The stance's course, unpacked.
    pub(super) course: Vectors<S>,
    /// The lanes that avoidance moves.
    pub(super) moving: Mask<S>,
    /// Those lanes, and the kinematic bodies that need others to make way.
    pub(super) active: Mask<S>,
}

impl<S: Simd> ClusterAgents<'_, S> {
    #[inline(always)]
    pub(super) fn grid_index(&self, lane: usize) -> usize {
        self.cluster.grid_index[lane % LANES] as usize
    }

    /// The seconds for which each has made no headway.
    #[inline(always)]
    pub(super) fn stalled(&self) -> Floats<S> {
        Field::STALL.get(self.stance.flags)
    }

    /// The moving lanes that have `flag`.
    #[inline(always)]
    pub(super) fn with_flag(&self, flag: u32) -> Mask<S> {
        self.moving & self.flags.has(flag)
    }
}

/// The neighbours of one cluster's agents.
pub(super) struct Neighbourhood<'a, S: Simd> {
    /// The nearest neighbours, and then all others that are close.
    pub(super) pairs: ArenaStack<'a, NeighbourPair<S>>,
    /// The flags that any of each lane's neighbours has.
    pub(super) flags: Words<S>,
    /// Room for the rows in which some agents meet, each with those lanes.
    pub(super) met: ArenaStack<'a, (usize, Mask<S>)>,
    /// The buffers of [`Self::find_close`].
    close: ArenaStack<'a, Sighting>,
    close_rows: ArenaStack<'a, [u32; LANES]>,
    occluders: Occluders<'a>,
}

impl<'a, S: Simd> Neighbourhood<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, arena: &'a Bump) -> Self {
        Self {
            flags: Words::splat(simd, 0),
            pairs: ArenaStack::new(arena, NeighbourPair::empty(simd)),
            met: ArenaStack::new(arena, (0, Mask::splat(simd, false))),
            close: ArenaStack::new(arena, Sighting::default()),
            close_rows: ArenaStack::new(arena, [0; LANES]),
            occluders: Occluders::new(arena),
        }
    }

    /// Pairs each lane with its nearest neighbours, and with the others on its `list` that are close in this step.
    #[inline(always)]
    pub(super) fn gather(
        &mut self,
        simd: S,
        context: &AvoidanceContext<'_>,
        agents: &ClusterAgents<'_, S>,
        list: NeighbourList<'_>,
        dt: f32,
    ) {
        let own = Words::load_array_ref(simd, &agents.cluster.grid_index);
        self.find_close(simd, context, agents, list.others, dt);
        let (mut is_coincident, mut flags) = (Mask::splat(simd, false), Words::splat(simd, 0));
        self.pairs.clear();
        for rows in [list.nearest, &self.close_rows] {
            for (pair, indices) in self.pairs.push_slots(rows.len()).iter_mut().zip(rows) {
                let other = BodyLanes::gather(simd, context.bodies, indices);
                pair.other = Words::load_array_ref(simd, indices);
                pair.offset = other.position - agents.position;
                pair.distance2 = pair.offset.dot(pair.offset);
                pair.relative_velocity = agents.velocity - other.velocity;
                pair.combined_radius = agents.radius + other.signed_radius.abs();
                pair.gap_share = pick(other.signed_radius.simd_lt(0.0), 1.0, 0.5);
                pair.stance = other.stance;
                pair.is_listed = agents.active & !pair.other.simd_eq(own);
                pair.is_visible = pair.is_listed;
                pair.take_root();
                is_coincident |= pair.distance2.simd_lt(TINY) & pair.is_listed;
                flags |= other.stance.flags;
            }
        }
        self.flags = flags;
        if is_coincident.any_true() {
            self.separate_coincident(context, agents, is_coincident.to_bitmask());
        }
    }

    /// Makes rows, by id, of the `others` that are near enough to press on an agent or for the gap rule to apply.
    #[inline(always)]
    fn find_close(
        &mut self,
        simd: S,
        context: &AvoidanceContext<'_>,
        agents: &ClusterAgents<'_, S>,
        others: &[Sighting],
        dt: f32,
    ) {
        self.close_rows.clear();
        if others.is_empty() {
            return;
        }
        // The gap rule reaches further behind an agent, where part of the gap may be shifted to one who follows.
        let centre = agents.position - agents.velocity * dt;
        let gap = max(agents.max_speed * (0.5 * CONTACT_STEPS * dt), agents.radius * CLOSE_RADII);
        let reach = agents.radius * HARD_CORE + gap + agents.velocity.length() * dt;
        // Those who make way for a kinematic body or a higher priority need more warning than that.
        let reach = (agents.active & !agents.moving).select(reach + 2.0 * context.leeway, reach);
        let highest_peer = (agents.stance.rank | ((1 << PRIORITY_SHIFT) - 1))
            .min(Words::splat(simd, KINEMATIC_RANK - 1));
        self.close.clear();
        let (close, mut count) = (self.close.push_slots(others.len()), 0);
        for &Sighting { grid_index, lanes } in others {
            let body = &context.bodies[grid_index as usize];
            let offset = Vectors::splat(simd, body.position) - centre;
            let reach = reach + Floats::splat(simd, body.signed_radius).abs();
            let mut is_close = offset.dot(offset).simd_lt(reach * reach);
            if body.rank >> PRIORITY_SHIFT != 0 && body.flags & PRESSES != 0 {
                is_close |= highest_peer.simd_lt(body.rank);
            }
            let lanes = lanes & is_close.to_bitmask() as u16;
            close[count] = Sighting { grid_index, lanes };
            count += usize::from(lanes != 0);
        }
        let (close, mut counts) = (&mut close[..count], [0; LANES]);
        let (mut once, mut twice) = (0, 0);
        close
            .iter()
            .for_each(|other| (once, twice) = (once | other.lanes, twice | once & other.lanes));
        if twice != 0 {
            close.sort_unstable_by_key(|other| context.records[other.grid_index as usize].id());
        }
        for &Sighting { grid_index, lanes } in &*close {
            for lane in set_bits(u64::from(lanes)) {
                if counts[lane] == self.close_rows.len() {
                    self.close_rows.push(agents.cluster.grid_index);
                }
                self.close_rows[counts[lane]][lane] = grid_index;
                counts[lane] += 1;
            }
        }
    }

    /// Replaces the zero offsets in `lanes`, where two agents have the same position.
    #[cold]
    fn separate_coincident(
        &mut self,
        context: &AvoidanceContext<'_>,
        agents: &ClusterAgents<'_, S>,
        lanes: u64,
    ) {
        for pair in &mut *self.pairs {
            for lane in set_bits(lanes) {
                if pair.distance2[lane] < TINY && pair.is_listed.test(lane) {
                    let other = context.records[pair.other[lane] as usize].id();
                    let offset = separation_offset(agents.cluster.id[lane], other);
                    pair.offset.set(lane, offset);
                    pair.distance2[lane] = offset.length_squared();
                }
            }
            pair.take_root();
        }
    }

    /// Marks the neighbours that are behind one of `walls` as not visible. Returns the lanes that may have a
    /// wall within `wall_reach`.
    #[simd]
    pub(super) fn cull_behind_flat_walls(
        &mut self,
        simd: S,
        walls: &Walls,
        agents: &ClusterAgents<'_, S>,
        wall_reach: Floats<S>,
    ) -> u64 {
        let (Vectors { x, y }, mut farthest2) = (agents.position, Floats::splat(simd, 0.0));
        for pair in &*self.pairs {
            farthest2 = max_in(pair.is_listed, pair.distance2, farthest2);
        }
        let (reach, has_any) = (farthest2.sqrt() * 1.001, farthest2.simd_gt(0.0));
        let (widest, mut may_be_near) = (reach.max(wall_reach), 0);
        self.occluders.clear();
        let bounds = (
            Vec2::new((x - widest).reduce_min(), (y - widest).reduce_min()),
            Vec2::new((x + widest).reduce_max(), (y + widest).reduce_max()),
        );
        if walls.cells_covered(bounds.1 - bounds.0) <= MAX_WALL_CELLS {
            self.occluders.add(walls, bounds.0, bounds.1);
        } else {
            for lane in 0..LANES {
                may_be_near |=
                    u64::from(walls.may_be_near(agents.position.get(lane), wall_reach[lane]))
                        << lane;
            }
            // Lanes are sorted by x, so in a sparse crowd the agents of one tight group are in adjacent lanes.
            let mut group: Option<(Vec2, Vec2)> = None;
            for lane in set_bits(has_any.to_bitmask()) {
                let (low, high) = (
                    agents.position.get(lane) - reach[lane],
                    agents.position.get(lane) + reach[lane],
                );
                let before =
                    group.take_if(|group| low.cmpgt(group.1).any() || high.cmplt(group.0).any());
                before.into_iter().for_each(|(low, high)| self.occluders.add(walls, low, high));
                group =
                    Some(group.map_or((low, high), |group| (group.0.min(low), group.1.max(high))));
            }
            group.into_iter().for_each(|(low, high)| self.occluders.add(walls, low, high));
        }
        for &id in self.occluders.wall_ids() {
            let occluder = Occluder::new(simd, walls, id, agents.position);
            may_be_near |= occluder.may_be_within(wall_reach).to_bitmask();
            if occluder.distance_squared.simd_lt(reach * reach).any_true() {
                for pair in &mut *self.pairs {
                    pair.is_visible &=
                        !occluder.hides(pair.offset, pair.distance2) | is_on_link(agents, pair);
                }
            }
        }
        may_be_near
    }

    /// Marks hidden neighbours on a map with heights. A line test costs more there, so it is made only for a
    /// neighbour that lies beyond one of the lane's nearby `walls`.
    #[inline(always)]
    pub(super) fn cull_behind_multilevel_walls(
        &mut self,
        (walls, wall_horizon): (&[HalfPlane<S>], f32),
        agents: &ClusterAgents<'_, S>,
        map: &MultilevelWalls<'_>,
        filter: CollisionFilter<'_>,
    ) {
        for rank in 0..self.pairs.len() {
            let (NeighbourPair { offset, is_visible, .. }, mut is_past) =
                (self.pairs[rank], Mask::splat(agents.radius.token(), false));
            for wall in walls {
                is_past |= wall.normal.dot(offset).simd_lt(
                    min(wall.offset, Floats::splat(agents.radius.token(), 0.0)) * wall_horizon
                        - agents.radius,
                );
            }
            // The mesh is eroded, so its corners would hide even a body that the agent touches.
            let is_touching = self.pairs[rank].is_gap_below(agents.radius * 0.5)
                | is_on_link(agents, &self.pairs[rank]);
            for lane in set_bits((is_past & is_visible & !is_touching).to_bitmask()) {
                let position = agents.position.get(lane);
                let [own, other] = [agents.grid_index(lane), self.pairs[rank].other[lane] as usize]
                    .map(|index| &filter.heights[index]);
                let from = Footing { polygon: own.polygon, ..position.extend(own.height).into() };
                // On a level, the lists already hold only those of one floor.
                let to = (position + offset.get(lane)).extend(if map.is_air {
                    other.height
                } else {
                    f32::NAN
                });
                self.pairs[rank].is_visible.set(lane, (map.is_clear)(from, to));
            }
        }
    }
}

/// Whether either of a pair is on a link. That leads through walls, so they hide nobody.
#[inline(always)]
fn is_on_link<S: Simd>(agents: &ClusterAgents<'_, S>, pair: &NeighbourPair<S>) -> Mask<S> {
    agents.stance.rank.max(pair.stance.rank).simd_eq(LINK_RANK)
}
