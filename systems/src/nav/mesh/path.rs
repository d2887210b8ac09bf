//! From the corridor that a search found to the waypoints that a body walks.

use super::corner_offset::CornerOffset;
use super::funnel::PathVertex;
use super::poly_mesh::{Location, PolyMesh};
use crate::nav::Waypoint;

/// The number of corners beyond the reach of an unfinished path that still shape the path.
const LOOK_AHEAD_CORNERS: usize = 2;

/// Turns corridors into waypoints, like Detour's `findStraightPath`, and keeps its lists from one
/// path to the next.
#[derive(Debug, Default)]
pub(in crate::nav) struct Straightener {
    portals: Vec<[PathVertex; 2]>,
    vertices: Vec<PathVertex>,
    blockers: Vec<PathVertex>,
    corner_offset: CornerOffset,
}

/// How a corridor is to be straightened.
#[derive(Clone, Copy)]
pub(in crate::nav) struct StraightenOptions {
    /// The body's width in metres.
    pub(in crate::nav) width: f32,
    /// Metres from the start beyond which the path may be left unfinished.
    pub(in crate::nav) reach: f32,
    /// Whether costs are uniform. Only then may the path leave the corridor.
    pub(in crate::nav) is_uniform: bool,
}

impl Straightener {
    /// Appends the waypoints after `start` of the path through `states`. Returns whether they lead
    /// all the way, and the work done.
    pub(in crate::nav) fn straighten_corridor(
        &mut self,
        poly_mesh: &PolyMesh,
        states: &[u32],
        [mut start, goal]: [Location; 2],
        StraightenOptions { width, reach, is_uniform }: StraightenOptions,
        out: &mut Vec<Waypoint>,
    ) -> (bool, i64) {
        let mut work = 3 * states.len() as i64;
        for stage in states.split_inclusive(|&state| state >= poly_mesh.polygons.len()) {
            let link = stage[stage.len() - 1].checked_sub(poly_mesh.polygons.len());
            let ends = link.and_then(|link| poly_mesh.connectivity().link_ends[link as usize]);
            let corridor = &stage[..stage.len() - usize::from(link.is_some())];
            let end = ends.map_or(goal, |[near, _]| near);
            poly_mesh.funnel(corridor, [start, end], width, &mut self.portals, &mut self.vertices);
            let is_far = |vertex: &PathVertex| {
                vertex.on_wall && vertex.location.point.distance(start.point) > f64::from(reach)
            };
            let last = self
                .vertices
                .iter()
                .position(is_far)
                .map(|far| far + LOOK_AHEAD_CORNERS)
                .filter(|&last| last + 1 < self.vertices.len());
            if let Some(last) = last {
                self.vertices.truncate(last + 1);
                self.vertices[last] = PathVertex::end(self.vertices[last].location);
            }
            if is_uniform {
                work += poly_mesh.tighten(&mut self.vertices, &mut self.blockers);
            }
            let first = out.len();
            work += self.emit(poly_mesh, width, out);
            if last.is_some() {
                // The truncated path ends on a corner, which distorts the turn before it, so both
                // are dropped.
                out.truncate(out.len().saturating_sub(2).max(first + 1));
                return (false, work);
            }
            if let Some((link, [_, far])) = link.zip(ends) {
                out.push(Waypoint { point: poly_mesh.to_place(far), link });
                start = far;
            }
        }
        (true, work)
    }

    /// As [`Self::straighten_corridor`], for the shortest path of a point, with its two ends.
    pub(in crate::nav) fn offset_shortest_path(
        &mut self,
        poly_mesh: &PolyMesh,
        path: &[(u32, glam::DVec2)],
        width: f32,
        out: &mut Vec<Waypoint>,
    ) -> i64 {
        self.vertices.clear();
        self.vertices.extend(
            path.iter().map(|&(polygon, point)| PathVertex::end(Location { polygon, point })),
        );
        for (three, vertex) in path.windows(3).zip(&mut self.vertices[1..]) {
            let side = (three[1].1 - three[0].1).perp_dot(three[2].1 - three[1].1).signum();
            let own = poly_mesh
                .polygons
                .corners(vertex.location.polygon)
                .iter()
                .find(|at| at.point == vertex.location.point);
            (vertex.side, vertex.on_wall) =
                (side, own.is_some_and(|own| poly_mesh.polygons.is_on_wall(own.vertex)));
        }
        self.emit(poly_mesh, width, out)
    }

    fn emit(&mut self, poly_mesh: &PolyMesh, width: f32, out: &mut Vec<Waypoint>) -> i64 {
        let (mut rest, mut work) = (&self.vertices[1..], 5 * self.vertices.len() as i64);
        if width > 0.0 {
            let radius = f64::from(width) / 2.0;
            work += self.corner_offset.offset_path(poly_mesh, &self.vertices, radius, |point| {
                out.push(Waypoint::at(point))
            });
            rest = &rest[rest.len() - 1..];
        }
        out.extend(rest.iter().map(|vertex| Waypoint::at(poly_mesh.to_place(vertex.location))));
        work
    }
}
