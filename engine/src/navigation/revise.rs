//! Updates the agents that an edit to the map affects, and no others.

use throng_systems::crowd::{Columns, Notice, Notices, OrderKind, VerticalState, depenetrate};
use throng_systems::nav::{Costs, PathExtent, RequestState, RouteAgent, Terrain, WaypointPool};
use throng_systems::sense::InfluenceMap;

use super::edits::Edit;
use super::paths::profile_costs;
use super::state::Navigation;
use crate::core::Workers;
use crate::world::{PerChunk, World, chunks, fit_to_chunks};

/// Metres beyond an agent's radius within which an edit can remove its ground: a level's mesh keeps
/// back from obstacles, and in the air they fill whole voxels.
fn margin(terrain: &Terrain) -> f32 {
    terrain.obstacle_margin() + 0.1
}

/// The `revise` stage: moves agents out of new obstacles, marks the routes that need a new path,
/// and empties the list of edits.
pub(crate) fn revise(
    Workers { scheduler, arena, .. }: &mut Workers,
    world: &mut World,
    navigation: &mut Navigation,
    layers: &[InfluenceMap],
    notices: &mut PerChunk<Notices>,
) {
    if navigation.edits.is_empty() {
        return;
    }
    fit_to_chunks(notices, &world.crowds);
    arena.reset();
    let samplers = arena.alloc_slice_fill_iter(layers.iter().map(InfluenceMap::sampler));
    let stage = Revise {
        terrain: navigation.terrain(),
        costs: profile_costs(&navigation.profiles, samplers, arena),
        pool: &navigation.waypoints,
        edits: &navigation.edits,
    };
    let mut phase = scheduler.phase("revise");
    let work = chunks(&mut world.crowds).zip(notices);
    phase.job("revise", 50 * world.slots.living(), work, move |(mut chunk, notices), _| {
        for row in 0..chunk.rows() {
            notices.extend(stage.run(&mut chunk.columns, row).map(|notice| (row as u16, notice)));
        }
    });
    phase.run();
    navigation.edits.clear();
}

#[derive(Clone, Copy)]
struct Revise<'a> {
    terrain: &'a Terrain,
    costs: &'a [Costs<'a>],
    pool: &'a WaypointPool,
    edits: &'a [Edit],
}

impl Revise<'_> {
    fn run(&self, columns: &mut Columns<'_>, row: usize) -> Option<Notice> {
        let (position, reach) =
            (columns.positions[row], columns.bodies[row].radius + margin(self.terrain));
        let is_on_link = VerticalState::crossing_at(columns.verticals, row).is_some();
        let is_hit = self.edits.iter().any(|edit| edit.distance(position) < reach);
        columns.orders[row].is_asleep &= !is_hit;
        let notice =
            (is_hit && !is_on_link).then(|| depenetrate(columns, row, self.terrain)).flatten();
        for edit in self.edits {
            if edit.blocks {
                self.after_blocking(columns, row, edit, reach);
            }
            if edit.frees {
                self.after_freeing(columns, row, edit);
            }
        }
        notice
    }

    fn route_agent(&self, columns: &Columns<'_>, row: usize) -> RouteAgent<'_> {
        let (radius, costs) = (
            columns.bodies[row].radius,
            self.costs[usize::from(columns.routes[row].context.profile)],
        );
        RouteAgent {
            place: columns.view().start(row),
            radius,
            progress: 1.0,
            swings_wide: false,
            costs,
        }
    }

    /// Requests a new path if an edit that blocks ground cuts the row's route or crowds its end.
    fn after_blocking(&self, columns: &mut Columns<'_>, row: usize, edit: &Edit, reach: f32) {
        let (order, route, terrain) = (columns.orders[row], columns.routes[row], self.terrain);
        if !order.has_goal() || order.kind == OrderKind::Unreachable {
            return;
        }
        let (aim, route_agent) = (columns.view().aim(row), self.route_agent(columns, row));
        let is_near_aim = edit.distance(order.aim) < reach && !aim.z.is_nan();
        if is_near_aim && !terrain.has_ground(aim) {
            return columns.restart_travel(row);
        }
        let is_cut = || {
            route.is_blocked_by(&route_agent, edit.bounds, terrain, self.pool)
                || route.extent == Some(PathExtent::Section)
                    && !terrain.connects(route_agent.place, aim, route_agent.radius)
        };
        if route.request == RequestState::None
            && (is_near_aim && !terrain.has_room(aim, 0.99 * route_agent.radius)
                || order.is_travelling() && is_cut())
        {
            columns.routes[row].request_path();
        }
    }

    /// Requests a new path if an edit that frees ground may open or shorten the row's route.
    fn after_freeing(&self, columns: &mut Columns<'_>, row: usize, edit: &Edit) {
        let (order, route) = (columns.orders[row], columns.routes[row]);
        // An order that a tree has seen fail is not taken up again.
        if !order.seeks_goal() {
            return;
        }
        let route_agent = self.route_agent(columns, row);
        let connects = || {
            self.terrain.connects(route_agent.place, columns.view().goal(row), route_agent.radius)
        };
        let is_partial =
            order.kind == OrderKind::Partial || route.extent == Some(PathExtent::Partial);
        let could_get_nearer = || {
            edit.distance(columns.goals[row])
                < order.aim.distance(columns.goals[row]) - route_agent.radius
        };
        // An agent that stands keeps standing until it has a path, since the search may still find
        // none.
        if order.kind == OrderKind::Unreachable && connects()
            || is_partial && (could_get_nearer() || connects())
            || order.is_travelling()
                && route.request == RequestState::None
                && route.could_improve(
                    &route_agent,
                    order.aim,
                    edit.bounds,
                    self.terrain,
                    self.pool,
                )
        {
            columns.routes[row].request_path();
        }
    }
}
