//! The agents of one cluster and their neighbours, lane by lane.

use bumpalo::Bump;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;

use super::avoidance_record::{HOLDS_GROUND, PRIORITY_MASK};
use super::half_planes::{HalfPlane, NeighbourPair, TINY, separation_offset};
use super::{AvoidanceContext, AvoidanceSettings, MultilevelWalls};
use crate::arena_stack::ArenaStack;
use crate::math::lanes::{Floats, Mask, Vectors, Words};
use crate::math::{LANES, set_bits};
use crate::spatial::candidates::Candidate;
use crate::spatial::nearest::NeighbourSearch;
use crate::spatial::occluders::{Occluder, Occluders};
use crate::spatial::{Cluster, CollisionFilter, MAX_NEIGHBOURS, Walls};

/// If a cluster's box covers more wall cells than this, walls are listed for smaller groups of its lanes.
const MAX_WALL_CELLS: f32 = 200.0;

/// The agents of one cluster, loaded into lanes.
#[derive(Clone, Copy)]
pub(super) struct ClusterAgents<'a, S: Simd> {
    pub(super) index: usize,
    pub(super) cluster: &'a Cluster,
    pub(super) position: Vectors<S>,
    pub(super) velocity: Vectors<S>,
    pub(super) radius: Floats<S>,
    pub(super) max_speed: Floats<S>,
    /// The flags of their avoidance inputs.
    pub(super) flags: Words<S>,
    /// The lanes that avoidance moves.
    pub(super) moving: Mask<S>,
}

impl<S: Simd> ClusterAgents<'_, S> {
    #[inline(always)]
    pub(super) fn grid_index(&self, lane: usize) -> usize {
        self.cluster.grid_index[lane % LANES] as usize
    }

    /// The moving lanes that have `flag`.
    #[inline(always)]
    pub(super) fn with_flag(&self, flag: u32) -> Mask<S> {
        self.moving & (self.flags & flag).simd_eq(flag)
    }

    /// The rank and flags from each agent's `NeighbourInfo`.
    #[inline(always)]
    pub(super) fn ranks_and_flags(
        &self,
        simd: S,
        context: &AvoidanceContext<'_>,
    ) -> (Words<S>, Words<S>) {
        let (mut ranks, mut flags) = ([0; LANES], [0; LANES]);
        for lane in 0..LANES {
            let info = context.records[self.grid_index(lane)].info;
            (ranks[lane], flags[lane]) = (info.rank.0, info.flags);
        }
        (Words::load_array(simd, ranks), Words::load_array(simd, flags))
    }
}

/// The neighbours of one cluster's agents. A neighbour's *rank* is its position in a lane's list, nearest first.
pub(super) struct Neighbourhood<'a, S: Simd> {
    pub(super) search: NeighbourSearch<'a, S>,
    /// One per rank of neighbour.
    pub(super) pairs: ArenaStack<'a, NeighbourPair<S>>,
    occluders: Occluders<'a>,
}

impl<'a, S: Simd> Neighbourhood<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, context: &AvoidanceContext<'a>, arena: &'a Bump) -> Self {
        Self {
            search: NeighbourSearch::new(simd, context.grid, context.filter, arena),
            pairs: ArenaStack::new(arena, NeighbourPair::empty(simd)),
            occluders: Occluders::new(arena),
        }
    }

    /// The lanes that have a neighbour of `rank`.
    #[inline(always)]
    pub(super) fn has_neighbour(&self, rank: usize) -> Mask<S> {
        self.search.count.cast_signed().simd_gt(rank as i32)
    }

    #[inline(always)]
    pub(super) fn grid_index(&self, rank: usize, lane: usize) -> usize {
        self.search.candidates.grid_index(self.search.ranked[rank][lane % LANES] as usize)
    }

    /// The nudge rank and flags of the neighbour at `rank`, in the given `lanes`. Other lanes are zero.
    #[inline(always)]
    pub(super) fn ranks_and_flags(
        &self,
        simd: S,
        context: &AvoidanceContext<'_>,
        rank: usize,
        lanes: Mask<S>,
    ) -> (Words<S>, Words<S>) {
        let (mut ranks, mut flags) = ([0; LANES], [0; LANES]);
        for lane in set_bits(lanes.to_bitmask()) {
            let info = context.records[self.grid_index(rank, lane)].info;
            (ranks[lane % LANES], flags[lane % LANES]) = (info.rank.0, info.flags);
        }
        (Words::load_array(simd, ranks), Words::load_array(simd, flags))
    }

    /// One lane's neighbours that are behind no wall, nearest first.
    #[inline(always)]
    pub(super) fn visible_neighbours(
        &self,
        lane: usize,
    ) -> impl Iterator<Item = Candidate> + Clone {
        let ranked = self.search.of_lane(lane).zip(&*self.pairs);
        ranked.filter(move |(_, pair)| pair.is_visible.test(lane)).map(|(other, _)| other)
    }

    /// Finds the neighbours whose edges are within `limit`. `hint` is a guess of the distance to the last.
    #[inline(always)]
    pub(super) fn find(
        &mut self,
        simd: S,
        context: &AvoidanceContext<'_>,
        settings: &AvoidanceSettings,
        agents: &ClusterAgents<'_, S>,
        (limit, hint): (Floats<S>, Floats<S>),
    ) {
        let (ClusterAgents { index, moving, .. }, neighbours) = (*agents, settings.neighbours);
        self.search.search(simd, context.grid, index, neighbours, moving, limit, hint);
        self.gather(simd, agents);
        if let Some(last) = self.pairs.get(neighbours - 1) {
            // If even the last neighbour is within a step, others may be too, and the gap rule needs them all.
            let (near, usual_count) =
                (last.combined_radius + agents.max_speed * settings.dt, self.search.count);
            let is_crowded = last.is_visible & last.distance2.simd_lt(near * near);
            if is_crowded.any_true() {
                // Three times as many neighbours are seldom more than twice as far away.
                let (grid, hint) =
                    (context.grid, (self.search.search_radius + agents.radius) * 2.0);
                self.search.search(simd, grid, index, MAX_NEIGHBOURS, moving, limit, hint);
                self.search.count = is_crowded.select(self.search.count, usual_count);
                self.gather(simd, agents);
            }
        }
    }

    /// Pairs each lane with its neighbour of each rank.
    #[simd]
    fn gather(&mut self, simd: S, agents: &ClusterAgents<'_, S>) {
        let NeighbourSearch { candidates, ranked, count, .. } = &self.search;
        let (ClusterAgents { position, velocity, radius, .. }, mut remaining) =
            (*agents, count.cast_signed());
        let mut is_coincident = Mask::splat(simd, false);
        self.pairs.clear();
        candidates.visit_bodies(
            simd,
            ranked,
            self.pairs.push_slots(count.reduce_max() as usize),
            #[inline(always)]
            |pair, [other_position, other_velocity], signed_radius| {
                let (offset, is_visible) = (other_position - position, remaining.simd_gt(0));
                let gap_share = signed_radius
                    .simd_lt(0.0)
                    .select(Floats::splat(simd, 1.0), Floats::splat(simd, 0.5));
                let (distance2, combined_radius) =
                    (offset.dot(offset), radius + signed_radius.abs());
                let relative_velocity = velocity - other_velocity;
                *pair = NeighbourPair {
                    offset,
                    distance2,
                    relative_velocity,
                    combined_radius,
                    gap_share,
                    responsibility: gap_share,
                    is_visible,
                };
                is_coincident |= distance2.simd_lt(TINY) & is_visible;
                remaining -= 1;
            },
        );
        if is_coincident.any_true() {
            self.separate_coincident(is_coincident.to_bitmask());
        }
    }

    /// Replaces the zero offsets in `lanes`, where two agents have the same position.
    #[cold]
    fn separate_coincident(&mut self, lanes: u64) {
        let NeighbourSearch { candidates, ranked, .. } = &self.search;
        for (pair, indices) in self.pairs.iter_mut().zip(ranked) {
            for lane in set_bits(lanes) {
                if pair.distance2[lane] < TINY && pair.is_visible.test(lane) {
                    let offset = separation_offset(
                        candidates.id(lane),
                        candidates.id(indices[lane] as usize),
                    );
                    pair.offset.set(lane, offset);
                    pair.distance2[lane] = offset.length_squared();
                }
            }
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
        [largest_radius, wall_reach]: [Floats<S>; 2],
    ) -> u64 {
        let (Vectors { x, y }, has_any) = (agents.position, self.has_neighbour(0));
        let reach =
            has_any.select(self.search.search_radius + largest_radius, Floats::splat(simd, 0.0));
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
                    pair.is_visible &= !occluder.hides(pair.offset, pair.distance2);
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
        walls: &[HalfPlane<S>],
        agents: &ClusterAgents<'_, S>,
        map: &MultilevelWalls<'_>,
        filter: CollisionFilter<'_>,
    ) {
        for rank in 0..self.pairs.len() {
            let (NeighbourPair { offset, is_visible, .. }, mut is_past) =
                (self.pairs[rank], Mask::splat(agents.radius.token(), false));
            for wall in walls {
                is_past |= wall.normal.dot(offset).simd_lt(-agents.radius);
            }
            for lane in set_bits((is_past & is_visible).to_bitmask()) {
                let position = agents.position.get(lane);
                let from = position.extend(filter.heights[agents.grid_index(lane)].height);
                let to = (position + offset.get(lane))
                    .extend(filter.heights[self.grid_index(rank, lane)].height);
                self.pairs[rank].is_visible.set(lane, (map.is_clear)(from, to));
            }
        }
    }

    /// In each pair of unequal priority, leaves all the avoiding to the lower agent, and wakes it if it is in the way.
    #[simd]
    pub(super) fn apply_priorities(
        &mut self,
        simd: S,
        context: &AvoidanceContext<'_>,
        agents: &ClusterAgents<'_, S>,
        preferred: Vectors<S>,
    ) {
        let own = agents.ranks_and_flags(simd, context).1 & PRIORITY_MASK;
        for rank in 0..self.pairs.len() {
            let NeighbourPair {
                offset,
                combined_radius,
                gap_share,
                responsibility,
                is_visible,
                ..
            } = self.pairs[rank];
            let flags = self.ranks_and_flags(simd, context, rank, is_visible).1;
            let is_lower =
                is_visible & own.simd_gt(flags & PRIORITY_MASK) & (flags & HOLDS_GROUND).simd_eq(0);
            let responsibility = (flags & PRIORITY_MASK)
                .simd_gt(own)
                .select(Floats::splat(simd, 1.0), responsibility);
            self.pairs[rank].responsibility =
                is_lower.select(Floats::splat(simd, 0.0), responsibility);
            let is_ahead = preferred.dot(offset).simd_gt(0.0)
                & preferred.normalize_or_zero().perp_dot(offset).abs().simd_lt(combined_radius);
            for lane in set_bits((is_lower & is_ahead & gap_share.simd_eq(1.0)).to_bitmask()) {
                context.records[self.grid_index(rank, lane)].wake();
            }
        }
    }
}
