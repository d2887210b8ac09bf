//! Eight-way searches without corner cutting.

use glam::{IVec2, Vec2};

use super::graph::STRAIGHT;
use super::{Grid, GridGraph};
use crate::nav::Costs;
use crate::search::{Frontier, Graph, Search, Strategy};

/// The length of a diagonal step: √2 as a multiple of 2^-32, so that sums are exact and equal paths
/// tie. It is off by 1 in 10^10.
const DIAGONAL: f64 = 6_074_001_000.0 / 4_294_967_296.0;
/// The eight steps, counter-clockwise from x, so that those of odd index are diagonal.
pub(super) const STEPS: [IVec2; 8] = {
    const fn step(x: i32, y: i32) -> IVec2 {
        IVec2::new(x, y)
    }
    [
        step(1, 0),
        step(1, 1),
        step(0, 1),
        step(-1, 1),
        step(-1, 0),
        step(-1, -1),
        step(0, -1),
        step(1, -1),
    ]
};

/// Which nodes a search considers next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::nav) enum Successors {
    /// Only nodes where a shortest path may have to turn, found 64 at a time (Harabor and
    /// Grastien, "Improving Jump Point Search", 2014). It ignores costs.
    JumpPoints,
    /// The eight neighbours.
    Neighbours,
}

/// A grid as a graph for the search core.
#[derive(Clone, Copy)]
pub(in crate::nav) struct GridSearch<'a> {
    pub(in crate::nav) grid: &'a Grid,
    pub(in crate::nav) graph: &'a GridGraph,
    pub(in crate::nav) costs: Costs<'a>,
    pub(in crate::nav) successors: Successors,
    pub(in crate::nav) goal: IVec2,
}

/// The length of the shortest eight-way walk over `offset` on open ground.
#[inline]
fn octile(offset: IVec2) -> f64 {
    let (long, short) = (offset.abs().max_element(), offset.abs().min_element());
    f64::from(long - short) + f64::from(short) * DIAGONAL
}

impl GridGraph {
    /// The bits that a state has for the node's column. The row is above them.
    #[inline(always)]
    fn shift(&self) -> u32 {
        32 - (self.nodes().size().x as u32 - 1).leading_zeros()
    }

    #[inline(always)]
    fn state(&self, node: IVec2) -> u32 {
        (node.y as u32) << self.shift() | node.x as u32
    }

    #[inline(always)]
    fn node(&self, state: u32) -> IVec2 {
        IVec2::new((state & ((1 << self.shift()) - 1)) as i32, (state >> self.shift()) as i32)
    }

    /// Calls `visit` with the index of each of [`STEPS`] that can be taken from `node`, and the
    /// mean cost of the two areas.
    #[inline(always)]
    fn visit_steps(
        &self,
        grid: &Grid,
        costs: &Costs<'_>,
        node: IVec2,

        mut visit: impl FnMut(usize, f32),
    ) {
        let cost_at = |node: IVec2| match self.nodes().is_open(node) {
            true => costs.of_area(grid.area_of(node)),
            false => -1.0,
        };
        let (own, around) = (cost_at(node), STEPS.map(|step| cost_at(node + step)));
        for (index, &other) in around.iter().enumerate() {
            // Only an agent that is on forbidden ground may step onto more of it.
            let can_enter =
                |cost: f32| cost >= 0.0 && (cost < f32::INFINITY || own == f32::INFINITY);
            let is_free = || {
                index % 2 == 0 || can_enter(around[index - 1]) && can_enter(around[(index + 1) % 8])
            };
            if can_enter(other) && is_free() {
                visit(index, crate::math::min(0.5 * (own + other), Costs::FORBIDDEN));
            }
        }
    }
}

impl GridSearch<'_> {
    pub(in crate::nav) fn begin(&self, search: &mut Search, start: IVec2, strategy: Strategy) {
        let states = (self.graph.nodes().size().y as usize) << self.graph.shift();
        search.begin(strategy, (self.successors == Successors::Neighbours).then_some(states));
        search.add_start(self.graph.state(start), Vec2::ZERO, 0.0, f64::MAX);
    }

    /// Fills `path` with the start, the nodes at which the path turns, and the end. Each leg is
    /// straight or diagonal.
    pub(in crate::nav) fn trace(&self, search: &Search, path: &mut Vec<IVec2>) {
        path.clear();
        for earlier in search.trace_back().map(|visit| self.graph.node(visit.state)) {
            if let Some(&later) = path.last() {
                // A jump goes diagonally first, then straight.
                let turn =
                    earlier + (later - earlier).signum() * (later - earlier).abs().min_element();
                extend_line(path, turn);
            }
            extend_line(path, earlier);
        }
        path.reverse();
    }
}

/// Adds `node` to a path. It replaces the last node if the path does not turn there.
#[inline]
pub(super) fn extend_line(path: &mut Vec<IVec2>, node: IVec2) {
    match path[..] {
        [.., last] if last == node => {}
        [.., before, ref mut last] if (*last - before).signum() == (node - *last).signum() => {
            *last = node
        }
        _ => path.push(node),
    }
}

impl Graph for GridSearch<'_> {
    #[inline]
    fn is_goal(&self, state: u32) -> bool {
        self.graph.node(state) == self.goal
    }

    #[inline]
    fn expand(&self, frontier: &mut Frontier<'_>) {
        let (Self { grid, graph, costs, goal, .. }, visit) = (*self, frontier.current());
        let here = graph.node(visit.state);
        if self.successors == Successors::JumpPoints {
            return Expansion { graph, frontier, here, goal }
                .jump_points(graph.node(visit.parent_state));
        }
        frontier.charge(4);
        graph.visit_steps(grid, &costs, here, |index, cost| {
            let next = here + STEPS[index];
            if !frontier.is_closed(graph.state(next)) {
                let extra_cost = costs
                    .extra_cost
                    .map_or(0.0, |extra_cost| extra_cost.at(graph.point(next).extend(0.0)));
                let step = f64::from(cost + extra_cost) * [1.0, DIAGONAL][index % 2];
                frontier.offer(
                    graph.state(next),
                    Vec2::ZERO,
                    step,
                    octile(goal - next) * costs.min_cost(),
                );
            }
        });
    }
}

/// The jumps from one node.
struct Expansion<'a, 'b> {
    graph: &'a GridGraph,
    frontier: &'a mut Frontier<'b>,
    here: IVec2,
    goal: IVec2,
}

impl Expansion<'_, '_> {
    #[inline]
    fn offer(&mut self, to: IVec2) {
        self.frontier.offer(
            self.graph.state(to),
            Vec2::ZERO,
            octile(to - self.here),
            octile(self.goal - to),
        );
    }

    #[inline(always)]
    fn can_cross(&self, from: IVec2, a: IVec2, b: IVec2) -> bool {
        let nodes = self.graph.nodes();
        nodes.is_open(from + a) && nodes.is_open(from + b) && nodes.is_open(from + a + b)
    }

    fn jump_points(&mut self, parent: IVec2) {
        let here = self.here;
        let jump = here - parent;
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
            let (cells, beside) = (self.graph.nodes(), here + STRAIGHT[side]);
            if cells.is_open(beside) && !cells.is_open(beside - STRAIGHT[ahead]) {
                self.straight(here, side);
                self.diagonal(here, ahead, side);
            }
        }
    }

    #[inline(always)]
    fn straight(&mut self, from: IVec2, direction: usize) {
        let (steps, ends_open) = self.graph.jump_straight(from, direction);
        self.frontier.charge(1 + i64::from(steps / 256));
        let (axis, to_goal) = (STRAIGHT[direction], self.goal - from);
        if axis.perp_dot(to_goal) == 0 && (1..=steps).contains(&axis.dot(to_goal)) {
            self.offer(self.goal);
        } else if ends_open {
            self.offer(from + axis * steps);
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
