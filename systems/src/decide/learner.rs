//! Q-learning over the children of a node, with one table for a whole crowd.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::choosers::lanes_with;
use super::evaluate::Pass;
use super::{BLOCK, Kind, Leaves, Verdict};
use crate::math::set_bits;

/// A learner's counters: when to choose again, its last choice (from 1), and the state, the reward's total and the
/// step at that time.
const CHOICE: usize = 1;
const STATE: usize = 2;
const TOTAL: usize = 3;
const SINCE: usize = 4;

/// A node that tries its children by their learnt values. Each `u32` but the first is a code.
#[derive(Debug)]
pub struct Learner {
    /// The number of its [`Values`], which it shares with other calls of its subtree.
    pub values: u32,
    /// The conditions whose truths make up the state, from its lowest bit.
    pub observations: Vec<u32>,
    /// A total, whose growth is the reward.
    pub reward: u32,
    /// The most milliseconds between two choices.
    pub patience: u32,
    /// The share of choices that are made at random.
    pub exploration: f32,
}

impl Learner {
    pub(super) const COUNTERS: u32 = 5;
}

/// What came of one choice.
#[derive(Clone, Copy, Debug)]
pub struct Experience {
    state: u32,
    action: u32,
    reward: f32,
    seconds: f32,
    /// `None` at the end of the agent's life.
    next: Option<u32>,
}

/// What each action is worth in each state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Values {
    actions: usize,
    /// The share of a reward that is left if it comes a second later.
    discount: f32,
    /// Each with the number of its updates.
    entries: Vec<(f32, u32)>,
    /// Added to all entries, with the number of all updates. Without it the values would rise for long, each as fast
    /// as it is tried, which says nothing of which is best.
    base: (f32, u32),
}

impl Values {
    /// All unknown.
    pub fn new(observations: usize, actions: usize, discount: f32) -> Self {
        Self { actions, discount, entries: vec![(0.0, 0); actions << observations], base: (0.0, 0) }
    }

    fn row(&self, state: usize) -> &[(f32, u32)] {
        &self.entries[state * self.actions..][..self.actions]
    }

    /// Less a constant; `None` if it has never been tried there.
    pub fn value(&self, state: usize, action: usize) -> Option<f32> {
        Some(self.row(state)[action]).filter(|entry| entry.1 > 0).map(|entry| entry.0)
    }

    /// How often any action has been tried in each state.
    pub fn visits(&self) -> impl Iterator<Item = u64> {
        self.entries
            .chunks(self.actions)
            .map(|row| row.iter().map(|entry| u64::from(entry.1)).sum())
    }

    /// Moves one value toward what an experience suggests, by less and less.
    pub fn update(&mut self, Experience { state, action, reward, seconds, next }: Experience) {
        let best = |next: u32| {
            (0..self.actions)
                .filter_map(|action| self.value(next as usize, action))
                .reduce(f32::max)
        };
        let later = next.map_or(0.0, |next| self.base.0 + best(next).unwrap_or(0.0));
        let entry = &mut self.entries[state as usize * self.actions + action as usize];
        let surprise =
            reward + libm::powf(self.discount, seconds) * later - (self.base.0 + entry.0);
        let nudge = |(value, count): (f32, u32), [head_start, decay]: [f32; 2]| {
            let value = value + surprise * libm::powf(count as f32 + head_start, -decay);
            (value.clamp(-1e30, 1e30), count.saturating_add(1))
        };
        (*entry, self.base) = (nudge(*entry, [1.0, 0.7]), nudge(self.base, [100.0, 0.5]));
    }
}

impl Hash for Values {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.entries
            .iter()
            .chain([&self.base])
            .for_each(|(value, count)| (value.to_bits(), count).hash(hasher));
    }
}

impl<L: Leaves> Pass<'_, L> {
    #[inline(never)]
    pub(super) fn learner(&mut self, node: usize, agents: u64, number: u32) -> Verdict {
        let (tree, first, mut states) =
            (self.tree, self.tree.nodes[node].counter as usize, [0; BLOCK]);
        let learner = &tree.parts.learners[number as usize];
        for (bit, &code) in learner.observations.iter().enumerate() {
            set_bits(self.test(code, agents)).for_each(|lane| states[lane] |= 1 << bit);
        }
        let choosing = agents & !self.running[node]
            | self.expired(node, agents)
            | lanes_with(agents, |lane| states[lane] != self.counters[first + STATE][lane]);
        self.settle_up(node, choosing, learner, Some(&states));
        self.set_timer(node, learner.patience, choosing);
        let count = tree.children(node).count();
        for lane in set_bits(choosing) {
            let explored = (self.leaves.draw(lane) < learner.exploration)
                .then(|| (self.leaves.draw(lane) * count as f32) as usize);
            let values = self.leaves.values(learner.values);
            // What has never been tried comes first.
            let merit = |action: usize| {
                values
                    .value(states[lane] as usize, action)
                    .filter(|_| explored != Some(action))
                    .unwrap_or(f32::INFINITY)
            };
            let mut ranked: smallvec::SmallVec<[_; 8]> = tree.children(node).enumerate().collect();
            ranked.sort_by(|a, b| merit(b.0).total_cmp(&merit(a.0)));
            (self.counters[first + CHOICE][lane], self.counters[first + STATE][lane]) =
                (ranked[0].0 as u32 + 1, states[lane]);
            ranked.into_iter().enumerate().for_each(|(place, (_, child))| {
                self.set_score(child, lane, (count - place) as f32)
            });
        }
        self.try_by_score(node, agents)
    }

    /// Passes on what has come of the last choice of `agents`, who are now in the `next` states.
    fn settle_up(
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
                self.leaves.learn(learner.values, experience);
            }
        }
    }

    pub(super) fn end_episodes(&mut self, agents: u64) {
        let tree = self.tree;
        for (index, node) in
            tree.nodes.iter().enumerate().take_while(|_| !tree.parts.learners.is_empty())
        {
            if let Kind::Learner(number) = node.kind {
                self.settle_up(index, agents, &tree.parts.learners[number as usize], None);
            }
        }
    }
}
