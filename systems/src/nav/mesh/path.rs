//! From the corridor that a search found to the waypoints that a body walks.

use glam::{DVec2, Vec2};

use super::corner_offset::CornerOffset;
use super::funnel::PathVertex;
use super::indexed::{MeshTiles, NodePath};
use super::poly_mesh::{Location, PolyMesh};
use super::tile_nodes::{Node, NodeKind};
use crate::math::InstructionSet;
use crate::nav::Waypoint;

/// A path with at most so many corners is always pulled taut to its end.
const FEW_CORNERS: usize = 4;

/// Turns corridors into waypoints, like Detour's `findStraightPath`, and keeps its lists from one
/// path to the next.
#[derive(Debug, Default)]
pub(in crate::nav) struct Straightener {
    portals: Vec<[PathVertex; 2]>,
    vertices: Vec<PathVertex>,
    blockers: Vec<PathVertex>,
    corner_offset: CornerOffset,
    /// The waypoints of the last path that are on a border between costs, each with the way off it for the body.
    pub(in crate::nav) off_borders: Vec<(usize, Vec2)>,
}

impl Straightener {
    /// Appends the waypoints after `start` of the path through `states`. The path may leave the corridor only if costs
    /// are uniform. Returns the work done.
    pub(in crate::nav) fn straighten_corridor(
        &mut self,
        (poly_mesh, set): (&PolyMesh, InstructionSet),
        states: &[u32],
        [mut start, goal]: [Location; 2],
        (width, is_uniform): (f32, bool),
        out: &mut Vec<Waypoint>,
    ) -> i64 {
        let mut work = 3 * states.len() as i64;
        for stage in states.split_inclusive(|&state| state >= poly_mesh.polygons.len()) {
            let link = stage[stage.len() - 1].checked_sub(poly_mesh.polygons.len());
            let ends = link.and_then(|link| poly_mesh.connectivity().link_ends[link as usize]);
            let corridor = &stage[..stage.len() - usize::from(link.is_some())];
            let end = ends.map_or(goal, |[near, _]| near);
            poly_mesh.funnel(corridor, [start, end], width, &mut self.portals, &mut self.vertices);
            if is_uniform {
                work += poly_mesh.tighten(&mut self.vertices, &mut self.blockers, (set, &|_| true));
            }

            work += self.emit((poly_mesh, set), width, out);
            if let Some((link, [_, far])) = link.zip(ends) {
                out.push(Waypoint { point: poly_mesh.to_place(far), link });
                start = far;
            }
        }
        work
    }

    /// The same for a path from the tile index, which ends at its last node if there is no goal. Beyond `reach` metres
    /// its nodes are taken as they are. Returns whether all of it is taut, and the work done.
    pub(in crate::nav) fn straighten_nodes(
        &mut self,
        tiles: &MeshTiles<'_>,
        NodePath(nodes): &NodePath,
        (start, goal): (Location, Option<Location>),
        reach: f32,
        out: &mut Vec<Waypoint>,
    ) -> (bool, i64) {
        let (poly_mesh, radius) = (tiles.poly_mesh, f64::from(tiles.width) / 2.0);
        let (mut work, mut walked, mut last, mut link, mut is_taut) =
            (nodes.len() as i64, 0.0, start.point, 0, true);
        // A crowd cannot use the width of a corner that is not taut, so a few are not worth putting off.
        let corners = nodes.iter().filter(|node| matches!(node.kind, NodeKind::Corner(_))).count();
        let reach = if corners <= FEW_CORNERS { f32::INFINITY } else { reach };
        self.off_borders.clear();
        self.vertices.clear();
        self.vertices.push(PathVertex::end(start));

        for (at, &Node { location, kind }) in nodes.iter().enumerate() {
            let ahead = nodes
                .get(at + 1)
                .map(|next| next.location)
                .or(goal)
                .map(|next| next.point - location.point);
            let behind = location.point - std::mem::replace(&mut last, location.point);
            walked += behind.length();
            let is_last = ahead.is_none() || is_taut && walked > f64::from(reach) && goal.is_some();
            let stop = match kind {
                // The portal of a link is no place on the ground.
                NodeKind::Link => continue,
                NodeKind::LinkEnd => {
                    out.push(Waypoint { point: poly_mesh.to_place(location), link });
                    self.vertices[0] = PathVertex::end(location);
                    continue;
                }
                NodeKind::LinkStart(number) => {
                    link = number;
                    location
                }
                NodeKind::Corner(away) if is_last || !is_taut => Location {
                    point: location.point + away.as_dvec2() * (1.1 * radius),
                    ..location
                },
                NodeKind::Corner(away) => {
                    let sides = [behind, ahead.unwrap_or(behind)]
                        .map(|leg| away.as_dvec2().perp_dot(leg.normalize_or_zero()));
                    self.vertices.push(PathVertex {
                        location,
                        side: (sides[0] + sides[1]).signum(),
                        on_wall: true,
                    });
                    continue;
                }
                NodeKind::Seam
                    if is_taut && !is_last && !tiles.is_near_influence(location.point) =>
                {
                    self.vertices.push(PathVertex::end(location));
                    continue;
                }
                NodeKind::Seam | NodeKind::Border(_) => location,
            };
            if is_taut {
                let stop = if matches!(kind, NodeKind::LinkStart(_)) {
                    stop
                } else {
                    poly_mesh.with_room(location, stop.point, radius)
                };
                work += self.finish_stage(tiles, stop, out);
                is_taut = !is_last || ahead.is_none();
            } else {
                out.push(Waypoint::at(poly_mesh.to_place(stop)));
            }
            if let NodeKind::Border(slider) = kind {
                self.off_borders.push((out.len() - 1, slider.way_off(radius as f32)));
            }
        }
        match goal {
            Some(goal) if is_taut => work += self.finish_stage(tiles, goal, out),
            _ => out.extend(goal.map(|goal| Waypoint::at(poly_mesh.to_place(goal)))),
        }
        (is_taut, work)
    }

    /// Appends the waypoints through the vertices to `end`, over ground of one cost, and starts the next stage there.
    fn finish_stage(
        &mut self,
        &MeshTiles { poly_mesh, width, costs, set, .. }: &MeshTiles<'_>,
        end: Location,
        out: &mut Vec<Waypoint>,
    ) -> i64 {
        self.vertices.push(PathVertex::end(end));
        let cost_of = |polygon: u32| costs.of(poly_mesh.area(polygon));
        let cost = cost_of(self.vertices[1].location.polygon);
        let work = poly_mesh.tighten(
            &mut self.vertices,
            &mut self.blockers,
            (set, &|polygon| cost_of(polygon) == cost),
        );
        for vertex in self.vertices.iter_mut().filter(|vertex| vertex.on_wall) {
            vertex.on_wall = poly_mesh.is_wall_corner(vertex.location);
        }
        let work = work + self.emit((poly_mesh, set), width, out);
        self.vertices.clear();
        self.vertices.push(PathVertex::end(end));
        work
    }

    /// As [`Self::straighten_corridor`], for the shortest path of a point, with its two ends.
    pub(in crate::nav) fn offset_shortest_path(
        &mut self,
        (poly_mesh, set): (&PolyMesh, InstructionSet),
        path: &[(u32, DVec2)],
        width: f32,
        out: &mut Vec<Waypoint>,
    ) -> i64 {
        self.vertices.clear();
        self.vertices.extend(
            path.iter().map(|&(polygon, point)| PathVertex::end(Location { polygon, point })),
        );
        for (three, vertex) in path.windows(3).zip(&mut self.vertices[1..]) {
            let side = (three[1].1 - three[0].1).perp_dot(three[2].1 - three[1].1).signum();
            (vertex.side, vertex.on_wall) = (side, poly_mesh.is_wall_corner(vertex.location));
        }
        self.emit((poly_mesh, set), width, out)
    }

    fn emit(
        &mut self,
        (poly_mesh, set): (&PolyMesh, InstructionSet),
        width: f32,
        out: &mut Vec<Waypoint>,
    ) -> i64 {
        let (mut rest, mut work) = (&self.vertices[1..], 5 * self.vertices.len() as i64);
        if width > 0.0 {
            let radius = f64::from(width) / 2.0;
            work +=
                self.corner_offset.offset_path((poly_mesh, set), &self.vertices, radius, |point| {
                    out.push(Waypoint::at(point))
                });
            rest = &rest[rest.len() - 1..];
        }
        out.extend(rest.iter().map(|vertex| Waypoint::at(poly_mesh.to_place(vertex.location))));
        work
    }
}

impl PolyMesh {
    /// Whether a wall ends at `location`, which is a corner of its polygon.
    fn is_wall_corner(&self, Location { polygon, point }: Location) -> bool {
        let own = self.polygons.corners(polygon).iter().find(|corner| corner.point == point);
        own.is_some_and(|own| self.polygons.is_on_wall(own.vertex))
    }

    /// A location near `wanted`, reached from `location`, that is `radius` from the walls if a few pushes find one.
    fn with_room(&self, mut location: Location, wanted: DVec2, radius: f64) -> Location {
        let mut push = wanted - location.point;
        for _ in 0..4 {
            if push != DVec2::ZERO {
                location = self.slide(location, push);
            }
            let mut nearest = DVec2::splat(radius);
            self.visit_walls_near(location, 0.999 * radius, |away| {
                nearest =
                    if away.length_squared() < nearest.length_squared() { away } else { nearest };
            });
            if nearest.length() >= radius {
                break;
            }
            push = nearest.normalize_or_zero() * (1.001 * radius) - nearest;
        }
        location
    }
}
