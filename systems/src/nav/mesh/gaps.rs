//! Making every bottleneck an edge, so that one mesh serves bodies of all sizes.
//!
//! A *gap* runs from a convex corner of the walls to the nearest point of another wall. A disc can
//! follow a path, bent aside as needed, exactly if the path crosses no gap narrower than the disc.

use glam::DVec2;

use super::SNAP;
use super::index::Line;
use super::sheet::{Sheet, Spot};
use crate::math::geometry::{clip, edges, nearest_on_segment, segments_within};
use crate::nav::polygons::WALL;

/// A convex corner of the walls: a vertex at which they turn away from the ground.
#[derive(Clone, Copy)]
pub(in crate::nav) struct Jut {
    pub(in crate::nav) spot: Spot,
    /// Unit vectors from the corner along its two walls.
    pub(in crate::nav) walls: [DVec2; 2],
}

impl Sheet {
    /// The convex corners at which a wall of one of `polygons` starts.
    pub(in crate::nav) fn juts(&self, polygons: impl IntoIterator<Item = u32>) -> Vec<Jut> {
        let mut juts = Vec::new();
        for polygon in polygons {
            let walls = edges(self.polygons.corners(polygon)).enumerate();
            for (edge, (corner, next)) in walls.filter(|(_, (corner, _))| corner.across == WALL) {
                let (last, at) = self.polygons.fan(polygon, edge).last().unwrap_or((polygon, edge));
                let corners = self.polygons.corners(last);
                let before = corners[(at + corners.len() - 1) % corners.len()].point;
                let walls =
                    [before, next.point].map(|end| (end - corner.point).normalize_or_zero());
                // The free end of a wall without thickness counts as a convex corner too.
                let (turn, fold) = (walls[0].perp_dot(walls[1]), walls[0].dot(walls[1]));
                if turn > 1e-9 || turn > -1e-9 && fold > 0.0 && last != polygon {
                    juts.push(Jut { spot: Spot { polygon, point: corner.point }, walls });
                }
            }
        }
        juts
    }

    /// Cuts along each gap that begins on one of `polygons` and is narrower than the mesh's limit.
    pub(super) fn measure_gaps(&mut self, polygons: Vec<u32>) {
        self.survey.take();
        let juts = self.juts(polygons);
        let gaps =
            juts.iter().flat_map(|jut| self.gaps_from(jut).into_iter().map(|end| (jut.spot, end)));
        for (from, to) in gaps.collect::<Vec<_>>() {
            self.cut_gap(from, to);
        }
    }

    /// The far ends of a corner's gaps. A point of a wall hides all that lies beyond the line
    /// through it at right angles to the direction from the corner, since that point already
    /// narrows any path past it.
    fn gaps_from(&self, jut: &Jut) -> Vec<DVec2> {
        let (origin, limit) = (jut.spot.point, self.measured_below);
        let beyond = |screen: DVec2, point: DVec2| (point - screen).dot(screen - origin);
        let ends = std::cell::RefCell::new(Vec::<DVec2>::new());
        let is_worth_crossing = |portal: [DVec2; 2]| {
            let in_front =
                |part, wall: &DVec2| clip(part, |point| SNAP - (point - origin).dot(*wall));
            let unhidden = |part, &screen: &DVec2| clip(part, |point| -beyond(screen, point));
            let part = jut.walls.iter().try_fold(portal, in_front);
            let part = part.and_then(|part| ends.borrow().iter().try_fold(part, unhidden));
            part.is_some_and(|[a, b]| nearest_on_segment(a, b, origin).distance(origin) < limit)
        };
        self.flood(jut.spot.polygon, is_worth_crossing, |_, [a, b]| {
            let end = nearest_on_segment(a, b, origin);
            if (SNAP..limit).contains(&end.distance(origin)) {
                ends.borrow_mut().push(end);
            }
        });
        let mut ends = ends.into_inner();
        ends.sort_by(|a, b| a.distance_squared(origin).total_cmp(&b.distance_squared(origin)));
        let is_gap = |&(at, &end): &(usize, &DVec2)| {
            jut.walls.iter().all(|wall| (end - origin).dot(*wall) <= SNAP)
                && ends[..at].iter().all(|&screen| beyond(screen, end) < -1e-12)
        };
        ends.iter().enumerate().filter(is_gap).map(|(_, &end)| end).collect()
    }

    fn cut_gap(&mut self, from: Spot, to: DVec2) {
        let (line, length) = (Line::from_to(from.point, to), from.point.distance(to));
        // Earlier cuts may have moved the corner to another part of its polygon.
        let source = self.sources[from.polygon as usize];
        let parts = self.index.in_box(from.point - SNAP, from.point + SNAP);
        let holds_it = |&polygon: &u32| {
            self.sources[polygon as usize] == source
                && self.polygons.corners(polygon).iter().any(|corner| corner.point == from.point)
        };
        let seeds: Vec<u32> = parts.into_iter().filter(holds_it).collect();
        let is_crossed = |portal| segments_within(portal, [from.point, to], 2.0 * SNAP);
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
                if ends.iter().all(|&end| line.left(end).abs() <= SNAP)
                    && is_in_gap(ends)
                    && let Some(twin) = self.polygons.twin(polygon, edge)
                {
                    let width = corner.width.min(length as f32);
                    self.polygons.corners_mut(polygon)[edge].width = width;
                    self.polygons.corners_mut(corner.across)[twin].width = width;
                }
            }
        }
    }
}
