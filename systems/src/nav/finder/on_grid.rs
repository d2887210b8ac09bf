//! Paths on a square grid.

use glam::IVec2;

use super::{Finder, PathExtent, PathQuery, PostProcess, SearchMethod};
use crate::nav::grid::{GridGraph, GridSearch, Successors};
use crate::nav::{Grid, Terrain, Waypoint};
use crate::search::{Progress, Strategy};

impl Finder {
    pub(super) fn search_grid(
        &mut self,
        terrain: &Terrain,
        grid: &Grid,
        query: &PathQuery<'_>,
        is_new: bool,
        budget: &mut i64,
    ) -> Progress {
        let graph = grid.graph(query.radius);
        let Some([start, goal]) =
            terrain.walls().and_then(|walls| grid.nodes_of(graph, walls, [self.start, self.end]))
        else {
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

    /// Finds the path in the contraction hierarchy, and returns whether it is the best on the map as it is.
    pub(super) fn search_hierarchy(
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
        let (is_cheap, work) = grid.is_cheap_throughout(&self.nodes, query.costs.areas);
        *budget -= steps / 2 + work;
        is_open && is_cheap
    }

    pub(super) fn build_grid_path(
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
