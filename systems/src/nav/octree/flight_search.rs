//! Path searches on the flight graph.

use glam::{DVec3, IVec3, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::smoothing::{Portal, pull_string, straighten};
use super::{FlightGraph, Octree};
use crate::search::{Frontier, Graph, Progress, Search, Strategy};

/// Units of work for placing a path's point on a portal.
const PORTAL_WORK: i64 = 3;

/// A resumable search on a [`FlightGraph`]. The next search reuses the memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FlightSearch {
    search: Search,
    /// The start and the goal; `None` if there is no path.
    ends: Option<[End; 2]>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct End {
    point: Vec3,
    region: u32,
    cell: IVec3,
}

/// A flight graph for the search core. States are regions, and costs are distances in voxels
/// between the points where the path enters them.
struct RegionGraph<'a> {
    flight_graph: &'a FlightGraph,
    goal: DVec3,
    goal_region: u32,
}

impl Graph for RegionGraph<'_> {
    fn is_goal(&self, region: u32) -> bool {
        region == self.goal_region
    }

    fn expand(&self, frontier: &mut Frontier<'_>) {
        let visit = frontier.current();
        let region_bounds = self.flight_graph.region_bounds(visit.state);
        let from = region_bounds.0 + unpack(visit.entry);
        for &next in self.flight_graph.neighbours(visit.state) {
            if next == visit.parent_state {
                continue;
            }
            let next_bounds = self.flight_graph.region_bounds(next);
            let offset =
                Portal::new(region_bounds, next_bounds).crossing(from, self.goal) - next_bounds.0;
            let entry = pack((offset + 0.5).as_ivec3());
            let point = next_bounds.0 + unpack(entry);
            let (step, heuristic) = (from.distance(point), point.distance(self.goal));
            frontier.charge(PORTAL_WORK);
            // The last leg is part of the cost, so that ways into the goal's region compare fairly.
            if self.is_goal(next) {
                frontier.offer(next, entry, step + heuristic, 0.0);
            } else {
                frontier.offer(next, entry, step, heuristic);
            }
        }
    }
}

/// Packs a lattice point's offset in its region into the two numbers that a search keeps for an
/// entry.
#[inline(always)]
fn pack(offset: IVec3) -> Vec2 {
    Vec2::new((offset.x << 8 | offset.y) as f32, offset.z as f32)
}

#[inline(always)]
fn unpack(entry: Vec2) -> DVec3 {
    IVec3::new(entry.x as i32 >> 8, entry.x as i32 & 0xFF, entry.y as i32).as_dvec3()
}

impl FlightSearch {
    /// Starts a new search, and returns whether there is a path. The other calls must be given the
    /// same graph.
    pub fn begin(
        &mut self,
        flight_graph: &FlightGraph,
        start: Vec3,
        goal: Vec3,
        strategy: Strategy,
    ) -> bool {
        self.search.begin(strategy, Some(flight_graph.region_count()));
        self.ends = None;
        let Some([first, last]) = flight_graph.entry_nodes(start, goal) else { return false };
        let end = |point, (region, cell)| End { point, region, cell };
        self.ends = Some([end(start, first), end(goal, last)]);
        let entry = pack(first.1 - flight_graph.region_bounds(first.0).0.as_ivec3());
        self.search.add_start(first.0, entry, 0.0, (last.1 - first.1).as_dvec3().length());
        true
    }

    /// Continues the search while `budget` is positive, and subtracts the work done from the
    /// budget.
    pub fn resume(&mut self, flight_graph: &FlightGraph, budget: &mut i64) -> Progress {
        let Some([_, goal]) = self.ends else { return Progress::Unreachable };
        let regions =
            RegionGraph { flight_graph, goal: goal.cell.as_dvec3(), goal_region: goal.region };
        self.search.resume(&regions, budget)
    }

    /// Replaces `out` with the start, the turns and the goal, for a body in the graph's size class,
    /// and subtracts the work from `budget`. Every leg is clear if the body has room at both ends.
    /// `out` is left empty unless the search has found the goal.
    pub fn path(
        &self,
        flight_graph: &FlightGraph,
        octree: &Octree,
        radius: f32,
        out: &mut Vec<Vec3>,
        budget: &mut i64,
    ) {
        out.clear();
        let last = self.search.trace_back().next();
        let is_found = |ends: &[End; 2]| last.is_some_and(|last| last.state == ends[1].region);
        let Some([start, goal]) = self.ends.filter(is_found) else { return };
        let mut work = 0;
        if octree.is_clear_counting(start.point, goal.point, radius, &mut work) {
            out.extend([start.point, goal.point]);
            *budget -= work;
            return;
        }
        let visits = self.search.trace_back().filter(|visit| visit.state != visit.parent_state);
        let mut crossings: Vec<(Portal, DVec3)> = visits
            .map(|visit| {
                let region_bounds = flight_graph.region_bounds(visit.state);
                (
                    Portal::new(flight_graph.region_bounds(visit.parent_state), region_bounds),
                    region_bounds.0 + unpack(visit.entry),
                )
            })
            .collect();
        crossings.reverse();
        let (first, last) = (start.cell.as_dvec3(), goal.cell.as_dvec3());
        work += PORTAL_WORK * straighten(first, &mut crossings, last);

        // From an end, the body first moves wholly into the cube of its lattice point.
        let slack = (f64::from(flight_graph.class()) / 2.0 - octree.half_width(radius)).max(0.0);
        let inside_cube = |end: End| {
            let cell = end.cell.as_dvec3();
            flight_graph.to_lattice(end.point).clamp(cell - slack, cell + slack)
        };
        let through = crossings.iter().flat_map(|(portal, point)| [*point - portal.step, *point]);
        let turns =
            [inside_cube(start), first].into_iter().chain(through).chain([last, inside_cube(goal)]);
        out.push(start.point);
        out.extend(turns.map(|point| flight_graph.to_metres(point)));
        out.push(goal.point);
        out.dedup();
        let mut is_clear = |from, to| octree.is_clear_counting(from, to, radius, &mut work);
        pull_string(out, octree.voxel(), &mut is_clear);
        *budget -= work;
    }
}
