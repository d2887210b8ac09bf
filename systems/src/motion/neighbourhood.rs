//! The agents of one cluster and their neighbours, lane by lane.

use bumpalo::Bump;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;

use super::body_record::{BodyLanes, Field, Stance};
use super::half_planes::{HalfPlane, NeighbourPair, TINY, separation_offset};
use super::{AvoidanceContext, MultilevelWalls};
use crate::arena_stack::ArenaStack;
use crate::math::lanes::{Flags, Floats, Mask, Vectors, Words, max_in};
use crate::math::{LANES, set_bits};
use crate::spatial::occluders::{Occluder, Occluders};
use crate::spatial::{Cluster, CollisionFilter, Walls};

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
    /// Row by row, the grid index of one neighbour of each lane; see [`NeighbourLists`](crate::spatial::NeighbourLists).
    pub(super) list: ArenaStack<'a, [u32; LANES]>,
    /// One per row of the list.
    pub(super) pairs: ArenaStack<'a, NeighbourPair<S>>,
    /// Room for the rows in which some agents meet, each with those lanes.
    pub(super) met: ArenaStack<'a, (usize, Mask<S>)>,
    occluders: Occluders<'a>,
}

impl<'a, S: Simd> Neighbourhood<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, arena: &'a Bump) -> Self {
        Self {
            list: ArenaStack::new(arena, [0; LANES]),
            pairs: ArenaStack::new(arena, NeighbourPair::empty(simd)),
            met: ArenaStack::new(arena, (0, Mask::splat(simd, false))),
            occluders: Occluders::new(arena),
        }
    }

    /// Pairs each lane with each neighbour on its `list`.
    #[simd]
    pub(super) fn gather(
        &mut self,
        simd: S,
        context: &AvoidanceContext<'_>,
        agents: &ClusterAgents<'_, S>,
        list: &[[u32; LANES]],
    ) {
        let own = Words::load_array_ref(simd, &agents.cluster.grid_index);
        let mut is_coincident = Mask::splat(simd, false);
        self.list.clear();
        self.pairs.clear();
        let slots =
            self.pairs.push_slots(list.len()).iter_mut().zip(self.list.push_slots(list.len()));
        for ((pair, copy), indices) in slots.zip(list) {
            *copy = *indices;
            let other = BodyLanes::gather(simd, context.bodies, indices);
            pair.offset = other.position - agents.position;
            pair.distance2 = pair.offset.dot(pair.offset);
            pair.relative_velocity = agents.velocity - other.velocity;
            pair.combined_radius = agents.radius + other.signed_radius.abs();
            pair.gap_share = (other.signed_radius.simd_lt(0.0))
                .select(Floats::splat(simd, 1.0), Floats::splat(simd, 0.5));
            pair.stance = other.stance;
            pair.is_listed = agents.active & !Words::load_array_ref(simd, indices).simd_eq(own);
            pair.is_visible = pair.is_listed;
            is_coincident |= pair.distance2.simd_lt(TINY) & pair.is_listed;
        }
        if is_coincident.any_true() {
            self.separate_coincident(context, agents, is_coincident.to_bitmask());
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
        for (pair, indices) in self.pairs.iter_mut().zip(&*self.list) {
            for lane in set_bits(lanes) {
                if pair.distance2[lane] < TINY && pair.is_listed.test(lane) {
                    let other = context.ids[indices[lane] as usize];
                    let offset = separation_offset(agents.cluster.id[lane], other);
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
            // The mesh is eroded, so its corners would hide even a body that the agent touches.
            let is_touching = self.pairs[rank].is_gap_below(agents.radius * 0.5);
            for lane in set_bits((is_past & is_visible & !is_touching).to_bitmask()) {
                let position = agents.position.get(lane);
                let from = position.extend(filter.heights[agents.grid_index(lane)].height);
                let to = (position + offset.get(lane))
                    .extend(filter.heights[self.list[rank][lane] as usize].height);
                self.pairs[rank].is_visible.set(lane, (map.is_clear)(from, to));
            }
        }
    }
}
