//! The nodes that choose one of their children: by a condition, a value, chance or utility scores.

use super::evaluate::Evaluator;
use super::{BLOCK, StatusMasks, TreeHost};
use crate::math::set_bits;

/// The score of a child that is not to be tried, or has already failed.
const EXCLUDED: f32 = 0.0;

impl<L: TreeHost> Evaluator<'_, L> {
    /// Ticks an if-then-else, which `rechecks` its condition if it is a while-do-else. A skipped condition
    /// picks no branch, and the node fails.
    pub(super) fn branch(&mut self, node: usize, agents: u64, rechecks: bool) -> StatusMasks {
        let branches = self.tree.children(node).skip(1);
        let committed = match rechecks {
            true => 0,
            false => branches.clone().fold(0, |all, branch| all | agents & self.running[branch]),
        };
        let test = self.tick(node + 1, agents & !committed);
        let mut result = StatusMasks { failure: test.skipped, ..StatusMasks::default() };
        if branches.clone().nth(1).is_none() {
            result.failure |= test.failure;
        }
        let choices = branches.zip([test.success, test.failure]);
        for (branch, chosen) in choices.clone() {
            self.halt(branch, test.ended() & !chosen);
        }
        for (branch, chosen) in choices {
            result |= self.tick(branch, chosen | committed & self.running[branch]);
        }
        result
    }

    #[inline(never)]
    pub(super) fn switch(&mut self, node: usize, agents: u64, code: u32) -> StatusMasks {
        let choices = *self.run(code, agents);
        let children = self.tree.children(node).enumerate().map(|(index, child)| {
            (child, filter_lanes(agents, |lane| choices[lane] == index as f32))
        });
        for (child, chosen) in children.clone() {
            self.halt(child, agents & !chosen);
        }
        let mut result = StatusMasks::default();
        children.for_each(|(child, chosen)| result |= self.tick(child, chosen));
        result
    }

    /// Stores each child's score for `agents`. A score that is not above 0 becomes [`EXCLUDED`].
    fn store_scores(&mut self, node: usize, agents: u64, first_code: u32) {
        for (child, code) in self.tree.children(node).zip(first_code..) {
            let scores = *self.run(code, agents);
            for lane in set_bits(agents) {
                let score = if scores[lane] > 0.0 { scores[lane] } else { EXCLUDED };
                self.set_score(child, lane, score);
            }
        }
    }

    fn score_of(&self, child: usize, lane: usize) -> f32 {
        f32::from_bits(self.counters[self.tree.score_counter(child)][lane])
    }

    pub(super) fn set_score(&mut self, child: usize, lane: usize, score: f32) {
        self.counters[self.tree.score_counter(child)][lane] = score.to_bits();
    }

    #[inline(never)]
    pub(super) fn random(&mut self, node: usize, agents: u64, first_code: u32) -> StatusMasks {
        let (fresh, mut choices) = (agents & !self.running[node], [None; BLOCK]);
        if fresh != 0 {
            self.store_scores(node, fresh, first_code);
        }
        for lane in set_bits(fresh) {
            let total: f32 = self.tree.children(node).map(|child| self.score_of(child, lane)).sum();
            let mut left = total * self.host.answer(lane, super::Ask::Random)[0];
            for child in self.tree.children(node) {
                let weight = self.score_of(child, lane);
                if weight > 0.0 && left >= 0.0 {
                    (choices[lane], left) = (Some(child), left - weight);
                }
            }
        }
        let failure = filter_lanes(fresh, |lane| choices[lane].is_none());
        let mut result = StatusMasks { failure, ..StatusMasks::default() };
        for child in self.tree.children(node) {
            let chosen = filter_lanes(fresh, |lane| choices[lane] == Some(child));
            result |= self.tick(child, chosen | agents & self.running[child]);
        }
        result
    }

    #[inline(never)]
    pub(super) fn utility(&mut self, node: usize, agents: u64, bonus_code: u32) -> StatusMasks {
        self.store_scores(node, agents, bonus_code + 1);
        let bonuses = *self.run(bonus_code, agents);
        for child in self.tree.children(node) {
            for lane in set_bits(agents & self.running[child]) {
                let score = self.score_of(child, lane);
                self.set_score(
                    child,
                    lane,
                    if score > 0.0 { score + bonuses[lane] } else { EXCLUDED },
                );
            }
        }
        self.try_by_score(node, agents)
    }

    /// Ticks children from the highest score down, until one does not fail.
    pub(super) fn try_by_score(&mut self, node: usize, agents: u64) -> StatusMasks {
        let (mut result, mut undecided) = (StatusMasks::default(), agents);
        while undecided != 0 {
            let mut best = [(EXCLUDED, None); BLOCK];
            for child in self.tree.children(node) {
                for lane in set_bits(undecided) {
                    if self.score_of(child, lane) > best[lane].0 {
                        best[lane] = (self.score_of(child, lane), Some(child));
                    }
                }
            }
            result.failure |= filter_lanes(undecided, |lane| best[lane].1.is_none());
            let trying = std::mem::take(&mut undecided);
            for child in self.tree.children(node) {
                let chosen = filter_lanes(trying, |lane| best[lane].1 == Some(child));
                let ended = self.tick(child, chosen);
                let refused = ended.failure | ended.skipped;
                set_bits(refused).for_each(|lane| self.set_score(child, lane, EXCLUDED));
                self.halt_children_except(node, child, chosen & !refused);
                self.reset_lingering(child, child, ended.skipped);
                (result.success, undecided) = (result.success | ended.success, undecided | refused);
            }
        }
        self.halt_children_except(node, node, result.failure);
        result
    }
}

/// The lanes of `agents` that pass `predicate`.
#[inline]
pub(super) fn filter_lanes(agents: u64, mut predicate: impl FnMut(usize) -> bool) -> u64 {
    set_bits(agents).fold(0, |mask, lane| mask | u64::from(predicate(lane)) << lane)
}
