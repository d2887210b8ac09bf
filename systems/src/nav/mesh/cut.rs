//! Cutting polygons along lines, which keeps them convex, and removing pieces.

use glam::DVec2;

use super::EPSILON;
use super::index::Line;
use super::poly_mesh::{Location, PolyMesh};
use crate::math::geometry::{bounds, edges, overlap};
use crate::nav::polygons::{Corner, WALL};

impl PolyMesh {
    /// Cuts `polygon` in two along `line`. The left part keeps the number, and the right part's
    /// number is returned. `None` if the polygon lies on one side of the line.
    pub(super) fn split(&mut self, polygon: u32, line: Line) -> Option<u32> {
        let side = |corner: &Corner| {
            let left = line.left(corner.point);
            i8::from(left > EPSILON) - i8::from(left < -EPSILON)
        };
        let corners = self.polygons.corners(polygon);
        let leftmost = corners.iter().position(|corner| side(corner) > 0)?;
        corners.iter().find(|corner| side(corner) < 0)?;
        // Sides change more than twice only round a polygon so flat that it is not worth cutting.
        let round = corners.iter().cycle().skip(leftmost).take(corners.len() + 1);
        let sides: Vec<i8> = round.map(side).filter(|&side| side != 0).collect();
        if sides.windows(2).filter(|pair| pair[0] != pair[1]).count() != 2 {
            return None;
        }
        while let Some((edge, (a, b))) = {
            let corners = self.polygons.corners(polygon);
            edges(corners).enumerate().find(|(_, (a, b))| side(a) * side(b) < 0)
        } {
            let (from, to) = (line.left(a.point), line.left(b.point));
            let crossing = a.point + (b.point - a.point) * (from / (from - to));
            self.polygons.split_edge(polygon, edge, crossing);
        }

        // The right part is a run of corners, with one on the line at either end.
        let mut ring = self.polygons.corners(polygon).to_vec();
        let leftmost = ring.iter().position(|corner| side(corner) > 0)?;
        ring.rotate_left(leftmost);
        let first = ring.iter().position(|corner| side(corner) < 0)? - 1;
        let last = ring.iter().rposition(|corner| side(corner) < 0)? + 1;
        let other = self.polygons.len();
        let seam = |corner: Corner, neighbour| Corner { neighbour, width: f32::INFINITY, ..corner };
        let right = [&ring[first..last], &[seam(ring[last], polygon)]].concat();
        let left = [&ring[..first], &[seam(ring[first], other)], &ring[last..]].concat();
        for edge in 0..last - first {
            let edge = (leftmost + first + edge) % ring.len();
            if let Some(twin) = self.polygons.twin(polygon, edge) {
                let neighbour = ring[(edge + ring.len() - leftmost) % ring.len()].neighbour;
                self.polygons.corners_mut(neighbour)[twin].neighbour = other;
            }
        }
        self.polygons.replace(polygon, &left);
        self.polygons.replace(other, &right);
        self.areas.push(self.areas[polygon as usize]);
        self.sources.push(self.sources[polygon as usize]);
        self.index.split(polygon, line);
        Some(other)
    }

    /// Cuts along a convex `outline`, and returns the polygons inside it whose ground is within
    /// `heights`.
    pub(super) fn cut_inside(&mut self, outline: &[DVec2], heights: [f32; 2]) -> Vec<u32> {
        self.connectivity.take();
        let (low, high) = bounds(outline.iter().copied());
        let mut inside = self.index.in_box(low, high);
        inside.retain(|&polygon| {
            let points: Vec<DVec2> =
                self.polygons.corners(polygon).iter().map(|at| at.point).collect();
            if points.is_empty() || !overlap(&points, outline, EPSILON) {
                return false;
            }
            let middle = self.closest_point(polygon, (low + high) / 2.0).unwrap_or(points[0]);
            let height = self.height(Location { polygon, point: middle });
            self.detail.is_none() || (heights[0]..=heights[1]).contains(&height)
        });
        inside.retain(|&polygon| {
            edges(outline).all(|(&from, &to)| {
                let line = Line::from_to(from, to);
                self.split(polygon, line).is_some() || line.left(self.centre(polygon)) > 0.0
            })
        });
        inside
    }

    /// Removes polygons, so that their neighbours end in walls.
    pub(super) fn remove(&mut self, removed: &[u32]) {
        let mut boundary = Vec::new();
        for &polygon in removed {
            for edge in 0..self.polygons.corners(polygon).len() {
                if let Some(twin) = self.polygons.twin(polygon, edge) {
                    let neighbour = self.polygons.corners(polygon)[edge].neighbour;
                    self.polygons.corners_mut(neighbour)[twin].neighbour = WALL;
                    boundary.push((neighbour, twin));
                }
            }
            self.polygons.replace(polygon, &[]);
        }
        for (polygon, edge) in boundary {
            let count = self.polygons.corners(polygon).len();
            if count > 0 {
                self.polygons.renumber(polygon, edge);
                self.polygons.renumber(polygon, (edge + 1) % count);
            }
        }
    }

    /// Halves polygons until none is wider or longer than `size`.
    pub(super) fn subdivide(&mut self, size: f64) {
        self.connectivity.take();
        let mut polygon = 0;
        while polygon < self.polygons.len() {
            let (low, high) =
                bounds(self.polygons.corners(polygon).iter().map(|corner| corner.point));
            let extent = high - low;
            // Cuts lie on a regular grid, so that the cuts of neighbours meet.
            let through = ((low + high) / (2.0 * size)).round() * size;
            let along = if extent.x > extent.y { DVec2::Y } else { DVec2::X };
            if extent.max_element() <= 1.01 * size
                || self.split(polygon, Line { through, along }).is_none()
            {
                polygon += 1;
            }
        }
    }
}
