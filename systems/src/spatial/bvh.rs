//! A bounding volume hierarchy of triangles, which sixteen rays from one point go through together.

use fearless_simd::prelude::*;
use glam::Vec3;
use smallvec::SmallVec;

use crate::math::LANES;
use crate::math::lanes::{Floats, Mask, max, min};
use crate::math::lanes3::{Column3, Vectors3};

/// The places along each axis at which a split is tried.
const BINS: usize = 12;
/// A node with no more triangles than this is a leaf. A triangle takes about twice as long to test as a box.
const LEAF_SIZE: usize = 2;

/// Up to [`LANES`] lines from one point.
#[derive(Clone, Copy, Debug)]
pub struct Rays {
    /// Where they begin.
    pub from: Vec3,
    ends: Column3,
    count: usize,
    /// A box round them all.
    pub(crate) bounds: [Vec3; 2],
}

impl Rays {
    /// The lines from a point to the first [`LANES`] of `ends`.
    #[inline]
    pub fn new(from: Vec3, ends: impl IntoIterator<Item = Vec3>) -> Self {
        let mut rays = Self { from, ends: Column3::default(), count: 0, bounds: [from; 2] };
        for end in ends.into_iter().take(LANES) {
            rays.ends.set(rays.count, end);
            (rays.count, rays.bounds) = (rays.count + 1, union(rays.bounds, [end; 2]));
        }
        rays
    }

    /// Where each ends.
    #[inline]
    pub fn ends(&self) -> impl ExactSizeIterator<Item = Vec3> {
        (0..self.count).map(|lane| self.ends.get(lane))
    }
}

/// Rays in registers. No lane's result depends on the others.
pub(super) struct Packet<S: Simd> {
    from: Vec3,
    along: Vectors3<S>,
    inverse: [Floats<S>; 3],
    /// The share of each ray before its nearest hit so far; negative once nothing more is asked of it.
    pub(super) reach: Floats<S>,
}

impl<S: Simd> Packet<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, rays: &Rays) -> Self {
        let (ends, one) = (rays.ends.load(simd), Floats::splat(simd, 1.0));
        let mut along = ends;
        (along.xy.x, along.xy.y, along.z) =
            (ends.xy.x - rays.from.x, ends.xy.y - rays.from.y, ends.z - rays.from.z);
        // An infinite inverse would give NaN on the face of a box.
        let inverse = [along.xy.x, along.xy.y, along.z].map(
            #[inline(always)]
            |part| one / part.abs().simd_lt(1e-20).select(one * 1e-20, part),
        );
        let reach = Mask::from_bitmask(simd, (1 << rays.count) - 1).select(one, -one);
        Self { from: rays.from, along, inverse, reach }
    }

    #[inline(always)]
    fn dot(&self, vector: Vec3) -> Floats<S> {
        self.along.xy.x * vector.x + self.along.xy.y * vector.y + self.along.z * vector.z
    }

    #[inline(always)]
    fn enters(&self, [low, high]: [Vec3; 2]) -> Mask<S> {
        let (low, high) = (low - self.from, high - self.from);
        let (mut first, mut last) = (Floats::splat(self.reach.token(), 0.0), self.reach);
        for axis in 0..3 {
            let (a, b) = (self.inverse[axis] * low[axis], self.inverse[axis] * high[axis]);
            (first, last) = (max(first, min(a, b)), min(last, max(a, b)));
        }
        first.simd_le(last)
    }

    /// The rays that hit a triangle within their reach, and where.
    #[inline(always)]
    fn hits(&self, corners: &[Vec3; 3]) -> (Mask<S>, Floats<S>) {
        let [a, b, c] = corners.map(|corner| corner.as_dvec3() - self.from.as_dvec3());
        // Two triangles get opposite values for the edge that they share, so no ray slips between them.
        let (u, v, w) = (
            self.dot(b.cross(c).as_vec3()),
            self.dot(c.cross(a).as_vec3()),
            self.dot(a.cross(b).as_vec3()),
        );
        let is_inside = min(min(u, v), w).simd_ge(0.0) | max(max(u, v), w).simd_le(0.0);
        let normal = (b - a).cross(c - a);
        let share = Floats::splat(u.token(), normal.dot(a) as f32) / self.dot(normal.as_vec3());
        (is_inside & share.simd_gt(0.0) & share.simd_lt(self.reach), share)
    }
}

#[derive(Clone, Copy, Debug)]
struct Node {
    bounds: [Vec3; 2],
    /// The first of its triangles, or of its two children.
    first: u32,
    /// The number of its triangles; 0 if it has children.
    count: u32,
}

/// The hierarchy over the parts of some triangles that lie in a box.
#[derive(Debug)]
pub(super) struct Bvh {
    nodes: Vec<Node>,
    /// Indices of triangles, in the order of the leaves.
    order: Vec<u32>,
}

fn union(a: [Vec3; 2], b: [Vec3; 2]) -> [Vec3; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

const NO_BOUNDS: [Vec3; 2] = [Vec3::MAX, Vec3::MIN];

impl Bvh {
    /// There must be a triangle.
    pub(super) fn new(triangles: &[[Vec3; 3]], [low, high]: [Vec3; 2]) -> Self {
        let bounds = |[a, b, c]: &[Vec3; 3]| {
            let [low, high] =
                [a.min(*b).min(*c), a.max(*b).max(*c)].map(|corner| corner.clamp(low, high));
            let slack = 1e-3 + 1e-6 * low.abs().max(high.abs());
            [low - slack, high + slack]
        };
        let boxes: Vec<[Vec3; 2]> = triangles.iter().map(bounds).collect();
        let mut order: Vec<u32> = (0..boxes.len() as u32).collect();
        let leaf = |first: usize, own: &[u32]| Node {
            bounds: own.iter().map(|&index| boxes[index as usize]).fold(NO_BOUNDS, union),
            first: first as u32,
            count: own.len() as u32,
        };
        let (mut nodes, mut next) = (vec![leaf(0, &order)], 0);
        while let Some(&Node { bounds, first, count }) = nodes.get(next) {
            let own = &mut order[first as usize..][..count as usize];
            if own.len() > LEAF_SIZE {
                let middle = split(own, &boxes, bounds);
                nodes[next] = Node { bounds, first: nodes.len() as u32, count: 0 };
                nodes.extend([
                    leaf(first as usize, &own[..middle]),
                    leaf(first as usize + middle, &own[middle..]),
                ]);
            }
            next += 1;
        }
        Self { nodes, order }
    }

    /// Whether the index of any triangle that may be in a box passes a `test`.
    pub(super) fn any_in(&self, [low, high]: [Vec3; 2], test: impl Fn(usize) -> bool) -> bool {
        let mut stack = SmallVec::<[u32; 32]>::from_slice(&[0]);
        while let Some(index) = stack.pop() {
            let Node { bounds, first, count } = self.nodes[index as usize];
            if bounds[0].cmpgt(high).any() || bounds[1].cmplt(low).any() {
                continue;
            }
            if count == 0 {
                stack.extend([first, first + 1]);
            } else if self.order[first as usize..][..count as usize]
                .iter()
                .any(|&own| test(own as usize))
            {
                return true;
            }
        }
        false
    }

    /// Shortens each ray to its nearest hit if `NEAREST`, and otherwise ends it at any.
    #[inline(always)]
    pub(super) fn trace<S: Simd, const NEAREST: bool>(
        &self,
        triangles: &[[Vec3; 3]],
        packet: &mut Packet<S>,
    ) {
        let mut stack = SmallVec::<[u32; 32]>::new();
        stack.push(0);
        while let Some(index) = stack.pop() {
            let Node { bounds, first, count } = self.nodes[index as usize];
            let lanes = packet.enters(bounds);
            if !lanes.any_true() {
                continue;
            }
            if count == 0 {
                stack.push(first + 1);
                stack.push(first);
                continue;
            }
            for &triangle in &self.order[first as usize..][..count as usize] {
                let (hit, share) = packet.hits(&triangles[triangle as usize]);
                packet.reach = (lanes & hit).select(
                    if NEAREST { share } else { Floats::splat(share.token(), -1.0) },
                    packet.reach,
                );
            }
        }
    }
}

/// Orders the triangles of a node so that the first go to one child, and returns how many. It takes the split of least
/// surface area times triangles.
fn split(own: &mut [u32], boxes: &[[Vec3; 2]], [low, high]: [Vec3; 2]) -> usize {
    let bin = |index: u32, axis: usize| {
        let [from, to] = boxes[index as usize];
        (((from[axis].midpoint(to[axis]) - low[axis]) / (high[axis] - low[axis]) * BINS as f32)
            as usize)
            .min(BINS - 1)
    };
    let cost = |bins: &[([Vec3; 2], u32)]| {
        let ([low, high], count) =
            bins.iter().fold((NO_BOUNDS, 0), |all, bin| (union(all.0, bin.0), all.1 + bin.1));
        let size = high - low;
        if count == 0 {
            f32::INFINITY
        } else {
            (size.x * size.y + size.y * size.z + size.z * size.x) * count as f32
        }
    };
    let mut best = (f32::INFINITY, 0, 0);
    for axis in 0..3 {
        let mut bins = [(NO_BOUNDS, 0); BINS];
        for &index in &*own {
            let (bounds, count) = &mut bins[bin(index, axis)];
            (*bounds, *count) = (union(*bounds, boxes[index as usize]), *count + 1);
        }
        for at in (1..BINS).filter(|&at| bins[at].1 > 0) {
            let both = cost(&bins[..at]) + cost(&bins[at..]);
            best = if both < best.0 { (both, axis, at) } else { best };
        }
    }
    let (cost, axis, at) = best;
    if cost.is_infinite() {
        return own.len() / 2;
    }
    own.sort_by_key(|&index| bin(index, axis) >= at);
    own.partition_point(|&index| bin(index, axis) < at)
}
