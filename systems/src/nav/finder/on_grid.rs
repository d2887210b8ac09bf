//! Paths on a square grid.

use glam::{IVec2, Vec2};

use super::{Finder, PathExtent, PathQuery, PostProcess, SearchMethod};
use crate::nav::grid::{GridFlowField, GridGraph, GridSearch, Successors};
use crate::nav::{Grid, Terrain, Waypoint};
use crate::search::{Progress, Strategy};

/// A section of a path along a flow field is this many cells long, or this many metres if that is
/// longer.
const SECTION_LENGTH: (usize, f32) = (48, 24.0);

impl Finder {
    /// The nodes of the start and the end.
    #[inline]
    fn ends_on_grid(
        &self,
        terrain: &Terrain,
        grid: &Grid,
        graph: &GridGraph,
    ) -> Option<[IVec2; 2]> {
        let entry = |point: Vec2| match graph.node_at(point) {
            own if graph.nodes().is_open(own) => Some(own),
            _ => graph.entry(point, terrain.walls().filter(|_| grid.is_walkable(point))?),
        };
        Some([entry(self.start.truncate())?, entry(self.end.truncate())?])
    }

    pub(super) fn search_grid(
        &mut self,
        terrain: &Terrain,
        grid: &Grid,
        query: &PathQuery<'_>,
        is_new: bool,
        budget: &mut i64,
    ) -> Progress {
        let graph = grid.graph(query.radius);
        let Some([start, goal]) = self.ends_on_grid(terrain, grid, graph) else {
            return Progress::Unreachable;
        };
        let (successors, strategy) = match query.method {
            SearchMethod::Core(strategy) => (Successors::Neighbours, strategy),
            _ if query.costs.is_uniform() => (Successors::JumpPoints, Strategy::A_STAR),
            _ => (Successors::Neighbours, Strategy::A_STAR),
        };
        if !(is_new && self.search_hierarchy(grid, graph, [start, goal], query, budget)) {
            if !graph.connects([start, goal]) {
                return Progress::Unreachable;
            }
            let problem = GridSearch { grid, graph, costs: query.costs, successors, goal };
            if is_new {
                problem.begin(&mut self.search, start, strategy);
            }
            let progress = self.search.resume(&problem, budget);
            if progress == Progress::Pending
                || progress == Progress::Unreachable && !query.accepts_partial
            {
                return progress;
            }
            problem.trace(&self.search, &mut self.nodes);
            if progress == Progress::Unreachable {
                (self.extent, self.end) = (
                    PathExtent::Partial,
                    graph.point(self.nodes[self.nodes.len() - 1]).extend(0.0),
                );
            }
        }
        self.build_grid_path(terrain, graph, query, budget);
        Progress::Found
    }

    /// Finds the path in the contraction hierarchy, which ignores obstacles. Obstacles only
    /// lengthen paths, so that path is the best if it is still open. Returns whether it is.
    fn search_hierarchy(
        &mut self,
        grid: &Grid,
        graph: &GridGraph,
        [start, goal]: [IVec2; 2],
        query: &PathQuery<'_>,
        budget: &mut i64,
    ) -> bool {
        let hierarchy = grid.hierarchy_for(query);
        if !hierarchy.is_some_and(|hierarchy| {
            self.hierarchy_search.find(hierarchy, start, goal, &mut self.nodes, budget)
        }) {
            return false;
        }
        let (is_open, steps) =
            if grid.has_obstacles() { graph.is_path_open(&self.nodes) } else { (true, 0) };
        *budget -= steps / 2;
        is_open
    }

    pub(super) fn follow_on_grid(
        &mut self,
        terrain: &Terrain,
        grid: &Grid,
        query: &PathQuery<'_>,
        field: &GridFlowField,
        in_sections: bool,
        budget: &mut i64,
    ) -> bool {
        let graph = grid.graph(query.radius);
        let section_steps = SECTION_LENGTH.0.max((SECTION_LENGTH.1 / graph.cell_size()) as usize);
        let max_steps = if in_sections && self.extent == PathExtent::Complete {
            section_steps
        } else {
            usize::MAX
        };
        let start = (self.ends_on_grid(terrain, grid, graph))
            .and_then(|ends| graph.connects(ends).then_some(ends[0]));
        let Some((is_whole, steps)) =
            start.and_then(|start| field.trace(start, max_steps, &mut self.nodes))
        else {
            return false;
        };
        *budget -= 20 + steps as i64;
        if !is_whole {
            self.extent = PathExtent::Section;
        }
        self.build_grid_path(terrain, graph, query, budget);
        true
    }

    fn build_grid_path(
        &mut self,
        terrain: &Terrain,
        graph: &GridGraph,
        query: &PathQuery<'_>,
        budget: &mut i64,
    ) {
        let is_walked = query.post_process != PostProcess::Raw;
        self.path.extend(is_walked.then_some(Waypoint::at(self.start)));
        self.path
            .extend(self.nodes.iter().map(|&node| Waypoint::at(graph.point(node).extend(0.0))));
        self.path.extend(
            (is_walked && self.extent != PathExtent::Section).then_some(Waypoint::at(self.end)),
        );
        self.post_process(terrain, query, true, budget);
    }
}
