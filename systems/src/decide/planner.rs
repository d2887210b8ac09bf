//! Plan execution, shared by HTN and GOAP. The children of a planner's node are its actions.

use super::evaluate::Evaluator;
use super::selectors::filter_lanes;
use super::{BLOCK, Goap, Htn, StatusMasks, TreeHost};
use crate::math::set_bits;

/// The counters of a planner's node: the plan's length, the index of its current step, two hashes that detect
/// changes, the plan's steps, and then any counters that the domain needs.
pub(super) const LENGTH: usize = 0;
pub(super) const CURSOR: usize = 1;
pub(super) const HASHES: usize = 2;
pub(super) const STEPS: usize = 4;

/// The precondition and effect of one action.
#[derive(Clone, Copy, Debug)]
pub struct PlanStep {
    /// The bytecode index of the condition for the action to start.
    pub test: Option<u32>,
    /// The bytecode index of the script that runs when it has succeeded.
    pub effect: Option<u32>,
}

/// How plans are made.
#[derive(Debug)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Domain {
    Htn(Htn),
    Goap(Goap),
}

/// A node that makes a plan and runs it, and replans if the world changes meanwhile.
#[derive(Debug)]
pub struct Planner {
    /// One step for each child.
    pub steps: Vec<PlanStep>,
    /// How plans are made.
    pub domain: Domain,
    /// The most steps of a plan.
    pub max_steps: usize,
    /// The work that one agent's planning may take.
    pub budget: u32,
}

impl Planner {
    /// The number of counters that its node needs.
    pub fn counters(&self) -> u32 {
        (self.first_domain_counter()
            + if let Domain::Htn(htn) = &self.domain { htn.effect_columns.len() } else { 0 })
            as u32
    }

    pub(super) fn first_domain_counter(&self) -> usize {
        STEPS + self.max_steps
    }
}

impl<L: TreeHost> Evaluator<'_, L> {
    /// Has `agents` follow `plan` from its start.
    pub(super) fn set_plan(&mut self, node: usize, agents: u64, plan: &[u16]) {
        let counters = &mut self.counters[self.tree.nodes[node].counter as usize..];
        for lane in set_bits(agents) {
            (counters[LENGTH][lane], counters[CURSOR][lane]) = (plan.len() as u32, 0);
            counters[STEPS..]
                .iter_mut()
                .zip(plan)
                .for_each(|(column, &step)| column[lane] = step.into());
        }
    }

    /// The `agents` whose whole plan equals `plan`.
    pub(super) fn agents_with_plan(&self, node: usize, agents: u64, plan: &[u16]) -> u64 {
        let counters = &self.counters[self.tree.nodes[node].counter as usize..];
        filter_lanes(agents, |lane| {
            counters[LENGTH][lane] as usize == plan.len()
                && counters[STEPS..]
                    .iter()
                    .zip(plan)
                    .all(|(column, &step)| column[lane] == step.into())
        })
    }

    /// Stores each agent's new hash in one of a node's counters, and returns the agents for which it changed.
    pub(super) fn update_hashes(
        &mut self,
        node: usize,
        counter: usize,
        agents: u64,
        hashes: &[u32; BLOCK],
    ) -> u64 {
        let stored = &mut self.counters[self.tree.nodes[node].counter as usize + counter];
        filter_lanes(agents, |lane| {
            std::mem::replace(&mut stored[lane], hashes[lane]) != hashes[lane]
        })
    }

    #[inline(never)]
    pub(super) fn planner(&mut self, node: usize, agents: u64, number: u32) -> StatusMasks {
        let (tree, first) = (self.tree, self.tree.nodes[node].counter as usize);
        let planner = &tree.tables.planners[number as usize];
        let failure = match &planner.domain {
            Domain::Htn(htn) => self.replan_htn(node, agents, planner, htn),
            Domain::Goap(goap) => self.replan_goap(node, agents, planner, goap),
        };
        let (mut result, mut active, mut advanced) =
            (StatusMasks { failure, ..StatusMasks::default() }, agents & !failure, 0);
        self.halt_children_except(node, node, failure);
        let mut chosen = smallvec::SmallVec::<[u64; 32]>::from_elem(0, planner.steps.len());
        while active != 0 {
            chosen.fill(0);
            let counters = &self.counters[first..];
            for lane in set_bits(active) {
                let cursor = counters[CURSOR][lane];
                let mask = if cursor == counters[LENGTH][lane] {
                    &mut result.success
                } else {
                    &mut chosen[counters[STEPS + cursor as usize][lane] as usize]
                };
                *mask |= 1 << lane;
            }
            tree.children(node)
                .zip(&chosen)
                .for_each(|(child, chosen)| self.halt(child, active & !chosen));
            active = 0;
            for ((child, &chosen), step) in tree
                .children(node)
                .zip(&chosen)
                .zip(&planner.steps)
                .filter(|((_, chosen), _)| **chosen != 0)
            {
                let starting = chosen & !self.running[child];
                let blocked = starting & !self.test_optional(step.test, starting);
                let ended = self.tick(child, chosen & !blocked);
                step.effect
                    .filter(|_| ended.success != 0)
                    .into_iter()
                    .for_each(|effect| _ = self.run(effect, ended.success));
                (result.failure, active) = (
                    result.failure | blocked | ended.failure,
                    active | ended.success | ended.skipped,
                );
            }
            set_bits(active).for_each(|lane| self.counters[first + CURSOR][lane] += 1);
            advanced |= active;
        }
        // An HTN task's own effect must not cause a replan. A GOAP action's does, since the action may have
        // done more or less than it declared.
        if let (Domain::Htn(htn), agents @ 1..) = (&planner.domain, advanced & !result.ended()) {
            self.update_effects_hash(node, agents, htn);
        }
        result
    }
}

/// Mixes a word into a hash. From the same hash, different words always give different results.
#[inline]
pub(super) fn mix_hash(hash: u32, word: u32) -> u32 {
    (hash.rotate_left(13) ^ word).wrapping_mul(0x9E37_79B1)
}
