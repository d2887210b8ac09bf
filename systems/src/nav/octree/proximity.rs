//! What is near a body: walls to steer clear of, and room to move to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DVec2, DVec3, Vec2, Vec3};

use super::Octree;
use super::voxel_box::VoxelBox;

impl Octree {
    /// Calls `visit` with the vector to `point` from the nearest point of each wall, shortest
    /// first. The walls are the solids at the body's height and the sides of the bounds, if they
    /// are horizontally closer than `reach`.
    ///
    /// Whatever lies wholly behind the line through such a nearest point is left out, so a flat
    /// wall is one call. There is no call if `point` is within a solid's outline.
    pub fn visit_walls_near(
        &self,
        point: Vec3,
        radius: f32,
        reach: f32,
        mut visit: impl FnMut(Vec2),
    ) {
        if !point.is_finite() {
            return;
        }
        let (centre, reach) = (self.to_voxels(point), self.length_in_voxels(reach));
        let half = DVec3::new(reach, reach, self.half_width(radius) - self.tolerance);
        // Each wall's corners, and its nearest point, as seen from the centre.
        let mut walls = Vec::new();
        let mut add = |low: DVec2, high: DVec2| {
            let (low, high) = (low - centre.truncate(), high - centre.truncate());
            let nearest = DVec2::ZERO.max(low).min(high);
            if nearest.length_squared() < reach * reach {
                walls.push((low, high, nearest));
            }
        };
        self.visit_solids(VoxelBox::covering(centre - half, centre + half, self.size), |solid| {
            add(solid.low.truncate().as_dvec2(), solid.high.truncate().as_dvec2());
        });
        let far = self.extent.truncate();
        for corner in [far.with_x(0.0), far.with_y(0.0)] {
            add(DVec2::ZERO, corner);
            add(corner, far);
        }
        let by_length = |a: &DVec2, b: &DVec2| a.length_squared().total_cmp(&b.length_squared());
        while let Some(nearest) = walls.iter().map(|wall| wall.2).min_by(by_length)
            && nearest != DVec2::ZERO
        {
            visit((DVec2::ZERO - nearest * f64::from(self.voxel())).as_vec2());
            let line = nearest.length_squared() * (1.0 - 1e-9);
            walls
                .retain(|&(low, high, _)| (low * nearest).min(high * nearest).element_sum() < line);
        }
    }

    /// The point nearest to `point` where a body has room, if one is `within` that many metres.
    pub fn nearest_free_point(&self, point: Vec3, radius: f32, within: f32) -> Option<Vec3> {
        if self.has_room(point, radius) {
            return Some(point);
        }
        let (centre, half) = (self.to_voxels(point), self.half_width(radius));
        let within = self.length_in_voxels(within);
        // Boxes of positions not yet ruled out, nearest first. Each solid found is cut out of one
        // box.
        let (mut boxes, mut open) = (Vec::new(), BinaryHeap::new());
        let inset = DVec3::splat(self.length_in_voxels(radius));
        let mut pieces = vec![(inset, self.extent - inset)];
        loop {
            for (low, high) in pieces.drain(..).filter(|(low, high)| low.cmple(*high).all()) {
                let distance = centre.max(low).min(high).distance(centre);
                if distance <= within && distance.is_finite() {
                    open.push(Reverse((distance.to_bits(), boxes.len())));
                    boxes.push((low, high));
                }
            }
            let (mut low, mut high) = boxes[open.pop()?.0.1];
            let place = self.to_metres(centre.clamp(low, high));
            let Some(solid) = self.solid_at(self.to_voxels(place), radius) else {
                return Some(place);
            };
            for axis in 0..3 {
                let (mut below, mut above) = (high, low);
                below[axis] = f64::from(solid.low[axis]) - half;
                above[axis] = f64::from(solid.high[axis]) + half;
                pieces.extend([(low, below), (above, high)]);
                (low[axis], high[axis]) = (low[axis].max(below[axis]), high[axis].min(above[axis]));
            }
        }
    }
}
