//! The map, and the paths being found and followed on it.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use throng_systems::crowd::Columns;
use throng_systems::math::Vec3;
use throng_systems::nav::{
    FlowFields, PathQueue, PostProcess, Prepared, Queued, RequestState, Route, Terrain, Ticket,
    WaypointPool,
};

use super::map::Profile;
use super::obstacles::Obstacles;
use super::revision::Revision;
use super::{LinkQueues, Repairs, Timetable};
use crate::world::World;
use crate::{Error, Map, Result, Routing};

/// The number of path queues, which search in parallel. A constant, so that results do not depend
/// on the threads.
const PATH_QUEUES: usize = 16;
/// Units of work per agent and tick, when no request waits and when `BACKLOG` requests do.
const WORK_PER_AGENT: [usize; 2] = [4, 6];
const BACKLOG: usize = 2000;
const MIN_BUDGET: usize = 200_000;

/// The map of a running simulation with its obstacles, and all searches and paths on it.
#[derive(Clone)]
pub(crate) struct Navigation {
    pub(crate) map: Map,
    /// Each different routing in use, by the index that routes store.
    pub(crate) profiles: Vec<Profile>,
    pub(crate) path_queues: PathQueues,
    pub(crate) flow_fields: FlowFields,
    pub(crate) waypoints: WaypointPool,
    pub(crate) obstacles: Obstacles,
    pub(crate) revision: Revision,
    pub(crate) repairs: Repairs,
    pub(crate) link_queues: LinkQueues,
    pub(crate) timetable: Timetable,
    pub(crate) next_area_id: u32,
    /// The map's areas from this index on came with edits.
    pub(crate) first_added_area: usize,
    /// The units of the next searches' budget that other work has taken.
    pub(crate) spent: i64,
    /// The number of times that the map was replaced, or edited other than by obstacles. It stands for the maps in the hash, since a
    /// map is an input and is not hashed.
    pub(crate) replacements: u64,
    pub(crate) budget: Option<u32>,
    /// What has been prepared for the agents, which edits must keep up to date.
    pub(crate) prepared: Prepared,
    /// That of the widest agent so far.
    pub(crate) widest_radius: f32,
    /// The profile and the radius's bits of the last call that prepared something.
    last_prepared: Option<(u16, u32)>,
}

#[derive(Clone, Hash, Serialize, Deserialize)]
pub(crate) struct PathQueues {
    pub(crate) queues: Vec<PathQueue>,
    run: Run,
}

/// The latest requests that had one goal. They go to one queue, where neighbours can share a search.
#[derive(Clone, Default, Hash, Serialize, Deserialize)]
struct Run {
    goal: [u32; 2],
    queue: usize,
    /// How many more may join it. Without a limit, a large crowd with one goal would search on one thread.
    room: u32,
}

const RUN_LENGTH: u32 = 32;

impl PathQueues {
    /// Queues a search for the agent's route, unless its ticket is in a queue already.
    pub(crate) fn request(&mut self, columns: &mut Columns<'_>, row: usize) {
        let (route, goal) =
            (&mut columns.routes[row], columns.goals[row].to_array().map(f32::to_bits));
        route.request = RequestState::Pending;
        if std::mem::replace(&mut route.queued, Queued::PathQueue) != Queued::PathQueue {
            if self.run.room == 0 || self.run.goal != goal {
                self.run = Run { goal, queue: self.least_busy(), room: RUN_LENGTH };
            }
            self.run.room -= 1;
            self.queues[self.run.queue % PATH_QUEUES].request(Ticket(columns.ids[row].to_bits()));
        }
    }

    /// Puts a ticket that waited for a flow field back in a queue, unless the agent has made a new
    /// request since.
    pub(super) fn requeue(&mut self, ticket: Ticket, route: &mut Route) {
        if route.queued == Queued::FlowField {
            route.queued = Queued::PathQueue;
            self.queues[ticket.0 as usize % PATH_QUEUES].request_first(ticket);
        }
    }

    fn least_busy(&self) -> usize {
        // The key has the count above the index, so that a plain minimum finds the first of the
        // shortest queues.
        let keys =
            self.queues.iter().zip(0..).map(|(queue, index)| queue.pending() * PATH_QUEUES + index);
        keys.fold(usize::MAX, usize::min) % PATH_QUEUES
    }
}

impl Navigation {
    pub(crate) fn new(map: Map, budget: Option<u32>, field_memory: usize) -> Self {
        Self {
            obstacles: Obstacles::on(&map),
            next_area_id: map.terrain().patches().last().map_or(0, |(name, _)| name + 1),
            first_added_area: map.all_areas().len(),
            repairs: Repairs::default(),
            link_queues: LinkQueues::default(),
            timetable: Timetable::default(),
            spent: 0,
            map,
            profiles: Vec::new(),
            path_queues: PathQueues {
                queues: std::iter::repeat_with(PathQueue::default).take(PATH_QUEUES).collect(),
                run: Run::default(),
            },
            flow_fields: FlowFields::new(field_memory),
            waypoints: WaypointPool::default(),
            revision: Revision::default(),
            widest_radius: 0.0,
            replacements: 0,
            prepared: Prepared::default(),
            last_prepared: None,
            budget,
        }
    }

    #[inline]
    pub(crate) fn terrain(&self) -> &Terrain {
        self.map.terrain()
    }

    /// Prepares the map for the profile and radius of every agent, as spawning does.
    pub(crate) fn prepare_searches(&mut self, world: &World) {
        self.last_prepared = None;
        for view in world.crowds.iter().map(|crowd| crowd.table.view()) {
            let kinds = view
                .routes
                .iter()
                .zip(view.bodies)
                .map(|(route, body)| (route.context.profile, body.radius));
            let mut kinds: Vec<_> = kinds.collect();
            kinds.dedup();
            kinds.into_iter().for_each(|(profile, radius)| self.prepare(profile, radius));
        }
    }

    /// Feeds all that changes to `hasher`, the agents' routes included.
    pub(crate) fn hash(&self, world: &World, hasher: &mut impl Hasher) {
        let Self {
            path_queues,
            flow_fields,
            obstacles,
            revision,
            profiles,
            replacements,
            waypoints,
            ..
        } = self;
        (path_queues, flow_fields, obstacles, revision, replacements).hash(hasher);
        (&self.repairs, &self.link_queues, &self.timetable, self.spent).hash(hasher);
        profiles.iter().for_each(|profile| {
            (format!("{:?}", profile.routing), &profile.extra_cost).hash(hasher)
        });
        for crowd in &world.crowds {
            crowd.table.view().routes.iter().for_each(|route| route.hash(waypoints, hasher));
        }
    }

    pub(crate) fn release_scratch(&mut self) {
        // A clone drops the memory of finished searches.
        self.path_queues = self.path_queues.clone();
    }

    /// Builds the map's data for this profile and radius now, so that the first search does not
    /// stall a tick.
    pub(crate) fn prepare(&mut self, profile: u16, radius: f32) {
        if self.last_prepared.replace((profile, radius.to_bits()))
            == Some((profile, radius.to_bits()))
        {
            return;
        }
        self.widest_radius = self.widest_radius.max(radius);
        self.repairs.serve(profile, radius);
        let profile = &self.profiles[usize::from(profile)];
        let query = profile.query(
            Vec3::ZERO,
            Vec3::ZERO,
            radius,
            PostProcess::Walkable { corner_spread: 0.0, lane: 0.0 },
        );
        self.prepared |= self.map.terrain().prepare(&query);
    }

    /// The number of requests that wait in a queue or for a flow field.
    pub(crate) fn pending(&self) -> usize {
        self.path_queues.queues.iter().map(PathQueue::pending).sum::<usize>()
            + self.flow_fields.waiting()
    }

    /// Units of work for this tick's searches.
    pub(crate) fn budget_left(&self, agents: usize) -> usize {
        self.budget(agents).saturating_sub(self.spent as usize).max(1)
    }

    /// Units of work for this tick.
    pub(crate) fn budget(&self, agents: usize) -> usize {
        let [calm, busy] = WORK_PER_AGENT;
        let per_agent = calm + (busy - calm) * self.pending().min(BACKLOG) / BACKLOG;
        self.budget.map_or((per_agent * agents).max(MIN_BUDGET), |units| units as usize)
    }
}

/// The index of `routing` among the profiles, to which it is added if it is new.
pub(crate) fn profile_index(
    navigation: Option<&mut Navigation>,
    routing: &Routing,
    layer_index: impl Fn(&str) -> Result<usize>,
) -> Result<u16> {
    let Some(Navigation { profiles, map, .. }) = navigation else {
        let no_map = || Error::invalid("a routing needs a map; on open ground agents go straight");
        return (*routing == Routing::default()).then_some(0).ok_or_else(no_map);
    };
    if let Some(known) = profiles.iter().position(|known| known.routing == *routing) {
        return Ok(known as u16);
    }
    let too_many = |_| Error::invalid("a simulation can have at most 65,536 different routings");
    let index = u16::try_from(profiles.len()).map_err(too_many)?;
    profiles.push(Profile::new(routing, map, layer_index)?.numbered(index));
    Ok(index)
}
