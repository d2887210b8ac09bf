//! One path query on any kind of map, which can stop and resume under a work budget.

mod on_grid;
mod on_index;
mod on_mesh;
mod on_network;

use std::hash::{Hash, Hasher};

use glam::{IVec2, Vec3};
use serde::{Deserialize, Serialize};

use super::any_angle::AnyAngleSearch;
use super::flow_fields::FieldKey;
use super::hierarchy::HierarchySearch;
use super::index::{End, Leg, PortalSearch};
use super::mesh::{NodePath, Straightener};
use super::octree::FlightSearch;
use super::smoothing::Smoother;
use super::terrain::MapKind;
use super::waypoints::GraphSearch;
use super::{Costs, Footing, Terrain, Waypoint};
use crate::ScratchSpace;
use crate::math::InstructionSet;
use crate::search::{Progress, Search, Strategy};
pub(super) use on_index::Indexed;

/// The weight of A*'s heuristic in the air, where it saves most of the search for a few percent of
/// length.
const FLIGHT_WEIGHT: f32 = 1.2;

/// While the queue has a backlog, only this many metres of a path are smoothed at once.
const SMOOTHED_METRES: f32 = 40.0;

/// A search that edits have restarted this often is finished at once, whatever the budget.
const MAX_RESTARTS: u32 = 2;

/// The algorithm of a path search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SearchMethod {
    /// The fastest algorithm that the map and the costs allow.
    Auto,
    /// Jump point search, on a grid with uniform costs.
    JumpPoints,
    /// The shortest any-angle path, on a mesh with uniform costs and no off-mesh links.
    AnyAngle,
    /// The search core over every node, with this strategy.
    Core(Strategy),
}

/// What is done to a path after the search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PostProcess {
    /// Nothing: on a grid or a lattice the path goes from the middle of one cell to that of
    /// another.
    Raw,
    /// The path is smoothed for walking, and ends where the body has room.
    Walkable {
        /// How far out from corners the path may turn, in metres.
        corner_spread: f32,
        /// The agent's own share of that spread, from 0 to 1.
        lane: f32,
    },
}

/// The inputs of a path search.
#[derive(Clone, Copy)]
pub struct PathQuery<'a> {
    /// Where the body is.
    pub start: Vec3,
    /// Where the body is to go.
    pub goal: Vec3,
    /// The body's radius in metres.
    pub radius: f32,
    /// What the ground costs the body.
    pub costs: Costs<'a>,
    /// How to search.
    pub method: SearchMethod,
    /// Whether to get as near as possible to a goal that cannot be reached.
    pub accepts_partial: bool,
    /// What to do to the path after the search.
    pub post_process: PostProcess,
    /// The instruction set to compute with, which does not affect the path.
    pub set: InstructionSet,
}

/// How far toward its goal a path leads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PathExtent {
    /// All the way.
    #[default]
    Complete,
    /// All the way, but only the first part is smoothed. The agent smooths the rest as it goes.
    Unsmoothed,
    /// As near as the body can get.
    Partial,
    /// Part of the way, along a flow field. The agent asks for the next section later.
    Section,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Stage {
    /// The endpoints are known, and the search has not begun.
    #[default]
    Ready,
    Network,
    Index,
    Map,
}

/// Answers one [`PathQuery`] at a time on any [`Terrain`], like Detour's `dtNavMeshQuery`.
///
/// [`Self::find`] runs a query to its end, and a path queue runs one in slices of work. The path
/// can be read until the next query, which reuses the memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Finder {
    /// The path's two ends.
    start: Vec3,
    end: Vec3,
    extent: PathExtent,
    stage: Stage,
    /// The version of the map that the search began on.
    version: u32,
    restarts: u32,
    /// Whether many other queries wait.
    pub(super) has_backlog: bool,
    search: Search,
    portals: PortalSearch,
    /// What the query shares with those that may follow it, if the caller knows.
    pub(super) target: Option<FieldKey>,
    /// The target, the bits of the end and the map's version for which `portals` holds costs.
    pub(super) kept: Option<(FieldKey, [u32; 3], u32)>,
    /// The start and the goal in the tile index, and the cost of the best path between them that passes no portal.
    ends: [End; 2],
    direct: f32,
    /// The work that went into making a path of the last search in the index. A flow field would not have saved that.
    #[serde(skip)]
    pub(super) building_work: i64,
    #[serde(skip)]
    legs: ScratchSpace<Vec<Leg>>,
    #[serde(skip)]
    node_path: ScratchSpace<NodePath>,
    any_angle: AnyAngleSearch,
    flight: FlightSearch,
    network_search: GraphSearch,
    #[serde(skip)]
    hierarchy_search: ScratchSpace<HierarchySearch>,
    #[serde(skip)]
    straightener: ScratchSpace<Straightener>,
    nodes: Vec<IVec2>,
    states: Vec<u32>,
    points: Vec<Vec3>,
    path: Vec<Waypoint>,
}

impl Finder {
    /// Answers a query, however long it takes.
    pub fn find(&mut self, terrain: &Terrain, query: &PathQuery<'_>) -> bool {
        self.find_within(terrain, query, &mut 0)
    }

    /// The same, and subtracts the work from `budget`, which may then be negative.
    pub fn find_within(
        &mut self,
        terrain: &Terrain,
        query: &PathQuery<'_>,
        budget: &mut i64,
    ) -> bool {
        let left = &mut { i64::MAX / 2 };
        let progress = match self.begin(terrain, query, left) {
            Progress::Pending => self.resume(terrain, query, left),
            progress => progress,
        };
        *budget -= i64::MAX / 2 - *left;
        progress == Progress::Found
    }

    /// The path that was found, from its start on; it has at least two waypoints.
    pub fn path(&self) -> &[Waypoint] {
        &self.path
    }

    /// How far the path leads.
    pub fn extent(&self) -> PathExtent {
        self.extent
    }

    /// Where the whole path ends, even if only a section of it was made.
    pub fn end(&self) -> Vec3 {
        self.end
    }

    /// Starts a query, and answers it at once if it needs no search.
    pub(super) fn begin(
        &mut self,
        terrain: &Terrain,
        query: &PathQuery<'_>,
        budget: &mut i64,
    ) -> Progress {
        (self.restarts, self.target) = (0, None);
        self.locate_endpoints(terrain, query, budget)
    }

    fn locate_endpoints(
        &mut self,
        terrain: &Terrain,
        query: &PathQuery<'_>,
        budget: &mut i64,
    ) -> Progress {
        let PathQuery { start, radius, costs, .. } = *query;
        (self.start, self.extent, self.stage) = (start, PathExtent::Complete, Stage::Ready);
        self.version = query.version(terrain);
        self.end = terrain.with_height(query.goal, start, radius);
        self.path.clear();
        if query.post_process == PostProcess::Raw
            && !query.accepts_partial
            && terrain.network.is_none()
        {
            // Each search tells from its island labels if there is no path. But it would take an
            // end that an obstacle covers to be on the next floor.
            let is_covered = |end| {
                terrain.floor_tolerance().is_some()
                    && terrain.has_obstacles()
                    && terrain.snap_to_ground(end).is_none()
            };
            return if is_covered(start) || is_covered(self.end) {
                Progress::Unreachable
            } else {
                Progress::Pending
            };
        }
        *budget -= 10;
        let goal = terrain.standing_place(self.end, radius);
        let is_allowed =
            |goal: &Vec3| costs.is_uniform() || !costs.is_forbidden(terrain.area_at(*goal));
        let footing =
            terrain.footing(start).filter(|own| terrain.is_same_floor(own.place.z, start.z));
        let may_go_straight = query.post_process != PostProcess::Raw
            && terrain.network().is_none_or(|network| !network.is_authored)
            && footing.is_some();
        let footing = Footing { place: start, ..footing.unwrap_or(start.into()) };
        // A straight walk may fit a gap that a grid's whole cells do not.
        let mut smoother = Smoother { terrain, costs, radius, budget };
        if let Some(goal) =
            goal.filter(|&goal| may_go_straight && smoother.is_straight_optimal(footing, goal))
        {
            self.end = goal;
            self.path.extend([start, goal].map(Waypoint::at));
            return Progress::Found;
        }
        let Some(island) = terrain.island(footing, radius) else { return Progress::Unreachable };
        let goal = goal.filter(|&goal| terrain.island(goal, radius) == Some(island));
        self.end = match goal {
            Some(goal) if query.accepts_partial || is_allowed(&goal) => goal,
            None if query.accepts_partial => {
                let (nearest, work) = terrain.nearest(self.end, radius, Some(start));
                (self.extent, *budget) = (PathExtent::Partial, *budget - work);
                nearest.unwrap_or(start)
            }
            _ => return Progress::Unreachable,
        };
        Progress::Pending
    }

    /// Continues the search while `budget` is positive. The query is the one given to
    /// [`Self::begin`]; its start and goal are read only if an edit restarts the search.
    pub(super) fn resume(
        &mut self,
        terrain: &Terrain,
        query: &PathQuery<'_>,
        budget: &mut i64,
    ) -> Progress {
        let is_edited = self.version != query.version(terrain);
        // Only a grid's nodes keep their numbers through an edit.
        if !is_edited || terrain.is_grid() && self.stage != Stage::Index {
            self.path.clear();
            let progress = self.search_map(terrain, query, budget);
            let is_valid = !is_edited
                || match progress {
                    Progress::Pending => true,
                    Progress::Found => {
                        self.extent != PathExtent::Partial
                            && self.is_walkable(terrain, query, budget)
                    }
                    Progress::Unreachable => false,
                };
            if is_valid {
                return progress;
            }
        }
        self.restarts += 1;
        // Without the overdraft, a door that keeps moving would restart the search for ever.
        let overdraft = if self.restarts >= MAX_RESTARTS { i64::MAX / 4 } else { 0 };
        *budget += overdraft;
        let progress = match self.locate_endpoints(terrain, query, budget) {
            Progress::Pending => self.search_map(terrain, query, budget),
            progress => progress,
        };
        *budget -= overdraft;
        progress
    }

    fn search_map(
        &mut self,
        terrain: &Terrain,
        query: &PathQuery<'_>,
        budget: &mut i64,
    ) -> Progress {
        if let Some(network) =
            terrain.network().filter(|_| matches!(self.stage, Stage::Ready | Stage::Network))
        {
            match self.search_network(terrain, network, query, budget) {
                Progress::Unreachable if !network.is_authored => self.stage = Stage::Ready,
                progress => return progress,
            }
        }
        if self.stage != Stage::Map && query.suits_index(terrain) {
            match self.search_index(terrain, query, budget) {
                Some(progress) => return progress,
                None => self.stage = Stage::Ready,
            }
        }
        let is_new = std::mem::replace(&mut self.stage, Stage::Map) == Stage::Ready;
        match &terrain.kind {
            MapKind::Grid(grid, _) => self.search_grid(terrain, grid, query, is_new, budget),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => {
                self.search_mesh(terrain, mesh, query, is_new, budget)
            }
            MapKind::Air(air) => {
                let flight_graph = air.flight_graph(query.radius);
                let strategy = match query.method {
                    SearchMethod::Core(strategy) => strategy,
                    _ => Strategy::BestFirst(FLIGHT_WEIGHT),
                };
                if is_new && !self.flight.begin(flight_graph, self.start, self.end, strategy) {
                    return Progress::Unreachable;
                }
                let progress = self.flight.resume(flight_graph, budget);
                if progress == Progress::Found {
                    self.flight.path(
                        flight_graph,
                        &air.octree,
                        query.radius,
                        &mut self.points,
                        budget,
                    );
                    self.path.extend(self.points.iter().copied().map(Waypoint::at));
                    self.post_process(terrain, query, false, budget);
                }
                progress
            }
        }
    }

    /// Whether the agent may be left to smooth all but the first part of its path.
    fn may_defer_smoothing(&self, query: &PathQuery<'_>) -> bool {
        let is_spread =
            !matches!(query.post_process, PostProcess::Walkable { corner_spread: 0.0, .. });
        self.has_backlog && self.extent == PathExtent::Complete && !is_spread
    }

    /// Whether the path is open on the map as it is now.
    fn is_walkable(&self, terrain: &Terrain, query: &PathQuery<'_>, budget: &mut i64) -> bool {
        let mut smoother =
            Smoother { terrain, costs: query.costs, radius: 0.5 * query.radius, budget };
        self.path
            .windows(2)
            .all(|leg| leg[1].is_over_link() || smoother.can_walk(leg[0].point, leg[1].point))
    }

    /// Post-processes a path that is to be walked: pulls the string if `needs_smoothing`, and
    /// spreads the turns.
    fn post_process(
        &mut self,
        terrain: &Terrain,
        query: &PathQuery<'_>,
        needs_smoothing: bool,
        budget: &mut i64,
    ) {
        if let [only] = self.path[..] {
            self.path.push(only);
        }
        if let PostProcess::Walkable { corner_spread, lane } = query.post_process {
            let mut smoother =
                Smoother { terrain, costs: query.costs, radius: query.radius, budget };
            if needs_smoothing {
                let can_wait = self.may_defer_smoothing(query);
                if !smoother.pull_string(
                    &mut self.path,
                    if can_wait { SMOOTHED_METRES } else { f32::INFINITY },
                ) {
                    self.extent = PathExtent::Unsmoothed;
                }
            }
            if corner_spread > 0.0 {
                smoother.spread_turns(&mut self.path, corner_spread, lane);
            }
        }
    }

    /// Moves the start of a path that took some ticks to find to where the body is by now.
    pub(super) fn trim_start(
        &mut self,
        terrain: &Terrain,
        query: &PathQuery<'_>,
        budget: &mut i64,
    ) {
        let travelled = query.start.distance(self.start);
        let mut smoother =
            Smoother { terrain, costs: query.costs, radius: 0.9 * query.radius, budget };
        self.path[0].point = query.start;
        while let [here, next, after, ..] = self.path[..]
            && next.point.distance(self.start) < travelled
            && smoother.can_skip(here.point, [next, after])
        {
            self.path.remove(1);
        }
    }
}

/// Leaves out the searches: the one in use follows from the query and the work done, and the others
/// hold stale data.
impl Hash for Finder {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let ends = [self.start, self.end].map(|place| place.to_array().map(f32::to_bits));
        (ends, self.extent, self.stage, self.version, self.restarts, self.kept).hash(hasher);
    }
}
