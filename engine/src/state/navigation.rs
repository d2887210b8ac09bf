//! The map, and the paths being found and followed on it.

use throng_systems::math::{Random, Vec2};
use throng_systems::nav::{GridGraph, Planner, Route, RouteState, Ticket, WaypointPool};

use crate::{AgentId, Map};

/// Queues that search side by side. A constant, so that results do not depend on the threads.
const PLANNERS: usize = 16;

/// The map as agents of each size see it.
pub(crate) struct Ground {
    pub(crate) map: Map,
    /// For agents wider than a cell, by erosion; each is built when the first such agent comes.
    eroded: Vec<(u32, GridGraph)>,
}

impl Ground {
    fn erosion(&self, radius: f32) -> u32 {
        GridGraph::erosion_for(radius, self.map.graph().cell_size())
    }

    /// Makes [`Self::graph`] ready for `radius`.
    pub(crate) fn prepare(&mut self, radius: f32) {
        let erosion = self.erosion(radius);
        if erosion > 0 && self.eroded.iter().all(|(known, _)| *known != erosion) {
            let whole = self.map.graph();
            self.eroded.push((erosion, GridGraph::new(whole.cells(), whole.cell_size(), erosion)));
        }
    }

    pub(crate) fn graph(&self, radius: f32) -> &GridGraph {
        let erosion = self.erosion(radius);
        let eroded = self.eroded.iter().find(|(known, _)| *known == erosion);
        eroded.map_or(self.map.graph(), |(_, graph)| graph)
    }
}

/// A test of whether an agent of `radius` at `from` can walk to a point and stand there. On open
/// ground it always can.
pub(crate) fn reach_from(
    ground: Option<&Ground>,
    from: Vec2,
    radius: f32,
) -> impl Fn(Vec2) -> bool {
    let on_map = ground.map(|ground| {
        let (graph, walls) = (ground.graph(radius), ground.map.walls());
        (graph, walls, graph.entry_cell(from, walls))
    });
    move |to| {
        on_map.is_none_or(|(graph, walls, start)| {
            start.is_some_and(|start| graph.connects(start, graph.cell_at(to)))
                && walls.has_room(to, radius)
        })
    }
}

/// A random point of the box from `low` to `high` that `suits`. After a run of misses the box
/// shrinks toward `home`, so that an agent in a small pocket of the map still finds one.
pub(crate) fn pick_point(
    random: &mut Random,
    (mut low, mut high): (Vec2, Vec2),
    home: Vec2,
    mut suits: impl FnMut(Vec2) -> bool,
) -> Option<Vec2> {
    for _ in 0..16 {
        let found = std::iter::repeat_with(|| random.in_box(low, high))
            .take(48)
            .find(|&point| suits(point));
        if found.is_some() {
            return found;
        }
        (low, high) = ((low + home) * 0.5, (high + home) * 0.5);
    }
    None
}

pub(crate) struct Navigation {
    pub(crate) ground: Ground,
    pub(crate) planners: Vec<Planner>,
    pub(crate) waypoints: WaypointPool,
    budget: Option<u32>,
}

impl Navigation {
    pub(crate) fn new(map: Map, budget: Option<u32>) -> Self {
        Self {
            ground: Ground { map, eroded: Vec::new() },
            planners: std::iter::repeat_with(Planner::default).take(PLANNERS).collect(),
            waypoints: WaypointPool::default(),
            budget,
        }
    }

    /// Queues a search for the agent's route with the least busy planner, unless it is queued.
    pub(crate) fn request(&mut self, agent: AgentId, route: &mut Route) {
        (route.state, route.serial) = (RouteState::Pending, route.serial.wrapping_add(1));
        if !std::mem::replace(&mut route.queued, true)
            && let Some(planner) = self.planners.iter_mut().min_by_key(|planner| planner.pending())
        {
            planner.request(Ticket(agent.to_bits()));
        }
    }

    pub(crate) fn pending(&self) -> usize {
        self.planners.iter().map(Planner::pending).sum()
    }

    /// Units of work for this tick.
    pub(crate) fn budget(&self, agents: usize) -> usize {
        self.budget.map_or((4 * agents).max(200_000), |units| units as usize)
    }
}
