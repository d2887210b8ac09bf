//! A queue of path requests, answered in order under a work budget.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::flow_fields::{FlowFieldCache, FlowFieldTarget};
use super::{Finder, PathExtent, PathQuery, Terrain, Waypoint};
use crate::search::Progress;

/// Units of work for looking up a request and handing over its result.
const REQUEST_WORK: i64 = 30;
/// A queue of more requests than this has a backlog, and leaves some smoothing to the agents.
const BACKLOG_LENGTH: usize = 64;

/// Identifies the agent that asks for a path. The query is looked up only when the ticket's turn
/// comes, so a search starts from where the agent is by then, and a changed order keeps its turn in
/// the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ticket(pub u64);

/// The parts of a request that must not change during its search. If they do, the request is queued
/// again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RequestContext {
    /// The caller's id for the costs and the search method.
    pub profile: u16,
    /// Counts the agent's teleports, and wraps.
    pub relocations: u8,
}

/// The result of a path request.
#[derive(Clone, Copy, Debug)]
pub enum PathResult<Waypoints> {
    /// A path was found.
    Path {
        /// The waypoints after the start; there is at least one.
        waypoints: Waypoints,
        /// How far the waypoints lead.
        extent: PathExtent,
        /// Where to stand in the end: the goal, unless that is too close to a wall.
        end: Vec3,
        /// Whether the goal has moved a little since the search began.
        is_outdated: bool,
    },
    /// There is no path.
    Unreachable,
    /// The request had been cancelled when its turn came.
    Cancelled,
    /// A flow field that is being built will answer the request.
    Deferred(FlowFieldTarget),
}

/// How a request bears on the flow fields.
#[derive(Clone, Copy, Debug)]
pub enum FlowFieldUse {
    /// A field answered the request.
    Used(FlowFieldTarget),
    /// The request took a search of so much work, which a field would have saved.
    Searched(FlowFieldTarget, i64),
}

/// The request that is being searched for.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct ActiveRequest {
    ticket: Ticket,
    /// The goal when the search began.
    goal: Vec3,
    context: RequestContext,
    target: Option<FlowFieldTarget>,
    work: i64,
}

/// Whether a path from `from` to `old` is still a good guide to a goal that is now at `new`.
#[inline]
pub fn is_similar_goal(from: Vec3, old: Vec3, new: Vec3) -> bool {
    // A NaN height counts as equal to any other.
    let shift = (new - old).truncate().length().max((new.z - old.z).abs());
    shift <= (0.25 * (old - from).truncate().length()).max(1.0)
}

/// A queue of path requests and the search for the first of them, like Detour's `dtPathQueue`.
///
/// [`Self::work`] answers requests in order, and a search may span several calls. Queues share
/// nothing mutable, so several can run in parallel.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PathQueue {
    queue: VecDeque<Ticket>,
    active: Option<ActiveRequest>,
    finder: Finder,
    /// Work done beyond earlier budgets, which later ones repay.
    debt: i64,
    /// The work done since the results were last drained.
    #[serde(skip)]
    work: i64,
    #[serde(skip)]
    results: Vec<(Ticket, PathResult<Range<usize>>, Option<FlowFieldUse>)>,
    #[serde(skip)]
    waypoints: Vec<Waypoint>,
}

impl PathQueue {
    /// Adds a request to the end of the queue.
    pub fn request(&mut self, ticket: Ticket) {
        self.queue.push_back(ticket);
    }

    /// Adds a request to the front of the queue.
    pub fn request_first(&mut self, ticket: Ticket) {
        self.queue.push_front(ticket);
    }

    /// Drops the search in progress, and keeps its request.
    pub fn restart(&mut self) {
        self.finder.kept = None;
        if let Some(active) = self.active.take() {
            self.request_first(active.ticket);
        }
    }

    /// The number of requests without a result.
    pub fn pending(&self) -> usize {
        self.queue.len() + usize::from(self.active.is_some())
    }

    /// The requests without an answer, in the order of their turns.
    pub fn tickets(&self) -> impl Iterator<Item = Ticket> {
        self.active.iter().map(|active| active.ticket).chain(self.queue.iter().copied())
    }

    /// Works through the queue for `budget` units of roughly 10 ns. `look_up` gives a request's
    /// query and context, or `None` if the request has been cancelled.
    pub fn work<'a>(
        &mut self,
        terrain: &Terrain,
        cache: &FlowFieldCache,
        budget: i64,
        look_up: impl Fn(Ticket) -> Option<(PathQuery<'a>, RequestContext)>,
    ) {
        self.finder.has_backlog = self.queue.len() > BACKLOG_LENGTH;
        let (allowed, mut left) = (budget - self.debt, budget - self.debt);
        while left > 0 {
            let active = self.active.take();
            let Some(ticket) =
                active.map(|active| active.ticket).or_else(|| self.queue.pop_front())
            else {
                break;
            };
            left -= if active.is_none() { REQUEST_WORK } else { 0 };
            match (look_up(ticket), active) {
                (None, _) => self.results.push((ticket, PathResult::Cancelled, None)),
                (Some((query, context)), None) => {
                    self.start_request(terrain, cache, ticket, &query, context, &mut left)
                }
                (Some((query, context)), Some(active))
                    if context == active.context
                        && is_similar_goal(query.start, active.goal, query.goal) =>
                {
                    self.resume_search(terrain, active, &query, &mut left);
                }
                // A changed request goes to the back, or an agent whose goal keeps changing would
                // block the queue.
                _ => self.queue.push_back(ticket),
            }
        }
        self.finder.kept.take_if(|_| self.queue.is_empty() && self.active.is_none());
        self.work += allowed - left;
        self.debt = (-left).max(0);
    }

    fn start_request(
        &mut self,
        terrain: &Terrain,
        cache: &FlowFieldCache,
        ticket: Ticket,
        query: &PathQuery<'_>,
        context: RequestContext,
        budget: &mut i64,
    ) {
        let progress = self.finder.begin(terrain, query, budget);
        if progress != Progress::Pending {
            return self.push_result(ticket, progress, false, None);
        }
        let can_share = query.suits_index(terrain);
        let target = can_share
            .then(|| {
                FlowFieldTarget::new(terrain, self.finder.end(), query.radius, context.profile)
            })
            .flatten();
        if let Some(target) = target {
            if cache.is_pending(&target) {
                return self.results.push((ticket, PathResult::Deferred(target), None));
            }
            let follow = |field| {
                self.finder.follow_field(terrain, query, field, cache.keeps_fields(), budget)
            };
            if let Some(progress) = cache.get(&target).and_then(follow) {
                return self.push_result(ticket, progress, false, Some(FlowFieldUse::Used(target)));
            }
        }
        self.finder.target = target.map(|target| target.key());
        self.resume_search(
            terrain,
            ActiveRequest { ticket, goal: query.goal, context, target, work: 0 },
            query,
            budget,
        );
    }

    fn resume_search(
        &mut self,
        terrain: &Terrain,
        active: ActiveRequest,
        query: &PathQuery<'_>,
        budget: &mut i64,
    ) {
        let before = *budget;
        let progress = self.finder.resume(terrain, query, budget);
        let work = active.work + before - *budget - std::mem::take(&mut self.finder.building_work);
        let has_moved =
            active.goal.to_array().map(f32::to_bits) != query.goal.to_array().map(f32::to_bits);
        match progress {
            Progress::Pending => return self.active = Some(ActiveRequest { work, ..active }),
            Progress::Unreachable if has_moved => return self.queue.push_back(active.ticket),
            Progress::Found if active.work > 0 => self.finder.trim_start(terrain, query, budget),
            _ => {}
        }
        self.push_result(
            active.ticket,
            progress,
            has_moved,
            active.target.map(|target| FlowFieldUse::Searched(target, work)),
        );
    }

    fn push_result(
        &mut self,
        ticket: Ticket,
        progress: Progress,
        is_outdated: bool,
        field_use: Option<FlowFieldUse>,
    ) {
        let mut result = PathResult::Unreachable;
        if progress == Progress::Found {
            let first = self.waypoints.len();
            self.waypoints.extend_from_slice(&self.finder.path()[1..]);
            let (extent, end) = (self.finder.extent(), self.finder.end());
            result = PathResult::Path {
                waypoints: first..self.waypoints.len(),
                extent,
                end,
                is_outdated,
            };
        }
        self.results.push((ticket, result, field_use));
    }

    /// Passes the results found since the last call to `receive`, in order, and returns the work
    /// done.
    pub fn drain_results(
        &mut self,
        mut receive: impl FnMut(Ticket, PathResult<&[Waypoint]>, Option<FlowFieldUse>),
    ) -> i64 {
        for (ticket, result, field_use) in self.results.drain(..) {
            let result = match result {
                PathResult::Path { waypoints, extent, end, is_outdated } => PathResult::Path {
                    waypoints: &self.waypoints[waypoints],
                    extent,
                    end,
                    is_outdated,
                },
                PathResult::Unreachable => PathResult::Unreachable,
                PathResult::Cancelled => PathResult::Cancelled,
                PathResult::Deferred(target) => PathResult::Deferred(target),
            };
            receive(ticket, result, field_use);
        }
        self.waypoints.clear();
        std::mem::take(&mut self.work)
    }
}

/// The clone leaves out scratch memory and undrained results.
impl Clone for PathQueue {
    fn clone(&self) -> Self {
        let finder = if self.active.is_some() || self.finder.kept.is_some() {
            self.finder.clone()
        } else {
            Finder::default()
        };
        Self {
            queue: self.queue.clone(),
            active: self.active,
            finder,
            debt: self.debt,
            ..Self::default()
        }
    }
}

impl Hash for PathQueue {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.queue, self.debt, self.finder.kept).hash(hasher);
        if let Some(ActiveRequest { ticket, goal, context, work, target }) = self.active {
            // The height may be NaN, whose bits differ between CPUs.
            let goal = goal.with_z(goal.z.min(f32::MAX));
            (ticket, goal.to_array().map(f32::to_bits), context, work, target, &self.finder)
                .hash(hasher);
        }
    }
}
