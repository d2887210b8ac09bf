//! Shortest paths without an agent.

use std::fmt;
use std::str::FromStr;

use throng_systems::math::IVec2;
use throng_systems::nav::{GridSearch, Successors};
use throng_systems::search::Progress;

use crate::limits::check_point;
use crate::{Error, Map, Result};

/// A way of searching. All give the shortest eight-way path that cuts no corner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Search {
    /// The fastest for the map, named `auto`.
    #[default]
    Auto,
    /// A* over jump points, named `jump-points`.
    JumpPoints,
    /// A* over every cell, named `astar`.
    AStar,
}

impl FromStr for Search {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        crate::describe::choose(
            "search",
            name,
            &[("auto", Self::Auto), ("jump-points", Self::JumpPoints), ("astar", Self::AStar)],
        )
    }
}

/// A path that was found.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Path {
    /// The middle of the start cell, of each cell where the path may turn, and of the goal cell.
    pub waypoints: Vec<[f32; 2]>,
    /// In metres.
    pub length: f64,
}

/// Answers path queries on a map, reusing its memory. Use one per thread.
pub struct PathFinder {
    map: Map,
    successors: Successors,
    search: GridSearch,
    path: Path,
}

impl PathFinder {
    /// A finder for `map` that uses `search`, which must suit the map; on a grid all do.
    pub fn new(map: &Map, search: Search) -> Result<Self> {
        let successors = match search {
            Search::Auto | Search::JumpPoints => Successors::JumpPoints,
            Search::AStar => Successors::Neighbours,
        };
        Ok(Self {
            map: map.clone(),
            successors,
            search: GridSearch::default(),
            path: Path::default(),
        })
    }

    /// The shortest path from the cell of `start` to that of `goal`; `None` if there is none, as
    /// when either is in a wall.
    pub fn find(
        &mut self,
        start: impl Into<[f32; 2]>,
        goal: impl Into<[f32; 2]>,
    ) -> Result<Option<&Path>> {
        let graph = self.map.graph();
        let start = graph.cell_at(check_point("start", start.into())?);
        let goal = graph.cell_at(check_point("goal", goal.into())?);
        if !graph.connects(start, goal) {
            return Ok(None);
        }
        self.search.begin(start, goal, self.successors);
        let mut budget = i64::MAX;
        if self.search.resume(graph, &mut budget) != Progress::Found {
            return Ok(None);
        }
        let cells = self.search.path();
        let leg = |pair: &[IVec2]| f64::from((pair[1] - pair[0]).length_squared()).sqrt();
        let cells_long = cells.windows(2).map(leg).fold(0.0, |sum, leg| sum + leg);
        self.path.length = cells_long * f64::from(graph.cell_size());
        self.path.waypoints.clear();
        self.path.waypoints.extend(cells.iter().map(|&cell| graph.centre(cell).to_array()));
        Ok(Some(&self.path))
    }
}

impl fmt::Debug for PathFinder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("PathFinder").field("map", &self.map).finish_non_exhaustive()
    }
}
