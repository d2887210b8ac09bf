//! A mesh as a graph for the search core. A state is a polygon's number, or the number of polygons
//! plus an off-mesh link's.

use glam::{DVec2, Vec2};

use super::poly_mesh::{Location, PolyMesh};
use crate::math::geometry::edges;
use crate::nav::Costs;
use crate::nav::polygons::WALL;
use crate::search::{Frontier, Graph};

/// Where a search is heading.
#[derive(Clone, Copy)]
pub(in crate::nav) enum Destination {
    /// To a location, crossing each portal where the path to that location is shortest.
    To(Location),
    /// To a cell of a lattice, from centre to centre.
    ToCell(Location),
}

/// The polygons and off-mesh links of a mesh, as a body of one width and with given costs sees
/// them.
pub(in crate::nav) struct MeshGraph<'a> {
    pub(in crate::nav) poly_mesh: &'a PolyMesh,
    pub(in crate::nav) costs: Costs<'a>,
    /// The body's width in metres.
    pub(in crate::nav) width: f32,
    pub(in crate::nav) destination: Destination,
}

impl PolyMesh {
    /// The number of search states: polygons and off-mesh links.
    pub(in crate::nav) fn state_count(&self) -> usize {
        self.polygons.len() as usize + self.links.len()
    }
}

/// The point of the edge from `a` to `b` through which the path from `from` to `goal` is shortest.
#[inline(always)]
fn crossing(a: DVec2, b: DVec2, from: DVec2, goal: DVec2) -> DVec2 {
    let edge = b - a;
    let (near, far) = (edge.perp_dot(from - a).abs(), edge.perp_dot(goal - a).abs());
    let along = edge.dot(from - a) * far + edge.dot(goal - a) * near;
    let share = along / ((near + far) * edge.length_squared() + 1e-30);
    a + edge * share.clamp(0.0, 1.0)
}

/// [`MeshGraph`] for the usual case: a search to a location, with uniform costs and no off-mesh
/// links. It looks up no areas, extra costs or links, and skips dead ends.
pub(in crate::nav) struct UniformMeshGraph<'a> {
    pub(in crate::nav) poly_mesh: &'a PolyMesh,
    pub(in crate::nav) width: f32,
    pub(in crate::nav) goal: Location,
}

impl Graph for UniformMeshGraph<'_> {
    #[inline(always)]
    fn is_goal(&self, state: u32) -> bool {
        state == self.goal.polygon
    }

    #[inline(always)]
    fn expand(&self, frontier: &mut Frontier<'_>) {
        let (Self { poly_mesh, width, goal }, visit) = (self, frontier.current());
        let (from, dead_ends) = (visit.entry.as_dvec2(), poly_mesh.dead_ends());
        for (a, b) in edges(poly_mesh.polygons.corners(visit.state)) {
            if a.neighbour == WALL
                || a.neighbour == visit.parent_state
                || a.width < *width
                || dead_ends.leads_nowhere([visit.state, a.neighbour], goal.polygon)
                || frontier.is_closed(a.neighbour)
            {
                continue;
            }
            let point = crossing(a.point, b.point, from, goal.point);
            let (step, heuristic) = (from.distance(point), point.distance(goal.point));
            let is_last = a.neighbour == goal.polygon;
            let (step, heuristic) =
                if is_last { (step + heuristic, 0.0) } else { (step, heuristic) };
            frontier.offer(a.neighbour, point.as_vec2(), step, heuristic);
        }
    }
}

impl MeshGraph<'_> {
    /// The cost of a straight walk within `polygon`.
    #[inline(always)]
    fn walk(&self, polygon: u32, from: DVec2, to: DVec2, frontier: &mut Frontier<'_>) -> f64 {
        let place = |point: DVec2| self.poly_mesh.to_place(Location { polygon, point });
        let (extra_cost, samples) =
            self.costs.extra_cost.map_or((0.0, 0), |own| own.along(place(from), place(to), 0.0));
        frontier.charge(samples);
        from.distance(to) * f64::from(self.costs.crossing_cost(self.poly_mesh.area(polygon)))
            + f64::from(extra_cost)
    }

    #[inline(always)]
    fn enter(&self, location: Location, step: f64, frontier: &mut Frontier<'_>) {
        let heuristic = match self.destination {
            Destination::To(goal) if goal.polygon == location.polygon => {
                self.walk(goal.polygon, location.point, goal.point, frontier)
            }
            Destination::To(goal) | Destination::ToCell(goal) => {
                location.point.distance(goal.point) * self.costs.min_cost()
            }
        };
        // The last leg counts as cost, so that the best entry into the goal's polygon is kept.
        let (step, heuristic) = if self.is_goal(location.polygon) {
            (step + heuristic, 0.0)
        } else {
            (step, heuristic)
        };
        frontier.offer(location.polygon, location.point.as_vec2(), step, heuristic);
    }

    fn offer_links(&self, polygon: u32, from: DVec2, frontier: &mut Frontier<'_>) {
        let connectivity = self.poly_mesh.connectivity();
        let listed = &connectivity.links_at;
        let own = &listed[listed.partition_point(|&(on, _)| on < polygon)..];
        for &(_, number) in own.iter().take_while(|&&(on, _)| on == polygon) {
            let (link, ends) =
                (&self.poly_mesh.links[number as usize], connectivity.link_ends[number as usize]);
            let Some(ends) = ends else { continue };
            let is_forbidden = |area| self.costs.is_forbidden(area);
            if link.width < self.width
                || is_forbidden(link.area)
                || is_forbidden(self.poly_mesh.area(ends[1].polygon))
            {
                continue;
            }
            let (near, far) = (ends[0].point, ends[1].point);
            let crossing = link.from.distance(link.to) * self.costs.of_area(link.area);
            let step = self.walk(polygon, from, near, frontier) + f64::from(crossing);
            let (Destination::To(goal) | Destination::ToCell(goal)) = self.destination;
            let heuristic = far.distance(goal.point) * self.costs.min_cost();
            frontier.offer(self.poly_mesh.polygons.len() + number, Vec2::ZERO, step, heuristic);
        }
    }
}

impl Graph for MeshGraph<'_> {
    #[inline(always)]
    fn is_goal(&self, state: u32) -> bool {
        matches!(self.destination, Destination::To(goal) | Destination::ToCell(goal) if goal.polygon == state)
    }

    #[inline(always)]
    fn expand(&self, frontier: &mut Frontier<'_>) {
        let (poly_mesh, visit) = (self.poly_mesh, frontier.current());
        if let Some(link) = visit.state.checked_sub(poly_mesh.polygons.len()) {
            if let Some(ends) = poly_mesh.connectivity().link_ends[link as usize] {
                self.enter(ends[1], 0.0, frontier);
            }
            return;
        }
        let (polygon, from) = (visit.state, visit.entry.as_dvec2());
        for (a, b) in edges(poly_mesh.polygons.corners(polygon)) {
            if a.neighbour == WALL || a.width < self.width || frontier.is_closed(a.neighbour) {
                continue;
            }
            if self.costs.is_forbidden(poly_mesh.area(a.neighbour))
                && !self.costs.is_forbidden(poly_mesh.area(polygon))
            {
                continue;
            }
            let point = match self.destination {
                Destination::To(goal) => crossing(a.point, b.point, from, goal.point),
                Destination::ToCell(_) => poly_mesh.centre(a.neighbour),
            };
            let step = match self.destination {
                Destination::ToCell(_) => {
                    let border = (from + point) / 2.0;
                    self.walk(polygon, from, border, frontier)
                        + self.walk(a.neighbour, border, point, frontier)
                }
                _ => self.walk(polygon, from, point, frontier),
            };
            self.enter(Location { polygon: a.neighbour, point }, step, frontier);
        }
        if !poly_mesh.links.is_empty() {
            self.offer_links(polygon, from, frontier);
        }
    }
}
