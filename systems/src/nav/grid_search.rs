//! Optimal eight-way A* without corner cutting, resumable under a work budget.

use glam::IVec2;

use super::GridGraph;
use super::grid_graph::STRAIGHT;
use crate::search::{BestFirst, Visit};

/// Costs are whole numbers, so that equal paths tie exactly. The diagonal is off by 1 in 10^10.
const STRAIGHT_COST: u64 = 1 << 32;
const DIAGONAL_COST: u64 = 6_074_001_000;

/// Units of work, each roughly 10 ns, for a turn on the open list and for one straight run.
const LIST_WORK: i64 = 4;
const RUN_WORK: i64 = 1;

/// Which cells A* considers next. Both give paths of the least length.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub enum Successors {
    /// Only cells where a shortest path may have to turn, found 64 cells at a time (Harabor and
    /// Grastien, "Improving Jump Point Search", 2014).
    #[default]
    JumpPoints,
    /// The eight neighbours.
    Neighbours,
}

/// How far a search has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// The budget ran out; resume later.
    Pending,
    /// [`GridSearch::path`] holds the answer.
    Found,
    /// There is no path.
    Unreachable,
}

/// One search and its reusable memory.
#[derive(Debug, Default, Hash)]
pub struct GridSearch {
    lists: BestFirst,
    successors: Successors,
    goal: IVec2,
    path: Vec<IVec2>,
}

fn state(cell: IVec2) -> u32 {
    (cell.y as u32) << 16 | cell.x as u32
}

fn cell(state: u32) -> IVec2 {
    IVec2::new((state & 0xFFFF) as i32, (state >> 16) as i32)
}

/// The cost of the shortest eight-way walk over `offset` on open ground.
#[inline]
fn octile(offset: IVec2) -> u64 {
    let (long, short) = (offset.abs().max_element() as u64, offset.abs().min_element() as u64);
    (long - short) * STRAIGHT_COST + short * DIAGONAL_COST
}

impl GridSearch {
    /// Begins a search between two open cells of a grid up to 65,536 cells wide and high.
    pub fn begin(&mut self, start: IVec2, goal: IVec2, successors: Successors) {
        self.lists.begin(state(start));
        (self.goal, self.successors) = (goal, successors);
        self.path.clear();
    }

    /// Searches on while `budget` is positive, and takes the work done off it. The last expansion
    /// may leave it negative.
    pub fn resume(&mut self, graph: &GridGraph, budget: &mut i64) -> Progress {
        while *budget > 0 {
            let Some(visit) = self.lists.pop() else { return Progress::Unreachable };
            if cell(visit.state) == self.goal {
                self.trace_path(&visit);
                return Progress::Found;
            }
            let (lists, goal) = (&mut self.lists, self.goal);
            let mut expansion = Expansion { graph, lists, visit, goal, work: LIST_WORK };
            match self.successors {
                Successors::JumpPoints => expansion.jump_points(),
                Successors::Neighbours => expansion.neighbours(),
            }
            *budget -= expansion.work;
        }
        Progress::Pending
    }

    /// The start, the cells at which the path may turn, and the goal. Each leg is straight or
    /// diagonal.
    pub fn path(&self) -> &[IVec2] {
        &self.path
    }

    fn trace_path(&mut self, end: &Visit) {
        for earlier in self.lists.trace_back(end).map(cell) {
            if let Some(&later) = self.path.last() {
                // A jump goes diagonally first, then straight.
                let turn =
                    earlier + (later - earlier).signum() * (later - earlier).abs().min_element();
                if turn != earlier && turn != later {
                    self.path.push(turn);
                }
            }
            self.path.push(earlier);
        }
        self.path.reverse();
    }
}

/// The successors of one cell.
struct Expansion<'a> {
    graph: &'a GridGraph,
    lists: &'a mut BestFirst,
    visit: Visit,
    goal: IVec2,
    work: i64,
}

impl Expansion<'_> {
    #[inline]
    fn offer(&mut self, to: IVec2) {
        let step = octile(to - cell(self.visit.state));
        self.lists.offer(&self.visit, state(to), step, octile(self.goal - to));
        self.work += LIST_WORK;
    }

    #[inline(always)]
    fn can_cross(&self, from: IVec2, a: IVec2, b: IVec2) -> bool {
        let cells = self.graph.cells();
        cells.is_open(from + a) && cells.is_open(from + b) && cells.is_open(from + a + b)
    }

    fn neighbours(&mut self) {
        let here = cell(self.visit.state);
        for step in STRAIGHT {
            if self.graph.cells().is_open(here + step) {
                self.offer(here + step);
            }
            if self.can_cross(here, step, step.perp()) {
                self.offer(here + step + step.perp());
            }
        }
    }

    fn jump_points(&mut self) {
        let here = cell(self.visit.state);
        let jump = here - cell(self.visit.parent_state);
        if jump == IVec2::ZERO {
            for direction in 0..4 {
                self.straight(here, direction);
                self.diagonal(here, direction, (direction + 1) % 4);
            }
            return;
        }
        let ahead = match (jump.x.abs() > jump.y.abs(), jump.x > 0, jump.y > 0) {
            (true, true, _) => 0,
            (false, _, true) => 1,
            (true, false, _) => 2,
            (false, _, false) => 3,
        };
        self.straight(here, ahead);
        for side in [(ahead + 1) % 4, (ahead + 3) % 4] {
            let (cells, beside) = (self.graph.cells(), here + STRAIGHT[side]);
            if cells.is_open(beside) && !cells.is_open(beside - STRAIGHT[ahead]) {
                self.straight(here, side);
                self.diagonal(here, ahead, side);
            }
        }
    }

    #[inline(always)]
    fn straight(&mut self, from: IVec2, direction: usize) {
        let (steps, ends_open) = self.graph.run(from, direction);
        self.work += RUN_WORK + i64::from(steps / 256);
        let (way, to_goal) = (STRAIGHT[direction], self.goal - from);
        if way.perp_dot(to_goal) == 0 && (1..=steps).contains(&way.dot(to_goal)) {
            self.offer(self.goal);
        } else if ends_open {
            self.offer(from + way * steps);
        }
    }

    fn diagonal(&mut self, mut at: IVec2, first: usize, second: usize) {
        while self.can_cross(at, STRAIGHT[first], STRAIGHT[second]) {
            at += STRAIGHT[first] + STRAIGHT[second];
            if at == self.goal {
                return self.offer(at);
            }
            self.straight(at, first);
            self.straight(at, second);
        }
    }
}
