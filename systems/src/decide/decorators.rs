//! The nodes with one child, and the timers.

use super::choosers::lanes_with;
use super::evaluate::Pass;
use super::{Kind, Leaves, Reason, Status, Verdict};
use crate::math::set_bits;

impl<L: Leaves> Pass<'_, L> {
    #[inline(never)]
    pub(super) fn decorator(&mut self, node: usize, agents: u64) -> Verdict {
        match self.tree.nodes[node].kind {
            Kind::Inverter => self.tick(node + 1, agents).swapped_if(true),
            Kind::Force { swap } => {
                let verdict = self.tick(node + 1, agents);
                Verdict { success: verdict.finished(), failure: 0, ..verdict }.swapped_if(swap)
            }
            Kind::KeepRunning => {
                let verdict = self.tick(node + 1, agents);
                self.busy |= verdict.success | verdict.skipped;
                Verdict::all(Status::Failure, verdict.failure)
            }
            Kind::Repeat { swap, times } => self.repeat(node, agents, swap, times),
            Kind::Sleep(code) => {
                self.set_timer(node, code, agents & !self.running[node]);
                let done = self.expired(node, agents);
                self.await_timer(node, agents & !done);
                Verdict::all(Status::Success, done)
            }
            Kind::Delay(code) => self.delay(node, agents, code),
            Kind::Timeout(code) => self.timeout(node, agents, code),
            Kind::Cooldown(code) => self.cooldown(node, agents, code),
            Kind::RunOnce { then_skip } => self.run_once(node, agents, then_skip),
            Kind::Precondition { test, otherwise } => {
                let unchecked = self.arm(node, agents);
                let barred = unchecked & !self.test(test, unchecked);
                let verdict = self.tick(node + 1, agents & !barred);
                self.disarm(node, verdict.finished() | barred);
                self.busy |= if otherwise == Status::Running { barred } else { 0 };
                self.bar(verdict, barred, Verdict::all(otherwise, barred))
            }
            _ => self.tick(node + 1, agents),
        }
    }

    #[inline(never)]
    pub(super) fn layer(&mut self, node: usize, agents: u64, [when, stays]: [u32; 2]) -> Verdict {
        let running = agents & self.running[node];
        let (kept, fresh) = (self.test(stays, running), self.test(when, agents & !running));
        self.halt(node + 1, running & !kept);
        self.halt_replaced(node, fresh);
        let (verdict, barred) = (self.tick(node + 1, kept | fresh), agents & !kept & !fresh);
        self.bar(verdict, barred, Verdict::all(Status::Failure, barred))
    }

    pub(super) fn own(&mut self, node: usize) -> &mut u64 {
        &mut self.masks[self.tree.nodes[node].own as usize]
    }

    /// Adds `agents` to a node's own mask, and returns those that were not in it.
    fn arm(&mut self, node: usize, agents: u64) -> u64 {
        let fresh = agents & !*self.own(node);
        *self.own(node) |= agents;
        fresh
    }

    fn disarm(&mut self, node: usize, agents: u64) {
        *self.own(node) &= !agents;
    }

    /// Adds what the agents that were `barred` from the child get `instead`.
    fn bar(&mut self, mut verdict: Verdict, barred: u64, instead: Verdict) -> Verdict {
        self.excused = Some((barred, Reason::Barred));
        verdict |= instead;
        verdict
    }

    /// Its counter holds the successes still needed.
    fn repeat(&mut self, node: usize, agents: u64, swap: bool, times: u32) -> Verdict {
        const ENDLESS: u32 = u32::MAX;
        let (counter, fresh) = (self.tree.nodes[node].counter as usize, self.arm(node, agents));
        if fresh != 0 {
            let times = *self.run(times, fresh);
            for lane in set_bits(fresh) {
                self.counters[counter][lane] =
                    if times[lane] < 0.0 { ENDLESS } else { times[lane] as u32 };
            }
        }
        let mut verdict = Verdict::all(
            Status::Success,
            lanes_with(fresh, |lane| self.counters[counter][lane] == 0),
        );
        let mut trying = agents & !verdict.success;
        while trying != 0 {
            let was_running = self.running[node + 1];
            let ended = self.tick(node + 1, trying).swapped_if(swap);
            let done = lanes_with(ended.success, |lane| {
                let left = &mut self.counters[counter][lane];
                *left -= u32::from(*left != ENDLESS);
                *left == 0
            });
            verdict |= Verdict { success: done, ..ended };
            trying = ended.success & !done & was_running;
            self.busy |= ended.success & !done & !was_running;
        }
        self.disarm(node, verdict.finished());
        verdict.swapped_if(swap)
    }

    fn delay(&mut self, node: usize, agents: u64, code: u32) -> Verdict {
        let fresh = self.arm(node, agents);
        self.set_timer(node, code, fresh);
        let due = agents & self.running[node + 1] | self.expired(node, agents);
        let verdict = self.tick(node + 1, due);
        self.await_timer(node, agents & !due);
        self.disarm(node, verdict.finished());
        verdict
    }

    fn timeout(&mut self, node: usize, agents: u64, code: u32) -> Verdict {
        let fresh = agents & !*self.own(node);
        self.set_timer(node, code, fresh);
        // A limit of 0 is none, so the node stays unarmed.
        let unlimited = self.expired(node, fresh);
        self.arm(node, agents & !unlimited);
        let late = self.expired(node, agents & !unlimited & self.running[node + 1]);
        self.halt(node + 1, late);
        let mut verdict = self.tick(node + 1, agents & !late);
        verdict.failure |= late;
        let running = agents & !unlimited & !verdict.ended();
        // One that was armed before a skip may be overdue already.
        self.busy |= self.expired(node, running) | unlimited & !verdict.ended();
        self.await_timer(node, running);
        self.disarm(node, verdict.finished());
        self.excused = Some((late, Reason::TimedOut));
        verdict
    }

    fn cooldown(&mut self, node: usize, agents: u64, code: u32) -> Verdict {
        let cooling = agents & *self.own(node);
        let barred = cooling & !self.expired(node, cooling);
        self.disarm(node, cooling & !barred);
        let verdict = self.tick(node + 1, agents & !barred);
        self.arm(node, verdict.success);
        self.set_timer(node, code, verdict.success);
        self.bar(verdict, barred, Verdict::all(Status::Failure, barred))
    }

    /// Its masks hold those that have had their run, and those for which that succeeded.
    fn run_once(&mut self, node: usize, agents: u64, then_skip: bool) -> Verdict {
        let own = self.tree.nodes[node].own as usize;
        let spent = agents & self.masks[own];
        let verdict = self.tick(node + 1, agents & !spent);
        self.masks[own] |= verdict.finished();
        self.masks[own + 1] |= verdict.success;
        let instead = match then_skip {
            true => Verdict::all(Status::Skipped, spent),
            false => Verdict::of_condition(spent, self.masks[own + 1]),
        };
        self.bar(verdict, spent, instead)
    }
}
