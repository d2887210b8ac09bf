//! The open and closed lists of A*.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

/// A state that the search has reached.
#[derive(Clone, Copy, Debug, Hash)]
struct Node {
    state: u32,
    /// An index into the nodes; the start is its own parent.
    parent: u32,
    cost: u64,
    closed: bool,
}

/// A state taken off the open list, to be expanded by the caller.
#[derive(Clone, Copy, Debug)]
pub struct Visit {
    /// The caller's name for it.
    pub state: u32,
    /// The state it was reached from; itself for the start.
    pub parent_state: u32,
    /// The least cost from the start.
    pub cost: u64,
    node: u32,
}

/// One search in progress. Its memory follows the states reached, not the size of the graph, and
/// is reused by the next search.
#[derive(Debug, Default)]
pub struct BestFirst {
    nodes: Vec<Node>,
    node_of_state: FxHashMap<u32, u32>,
    /// Estimated total, then estimated remainder, then node, packed to compare as one number.
    open: BinaryHeap<Reverse<u128>>,
}

impl BestFirst {
    /// Drops any earlier search and begins at `start`.
    pub fn begin(&mut self, start: u32) {
        self.nodes.clear();
        self.node_of_state.clear();
        self.open.clear();
        self.nodes.push(Node { state: start, parent: 0, cost: 0, closed: false });
        self.node_of_state.insert(start, 0);
        self.open.push(Reverse(0));
    }

    /// Closes and returns the most promising open state.
    #[inline]
    pub fn pop(&mut self) -> Option<Visit> {
        loop {
            let index = self.open.pop()?.0 as u32;
            let node = &mut self.nodes[index as usize];
            if !std::mem::replace(&mut node.closed, true) {
                let Node { state, parent, cost, .. } = *node;
                let parent_state = self.nodes[parent as usize].state;
                return Some(Visit { state, parent_state, cost, node: index });
            }
        }
    }

    /// Offers `state` at `step` more cost than `from`. `remainder` is a consistent lower bound on
    /// the cost from there to the goal.
    #[inline]
    pub fn offer(&mut self, from: &Visit, state: u32, step: u64, remainder: u64) {
        let node = Node { state, parent: from.node, cost: from.cost + step, closed: false };
        let index = match self.node_of_state.entry(state) {
            Entry::Occupied(known) => {
                let known = *known.get();
                if node.cost >= self.nodes[known as usize].cost {
                    return;
                }
                self.nodes[known as usize] = node;
                known
            }
            Entry::Vacant(unknown) => {
                self.nodes.push(node);
                *unknown.insert(self.nodes.len() as u32 - 1)
            }
        };
        // A float's bits sort like its value, and fit any remainder in 32 bits.
        let tie_break = u64::from((remainder as f32).to_bits()) << 32 | u64::from(index);
        self.open.push(Reverse(u128::from(node.cost + remainder) << 64 | u128::from(tie_break)));
    }

    /// The states from `end` back to the start.
    pub fn trace_back(&self, end: &Visit) -> impl Iterator<Item = u32> {
        let parent = |&index: &u32| (index != 0).then(|| self.nodes[index as usize].parent);
        std::iter::successors(Some(end.node), parent).map(|index| self.nodes[index as usize].state)
    }
}

impl Hash for BestFirst {
    /// The nodes determine the rest.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.nodes.hash(hasher);
    }
}
