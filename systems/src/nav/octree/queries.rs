//! Testing and moving a body against the solids.

use glam::{DVec3, Vec3};

use super::Octree;
use super::voxel_box::VoxelBox;

/// A long move is tested in pieces of this many voxels, so that the box round each piece holds few
/// nodes.
const PIECE_LENGTH: f64 = 12.0;
/// Units of work for a piece, and for a solid cube tested against it.
const PIECE_WORK: i64 = 8;
const CUBE_WORK: i64 = 2;
/// Voxels by which a body shrinks so as not to catch on a face that it touches.
const SKIN: f64 = 1e-9;

/// A body's straight move, in voxels.
struct Sweep {
    from: DVec3,
    step: DVec3,
    /// One over the step; huge but finite along an axis without movement.
    inverse: DVec3,
    half: f64,
}

impl Sweep {
    #[inline(always)]
    fn new(from: DVec3, step: DVec3, half: f64) -> Self {
        let is_still = step.abs().cmplt(DVec3::splat(1e-100));
        let inverse = DVec3::select(is_still, DVec3::splat(1e-100), step).recip();
        Self { from, step, inverse, half }
    }

    /// If the body overlaps `cube` during the move: for each axis, the share of the step at which
    /// the overlap begins.
    #[inline(always)]
    fn entry(&self, cube: VoxelBox) -> Option<DVec3> {
        let low = (cube.low.as_dvec3() - self.half - self.from) * self.inverse;
        let high = (cube.high.as_dvec3() + self.half - self.from) * self.inverse;
        let (entry, exit) = (low.min(high), low.max(high).min_element());
        let latest = entry.max_element();
        (latest < exit && latest < 1.0 && exit > 0.0).then_some(entry)
    }

    /// Calls `stops` with the entry into each solid cube that the body meets, until `stops` returns
    /// true.
    #[inline(always)]
    fn any_hit(
        &self,
        octree: &Octree,
        work: &mut i64,
        mut stops: impl FnMut(DVec3) -> bool,
    ) -> bool {
        let pieces = (self.step.abs().max_element() * (1.0 / PIECE_LENGTH)) as u32 + 1;
        let piece = if pieces == 1 { self.step } else { self.step * (1.0 / f64::from(pieces)) };
        let mut from = self.from;
        for _ in 0..pieces {
            let to = from + piece;
            let range =
                VoxelBox::covering(from.min(to) - self.half, from.max(to) + self.half, octree.size);
            *work += PIECE_WORK;
            let test = |cube| {
                *work += CUBE_WORK;
                self.entry(cube).is_some_and(&mut stops)
            };
            if octree.any_solid(range, |node| self.entry(node).is_some(), test) {
                return true;
            }
            from = to;
        }
        false
    }
}

impl Octree {
    /// Whether a body at `point` overlaps no solid. It may touch one, unless its radius is 0.
    #[inline]
    pub fn has_room(&self, point: Vec3, radius: f32) -> bool {
        let centre = self.to_voxels(point);
        self.is_in_bounds(centre, radius) && self.solid_at(centre, radius).is_none()
    }

    /// Whether a body has room all along a straight line. A radius of 0 tests sight, which does
    /// not pass between solid voxels that share only an edge.
    #[inline]
    pub fn is_clear(&self, from: Vec3, to: Vec3, radius: f32) -> bool {
        self.is_clear_counting(from, to, radius, &mut 0)
    }

    /// Moves a body by `step`, sliding along the faces that it meets, and returns where it ends. A
    /// body that overlaps a solid gets no deeper, and one with its centre in a solid moves freely
    /// until the centre is out.
    pub fn slide(&self, from: Vec3, step: Vec3, radius: f32) -> Vec3 {
        let wanted = from + step;
        if !wanted.is_finite() {
            return from;
        }
        let (start, end) = (self.to_voxels(from), self.to_voxels(wanted));
        let inset = DVec3::splat(self.length_in_voxels(radius)).min(self.extent / 2.0);
        let target = end.max(start.min(inset)).min(start.max(self.extent - inset));
        let half = self.half_width(radius);
        let swept =
            VoxelBox::covering(start.min(target) - half, start.max(target) + half, self.size);
        let reached = if self.any_solid(swept, |_| true, |_| true) {
            self.slide_among_solids(start, target, half)
        } else if target == end {
            return wanted;
        } else {
            target
        };
        // Coordinates that did not change keep their bits, so that a resting body does not creep.
        let point = Vec3::select(reached.cmpeq(end), wanted, self.to_metres(reached));
        let point = Vec3::select(reached.cmpeq(start), from, point);
        if self.has_room(point, radius) || !self.has_room(from, radius) { point } else { from }
    }

    #[inline]
    pub(super) fn is_clear_counting(
        &self,
        from: Vec3,
        to: Vec3,
        radius: f32,
        work: &mut i64,
    ) -> bool {
        let (from, to) = (self.to_voxels(from), self.to_voxels(to));
        let half = self.half_width(radius) - self.tolerance;
        self.is_in_bounds(from, radius)
            && self.is_in_bounds(to, radius)
            && !Sweep::new(from, to - from, half).any_hit(self, work, |_| true)
    }

    /// A radius in voxels. No body is a mere point, which would fit between two solid voxels.
    #[inline(always)]
    pub(super) fn half_width(&self, radius: f32) -> f64 {
        self.length_in_voxels(radius).max(2.0 * self.tolerance)
    }

    /// Some solid cube that a body overlaps.
    #[inline(always)]
    pub(super) fn solid_at(&self, centre: DVec3, radius: f32) -> Option<VoxelBox> {
        let half = self.half_width(radius) - self.tolerance;
        let mut found = None;
        let keep = |solid| {
            found = Some(solid);
            true
        };
        self.any_solid(VoxelBox::covering(centre - half, centre + half, self.size), |_| true, keep);
        found
    }

    #[inline(always)]
    fn is_in_bounds(&self, centre: DVec3, radius: f32) -> bool {
        let inset = DVec3::splat(self.length_in_voxels(radius) - self.tolerance);
        (centre.cmpge(inset) & centre.cmple(self.extent - inset)).all()
    }

    /// The half-width, up to `limit`, of the largest body that fits at `centre` among the voxels.
    fn clearance(&self, centre: DVec3, limit: f64) -> f64 {
        let mut clearance = limit;
        self.visit_solids(VoxelBox::covering(centre - limit, centre + limit, self.size), |solid| {
            let gaps = (solid.low.as_dvec3() - centre).max(centre - solid.high.as_dvec3());
            clearance = clearance.min(gaps.max_element());
        });
        clearance
    }

    fn slide_among_solids(&self, start: DVec3, target: DVec3, half: f64) -> DVec3 {
        // Find the first free point of the move. Samples are half a voxel apart, and few even for a
        // body that is far out of bounds.
        let samples = ((target - start).abs().max_element() * 2.0).min(131_072.0) as u32 + 1;
        let is_free = |point: &DVec3| {
            *point == point.clamp(DVec3::ZERO, self.extent)
                && self.clearance(*point, 4.0 * SKIN) > 2.0 * SKIN
        };
        let sample = |count| start + (target - start) * (f64::from(count) / f64::from(samples));
        let Some(mut at) = (0..samples).map(sample).find(is_free) else { return target };
        let (half, mut target) = (self.clearance(at, half) - SKIN, target);
        // Each face that the body meets ends the movement along one axis.
        for _ in 0..3 {
            let sweep = Sweep::new(at, target - at, half);
            let mut first = DVec3::INFINITY;
            sweep.any_hit(self, &mut 0, |entry| {
                // Where an edge and a face are met at once, the face decides.
                let order = |entry: DVec3| {
                    let latest = entry.max_element();
                    (latest, entry.cmpeq(DVec3::splat(latest)).bitmask().count_ones())
                };
                first = if order(entry) < order(first) { entry } else { first };
                false
            });
            if first == DVec3::INFINITY {
                return target;
            }
            let axis = first.max_position();
            let part = first[axis] - self.tolerance * sweep.inverse[axis].abs();
            at += sweep.step * part.max(0.0);
            target[axis] = at[axis];
        }
        at
    }
}
