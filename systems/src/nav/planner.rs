//! A queue of path requests, answered in order under a work budget.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use glam::Vec2;

use super::smoothing::Smoother;
use super::{GridGraph, GridSearch, Progress, Successors};
use crate::spatial::Walls;

/// Units of work for looking up a request.
const REQUEST_WORK: i64 = 10;

/// Names a request. What it asks for is looked up only when its turn comes, so that a search
/// starts from where the agent is by then, and a request that was overtaken costs no search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket {
    /// Who asks.
    pub agent: u64,
    /// Which of its requests this is.
    pub serial: u32,
}

/// What a request asks for.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// The grid for the agent's size.
    pub graph: &'a GridGraph,
    /// Where the agent is.
    pub start: Vec2,
    /// Where it wants to be.
    pub goal: Vec2,
    /// Its radius.
    pub radius: f32,
    /// How far out from corners it may turn, in metres.
    pub corner_spread: f32,
    /// Its own share of that spread, from 0 to 1.
    pub lane: f32,
}

/// The answer to a request.
#[derive(Clone, Copy, Debug)]
pub struct Answer<'a> {
    /// The request.
    pub ticket: Ticket,
    /// The turns and then the goal; `None` if there is no path.
    pub waypoints: Option<&'a [Vec2]>,
}

/// One queue and its search. Several run side by side.
#[derive(Debug, Default)]
pub struct Planner {
    /// The first is the one being searched, if `searching`.
    queue: VecDeque<Ticket>,
    searching: bool,
    search: GridSearch,
    /// Work done beyond earlier budgets, which later ones repay.
    debt: i64,
    answers: Vec<(Ticket, Option<Range<usize>>)>,
    waypoints: Vec<Vec2>,
    points: Vec<Vec2>,
}

impl Planner {
    /// Adds a request to the end of the queue.
    pub fn request(&mut self, ticket: Ticket) {
        self.queue.push_back(ticket);
    }

    /// The number of requests without an answer.
    pub fn pending(&self) -> usize {
        self.queue.len()
    }

    /// Works through the queue for `budget` units of roughly 10 ns. `look_up` gives `None` for a
    /// request that no longer stands.
    pub fn work<'a>(
        &mut self,
        walls: &Walls,
        budget: i64,
        look_up: impl Fn(Ticket) -> Option<Query<'a>>,
    ) {
        let mut budget = budget - self.debt;
        while let Some(&ticket) = self.queue.front().filter(|_| budget > 0) {
            if let Some(query) = look_up(ticket) {
                let progress = self.advance(&query, walls, &mut budget);
                if progress == Progress::Pending {
                    break;
                }
                let first = self.waypoints.len();
                let waypoints = (progress == Progress::Found).then(|| {
                    self.waypoints.extend_from_slice(&self.points[1..]);
                    first..self.waypoints.len()
                });
                self.answers.push((ticket, waypoints));
            }
            budget -= REQUEST_WORK;
            self.searching = false;
            self.queue.pop_front();
        }
        self.debt = (-budget).max(0);
    }

    /// Leaves a path that is found in `points`, from the start to the goal.
    fn advance(&mut self, query: &Query<'_>, walls: &Walls, budget: &mut i64) -> Progress {
        let Query { graph, start, goal, radius, .. } = *query;
        let mut smoother = Smoother { walls, radius, budget };
        self.points.clear();
        self.points.push(start);
        if !self.searching {
            let ends = graph.entry_cell(start, walls).zip(graph.entry_cell(goal, walls));
            let ends = ends.filter(|&(from, to)| graph.connects(from, to));
            // A straight walk may fit a gap that the graph's whole cells do not.
            if smoother.can_walk(start, goal) {
                self.points.push(goal);
                return Progress::Found;
            }
            let Some((from, to)) = ends else { return Progress::Unreachable };
            self.search.begin(from, to, Successors::JumpPoints);
            self.searching = true;
        }
        let progress = self.search.resume(graph, smoother.budget);
        if progress == Progress::Found {
            self.points.extend(self.search.path().iter().map(|&cell| graph.centre(cell)));
            self.points.push(goal);
            smoother.pull_taut(&mut self.points);
            if query.corner_spread > 0.0 {
                smoother.spread_turns(&mut self.points, query.corner_spread, query.lane);
            }
        }
        progress
    }

    /// Hands over the answers found since the last call, in order.
    pub fn drain_answers(&mut self, mut receive: impl FnMut(Answer<'_>)) {
        for (ticket, range) in self.answers.drain(..) {
            receive(Answer { ticket, waypoints: range.map(|range| &self.waypoints[range]) });
        }
        self.waypoints.clear();
    }
}

impl Hash for Planner {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.queue, self.debt, self.searching.then_some(&self.search)).hash(hasher);
    }
}
