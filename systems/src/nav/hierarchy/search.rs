//! One query: search upward from both ends, cross the core, and unpack the shortcuts into legs.

use glam::IVec2;

use super::Hierarchy;
use super::graph::{ShortcutId, UNREACHED};
use super::subgoals::turning_cell;
use super::table::DistanceTable;
use super::upward_search::{Meeting, UpwardSearch};

/// Units of work for any query, and for a subgoal of the path.
const QUERY_WORK: u64 = 4;
const SUBGOAL_WORK: u64 = 3;

/// The memory for queries, reused from one to the next on any [`Hierarchy`].
#[derive(Debug, Default)]
pub struct HierarchySearch {
    /// For the start and the goal, the nodes at which paths enter the graph and the costs to those
    /// nodes.
    entries: [Vec<(u32, u32)>; 2],
    from_start: UpwardSearch,
    from_goal: UpwardSearch,
    /// The stack of edges left to unpack: each a shortcut and the cell that it ends at.
    pending: Vec<(ShortcutId, IVec2)>,
}

impl HierarchySearch {
    /// Fills `path` with `start`, the turning cells and `goal` of an optimal path, each leg purely
    /// straight or purely diagonal; with one cell if the two are equal. Returns false and leaves
    /// `path` empty if there is no path, as from or to a blocked cell.
    ///
    /// Subtracts the work done from `work`, in units of about 10 ns, but always runs to the end.
    pub fn find(
        &mut self,
        hierarchy: &Hierarchy,
        start: IVec2,
        goal: IVec2,
        path: &mut Vec<IVec2>,
        work: &mut i64,
    ) -> bool {
        path.clear();
        let (cells, mut done) = (&hierarchy.cells, QUERY_WORK);
        if cells.is_open(start) && cells.is_open(goal) {
            done += (goal - start).abs().min_element() as u64 / 8;
            if cells.is_clear(start, goal) {
                PathWriter::new(path, start).walk_to(goal);
            } else if cells.is_clear(goal, start) {
                PathWriter::new(path, goal).walk_to(start);
                path.reverse();
            } else if let Some(meeting) = self.meet(hierarchy, start, goal, &mut done) {
                done += self.unpack(hierarchy, meeting, goal, PathWriter::new(path, start));
            }
        }
        *work = work.saturating_sub_unsigned(done);
        !path.is_empty()
    }

    /// Finds the best path through subgoals, and leaves its two upward searches in `self`.
    fn meet(
        &mut self,
        hierarchy: &Hierarchy,
        start: IVec2,
        goal: IVec2,
        work: &mut u64,
    ) -> Option<Meeting> {
        let Self { entries: [ups, downs], from_start, from_goal, .. } = self;
        *work += hierarchy.entries.find(&hierarchy.cells, start, ups);
        *work += hierarchy.entries.find(&hierarchy.cells, goal, downs);
        let component = |&(node, _): &(u32, u32)| hierarchy.components[node as usize];
        if component(ups.first()?) != component(downs.first()?) {
            return None;
        }
        let mut best = Meeting::NONE;
        if let Some(table) = &hierarchy.table
            && hierarchy.core_size as usize == hierarchy.node_cells.len()
        {
            // Every node is in the core, so no upward search is needed.
            for &(up, up_cost) in ups.iter() {
                let (rest, down) = table.nearest(up, downs);
                best.offer(up_cost.saturating_add(rest), up, down);
            }
            *work += ups.len() as u64 * DistanceTable::nearest_work(downs.len());
            from_start.stay_at(hierarchy, best.up);
            from_goal.stay_at(hierarchy, best.down);
            return Some(best);
        }
        *work += from_start.begin(hierarchy, ups, goal, downs);
        *work += from_goal.begin(hierarchy, downs, start, ups);
        loop {
            let (forward, backward) = (from_start.least_key(), from_goal.least_key());
            if forward.min(backward) >= best.cost {
                return (best.cost < UNREACHED).then_some(best);
            }
            *work += if forward < backward {
                from_start.advance::<true>(hierarchy, from_goal, &mut best)
            } else {
                from_goal.advance::<false>(hierarchy, from_start, &mut best)
            };
        }
    }

    /// Writes the path of `meeting` and returns the work done.
    fn unpack(
        &mut self,
        hierarchy: &Hierarchy,
        meeting: Meeting,
        goal: IVec2,
        mut writer: PathWriter<'_>,
    ) -> u64 {
        let cell = |node: u32| hierarchy.node_cells[node as usize].cell();
        let pending = &mut self.pending;
        let mut node = meeting.down;
        while let Some((below, shortcut)) = self.from_goal.predecessor(node) {
            pending.push((shortcut.reversed(), cell(below)));
            node = below;
        }
        pending.push((ShortcutId::DIRECT, goal));
        pending.reverse();
        node = meeting.down;
        while let Some(table) = &hierarchy.table
            && node != meeting.up
        {
            let (before, slot) = table.last_step(meeting.up, node);
            pending.push((hierarchy.graph.edges(before)[slot].shortcut, cell(node)));
            node = before;
        }
        while let Some((below, shortcut)) = self.from_start.predecessor(node) {
            pending.push((shortcut, cell(node)));
            node = below;
        }
        pending.push((ShortcutId::DIRECT, cell(node)));

        let mut work = 0;
        while let Some((mut id, mut end)) = pending.pop() {
            while let Some((index, is_backwards)) = id.parts() {
                let shortcut = &hierarchy.shortcuts[index];
                pending.push((shortcut.halves[usize::from(!is_backwards)], end));
                id = shortcut.halves[usize::from(is_backwards)].reversed();
                end = shortcut.middle.cell();
            }
            writer.walk_to(end);
            work += SUBGOAL_WORK;
        }
        work
    }
}

/// Writes a path, and joins legs that run the same way.
struct PathWriter<'a> {
    path: &'a mut Vec<IVec2>,
    end: IVec2,
    heading: IVec2,
}

impl<'a> PathWriter<'a> {
    fn new(path: &'a mut Vec<IVec2>, start: IVec2) -> Self {
        path.push(start);
        Self { path, end: start, heading: IVec2::ZERO }
    }

    /// Goes on to `cell`, diagonally first.
    #[inline]
    fn walk_to(&mut self, cell: IVec2) {
        for next in [turning_cell(self.end, cell), cell] {
            if next != self.end {
                let heading = (next - self.end).signum();
                self.path.truncate(self.path.len() - usize::from(heading == self.heading));
                self.path.push(next);
                (self.end, self.heading) = (next, heading);
            }
        }
    }
}
