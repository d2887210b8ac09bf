//! Tests whether neighbours are hidden behind walls, sixteen at a time.

use bumpalo::Bump;
use fearless_simd::prelude::*;
use glam::Vec2;
use wide::f32x4;

use super::Walls;
use crate::arena_stack::ArenaStack;
use crate::math::lanes::{Floats, Mask, Vectors, max, min};

/// The ids of the walls that touch one or more boxes. A wall may be listed twice, but that is rare.
pub(crate) struct Occluders<'a> {
    wall_ids: ArenaStack<'a, u32>,
    /// For each value of `id % 64`, the last id that was listed. It filters out most duplicates.
    recent: [u32; 64],
}

/// One wall, relative to each lane's point.
pub(crate) struct Occluder<S: Simd> {
    start: Vectors<S>,
    along: Vectors<S>,
    /// The squared distance from the point to the wall.
    pub(crate) distance_squared: Floats<S>,
}

impl<'a> Occluders<'a> {
    pub(crate) fn new(arena: &'a Bump) -> Self {
        Self { wall_ids: ArenaStack::new(arena, 0), recent: [u32::MAX; _] }
    }

    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        self.wall_ids.clear();
        self.recent.fill(u32::MAX);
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
                let (before, mut count) = (self.wall_ids.len(), 0);
                let slots = self.wall_ids.push_slots(list.len());
                // Branchless, because a branch here would be mispredicted.
                for &id in list {
                    let [start, run] = walls.start_and_delta(id);
                    let ends = f32x4::from([start.x, start.y, start.x, start.y])
                        + f32x4::from([0.0, 0.0, run.x, run.y]);
                    // A bit for each axis and side of the box that an end is beyond.
                    let beyond = ends.simd_lt(wide_low).to_bitmask()
                        | ends.simd_gt(wide_high).to_bitmask() << 4;
                    let last = &mut self.recent[id as usize % 64];
                    let is_new = (beyond & beyond >> 2 & 0x33 == 0) & (*last != id);
                    (slots[count], *last) = (id, if is_new { id } else { *last });
                    count += usize::from(is_new);
                }
                self.wall_ids.truncate(before + count);
            },
        );
    }

    #[inline(always)]
    pub(crate) fn wall_ids(&self) -> &[u32] {
        &self.wall_ids
    }
}

impl<S: Simd> Occluder<S> {
    #[inline(always)]
    pub(crate) fn new(simd: S, walls: &Walls, id: u32, point: Vectors<S>) -> Self {
        let [start, along] = walls.start_and_delta(id);
        let per_length_squared = 1.0 / along.length_squared();
        let (start, along) = (Vectors::splat(simd, start) - point, Vectors::splat(simd, along));
        let share = -start.dot(along) * per_length_squared;
        let nearest =
            start + along * min(max(share, Floats::splat(simd, 0.0)), Floats::splat(simd, 1.0));
        Self { start, along, distance_squared: nearest.dot(nearest) }
    }

    /// The lanes whose point is within `reach` of the wall, with a margin for rounding.
    #[inline(always)]
    pub(crate) fn may_be_within(&self, reach: Floats<S>) -> Mask<S> {
        let reach = reach * 1.001 + (self.along.x.abs() + self.along.y.abs()) * 1e-6;
        self.distance_squared.simd_le(reach * reach)
    }

    /// The lanes in which the wall crosses the line from the point to `offset` from it. `length2` is the
    /// squared length of `offset`. A wall beyond that length never hides, whatever the rounding, so the
    /// result does not depend on which distant walls were listed.
    #[inline(always)]
    pub(crate) fn hides(&self, offset: Vectors<S>, length2: Floats<S>) -> Mask<S> {
        let (first, turn) = (offset.perp_dot(self.start), offset.perp_dot(self.along));
        let own = self.along.perp_dot(self.start);
        // The line may pass exactly through the joint of two walls, so touching an end counts.
        (first * (first + turn)).simd_le(0.0)
            & (own * (own + turn)).simd_lt(0.0)
            & self.distance_squared.simd_lt(length2)
    }
}
