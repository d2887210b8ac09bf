//! Paths over a waypoint graph.

use super::{Finder, PathExtent, PathQuery, SearchMethod, Stage};
use crate::nav::waypoints::Edge;
use crate::nav::{Costs, Terrain, Waypoint, WaypointNetwork};
use crate::search::{Progress, Strategy};

impl Finder {
    pub(super) fn search_network(
        &mut self,
        terrain: &Terrain,
        network: &WaypointNetwork,
        query: &PathQuery<'_>,
        budget: &mut i64,
    ) -> Progress {
        let PathQuery { radius, costs, .. } = *query;
        // A graph of corners is no guide to the cheapest path over ground of varying cost.
        if !network.is_authored && !costs.is_uniform() {
            return Progress::Unreachable;
        }
        let is_unedited = !terrain.has_obstacles();
        if std::mem::replace(&mut self.stage, Stage::Network) == Stage::Ready {
            let [starts, goals] =
                [self.start, self.end].map(|place| network.entries(terrain, place, radius, budget));
            let fits_all = 2.0 * radius <= network.min_edge_width;
            if query.method == SearchMethod::Auto && is_unedited && costs.is_uniform() && fits_all {
                let pairs =
                    starts.iter().flat_map(|start| goals.iter().map(move |goal| (start, goal)));
                let priced = pairs.filter_map(|(start, goal)| {
                    Some((start.1 + network.hops.cost(start.0, goal.0)? + goal.1, start.0, goal.0))
                });
                if let Some((_, start, goal)) = priced.min_by(|a, b| a.0.total_cmp(&b.0)) {
                    let onward =
                        |&node: &u32| network.hops.next(node, goal).filter(|_| node != goal);
                    self.states.clear();
                    self.states.extend(std::iter::successors(Some(start), onward));
                    *budget -= 5 * (starts.len() * goals.len() + self.states.len()) as i64;
                    if self.build_network_path(terrain, network, query, budget) {
                        return Progress::Found;
                    }
                }
            }
            let strategy = if let SearchMethod::Core(strategy) = query.method {
                strategy
            } else {
                Strategy::A_STAR
            };
            self.network_search.begin(
                &network.graph,
                &starts,
                &goals,
                self.end.truncate(),
                strategy,
            );
        }

        let work = std::cell::Cell::new(0);
        let cost_of = |edge: &Edge| {
            let (from, to) = (network.place(edge.from), network.place(edge.to));
            let (is_clear, sweep_work) = terrain.sweep(from.into(), to, 0.9 * radius);
            let (cost, cost_work) =
                if costs.is_uniform() { (0.0, 0) } else { terrain.line_cost(from, to, &costs) };
            work.set(work.get() + sweep_work + cost_work);
            let cost_factor = (cost / (from.distance(to) * costs.min_cost() as f32)).max(1.0);
            let is_allowed = cost < 0.01 * Costs::FORBIDDEN + 1e4 * from.distance(to);
            (is_clear && is_allowed).then_some(edge.cost * cost_factor)
        };
        // Search in small slices, because the tests of edges are charged only afterwards.
        let mut progress = Progress::Pending;
        while progress == Progress::Pending && *budget > 0 {
            let mut slice = 20;
            progress = self.network_search.resume(&network.graph, cost_of, &mut slice);
            *budget -= 20 - slice + work.take();
        }
        if progress == Progress::Pending {
            return progress;
        }
        if self.network_search.path(&mut self.states).is_none() {
            let nearest =
                self.states.last().filter(|_| query.accepts_partial && network.is_authored);
            let Some(&nearest) = nearest else { return Progress::Unreachable };
            (self.extent, self.end) = (PathExtent::Partial, network.place(nearest));
        }
        self.build_network_path(terrain, network, query, budget);
        Progress::Found
    }

    /// Makes a path of the nodes in `states`, and returns whether the body fits along it.
    fn build_network_path(
        &mut self,
        terrain: &Terrain,
        network: &WaypointNetwork,
        query: &PathQuery<'_>,
        budget: &mut i64,
    ) -> bool {
        let nodes = self.states.iter().map(|&node| network.place(node));
        self.path.clear();
        self.path.extend([self.start].into_iter().chain(nodes).chain([self.end]).map(Waypoint::at));
        self.path.dedup();
        // The nearest node may lie behind the start, or beyond the goal, on the edge that is taken.
        for at_end in [false, true] {
            let first = if at_end { self.path.len().saturating_sub(3) } else { 0 };
            if let Some(&[a, b, c]) =
                self.path.get(first..first + 3).filter(|_| self.path.len() > 3)
                && (b.point - a.point).dot(c.point - b.point) < 0.0
                && terrain.is_clear(a.point, c.point, query.radius)
            {
                self.path.remove(first + 1);
            }
        }
        self.post_process(terrain, query, !network.is_authored, budget);
        let radius = 0.9 * query.radius;
        !network.is_authored
            || self.path.windows(2).all(|leg| terrain.is_clear(leg[0].point, leg[1].point, radius))
    }
}
