//! Running plans, whichever planner makes them. The children of a planner's node are its actions.

use super::choosers::lanes_with;
use super::evaluate::Pass;
use super::{BLOCK, Goap, Htn, Leaves, Verdict};
use crate::math::set_bits;

/// The counters of a planner's node: a plan's length, the place in it, two for the planner to tell changes by,
/// the plan's steps, and then any more that the planner wants.
const LENGTH: usize = 0;
const CURSOR: usize = 1;
pub(super) const SIGNS: usize = 2;
const STEPS: usize = 4;

/// What goes with one action. Both are codes.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// What must hold for it to start.
    pub test: Option<u32>,
    /// What runs when it has succeeded.
    pub effect: Option<u32>,
}

/// How plans are made.
#[derive(Debug)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Domain {
    Htn(Htn),
    Goap(Goap),
}

/// A node that makes a plan and runs it, and makes another if the world changes meanwhile.
#[derive(Debug)]
pub struct Planner {
    /// One for each child.
    pub steps: Vec<Step>,
    /// How plans are made.
    pub domain: Domain,
    /// The longest plan.
    pub most_steps: usize,
    /// The work that one agent's planning may take.
    pub budget: u32,
}

impl Planner {
    /// The counters that its node needs.
    pub fn counters(&self) -> u32 {
        (self.first_spare()
            + if let Domain::Htn(htn) = &self.domain { htn.affected.len() } else { 0 })
            as u32
    }

    pub(super) fn first_spare(&self) -> usize {
        STEPS + self.most_steps
    }
}

impl<L: Leaves> Pass<'_, L> {
    /// Has `agents` follow `plan` from its start.
    pub(super) fn adopt(&mut self, node: usize, agents: u64, plan: &[u16]) {
        let counters = &mut self.counters[self.tree.nodes[node].counter as usize..];
        for lane in set_bits(agents) {
            (counters[LENGTH][lane], counters[CURSOR][lane]) = (plan.len() as u32, 0);
            counters[STEPS..]
                .iter_mut()
                .zip(plan)
                .for_each(|(column, &step)| column[lane] = step.into());
        }
    }

    /// Those of `agents` whose whole plan is `plan`.
    pub(super) fn following(&self, node: usize, agents: u64, plan: &[u16]) -> u64 {
        let counters = &self.counters[self.tree.nodes[node].counter as usize..];
        lanes_with(agents, |lane| {
            counters[LENGTH][lane] as usize == plan.len()
                && counters[STEPS..]
                    .iter()
                    .zip(plan)
                    .all(|(column, &step)| column[lane] == step.into())
        })
    }

    /// Keeps each agent's new sign in one of a node's counters, and returns those for which it differs.
    pub(super) fn renew_signs(
        &mut self,
        node: usize,
        counter: usize,
        agents: u64,
        signs: &[u32; BLOCK],
    ) -> u64 {
        let kept = &mut self.counters[self.tree.nodes[node].counter as usize + counter];
        lanes_with(agents, |lane| std::mem::replace(&mut kept[lane], signs[lane]) != signs[lane])
    }

    #[inline(never)]
    pub(super) fn planner(&mut self, node: usize, agents: u64, number: u32) -> Verdict {
        let (tree, first) = (self.tree, self.tree.nodes[node].counter as usize);
        let planner = &tree.parts.planners[number as usize];
        let failure = match &planner.domain {
            Domain::Htn(htn) => self.review_htn(node, agents, planner, htn),
            Domain::Goap(goap) => self.review_goap(node, agents, planner, goap),
        };
        let (mut verdict, mut going, mut advanced) =
            (Verdict { failure, ..Verdict::default() }, agents & !failure, 0);
        self.halt_children_but(node, node, failure);
        let mut chosen = smallvec::SmallVec::<[u64; 32]>::from_elem(0, planner.steps.len());
        while going != 0 {
            chosen.fill(0);
            let counters = &self.counters[first..];
            for lane in set_bits(going) {
                let cursor = counters[CURSOR][lane];
                let mask = if cursor == counters[LENGTH][lane] {
                    &mut verdict.success
                } else {
                    &mut chosen[counters[STEPS + cursor as usize][lane] as usize]
                };
                *mask |= 1 << lane;
            }
            tree.children(node)
                .zip(&chosen)
                .for_each(|(child, chosen)| self.halt(child, going & !chosen));
            going = 0;
            for ((child, &chosen), step) in tree
                .children(node)
                .zip(&chosen)
                .zip(&planner.steps)
                .filter(|((_, chosen), _)| **chosen != 0)
            {
                let starting = chosen & !self.running[child];
                let barred = starting & !self.pass_test(step.test, starting);
                let ended = self.tick(child, chosen & !barred);
                step.effect
                    .filter(|_| ended.success != 0)
                    .into_iter()
                    .for_each(|effect| _ = self.run(effect, ended.success));
                (verdict.failure, going) = (
                    verdict.failure | barred | ended.failure,
                    going | ended.success | ended.skipped,
                );
            }
            set_bits(going).for_each(|lane| self.counters[first + CURSOR][lane] += 1);
            advanced |= going;
        }
        // A task's effect is no news. An operator's is: it may have done more or less than it said.
        if let (Domain::Htn(htn), agents @ 1..) = (&planner.domain, advanced & !verdict.ended()) {
            self.note_effects(node, agents, htn);
        }
        verdict
    }
}

/// Adds a word to a sign, which then differs from any that had another word added.
#[inline]
pub(super) fn mix(sign: u32, word: u32) -> u32 {
    (sign.rotate_left(13) ^ word).wrapping_mul(0x9E37_79B1)
}
