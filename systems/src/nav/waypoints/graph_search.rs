//! Searches on a waypoint graph, between points that need not be its nodes.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::{Edge, WaypointGraph};
use crate::search::{Frontier, Graph, Progress, Search, Strategy};

/// Units of work for asking an edge's cost.
const EDGE_WORK: i64 = 1;

/// A resumable search on a [`WaypointGraph`], from several starts to several goals. The next search
/// reuses the memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GraphSearch {
    search: Search,
    /// The goal nodes in order, each with the cost from it to the goal point.
    goals: Vec<(u32, f32)>,
    goal_point: Vec2,
    /// The state of the goal point, which follows those of the nodes.
    goal_state: u32,
}

struct GoalGraph<'a, F> {
    graph: &'a WaypointGraph,
    goals: &'a [(u32, f32)],
    goal_point: Vec2,
    goal_state: u32,
    cost_of: F,
}

impl<F: Fn(&Edge) -> Option<f32>> Graph for GoalGraph<'_, F> {
    fn is_goal(&self, state: u32) -> bool {
        state == self.goal_state
    }

    fn expand(&self, frontier: &mut Frontier<'_>) {
        let node = frontier.current().state;
        for edge in self.graph.edges_from(node) {
            frontier.charge(EDGE_WORK);
            if let Some(cost) = (self.cost_of)(edge).filter(|&cost| is_cost(cost)) {
                let heuristic = self.graph.points()[edge.to as usize].distance(self.goal_point);
                frontier.offer(edge.to, Vec2::ZERO, cost.into(), heuristic.into());
            }
        }
        if let Ok(goal) = self.goals.binary_search_by_key(&node, |goal| goal.0) {
            frontier.offer(self.goal_state, Vec2::ZERO, self.goals[goal].1.into(), 0.0);
        }
    }
}

fn is_cost(cost: f32) -> bool {
    (0.0..f32::INFINITY).contains(&cost)
}

impl GraphSearch {
    /// Starts a new search. `starts` are nodes with the cost of getting to them, and `goals` are
    /// nodes with the cost from them to `goal_point`, which must be at least the distance. Nodes
    /// that do not exist and costs that are negative or not finite are left out.
    pub fn begin(
        &mut self,
        graph: &WaypointGraph,
        starts: &[(u32, f32)],
        goals: &[(u32, f32)],
        goal_point: Vec2,
        strategy: Strategy,
    ) {
        let is_valid =
            |&&(node, cost): &&(u32, f32)| graph.nodes().contains(&node) && is_cost(cost);
        (self.goal_point, self.goal_state) = (goal_point, graph.nodes().end);
        self.goals.clear();
        self.goals.extend(goals.iter().filter(is_valid));
        self.goals.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        self.goals.dedup_by_key(|goal| goal.0);
        self.search.begin(strategy, Some(graph.points().len() + 1));
        if self.goals.is_empty() || !super::graph::is_usable(goal_point) {
            return;
        }
        for &(node, cost) in starts.iter().filter(is_valid) {
            let heuristic = graph.points()[node as usize].distance(goal_point);
            self.search.add_start(node, Vec2::ZERO, cost.into(), heuristic.into());
        }
    }

    /// Continues the search on the same graph while `budget` is positive, and subtracts the work
    /// done from the budget. `cost_of` gives an edge's cost, at least its length, or `None` if the
    /// edge is closed.
    pub fn resume(
        &mut self,
        graph: &WaypointGraph,
        cost_of: impl Fn(&Edge) -> Option<f32>,
        budget: &mut i64,
    ) -> Progress {
        let (goal_point, goal_state) = (self.goal_point, self.goal_state);
        self.search.resume(
            &GoalGraph { graph, goals: &self.goals, goal_point, goal_state, cost_of },
            budget,
        )
    }

    /// Replaces `out` with the nodes from a start to a goal, and returns the whole cost. If no goal
    /// was reached, they lead to the node found nearest to the goal point, and the cost is `None`.
    pub fn path(&self, out: &mut Vec<u32>) -> Option<f32> {
        out.clear();
        let states = self.search.trace_back().map(|visit| visit.state);
        out.extend(states.filter(|&state| state != self.goal_state));
        out.reverse();
        let end = self.search.trace_back().next()?;
        (end.state == self.goal_state).then_some(end.cost as f32)
    }
}
