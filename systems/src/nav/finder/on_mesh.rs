//! Paths on a navigation mesh.

use super::{Finder, PathExtent, PathQuery, PostProcess, SMOOTHED_METRES, SearchMethod};
use crate::nav::mesh::{
    Destination, Location, MeshGraph, PolyMesh, StraightenOptions, UniformMeshGraph,
};
use crate::nav::{NavMesh, Terrain, Waypoint};
use crate::search::{Progress, Strategy};

impl Finder {
    /// The locations of the start and the end, if they are on one island.
    #[inline]
    fn ends_on_mesh(&self, poly_mesh: &PolyMesh, width: f32) -> Option<[Location; 2]> {
        let ends = [poly_mesh.locate(self.start)?, poly_mesh.locate(self.end)?];
        (poly_mesh.island(ends[0].polygon, width) == poly_mesh.island(ends[1].polygon, width))
            .then_some(ends)
    }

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
        let poly_mesh = mesh.poly_mesh(width, !costs.is_uniform() && !by_cells);
        let Some([mut start, mut goal]) = self.ends_on_mesh(poly_mesh, width) else {
            return Progress::Unreachable;
        };
        *budget -= 15;
        if query.method == SearchMethod::AnyAngle {
            return self.search_any_angle(
                terrain,
                poly_mesh,
                query,
                is_new.then_some([start, goal]),
                width,
                budget,
            );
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
            self.build_mesh_path(
                terrain,
                poly_mesh,
                query,
                [start, goal],
                (width, f32::INFINITY),
                budget,
            );
        }
        Progress::Found
    }

    /// Runs the any-angle search, which begins anew if `ends` are given.
    fn search_any_angle(
        &mut self,
        terrain: &Terrain,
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
                poly_mesh,
                self.any_angle.path(),
                width,
                &mut self.path,
            );
            self.post_process(terrain, query, false, budget);
        }
        progress
    }

    /// Follows a flow field. `next` has the next state after each state; the goal's is the goal
    /// itself.
    pub(super) fn follow_on_mesh(
        &mut self,
        terrain: &Terrain,
        query: &PathQuery<'_>,
        next: &[u32],
        in_sections: bool,
        budget: &mut i64,
    ) -> bool {
        let Some(mesh) = terrain.as_mesh() else { return false };
        let (width, poly_mesh) = (
            mesh.width(query.radius),
            mesh.poly_mesh(mesh.width(query.radius), !query.costs.is_uniform()),
        );
        let Some(ends) = self.ends_on_mesh(poly_mesh, width) else { return false };
        let onward = |&state: &u32| next.get(state as usize).copied().filter(|&next| next != state);
        self.states.clear();
        self.states.extend(std::iter::successors(Some(ends[0].polygon), onward));
        *budget -= 15;
        let is_found = self.states.last() == Some(&ends[1].polygon);
        if is_found {
            let reach = if in_sections && self.has_backlog && self.extent == PathExtent::Complete {
                SMOOTHED_METRES
            } else {
                f32::INFINITY
            };
            self.build_mesh_path(terrain, poly_mesh, query, ends, (width, reach), budget);
        }
        is_found
    }

    /// Turns the corridor in `states` into waypoints. The path ends as a section if it turns
    /// several times beyond `reach` metres.
    fn build_mesh_path(
        &mut self,
        terrain: &Terrain,
        poly_mesh: &PolyMesh,
        query: &PathQuery<'_>,
        ends: [Location; 2],
        (width, reach): (f32, f32),
        budget: &mut i64,
    ) {
        let is_uniform = query.costs.is_uniform();
        self.path.push(Waypoint::at(poly_mesh.to_place(ends[0])));
        let (is_whole, work) = self.straightener.straighten_corridor(
            poly_mesh,
            &self.states,
            ends,
            StraightenOptions { width, reach, is_uniform },
            &mut self.path,
        );
        *budget -= work;
        if !is_whole {
            self.extent = PathExtent::Section;
        }
        let is_uninformed = matches!(
            query.method,
            SearchMethod::Core(Strategy::DepthFirst | Strategy::BreadthFirst)
        );
        self.post_process(terrain, query, !is_uniform || is_uninformed, budget);
    }
}
