//! The avoidance kernel: neighbour search, ORCA or another model, then the gap rule and walls, one cluster at a time.

use std::ops::Range;

use bumpalo::Bump;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::{Vec2, Vec3};

use super::avoidance_config::{AtomicFacing, AvoidanceConfig, ConfigLanes};
use super::avoidance_record::{
    AvoidanceRecord, BODY_ABOVE, BODY_BELOW, HAS_CONFIG, INFEASIBLE_PRESSURE, INSIST_PRESSURE,
    INSISTS, NUDGE_PRESSURE, NUDGES, OUTPUT_FLAGS, PASSES_WALLS, SHORT_RANGE, SQUEEZED,
    WANTS_OFFER,
};
use super::half_planes::{
    CONTACT_STEPS, HARD_CORE, HalfPlane, NO_LIMIT, NeighbourPair, SLACK, VelocityObstacle,
    wall_constraint,
};
use super::linear_program::Solver;
use super::neighbourhood::{ClusterAgents, Neighbourhood};
use super::nudging::nudge_neighbours;
use super::right_of_way::{JamInput, claim_offers};
use crate::arena_stack::ArenaStack;
use crate::math::lanes::{
    Floats, Mask, Vectors, Words, dispatch, max, min, prefetch, to_records, transpose,
};
use crate::math::{InstructionSet, LANES, set_bits};
use crate::spatial::{CollisionFilter, HeightRange, NeighbourGrid, Walls};

/// Bodies at rest may stay pressed together to this fraction of their combined radius.
const REST_DISTANCE: f32 = 0.97;
/// Bodies closer than this fraction of their combined radius were put there: the gap rule would prevent it.
const PILED_DISTANCE: f32 = 0.8;

/// The avoidance settings that all crowds share.
#[derive(Clone, Copy, Debug)]
pub struct AvoidanceSettings {
    /// Seconds per step.
    pub dt: f32,
    /// How many neighbours each agent avoids, from 1 to `MAX_NEIGHBOURS`.
    pub neighbours: usize,
    /// The widest gap between two bodies that makes them neighbours, in metres.
    pub range: f32,
    /// Seconds for which a velocity must be free of agents; at least `dt`.
    pub horizon: f32,
    /// Seconds for which a velocity must be free of walls; at least `dt`.
    pub wall_horizon: f32,
}

/// Given a body's position, its radius and a reach, calls back with the horizontal vector to the body from
/// each wall within that reach.
pub type VisitWalls<'a> = dyn Fn(Vec3, f32, f32, &mut dyn FnMut(Vec2)) + Sync + 'a;

/// The wall queries of a map whose walls depend on an agent's height.
#[derive(Clone, Copy)]
pub struct MultilevelWalls<'a> {
    /// Visits the walls near a body.
    pub visit_walls: &'a VisitWalls<'a>,
    /// Whether no wall stands between two points.
    pub is_clear: &'a (dyn Fn(Vec3, Vec3) -> bool + Sync),
}

/// The walls that agents avoid.
#[derive(Clone, Copy)]
pub enum WallSource<'a> {
    /// There are no walls.
    None,
    /// The walls of a flat map.
    Flat(&'a Walls),
    /// The walls of a map with heights.
    Multilevel(MultilevelWalls<'a>),
}

/// The data that avoidance reads and writes in one tick. The slices are indexed by grid index, except for `configs`.
#[derive(Clone, Copy)]
pub struct AvoidanceContext<'a> {
    /// The positions and velocities of all agents.
    pub grid: &'a NeighbourGrid,
    /// The map's walls.
    pub walls: WallSource<'a>,
    /// Which agents can collide.
    pub filter: CollisionFilter<'a>,
    /// Each agent's input, which avoidance replaces with its output.
    pub records: &'a [AvoidanceRecord],
    /// Valid only for agents that nudge, want a claim offer or have a claim.
    pub jam_inputs: &'a [JamInput],
    /// The grid indices and config of each crowd that does not use the default config, in order.
    pub configs: &'a [(Range<u32>, AvoidanceConfig)],
    /// Valid only for crowds whose config limits turning.
    pub facings: &'a [AtomicFacing],
    /// Replaces [`AvoidanceSettings::range`] for agents that are marked by [`AvoidanceRecord::use_short_range`].
    pub short_range: f32,
    /// Whether any two agents differ in priority.
    pub has_priorities: bool,
    /// Whether any agent has a jam claim.
    pub has_claims: bool,
}

impl AvoidanceSettings {
    /// Chooses the velocities of the agents in some `clusters` of the grid, and writes them to their records.
    /// Disjoint ranges of clusters may run in parallel.
    pub fn run(
        &self,
        set: InstructionSet,
        context: &AvoidanceContext<'_>,
        clusters: Range<usize>,
        arena: &Bump,
    ) {
        dispatch!(set, simd => {
            let mut kernel = Kernel {
                settings: *self,
                neighbourhood: Neighbourhood::new(simd, context, arena),
                planes: ArenaStack::new(arena, HalfPlane::unconstrained(simd)),
                obstacles: ArenaStack::new(arena, NeighbourPair::empty(simd).velocity_obstacle(Floats::splat(simd, 0.0), 0.0)),
                configs: ConfigLanes::new(arena),
                solver: Solver::new(simd, arena),
            };
            for index in clusters {
                if let Some(later) = context.grid.clusters().get(index + 2) {
                    for &grid_index in &later.grid_index {
                        prefetch(&context.records[grid_index as usize]);
                    }
                }
                kernel.run_cluster(simd, context, index);
            }
        });
    }
}

/// The buffers that one worker reuses from cluster to cluster.
struct Kernel<'a, S: Simd> {
    settings: AvoidanceSettings,
    neighbourhood: Neighbourhood<'a, S>,
    /// The walls' constraints, followed by the neighbours'.
    planes: ArenaStack<'a, HalfPlane<S>>,
    obstacles: ArenaStack<'a, VelocityObstacle<S>>,
    configs: ConfigLanes<'a, S>,
    solver: Solver<'a, S>,
}

impl<S: Simd> Kernel<'_, S> {
    #[simd]
    fn run_cluster(&mut self, simd: S, context: &AvoidanceContext<'_>, index: usize) {
        let (AvoidanceSettings { dt, range, .. }, cluster) =
            (self.settings, &context.grid.clusters()[index]);
        let (used, mut inputs) = (cluster.len(), [[0.0; 4]; LANES]);
        for (input, &grid_index) in inputs.iter_mut().zip(&cluster.grid_index) {
            *input = context.records[grid_index as usize].input();
        }
        let [preferred_x, preferred_y, max_speed, hint] = transpose(simd, inputs.each_ref());
        let mut preferred = Vectors { x: preferred_x, y: preferred_y };
        let signed_radius = Floats::load_array_ref(simd, &cluster.signed_radius);
        let agents = &ClusterAgents {
            index,
            cluster,
            position: Vectors::load(simd, &cluster.x, &cluster.y),
            velocity: Vectors::load(simd, &cluster.velocity_x, &cluster.velocity_y),
            radius: signed_radius.abs(),
            max_speed,
            flags: hint.to_bits(),
            // An agent that has just been woken stands still for this step, since its neighbours assume so.
            moving: Mask::from_bitmask(simd, (1 << used) - 1)
                & max_speed.simd_gt(0.0)
                & signed_radius.simd_gt(0.0),
        };
        if !agents.moving.any_true() {
            return (0..used)
                .for_each(|lane| context.records[agents.grid_index(lane)].set_output([0; 4]));
        }

        // The gap rule needs every agent that could be touched, however short the range is.
        let range = (agents.with_flag(SHORT_RANGE)).select(
            Floats::splat(simd, context.short_range.min(range)),
            Floats::splat(simd, range),
        );
        let limit = agents.radius + max(max_speed * (CONTACT_STEPS * dt), range);
        // A measured balance: a tighter guess means fewer candidates but more second searches.
        let hint = hint * 1.08 + max_speed * (0.7 * dt);
        self.neighbourhood.find(simd, context, &self.settings, agents, (limit, hint));
        self.configs.group_by_crowd(simd, context, agents, agents.with_flag(HAS_CONFIG));
        self.add_wall_constraints(simd, context, agents);
        let is_near_wall = self
            .planes
            .first()
            .map_or(Mask::splat(simd, false), |wall| wall.offset.simd_gt(NO_LIMIT));
        if context.has_priorities {
            self.neighbourhood.apply_priorities(simd, context, agents, preferred);
        }

        let mut output_flags = self.wake_if_squeezed(simd, context, preferred);
        if agents.with_flag(NUDGES).any_true() {
            let found;
            (preferred, found) = nudge_neighbours(
                simd,
                context,
                agents,
                (&self.neighbourhood, &self.planes),
                agents.with_flag(NUDGES),
                preferred,
            );
            output_flags |= found;
        }
        let chosen = self.choose_velocity(simd, agents, preferred);
        let velocity = self.apply_hard_constraints(simd, context, agents, chosen, preferred);

        if !context.filter.heights.is_empty() {
            (0..used).for_each(|lane| {
                output_flags[lane] |= self.stacking_flags(context.filter.heights, lane)
            });
        }
        let offers = match agents.with_flag(WANTS_OFFER) {
            lanes if lanes.any_true() => {
                claim_offers(simd, context, agents, (&self.neighbourhood, is_near_wall), lanes)
            }
            _ => Words::splat(simd, 0),
        };
        let reach =
            self.neighbourhood.search.search_radius.to_bits() & !OUTPUT_FLAGS | output_flags;
        let fields = [velocity.x, velocity.y, Floats::from_bits(reach), Floats::from_bits(offers)];
        let outputs = to_records(simd, fields);
        // Unused lanes have the grid index of the last agent, so write in reverse order to let its own output win.
        for lane in (0..LANES).rev() {
            context.records[agents.grid_index(lane)]
                .set_output(bytemuck::cast(outputs[lane % 4][lane / 4]));
        }
    }

    /// Resets the planes to the walls' constraints, and marks the neighbours that are behind a wall as not visible.
    #[inline(always)]
    fn add_wall_constraints(
        &mut self,
        simd: S,
        context: &AvoidanceContext<'_>,
        agents: &ClusterAgents<'_, S>,
    ) {
        self.planes.clear();
        let walled = (agents.moving & !agents.with_flag(PASSES_WALLS)).to_bitmask();
        let horizon = self.configs.wall_horizons(simd, agents, self.settings.wall_horizon);
        let reach = agents.radius + agents.max_speed * horizon;
        match &context.walls {
            WallSource::None => {}
            WallSource::Flat(walls) => {
                let largest = Floats::splat(simd, context.grid.max_radius());
                let near = self.neighbourhood.cull_behind_flat_walls(
                    simd,
                    walls,
                    agents,
                    [largest, reach],
                );
                for lane in set_bits(near & walled) {
                    let add = self.wall_adder(simd, agents, lane, horizon[lane]);
                    walls.visit_near(agents.position.get(lane), reach[lane], add);
                }
            }
            WallSource::Multilevel(map) => {
                for lane in set_bits(walled) {
                    let position = agents
                        .position
                        .get(lane)
                        .extend(context.filter.heights[agents.grid_index(lane)].height);
                    let add = &mut self.wall_adder(simd, agents, lane, horizon[lane]);
                    (map.visit_walls)(position, agents.radius[lane], reach[lane], add);
                }
                self.neighbourhood.cull_behind_multilevel_walls(
                    &self.planes,
                    agents,
                    map,
                    context.filter,
                );
            }
        }
    }

    /// Returns a callback that takes the vector from a wall to the lane's agent and adds that wall's
    /// constraint. The lane's constraints fill the planes from index 0.
    #[inline(always)]
    fn wall_adder(
        &mut self,
        simd: S,
        agents: &ClusterAgents<'_, S>,
        lane: usize,
        horizon: f32,
    ) -> impl FnMut(Vec2) {
        let (radius, max_speed, mut count) = (agents.radius[lane], agents.max_speed[lane], 0);
        let inverse_horizon = 1.0 / horizon;
        #[inline(always)]
        move |away| {
            if count == self.planes.len() {
                self.planes.push(HalfPlane::unconstrained(simd));
            }
            let (normal, offset) = wall_constraint(away, radius, max_speed, inverse_horizon);
            self.planes[count].normal.set(lane, normal);
            self.planes[count].offset[lane] = offset;
            count += 1;
        }
    }

    /// Has each agent that is at rest and squeezed wake its neighbours. Returns `SQUEEZED` in those lanes.
    #[inline(always)]
    fn wake_if_squeezed(
        &self,
        simd: S,
        context: &AvoidanceContext<'_>,
        preferred: Vectors<S>,
    ) -> Words<S> {
        let none = Words::splat(simd, 0);
        let Some(first) = self.neighbourhood.pairs.first() else { return none };
        let rest_distance = first.combined_radius * REST_DISTANCE;
        let is_squeezed = first.is_visible
            & first.distance2.simd_lt(rest_distance * rest_distance)
            & preferred.dot(preferred).simd_eq(0.0);
        for lane in set_bits(is_squeezed.to_bitmask()) {
            // Piled agents are each other's nearest, so waking only three would never reach the sleepers
            // around the pile.
            let is_piled =
                first.distance2[lane].sqrt() < PILED_DISTANCE * first.combined_radius[lane];
            let nearest = self.neighbourhood.visible_neighbours(lane).take(if is_piled {
                usize::MAX
            } else {
                3
            });
            nearest.for_each(|other| context.records[other.grid_index].wake());
        }
        is_squeezed.select(Words::splat(simd, SQUEEZED), none)
    }

    /// The velocity that each lane's model picks.
    #[inline(always)]
    fn choose_velocity(
        &mut self,
        simd: S,
        agents: &ClusterAgents<'_, S>,
        preferred: Vectors<S>,
    ) -> Vectors<S> {
        let (AvoidanceSettings { dt, neighbours, .. }, walls) = (self.settings, self.planes.len());
        let pairs = &self.neighbourhood.pairs[..self.neighbourhood.pairs.len().min(neighbours)];
        let (mut velocity, uses_orca, inverse_horizon) = self.configs.choose_velocity(
            simd,
            &self.settings,
            agents,
            (pairs, &self.planes),
            preferred,
        );
        let mut infeasible = Mask::splat(simd, false);
        if uses_orca.any_true() {
            let (current, inverse_dt) = (agents.velocity, 1.0 / dt);
            // Two loops, because in one loop each iteration would wait for its square root.
            self.obstacles.clear();
            let obstacles = self.obstacles.push_slots(pairs.len());
            for (obstacle, pair) in obstacles.iter_mut().zip(pairs) {
                *obstacle = pair.velocity_obstacle(inverse_horizon, inverse_dt);
            }
            for ((plane, pair), obstacle) in
                self.planes.push_slots(pairs.len()).iter_mut().zip(pairs).zip(obstacles)
            {
                *plane = pair.orca(obstacle, current).masked(pair.is_avoided());
            }
            let mut allowed;
            (allowed, infeasible) = self.solver.nearest_allowed(
                simd,
                &self.planes,
                preferred,
                agents.max_speed,
                uses_orca,
            );
            if infeasible.any_true() {
                let (hard, soft) = self.planes.split_at(walls);
                allowed = self.solver.least_violating(
                    simd,
                    hard,
                    soft,
                    allowed,
                    agents.max_speed,
                    infeasible,
                );
            }
            velocity = allowed.where_else(uses_orca, velocity);
            self.planes.truncate(walls);
        }
        let (insists, nudges) = (agents.with_flag(INSISTS), agents.with_flag(NUDGES));
        let pressure = insists
            .select(Floats::splat(simd, INSIST_PRESSURE), Floats::splat(simd, INFEASIBLE_PRESSURE));
        let pressure = nudges.select(Floats::splat(simd, NUDGE_PRESSURE), pressure);
        (velocity + (preferred - velocity) * pressure)
            .where_else(infeasible | insists | nudges, velocity)
    }

    /// Corrects the `chosen` velocities so that they obey motion limits, walls and the gap rule. An agent for
    /// which no velocity does stands still.
    #[inline(always)]
    fn apply_hard_constraints(
        &mut self,
        simd: S,
        context: &AvoidanceContext<'_>,
        agents: &ClusterAgents<'_, S>,
        chosen: Vectors<S>,
        preferred: Vectors<S>,
    ) -> Vectors<S> {
        let (ClusterAgents { max_speed, moving, .. }, dt) = (*agents, self.settings.dt);
        // Beyond this gap the rule allows the top speed, however much of the gap is shifted to the neighbour.
        let binding = (max_speed + agents.velocity.length()) * (0.501 * CONTACT_STEPS * dt);
        let binding = min(binding, max_speed * (CONTACT_STEPS * dt));
        let (neighbourhood, current, inverse_dt) = (&self.neighbourhood, agents.velocity, 1.0 / dt);
        let mut ranks = 0_u64;
        for (rank, pair) in neighbourhood.pairs.iter().enumerate() {
            let binds = (neighbourhood.has_neighbour(rank) & pair.is_gap_below(binding)).any_true();
            // Among bodies of one size, the gaps only widen from rank to rank.
            if !binds && neighbourhood.search.candidates.same_radius {
                break;
            }
            ranks |= u64::from(binds) << rank;
        }
        let planes = self.planes.push_slots(ranks.count_ones() as usize);
        for (plane, rank) in planes.iter_mut().zip(set_bits(ranks)) {
            let pair = &neighbourhood.pairs[rank];
            let near = neighbourhood.has_neighbour(rank) & pair.is_gap_below(binding);
            *plane = pair.gap_constraint(current, max_speed, inverse_dt).masked(near);
        }
        let (limited, turns) =
            self.configs.apply_limits(simd, context, dt, agents, &self.planes, [chosen, preferred]);
        let (velocity, pinned) =
            self.solver.nearest_allowed(simd, &self.planes, limited, max_speed, moving & !turns);
        velocity.where_else(moving & !pinned, Vectors::zero(simd))
    }

    /// `BODY_ABOVE` and `BODY_BELOW`, for neighbours that only their height keeps out of a lane's hard core.
    fn stacking_flags(&self, heights: &[HeightRange], lane: usize) -> u32 {
        let own = self.neighbourhood.search.candidates.get(lane);
        self.neighbourhood.search.of_lane(lane).fold(0, |flags, other| {
            let core = (own.radius + other.radius) * (HARD_CORE - 2.0 * SLACK);
            let rise = heights[other.grid_index].height - heights[own.grid_index].height;
            match other.position.distance_squared(own.position) < core * core {
                true if rise > 0.0 => flags | BODY_ABOVE,
                true if rise < 0.0 => flags | BODY_BELOW,
                _ => flags,
            }
        })
    }
}
