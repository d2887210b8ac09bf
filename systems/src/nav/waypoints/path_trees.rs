//! Trees of shortest paths. Hops along one tree cannot loop, whatever the ties.

use glam::Vec2;

use super::WaypointGraph;
use crate::search::{Frontier, Graph, Search, Strategy, Visit};

struct ReverseGraph<'a, F> {
    reversed: &'a WaypointGraph,
    admits: F,
}

impl<F: Fn(u32, u32) -> bool> Graph for ReverseGraph<'_, F> {
    fn is_goal(&self, _: u32) -> bool {
        false
    }

    fn expand(&self, frontier: &mut Frontier<'_>) {
        for edge in self.reversed.edges_from(frontier.current().state) {
            if (self.admits)(edge.to, edge.from) {
                frontier.offer(edge.to, Vec2::ZERO, edge.cost.into(), 0.0);
            }
        }
    }
}

/// Every node from which one of `targets` can be reached, by hops for which `admits(from, to)` is
/// true. A node's parent is its next hop towards the nearest target, and a target is its own
/// parent.
pub(super) fn tree_towards(
    search: &mut Search,
    reversed: &WaypointGraph,
    targets: impl IntoIterator<Item = u32>,
    admits: impl Fn(u32, u32) -> bool,
) -> impl Iterator<Item = Visit> {
    search.begin(Strategy::DIJKSTRA, Some(reversed.points().len()));
    targets.into_iter().for_each(|target| search.add_start(target, Vec2::ZERO, 0.0, 0.0));
    search.resume(&ReverseGraph { reversed, admits }, &mut { i64::MAX });
    search.reached()
}
