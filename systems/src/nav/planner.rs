//! A queue of path requests, answered in order under a work budget.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use glam::Vec2;

use super::smoothing::Smoother;
use super::{GridGraph, GridSearch, Successors};
use crate::search::Progress;
use crate::spatial::Walls;

/// Units of work for looking up a request.
const REQUEST_WORK: i64 = 10;

/// Names whoever asks. What they ask for is looked up only when their turn comes, so a search
/// starts from where the agent is by then, and a changed order keeps its place in the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket(pub u64);

/// What a request asks for.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// The grid for the agent's size.
    pub graph: &'a GridGraph,
    /// Changes whenever the goal does.
    pub serial: u32,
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
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer<Waypoints> {
    /// The turns and then the spot to stand on: the goal, unless that is too close to a wall.
    Path(Waypoints),
    /// There is no path.
    Unreachable,
    /// The request no longer stood when its turn came.
    Withdrawn,
}

/// One queue and its search. Several run side by side.
#[derive(Debug, Default)]
pub struct Planner {
    queue: VecDeque<Ticket>,
    /// The serial of the first request, if its search has begun.
    searching: Option<u32>,
    search: GridSearch,
    /// Work done beyond earlier budgets, which later ones repay.
    debt: i64,
    answers: Vec<(Ticket, Answer<Range<usize>>)>,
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
            let answer = match look_up(ticket) {
                None => Answer::Withdrawn,
                // To the back, or one agent that keeps changing its mind would hold up the rest.
                Some(query) if self.searching.is_some_and(|serial| serial != query.serial) => {
                    self.searching = None;
                    self.queue.rotate_left(1);
                    continue;
                }
                Some(query) => match self.advance(&query, walls, &mut budget) {
                    Progress::Pending => break,
                    Progress::Unreachable => Answer::Unreachable,
                    Progress::Found => {
                        let first = self.waypoints.len();
                        self.waypoints.extend_from_slice(&self.points[1..]);
                        Answer::Path(first..self.waypoints.len())
                    }
                },
            };
            self.answers.push((ticket, answer));
            budget -= REQUEST_WORK;
            self.searching = None;
            self.queue.pop_front();
        }
        self.debt = (-budget).max(0);
    }

    /// Leaves a path that is found in `points`, from the start to the goal.
    fn advance(&mut self, query: &Query<'_>, walls: &Walls, budget: &mut i64) -> Progress {
        let Query { graph, serial, start, goal, radius, .. } = *query;
        let Some(goal) = graph.standing_spot(goal, radius, walls) else {
            return Progress::Unreachable;
        };
        let mut smoother = Smoother { walls, radius, budget };
        self.points.clear();
        self.points.push(start);
        if self.searching.is_none() {
            // A straight walk may fit a gap that the graph's whole cells do not.
            if smoother.can_walk(start, goal) {
                self.points.push(goal);
                return Progress::Found;
            }
            let ends = graph.entry_cell(start, walls).zip(graph.entry_cell(goal, walls));
            let ends = ends.filter(|&(from, to)| graph.connects(from, to));
            let Some((from, to)) = ends else { return Progress::Unreachable };
            self.search.begin(from, to, Successors::JumpPoints);
            self.searching = Some(serial);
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
    pub fn drain_answers(&mut self, mut receive: impl FnMut(Ticket, Answer<&[Vec2]>)) {
        for (ticket, answer) in self.answers.drain(..) {
            let answer = match answer {
                Answer::Path(range) => Answer::Path(&self.waypoints[range]),
                Answer::Unreachable => Answer::Unreachable,
                Answer::Withdrawn => Answer::Withdrawn,
            };
            receive(ticket, answer);
        }
        self.waypoints.clear();
    }
}

impl Hash for Planner {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.queue, self.debt, self.searching.map(|serial| (serial, &self.search))).hash(hasher);
    }
}
