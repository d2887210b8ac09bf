//! What each mask and counter of a node means, for code that reads or writes [`TreeStates`] agent by agent.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::planner::{HASHES, mix_hash};
use super::{Domain, NodeKind, Tree, TreeStates, learner, planner};

/// What it means for an agent to be in one of a node's masks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeFlag {
    /// The node has started, and has neither ended nor been halted.
    Running,
    /// A sequence has got past a child that was not skipped, or a rule system has fired a rule.
    Advanced,
    /// A decorator has started its timer or its count, or has passed its test.
    Armed,
    /// A `RunOnce` has had its run.
    Spent,
    /// That run succeeded.
    SpentWithSuccess,
    /// A transition has chosen the state that this machine will start in.
    EntryChosen,
    /// The node is the child at which its sequence goes on, or the state that its machine is in or was last in.
    Current,
    /// The node is a child of a parallel, and has succeeded in the parallel's present run.
    Succeeded,
    /// Likewise, but it has failed.
    Failed,
}

/// The indices of the counters that a node keeps from one tick to the next.
#[derive(Clone, Debug, Default)]
pub struct NodeCounters {
    /// The step in which its timer runs out. It may wrap.
    pub timer: Option<usize>,
    /// The cycles that a repeat has left.
    pub repeats_left: Option<usize>,
    /// The cycle that a repeat is in, from 1, if its count comes from a key; else 0. For a loop, the number of
    /// listed items that it has taken.
    pub cycle: Option<usize>,
    /// A planner's.
    pub plan: Option<PlanCounters>,
    /// A learner's.
    pub choice: Option<ChoiceCounters>,
    /// The bits of the score that a learner has given this child.
    pub preference: Option<usize>,
}

/// The counters of a planner's node.
#[derive(Clone, Debug)]
pub struct PlanCounters {
    /// The number of the plan's steps.
    pub length: usize,
    /// The number of those that are done.
    pub cursor: usize,
    /// Two hashes of what the planner last saw of the world, by which it notices a change.
    pub hashes: [usize; 2],
    /// The steps, each of which is below `actions`.
    pub steps: Range<usize>,
    /// The number of the planner's children.
    pub actions: usize,
    effect_columns: Vec<usize>,
}

impl PlanCounters {
    /// The counter with what a blackboard column held when the plan was made, if the planner's effects write it.
    pub fn kept(&self, column: usize) -> Option<usize> {
        self.effect_columns
            .iter()
            .position(|&own| own == column)
            .map(|index| self.steps.end + index)
    }
}

/// The counters with a learner's last choice.
#[derive(Clone, Copy, Debug)]
pub struct ChoiceCounters {
    /// The index of the child plus one; 0 for none.
    pub child: usize,
    /// The state that the choice was made in.
    pub state: usize,
    /// The bits of the total reward then.
    pub reward: usize,
    /// The step then. It may wrap.
    pub tick: usize,
    /// The number of children.
    pub child_count: usize,
    /// The number of states.
    pub state_count: usize,
}

impl Tree {
    /// What a node does.
    pub fn kind(&self, node: usize) -> NodeKind {
        self.nodes[node].kind
    }

    fn parent_kind(&self, node: usize) -> Option<NodeKind> {
        (node != 0).then(|| self.kind(self.nodes[node].parent as usize))
    }

    /// The index of each mask that a node keeps from one tick to the next, and its meaning.
    pub fn flag_masks(&self, node: usize) -> impl Iterator<Item = (NodeFlag, usize)> + use<> {
        use NodeFlag::*;
        let own: &[_] = match self.kind(node) {
            NodeKind::Sequence { .. }
            | NodeKind::TryCatch { .. }
            | NodeKind::Yielding { .. }
            | NodeKind::Rules(_) => &[(Advanced, 0)],
            NodeKind::RunOnce { .. } => &[(Spent, 0), (SpentWithSuccess, 1)],
            NodeKind::Machine { .. } => &[(EntryChosen, 1)],
            NodeKind::Cooldown(_) => &[(Armed, 0)],
            kind if kind.has_lingering_state() => &[(Armed, 0)],
            _ => &[],
        };
        let for_parent: &[_] = match self.parent_kind(node) {
            Some(NodeKind::Yielding { .. } | NodeKind::Machine { .. }) => &[(Current, 0)],
            Some(NodeKind::Parallel { .. } | NodeKind::ParallelAll { .. }) => {
                &[(Succeeded, 0), (Failed, 1)]
            }
            _ => &[],
        };
        // The mask of the dormant agents and those of who runs each node come first.
        let (first, own_mask, parent_mask) =
            (1 + self.nodes.len(), self.nodes[node].own_mask, self.nodes[node].parent_mask);
        let from = |start: u32| {
            move |&(flag, offset): &(_, usize)| (flag, first + start as usize + offset)
        };
        let running = [(Running, 1 + node)].into_iter();
        running
            .chain(own.iter().map(from(own_mask)))
            .chain(for_parent.iter().map(from(parent_mask)))
    }

    /// The counters of a node.
    pub fn node_counters(&self, node: usize) -> NodeCounters {
        let (first, mut counters) = (self.nodes[node].counter as usize, NodeCounters::default());
        match self.kind(node) {
            NodeKind::Delay(_)
            | NodeKind::Timeout(_)
            | NodeKind::Cooldown(_)
            | NodeKind::Sleep(_)
            | NodeKind::Transition(_) => counters.timer = Some(first),
            NodeKind::Repeat { .. } => {
                (counters.repeats_left, counters.cycle) = (Some(first), Some(first + 1))
            }
            NodeKind::Loop { .. } => counters.cycle = Some(first),
            NodeKind::Planner { number, .. } => {
                let own = &self.tables.planners[number as usize];
                counters.plan = Some(PlanCounters {
                    length: first + planner::LENGTH,
                    cursor: first + planner::CURSOR,
                    hashes: [first + HASHES, first + HASHES + 1],
                    steps: first + planner::STEPS..first + own.first_domain_counter(),
                    actions: own.steps.len(),
                    effect_columns: match &own.domain {
                        Domain::Htn(htn) => htn.effect_columns.clone(),
                        Domain::Goap(_) => Vec::new(),
                    },
                });
            }
            NodeKind::Learner(number) => {
                counters.timer = Some(first);
                counters.choice = Some(ChoiceCounters {
                    child: first + learner::CHOICE,
                    state: first + learner::STATE,
                    reward: first + learner::TOTAL,
                    tick: first + learner::SINCE,
                    child_count: self.children(node).count(),
                    state_count: 1 << self.tables.learners[number as usize].observations.len(),
                });
            }
            _ => {}
        }
        let is_ranked = matches!(self.parent_kind(node), Some(NodeKind::Learner(_)));
        counters.preference = is_ranked.then(|| self.score_counter(node));
        counters
    }
}

/// How one [`TreeStates`] differs from another of the same tree and number of agents.
#[derive(Serialize, Deserialize)]
pub struct StateDifference {
    /// Of the words that it applies to.
    checksum: u32,
    /// For masks, counters and columns: each word that differs, as the number of equal words before it and its XOR.
    changes: [Vec<(u32, u32)>; 3],
}

impl TreeStates {
    /// What turns `base` into these states.
    pub fn difference_from(&self, base: &Self) -> StateDifference {
        let changes = [0, 1, 2].map(|part| {
            let xors =
                self.words()[part].iter().zip(base.words()[part]).map(|(new, old)| new ^ old);
            let mut next = 0;
            let change =
                |(index, xor)| ((index - std::mem::replace(&mut next, index + 1)) as u32, xor);
            xors.enumerate().filter(|&(_, xor)| xor != 0).map(change).collect()
        });
        StateDifference { checksum: base.checksum(), changes }
    }

    /// `None` if these states are not the base that the difference was taken from.
    pub fn apply_difference(&mut self, difference: &StateDifference) -> Option<()> {
        (self.checksum() == difference.checksum).then_some(())?;
        for (words, changes) in self.words_mut().into_iter().zip(&difference.changes) {
            let mut words = words.iter_mut();
            for &(equal, xor) in changes {
                *words.nth(equal as usize)? ^= xor;
            }
        }
        Some(())
    }

    fn checksum(&self) -> u32 {
        let add = |sum, words: &[u32]| {
            words.iter().copied().fold(mix_hash(sum, words.len() as u32), mix_hash)
        };
        self.words().into_iter().fold(0, add)
    }
}
