//! Optimal eight-way A* without corner cutting, resumable under a work budget.

use glam::{IVec2, Vec2};

use super::GridGraph;
use super::grid_graph::STRAIGHT;
use crate::search::{Frontier, Graph, Progress, Search, Strategy, Visit};

/// A multiple of 2^-32, so that sums are exact and equal paths tie. It is off by 1 in 10^10.
const DIAGONAL: f64 = 6_074_001_000.0 / 4_294_967_296.0;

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

/// One search and its reusable memory.
#[derive(Debug, Default, Hash)]
pub struct GridSearch {
    lists: Search,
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
fn octile(offset: IVec2) -> f64 {
    let (long, short) = (offset.abs().max_element(), offset.abs().min_element());
    f64::from(long - short) + f64::from(short) * DIAGONAL
}

struct Walk<'a>(&'a GridGraph, IVec2, Successors);

impl Graph for Walk<'_> {
    fn is_goal(&self, state: u32) -> bool {
        cell(state) == self.1
    }

    fn expand(&self, lists: &mut Frontier<'_>) {
        let mut expansion = Expansion { graph: self.0, visit: lists.from(), lists, goal: self.1 };
        match self.2 {
            Successors::JumpPoints => expansion.jump_points(),
            Successors::Neighbours => expansion.neighbours(),
        }
    }
}

impl GridSearch {
    /// Begins a search between two open cells of a grid up to 65,536 cells wide and high.
    pub fn begin(&mut self, start: IVec2, goal: IVec2, successors: Successors) {
        self.lists.begin(Strategy::A_STAR, None);
        self.lists.add_start(state(start), Vec2::ZERO, 0.0, octile(goal - start));
        (self.goal, self.successors) = (goal, successors);
        self.path.clear();
    }

    /// Searches on while `budget` is positive, and takes the work done off it. The last expansion
    /// may leave it negative.
    pub fn resume(&mut self, graph: &GridGraph, budget: &mut i64) -> Progress {
        let progress = self.lists.resume(&Walk(graph, self.goal, self.successors), budget);
        if progress == Progress::Found {
            self.trace_path();
        }
        progress
    }

    /// The start, the cells at which the path may turn, and the goal. Each leg is straight or
    /// diagonal.
    pub fn path(&self) -> &[IVec2] {
        &self.path
    }

    fn trace_path(&mut self) {
        for earlier in self.lists.trace_back().map(|visit| cell(visit.state)) {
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
struct Expansion<'a, 'b> {
    graph: &'a GridGraph,
    lists: &'a mut Frontier<'b>,
    visit: Visit,
    goal: IVec2,
}

impl Expansion<'_, '_> {
    #[inline]
    fn offer(&mut self, to: IVec2) {
        let step = octile(to - cell(self.visit.state));
        self.lists.offer(state(to), Vec2::ZERO, step, octile(self.goal - to));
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
        self.lists.charge(1 + i64::from(steps / 256));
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
