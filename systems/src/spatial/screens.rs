//! Which neighbours are behind a wall.

use bumpalo::Bump;
use fearless_simd::prelude::*;
use glam::Vec2;
use wide::f32x4;

use super::Walls;
use crate::math::lanes::{Floats, Mask, Vectors, max, min};
use crate::stack::Stack;

/// The walls in some boxes; hardly any twice.
pub(crate) struct Screens<'a> {
    numbers: Stack<'a, u32>,
    /// The last listed of each remainder.
    listed: [u32; 64],
}

/// One wall, as seen from each lane's point.
pub(crate) struct Screen<S: Simd> {
    start: Vectors<S>,
    along: Vectors<S>,
    /// From the point to the wall.
    pub(crate) distance_squared: Floats<S>,
}

impl<'a> Screens<'a> {
    pub(crate) fn new(arena: &'a Bump) -> Self {
        Self { numbers: Stack::new(arena, 0), listed: [u32::MAX; _] }
    }

    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        self.numbers.clear();
        self.listed.fill(u32::MAX);
    }

    /// Adds at least the walls that touch a box.
    #[inline(always)]
    pub(crate) fn add(&mut self, walls: &Walls, low: Vec2, high: Vec2) {
        let [wide_low, wide_high] = [low - walls.slack(), high + walls.slack()]
            .map(|corner| f32x4::from([corner.x, corner.y, corner.x, corner.y]));
        walls.visit_lists_in(
            low,
            high,
            #[inline(always)]
            |list| {
                let (before, mut count) = (self.numbers.len(), 0);
                let room = self.numbers.add(list.len());
                // Without a branch, which would be mispredicted.
                for &number in list {
                    let [start, run] = walls.start_and_run(number);
                    let ends = f32x4::from([start.x, start.y, start.x, start.y])
                        + f32x4::from([0.0, 0.0, run.x, run.y]);
                    // A bit for each axis and side of the box that an end is beyond.
                    let beyond = ends.simd_lt(wide_low).to_bitmask()
                        | ends.simd_gt(wide_high).to_bitmask() << 4;
                    let last = &mut self.listed[number as usize % 64];
                    let is_new = (beyond & beyond >> 2 & 0x33 == 0) & (*last != number);
                    (room[count], *last) = (number, if is_new { number } else { *last });
                    count += usize::from(is_new);
                }
                self.numbers.truncate(before + count);
            },
        );
    }

    #[inline(always)]
    pub(crate) fn numbers(&self) -> &[u32] {
        &self.numbers
    }
}

impl<S: Simd> Screen<S> {
    #[inline(always)]
    pub(crate) fn new(simd: S, walls: &Walls, number: u32, point: Vectors<S>) -> Self {
        let [start, along] = walls.start_and_run(number);
        let per_length_squared = 1.0 / along.length_squared();
        let (start, along) = (Vectors::splat(simd, start) - point, Vectors::splat(simd, along));
        let share = -start.dot(along) * per_length_squared;
        let nearest =
            start + along * min(max(share, Floats::splat(simd, 0.0)), Floats::splat(simd, 1.0));
        Self { start, along, distance_squared: nearest.dot(nearest) }
    }

    /// Whether it is within `reach` of each point, or so near that rounding might say so.
    #[inline(always)]
    pub(crate) fn may_be_within(&self, reach: Floats<S>) -> Mask<S> {
        let reach = reach * 1.001 + (self.along.x.abs() + self.along.y.abs()) * 1e-6;
        self.distance_squared.simd_le(reach * reach)
    }

    /// Whether it crosses the line from each point to `offset` from there, whose squared length is given. A wall beyond that
    /// distance never does, whatever the rounding, so it matters not which of those were listed.
    #[inline(always)]
    pub(crate) fn hides(&self, offset: Vectors<S>, length2: Floats<S>) -> Mask<S> {
        let (first, turn) = (offset.perp_dot(self.start), offset.perp_dot(self.along));
        let own = self.along.perp_dot(self.start);
        // The line may run just through the joint of two walls.
        (first * (first + turn)).simd_le(0.0)
            & (own * (own + turn)).simd_lt(0.0)
            & self.distance_squared.simd_lt(length2)
    }
}
