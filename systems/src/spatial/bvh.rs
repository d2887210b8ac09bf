//! A bounding volume hierarchy of triangles, which sixteen rays from one point go through together. A node has up to sixteen
//! children, so that one comparison with the box round the rays rules out most of them.

use std::ops::Range;

use fearless_simd::prelude::*;
use glam::{Vec3, Vec3A};
use smallvec::SmallVec;

use crate::math::lanes::{Floats, Mask, dispatch, max, min};
use crate::math::lanes3::{Column3, Vectors3};
use crate::math::{InstructionSet, LANES, set_bits};

/// The places along each axis at which a split is tried.
const BINS: usize = 12;
/// The bit that marks a child as a triangle, not a node.
const TRIANGLE: u32 = 1 << 31;

/// The most triangles that are kept as [`Occluders`].
const OCCLUDERS: usize = 6;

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
        let (mut column, mut count, mut low, mut high) =
            (Column3::default(), 0, Vec3A::from(from), Vec3A::from(from));
        for end in ends.into_iter().take(LANES) {
            column.set(count, end);
            (count, low, high) = (count + 1, low.min(end.into()), high.max(end.into()));
        }
        Self { from, ends: column, count, bounds: [low.into(), high.into()] }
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
    bounds: [Vec3; 2],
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
        let mut inverse = [along.xy.x, along.xy.y, along.z];
        for part in &mut inverse {
            *part = one / part.abs().simd_lt(1e-20).select(one * 1e-20, *part);
        }
        let reach = Mask::from_bitmask(simd, (1 << rays.count) - 1).select(one, -one);
        Self { from: rays.from, bounds: rays.bounds, along, inverse, reach }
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
}

/// A triangle as it is seen from one point.
#[derive(Clone, Copy, Default)]
struct Silhouette {
    /// The normals of the planes through the point and each edge.
    edges: [Vec3; 3],
    normal: Vec3,
    /// The triangle's offset along its normal.
    depth: f32,
}

impl Silhouette {
    #[inline(always)]
    fn new(corners: &[Vec3; 3], from: Vec3) -> Self {
        let from = from.as_dvec3();
        let (a, b, c) = (
            corners[0].as_dvec3() - from,
            corners[1].as_dvec3() - from,
            corners[2].as_dvec3() - from,
        );
        let normal = (b - a).cross(c - a);
        // Two triangles get opposite values for the edge that they share, so no ray slips between them.
        let edges = [b.cross(c).as_vec3(), c.cross(a).as_vec3(), a.cross(b).as_vec3()];
        Self { edges, normal: normal.as_vec3(), depth: normal.dot(a) as f32 }
    }

    /// The rays `along` some vectors that hit it within a share of their length, and at which share.
    #[inline(always)]
    fn hits<S: Simd>(&self, along: Vectors3<S>, reach: Floats<S>) -> (Mask<S>, Floats<S>) {
        let dot = {
            #[inline(always)]
            |vector: Vec3| along.xy.x * vector.x + along.xy.y * vector.y + along.z * vector.z
        };
        let (u, v, w) = (dot(self.edges[0]), dot(self.edges[1]), dot(self.edges[2]));
        let is_inside = min(min(u, v), w).simd_ge(0.0) | max(max(u, v), w).simd_le(0.0);
        let share = Floats::splat(u.token(), self.depth) / dot(self.normal);
        (is_inside & share.simd_gt(0.0) & share.simd_lt(reach), share)
    }
}

/// The triangles that have lately blocked several rays from one point. A floor or a wall that hides some usually hides
/// many more, and those then need no search.
#[derive(Default)]
pub struct Occluders {
    silhouettes: [Silhouette; OCCLUDERS],
    /// The number that have been noted.
    count: usize,
}

impl Occluders {
    /// The rays `along` some vectors from that point that they block.
    #[inline(always)]
    pub(crate) fn hide<S: Simd>(&self, along: Vectors3<S>) -> Mask<S> {
        let mut hidden = Mask::splat(along.z.token(), false);
        for own in &self.silhouettes[..self.count.min(OCCLUDERS)] {
            hidden |= own.hits(along, Floats::splat(along.z.token(), 1.0)).0;
        }
        hidden
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Node {
    /// The low and the high corners of its children's boxes. Those of unused lanes hold nothing.
    corners: [Column3; 2],
    /// Each is the index of a node, or [`TRIANGLE`] and the index of a triangle.
    children: [u32; LANES],
}

impl Node {
    /// A bit for each child whose box meets this one.
    #[inline(always)]
    fn meeting<S: Simd>(&self, simd: S, [low, high]: [Vec3; 2]) -> u64 {
        let (from, to) = (self.corners[0].load(simd), self.corners[1].load(simd));
        let is_below =
            from.xy.x.simd_le(high.x) & from.xy.y.simd_le(high.y) & from.z.simd_le(high.z);
        (is_below & to.xy.x.simd_ge(low.x) & to.xy.y.simd_ge(low.y) & to.z.simd_ge(low.z))
            .to_bitmask()
    }
}

/// The hierarchy over the parts of some triangles that lie in a box.
#[derive(Debug)]
pub(super) struct Bvh {
    nodes: Vec<Node>,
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
        let bounds_of =
            |own: &[u32]| own.iter().map(|&index| boxes[index as usize]).fold(NO_BOUNDS, union);
        // For each node, its range of `order`.
        let (mut nodes, mut ranges) = (Vec::new(), Vec::new());
        ranges.push(0..order.len());
        while let Some(range) = ranges.get(nodes.len()) {
            let mut groups = SmallVec::<[Range<usize>; LANES]>::from_iter([range.clone()]);

            while let Some(at) = (0..groups.len()).max_by_key(|&at| groups[at].len())
                && groups.len() < LANES
                && groups[at].len() > LANES
            {
                let Range { start, end } = groups[at];
                let bounds = bounds_of(&order[start..end]);
                let middle = start + split(&mut order[start..end], &boxes, bounds);
                groups[at] = start..middle;
                groups.push(middle..end);
            }
            // The smallest groups need no node of their own while there are lanes for their triangles.
            groups.sort_by_key(Range::len);
            let (mut node, mut lane) =
                (Node { corners: Default::default(), children: [0; LANES] }, 0);
            let mut add = |lane: usize, bounds: [Vec3; 2], child: u32| {
                (0..2).for_each(|corner| node.corners[corner].set(lane, bounds[corner]));
                node.children[lane] = child;
            };
            for (group, later) in groups.iter().zip((0..groups.len()).rev()) {
                if lane + group.len() + later <= LANES {
                    for &triangle in &order[group.clone()] {
                        add(lane, boxes[triangle as usize], TRIANGLE | triangle);
                        lane += 1;
                    }
                } else {
                    add(lane, bounds_of(&order[group.clone()]), ranges.len() as u32);
                    ranges.push(group.clone());
                    lane += 1;
                }
            }
            (lane..LANES).for_each(|lane| add(lane, NO_BOUNDS, 0));
            nodes.push(node);
        }
        Self { nodes }
    }

    /// Calls `visit` with the box of each child that meets `bounds`, and with its index if it is a triangle. It returns whether to enter a node.
    #[inline(always)]
    fn visit<S: Simd>(
        &self,
        simd: S,
        bounds: [Vec3; 2],
        mut visit: impl FnMut([Vec3; 2], Option<usize>) -> bool,
    ) {
        let (mut stack, mut next) = (SmallVec::<[u32; 32]>::new(), Some(0));
        while let Some(index) = next {
            let node = &self.nodes[index as usize];
            for lane in set_bits(node.meeting(simd, bounds)).map(|lane| lane % LANES) {
                let child = node.children[lane];
                let triangle = (child & TRIANGLE != 0).then_some((child & !TRIANGLE) as usize);
                if visit([node.corners[0].get(lane), node.corners[1].get(lane)], triangle)
                    && triangle.is_none()
                {
                    stack.push(child);
                }
            }
            next = stack.pop();
        }
    }

    /// Whether the index of any triangle that may be in a box passes a `test`.
    pub(super) fn any_in(&self, bounds: [Vec3; 2], test: impl Fn(usize) -> bool) -> bool {
        let mut is_found = false;
        dispatch!(InstructionSet::widest(), simd => self.visit(simd, bounds, |_, triangle| {
            is_found = is_found || triangle.is_some_and(&test);
            !is_found
        }));
        is_found
    }

    /// Shortens each ray to its nearest hit if `NEAREST`, and otherwise ends it at any.
    #[inline(always)]
    pub(super) fn trace<S: Simd, const NEAREST: bool>(
        &self,
        triangles: &[[Vec3; 3]],
        packet: &mut Packet<S>,
        occluders: &mut Occluders,
    ) {
        let simd = packet.reach.token();
        self.visit(
            simd,
            packet.bounds,
            #[inline(always)]
            |bounds, triangle| {
                let lanes = packet.enters(bounds);
                if let Some(triangle) = triangle.filter(|_| lanes.any_true()) {
                    let silhouette = Silhouette::new(&triangles[triangle], packet.from);
                    let (hit, share) = silhouette.hits(packet.along, packet.reach);
                    if !NEAREST && hit.to_bitmask().count_ones() > 1 {
                        occluders.silhouettes[occluders.count % OCCLUDERS] = silhouette;
                        occluders.count += 1;
                    }
                    packet.reach = (lanes & hit).select(
                        if NEAREST { share } else { Floats::splat(simd, -1.0) },
                        packet.reach,
                    );
                }
                lanes.any_true()
            },
        );
    }
}

/// Orders some triangles so that the first go to one group, and returns how many. It takes the split of least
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
