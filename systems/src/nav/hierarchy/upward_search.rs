//! A* from one end of a query, along the edges that lead upward in the hierarchy.

use glam::IVec2;

use super::Hierarchy;
use super::graph::{Queue, ShortcutId, UNREACHED, octile};
use super::landmarks::LandmarkDistances;
use super::table::DistanceTable;

/// Units of work for a pop from the queue, and for lowering a node's cost.
const QUEUE_WORK: u64 = 7;
const REACH_WORK: u64 = 3;
/// Links read in one unit of work.
const EDGES_PER_UNIT: usize = 4;

/// A path that goes up the hierarchy to `up`, crosses the core by the table to `down`, and descends
/// from there.
#[derive(Clone, Copy)]
pub struct Meeting {
    /// The cost of the whole path.
    pub cost: u32,
    /// Where the upward search from the start ends.
    pub up: u32,
    /// Where the upward search from the goal ends. It equals `up` unless the table is used.
    pub down: u32,
}

impl Meeting {
    /// No path yet.
    pub const NONE: Self = Self { cost: UNREACHED, up: 0, down: 0 };

    /// Takes the offered path if it is cheaper.
    #[inline]
    pub fn offer(&mut self, cost: u32, up: u32, down: u32) {
        if cost < self.cost {
            *self = Self { cost, up, down };
        }
    }
}

/// How a node was reached.
#[derive(Clone, Copy, Debug)]
struct Label {
    /// The previous node, or the node itself if the search entered the graph there.
    before: u32,
    shortcut: ShortcutId,
    /// A lower bound on the cost from here to the other end.
    heuristic: u32,
}

/// One half of a bidirectional query. Rounding makes the heuristic slightly inconsistent, so a node
/// whose cost falls is opened again.
#[derive(Debug, Default)]
pub struct UpwardSearch {
    /// The cost of each node; [`UNREACHED`] for the nodes not in `reached`.
    costs: Vec<u32>,
    /// The label of each node; stale for the nodes not in `reached`.
    labels: Vec<Label>,
    reached: Vec<u32>,
    /// The core nodes that have been settled, with their costs, if the core has a table.
    settled_core: Vec<(u32, u32)>,
    queue: Queue,
    other_end: IVec2,
    other_distances: LandmarkDistances,
}

impl UpwardSearch {
    /// Forgets the last query and starts from `entries` towards `other_end`. Returns the work done.
    pub fn begin(
        &mut self,
        hierarchy: &Hierarchy,
        entries: &[(u32, u32)],
        other_end: IVec2,
        other_entries: &[(u32, u32)],
    ) -> u64 {
        self.reached.drain(..).for_each(|node| self.costs[node as usize] = UNREACHED);
        self.settled_core.clear();
        self.queue.clear();
        self.resize_for(hierarchy);
        self.other_end = other_end;
        self.other_distances = hierarchy.landmarks.distances(other_entries);
        for &(node, cost) in entries {
            self.reach(hierarchy, node, cost, (node, ShortcutId::DIRECT), UNREACHED);
        }
        entries.len() as u64 * REACH_WORK
    }

    /// Makes this a search that enters the graph at `node` and goes no further.
    #[inline]
    pub fn stay_at(&mut self, hierarchy: &Hierarchy, node: u32) {
        self.resize_for(hierarchy);
        self.labels[node as usize].before = node;
    }

    #[inline]
    fn resize_for(&mut self, hierarchy: &Hierarchy) {
        let count = hierarchy.node_cells.len();
        if self.costs.len() < count {
            self.costs.resize(count, UNREACHED);
            self.labels
                .resize(count, Label { before: 0, shortcut: ShortcutId::DIRECT, heuristic: 0 });
        }
    }

    /// A lower bound on the cost of the paths that this search has yet to find.
    #[inline]
    pub fn least_key(&self) -> u32 {
        self.queue.least_key()
    }

    /// Pops and expands one node, and returns the work done.
    pub fn advance<const FROM_START: bool>(
        &mut self,
        hierarchy: &Hierarchy,
        other: &Self,
        best: &mut Meeting,
    ) -> u64 {
        let Some((key, node)) = self.queue.pop() else { return 0 };
        let cost = self.costs[node as usize];
        if key > cost.saturating_add(self.labels[node as usize].heuristic) {
            return QUEUE_WORK;
        }
        best.offer(cost.saturating_add(other.costs[node as usize]), node, node);
        let is_below = node >= hierarchy.core_size;
        if !is_below && let Some(table) = &hierarchy.table {
            let (rest, far) = table.nearest(node, &other.settled_core);
            let (up, down) = if FROM_START { (node, far) } else { (far, node) };
            best.offer(cost.saturating_add(rest), up, down);
            self.settled_core.push((node, cost));
            return QUEUE_WORK + DistanceTable::nearest_work(other.settled_core.len());
        }
        // One side is enough to search the core.
        if !is_below && !FROM_START {
            return QUEUE_WORK;
        }
        let edges = hierarchy.graph.edges(node);
        let mut work = QUEUE_WORK + (edges.len() / EDGES_PER_UNIT) as u64;
        for edge in edges {
            let through = cost.saturating_add(edge.cost);
            if through < self.costs[edge.to as usize] {
                self.reach(hierarchy, edge.to, through, (node, edge.shortcut), best.cost);
                work += REACH_WORK;
            }
        }
        work
    }

    /// Lowers the cost of `node`, and queues the node if it may lead to a path that costs less than
    /// `limit`.
    #[inline(always)]
    fn reach(
        &mut self,
        hierarchy: &Hierarchy,
        node: u32,
        cost: u32,
        (before, shortcut): (u32, ShortcutId),
        limit: u32,
    ) {
        let label = &mut self.labels[node as usize];
        if std::mem::replace(&mut self.costs[node as usize], cost) == UNREACHED {
            self.reached.push(node);
            let unobstructed = octile(hierarchy.node_cells[node as usize].cell() - self.other_end);
            label.heuristic =
                hierarchy.landmarks.bound(node, &self.other_distances).max(unobstructed);
        }
        (label.before, label.shortcut) = (before, shortcut);
        let key = cost.saturating_add(label.heuristic);
        if key < limit {
            self.queue.push(key, node);
        }
    }

    /// The node before `node` and the shortcut from there, unless the search entered the graph at
    /// `node`.
    #[inline]
    pub fn predecessor(&self, node: u32) -> Option<(u32, ShortcutId)> {
        let label = self.labels[node as usize];
        (label.before != node).then_some((label.before, label.shortcut))
    }
}
