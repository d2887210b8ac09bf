//! The nodes that choose one of their children: by a condition, a value, chance or scores.

use super::evaluate::Pass;
use super::{BLOCK, Leaves, Verdict};
use crate::math::set_bits;

/// The score of a child that is not to be tried, or not again.
const SPENT: f32 = 0.0;

impl<L: Leaves> Pass<'_, L> {
    /// A condition that is skipped picks no branch, which is a failure.
    pub(super) fn branch(&mut self, node: usize, agents: u64, rechecks: bool) -> Verdict {
        let branches = self.tree.children(node).skip(1);
        let committed = match rechecks {
            true => 0,
            false => branches.clone().fold(0, |all, branch| all | agents & self.running[branch]),
        };
        let test = self.tick(node + 1, agents & !committed);
        let mut verdict = Verdict { failure: test.skipped, ..Verdict::default() };
        if branches.clone().nth(1).is_none() {
            verdict.failure |= test.failure;
        }
        let choices = branches.zip([test.success, test.failure]);
        for (branch, chosen) in choices.clone() {
            self.halt(branch, test.ended() & !chosen);
        }
        for (branch, chosen) in choices {
            verdict |= self.tick(branch, chosen | committed & self.running[branch]);
        }
        verdict
    }

    #[inline(never)]
    pub(super) fn switch(&mut self, node: usize, agents: u64, code: u32) -> Verdict {
        let choices = *self.run(code, agents);
        let children = self.tree.children(node).enumerate().map(|(index, child)| {
            (child, lanes_with(agents, |lane| choices[lane] == index as f32))
        });
        for (child, chosen) in children.clone() {
            self.halt(child, agents & !chosen);
        }
        let mut verdict = Verdict::default();
        children.for_each(|(child, chosen)| verdict |= self.tick(child, chosen));
        verdict
    }

    /// Keeps each child's score for `agents`, as [`SPENT`] unless it is above 0.
    fn score(&mut self, node: usize, agents: u64, first_code: u32) {
        for (child, code) in self.tree.children(node).zip(first_code..) {
            let scores = *self.run(code, agents);
            for lane in set_bits(agents) {
                let score = if scores[lane] > 0.0 { scores[lane] } else { SPENT };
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
    pub(super) fn random(&mut self, node: usize, agents: u64, first_code: u32) -> Verdict {
        let (fresh, mut choices) = (agents & !self.running[node], [None; BLOCK]);
        if fresh != 0 {
            self.score(node, fresh, first_code);
        }
        for lane in set_bits(fresh) {
            let total: f32 = self.tree.children(node).map(|child| self.score_of(child, lane)).sum();
            let mut left = total * self.leaves.draw(lane);
            for child in self.tree.children(node) {
                let weight = self.score_of(child, lane);
                if weight > 0.0 && left >= 0.0 {
                    (choices[lane], left) = (Some(child), left - weight);
                }
            }
        }
        let failure = lanes_with(fresh, |lane| choices[lane].is_none());
        let mut verdict = Verdict { failure, ..Verdict::default() };
        for child in self.tree.children(node) {
            let chosen = lanes_with(fresh, |lane| choices[lane] == Some(child));
            verdict |= self.tick(child, chosen | agents & self.running[child]);
        }
        verdict
    }

    #[inline(never)]
    pub(super) fn utility(&mut self, node: usize, agents: u64, bonus_code: u32) -> Verdict {
        self.score(node, agents, bonus_code + 1);
        let bonuses = *self.run(bonus_code, agents);
        for child in self.tree.children(node) {
            for lane in set_bits(agents & self.running[child]) {
                let score = self.score_of(child, lane);
                self.set_score(
                    child,
                    lane,
                    if score > 0.0 { score + bonuses[lane] } else { SPENT },
                );
            }
        }
        self.try_by_score(node, agents)
    }

    /// Ticks children from the highest score down, until one does not fail.
    pub(super) fn try_by_score(&mut self, node: usize, agents: u64) -> Verdict {
        let (mut verdict, mut undecided) = (Verdict::default(), agents);
        while undecided != 0 {
            let mut best = [(SPENT, None); BLOCK];
            for child in self.tree.children(node) {
                for lane in set_bits(undecided) {
                    if self.score_of(child, lane) > best[lane].0 {
                        best[lane] = (self.score_of(child, lane), Some(child));
                    }
                }
            }
            verdict.failure |= lanes_with(undecided, |lane| best[lane].1.is_none());
            let trying = std::mem::take(&mut undecided);
            for child in self.tree.children(node) {
                let chosen = lanes_with(trying, |lane| best[lane].1 == Some(child));
                let ended = self.tick(child, chosen);
                let refused = ended.failure | ended.skipped;
                set_bits(refused).for_each(|lane| self.set_score(child, lane, SPENT));
                self.halt_children_but(node, child, chosen & !refused);
                self.forget(child, child, ended.skipped);
                (verdict.success, undecided) =
                    (verdict.success | ended.success, undecided | refused);
            }
        }
        self.halt_children_but(node, node, verdict.failure);
        verdict
    }
}

#[inline]
pub(super) fn lanes_with(agents: u64, mut holds: impl FnMut(usize) -> bool) -> u64 {
    set_bits(agents).fold(0, |mask, lane| mask | u64::from(holds(lane)) << lane)
}
