//! The avoidance kernel: neighbours, ORCA, then contacts and walls, a cluster at a time.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use glam::Vec2;

use super::half_planes::{
    CONTACT_STEPS, HARD_CORE, HalfPlane, Pair, TINY, parting_offset, wall_limit,
};
use super::linear_program::Solver;
use crate::math::lanes::{Floats, Mask, Vectors, max, transpose};
use crate::math::{InstructionSet, LANES, set_bits};
use crate::spatial::nearest::Nearest;
use crate::spatial::{Cluster, NeighbourGrid, Walls};

/// Where ORCA finds no safe velocity, its least unsafe one ignores where the agent wants to go.
/// The gap rule keeps bodies apart anyway, so the agent takes this share of its own wish.
pub(super) const PRESS_ON: f32 = 0.03;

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

/// What an agent brings to avoidance.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct Intent {
    /// The velocity it would take if alone; at most `max_speed`.
    pub preferred: Vec2,
    /// 0 for an agent that does not move.
    pub max_speed: f32,
    /// Its last [`Outcome::reach`], or infinity. It affects speed only.
    pub reach_hint: f32,
}

/// What avoidance decided for an agent. It is atomic only so that chunks of clusters can write to
/// scattered places without `unsafe`; each has one writer, and the accesses are plain moves.
#[derive(Debug, Default)]
pub struct Outcome([AtomicU32; 3]);

impl Outcome {
    /// The velocity to move at.
    #[inline]
    pub fn velocity(&self) -> Vec2 {
        Vec2::new(self.field(0), self.field(1))
    }

    /// A distance in metres that takes in all the neighbours it heeded.
    #[inline]
    pub fn reach(&self) -> f32 {
        self.field(2)
    }

    #[inline(always)]
    fn field(&self, index: usize) -> f32 {
        f32::from_bits(self.0[index].load(Relaxed))
    }

    #[inline(always)]
    fn set(&self, fields: [f32; 3]) {
        self.0.iter().zip(fields).for_each(|(cell, value)| cell.store(value.to_bits(), Relaxed));
    }
}

impl Avoidance {
    /// Chooses the velocities of the agents in some `clusters` of `grid`. `intents` and `outcomes`
    /// are indexed by place.
    #[expect(clippy::too_many_arguments, reason = "plain slices in and out")]
    pub fn run(
        &self,
        set: InstructionSet,
        grid: &NeighbourGrid,
        walls: Option<&Walls>,
        clusters: Range<usize>,
        intents: &[Intent],
        outcomes: &[Outcome],
        arena: &Bump,
    ) {
        dispatch!(set.0, simd => {
            let mut kernel = Kernel {
                settings: *self,
                nearest: Nearest::new(simd, arena),
                planes: ArenaVec::with_capacity_in(32, arena),
                pairs: ArenaVec::with_capacity_in(self.neighbours, arena),
                solver: Solver {
                    taken: ArenaVec::with_capacity_in(16, arena),
                    projected: ArenaVec::with_capacity_in(16, arena),
                },
            };
            for index in clusters {
                kernel.cluster(simd, grid, walls, index, bytemuck::cast_slice(intents), outcomes);
            }
        });
    }
}

struct Kernel<'a, S: Simd> {
    settings: Avoidance,
    nearest: Nearest<'a, S>,
    /// The walls' constraints, then the neighbours'.
    planes: ArenaVec<'a, HalfPlane<S>>,
    /// The ranks of neighbours that some lane could touch in this step, with those lanes.
    pairs: ArenaVec<'a, (Pair<S>, Mask<S>)>,
    solver: Solver<'a, S>,
}

/// The agents of one cluster.
struct Agents<S: Simd> {
    position: Vectors<S>,
    velocity: Vectors<S>,
    radius: Floats<S>,
    max_speed: Floats<S>,
}

impl<S: Simd> Kernel<'_, S> {
    #[simd]
    fn cluster(
        &mut self,
        simd: S,
        grid: &NeighbourGrid,
        walls: Option<&Walls>,
        index: usize,
        intents: &[[f32; 4]],
        outcomes: &[Outcome],
    ) {
        let Avoidance { dt, neighbours, range, .. } = self.settings;
        let cluster = &grid.clusters()[index];
        let own_intents = std::array::from_fn(|lane| &intents[cluster.place[lane] as usize]);
        let [preferred_x, preferred_y, max_speed, hint] = transpose(simd, own_intents);
        let [x, y, velocity_x, velocity_y] = transpose(simd, cluster.motion.each_ref());
        let agents = Agents {
            position: Vectors { x, y },
            velocity: Vectors { x: velocity_x, y: velocity_y },
            radius: Floats::load_array_ref(simd, &cluster.signed_radius).abs(),
            max_speed,
        };
        let used = cluster.len();
        let moving = Mask::from_bitmask(simd, (1 << used) - 1) & max_speed.simd_gt(0.0);

        // The gap rule needs everyone whom it could touch, however short the range is.
        let limit =
            agents.radius + max(max_speed * (CONTACT_STEPS * dt), Floats::splat(simd, range));
        let hint = hint * 1.04 + max_speed * (0.7 * dt);
        self.nearest.search(simd, grid, index, neighbours, moving, limit, hint);

        self.planes.clear();
        let preferred = Vectors { x: preferred_x, y: preferred_y };
        if let Some(walls) = walls {
            self.add_walls(simd, walls, &agents, moving);
        }
        let wall_count = self.planes.len();
        self.add_neighbours(simd, cluster, &agents);

        let (mut velocity, infeasible) =
            self.solver.nearest_allowed(simd, &self.planes, preferred, max_speed, moving);
        if infeasible.any_true() {
            let (hard, soft) = self.planes.split_at(wall_count);
            let safest =
                self.solver.least_violating(simd, hard, soft, velocity, max_speed, infeasible);
            let pressing_on = safest + (preferred - safest) * Floats::splat(simd, PRESS_ON);
            velocity = pressing_on.where_else(infeasible, velocity);
        }

        // Whatever ORCA chose, walls and hard cores are kept; if need be, by standing still.
        self.planes.truncate(wall_count);
        for (pair, near) in &self.pairs {
            self.planes.push(pair.contact(agents.velocity, max_speed, 1.0 / dt).only_in(*near));
        }
        let (velocity, pinned) =
            self.solver.nearest_allowed(simd, &self.planes, velocity, max_speed, moving);
        let velocity = velocity.where_else(moving & !pinned, Vectors::zero(simd));

        let (x, y, reach) =
            (velocity.x.to_array(), velocity.y.to_array(), self.nearest.reach.to_array());
        for lane in 0..used {
            outcomes[cluster.place[lane] as usize].set([x[lane], y[lane], reach[lane]]);
        }
    }

    /// Adds each lane's walls from plane 0 up.
    #[simd]
    fn add_walls(&mut self, simd: S, walls: &Walls, agents: &Agents<S>, moving: Mask<S>) {
        let horizon = self.settings.wall_horizon;
        let reach = agents.radius + agents.max_speed * horizon;
        let position = |lane: usize| Vec2::new(agents.position.x[lane], agents.position.y[lane]);
        let mut near = 0;
        for lane in 0..LANES {
            near |= u64::from(walls.may_be_near(position(lane), reach[lane])) << lane;
        }
        for lane in set_bits(near & moving.to_bitmask()) {
            let (radius, max_speed, mut count) = (agents.radius[lane], agents.max_speed[lane], 0);
            walls.visit_near(
                position(lane),
                reach[lane],
                #[inline(always)]
                |away| {
                    if count == self.planes.len() {
                        self.planes.push(HalfPlane::everything(simd));
                    }
                    let (normal, offset) = wall_limit(away, radius, max_speed, 1.0 / horizon);
                    let plane = &mut self.planes[count];
                    (plane.normal.x[lane], plane.normal.y[lane], plane.offset[lane]) =
                        (normal.x, normal.y, offset);
                    count += 1;
                },
            );
        }
    }

    /// Adds one ORCA plane per rank of neighbour, and keeps the pairs that could touch.
    #[simd]
    fn add_neighbours(&mut self, simd: S, cluster: &Cluster, agents: &Agents<S>) {
        let Avoidance { dt, horizon, .. } = self.settings;
        let Nearest { candidates, ranked, count, .. } = &self.nearest;
        let candidates = &candidates[..];
        let stride = agents.max_speed * (CONTACT_STEPS * dt);
        self.pairs.clear();
        for (indices, rank) in ranked.iter().zip(0..count.reduce_max()) {
            let present = count.cast_signed().simd_gt(rank as i32);
            let mut others = [&candidates[0]; LANES];
            let mut signed_radius = [0.0; LANES];
            for lane in 0..LANES {
                others[lane] = &candidates[indices[lane] as usize];
                signed_radius[lane] = others[lane].signed_radius;
            }
            let [x, y, velocity_x, velocity_y] = transpose(simd, others.map(|other| &other.motion));
            let signed_radius = Floats::load_array(simd, signed_radius);

            let mut offset = Vectors { x, y } - agents.position;
            let distance2 = offset.dot(offset);
            let on_one_spot = distance2.simd_lt(TINY);
            if on_one_spot.any_true() {
                offset = part(offset, on_one_spot, present, cluster, &others.map(|other| other.id));
            }
            let pair = Pair {
                offset,
                closing: agents.velocity - Vectors { x: velocity_x, y: velocity_y },
                radii: agents.radius + signed_radius.abs(),
                share: signed_radius
                    .simd_lt(0.0)
                    .select(Floats::splat(simd, 1.0), Floats::splat(simd, 0.5)),
            };
            self.planes.push(pair.orca(agents.velocity, 1.0 / horizon, 1.0 / dt).only_in(present));

            let touching = pair.radii * HARD_CORE + stride;
            let near = present & distance2.simd_lt(touching * touching);
            if near.any_true() {
                self.pairs.push((pair, near));
            }
        }
    }
}

/// Replaces zero offsets. A rank that a lane lacks may name the lane itself: any offset will do.
#[cold]
fn part<S: Simd>(
    mut offset: Vectors<S>,
    on_one_spot: Mask<S>,
    present: Mask<S>,
    cluster: &Cluster,
    other_ids: &[u32; LANES],
) -> Vectors<S> {
    for lane in set_bits(on_one_spot.to_bitmask()) {
        let parting = if present.test(lane) {
            parting_offset(cluster.id[lane], other_ids[lane])
        } else {
            Vec2::X
        };
        (offset.x[lane], offset.y[lane]) = parting.into();
    }
    offset
}
