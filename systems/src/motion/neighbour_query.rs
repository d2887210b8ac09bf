//! Range queries for sums over all agents near one agent, sixteen neighbours at a time.

use bumpalo::Bump;
use fearless_simd::{i32x16, prelude::*};
use glam::Vec3;

use crate::math::lanes::{Floats, Mask, Vectors, Words};
use crate::math::lanes3::Vectors3;
use crate::math::{LANES, set_bits};
use crate::spatial::occluders::{Occluder, Occluders};
use crate::spatial::{CollisionLayers, NeighbourGrid, Walls};

/// Fixed-point units per 1. Integers add up the same in any order, so sums do not depend on the grid's order.
const FIXED_POINT_SCALE: f32 = 4096.0;

/// Visits all agents within a range of one agent, except those behind a flat wall or on a layer that it ignores.
pub struct NeighbourQuery<'a> {
    grid: &'a NeighbourGrid,
    walls: Option<&'a Walls>,
    layers: &'a [CollisionLayers],
    vertical: &'a [[f32; 2]],
    occluders: Occluders<'a>,
}

/// The agent at the centre of a query.
#[derive(Clone, Copy, Debug)]
pub struct QueryAgent {
    /// Its index in the neighbour grid.
    pub grid_index: usize,
    /// Metres.
    pub position: Vec3,
    /// Metres per second.
    pub velocity: Vec3,
    /// Metres.
    pub radius: f32,
    /// Metres per second.
    pub max_speed: f32,
}

/// Up to sixteen neighbours. Only `lanes` are valid.
pub(super) struct NeighbourBatch<'a, S: Simd> {
    pub(super) lanes: Mask<S>,
    pub(super) offset: Vectors3<S>,
    pub(super) distance: Floats<S>,
    pub(super) velocity: Vectors3<S>,
    pub(super) grid_indices: &'a [u32; LANES],
}

impl<'a> NeighbourQuery<'a> {
    /// `vertical` holds each agent's height and vertical speed. It and `layers` are indexed by grid index,
    /// and may be empty.
    pub fn new(
        grid: &'a NeighbourGrid,
        walls: Option<&'a Walls>,
        layers: &'a [CollisionLayers],
        vertical: &'a [[f32; 2]],
        arena: &'a Bump,
    ) -> Self {
        Self { grid, walls, layers, vertical, occluders: Occluders::new(arena) }
    }

    /// Calls `visit` with batches of the neighbours within `range` of the agent's centre.
    #[inline(always)]
    pub(super) fn visit<S: Simd>(
        &mut self,
        simd: S,
        agent: &QueryAgent,
        range: f32,
        mut visit: impl FnMut(NeighbourBatch<'_, S>),
    ) {
        let centre = agent.position.truncate();
        let (low, high) = self.grid.with_slack(centre - range, centre + range);
        self.occluders.clear();
        self.walls.inspect(|walls| self.occluders.add(walls, low, high));
        let position = Vectors::splat(simd, centre);
        self.grid.visit_box(
            simd,
            low,
            high,
            u32::MAX,
            #[inline(always)]
            |_, cluster, used| {
                let mut offset =
                    Vectors3::flat(Vectors::load(simd, &cluster.x, &cluster.y) - position);
                let is_other = !Words::load_array_ref(simd, &cluster.grid_index)
                    .simd_eq(agent.grid_index as u32);
                let mut lanes = Mask::from_bitmask(simd, used)
                    & is_other
                    & offset.xy.dot(offset.xy).simd_lt(range * range);
                if !lanes.any_true() {
                    return;
                }
                let mut velocity =
                    Vectors3::flat(Vectors::load(simd, &cluster.velocity_x, &cluster.velocity_y));
                if !self.vertical.is_empty() {
                    offset.z = Floats::from_fn(simd, |lane| {
                        self.vertical[cluster.grid_index[lane] as usize][0]
                    }) - agent.position.z;
                    velocity.z = Floats::from_fn(simd, |lane| {
                        self.vertical[cluster.grid_index[lane] as usize][1]
                    });
                }
                if !self.layers.is_empty() {
                    for lane in set_bits(lanes.to_bitmask()) {
                        lanes.set(
                            lane,
                            self.layers[agent.grid_index]
                                .collides_with(self.layers[cluster.grid_index[lane] as usize]),
                        );
                    }
                }
                if let Some(walls) = self.walls {
                    for &id in self.occluders.wall_ids() {
                        lanes &= !Occluder::new(simd, walls, id, position)
                            .hides(offset.xy, offset.xy.dot(offset.xy));
                    }
                }
                let distance = offset.length();
                visit(NeighbourBatch {
                    lanes: lanes & distance.simd_lt(range),
                    offset,
                    distance,
                    velocity,
                    grid_indices: &cluster.grid_index,
                });
            },
        );
    }
}

/// An order-independent sum of numbers from about -8 to 8.
#[derive(Clone, Copy)]
pub(super) struct FixedPointSum<S: Simd>(i32x16<S>);

impl<S: Simd> FixedPointSum<S> {
    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        Self(i32x16::splat(simd, 0))
    }

    #[inline(always)]
    pub(super) fn add(&mut self, lanes: Mask<S>, values: Floats<S>) {
        self.0 += (lanes.select(values, Floats::splat(values.token(), 0.0)) * FIXED_POINT_SCALE)
            .to_int::<i32x16<S>>();
    }

    #[inline(always)]
    pub(super) fn total(self) -> f32 {
        self.0.to_array().into_iter().fold(0, i32::wrapping_add) as f32 / FIXED_POINT_SCALE
    }
}

/// An order-independent sum of vectors with components from about -8 to 8.
#[derive(Clone, Copy)]
pub(super) struct FixedPointSum3<S: Simd>([FixedPointSum<S>; 3]);

impl<S: Simd> FixedPointSum3<S> {
    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        Self([FixedPointSum::new(simd); 3])
    }

    #[inline(always)]
    pub(super) fn add(&mut self, lanes: Mask<S>, vectors: Vectors3<S>) {
        self.0[0].add(lanes, vectors.xy.x);
        self.0[1].add(lanes, vectors.xy.y);
        self.0[2].add(lanes, vectors.z);
    }

    #[inline(always)]
    pub(super) fn total(self) -> Vec3 {
        Vec3::new(self.0[0].total(), self.0[1].total(), self.0[2].total())
    }
}
