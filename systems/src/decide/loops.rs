//! The nodes that run their child once for each item of a queue.

use std::ops::Range;

use super::evaluate::Evaluator;
use super::selectors::filter_lanes;
use super::{Status, StatusMasks, TreeHost};
use crate::math::set_bits;

/// Where a loop takes its items from.
#[derive(Clone, Debug)]
pub enum Queue {
    /// A list, which the loop goes through anew each time that it starts. Its counter holds the number of items taken.
    Listed {
        /// Each item's numbers.
        items: Vec<[f32; 2]>,
        /// The columns of the blackboard that get them.
        columns: Range<usize>,
    },
    /// The index of bytecode that takes an item off a key and stores it. Its value is 1, or 0 if there was no item,
    /// or -1 if the item was of the wrong type.
    Popped(u32),
}

impl<L: TreeHost> Evaluator<'_, L> {
    /// Takes at most one item in a tick.
    #[inline(never)]
    pub(super) fn loop_over(
        &mut self,
        node: usize,
        agents: u64,
        queue: u32,
        if_empty: Status,
    ) -> StatusMasks {
        let (empty, refused) = self.take_items(node, queue, agents & !self.running[node + 1]);
        let child = self.tick(node + 1, agents & !empty & !refused);
        let mut result = StatusMasks::all(if_empty, empty);
        result.failure |= child.failure | refused;
        self.needs_tick |= (empty | child.ended()) & !result.ended();
        result
    }

    /// Returns the `agents` whose queue is empty, and those whose item is of the wrong type.
    fn take_items(&mut self, node: usize, queue: u32, agents: u64) -> (u64, u64) {
        let tree = self.tree;
        match &tree.tables.queues[queue as usize] {
            _ if agents == 0 => (0, 0),
            Queue::Listed { items, columns } => {
                let taken = &mut self.counters[tree.nodes[node].counter as usize];
                set_bits(agents & !self.running[node]).for_each(|lane| taken[lane] = 0);
                let empty = filter_lanes(agents, |lane| taken[lane] as usize >= items.len());
                for lane in set_bits(agents & !empty) {
                    for (column, number) in columns.clone().zip(items[taken[lane] as usize]) {
                        self.blackboard[column][lane] = number;
                    }
                    taken[lane] += 1;
                }
                (empty, 0)
            }
            &Queue::Popped(code) => {
                let found = self.run(code, agents);
                let lanes = |value: f32| filter_lanes(agents, |lane| found[lane] == value);
                (lanes(0.0), lanes(-1.0))
            }
        }
    }
}
