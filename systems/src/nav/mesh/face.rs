//! A *face* is a connected piece of one sheet that costs the same throughout. Within a
//! face a cheapest path is straight, except at the corners of its outline.

use fearless_simd::prelude::*;
use glam::Vec2;
use smallvec::SmallVec;

use crate::math::LANES;
use crate::math::lanes::{Mask, Vectors};

/// Its points are measured from the middle of the tile.
#[derive(Clone, Debug, Default)]
pub(super) struct Face {
    /// The cost of a metre.
    pub(super) cost: f32,
    /// The edges of its outline, each with the face on its left.
    pub(super) outline: Vec<[Vec2; 2]>,
    /// Whether the outline turns right anywhere, so that it can hide one point from another.
    pub(super) has_corners: bool,
    /// The nodes of the tile's graph that lie on it.
    pub(super) nodes: Vec<u16>,
    /// Their x and y, sixteen at a time. Each is moved a little into the face, so that no line to it grazes.
    points: Vec<[[f32; LANES]; 2]>,
}

impl Face {
    pub(super) fn new(cost: f32) -> Self {
        Self { cost, ..Self::default() }
    }

    pub(super) fn add(&mut self, node: u16, point: Vec2) {
        let at = self.nodes.len();
        self.points.resize(at / LANES + 1, [[0.0; LANES]; 2]);
        (0..2).for_each(|axis| self.points[at / LANES][axis][at % LANES] = point[axis]);
        self.nodes.push(node);
    }

    /// The point of the node at `index` in [`Self::nodes`].
    #[inline]
    pub(super) fn point(&self, index: usize) -> Vec2 {
        self.points[index / LANES].each_ref().map(|axis| axis[index % LANES]).into()
    }

    /// The edges that could hide something from `eye`, with their ends measured from there.
    #[inline(always)]
    fn facing(&self, eye: Vec2) -> SmallVec<[[Vec2; 2]; 64]> {
        let outline = if self.has_corners { &self.outline[..] } else { &[] };
        let (mut facing, mut count) = (SmallVec::from_elem([Vec2::ZERO; 2], outline.len()), 0);
        for &[a, b] in outline {
            facing[count] = [a - eye, b - eye];
            count += usize::from((b - a).perp_dot(eye - a) > 0.0);
        }
        facing.truncate(count);
        facing
    }

    /// Whether the straight line between two points of the face stays in it.
    pub(super) fn sees(&self, eye: Vec2, point: Vec2) -> bool {
        let ray = point - eye;
        let hides = |&[a, b]: &[Vec2; 2]| {
            (a.perp_dot(ray) >= 0.0) & (b.perp_dot(ray) <= 0.0) & ((b - a).perp_dot(ray - a) < 0.0)
        };
        !self.facing(eye).iter().any(hides)
    }

    /// Calls `visit` for each sixteen nodes with the index of the first, a bit for each that `eye` sees, and the
    /// costs of the straight lines to them.
    #[inline(always)]
    pub(super) fn look<S: Simd>(
        &self,
        simd: S,
        eye: Vec2,
        mut visit: impl FnMut(usize, u16, [f32; LANES]),
    ) {
        let facing = self.facing(eye);
        for (first, [x, y]) in (0..).step_by(LANES).zip(&self.points) {
            let (rays, mut is_hidden) =
                (Vectors::load(simd, x, y) - Vectors::splat(simd, eye), Mask::splat(simd, false));
            for &[a, b] in &facing {
                let (start, end, along) =
                    (Vectors::splat(simd, a), Vectors::splat(simd, b), Vectors::splat(simd, b - a));
                is_hidden |= start.perp_dot(rays).simd_ge(0.0)
                    & end.perp_dot(rays).simd_le(0.0)
                    & along.perp_dot(rays - start).simd_lt(0.0);
            }
            let used = u16::MAX >> LANES.saturating_sub(self.nodes.len() - first);
            visit(
                first,
                used & !(is_hidden.to_bitmask() as u16),
                (rays.length() * self.cost).to_array(),
            );
        }
    }
}
