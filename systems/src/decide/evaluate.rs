//! One pass of a tree over a block of agents.

use super::{Kind, NodeState, Tree};

/// How a node ended for a set of agents. Those in neither mask are still running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// The agents for which it succeeded.
    pub success: u64,
    /// The agents for which it failed.
    pub failure: u64,
}

impl Verdict {
    /// Success for those of `agents` in `holds`, failure for the rest.
    #[inline]
    pub fn of_condition(agents: u64, holds: u64) -> Self {
        Self { success: agents & holds, failure: agents & !holds }
    }

    #[inline]
    fn ended(self) -> u64 {
        self.success | self.failure
    }

    #[inline]
    fn swapped_if(self, swap: bool) -> Self {
        if swap { Self { success: self.failure, failure: self.success } } else { self }
    }
}

/// The conditions and actions of a tree. No method is called with an empty set of agents.
///
/// Entering and starting are apart so that an action which is about to run can first have the one
/// it replaces halted, while one that ends at once disturbs nothing.
pub trait Leaves {
    /// Reaches the leaf afresh. The agents for which it does not end at once get `start`.
    fn enter(&mut self, leaf: u32, agents: u64) -> Verdict;
    /// Begins an action that will run.
    fn start(&mut self, leaf: u32, agents: u64);
    /// Goes on with a running action.
    fn resume(&mut self, leaf: u32, agents: u64) -> Verdict;
    /// Cuts a running action short.
    fn halt(&mut self, leaf: u32, agents: u64);
}

impl Tree {
    /// Ticks the root once for `agents`, whose block has the node states `states`.
    pub fn tick(&self, states: &mut [NodeState], agents: u64, leaves: &mut impl Leaves) -> Verdict {
        Pass { tree: self, states, leaves }.tick(0, agents)
    }
}

struct Pass<'a, L> {
    tree: &'a Tree,
    states: &'a mut [NodeState],
    leaves: &'a mut L,
}

impl<L: Leaves> Pass<'_, L> {
    fn tick(&mut self, node: usize, agents: u64) -> Verdict {
        if agents == 0 {
            return Verdict::default();
        }
        let verdict = match self.tree.nodes[node].kind {
            Kind::Sequence => self.sequence(node, agents, false),
            Kind::Fallback => self.sequence(node, agents, true),
            Kind::ReactiveSequence => self.reactive(node, agents, false),
            Kind::ReactiveFallback => self.reactive(node, agents, true),
            Kind::Parallel { successes, failures } => {
                self.parallel(node, agents, successes, failures)
            }
            Kind::Inverter => self.tick(node + 1, agents).swapped_if(true),
            Kind::ForceSuccess => {
                Verdict { success: self.tick(node + 1, agents).ended(), failure: 0 }
            }
            Kind::ForceFailure => {
                Verdict { success: 0, failure: self.tick(node + 1, agents).ended() }
            }
            Kind::Leaf(leaf) => self.leaf(node, leaf, agents),
        };
        let running = &mut self.states[node].running;
        *running = (*running | agents) & !verdict.ended();
        verdict
    }

    /// A sequence, or with `swap` a fallback.
    fn sequence(&mut self, node: usize, agents: u64, swap: bool) -> Verdict {
        let (mut advancing, mut failure) = (agents & !self.states[node].running, 0);
        for child in self.tree.children(node) {
            let resuming = agents & self.states[child].running;
            let verdict = self.tick(child, advancing | resuming).swapped_if(swap);
            (advancing, failure) = (verdict.success, failure | verdict.failure);
        }
        Verdict { success: advancing, failure }.swapped_if(swap)
    }

    /// A reactive sequence, or with `swap` a reactive fallback.
    fn reactive(&mut self, node: usize, agents: u64, swap: bool) -> Verdict {
        let (mut advancing, mut failure) = (agents, 0);
        for child in self.tree.children(node) {
            self.halt(child, agents & !advancing);
            let verdict = self.tick(child, advancing).swapped_if(swap);
            (advancing, failure) = (verdict.success, failure | verdict.failure);
        }
        Verdict { success: advancing, failure }.swapped_if(swap)
    }

    fn parallel(&mut self, node: usize, agents: u64, successes: u16, failures: u16) -> Verdict {
        let (mut succeeded, mut failed) = (Tally::new(successes), Tally::new(failures));
        for child in self.tree.children(node) {
            succeeded.add(self.states[child].succeeded);
            failed.add(self.states[child].failed);
        }
        let mut verdict = Verdict::default();
        for child in self.tree.children(node) {
            let undecided = agents & !verdict.ended();
            let finished = self.states[child].succeeded | self.states[child].failed;
            let ended = self.tick(child, undecided & !finished);
            self.states[child].succeeded |= ended.success;
            self.states[child].failed |= ended.failure;
            succeeded.add(ended.success);
            failed.add(ended.failure);
            verdict.success |= undecided & succeeded.reached();
            verdict.failure |= undecided & failed.reached() & !succeeded.reached();
        }
        self.reset(node + 1, self.tree.nodes[node].end as usize, verdict.ended());
        verdict
    }

    fn leaf(&mut self, node: usize, leaf: u32, agents: u64) -> Verdict {
        let running = agents & self.states[node].running;
        let mut verdict =
            if running == 0 { Verdict::default() } else { self.leaves.resume(leaf, running) };
        let fresh = agents & !running;
        if fresh != 0 {
            let at_once = self.leaves.enter(leaf, fresh);
            verdict.success |= at_once.success;
            verdict.failure |= at_once.failure;
            let starting = fresh & !at_once.ended();
            if starting != 0 {
                self.halt_replaced(node, starting);
                self.leaves.start(leaf, starting);
            }
        }
        verdict
    }

    /// Halts what runs after `node` under each reactive node above it.
    fn halt_replaced(&mut self, mut node: usize, agents: u64) {
        let nodes = &self.tree.nodes;
        while node != 0 {
            let parent = nodes[node].parent as usize;
            if matches!(nodes[parent].kind, Kind::ReactiveSequence | Kind::ReactiveFallback) {
                self.reset(nodes[node].end as usize, nodes[parent].end as usize, agents);
            }
            node = parent;
        }
    }

    #[inline]
    fn halt(&mut self, node: usize, agents: u64) {
        self.reset(node, self.tree.nodes[node].end as usize, agents & self.states[node].running);
    }

    /// Makes the nodes from `first` up to `end` idle for `agents`, halting their running actions.
    #[inline]
    fn reset(&mut self, first: usize, end: usize, agents: u64) {
        if agents == 0 {
            return;
        }
        for (node, state) in self.tree.nodes[first..end].iter().zip(&mut self.states[first..end]) {
            if let (Kind::Leaf(leaf), running @ 1..) = (node.kind, state.running & agents) {
                self.leaves.halt(leaf, running);
            }
            state.running &= !agents;
            state.succeeded &= !agents;
            state.failed &= !agents;
        }
    }
}

/// A counter per agent, stored bit by bit, that starts so that its top bit sets at a quota.
struct Tally([u64; 16]);

impl Tally {
    fn new(quota: u16) -> Self {
        let start = 0x8000 - quota;
        Self(std::array::from_fn(|bit| if start >> bit & 1 == 1 { u64::MAX } else { 0 }))
    }

    fn add(&mut self, mut carry: u64) {
        for plane in &mut self.0 {
            (*plane, carry) = (*plane ^ carry, *plane & carry);
        }
    }

    fn reached(&self) -> u64 {
        self.0[15]
    }
}
