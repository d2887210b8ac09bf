//! Flow fields, which agents with the same goal share: the cost to the goal from every portal of the tile index.
//!
//! A field is built once separate searches for its goal have cost a set share of the field's own
//! work. Meanwhile requests for that goal wait for the field. No agent keeps a reference to a
//! field, so any field can be evicted.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{Hash, Hasher};

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::finder::Indexed;
use super::index::{End, PortalSearch};
use super::terrain::MapKind;
use super::{Finder, NavMesh, PathQuery, Terrain, Ticket};
use crate::search::Progress;

/// A field is built after this many searches for its goal, if together they cost this share of the
/// field's work.
const MIN_SEARCHES: u32 = 4;
const MIN_SHARE: f64 = 0.5;
/// A search that costs less than this share of a field's work is not counted.
const COUNTED_SHARE: f64 = 1.0 / 8192.0;
/// A field that has answered so many requests is built again at once when an edit drops it, or its goal moves.
const BUSY_USES: usize = 32;
/// The counts of searches are cleared when this many goals have one.
const MAX_GOALS: usize = 14_000;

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
    /// The number of the map's tiles.
    tiles: usize,
}

impl FlowFieldTarget {
    /// `None` in the air and on a waypoint network, which have no flow fields.
    pub(super) fn new(terrain: &Terrain, goal: Vec3, radius: f32, profile: u16) -> Option<Self> {
        let (size_class, tiles) = match &terrain.kind {
            _ if terrain.network.is_some() => return None,
            MapKind::Grid(grid, _) => {
                ((grid.cells_across(radius), 0), grid.graph(radius).tile_count())
            }
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => {
                let width = mesh.width(radius);
                let poly_mesh = mesh.poly_mesh(width, false);
                (
                    (NavMesh::tier(width) as u32, poly_mesh.width_class(width)),
                    poly_mesh.tile_count(),
                )
            }
            MapKind::Air(_) => return None,
        };
        Some(Self { goal: goal.to_array().map(f32::to_bits), size_class, profile, radius, tiles })
    }

    pub(super) fn key(&self) -> FieldKey {
        (self.goal, self.size_class, self.profile)
    }

    /// The units of work to build this target's field, and the field's size in bytes.
    fn work_and_bytes(&self) -> (i64, usize) {
        (PortalSearch::FLOOD_WORK * self.tiles as i64, PortalSearch::FLOOD_BYTES * self.tiles)
    }
}

impl Hash for FlowFieldTarget {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.key(), self.radius.to_bits()).hash(hasher);
    }
}

pub(super) type FieldKey = ([u32; 3], (u32, u32), u16);

fn goal_of(key: &FieldKey) -> Vec3 {
    Vec3::from_array(key.0.map(f32::from_bits))
}

/// Whether a field's `goal` is where a body of `radius` stands for `wanted`, which may be by a wall.
fn is_for(goal: Vec3, radius: f32, wanted: Vec3) -> bool {
    goal.distance(wanted) <= 2.0 * radius
}

/// A field, complete or being built.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct FlowField {
    pub(super) search: PortalSearch,
    pub(super) goal: End,
    radius: f32,
    bytes: usize,
    last_used: u64,
    uses: usize,
    /// The number of requests that waited for the field and are not yet answered.
    unanswered: usize,
}

impl Hash for FlowField {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.search, self.last_used, self.uses, self.unanswered).hash(hasher);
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

    /// The unit direction in which the field for the goal of `query` leads from its start. `None` if there is no such
    /// field, or it does not reach there.
    pub fn direction(
        &self,
        terrain: &Terrain,
        query: &PathQuery<'_>,
        profile: u16,
    ) -> Option<Vec2> {
        let field = self.get(&FlowFieldTarget::new(terrain, query.goal, query.radius, profile)?)?;
        let (mut finder, budget) = (Finder::default(), &mut { i64::MAX });
        let progress = match finder.begin(terrain, query, budget) {
            Progress::Pending => finder.follow_field(terrain, query, field, true, budget)?,
            progress => progress,
        };
        let ahead = finder.path().get(1).filter(|_| progress == Progress::Found)?;
        (ahead.point - query.start).truncate().try_normalize()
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
    /// The first field of the queue, once it is begun.
    in_progress: Option<FlowField>,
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

    /// Builds for `budget` units of work. `query_for` gives a query with a profile's costs.
    pub fn work<'a>(
        &mut self,
        terrain: &'a Terrain,
        budget: i64,
        query_for: impl Fn(u16) -> PathQuery<'a>,
    ) {
        let mut left = budget;
        while let Some(&target) = self.queue.front().filter(|_| left > 0) {
            if self.in_progress.is_none() {
                let Some(free_bytes) = self.free_bytes.checked_sub(target.work_and_bytes().1)
                else {
                    break;
                };
                self.free_bytes = free_bytes;
            }
            let query = PathQuery { radius: target.radius, ..query_for(target.profile) };
            let is_built = match self.build_first(terrain, &target, &query, &mut left) {
                Some(false) => break,
                outcome => outcome.is_some(),
            };
            self.finished.push((target, self.in_progress.take().filter(|_| is_built)));
            self.queue.pop_front();
        }
        self.work += budget - left;
    }

    /// Returns whether the field is complete; `None` if the index cannot serve its goal.
    fn build_first<'a>(
        &mut self,
        terrain: &'a Terrain,
        target: &FlowFieldTarget,
        query: &PathQuery<'a>,
        budget: &mut i64,
    ) -> Option<bool> {
        let indexed = Indexed::new(terrain, query, [goal_of(&target.key()); 2])?;
        let is_new = self.in_progress.is_none();
        let field = self.in_progress.get_or_insert_with(|| FlowField {
            bytes: target.work_and_bytes().1,
            radius: target.radius,
            ..FlowField::default()
        });
        if is_new {
            indexed.join_goal(&mut field.goal, budget)?;
            field.search.begin(indexed.tiles(), &field.goal, None)?;
        }
        let is_complete = field.search.resume(indexed.tiles(), budget)?;
        is_complete.then(|| field.search.finish());
        Some(is_complete)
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
    /// For each goal, the number of searches so far, their work, and the value of `searches` before the first.
    demand: FxHashMap<FieldKey, (u32, i64, u64)>,
    /// The number of searches for all goals.
    searches: u64,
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

    /// The number of requests that wait for a field.
    pub fn waiting(&self) -> usize {
        self.waiting
    }

    /// Records a search of so much `work` that a field would have saved. Queues the field once such
    /// searches have cost enough.
    pub fn record_search(&mut self, target: FlowFieldTarget, work: i64) {
        let (field_work, bytes) = target.work_and_bytes();
        let is_known = self.cache.is_pending(&target) || self.cache.get(&target).is_some();
        if is_known || bytes > self.limit || (work as f64) < COUNTED_SHARE * field_work as f64 {
            return;
        }
        if self.demand.len() == MAX_GOALS {
            self.demand.clear();
        }
        let (searches, spent, first) =
            self.demand.entry(target.key()).or_insert((0, 0, self.searches));
        (*searches, *spent, self.searches) = (*searches + 1, *spent + work, self.searches + 1);
        if *searches < MIN_SEARCHES || (*spent as f64) < MIN_SHARE * field_work as f64 {
            return;
        }
        // Among many more such goals than there is memory for, a field would be dropped before it had paid.
        let rivals = (self.searches - *first) / u64::from(*searches);
        self.demand.remove(&target.key());
        if rivals <= 2 * (self.limit / bytes) as u64 {
            self.queue(target);
        }
    }

    fn queue(&mut self, target: FlowFieldTarget) {
        if !self.cache.is_pending(&target) && self.cache.get(&target).is_none() {
            self.cache.waiting.insert(target.key(), Vec::new());
            self.builder.queue.push_back(target);
            self.newly_queued += 1;
        }
    }

    /// The targets of the busy fields whose goals `successor` gives another for, given the body's radius.
    fn successors(
        &self,
        terrain: &Terrain,
        successor: impl Fn(Vec3, f32) -> Option<Vec3>,
    ) -> Vec<FlowFieldTarget> {
        let busy = self.cache.ready.iter().filter(|(_, field)| field.uses >= BUSY_USES);
        let mut targets: Vec<_> = busy
            .filter_map(|(key, field)| {
                let goal =
                    terrain.standing_place(successor(goal_of(key), field.radius)?, field.radius)?;
                FlowFieldTarget::new(terrain, goal, field.radius, key.2)
            })
            .collect();
        targets.sort_unstable_by_key(|target| (target.key(), target.radius.to_bits()));
        targets
    }

    /// Takes account of a goal that has moved, so that those who ask for it next need not search first.
    pub fn move_goal(&mut self, terrain: &Terrain, from: Vec3, to: Vec3) {
        let targets =
            self.successors(terrain, |goal, radius| is_for(goal, radius, from).then_some(to));
        targets.into_iter().for_each(|target| self.queue(target));
    }

    /// Drops the complete fields for a goal that nobody will ask for again.
    pub fn retire(&mut self, goal: Vec3) {
        self.cache
            .ready
            .retain(|key, field| field.unanswered > 0 || !is_for(goal_of(key), field.radius, goal));
    }

    /// Drops the complete fields of a profile whose costs have changed.
    pub fn retire_profile(&mut self, profile: u16) {
        self.cache.ready.retain(|key, _| key.2 != profile);
    }

    /// Records that a field answered a request.
    pub fn record_use(&mut self, target: FlowFieldTarget, tick: u64) {
        if let Some(field) = self.cache.ready.get_mut(&target.key()) {
            (field.last_used, field.uses) = (tick, field.uses + 1);
            field.unanswered = field.unanswered.saturating_sub(1);
        }
    }

    /// Holds a request until its field is complete.
    pub fn defer(&mut self, target: FlowFieldTarget, ticket: Ticket) {
        self.cache.waiting.entry(target.key()).or_default().push(ticket);
        self.waiting += 1;
    }

    /// Moves finished fields into the cache and passes the requests that waited for them to
    /// `release`. Then evicts the least recently used ones if
    /// memory is short. Call it after the path queues' results are handled.
    pub fn update(&mut self, tick: u64, mut release: impl FnMut(Ticket)) {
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

        let bytes = |target: &FlowFieldTarget| target.work_and_bytes().1;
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
            ..builder.queue.len().saturating_sub(std::mem::take(newly_queued));
        let mut indices = 0..;
        builder.queue.retain(|target| {
            let is_unwanted = indices.next().is_some_and(|index| droppable.contains(&index))
                && cache.waiting.get(&target.key()).is_some_and(Vec::is_empty);
            !(is_unwanted && cache.waiting.remove(&target.key()).is_some())
        });
    }

    /// Drops every field and passes every waiting request to `release`. Call it after an edit to the map.
    pub fn reset(&mut self, terrain: &Terrain, mut release: impl FnMut(Ticket)) {
        let busy = self.successors(terrain, |goal, _| Some(goal));
        let waiting =
            self.builder.queue.iter().filter_map(|target| self.cache.waiting.remove(&target.key()));
        waiting.flatten().for_each(&mut release);
        *self = Self::new(self.limit);
        self.builder.free_bytes = self.limit;
        busy.into_iter().for_each(|target| self.queue(target));
    }
}

impl Hash for FlowFields {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        fn sorted<T>(map: &FxHashMap<FieldKey, T>) -> BTreeMap<&FieldKey, &T> {
            map.iter().collect()
        }
        let Self { cache, builder, demand, .. } = self;
        (sorted(&cache.ready), sorted(&cache.waiting), sorted(demand), cache.is_full).hash(hasher);
        (&builder.queue, self.newly_queued, self.searches).hash(hasher);
        (&builder.in_progress, builder.free_bytes).hash(hasher);
    }
}
