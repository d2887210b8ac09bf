//! Q-learning over the children of a node, with one table for a whole crowd.

use std::hash::{Hash, Hasher};

use super::evaluate::Evaluator;
use super::selectors::filter_lanes;
use super::{BLOCK, NodeKind, StatusMasks, TreeHost};
use crate::math::set_bits;

/// A learner's counters. The first is its timer. Then come its last choice plus one, and the state, the total
/// reward and the step at that choice.
pub(super) const CHOICE: usize = 1;
pub(super) const STATE: usize = 2;
pub(super) const TOTAL: usize = 3;
pub(super) const SINCE: usize = 4;

/// A node that tries its children in the order of their Q-values.
#[derive(Debug)]
pub struct Learner {
    /// The index of its [`QTable`], which it shares with other calls of its subtree.
    pub q_table: u32,
    /// The bytecode indices of the conditions that make up the state, from its lowest bit.
    pub observations: Vec<u32>,
    /// The bytecode index of a running total, whose growth is the reward.
    pub reward: u32,
    /// The bytecode index of the most milliseconds between two choices.
    pub interval: u32,
    /// The fraction of choices that are made at random.
    pub exploration: f32,
}

impl Learner {
    pub(super) const COUNTERS: u32 = 5;
}

/// One transition to learn from: a choice and what came of it.
#[derive(Clone, Copy, Debug)]
pub struct Experience {
    state: u32,
    action: u32,
    reward: f32,
    seconds: f32,
    /// The next state, or `None` at the end of the agent's life.
    next: Option<u32>,
}

/// The learnt value of each action in each state.
#[derive(Clone, Debug)]
pub struct QTable {
    actions: usize,
    /// The factor by which a reward is discounted for each second of delay.
    discount: f32,
    /// Each value, with the number of its updates.
    pub entries: Vec<(f32, u32)>,
    /// A baseline that is added to all entries, with the number of all updates. Without it the values would
    /// rise for a long time, each as fast as it is tried, which says nothing about which is best.
    pub baseline: (f32, u32),
}

impl QTable {
    /// A table in which nothing has been tried.
    pub fn new(observations: usize, actions: usize, discount: f32) -> Self {
        Self {
            actions,
            discount,
            entries: vec![(0.0, 0); actions << observations],
            baseline: (0.0, 0),
        }
    }

    fn row(&self, state: usize) -> &[(f32, u32)] {
        &self.entries[state * self.actions..][..self.actions]
    }

    /// An action's value minus the baseline, or `None` if it has never been tried in this state.
    pub fn value(&self, state: usize, action: usize) -> Option<f32> {
        Some(self.row(state)[action]).filter(|entry| entry.1 > 0).map(|entry| entry.0)
    }

    /// How often any action has been tried in each state.
    pub fn visits(&self) -> impl Iterator<Item = u64> {
        self.entries
            .chunks(self.actions)
            .map(|row| row.iter().map(|entry| u64::from(entry.1)).sum())
    }

    /// Moves one value toward the target that an experience gives, with a decaying learning rate.
    pub fn update(&mut self, Experience { state, action, reward, seconds, next }: Experience) {
        let best = |next: u32| {
            (0..self.actions)
                .filter_map(|action| self.value(next as usize, action))
                .reduce(f32::max)
        };
        let next_value = next.map_or(0.0, |next| self.baseline.0 + best(next).unwrap_or(0.0));
        let entry = &mut self.entries[state as usize * self.actions + action as usize];
        let td_error =
            reward + libm::powf(self.discount, seconds) * next_value - (self.baseline.0 + entry.0);
        let step = |(value, count): (f32, u32), [head_start, decay]: [f32; 2]| {
            let value = value + td_error * libm::powf(count as f32 + head_start, -decay);
            (value.clamp(-1e30, 1e30), count.saturating_add(1))
        };
        (*entry, self.baseline) = (step(*entry, [1.0, 0.7]), step(self.baseline, [100.0, 0.5]));
    }
}

impl Hash for QTable {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.entries
            .iter()
            .chain([&self.baseline])
            .for_each(|(value, count)| (value.to_bits(), count).hash(hasher));
    }
}

impl<L: TreeHost> Evaluator<'_, L> {
    #[inline(never)]
    pub(super) fn learner(&mut self, node: usize, agents: u64, number: u32) -> StatusMasks {
        let (tree, first, mut states) =
            (self.tree, self.tree.nodes[node].counter as usize, [0; BLOCK]);
        let learner = &tree.tables.learners[number as usize];
        for (bit, &code) in learner.observations.iter().enumerate() {
            set_bits(self.test(code, agents)).for_each(|lane| states[lane] |= 1 << bit);
        }
        let deciding = agents & !self.running[node]
            | self.expired(node, agents)
            | filter_lanes(agents, |lane| states[lane] != self.counters[first + STATE][lane]);
        self.report_experiences(node, deciding, learner, Some(&states));
        self.set_timer(node, learner.interval, deciding);
        let count = tree.children(node).count();
        for lane in set_bits(deciding) {
            let explored = (self.host.answer(lane, super::Ask::Random)[0] < learner.exploration)
                .then(|| (self.host.answer(lane, super::Ask::Random)[0] * count as f32) as usize);
            let values = self.host.q_table(learner.q_table);
            // An action that has never been tried comes first.
            let score = |action: usize| {
                values
                    .value(states[lane] as usize, action)
                    .filter(|_| explored != Some(action))
                    .unwrap_or(f32::INFINITY)
            };
            let mut ranked: smallvec::SmallVec<[_; 8]> = tree.children(node).enumerate().collect();
            ranked.sort_by(|a, b| score(b.0).total_cmp(&score(a.0)));
            (self.counters[first + CHOICE][lane], self.counters[first + STATE][lane]) =
                (ranked[0].0 as u32 + 1, states[lane]);
            ranked.into_iter().enumerate().for_each(|(order, (_, child))| {
                self.set_score(child, lane, (count - order) as f32)
            });
        }
        self.try_by_score(node, agents)
    }

    /// Reports the experience of the last choice of `agents`, which are now in the `next` states.
    fn report_experiences(
        &mut self,
        node: usize,
        agents: u64,
        learner: &Learner,
        next: Option<&[u32; BLOCK]>,
    ) {
        let (totals, clock) = (*self.run(learner.reward, agents), self.clock);
        let counters = &mut self.counters[self.tree.nodes[node].counter as usize..];
        for lane in set_bits(agents) {
            let before = f32::from_bits(std::mem::replace(
                &mut counters[TOTAL][lane],
                totals[lane].to_bits(),
            ));
            let seconds =
                clock.now.wrapping_sub(std::mem::replace(&mut counters[SINCE][lane], clock.now))
                    as f32
                    * clock.dt;
            if let Some(action) = std::mem::take(&mut counters[CHOICE][lane]).checked_sub(1) {
                let experience = Experience {
                    state: counters[STATE][lane],
                    action,
                    reward: totals[lane] - before,
                    seconds,
                    next: next.map(|next| next[lane]),
                };
                self.host.learn(learner.q_table, experience);
            }
        }
    }

    pub(super) fn end_episodes(&mut self, agents: u64) {
        let tree = self.tree;
        for (index, node) in
            tree.nodes.iter().enumerate().take_while(|_| !tree.tables.learners.is_empty())
        {
            if let NodeKind::Learner(number) = node.kind {
                self.report_experiences(
                    index,
                    agents,
                    &tree.tables.learners[number as usize],
                    None,
                );
            }
        }
    }
}
