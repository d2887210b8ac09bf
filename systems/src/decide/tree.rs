//! A behaviour tree as one flat array, shared by all its agents.

use super::{Code, Learner, Pattern, Planner, RuleSet, Status, Transition};

/// What a node does. A `u32` is the number of a [`Code`] of the tree, unless it says otherwise.
///
/// With `swap`, success and failure change places: a sequence is then a fallback.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum Kind {
    /// Runs children in turn until one fails, resuming at the one that was running.
    Sequence { swap: bool },
    /// A sequence that starts from its first child on every tick.
    Reactive { swap: bool },
    /// A sequence that waits a tick after each instant success. If it `remembers`, it keeps its
    /// place when it fails or is halted.
    Yielding { swap: bool, remembers: bool },
    /// Runs all unfinished children until enough have succeeded or failed. The quotas are below
    /// 32,768, and no more `failures` than make success impossible.
    Parallel { successes: u16, failures: u16, skips_succeed: bool },
    /// Runs all children to their ends, and fails if so many did.
    ParallelAll { failures: u16 },
    /// Its first child picks the second or the third.
    IfThenElse,
    /// The same, anew on every tick.
    WhileDoElse,
    /// Runs the child whose index the code gives.
    Switch(u32),
    /// Runs one child, drawn by weight. The children's codes follow one another from this one.
    Random(u32),
    /// Tries children by falling score, anew on every tick. Their codes follow this one, which gives
    /// a bonus for the child that is running.
    Utility(u32),
    /// Gives what its child does.
    Through,
    /// Swaps its child's success and failure.
    Inverter,
    /// Succeeds when its child finishes.
    Force { swap: bool },
    /// Has its child succeed so many times; for ever if that is negative.
    Repeat { swap: bool, times: u32 },
    /// Runs until its child fails.
    KeepRunning,
    /// Ticks its child after so many milliseconds.
    Delay(u32),
    /// Fails if its child still runs after so many milliseconds, unless that is 0.
    Timeout(u32),
    /// Fails for so many milliseconds after its child has succeeded.
    Cooldown(u32),
    /// Lets its child finish once; then skips, or repeats the result.
    RunOnce { then_skip: bool },
    /// Starts its child only if the test holds.
    Precondition { test: u32, otherwise: Status },
    /// Succeeds after so many milliseconds.
    Sleep(u32),
    /// Runs code, and succeeds.
    Script(u32),
    /// Succeeds if the code gives truth.
    Condition(u32),
    /// Gives this status.
    Constant(Status),
    /// A condition or action, by its number among the leaves. One that `waits` needs no ticks while it
    /// runs, until the agent is [woken](super::Minds::wake).
    Leaf { number: u32, waits: bool },
    /// Takes over from the later children of its parent `when` a test holds, for as long as `stays` does.
    Layer { when: u32, stays: u32 },
    /// Runs one of its states, at first the child with the `initial` index or, with `history`, the last one.
    Machine { initial: u32, history: bool },
    /// Has transitions, actions for its entry and exit, and at most one other child. It `polls` if a transition
    /// needs a check on every tick. With an `ending`, it ends its machine when that child ends.
    State { polls: bool, ending: Option<Status> },
    /// Ticks its children once when its state is entered.
    Entry,
    /// Likewise when it is left.
    Exit,
    /// Keeps the result of its child for the transitions after it.
    Trigger,
    /// One of [`Parts::transitions`]. Any child is a further condition.
    Transition(u32),
    /// One of [`Parts::planners`], with so many counters.
    Planner { number: u32, counters: u32 },
    /// One of [`Parts::rule_sets`].
    Rules(u32),
    /// Adds the facts of one of [`Parts::patterns`] to the working memory.
    Assert(u32),
    /// Removes those that match them.
    Retract(u32),
    /// Succeeds if they all match, and binds their variables.
    Match(u32),
    /// One of [`Parts::learners`].
    Learner(u32),
}

/// What nodes need that is too large for a [`Kind`].
#[derive(Debug, Default)]
#[expect(missing_docs, reason = "the kinds describe them")]
pub struct Parts {
    pub transitions: Vec<Transition>,
    pub planners: Vec<Planner>,
    pub rule_sets: Vec<RuleSet>,
    pub patterns: Vec<Vec<Pattern>>,
    pub learners: Vec<Learner>,
    /// The facts that each agent's working memory has room for.
    pub facts: usize,
}

/// The numbers of the codes that run before and after a node.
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
    pub(super) kind: Kind,
    /// The root is its own parent.
    pub(super) parent: u32,
    /// One past the last node below this one, which is where its next sibling is.
    pub(super) end: u32,
    /// The first of the masks that it has for itself, and of those for its parent's use.
    pub(super) own: u32,
    pub(super) lent: u32,
    /// Its first column of counters.
    pub(super) counter: u32,
    pub(super) has_hooks: bool,
    /// Whether an agent that waits here must still be ticked, because something above is checked anew.
    pub(super) is_polled: bool,
    /// Whether a node below may keep state though it is not running.
    pub(super) has_lingerers: bool,
}

impl Kind {
    /// Whether its own mask outlasts a skip of its child, until a node above it ends.
    pub(super) fn lingers(self) -> bool {
        matches!(
            self,
            Self::Repeat { .. } | Self::Delay(_) | Self::Timeout(_) | Self::Precondition { .. }
        )
    }

    pub(super) fn is_decorator(self) -> bool {
        self.lingers()
            || matches!(
                self,
                Self::Through
                    | Self::Inverter
                    | Self::Force { .. }
                    | Self::KeepRunning
                    | Self::Cooldown(_)
                    | Self::RunOnce { .. }
            )
    }

    /// The masks that it needs for itself, and in each child.
    pub(super) fn masks(self) -> (u32, u32) {
        match self {
            Self::Sequence { .. } | Self::Cooldown(_) => (1, 0),
            Self::Yielding { .. } => (1, 1),
            Self::Parallel { .. } | Self::ParallelAll { .. } => (0, 2),
            Self::RunOnce { .. } => (2, 0),
            Self::Machine { .. } => (2, 1),
            Self::Trigger | Self::Rules(_) => (1, 0),
            _ => (self.lingers().into(), 0),
        }
    }

    /// The counters that it needs for itself.
    fn counters(self) -> u32 {
        match self {
            Self::Delay(_)
            | Self::Timeout(_)
            | Self::Cooldown(_)
            | Self::Sleep(_)
            | Self::Repeat { .. }
            | Self::Transition(_) => 1,
            Self::Planner { counters, .. } => counters,
            Self::Learner(_) => Learner::COUNTERS,
            _ => 0,
        }
    }
}

/// Nodes in depth-first order, so that a subtree is a range.
#[derive(Debug, Default)]
pub struct Tree {
    /// What its larger nodes refer to.
    pub parts: Parts,
    pub(super) nodes: Vec<Node>,
    pub(super) hooks: Vec<Hooks>,
    pub(super) codes: Vec<Code>,
    /// Besides those that say where agents run and which are dormant.
    masks: u32,
    /// Besides the one for when to wake.
    counters: u32,
    registers: usize,
    /// Whether an agent can ever be dormant.
    pub(super) has_waits: bool,
}

impl Tree {
    /// Adds code for nodes to name, and returns its number.
    pub fn add_code(&mut self, code: Code) -> u32 {
        self.registers = self.registers.max(code.registers());
        self.codes.push(code);
        self.codes.len() as u32 - 1
    }

    /// One of its codes.
    pub fn code(&self, number: u32) -> &Code {
        &self.codes[number as usize]
    }

    /// Appends a node and returns its index. Nodes must come in depth-first order, and the first,
    /// the root, names 0 as its parent.
    pub fn push(&mut self, kind: Kind, hooks: Hooks, parent: u32) -> u32 {
        let (index, above) = (self.nodes.len() as u32, self.nodes.get(parent as usize).copied());
        let is_rechecked = above.is_some_and(|above| {
            above.is_polled
                || match above.kind {
                    Kind::Reactive { .. } | Kind::WhileDoElse => index != parent + 1,
                    Kind::State { polls, .. } => polls,
                    kind => matches!(
                        kind,
                        Kind::Switch(_)
                            | Kind::Utility(_)
                            | Kind::Layer { .. }
                            | Kind::Planner { .. }
                            | Kind::Learner(_)
                    ),
                }
        });
        let (own, lent) = (self.masks, self.masks + kind.masks().0);
        self.masks = lent + above.map_or(0, |above| above.kind.masks().1);
        let node = Node {
            kind,
            parent,
            end: index + 1,
            own,
            lent,
            counter: self.counters + 1,
            has_hooks: hooks != Hooks::default(),
            is_polled: is_rechecked || hooks.only_while.is_some(),
            has_lingerers: false,
        };
        let is_scored = above.is_some_and(|above| {
            matches!(above.kind, Kind::Utility(_) | Kind::Random(_) | Kind::Learner(_))
        });
        // The score comes last, so that a node's own counter is always its first.
        self.counters += kind.counters() + u32::from(is_scored);
        self.has_waits |= !node.is_polled
            && matches!(
                kind,
                Kind::State { polls: false, .. }
                    | Kind::Delay(_)
                    | Kind::Sleep(_)
                    | Kind::Leaf { waits: true, .. }
            );
        self.nodes.push(node);
        self.hooks.push(hooks);
        let mut ancestor = index as usize;
        while ancestor != 0 {
            ancestor = self.nodes[ancestor].parent as usize;
            self.nodes[ancestor].end = index + 1;
            self.nodes[ancestor].has_lingerers |= kind.lingers();
        }
        index
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The columns of scratch that its codes need.
    pub fn registers(&self) -> usize {
        self.registers
    }

    /// A block's masks: who is dormant, who runs each node, and then the nodes' own.
    pub(super) fn mask_count(&self) -> usize {
        1 + self.nodes.len() + self.masks as usize
    }

    /// A block's columns of counters: when to wake, the nodes' own, and then the working memory.
    pub(super) fn counter_count(&self) -> usize {
        self.first_fact_counter() + super::facts::words(self.parts.facts)
    }

    pub(super) fn first_fact_counter(&self) -> usize {
        1 + self.counters as usize
    }

    /// The column for the score of a child of a node that chooses.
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
