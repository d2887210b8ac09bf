//! The avoidance kernel: neighbours, ORCA, then contacts and walls, a cluster at a time.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use glam::{Vec2, Vec3};

use super::exchange::{
    BODY_ABOVE, BODY_BELOW, INSISTING, INSISTS, Intent, JOSTLES, JOSTLING, NOTES, Outcome,
    PASSES_WALLS, PRESS_ON, SQUEEZED, WANTS_OFFER,
};
use super::half_planes::{
    CONTACT_STEPS, HARD_CORE, HalfPlane, Pair, SLACK, TINY, parting_offset, wall_limit,
};
use super::jostle::jostle;
use super::linear_program::Solver;
use super::right_of_way::{Offer, Stance, TOUCH};
use crate::math::lanes::{Floats, Mask, Vectors, max, transpose};
use crate::math::{InstructionSet, LANES, set_bits};
use crate::spatial::nearest::{Candidate, Nearest};
use crate::spatial::{Cluster, MAX_NEIGHBOURS, NeighbourGrid, Storey, Walls};

/// The share of their radii to which bodies at rest may stay pressed together.
const AT_EASE: f32 = 0.97;

/// The settings of avoidance.
#[derive(Clone, Copy, Debug)]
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

/// What there is to avoid besides agents.
#[derive(Clone, Copy)]
pub enum Barriers<'a> {
    /// Nothing.
    Open,
    /// The walls of a flat map.
    Flat(&'a Walls),
    /// Walls that depend on an agent's height, and each agent's storey by place.
    Layered(&'a VisitWalls<'a>, &'a [Storey]),
}

impl<'a> Barriers<'a> {
    fn storeys(self) -> &'a [Storey] {
        if let Self::Layered(_, storeys) = self { storeys } else { &[] }
    }
}

/// What avoidance reads and writes. The slices are indexed by place.
#[derive(Clone, Copy)]
pub struct Traffic<'a> {
    /// Where everybody is.
    pub grid: &'a NeighbourGrid,
    /// Walls and floors.
    pub barriers: Barriers<'a>,
    /// What each agent would like.
    pub intents: &'a [Intent],
    /// Read only for agents that want an offer, and their neighbours.
    pub stances: &'a [Stance],
    /// What each agent gets.
    pub outcomes: &'a [Outcome],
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
        // Fetched ahead in one tight loop, where the cache misses overlap.
        let intents: &[[f32; 4]] = bytemuck::cast_slice(traffic.intents);
        let of_cluster = |cluster: &Cluster| cluster.place.map(|place| intents[place as usize]);
        let intents = &*arena.alloc_slice_fill_iter(
            traffic.grid.clusters()[clusters.clone()].iter().map(of_cluster),
        );
        dispatch!(set.0, simd => {
            let mut kernel = Kernel {
                settings: *self,
                nearest: Nearest::new(simd, traffic.barriers.storeys(), arena),
                planes: ArenaVec::with_capacity_in(32, arena),
                pairs: ArenaVec::with_capacity_in(self.neighbours, arena),
                solver: Solver {
                    taken: ArenaVec::with_capacity_in(16, arena),
                    projected: ArenaVec::with_capacity_in(16, arena),
                },
            };
            for (index, intents) in clusters.zip(intents) {
                kernel.cluster(simd, traffic, index, intents);
            }
        });
    }
}

struct Kernel<'a, S: Simd> {
    settings: Avoidance,
    nearest: Nearest<'a, S>,
    /// The walls' constraints, then the neighbours'.
    planes: ArenaVec<'a, HalfPlane<S>>,
    /// One per rank of neighbour.
    pairs: ArenaVec<'a, Pair<S>>,
    solver: Solver<'a, S>,
}

/// The agents of one cluster.
struct Agents<S: Simd> {
    position: Vectors<S>,
    velocity: Vectors<S>,
    radius: Floats<S>,
    max_speed: Floats<S>,
}

impl<S: Simd> Agents<S> {
    #[inline(always)]
    fn at(&self, lane: usize) -> Vec2 {
        Vec2::new(self.position.x[lane], self.position.y[lane])
    }
}

impl<S: Simd> Kernel<'_, S> {
    #[simd]
    fn cluster(
        &mut self,
        simd: S,
        traffic: &Traffic<'_>,
        index: usize,
        intents: &[[f32; 4]; LANES],
    ) {
        let Avoidance { dt, neighbours, range, horizon, .. } = self.settings;
        let cluster = &traffic.grid.clusters()[index];
        let [preferred_x, preferred_y, max_speed, hint] = transpose(simd, intents.each_ref());
        let [x, y, velocity_x, velocity_y] = transpose(simd, cluster.motion.each_ref());
        let (flags, mut preferred) = (hint.to_bits(), Vectors { x: preferred_x, y: preferred_y });
        let agents = Agents {
            position: Vectors { x, y },
            velocity: Vectors { x: velocity_x, y: velocity_y },
            radius: Floats::load_array_ref(simd, &cluster.signed_radius).abs(),
            max_speed,
        };
        // One that has just been woken stands for this step, since its neighbours count on that.
        let gives_way = Floats::load_array_ref(simd, &cluster.signed_radius).simd_gt(0.0);
        let used = cluster.len();
        let moving = Mask::from_bitmask(simd, (1 << used) - 1) & max_speed.simd_gt(0.0) & gives_way;

        if !moving.any_true() {
            for &place in &cluster.place[..used] {
                traffic.outcomes[place as usize].velocity.store(0, Relaxed);
                traffic.outcomes[place as usize].reach.store(0, Relaxed);
            }
            return;
        }

        // The gap rule needs everyone whom it could touch, however short the range is.
        let stride = max_speed * (CONTACT_STEPS * dt);
        let limit = agents.radius + max(stride, Floats::splat(simd, range));
        // A measured balance: a tighter guess means fewer candidates but more second searches.
        let hint = hint * 1.08 + max_speed * (0.7 * dt);
        self.nearest.search(simd, traffic.grid, index, neighbours, moving, limit, hint);
        self.gather_pairs(simd, cluster, &agents);
        if let Some(last) = self.pairs.get(neighbours - 1) {
            // Where even the last is within a step, others may be too, and the gap rule needs them all.
            let (near, usual) = (last.radii + max_speed * dt, self.nearest.count);
            let is_thronged = usual.simd_eq(neighbours as u32)
                & last.offset.dot(last.offset).simd_lt(near * near);
            if is_thronged.any_true() {
                self.nearest.search(
                    simd,
                    traffic.grid,
                    index,
                    MAX_NEIGHBOURS,
                    moving,
                    limit,
                    limit,
                );
                self.nearest.count = is_thronged.select(self.nearest.count, usual);
                self.gather_pairs(simd, cluster, &agents);
            }
        }
        let count = self.nearest.count.cast_signed();

        self.planes.clear();
        let walled = moving & (flags & PASSES_WALLS).simd_eq(0);
        match traffic.barriers {
            Barriers::Open => {}
            Barriers::Flat(walls) => self.add_flat_walls(simd, walls, &agents, walled),
            Barriers::Layered(visit_walls, storeys) => {
                for lane in set_bits(walled.to_bitmask()) {
                    let place =
                        agents.at(lane).extend(storeys[cluster.place[lane] as usize].height);
                    let reach = agents.radius[lane] + max_speed[lane] * self.settings.wall_horizon;
                    visit_walls(
                        place,
                        agents.radius[lane],
                        reach,
                        &mut self.wall_adder(simd, &agents, lane),
                    );
                }
            }
        }
        let wall_count = self.planes.len();
        let (jostles, mut notes) = (moving & (flags & JOSTLES).simd_eq(JOSTLES), [0; LANES]);
        if let Some(first) = self.pairs.first() {
            let room = first.radii * AT_EASE;
            let is_squeezed =
                count.simd_gt(0) & first.offset.dot(first.offset).simd_lt(room * room);
            // Those at rest wake their neighbours, with a nudge of no rank, until they have room.
            for lane in set_bits((is_squeezed & preferred.dot(preferred).simd_eq(0.0)).to_bitmask())
            {
                notes[lane] = SQUEEZED;
                let nearest = self.nearest.of_lane(lane).take(3);
                nearest.for_each(|other| {
                    _ = traffic.outcomes[other.place as usize].nudge.fetch_max(1, Relaxed)
                });
            }
        }
        for lane in set_bits(jostles.to_bitmask()) {
            let wish = Vec2::new(preferred.x[lane], preferred.y[lane]);
            let is_walled = |way: Vec2| {
                let faces = |wall: &HalfPlane<S>| {
                    wall.normal.x[lane] * way.x + wall.normal.y[lane] * way.y < -0.5
                };
                self.planes
                    .iter()
                    .any(|wall| faces(wall) && wall.offset[lane] > -0.3 * max_speed[lane])
            };
            let own = &self.nearest.candidates[lane];
            let (wish, found) =
                jostle(traffic, own, self.nearest.of_lane(lane), wish, max_speed[lane], is_walled);
            (preferred.x[lane], preferred.y[lane]) = wish.into();
            notes[lane] |= found;
        }
        for (pair, rank) in self.pairs.iter().zip(0..neighbours as i32) {
            self.planes.push(
                pair.orca(agents.velocity, 1.0 / horizon, 1.0 / dt).only_in(count.simd_gt(rank)),
            );
        }
        let (mut velocity, infeasible) =
            self.solver.nearest_allowed(simd, &self.planes, preferred, max_speed, moving);
        if infeasible.any_true() {
            let (hard, soft) = self.planes.split_at(wall_count);
            velocity =
                self.solver.least_violating(simd, hard, soft, velocity, max_speed, infeasible);
        }
        let insists = (flags & INSISTS).simd_eq(INSISTS);
        let pressure =
            insists.select(Floats::splat(simd, INSISTING), Floats::splat(simd, PRESS_ON));
        let pressure = jostles.select(Floats::splat(simd, JOSTLING), pressure);
        velocity = (velocity + (preferred - velocity) * pressure)
            .where_else(infeasible | insists | jostles, velocity);

        // Whatever ORCA chose, walls and hard cores are kept; if need be, by standing still.
        self.planes.truncate(wall_count);
        for (pair, rank) in self.pairs.iter().zip(0..) {
            let touching = pair.radii * HARD_CORE + stride;
            let near =
                count.simd_gt(rank) & pair.offset.dot(pair.offset).simd_lt(touching * touching);
            if near.any_true() {
                self.planes.push(pair.contact(agents.velocity, max_speed, 1.0 / dt).only_in(near));
            }
        }
        let (velocity, pinned) =
            self.solver.nearest_allowed(simd, &self.planes, velocity, max_speed, moving);
        let velocity = velocity.where_else(moving & !pinned, Vectors::zero(simd));

        if let Barriers::Layered(_, storeys) = traffic.barriers {
            notes[..used]
                .iter_mut()
                .enumerate()
                .for_each(|(lane, notes)| *notes |= self.stacked(storeys, lane));
        }
        let mut offers = [Offer::default(); LANES];
        for lane in set_bits((moving & (flags & WANTS_OFFER).simd_eq(WANTS_OFFER)).to_bitmask()) {
            offers[lane] = self.offer(traffic.stances, lane);
        }
        let (x, y, reach) =
            (velocity.x.to_array(), velocity.y.to_array(), self.nearest.reach.to_array());
        for lane in 0..used {
            let outcome = &traffic.outcomes[cluster.place[lane] as usize];
            outcome.velocity.store(bytemuck::cast([x[lane], y[lane]]), Relaxed);
            outcome.reach.store(reach[lane].to_bits() & !NOTES | notes[lane], Relaxed);
            outcome.offer.store(offers[lane].0, Relaxed);
        }
    }

    /// The flags for neighbours that only their height keeps out of a lane's hard core.
    fn stacked(&self, storeys: &[Storey], lane: usize) -> u32 {
        let own = &self.nearest.candidates[lane];
        let height = |agent: &Candidate| storeys[agent.place as usize].height;
        self.nearest.of_lane(lane).fold(0, |flags, other| {
            let core = (own.radius + other.radius) * (HARD_CORE - 2.0 * SLACK);
            match Vec2::from_slice(&other.motion).distance_squared(Vec2::from_slice(&own.motion))
                < core * core
            {
                true if height(other) > height(own) => flags | BODY_ABOVE,
                true if height(other) < height(own) => flags | BODY_BELOW,
                _ => flags,
            }
        })
    }

    fn offer(&self, stances: &[Stance], lane: usize) -> Offer {
        let own = &self.nearest.candidates[lane];
        let (mut touching, mut count) = ([&stances[own.place as usize]; MAX_NEIGHBOURS], 0);
        for other in self.nearest.of_lane(lane) {
            let (offset, within) = (
                Vec2::from_slice(&other.motion) - Vec2::from_slice(&own.motion),
                own.radius + other.radius + TOUCH,
            );
            touching[count] = &stances[other.place as usize];
            count += usize::from(offset.length_squared() < within * within);
        }
        Offer::among(stances[own.place as usize].course, touching[..count].iter().copied())
    }

    #[simd]
    fn add_flat_walls(&mut self, simd: S, walls: &Walls, agents: &Agents<S>, moving: Mask<S>) {
        let reach = agents.radius + agents.max_speed * self.settings.wall_horizon;
        let mut near = 0;
        for lane in 0..LANES {
            near |= u64::from(walls.may_be_near(agents.at(lane), reach[lane])) << lane;
        }
        for lane in set_bits(near & moving.to_bitmask()) {
            walls.visit_near(agents.at(lane), reach[lane], self.wall_adder(simd, agents, lane));
        }
    }

    /// Takes the vector from each of a lane's walls, and adds them from plane 0 up.
    #[inline(always)]
    fn wall_adder(&mut self, simd: S, agents: &Agents<S>, lane: usize) -> impl FnMut(Vec2) {
        let (radius, max_speed, mut count) = (agents.radius[lane], agents.max_speed[lane], 0);
        let per_horizon = 1.0 / self.settings.wall_horizon;
        #[inline(always)]
        move |away| {
            if count == self.planes.len() {
                self.planes.push(HalfPlane::everything(simd));
            }
            let (normal, offset) = wall_limit(away, radius, max_speed, per_horizon);
            let plane = &mut self.planes[count];
            (plane.normal.x[lane], plane.normal.y[lane], plane.offset[lane]) =
                (normal.x, normal.y, offset);
            count += 1;
        }
    }

    /// Pairs each lane with its neighbour of each rank.
    #[simd]
    fn gather_pairs(&mut self, simd: S, cluster: &Cluster, agents: &Agents<S>) {
        let Nearest { candidates, ranked, count, one_size, .. } = &self.nearest;
        // The length is a power of two, so this mask changes no index and spares the bounds checks.
        let last = candidates.len() - 1;
        let candidates = &candidates[..=last];
        self.pairs.clear();
        for (indices, rank) in ranked.iter().zip(0..count.reduce_max()) {
            let other = |lane: usize| &candidates[indices[lane] as usize & last];
            let signed_radius = if *one_size {
                Floats::splat(simd, candidates[0].signed_radius)
            } else {
                Floats::from_fn(simd, |lane| other(lane).signed_radius)
            };
            let [x, y, velocity_x, velocity_y] =
                transpose(simd, std::array::from_fn(|lane| &other(lane).motion));
            let mut offset = Vectors { x, y } - agents.position;
            let on_one_spot =
                offset.dot(offset).simd_lt(TINY) & count.cast_signed().simd_gt(rank as i32);
            if on_one_spot.any_true() {
                offset = part(offset, on_one_spot.to_bitmask(), cluster, candidates, indices);
            }
            let (all, half) = (Floats::splat(simd, 1.0), Floats::splat(simd, 0.5));
            self.pairs.push(Pair {
                offset,
                closing: agents.velocity - Vectors { x: velocity_x, y: velocity_y },
                radii: agents.radius + signed_radius.abs(),
                share: signed_radius.simd_lt(0.0).select(all, half),
            });
        }
    }
}

/// Replaces the zero offsets of `lanes`, whose neighbours are at `indices` of the candidates.
#[cold]
fn part<S: Simd>(
    mut offset: Vectors<S>,
    lanes: u64,
    cluster: &Cluster,
    candidates: &[Candidate],
    indices: &[u32; LANES],
) -> Vectors<S> {
    for lane in set_bits(lanes) {
        (offset.x[lane], offset.y[lane]) =
            parting_offset(cluster.id[lane], candidates[indices[lane] as usize].id).into();
    }
    offset
}
