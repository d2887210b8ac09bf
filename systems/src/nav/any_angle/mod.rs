//! Shortest any-angle paths on a mesh, after Polyanya (Cui, Harabor and Grastien, 2017).
//!
//! A shortest path is straight except for turns at the corners of obstacles. The search is A* over
//! two kinds of node. A *cone* is what a root sees through an edge (Polyanya's interval); expanding
//! a cone carries it across the next polygon. A *root* is the start, or a corner that a cone has
//! grazed; expanding a root casts cones into the shadow behind that corner. Only the cheapest root
//! on a corner is kept.

mod endpoints;
mod expand;
mod open_list;
mod roots;
mod wedge;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::polygons::{Corner, Polygons};
use crate::math::geometry::nearest_on_segment;
use crate::search::Progress;
use expand::Expansion;
use open_list::{Cone, Node, OpenList};
use roots::Roots;

/// A turn within this many metres of the line between its neighbours is dropped.
const COLLINEAR_TOLERANCE: f64 = 1e-7;
/// Units of work for taking a node off the open list.
const POP_WORK: i64 = 4;

/// A resumable search for the shortest path of a point over [`Polygons`], ignoring costs and
/// off-mesh links. The next search reuses the memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AnyAngleSearch {
    /// The start and the goal, as they were given.
    ends: [(u32, DVec2); 2],
    /// The goal's point, moved into its polygon.
    target: DVec2,
    roots: Roots,
    open: OpenList,
    /// The successors of the node being expanded; empty between expansions.
    successors: Vec<Cone>,
    best: Option<BestPath>,
    path: Vec<(u32, DVec2)>,
}

/// The last leg of the shortest path so far.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct BestPath {
    /// The length of the whole path, in metres.
    length: f64,
    root: u32,
    /// The polygon through which the leg leaves its root.
    source: u32,
}

impl AnyAngleSearch {
    /// Starts a new search. Each end is a polygon and a point that is inside it, on its boundary,
    /// or outside it by a rounding error.
    pub fn begin(&mut self, mesh: &Polygons, start: (u32, DVec2), goal: (u32, DVec2)) {
        let inside = |(polygon, point)| endpoints::move_inside(mesh.corners(polygon), point);
        (self.ends, self.target, self.best) = ([start, goal], inside(goal), None);
        self.path.clear();
        self.roots.begin(mesh.vertex_count(), start.0, inside(start));
        self.open.clear();
        self.open.push(0.0, Node::Root(0));
    }

    /// Continues the search while `budget` is positive, and subtracts the work done from the
    /// budget. The last expansion may leave the budget negative. How the budget is divided does not
    /// change the path.
    ///
    /// An edge for which `is_open` is false counts as a wall. The answer may depend on the edge and
    /// on the polygon across it, and like `mesh` must not change during a search.
    pub fn resume(
        &mut self,
        mesh: &Polygons,
        is_open: impl Fn(&Corner) -> bool,
        budget: &mut i64,
    ) -> Progress {
        let mut expansion = Expansion { search: self, mesh, is_open, work: 0 };
        let mut is_over = false;
        while !is_over && expansion.work < *budget {
            if let Some(cone) = expansion.search.open.next.take() {
                expansion.expand_cone(&cone);
                continue;
            }
            expansion.work += POP_WORK;
            let bound = expansion.search.bound();
            match expansion.search.open.pop_below(bound) {
                Some(Node::Cone(cone)) => expansion.expand_cone(&cone),
                Some(Node::Root(root)) => expansion.expand_root(root),
                None => is_over = true,
            }
        }
        *budget -= expansion.work;
        match self.best {
            _ if !is_over => Progress::Pending,
            None => Progress::Unreachable,
            Some(best) => {
                self.trace(best);
                Progress::Found
            }
        }
    }

    /// The start, each turn and the goal; empty unless the search has found them. The ends are as
    /// they were given. A turn comes with the polygon through which the path leaves it.
    pub fn path(&self) -> &[(u32, DVec2)] {
        &self.path
    }

    /// The length in metres of the best path so far. Nodes that cannot beat it are pruned.
    #[inline(always)]
    fn bound(&self) -> f64 {
        self.best.map_or(f64::INFINITY, |best| best.length)
    }

    fn trace(&mut self, best: BestPath) {
        let [start, goal] = self.ends;
        self.path.clear();
        self.path.push(goal);
        let (mut index, mut source, mut after) = (best.root, best.source, self.target);
        while index != 0 {
            let root = self.roots.get(index);
            let before = self.roots.get(root.parent).point;
            if nearest_on_segment(before, after, root.point).distance(root.point)
                > COLLINEAR_TOLERANCE
            {
                self.path.push((source, root.point));
                after = root.point;
            }
            (index, source) = (root.parent, root.source);
        }
        self.path.push(start);
        self.path.reverse();
    }
}
