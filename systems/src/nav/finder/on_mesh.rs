//! Paths on a navigation mesh.

use super::{Finder, PathExtent, PathQuery, PostProcess, SearchMethod};
use crate::nav::mesh::{Destination, Location, MeshGraph, PolyMesh, UniformMeshGraph};
use crate::nav::{NavMesh, Terrain, Waypoint};
use crate::search::{Progress, Strategy};

impl Finder {
    pub(super) fn search_mesh(
        &mut self,
        terrain: &Terrain,
        mesh: &NavMesh,
        query: &PathQuery<'_>,
        is_new: bool,
        budget: &mut i64,
    ) -> Progress {
        let (width, costs) = (mesh.width(query.radius), query.costs);
        let by_cells = query.post_process == PostProcess::Raw
            && width == 0.0
            && mesh.has_cells()
            && query.method != SearchMethod::AnyAngle;
        let poly_mesh =
            if by_cells { mesh.original() } else { mesh.poly_mesh(width, !costs.is_uniform()) };
        let Some([mut start, mut goal]) = poly_mesh.locate_connected([self.start, self.end], width)
        else {
            return Progress::Unreachable;
        };
        *budget -= 15;
        if query.method == SearchMethod::AnyAngle {
            let progress = self.search_any_angle(
                poly_mesh,
                query,
                is_new.then_some([start, goal]),
                width,
                budget,
            );
            if progress == Progress::Found {
                self.post_process(terrain, query, false, budget);
            }
            return progress;
        }
        if by_cells {
            (start.point, goal.point) =
                (poly_mesh.centre(start.polygon), poly_mesh.centre(goal.polygon));
        }
        if is_new {
            let strategy = if let SearchMethod::Core(strategy) = query.method {
                strategy
            } else {
                Strategy::A_STAR
            };
            self.search.begin(strategy, Some(poly_mesh.state_count()));
            self.search.add_start(
                start.polygon,
                start.point.as_vec2(),
                0.0,
                start.point.distance(goal.point) * costs.min_cost(),
            );
        }
        let destination = if by_cells { Destination::ToCell(goal) } else { Destination::To(goal) };
        let progress = if costs.is_uniform() && !by_cells && mesh.links().is_empty() {
            self.search.resume(&UniformMeshGraph { poly_mesh, width, goal }, budget)
        } else {
            self.search.resume(&MeshGraph { poly_mesh, costs, width, destination }, budget)
        };
        if progress == Progress::Pending
            || progress == Progress::Unreachable && !query.accepts_partial
        {
            return progress;
        }
        self.states.clear();
        let states = self.search.trace_back().map(|visit| visit.state);
        self.states.extend(states.skip_while(|&state| state >= poly_mesh.polygons.len()));
        self.states.reverse();
        if progress == Progress::Unreachable {
            goal =
                poly_mesh.point_inside(self.states[self.states.len() - 1], goal.point, width / 2.0);
            (self.extent, self.end) = (PathExtent::Partial, poly_mesh.to_place(goal));
        }
        if by_cells {
            self.path.extend(
                self.states
                    .iter()
                    .map(|&cell| Waypoint::at(poly_mesh.centre(cell).as_vec2().extend(0.0))),
            );
            self.post_process(terrain, query, false, budget);
        } else {
            self.build_mesh_path(terrain, poly_mesh, query, [start, goal], width, budget);
        }
        Progress::Found
    }

    /// Runs the any-angle search, which begins anew if `ends` are given.
    pub(super) fn search_any_angle(
        &mut self,
        poly_mesh: &PolyMesh,
        query: &PathQuery<'_>,
        ends: Option<[Location; 2]>,
        width: f32,
        budget: &mut i64,
    ) -> Progress {
        if let Some([start, goal]) = ends {
            self.any_angle.begin(
                &poly_mesh.polygons,
                (start.polygon, start.point),
                (goal.polygon, goal.point),
            );
        }
        let progress =
            self.any_angle.resume(&poly_mesh.polygons, |corner| corner.width >= width, budget);
        if progress == Progress::Found {
            let (polygon, point) = self.any_angle.path()[0];
            self.path.push(Waypoint::at(poly_mesh.to_place(Location { polygon, point })));
            *budget -= self.straightener.offset_shortest_path(
                (poly_mesh, query.set),
                self.any_angle.path(),
                width,
                &mut self.path,
            );
        }
        progress
    }

    /// Turns the corridor in `states` into waypoints.
    fn build_mesh_path(
        &mut self,
        terrain: &Terrain,
        poly_mesh: &PolyMesh,
        query: &PathQuery<'_>,
        ends: [Location; 2],
        width: f32,
        budget: &mut i64,
    ) {
        let is_uniform = query.costs.is_uniform();
        self.path.push(Waypoint::at(poly_mesh.to_place(ends[0])));
        *budget -= self.straightener.straighten_corridor(
            (poly_mesh, query.set),
            &self.states,
            ends,
            (width, is_uniform),
            &mut self.path,
        );
        let is_uninformed = matches!(
            query.method,
            SearchMethod::Core(Strategy::DepthFirst | Strategy::BreadthFirst)
        );
        self.post_process(terrain, query, !is_uniform || is_uninformed, budget);
    }
}
