//! Works on queued path requests and flow fields, and hands the answers to their agents.

use bumpalo::Bump;
use throng_jobs::Phase;
use throng_systems::crowd::{Columns, CrowdConfig, OrderKind, View, purpose};

use throng_systems::math::{InstructionSet, Random, Vec3};
use throng_systems::nav::{
    Costs, FlowFieldUse, FlowFields, PathExtent, PathQuery, PathQueue, PathResult, PostProcess,
    Queued, RequestContext, RequestState, Terrain, Ticket, Waypoint, WaypointPool,
};

use super::map::Profile;
use super::state::Navigation;
use crate::world::{Slots, World};
use crate::{AgentId, Event, StepReport};

/// The costs of each profile.
pub(crate) fn profile_costs<'a>(profiles: &'a [Profile], arena: &'a Bump) -> &'a [Costs<'a>] {
    arena.alloc_slice_fill_iter(profiles.iter().map(Profile::costs))
}

/// What the path queues read to turn a ticket into a query.
#[derive(Clone, Copy)]
pub(crate) struct PathRequests<'a> {
    pub(crate) terrain: &'a Terrain,
    pub(crate) profiles: &'a [Profile],

    pub(crate) slots: &'a Slots,
    pub(crate) crowds: &'a [(&'a CrowdConfig, View<'a>)],
    pub(crate) seed: u64,
    pub(crate) set: InstructionSet,
}

impl<'a> PathRequests<'a> {
    /// Adds the `paths` jobs to `phase`. A flow field that is being built gets half of `budget`,
    /// and the queues that have work share the rest evenly.
    pub(crate) fn add_jobs(
        self,
        phase: &mut Phase<'a>,
        path_queues: &'a mut [PathQueue],
        flow_fields: &'a mut FlowFields,
        budget: usize,
    ) {
        let FlowFields { cache, builder, .. } = flow_fields;
        let (cache, building) = (&*cache, if builder.is_busy() { budget.div_ceil(2) } else { 0 });
        phase.job("paths", 10 * building, (building > 0).then_some(builder), move |builder, _| {
            builder.work(self.terrain, building as i64, |profile| PathQuery {
                set: self.set,
                ..self.profiles[usize::from(profile)].query(
                    Vec3::ZERO,
                    Vec3::ZERO,
                    0.0,
                    PostProcess::Raw,
                )
            });
        });

        let busy = path_queues.iter().filter(|queue| queue.pending() > 0).count();
        let pending: usize = path_queues.iter().map(PathQueue::pending).sum();
        let share = ((budget - building) / busy.max(1)).max(1) as i64;
        let work = path_queues.iter_mut().filter(|queue| queue.pending() > 0);
        phase.job("paths", pending.saturating_mul(10_000), work, move |queue, _| {
            queue.work(self.terrain, cache, share, |ticket| self.look_up(ticket));
        });
    }

    /// The query for a ticket; `None` if its agent is gone or no longer waits for a path.
    fn look_up(&self, ticket: Ticket) -> Option<(PathQuery<'a>, RequestContext)> {
        let (crowd, row) = self.slots.find(AgentId::from_bits(ticket.0))?.indices();
        let (config, view) = &self.crowds[crowd];
        let (route, radius) = (&view.routes[row], view.bodies[row].radius);
        (route.request == RequestState::Pending).then(|| {
            let lane = Random::keyed(self.seed, [purpose::LANE, ticket.0]).unit();
            let (post_process, profile) = (
                PostProcess::Walkable { corner_spread: config.corner_spread, lane },
                usize::from(route.context.profile),
            );
            let query =
                self.profiles[profile].query(view.start(row), view.goal(row), radius, post_process);
            (PathQuery { set: self.set, ..query }, route.context)
        })
    }
}

/// The serial end of the `paths` stage: gives each finished path to its agent, reports unreachable
/// goals, and updates the flow fields.
pub(crate) fn deliver_paths(
    world: &mut World,
    navigation: &mut Navigation,
    arena: &Bump,
    events: &mut Vec<Event>,
    report: &mut StepReport,
) {
    let budget = navigation.budget(world.slots.living()) as i64;
    let Navigation { map, path_queues, flow_fields, revision, waypoints: pool, .. } = navigation;
    let terrain = map.terrain();
    let crowds =
        arena.alloc_slice_fill_iter(world.crowds.iter_mut().map(|crowd| crowd.table.columns()));
    for queue in &mut path_queues.queues {
        let work = queue.drain_results(|ticket, result, field_use| {
            match field_use {
                Some(FlowFieldUse::Used(target)) => flow_fields.record_use(target, world.time.tick),
                Some(FlowFieldUse::Searched(target, work)) => {
                    flow_fields.record_search(target, work)
                }
                None => {}
            }
            let agent = AgentId::from_bits(ticket.0);
            let Some(location) = world.slots.find(agent) else { return };
            let (crowd, row) = location.indices();
            let columns = &mut crowds[crowd];
            columns.routes[row].queued = Queued::No;
            match result {
                PathResult::Cancelled => return,
                PathResult::Deferred(target) => {
                    columns.routes[row].queued = Queued::FlowField;
                    return flow_fields.defer(target, ticket);
                }
                PathResult::Path { waypoints, extent, end, is_outdated } => {
                    start_path(columns, row, waypoints, extent, end, pool);
                    match (is_outdated, extent) {
                        (true, PathExtent::Partial) => columns.routes[row].request_path(),
                        (true, _) => columns.shift_aim(row, end, terrain),
                        (false, _) => {}
                    }
                }
                PathResult::Unreachable => {
                    columns.routes[row].clear_path(false);
                    if columns.orders[row].is_travelling() && !columns.routes[row].is_stranded {
                        columns.orders[row].kind = OrderKind::Unreachable;
                        events.push(Event::Unreachable { agent });
                    }
                }
            }
            report.paths_answered += 1;
        });
        report.path_work += work as u64;
    }
    report.path_work += flow_fields.builder.take_work() as u64;
    revision.spend(report.path_work as i64, budget);
    flow_fields.update(world.time.tick, |ticket| {
        if let Some(at) = world.slots.find(AgentId::from_bits(ticket.0)) {
            let (crowd, row) = at.indices();
            path_queues.requeue(ticket, &mut crowds[crowd].routes[row]);
        }
    });
}

/// Has a row follow a new path that ends at `end`. An agent that was cut off resumes if the path
/// gets it further.
fn start_path(
    columns: &mut Columns<'_>,
    row: usize,
    waypoints: &[Waypoint],
    extent: PathExtent,
    end: Vec3,
    pool: &mut WaypointPool,
) {
    let start = columns.view().start(row).truncate();
    columns.routes[row].follow(start, waypoints, extent, pool);
    let order = &mut columns.orders[row];
    let gets_further = extent != PathExtent::Partial
        || order.aim.distance(end.truncate()) > columns.bodies[row].radius;
    if order.kind == OrderKind::Unreachable || order.kind == OrderKind::Partial && gets_further {
        order.kind = OrderKind::Travel;
    }
    columns.set_aim(row, end);
}
