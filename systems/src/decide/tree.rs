//! A behaviour tree as one flat array, shared by all its agents.

/// What a node does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Runs children in turn until one fails, resuming at the one that was running.
    Sequence,
    /// Runs children in turn until one succeeds, resuming at the one that was running.
    Fallback,
    /// A sequence that starts from its first child on every tick.
    ReactiveSequence,
    /// A fallback that starts from its first child on every tick.
    ReactiveFallback,
    /// Runs all unfinished children until enough have succeeded or failed.
    Parallel {
        /// Successes that make it succeed; below 32,768.
        successes: u16,
        /// Failures that make it fail; no more than make success impossible.
        failures: u16,
    },
    /// Swaps its child's success and failure.
    Inverter,
    /// Succeeds when its child ends.
    ForceSuccess,
    /// Fails when its child ends.
    ForceFailure,
    /// A condition or action, by its number among the leaves.
    Leaf(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) kind: Kind,
    /// The root is its own parent.
    pub(super) parent: u32,
    /// One past the last node below this one, which is where its next sibling is.
    pub(super) end: u32,
}

/// Nodes in depth-first order, so that a subtree is a range.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub(super) nodes: Vec<Node>,
}

impl Tree {
    /// Appends a node and returns its index. Nodes must come in depth-first order, and the first,
    /// the root, names 0 as its parent.
    pub fn push(&mut self, kind: Kind, parent: u32) -> u32 {
        let index = self.nodes.len() as u32;
        self.nodes.push(Node { kind, parent, end: index + 1 });
        let mut ancestor = index;
        while ancestor != 0 {
            ancestor = self.nodes[ancestor as usize].parent;
            self.nodes[ancestor as usize].end = index + 1;
        }
        index
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub(super) fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        let end = self.nodes[parent].end as usize;
        let inside = move |index: usize| (index < end).then_some(index);
        std::iter::successors(inside(parent + 1), move |&child| {
            inside(self.nodes[child].end as usize)
        })
    }
}
