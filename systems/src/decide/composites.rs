//! The nodes that run several children in their order: sequences, fallbacks and parallels.

use super::evaluate::Pass;
use super::{Leaves, Verdict};

impl<L: Leaves> Pass<'_, L> {
    pub(super) fn sequence(&mut self, node: usize, agents: u64, swap: bool) -> Verdict {
        // Its own mask holds those for whom some child has succeeded.
        let (own, resumed) = (self.tree.nodes[node].own as usize, agents & self.running[node]);
        let (mut advancing, mut failure) = (agents & !resumed, 0);
        let mut passed = self.masks[own] & resumed;
        for child in self.tree.children(node) {
            let verdict =
                self.tick(child, advancing | agents & self.running[child]).swapped_if(swap);
            advancing = verdict.success | verdict.skipped;
            (passed, failure) = (passed | verdict.success, failure | verdict.failure);
        }
        self.masks[own] = self.masks[own] & !agents | passed;
        at_the_end(advancing, passed, failure).swapped_if(swap)
    }

    pub(super) fn reactive(&mut self, node: usize, agents: u64, swap: bool) -> Verdict {
        let (mut advancing, mut passed, mut failure) = (agents, 0, 0);
        for child in self.tree.children(node) {
            self.halt(child, agents & !advancing);
            let verdict = self.tick(child, advancing).swapped_if(swap);
            self.forget(child, child, verdict.skipped);
            advancing = verdict.success | verdict.skipped;
            (passed, failure) = (passed | verdict.success, failure | verdict.failure);
        }
        at_the_end(advancing, passed, failure).swapped_if(swap)
    }

    /// Each child but the first has a mask of those whose place it is.
    #[inline(never)]
    pub(super) fn yielding(
        &mut self,
        node: usize,
        agents: u64,
        swap: bool,
        remembers: bool,
    ) -> Verdict {
        let nodes = &self.tree.nodes;
        let (own, place) = (nodes[node].own as usize, |child: usize| nodes[child].lent as usize);
        let placed = self.tree.children(node).fold(0, |all, child| all | self.masks[place(child)]);
        let resumed = self.running[node];
        let mut passed = agents & (self.masks[own] & resumed | placed & !resumed);
        let (mut advancing, mut yielded, mut failure) = (agents & !placed, 0, 0);
        for child in self.tree.children(node) {
            let (ticked, was_running) =
                (advancing | agents & self.masks[place(child)], self.running[child]);
            let verdict = self.tick(child, ticked).swapped_if(swap);
            let staying = ticked & !verdict.ended() | if remembers { verdict.failure } else { 0 };
            if child != node + 1 {
                self.masks[place(child)] = self.masks[place(child)] & !ticked | staying | yielded;
            }
            let is_last = nodes[child].end == nodes[node].end;
            yielded = if is_last { 0 } else { verdict.success & !was_running };
            self.busy |= yielded;
            advancing = verdict.success & !yielded | verdict.skipped;
            (passed, failure) = (passed | verdict.success, failure | verdict.failure);
        }
        self.masks[own] = self.masks[own] & !agents | passed;
        at_the_end(advancing, passed, failure).swapped_if(swap)
    }

    /// Ticks a child of a parallel for those of `agents` for which it has not finished.
    fn tick_unfinished(&mut self, child: usize, agents: u64) -> Verdict {
        let lent = self.tree.nodes[child].lent as usize;
        let verdict = self.tick(child, agents & !(self.masks[lent] | self.masks[lent + 1]));
        self.masks[lent] |= verdict.success;
        self.masks[lent + 1] |= verdict.failure;
        // It is tried again on the next tick.
        self.busy |= verdict.skipped;
        verdict
    }

    /// Counts the children that have succeeded, and those that have failed.
    fn tallies(&self, node: usize, quotas: [u16; 2]) -> [Tally; 2] {
        let mut tallies = quotas.map(Tally::new);
        for child in self.tree.children(node) {
            let lent = self.tree.nodes[child].lent as usize;
            tallies[0].add(self.masks[lent]);
            tallies[1].add(self.masks[lent + 1]);
        }
        tallies
    }

    #[inline(never)]
    pub(super) fn parallel(
        &mut self,
        node: usize,
        agents: u64,
        quotas: [u16; 2],
        skips_succeed: bool,
    ) -> Verdict {
        let [mut succeeded, mut failed] = self.tallies(node, quotas);
        let (mut verdict, mut all_skipped, mut any_running) = (Verdict::default(), agents, 0);
        for child in self.tree.children(node) {
            let undecided = agents & !verdict.finished();
            let ended = self.tick_unfinished(child, undecided);
            succeeded.add(ended.success | if skips_succeed { ended.skipped } else { 0 });
            failed.add(ended.failure);
            verdict.success |= undecided & succeeded.reached();
            verdict.failure |= undecided & failed.reached() & !succeeded.reached();
            (all_skipped, any_running) =
                (all_skipped & ended.skipped, any_running | self.running[child]);
        }
        verdict.skipped = all_skipped & !verdict.finished();
        verdict.failure |= agents & !verdict.ended() & !any_running;
        self.halt_children_but(node, node, verdict.ended());
        self.clear_lent(node, verdict.ended());
        verdict
    }

    #[inline(never)]
    pub(super) fn parallel_all(&mut self, node: usize, agents: u64, failures: u16) -> Verdict {
        let (mut done, mut skipped) = (agents, agents);
        for child in self.tree.children(node) {
            skipped &= self.tick_unfinished(child, agents).skipped;
            done &= !self.running[child];
        }
        let failed = self.tallies(node, [1, failures])[1].reached();
        self.clear_lent(node, done);
        Verdict { skipped, ..Verdict::of_condition(done & !skipped, !failed) }
    }
}

/// Those that got `through` a sequence were skipped unless they `passed` some child.
#[inline]
fn at_the_end(through: u64, passed: u64, failure: u64) -> Verdict {
    Verdict { success: through & passed, failure, skipped: through & !passed }
}

/// A counter per agent, stored bit by bit, that starts so that its top bit sets at a quota.
struct Tally([u64; 16]);

impl Tally {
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
