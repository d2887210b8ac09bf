//! Making every bottleneck an edge, so that one mesh serves bodies of all sizes.
//!
//! A *gap* runs from a convex corner of the walls to the nearest point of another wall. A disc can
//! follow a path, bent aside as needed, exactly if the path crosses no gap narrower than the disc.

use glam::DVec2;

use super::EPSILON;
use super::index::Line;
use super::poly_mesh::{Location, PolyMesh};
use crate::math::geometry::{clip, edges, nearest_on_segment, segments_within};
use crate::nav::polygons::WALL;

/// A convex corner of the walls: a vertex at which they turn away from the ground.
#[derive(Clone, Copy)]
pub(in crate::nav) struct ConvexCorner {
    pub(in crate::nav) location: Location,
    /// Unit vectors from the corner along its two walls.
    pub(in crate::nav) walls: [DVec2; 2],
}

impl PolyMesh {
    /// The convex corners at which a wall of one of `polygons` starts.
    pub(in crate::nav) fn convex_corners(
        &self,
        polygons: impl IntoIterator<Item = u32>,
    ) -> Vec<ConvexCorner> {
        let mut convex_corners = Vec::new();
        for polygon in polygons {
            let walls = edges(self.polygons.corners(polygon)).enumerate();
            for (edge, (corner, next)) in walls.filter(|(_, (corner, _))| corner.neighbour == WALL)
            {
                let (last, at) = self.polygons.fan(polygon, edge).last().unwrap_or((polygon, edge));
                let corners = self.polygons.corners(last);
                let before = corners[(at + corners.len() - 1) % corners.len()].point;
                let walls =
                    [before, next.point].map(|end| (end - corner.point).normalize_or_zero());
                // The free end of a wall without thickness counts as a convex corner too.
                let (turn, fold) = (walls[0].perp_dot(walls[1]), walls[0].dot(walls[1]));
                if turn > 1e-9 || turn > -1e-9 && fold > 0.0 && last != polygon {
                    convex_corners.push(ConvexCorner {
                        location: Location { polygon, point: corner.point },
                        walls,
                    });
                }
            }
        }
        convex_corners
    }

    /// Cuts along each gap that begins on one of `polygons`, within a box, and is narrower than the mesh's limit.
    pub(super) fn measure_gaps(&mut self, polygons: Vec<u32>, (low, high): (DVec2, DVec2)) {
        let mut convex_corners = self.convex_corners(polygons);
        convex_corners
            .retain(|corner| corner.location.point.clamp(low, high) == corner.location.point);
        let gaps = convex_corners.iter().flat_map(|corner| {
            self.gaps_from(corner).into_iter().map(|end| (corner.location, end))
        });
        for (from, to) in gaps.collect::<Vec<_>>() {
            self.cut_gap(from, to);
        }
    }

    /// The far ends of a corner's gaps. A point of a wall hides all that lies beyond the line
    /// through it at right angles to the direction from the corner, since that point already
    /// narrows any path past it.
    fn gaps_from(&self, corner: &ConvexCorner) -> Vec<DVec2> {
        let (origin, limit) = (corner.location.point, self.max_gap_width);
        let beyond = |occluder: DVec2, point: DVec2| (point - occluder).dot(occluder - origin);
        let ends = std::cell::RefCell::new(Vec::<DVec2>::new());
        let is_worth_crossing = |portal: [DVec2; 2]| {
            let in_front =
                |part, wall: &DVec2| clip(part, |point| EPSILON - (point - origin).dot(*wall));
            let unhidden = |part, &occluder: &DVec2| clip(part, |point| -beyond(occluder, point));
            let part = corner.walls.iter().try_fold(portal, in_front);
            let part = part.and_then(|part| ends.borrow().iter().try_fold(part, unhidden));
            part.is_some_and(|[a, b]| nearest_on_segment(a, b, origin).distance(origin) < limit)
        };
        self.flood(corner.location.polygon, is_worth_crossing, |_, [a, b]| {
            let end = nearest_on_segment(a, b, origin);
            if (EPSILON..limit).contains(&end.distance(origin)) {
                ends.borrow_mut().push(end);
            }
        });
        let mut ends = ends.into_inner();
        ends.sort_by(|a, b| a.distance_squared(origin).total_cmp(&b.distance_squared(origin)));
        let is_gap = |&(at, &end): &(usize, &DVec2)| {
            corner.walls.iter().all(|wall| (end - origin).dot(*wall) <= EPSILON)
                && ends[..at].iter().all(|&occluder| beyond(occluder, end) < -1e-12)
        };
        ends.iter().enumerate().filter(is_gap).map(|(_, &end)| end).collect()
    }

    fn cut_gap(&mut self, from: Location, to: DVec2) {
        let (line, length) = (Line::from_to(from.point, to), from.point.distance(to));
        // Earlier cuts may have moved the corner to another part of its polygon.
        let source = self.sources[from.polygon as usize];
        let parts = self.index.in_box(from.point - EPSILON, from.point + EPSILON);
        let holds_it = |&polygon: &u32| {
            self.sources[polygon as usize] == source
                && self.polygons.corners(polygon).iter().any(|corner| corner.point == from.point)
        };
        let seeds: Vec<u32> = parts.into_iter().filter(holds_it).collect();
        let is_crossed = |portal| segments_within(portal, [from.point, to], 2.0 * EPSILON);
        let mut crossed: Vec<u32> =
            seeds.iter().flat_map(|&seed| self.flood(seed, is_crossed, |_, _| {})).collect();
        crossed.sort_unstable();
        crossed.dedup();

        let is_in_gap = |[a, b]: [DVec2; 2]| (0.0..length).contains(&line.ahead((a + b) / 2.0));
        for polygon in crossed {
            let meetings = edges(self.polygons.corners(polygon)).filter_map(|(a, b)| {
                let (from, to) = (line.left(a.point), line.left(b.point));
                ((from > 0.0) != (to > 0.0)).then(|| a.point.lerp(b.point, from / (from - to)))
            });
            if <[DVec2; 2]>::try_from(meetings.collect::<Vec<_>>()).is_ok_and(is_in_gap) {
                self.split(polygon, line);
            }
            for edge in 0..self.polygons.corners(polygon).len() {
                let corners = self.polygons.corners(polygon);
                let (corner, next) = (corners[edge], corners[(edge + 1) % corners.len()]);
                let ends = [corner.point, next.point];
                if ends.iter().all(|&end| line.left(end).abs() <= EPSILON)
                    && is_in_gap(ends)
                    && corner.width > length as f32
                    && let Some(twin) = self.polygons.twin(polygon, edge)
                {
                    let width = length as f32;
                    self.polygons.corners_mut(polygon)[edge].width = width;
                    self.polygons.corners_mut(corner.neighbour)[twin].width = width;
                }
            }
        }
    }
}
