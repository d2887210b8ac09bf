//! Flow fields, which agents with the same goal share.
//!
//! A field is built once separate searches for its goal have cost a set share of the field's own
//! work. Meanwhile requests for that goal wait for the field. No agent keeps a reference to a
//! field, so any field can be evicted.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{Hash, Hasher};

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::grid::GridFlowField;
use super::mesh::{Destination, MeshGraph};
use super::terrain::MapKind;
use super::{AreaCosts, Costs, NavMesh, Terrain, Ticket};
use crate::search::{Progress, Search, Strategy};

/// A field is built after this many searches for its goal, if together they cost this share of the
/// field's work.
const MIN_SEARCHES: u32 = 4;
const MIN_SHARE: f64 = 0.125;
/// A search that costs less than this share of a field's work is not counted.
const COUNTED_SHARE: f64 = 1.0 / 8192.0;
/// The counts of searches are cleared when this many goals have one.
const MAX_GOALS: usize = 14_000;
/// Units of work for each polygon of a field on a mesh.
const POLYGON_WORK: i64 = 20;

/// The goal of a flow field, and the size of body and the costs that the field serves.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FlowFieldTarget {
    goal: [u32; 3],
    /// Equal for bodies that fit through the same gaps.
    size_class: (u32, u32),
    /// The caller's id for the costs.
    profile: u16,
    /// The radius of one body of the size class, in metres.
    radius: f32,
    is_uniform: bool,
}

impl FlowFieldTarget {
    /// `None` in the air and on a waypoint network, which have no flow fields.
    pub(super) fn new(
        terrain: &Terrain,
        goal: Vec3,
        (radius, is_uniform): (f32, bool),
        profile: u16,
    ) -> Option<Self> {
        let size_class = match &terrain.kind {
            _ if terrain.network.is_some() => return None,
            MapKind::Grid(grid, _) => (grid.cells_across(radius), 0),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => {
                let width = mesh.width(radius);
                (NavMesh::tier(width) as u32, mesh.poly_mesh(width, false).width_class(width))
            }
            MapKind::Air(_) => return None,
        };
        Some(Self {
            goal: goal.to_array().map(f32::to_bits),
            size_class,
            profile,
            radius,
            is_uniform,
        })
    }

    fn key(&self) -> FieldKey {
        (self.goal, self.size_class, self.profile)
    }

    /// The units of work to build this target's field, and the field's size in bytes.
    fn work_and_bytes(&self, terrain: &Terrain) -> (i64, usize) {
        match (&terrain.kind, terrain.as_mesh()) {
            (MapKind::Grid(grid, _), _) => {
                let nodes = grid.graph(self.radius).nodes().size().element_product();
                (GridFlowField::NODE_WORK * i64::from(nodes), nodes as usize)
            }
            (_, mesh) => {
                let states = mesh.map_or(0, |mesh| {
                    mesh.poly_mesh(mesh.width(self.radius), !self.is_uniform).state_count()
                });
                (POLYGON_WORK * states as i64, 4 * states)
            }
        }
    }
}

impl Hash for FlowFieldTarget {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.key(), self.radius.to_bits()).hash(hasher);
    }
}

type FieldKey = ([u32; 3], (u32, u32), u16);

/// The next step toward the goal from every node of the map.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub(super) enum NextSteps {
    Grid(GridFlowField),
    /// For each state of the mesh, the next state toward the goal.
    Mesh(Vec<u32>),
}

/// A complete field.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub(super) struct FlowField {
    next_steps: NextSteps,
    /// The map's version when the field was begun.
    version: u32,
    bytes: usize,
    last_used: u64,
    /// The number of requests that waited for the field and are not yet answered.
    unanswered: usize,
}

impl FlowField {
    pub(super) fn next_steps(&self) -> &NextSteps {
        &self.next_steps
    }

    pub(super) fn version(&self) -> u32 {
        self.version
    }
}

/// The complete flow fields and the requests that wait for others. Path queues only read it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FlowFieldCache {
    ready: FxHashMap<FieldKey, FlowField>,
    /// For each field that is queued or being built, the requests that wait for it.
    waiting: FxHashMap<FieldKey, Vec<Ticket>>,
    /// Whether fields are being evicted to make room for others.
    is_full: bool,
}

impl FlowFieldCache {
    pub(super) fn get(&self, target: &FlowFieldTarget) -> Option<&FlowField> {
        self.ready.get(&target.key())
    }

    /// The unit direction in which the field for `goal` leads from `place`. `body` is the radius
    /// and whether the costs are uniform. `None` if there is no such field for the current map, or
    /// it does not reach `place`.
    pub fn direction(
        &self,
        terrain: &Terrain,
        (goal, body, profile): (Vec3, (f32, bool), u16),
        place: Vec3,
    ) -> Option<Vec2> {
        let target = FlowFieldTarget::new(terrain, goal, body, profile)?;
        let field = self.get(&target).filter(|field| field.version == terrain.version)?;
        match (&field.next_steps, &terrain.kind) {
            (NextSteps::Grid(next_steps), MapKind::Grid(grid, walls)) => {
                next_steps.step(grid.graph(target.radius).entry(place.truncate(), walls)?)
            }
            (NextSteps::Mesh(next), MapKind::Flat(mesh, _) | MapKind::Level(mesh)) => {
                let poly_mesh = mesh.poly_mesh(mesh.width(target.radius), !target.is_uniform);
                let location = poly_mesh.locate(place)?;
                let next = *next.get(location.polygon as usize)?;
                let ahead = match next.checked_sub(poly_mesh.polygons.len()) {
                    Some(link) => mesh.links().get(link as usize)?.from.truncate(),
                    None if next == location.polygon => {
                        Some(goal.truncate()).filter(|_| terrain.is_clear(place, goal, 0.0))?
                    }
                    None => poly_mesh.point_inside(next, location.point, 0.1).point.as_vec2(),
                };
                (ahead - place.truncate()).try_normalize()
            }
            _ => None,
        }
    }

    pub(super) fn is_pending(&self, target: &FlowFieldTarget) -> bool {
        self.waiting.contains_key(&target.key())
    }

    /// Whether fields stay in the cache, so that agents can come back for the next section of a
    /// path.
    pub(super) fn keeps_fields(&self) -> bool {
        !self.is_full
    }
}

/// Builds the queued flow fields one after another, under a work budget.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FlowFieldBuilder {
    queue: VecDeque<FlowFieldTarget>,
    /// Once the first field of the queue is begun: the map's version at that time, and on a grid
    /// the field so far.
    in_progress: Option<(u32, Option<GridFlowField>)>,
    search: Search,
    /// The bytes that further fields may take.
    free_bytes: usize,
    finished: Vec<(FlowFieldTarget, Option<FlowField>)>,
    work: i64,
}

impl FlowFieldBuilder {
    /// Whether any field is queued.
    pub fn is_busy(&self) -> bool {
        !self.queue.is_empty()
    }

    /// The work done since the last call.
    pub fn take_work(&mut self) -> i64 {
        std::mem::take(&mut self.work)
    }

    /// Builds for `budget` units of work.
    pub fn work<'a>(
        &mut self,
        terrain: &Terrain,
        budget: i64,
        costs_of: impl Fn(u16) -> &'a AreaCosts,
    ) {
        let mut left = budget;
        while let Some(&target) = self.queue.front().filter(|_| left > 0) {
            let (work, bytes) = target.work_and_bytes(terrain);
            if self.in_progress.is_none() {
                let Some(free_bytes) = self.free_bytes.checked_sub(bytes) else { break };
                (self.free_bytes, left) = (free_bytes, left - work / 64);
            }
            let costs = Costs { areas: costs_of(target.profile), extra_cost: None };
            let next_steps = match self.build_first(terrain, &target, costs, &mut left) {
                Err(Progress::Pending) => break,
                grown => grown.ok(),
            };
            let version = self.in_progress.take().map_or(0, |(version, _)| version);
            self.finished.push((
                target,
                next_steps.map(|next_steps| FlowField {
                    next_steps,
                    version,
                    bytes,
                    last_used: 0,
                    unanswered: 0,
                }),
            ));
            self.queue.pop_front();
        }
        self.work += budget - left;
    }

    fn build_first(
        &mut self,
        terrain: &Terrain,
        target: &FlowFieldTarget,
        costs: Costs<'_>,
        budget: &mut i64,
    ) -> Result<NextSteps, Progress> {
        let goal = Vec3::from_array(target.goal.map(f32::from_bits));
        if let MapKind::Grid(grid, walls) = &terrain.kind {
            let graph = grid.graph(target.radius);
            let begin = || {
                graph.entry(goal.truncate(), walls).map(|goal| GridFlowField::begin(graph, goal))
            };
            let (_, field) = self.in_progress.get_or_insert_with(|| (terrain.version, begin()));
            let is_complete =
                field.as_mut().ok_or(Progress::Unreachable)?.resume(grid, graph, &costs, budget);
            return field.take_if(|_| is_complete).map(NextSteps::Grid).ok_or(Progress::Pending);
        }
        let mesh = terrain.as_mesh().ok_or(Progress::Unreachable)?;
        let (width, poly_mesh) = (
            mesh.width(target.radius),
            mesh.poly_mesh(mesh.width(target.radius), !target.is_uniform),
        );
        if self.in_progress.replace((terrain.version, None)).is_none() {
            let goal = poly_mesh.locate(goal).ok_or(Progress::Unreachable)?;
            self.search.begin(Strategy::DIJKSTRA, Some(poly_mesh.state_count()));
            self.search.add_start(goal.polygon, goal.point.as_vec2(), 0.0, 0.0);
        }
        if self.search.resume(
            &MeshGraph { poly_mesh, costs, width, destination: Destination::Outward },
            budget,
        ) == Progress::Pending
        {
            return Err(Progress::Pending);
        }
        let mut next: Vec<u32> = (0..poly_mesh.state_count() as u32).collect();
        self.search.reached().for_each(|visit| next[visit.state as usize] = visit.parent_state);
        Ok(NextSteps::Mesh(next))
    }
}

/// All the flow fields of a simulation.
///
/// In each tick the path queues read the cache while the builder works. The caller then records the
/// queues' searches and uses, and calls [`Self::update`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FlowFields {
    /// Path queues read the cache while the builder works.
    pub cache: FlowFieldCache,
    /// The builder needs a work budget in each tick in which it is busy.
    pub builder: FlowFieldBuilder,
    /// For each goal, the number of searches so far and their work.
    demand: FxHashMap<FieldKey, (u32, i64)>,
    limit: usize,
    waiting: usize,
    /// The number of targets at the end of the queue that no request has yet had a chance to wait
    /// for.
    newly_queued: usize,
}

impl FlowFields {
    /// Keeps complete fields within `limit` bytes.
    pub fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    /// The most bytes that the fields may take.
    pub fn memory_limit(&self) -> usize {
        self.limit
    }

    /// The number of complete fields.
    pub fn ready(&self) -> usize {
        self.cache.ready.len()
    }

    /// Whether the cache has a field from before the last edit, which [`Self::update`] would drop.
    pub fn is_stale(&self, terrain: &Terrain) -> bool {
        self.cache.ready.values().any(|field| field.version != terrain.version)
    }

    /// The number of requests that wait for a field.
    pub fn waiting(&self) -> usize {
        self.waiting
    }

    /// Records a search of so much `work` that a field would have saved. Queues the field once such
    /// searches have cost enough.
    pub fn record_search(&mut self, terrain: &Terrain, target: FlowFieldTarget, work: i64) {
        let (field_work, bytes) = target.work_and_bytes(terrain);
        let is_known = self.cache.is_pending(&target) || self.cache.get(&target).is_some();
        if is_known || bytes > self.limit || (work as f64) < COUNTED_SHARE * field_work as f64 {
            return;
        }
        if self.demand.len() == MAX_GOALS {
            self.demand.clear();
        }
        let (searches, spent) = self.demand.entry(target.key()).or_default();
        (*searches, *spent) = (*searches + 1, *spent + work);
        if *searches >= MIN_SEARCHES && *spent as f64 >= MIN_SHARE * field_work as f64 {
            self.demand.remove(&target.key());
            self.cache.waiting.insert(target.key(), Vec::new());
            self.builder.queue.push_back(target);
            self.newly_queued += 1;
        }
    }

    /// Records that a field answered a request.
    pub fn record_use(&mut self, target: FlowFieldTarget, tick: u64) {
        if let Some(field) = self.cache.ready.get_mut(&target.key()) {
            (field.last_used, field.unanswered) = (tick, field.unanswered.saturating_sub(1));
        }
    }

    /// Holds a request until its field is complete.
    pub fn defer(&mut self, target: FlowFieldTarget, ticket: Ticket) {
        self.cache.waiting.entry(target.key()).or_default().push(ticket);
        self.waiting += 1;
    }

    /// Moves finished fields into the cache and passes the requests that waited for them to
    /// `release`. Then evicts fields that are out of date, and the least recently used ones if
    /// memory is short. Call it after the path queues' results are handled.
    pub fn update(&mut self, terrain: &Terrain, tick: u64, mut release: impl FnMut(Ticket)) {
        for (target, field) in self.builder.finished.drain(..) {
            let tickets = self.cache.waiting.remove(&target.key()).unwrap_or_default();
            self.waiting -= tickets.len();
            if let Some(field) = field {
                self.cache.ready.insert(
                    target.key(),
                    FlowField { last_used: tick, unanswered: tickets.len(), ..field },
                );
            }
            tickets.into_iter().rev().for_each(&mut release);
        }
        self.drop_unwanted();
        let is_serving = |field: &FlowField| field.unanswered > 0 && field.last_used == tick;
        self.cache.ready.retain(|_, field| field.version == terrain.version || is_serving(field));

        let bytes = |target: &FlowFieldTarget| target.work_and_bytes(terrain).1;
        let (in_progress, wanted) =
            (usize::from(self.builder.in_progress.is_some()), &self.builder.queue);
        // Make room for several queued fields, so that small ones are not built at one per tick.
        let needed: usize = wanted.iter().take(64).map(bytes).sum();
        let mut cached_bytes: usize = self.cache.ready.values().map(|field| field.bytes).sum();
        let reserved: usize = wanted.iter().take(in_progress).map(bytes).sum();
        self.cache.is_full = cached_bytes + needed > self.limit;
        while cached_bytes + needed > self.limit {
            let idle = self.cache.ready.iter().filter(|(_, field)| !is_serving(field));
            let Some((_, key)) = idle.map(|(key, field)| (field.last_used, *key)).min() else {
                break;
            };
            cached_bytes -= self.cache.ready.remove(&key).map_or(0, |field| field.bytes);
        }
        self.builder.free_bytes = self.limit.saturating_sub(cached_bytes + reserved);
    }

    /// Removes the queued fields that are not begun and that no request waits for.
    fn drop_unwanted(&mut self) {
        let Self { cache, builder, newly_queued, .. } = self;
        let droppable = usize::from(builder.in_progress.is_some())
            ..builder.queue.len() - std::mem::take(newly_queued);
        let mut indices = 0..;
        builder.queue.retain(|target| {
            let is_unwanted = indices.next().is_some_and(|index| droppable.contains(&index))
                && cache.waiting.get(&target.key()).is_some_and(Vec::is_empty);
            !(is_unwanted && cache.waiting.remove(&target.key()).is_some())
        });
    }

    /// Drops every field and passes every waiting request to `release`. Call it when the map's
    /// nodes have been renumbered.
    pub fn reset(&mut self, mut release: impl FnMut(Ticket)) {
        let waiting =
            self.builder.queue.iter().filter_map(|target| self.cache.waiting.remove(&target.key()));
        waiting.flatten().for_each(&mut release);
        *self = Self::new(self.limit);
    }
}

impl Hash for FlowFields {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        fn sorted<T>(map: &FxHashMap<FieldKey, T>) -> BTreeMap<&FieldKey, &T> {
            map.iter().collect()
        }
        let Self { cache, builder, demand, .. } = self;
        (sorted(&cache.ready), sorted(&cache.waiting), sorted(demand), cache.is_full).hash(hasher);
        (&builder.queue, self.newly_queued).hash(hasher);
        (&builder.in_progress, builder.free_bytes, &builder.search).hash(hasher);
    }
}
