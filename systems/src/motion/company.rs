//! Sums over all the agents within some distance, sixteen at a time.

use bumpalo::Bump;
use fearless_simd::{i32x16, prelude::*};
use glam::Vec3;

use crate::math::lanes::{Floats, Mask, Vectors, Words};
use crate::math::lanes3::Vectors3;
use crate::math::{LANES, set_bits};
use crate::spatial::screens::{Screen, Screens};
use crate::spatial::{Layers, NeighbourGrid, Walls};

/// The steps of a sum. Whole numbers add up alike in any order, and the grid's order is no input.
const UNIT: f32 = 4096.0;

/// Whom an agent can have for company.
pub struct Company<'a> {
    grid: &'a NeighbourGrid,
    walls: Option<&'a Walls>,
    layers: &'a [Layers],
    lifts: &'a [[f32; 2]],
    screens: Screens<'a>,
}

/// The agent that looks.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// Its place in the grid.
    pub index: usize,
    /// Where it is.
    pub place: Vec3,
    /// Metres per second.
    pub velocity: Vec3,
    /// Metres.
    pub radius: f32,
    /// Its top speed.
    pub speed: f32,
}

/// Up to sixteen others.
pub(super) struct Others<'a, S: Simd> {
    pub(super) lanes: Mask<S>,
    pub(super) offset: Vectors3<S>,
    pub(super) distance: Floats<S>,
    pub(super) velocity: Vectors3<S>,
    pub(super) places: &'a [u32; LANES],
}

impl<'a> Company<'a> {
    /// `layers` and `lifts`, which hold each height and rate of climb, are by place and may be empty.
    pub fn new(
        grid: &'a NeighbourGrid,
        walls: Option<&'a Walls>,
        layers: &'a [Layers],
        lifts: &'a [[f32; 2]],
        arena: &'a Bump,
    ) -> Self {
        Self { grid, walls, layers, lifts, screens: Screens::new(arena) }
    }

    /// Shows `visit` the others within `range` of a member's centre that are behind no flat wall.
    #[inline(always)]
    pub(super) fn visit<S: Simd>(
        &mut self,
        simd: S,
        member: &Member,
        range: f32,
        mut visit: impl FnMut(Others<'_, S>),
    ) {
        let centre = member.place.truncate();
        let (low, high) = self.grid.with_slack(centre - range, centre + range);
        self.screens.clear();
        self.walls.inspect(|walls| self.screens.add(walls, low, high));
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
                let is_other =
                    !Words::load_array_ref(simd, &cluster.place).simd_eq(member.index as u32);
                let mut lanes = Mask::from_bitmask(simd, used)
                    & is_other
                    & offset.level.dot(offset.level).simd_lt(range * range);
                if !lanes.any_true() {
                    return;
                }
                let mut velocity =
                    Vectors3::flat(Vectors::load(simd, &cluster.velocity_x, &cluster.velocity_y));
                if !self.lifts.is_empty() {
                    offset.z =
                        Floats::from_fn(simd, |lane| self.lifts[cluster.place[lane] as usize][0])
                            - member.place.z;
                    velocity.z =
                        Floats::from_fn(simd, |lane| self.lifts[cluster.place[lane] as usize][1]);
                }
                if !self.layers.is_empty() {
                    for lane in set_bits(lanes.to_bitmask()) {
                        lanes.set(
                            lane,
                            self.layers[member.index]
                                .meets(self.layers[cluster.place[lane] as usize]),
                        );
                    }
                }
                if let Some(walls) = self.walls {
                    for &number in self.screens.numbers() {
                        lanes &= !Screen::new(simd, walls, number, position)
                            .hides(offset.level, offset.level.dot(offset.level));
                    }
                }
                let distance = offset.length();
                visit(Others {
                    lanes: lanes & distance.simd_lt(range),
                    offset,
                    distance,
                    velocity,
                    places: &cluster.place,
                });
            },
        );
    }
}

/// A sum of numbers from about -8 to 8.
#[derive(Clone, Copy)]
pub(super) struct Tally<S: Simd>(i32x16<S>);

impl<S: Simd> Tally<S> {
    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        Self(i32x16::splat(simd, 0))
    }

    #[inline(always)]
    pub(super) fn add(&mut self, lanes: Mask<S>, values: Floats<S>) {
        self.0 +=
            (lanes.select(values, Floats::splat(values.token(), 0.0)) * UNIT).to_int::<i32x16<S>>();
    }

    #[inline(always)]
    pub(super) fn total(self) -> f32 {
        self.0.to_array().into_iter().fold(0, i32::wrapping_add) as f32 / UNIT
    }
}

/// A sum of such vectors.
#[derive(Clone, Copy)]
pub(super) struct VectorTally<S: Simd>([Tally<S>; 3]);

impl<S: Simd> VectorTally<S> {
    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        Self([Tally::new(simd); 3])
    }

    #[inline(always)]
    pub(super) fn add(&mut self, lanes: Mask<S>, vectors: Vectors3<S>) {
        self.0[0].add(lanes, vectors.level.x);
        self.0[1].add(lanes, vectors.level.y);
        self.0[2].add(lanes, vectors.z);
    }

    #[inline(always)]
    pub(super) fn total(self) -> Vec3 {
        Vec3::new(self.0[0].total(), self.0[1].total(), self.0[2].total())
    }
}
