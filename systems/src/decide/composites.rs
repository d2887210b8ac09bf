//! The nodes that run several children in their order: sequences, fallbacks and parallels.

use super::evaluate::Evaluator;
use super::{StatusMasks, TreeHost};

impl<L: TreeHost> Evaluator<'_, L> {
    pub(super) fn sequence(&mut self, node: usize, agents: u64, swap: bool) -> StatusMasks {
        self.in_turn(node, self.tree.children(node), agents, swap)
    }

    #[inline(always)]
    fn in_turn(
        &mut self,
        node: usize,
        children: impl Iterator<Item = usize>,
        agents: u64,
        swap: bool,
    ) -> StatusMasks {
        // The node's own mask holds the agents for which some child has succeeded.
        let (own, resumed) = (self.tree.nodes[node].own_mask as usize, agents & self.running[node]);
        let (mut advancing, mut failure) = (agents & !resumed, 0);
        let mut passed = self.masks[own] & resumed;
        for child in children {
            let result =
                self.tick(child, advancing | agents & self.running[child]).swapped_if(swap);
            advancing = result.success | result.skipped;
            (passed, failure) = (passed | result.success, failure | result.failure);
        }
        self.masks[own] = self.masks[own] & !agents | passed;
        sequence_result(advancing, passed, failure).swapped_if(swap)
    }

    #[inline(never)]
    pub(super) fn try_catch(&mut self, node: usize, agents: u64) -> StatusMasks {
        let catch = self.tree.children(node).last().unwrap_or(node);
        let (steps, catching) = (
            self.tree.children(node).filter(|&child| child != catch),
            agents & self.running[catch],
        );
        let tried = self.in_turn(node, steps, agents & !catching, false);
        StatusMasks { failure: self.tick(catch, catching | tried.failure).ended(), ..tried }
    }

    /// Halts the other children of a try-catch, and ticks the last once for the `agents` that had not got to it.
    #[inline(never)]
    pub(super) fn catch_halt(&mut self, node: usize, agents: u64) {
        let catch = self.tree.children(node).last().unwrap_or(node);
        self.halt_children_except(node, catch, agents);
        let was_one_shot = std::mem::replace(&mut self.is_one_shot, true);
        self.tick(catch, agents & !self.running[catch]);
        self.is_one_shot = was_one_shot;
    }

    pub(super) fn reactive(&mut self, node: usize, agents: u64, swap: bool) -> StatusMasks {
        let (mut advancing, mut passed, mut failure) = (agents, 0, 0);
        for child in self.tree.children(node) {
            self.halt(child, agents & !advancing);
            let result = self.tick(child, advancing).swapped_if(swap);
            self.reset_lingering(child, child, result.skipped);
            advancing = result.success | result.skipped;
            (passed, failure) = (passed | result.success, failure | result.failure);
        }
        sequence_result(advancing, passed, failure).swapped_if(swap)
    }

    /// Each child but the first has a mask of the agents that resume at it.
    #[inline(never)]
    pub(super) fn yielding(
        &mut self,
        node: usize,
        agents: u64,
        swap: bool,
        remembers: bool,
    ) -> StatusMasks {
        let nodes = &self.tree.nodes;
        let (own, resume_mask) =
            (nodes[node].own_mask as usize, |child: usize| nodes[child].parent_mask as usize);
        let resuming_later =
            self.tree.children(node).fold(0, |all, child| all | self.masks[resume_mask(child)]);
        let resumed = self.running[node];
        let mut passed = agents & (self.masks[own] & resumed | resuming_later & !resumed);
        let (mut advancing, mut yielded, mut failure) = (agents & !resuming_later, 0, 0);
        for child in self.tree.children(node) {
            let (ticked, was_running) =
                (advancing | agents & self.masks[resume_mask(child)], self.running[child]);
            let result = self.tick(child, ticked).swapped_if(swap);
            let staying = ticked & !result.ended() | if remembers { result.failure } else { 0 };
            if child != node + 1 {
                self.masks[resume_mask(child)] =
                    self.masks[resume_mask(child)] & !ticked | staying | yielded;
            }
            let is_last = nodes[child].end == nodes[node].end;
            yielded = if is_last { 0 } else { result.success & !was_running };
            self.needs_tick |= yielded;
            advancing = result.success & !yielded | result.skipped;
            (passed, failure) = (passed | result.success, failure | result.failure);
        }
        self.masks[own] = self.masks[own] & !agents | passed;
        sequence_result(advancing, passed, failure).swapped_if(swap)
    }

    /// Ticks a child of a parallel for the `agents` for which it has not finished.
    fn tick_unfinished(&mut self, child: usize, agents: u64) -> StatusMasks {
        let parent_mask = self.tree.nodes[child].parent_mask as usize;
        let result =
            self.tick(child, agents & !(self.masks[parent_mask] | self.masks[parent_mask + 1]));
        self.masks[parent_mask] |= result.success;
        self.masks[parent_mask + 1] |= result.failure;
        // A skipped child is tried again on the next tick.
        self.needs_tick |= result.skipped;
        result
    }

    /// Counts the children that have succeeded, and those that have failed.
    fn count_results(&self, node: usize, quotas: [u16; 2]) -> [QuotaCounter; 2] {
        let mut counts = quotas.map(QuotaCounter::new);
        for child in self.tree.children(node) {
            let parent_mask = self.tree.nodes[child].parent_mask as usize;
            counts[0].add(self.masks[parent_mask]);
            counts[1].add(self.masks[parent_mask + 1]);
        }
        counts
    }

    #[inline(never)]
    pub(super) fn parallel(
        &mut self,
        node: usize,
        agents: u64,
        quotas: [u16; 2],
        skips_succeed: bool,
    ) -> StatusMasks {
        let [mut succeeded, mut failed] = self.count_results(node, quotas);
        let (mut result, mut all_skipped, mut any_running) = (StatusMasks::default(), agents, 0);
        for child in self.tree.children(node) {
            let undecided = agents & !result.finished();
            let ended = self.tick_unfinished(child, undecided);
            succeeded.add(ended.success | if skips_succeed { ended.skipped } else { 0 });
            failed.add(ended.failure);
            result.success |= undecided & succeeded.reached();
            result.failure |= undecided & failed.reached() & !succeeded.reached();
            (all_skipped, any_running) =
                (all_skipped & ended.skipped, any_running | self.running[child]);
        }
        result.skipped = all_skipped & !result.finished();
        result.failure |= agents & !result.ended() & !any_running;
        self.halt_children_except(node, node, result.ended());
        self.clear_child_masks(node, result.ended());
        result
    }

    #[inline(never)]
    pub(super) fn parallel_all(&mut self, node: usize, agents: u64, failures: u16) -> StatusMasks {
        let (mut done, mut skipped) = (agents, agents);
        for child in self.tree.children(node) {
            skipped &= self.tick_unfinished(child, agents).skipped;
            done &= !self.running[child];
        }
        let failed = self.count_results(node, [1, failures])[1].reached();
        self.clear_child_masks(node, done);
        StatusMasks { skipped, ..StatusMasks::from_condition(done & !skipped, !failed) }
    }
}

/// The result of a sequence. Agents that got `through` all children succeed if they `passed` some child, and
/// otherwise are skipped.
#[inline]
fn sequence_result(through: u64, passed: u64, failure: u64) -> StatusMasks {
    StatusMasks { success: through & passed, failure, skipped: through & !passed }
}

/// A bit-sliced 16-bit counter per agent. It starts at a value that makes its top bit set when it reaches a quota.
struct QuotaCounter([u64; 16]);

impl QuotaCounter {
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
