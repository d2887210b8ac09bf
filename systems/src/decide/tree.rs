//! A behaviour tree as one flat array, shared by all its agents.

use super::{Bytecode, Learner, Pattern, Planner, Queue, RuleSet, Status, Transition};

/// What a node does. A `u32` is the index of one of the tree's [`Bytecode`]s, unless the variant says otherwise.
///
/// With `swap`, success and failure are exchanged, which turns a sequence into a fallback.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum NodeKind {
    /// Runs children in turn until one fails, resuming at the one that was running.
    Sequence { swap: bool },
    /// A sequence that starts from its first child on every tick.
    Reactive { swap: bool },
    /// A sequence that waits a tick after each instant success. If it `remembers`, it resumes at the same
    /// child after it fails or is halted.
    Yielding { swap: bool, remembers: bool },
    /// Runs all unfinished children until enough have succeeded or failed. The quotas are below 32,768, and
    /// `failures` is at most the number that makes success impossible.
    Parallel { successes: u16, failures: u16, skips_succeed: bool },
    /// Runs all children to their ends, and fails if at least `failures` of them failed.
    ParallelAll { failures: u16 },
    /// Runs all children but the last as a sequence. If that fails, it runs the last, and then fails. With
    /// `catch_on_halt`, a halt of the sequence ticks the last child once.
    TryCatch { catch_on_halt: bool },
    /// Its first child picks the second or the third.
    IfThenElse,
    /// As `IfThenElse`, but checks the condition on every tick.
    WhileDoElse,
    /// Runs the child whose index the code gives.
    Switch(u32),
    /// Runs one child, drawn by weight. The children's weights have consecutive bytecode indices from this one.
    Random(u32),
    /// Tries children by falling score, anew on every tick. This bytecode gives a bonus for the running
    /// child, and the children's scores have the indices after it.
    Utility(u32),
    /// Returns its child's status.
    PassThrough,
    /// Swaps its child's success and failure.
    Inverter,
    /// Succeeds when its child finishes.
    Force { swap: bool },
    /// Repeats its child until it has succeeded `times` times; for ever if that is -1. The count `varies` if it
    /// comes from a key.
    Repeat { swap: bool, times: u32, varies: bool },
    /// Runs its child for each item of one of [`NodeTables::queues`], and returns `if_empty` once none is left.
    Loop { queue: u32, if_empty: Status },
    /// Runs until its child fails.
    KeepRunning,
    /// Ticks its child after this many milliseconds.
    Delay(u32),
    /// Fails if its child still runs after this many milliseconds, unless that is 0.
    Timeout(u32),
    /// Fails for this many milliseconds after its child has succeeded.
    Cooldown(u32),
    /// Lets its child finish once; then skips, or repeats the result.
    RunOnce { then_skip: bool },
    /// Starts its child only if the test holds.
    Precondition { test: u32, otherwise: Status },
    /// Succeeds after this many milliseconds.
    Sleep(u32),
    /// Runs code, and succeeds.
    Script(u32),
    /// Succeeds if the code's value is true.
    Condition(u32),
    /// Returns this status.
    Constant(Status),
    /// A condition or action, by its index among the leaves. A leaf that `waits` needs no ticks while it
    /// runs, until the agent is [woken](super::TreeStates::wake).
    Leaf { number: u32, waits: bool },
    /// Takes over from the later children of its parent when the test `when` holds, for as long as `stays` holds.
    Layer { when: u32, stays: u32 },
    /// A state machine. It starts in the child with the `initial` index or, with `history`, in the state that
    /// it was last in.
    Machine { initial: u32, history: bool },
    /// A state. It has transitions, entry and exit actions, and at most one other child. It `polls` if a
    /// transition needs a check on every tick. With an `ending`, it ends its machine when that child ends.
    State { polls: bool, ending: Option<Status> },
    /// Ticks its children once when its state is entered.
    Entry,
    /// Ticks its children once when its state is left.
    Exit,
    /// Keeps the result of its child for the transitions after it.
    Trigger,
    /// One of [`NodeTables::transitions`]. Any child is a further condition.
    Transition(u32),
    /// One of [`NodeTables::planners`], and the number of its counters.
    Planner { number: u32, counters: u32 },
    /// One of [`NodeTables::rule_sets`].
    Rules(u32),
    /// Adds the facts of one of [`NodeTables::patterns`] to the working memory.
    Assert(u32),
    /// Removes the facts that match one of those lists of patterns.
    Retract(u32),
    /// Succeeds if all the patterns of one of those lists match, and binds their variables.
    Match(u32),
    /// One of [`NodeTables::learners`].
    Learner(u32),
}

/// The data of nodes that is too large for a [`NodeKind`], which holds an index into it.
#[derive(Debug, Default)]
#[expect(missing_docs, reason = "the kinds describe them")]
pub struct NodeTables {
    pub transitions: Vec<Transition>,
    pub planners: Vec<Planner>,
    pub rule_sets: Vec<RuleSet>,
    pub patterns: Vec<Vec<Pattern>>,
    pub learners: Vec<Learner>,
    pub queues: Vec<Queue>,
    /// The number of facts that each agent's working memory can hold.
    pub fact_capacity: usize,
}

/// The bytecode indices of the scripts and conditions that run before and after a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "named after BehaviorTree.CPP's attributes")]
pub struct Hooks {
    pub failure_if: Option<u32>,
    pub success_if: Option<u32>,
    pub skip_if: Option<u32>,
    pub only_while: Option<u32>,
    pub on_success: Option<u32>,
    pub on_failure: Option<u32>,
    pub post: Option<u32>,
    pub on_halted: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) kind: NodeKind,
    /// The root is its own parent.
    pub(super) parent: u32,
    /// One past the last node below this one, which is where its next sibling is.
    pub(super) end: u32,
    /// The index of the first mask that the node uses itself.
    pub(super) own_mask: u32,
    /// The index of the first mask that its parent keeps for it.
    pub(super) parent_mask: u32,
    /// Its first column of counters.
    pub(super) counter: u32,
    pub(super) has_hooks: bool,
    /// Whether an agent that waits here must still be ticked, because a node above rechecks a condition.
    pub(super) is_polled: bool,
    /// Whether a node below may keep state while it is not running.
    pub(super) has_lingering_descendant: bool,
}

impl NodeKind {
    /// Whether the node's own mask outlasts a skip of its child, until a node above it ends.
    pub(super) fn has_lingering_state(self) -> bool {
        matches!(
            self,
            Self::Repeat { .. } | Self::Delay(_) | Self::Timeout(_) | Self::Precondition { .. }
        )
    }

    pub(super) fn is_decorator(self) -> bool {
        self.has_lingering_state()
            || matches!(
                self,
                Self::PassThrough
                    | Self::Inverter
                    | Self::Force { .. }
                    | Self::KeepRunning
                    | Self::Cooldown(_)
                    | Self::RunOnce { .. }
            )
    }

    /// The number of masks that the node needs for itself, and for each child.
    pub(super) fn mask_counts(self) -> (u32, u32) {
        match self {
            Self::Sequence { .. } | Self::TryCatch { .. } | Self::Cooldown(_) => (1, 0),
            Self::Yielding { .. } => (1, 1),
            Self::Parallel { .. } | Self::ParallelAll { .. } => (0, 2),
            Self::RunOnce { .. } => (2, 0),
            Self::Machine { .. } => (2, 1),
            Self::Trigger | Self::Rules(_) => (1, 0),
            _ => (self.has_lingering_state().into(), 0),
        }
    }

    /// The number of counters that the node needs for itself.
    fn counter_count(self) -> u32 {
        match self {
            Self::Delay(_)
            | Self::Timeout(_)
            | Self::Cooldown(_)
            | Self::Sleep(_)
            | Self::Loop { .. }
            | Self::Transition(_) => 1,
            Self::Repeat { .. } => 2,
            Self::Planner { counters, .. } => counters,
            Self::Learner(_) => Learner::COUNTERS,
            _ => 0,
        }
    }
}

/// A compiled behaviour tree. Its nodes are in depth-first order, so a subtree is a range of indices. It
/// holds no state of any agent: that is in [`TreeStates`](super::TreeStates).
#[derive(Debug, Default)]
pub struct Tree {
    /// The data of its larger nodes.
    pub tables: NodeTables,
    pub(super) nodes: Vec<Node>,
    pub(super) hooks: Vec<Hooks>,
    pub(super) codes: Vec<Bytecode>,
    /// The number of masks, not counting the running masks and the dormant mask.
    masks: u32,
    /// The number of counters, not counting the wake time.
    counters: u32,
    registers: usize,
    /// Whether an agent can ever be dormant.
    pub(super) has_waits: bool,
}

impl Tree {
    /// Adds bytecode for nodes to refer to, and returns its index.
    pub fn add_code(&mut self, code: Bytecode) -> u32 {
        self.registers = self.registers.max(code.registers());
        self.codes.push(code);
        self.codes.len() as u32 - 1
    }

    /// All its bytecode.
    pub fn codes(&self) -> &[Bytecode] {
        &self.codes
    }

    /// Whether halting it can tick nodes.
    pub fn ticks_on_halt(&self) -> bool {
        let catches = |node: &Node| node.kind == NodeKind::TryCatch { catch_on_halt: true };
        !self.tables.transitions.is_empty() || self.nodes.iter().any(catches)
    }

    /// The bytecode with this index.
    pub fn code(&self, index: u32) -> &Bytecode {
        &self.codes[index as usize]
    }

    /// Appends a node and returns its index. Nodes must come in depth-first order, and the first,
    /// the root, names 0 as its parent.
    pub fn push(&mut self, kind: NodeKind, hooks: Hooks, parent: u32) -> u32 {
        let (index, parent_node) =
            (self.nodes.len() as u32, self.nodes.get(parent as usize).copied());
        let is_rechecked = parent_node.is_some_and(|parent_node| {
            parent_node.is_polled
                || match parent_node.kind {
                    NodeKind::Reactive { .. } | NodeKind::WhileDoElse => index != parent + 1,
                    NodeKind::State { polls, .. } => polls,
                    kind => matches!(
                        kind,
                        NodeKind::Switch(_)
                            | NodeKind::Utility(_)
                            | NodeKind::Layer { .. }
                            | NodeKind::Planner { .. }
                            | NodeKind::Learner(_)
                    ),
                }
        });
        let (own_mask, parent_mask) = (self.masks, self.masks + kind.mask_counts().0);
        self.masks =
            parent_mask + parent_node.map_or(0, |parent_node| parent_node.kind.mask_counts().1);
        let node = Node {
            kind,
            parent,
            end: index + 1,
            own_mask,
            parent_mask,
            counter: self.counters + 1,
            has_hooks: hooks != Hooks::default(),
            is_polled: is_rechecked || hooks.only_while.is_some(),
            has_lingering_descendant: false,
        };
        let is_scored = parent_node.is_some_and(|parent_node| {
            matches!(
                parent_node.kind,
                NodeKind::Utility(_) | NodeKind::Random(_) | NodeKind::Learner(_)
            )
        });
        // The score comes last, so that a node's own counter is always its first.
        self.counters += kind.counter_count() + u32::from(is_scored);
        self.has_waits |= !node.is_polled
            && matches!(
                kind,
                NodeKind::State { polls: false, .. }
                    | NodeKind::Delay(_)
                    | NodeKind::Sleep(_)
                    | NodeKind::Leaf { waits: true, .. }
            );
        self.nodes.push(node);
        self.hooks.push(hooks);
        let mut ancestor = index as usize;
        while ancestor != 0 {
            ancestor = self.nodes[ancestor].parent as usize;
            self.nodes[ancestor].end = index + 1;
            self.nodes[ancestor].has_lingering_descendant |= kind.has_lingering_state();
        }
        index
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The number of scratch columns that its bytecode needs.
    pub fn registers(&self) -> usize {
        self.registers
    }

    /// The number of a block's masks: the dormant mask, each node's running mask, and then the nodes' own.
    pub(super) fn mask_count(&self) -> usize {
        1 + self.nodes.len() + self.masks as usize
    }

    /// The number of a block's counter columns: the wake time, the nodes' own, and then the working memory.
    pub(super) fn counter_count(&self) -> usize {
        self.first_fact_counter() + super::facts::word_count(self.tables.fact_capacity)
    }

    pub(super) fn first_fact_counter(&self) -> usize {
        1 + self.counters as usize
    }

    /// The counter column that holds the score of a child of a utility, random or learner node.
    pub(super) fn score_counter(&self, child: usize) -> usize {
        self.nodes.get(child + 1).map_or(self.first_fact_counter(), |next| next.counter as usize)
            - 1
    }

    #[inline]
    pub(super) fn children(&self, parent: usize) -> impl Iterator<Item = usize> + Clone {
        let end = self.nodes[parent].end as usize;
        let inside = move |index: usize| (index < end).then_some(index);
        std::iter::successors(inside(parent + 1), move |&child| {
            inside(self.nodes[child].end as usize)
        })
    }
}
