//! Cutting polygons along lines, which keeps them convex, and removing pieces.

use glam::DVec2;
use smallvec::SmallVec;

use super::EPSILON;
use super::index::{Line, PolygonIndex};
use super::poly_mesh::{Location, PolyMesh};
use crate::math::geometry::{bounds, edges, overlap};
use crate::nav::polygons::{Corner, WALL};
use crate::nav::{Area, Region};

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
        let other = self.polygons.new_polygon();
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
        self.polygons.replace(other, &right);
        self.polygons.replace(polygon, &left);
        self.fit_lists();
        self.members[other as usize] = self.members[polygon as usize];
        self.areas[other as usize] = self.areas[polygon as usize];
        self.sources[other as usize] = self.sources[polygon as usize];
        self.index.split(polygon, other, line);
        Some(other)
    }

    /// Cuts along a convex `outline`, and returns the polygons inside it whose ground is within
    /// `heights`.
    pub(super) fn cut_inside(&mut self, outline: &[DVec2], heights: [f32; 2]) -> Vec<u32> {
        let (low, high) = bounds(outline.iter().copied());
        self.cut_among(outline, heights, &mut self.index.in_box(low, high))
    }

    /// The same, but only for the `candidates`, to which it adds the pieces that it cuts off.
    fn cut_among(
        &mut self,
        outline: &[DVec2],
        heights: [f32; 2],
        candidates: &mut Vec<u32>,
    ) -> Vec<u32> {
        let (low, high) = bounds(outline.iter().copied());
        let mut inside = candidates.clone();
        inside.retain(|&polygon| {
            let points: SmallVec<[DVec2; 12]> =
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
                let other = self.split(polygon, line);
                candidates.extend(other);
                other.is_some() || line.left(self.centre(polygon)) > 0.0
            })
        });
        inside
    }

    /// The polygons that `region` may reach, and some more.
    pub(super) fn near_region(&self, region: &Region) -> Vec<u32> {
        let ((low, high), margin) =
            (region.bounds(), self.lattice.map_or(0.0, |cells| cells.cell_size));
        self.index.in_box((low - margin).as_dvec2(), (high + margin).as_dvec2())
    }

    /// Cuts the `candidates` along `region`, and returns those inside it. A lattice's cell is inside if its middle is.
    pub(super) fn cut_region(&mut self, region: &Region, mut candidates: Vec<u32>) -> Vec<u32> {
        candidates.retain(|&polygon| !self.polygons.corners(polygon).is_empty());
        if let Some(cells) = self.lattice {
            candidates.retain(|&polygon| {
                region.contains(cells.centre_at(self.centre(polygon)).as_vec2())
            });
            return candidates;
        }
        region
            .pieces
            .iter()
            .flat_map(|piece| self.cut_among(piece, region.heights, &mut candidates))
            .collect()
    }

    /// Gives `area` to the part of the `candidates` that is in `region`.
    pub(super) fn paint(&mut self, region: &Region, area: Area, candidates: Vec<u32>) {
        self.cut_region(region, candidates)
            .into_iter()
            .for_each(|polygon| self.set_area(polygon, area));
    }

    pub(super) fn set_area(&mut self, polygon: u32, area: Area) {
        self.areas[polygon as usize] = area;
        // The tiles of its neighbours list its area too.
        let neighbours: super::PolygonList =
            self.polygons.corners(polygon).iter().map(|corner| corner.neighbour).collect();
        neighbours
            .into_iter()
            .chain([polygon])
            .filter(|&other| other != WALL)
            .for_each(|other| self.polygons.touch(other));
    }

    /// Gives every polygon an entry in the lists that go with them.
    pub(super) fn fit_lists(&mut self) {
        self.areas.resize(self.polygons.len() as usize, 0);
        self.sources.resize(self.polygons.len() as usize, 0);
        self.members.resize(self.polygons.len() as usize, Default::default());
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

    /// Cuts the polygons along the lines of a grid that passes through `origin`, and starts their index anew.
    pub(super) fn dice(&mut self, origin: DVec2, side: f64) {
        self.polygons.forget_spare_numbers();
        let mut polygon = 0;
        while polygon < self.polygons.len() {
            let (low, high) =
                bounds(self.polygons.corners(polygon).iter().map(|corner| corner.point));
            let [first, last] = [low + 2.0 * EPSILON, high - 2.0 * EPSILON]
                .map(|end| ((end - origin) / side).floor());
            let (spans, through) =
                (last - first, origin + ((first + last + 1.0) / 2.0).floor() * side);
            let along = if spans.x > spans.y { DVec2::Y } else { DVec2::X };
            if self.polygons.corners(polygon).is_empty()
                || spans.max_element() < 1.0
                || self.split(polygon, Line { through, along }).is_none()
            {
                polygon += 1;
            }
        }
        self.index = PolygonIndex::new(&self.polygons);
    }
}
