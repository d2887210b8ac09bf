//! The avoidance kernel: neighbours, ORCA or another model, then contacts and walls, a cluster at a time.

use std::ops::Range;

use bumpalo::Bump;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::exchange::{
    BODY_ABOVE, BODY_BELOW, Exchange, HAS_MANNER, INSISTING, INSISTS, IS_NARROW, JOSTLES, JOSTLING,
    NOTES, PASSES_WALLS, PRESS_ON, SQUEEZED, WANTS_OFFER,
};
use super::half_planes::{
    CONTACT_STEPS, Cone, HARD_CORE, HalfPlane, NO_LIMIT, Pair, SLACK, wall_limit,
};
use super::jostle::jostle;
use super::linear_program::Solver;
use super::manner::{Facing, Manner, Mannered};
use super::neighbourhood::{Agents, Neighbourhood};
use super::right_of_way::{Stance, offers};
use crate::math::lanes::{
    Floats, Mask, Vectors, Words, dispatch, max, min, prefetch, to_records, transpose,
};
use crate::math::{InstructionSet, LANES, set_bits};
use crate::spatial::{NeighbourGrid, Sieve, Storey, Walls};
use crate::stack::Stack;

/// The share of their radii to which bodies at rest may stay pressed together.
const AT_EASE: f32 = 0.97;
/// The share within which they have been put, since the gap rule lets none come so near.
const PILED: f32 = 0.8;

/// The settings of avoidance.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Avoidance {
    /// Seconds per step.
    pub dt: f32,
    /// How many neighbours each agent heeds, from 1 to `MAX_NEIGHBOURS`.
    pub neighbours: usize,
    /// The widest gap between two bodies that makes them neighbours, in metres.
    pub range: f32,
    /// Seconds for which a velocity must be free of agents; at least `dt`.
    pub horizon: f32,
    /// Seconds for which a velocity must be free of walls; at least `dt`.
    pub wall_horizon: f32,
}

/// Given a body's place, its radius and a reach, shows the level vector to it from each wall within
/// that reach.
pub type VisitWalls<'a> = dyn Fn(Vec3, f32, f32, &mut dyn FnMut(Vec2)) + Sync + 'a;

/// A map whose walls depend on an agent's height.
#[derive(Clone, Copy)]
pub struct Storeyed<'a> {
    /// The walls near a body.
    pub visit_walls: &'a VisitWalls<'a>,
    /// Whether no wall stands between two places.
    pub is_clear: &'a (dyn Fn(Vec3, Vec3) -> bool + Sync),
}

/// What there is to avoid besides agents.
#[derive(Clone, Copy)]
pub enum Barriers<'a> {
    /// Nothing.
    Open,
    /// The walls of a flat map.
    Flat(&'a Walls),
    /// Those of a map with heights.
    Storeyed(Storeyed<'a>),
}

/// What avoidance reads and writes. The slices are indexed by place, except for `manners`.
#[derive(Clone, Copy)]
pub struct Traffic<'a> {
    /// Where everybody is.
    pub grid: &'a NeighbourGrid,
    /// Walls and floors.
    pub barriers: Barriers<'a>,
    /// Who can meet whom.
    pub sieve: Sieve<'a>,
    /// What each agent would like, and then what it gets.
    pub exchanges: &'a [Exchange],
    /// Current only for those who jostle, want an offer or have a claim.
    pub stances: &'a [Stance],
    /// The places of each crowd that has a manner, in order.
    pub manners: &'a [(Range<u32>, Manner)],
    /// Current only for crowds whose manner limits turning.
    pub facings: &'a [Facing],
    /// In place of [`Avoidance::range`], for those who ask for it.
    pub narrow_range: f32,
    /// Whether any two priorities differ.
    pub has_priorities: bool,
    /// Whether anybody has a claim.
    pub has_claims: bool,
}

impl Avoidance {
    /// Chooses the velocities of the agents in some `clusters` of the grid.
    pub fn run(
        &self,
        set: InstructionSet,
        traffic: &Traffic<'_>,
        clusters: Range<usize>,
        arena: &Bump,
    ) {
        dispatch!(set, simd => {
            let mut kernel = Kernel {
                settings: *self,
                around: Neighbourhood::new(simd, traffic, arena),
                planes: Stack::new(arena, HalfPlane::everything(simd)),
                cones: Stack::new(arena, Pair::unseen(simd).cone(Floats::splat(simd, 0.0), 0.0)),
                mannered: Mannered::new(arena),
                solver: Solver::new(simd, arena),
            };
            for index in clusters {
                if let Some(later) = traffic.grid.clusters().get(index + 2) {
                    for &place in &later.place {
                        prefetch(&traffic.exchanges[place as usize]);
                    }
                }
                kernel.cluster(simd, traffic, index);
            }
        });
    }
}

struct Kernel<'a, S: Simd> {
    settings: Avoidance,
    around: Neighbourhood<'a, S>,
    /// The walls' constraints, then the neighbours'.
    planes: Stack<'a, HalfPlane<S>>,
    cones: Stack<'a, Cone<S>>,
    mannered: Mannered<'a, S>,
    solver: Solver<'a, S>,
}

impl<S: Simd> Kernel<'_, S> {
    #[simd]
    fn cluster(&mut self, simd: S, traffic: &Traffic<'_>, index: usize) {
        let (Avoidance { dt, range, .. }, cluster) =
            (self.settings, &traffic.grid.clusters()[index]);
        let (used, mut intents) = (cluster.len(), [[0.0; 4]; LANES]);
        for (intent, &place) in intents.iter_mut().zip(&cluster.place) {
            *intent = traffic.exchanges[place as usize].intent();
        }
        let [preferred_x, preferred_y, max_speed, hint] = transpose(simd, intents.each_ref());
        let mut preferred = Vectors { x: preferred_x, y: preferred_y };
        let signed_radius = Floats::load_array_ref(simd, &cluster.signed_radius);
        let agents = &Agents {
            index,
            cluster,
            position: Vectors::load(simd, &cluster.x, &cluster.y),
            velocity: Vectors::load(simd, &cluster.velocity_x, &cluster.velocity_y),
            radius: signed_radius.abs(),
            max_speed,
            flags: hint.to_bits(),
            // One that has just been woken stands for this step, since its neighbours count on that.
            moving: Mask::from_bitmask(simd, (1 << used) - 1)
                & max_speed.simd_gt(0.0)
                & signed_radius.simd_gt(0.0),
        };
        if !agents.moving.any_true() {
            return (0..used).for_each(|lane| traffic.exchanges[agents.place(lane)].answer([0; 4]));
        }

        // The gap rule needs everyone whom it could touch, however short the range is.
        let range = (agents.with(IS_NARROW)).select(
            Floats::splat(simd, traffic.narrow_range.min(range)),
            Floats::splat(simd, range),
        );
        let limit = agents.radius + max(max_speed * (CONTACT_STEPS * dt), range);
        // A measured balance: a tighter guess means fewer candidates but more second searches.
        let hint = hint * 1.08 + max_speed * (0.7 * dt);
        self.around.find(simd, traffic, &self.settings, agents, (limit, hint));
        self.mannered.sort_out(simd, traffic, agents, agents.with(HAS_MANNER));
        self.meet_walls(simd, traffic, agents);
        let is_walled = self
            .planes
            .first()
            .map_or(Mask::splat(simd, false), |wall| wall.offset.simd_gt(NO_LIMIT));
        if traffic.has_priorities {
            self.around.apply_priorities(simd, traffic, agents, preferred);
        }

        let mut notes = self.wake_if_squeezed(simd, traffic, preferred);
        if agents.with(JOSTLES).any_true() {
            let found;
            (preferred, found) = jostle(
                simd,
                traffic,
                agents,
                (&self.around, &self.planes),
                agents.with(JOSTLES),
                preferred,
            );
            notes |= found;
        }
        let chosen = self.choose(simd, agents, preferred);
        let velocity = self.keep_clear(simd, traffic, agents, chosen, preferred);

        if !traffic.sieve.storeys.is_empty() {
            (0..used).for_each(|lane| notes[lane] |= self.stacked(traffic.sieve.storeys, lane));
        }
        let offers = match agents.with(WANTS_OFFER) {
            lanes if lanes.any_true() => {
                offers(simd, traffic, agents, (&self.around, is_walled), lanes)
            }
            _ => Words::splat(simd, 0),
        };
        let reach = self.around.nearest.reach.to_bits() & !NOTES | notes;
        let fields = [velocity.x, velocity.y, Floats::from_bits(reach), Floats::from_bits(offers)];
        let answers = to_records(simd, fields);
        // Spare lanes have the place of the last agent, who therefore answers after them.
        for lane in (0..LANES).rev() {
            traffic.exchanges[agents.place(lane)]
                .answer(bytemuck::cast(answers[lane % 4][lane / 4]));
        }
    }

    /// Starts the planes with those of the walls, and marks the neighbours that are behind one.
    #[inline(always)]
    fn meet_walls(&mut self, simd: S, traffic: &Traffic<'_>, agents: &Agents<'_, S>) {
        self.planes.clear();
        let walled = (agents.moving & !agents.with(PASSES_WALLS)).to_bitmask();
        let horizon = self.mannered.wall_horizons(simd, agents, self.settings.wall_horizon);
        let reach = agents.radius + agents.max_speed * horizon;
        match &traffic.barriers {
            Barriers::Open => {}
            Barriers::Flat(walls) => {
                let largest = Floats::splat(simd, traffic.grid.max_radius());
                let near = self.around.hide_behind(simd, walls, agents, [largest, reach]);
                for lane in set_bits(near & walled) {
                    let add = self.wall_adder(simd, agents, lane, horizon[lane]);
                    walls.visit_near(agents.position.at(lane), reach[lane], add);
                }
            }
            Barriers::Storeyed(map) => {
                for lane in set_bits(walled) {
                    let place = agents
                        .position
                        .at(lane)
                        .extend(traffic.sieve.storeys[agents.place(lane)].height);
                    let add = &mut self.wall_adder(simd, agents, lane, horizon[lane]);
                    (map.visit_walls)(place, agents.radius[lane], reach[lane], add);
                }
                self.around.hide_past(&self.planes, agents, map, traffic.sieve);
            }
        }
    }

    /// Takes the vector from each of a lane's walls, and adds them from plane 0 up.
    #[inline(always)]
    fn wall_adder(
        &mut self,
        simd: S,
        agents: &Agents<'_, S>,
        lane: usize,
        horizon: f32,
    ) -> impl FnMut(Vec2) {
        let (radius, max_speed, mut count) = (agents.radius[lane], agents.max_speed[lane], 0);
        let per_horizon = 1.0 / horizon;
        #[inline(always)]
        move |away| {
            if count == self.planes.len() {
                self.planes.push(HalfPlane::everything(simd));
            }
            let (normal, offset) = wall_limit(away, radius, max_speed, per_horizon);
            self.planes[count].normal.set(lane, normal);
            self.planes[count].offset[lane] = offset;
            count += 1;
        }
    }

    /// Those at rest wake their neighbours until they have room.
    #[inline(always)]
    fn wake_if_squeezed(&self, simd: S, traffic: &Traffic<'_>, preferred: Vectors<S>) -> Words<S> {
        let none = Words::splat(simd, 0);
        let Some(first) = self.around.pairs.first() else { return none };
        let room = first.radii * AT_EASE;
        let is_squeezed = first.is_seen
            & first.distance2.simd_lt(room * room)
            & preferred.dot(preferred).simd_eq(0.0);
        for lane in set_bits(is_squeezed.to_bitmask()) {
            // Those of a pile are each other's nearest, and would never wake the sleepers that hem them in.
            let is_piled = first.distance2[lane].sqrt() < PILED * first.radii[lane];
            let nearest = self.around.seen_by(lane).take(if is_piled { usize::MAX } else { 3 });
            nearest.for_each(|other| traffic.exchanges[other.place].wake());
        }
        is_squeezed.select(Words::splat(simd, SQUEEZED), none)
    }

    /// The velocity that each lane's model picks.
    #[inline(always)]
    fn choose(&mut self, simd: S, agents: &Agents<'_, S>, preferred: Vectors<S>) -> Vectors<S> {
        let (Avoidance { dt, neighbours, .. }, walls) = (self.settings, self.planes.len());
        let pairs = &self.around.pairs[..self.around.pairs.len().min(neighbours)];
        let (mut velocity, by_orca, per_horizon) =
            self.mannered.choose(simd, &self.settings, agents, (pairs, &self.planes), preferred);
        let mut infeasible = Mask::splat(simd, false);
        if by_orca.any_true() {
            let (present, per_step) = (agents.velocity, 1.0 / dt);
            // In one loop, each turn would wait for its square root.
            self.cones.clear();
            let cones = self.cones.add(pairs.len());
            for (cone, pair) in cones.iter_mut().zip(pairs) {
                *cone = pair.cone(per_horizon, per_step);
            }
            for ((plane, pair), cone) in
                self.planes.add(pairs.len()).iter_mut().zip(pairs).zip(cones)
            {
                *plane = pair.orca(cone, present).only_in(pair.is_heeded());
            }
            let mut allowed;
            (allowed, infeasible) = self.solver.nearest_allowed(
                simd,
                &self.planes,
                preferred,
                agents.max_speed,
                by_orca,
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
            velocity = allowed.where_else(by_orca, velocity);
            self.planes.truncate(walls);
        }
        let (insists, jostles) = (agents.with(INSISTS), agents.with(JOSTLES));
        let pressure =
            insists.select(Floats::splat(simd, INSISTING), Floats::splat(simd, PRESS_ON));
        let pressure = jostles.select(Floats::splat(simd, JOSTLING), pressure);
        (velocity + (preferred - velocity) * pressure)
            .where_else(infeasible | insists | jostles, velocity)
    }

    /// Whatever the model chose, walls and hard cores are kept; if need be, by standing still.
    #[inline(always)]
    fn keep_clear(
        &mut self,
        simd: S,
        traffic: &Traffic<'_>,
        agents: &Agents<'_, S>,
        chosen: Vectors<S>,
        preferred: Vectors<S>,
    ) -> Vectors<S> {
        let (Agents { max_speed, moving, .. }, dt) = (*agents, self.settings.dt);
        // Past this gap the rule allows the top speed, however much it shifts toward the neighbour.
        let binding = (max_speed + agents.velocity.length()) * (0.501 * CONTACT_STEPS * dt);
        let binding = min(binding, max_speed * (CONTACT_STEPS * dt));
        let (around, present, per_step) = (&self.around, agents.velocity, 1.0 / dt);
        let mut ranks = 0_u64;
        for (rank, pair) in around.pairs.iter().enumerate() {
            let binds = (around.has_rank(rank) & pair.may_bind(binding)).any_true();
            // Among bodies of one size, the gaps only widen from rank to rank.
            if !binds && around.nearest.candidates.one_size {
                break;
            }
            ranks |= u64::from(binds) << rank;
        }
        let planes = self.planes.add(ranks.count_ones() as usize);
        for (plane, rank) in planes.iter_mut().zip(set_bits(ranks)) {
            let pair = &around.pairs[rank];
            let near = around.has_rank(rank) & pair.may_bind(binding);
            *plane = pair.contact(present, max_speed, per_step).only_in(near);
        }
        let (limited, turns) =
            self.mannered.limit(simd, traffic, dt, agents, &self.planes, [chosen, preferred]);
        let (velocity, pinned) =
            self.solver.nearest_allowed(simd, &self.planes, limited, max_speed, moving & !turns);
        velocity.where_else(moving & !pinned, Vectors::zero(simd))
    }

    /// The flags for neighbours that only their height keeps out of a lane's hard core.
    fn stacked(&self, storeys: &[Storey], lane: usize) -> u32 {
        let own = self.around.nearest.candidates.get(lane);
        self.around.nearest.of_lane(lane).fold(0, |flags, other| {
            let core = (own.radius + other.radius) * (HARD_CORE - 2.0 * SLACK);
            let rise = storeys[other.place].height - storeys[own.place].height;
            match other.position.distance_squared(own.position) < core * core {
                true if rise > 0.0 => flags | BODY_ABOVE,
                true if rise < 0.0 => flags | BODY_BELOW,
                _ => flags,
            }
        })
    }
}
