//! The decorators, which are the nodes with one child, and the timers.

use super::evaluate::Evaluator;
use super::selectors::filter_lanes;
use super::{NodeKind, Status, StatusMasks, TraceReason, TreeHost};
use crate::math::set_bits;

/// The cycles that a repeat without an end has left.
const ENDLESS: u32 = u32::MAX;

impl<L: TreeHost> Evaluator<'_, L> {
    #[inline(never)]
    pub(super) fn decorator(&mut self, node: usize, agents: u64) -> StatusMasks {
        match self.tree.nodes[node].kind {
            NodeKind::Inverter => self.tick(node + 1, agents).swapped_if(true),
            NodeKind::Force { swap } => {
                let result = self.tick(node + 1, agents);
                StatusMasks { success: result.finished(), failure: 0, ..result }.swapped_if(swap)
            }
            NodeKind::KeepRunning => {
                let result = self.tick(node + 1, agents);
                self.needs_tick |= result.success | result.skipped;
                StatusMasks::all(Status::Failure, result.failure)
            }
            NodeKind::Repeat { swap, times, varies } => {
                self.repeat(node, agents, swap, times, varies)
            }
            NodeKind::Sleep(code) => {
                self.set_timer(node, code, agents & !self.running[node]);
                let done = self.expired(node, agents);
                self.await_timer(node, agents & !done);
                StatusMasks::all(Status::Success, done)
            }
            NodeKind::Delay(code) => self.delay(node, agents, code),
            NodeKind::Timeout(code) => self.timeout(node, agents, code),
            NodeKind::Cooldown(code) => self.cooldown(node, agents, code),
            NodeKind::RunOnce { then_skip } => self.run_once(node, agents, then_skip),
            NodeKind::Precondition { test, otherwise } => {
                let untested = self.arm(node, agents);
                let blocked = untested & !self.test(test, untested);
                let result = self.tick(node + 1, agents & !blocked);
                self.disarm(node, result.finished() | blocked);
                self.needs_tick |= if otherwise == Status::Running { blocked } else { 0 };
                self.add_blocked(result, blocked, StatusMasks::all(otherwise, blocked))
            }
            _ => self.tick(node + 1, agents),
        }
    }

    #[inline(never)]
    pub(super) fn layer(
        &mut self,
        node: usize,
        agents: u64,
        [when, stays]: [u32; 2],
    ) -> StatusMasks {
        let running = agents & self.running[node];
        let (kept, fresh) = (self.test(stays, running), self.test(when, agents & !running));
        self.halt(node + 1, running & !kept);
        self.halt_replaced(node, fresh);
        let (result, blocked) = (self.tick(node + 1, kept | fresh), agents & !kept & !fresh);
        self.add_blocked(result, blocked, StatusMasks::all(Status::Failure, blocked))
    }

    pub(super) fn own_mask(&mut self, node: usize) -> &mut u64 {
        &mut self.masks[self.tree.nodes[node].own_mask as usize]
    }

    /// Adds `agents` to a node's own mask, and returns the ones that were not in it.
    fn arm(&mut self, node: usize, agents: u64) -> u64 {
        let fresh = agents & !*self.own_mask(node);
        *self.own_mask(node) |= agents;
        fresh
    }

    fn disarm(&mut self, node: usize, agents: u64) {
        *self.own_mask(node) &= !agents;
    }

    /// Adds to `result` what the agents that were `blocked` from the child get `instead`, and records the
    /// reason for tracing.
    fn add_blocked(
        &mut self,
        mut result: StatusMasks,
        blocked: u64,
        instead: StatusMasks,
    ) -> StatusMasks {
        self.trace_reason = Some((blocked, TraceReason::Blocked));
        result |= instead;
        result
    }

    /// Reads a repeat's count, and works out the cycles that `agents` have left. Returns those that have none.
    fn read_count(&mut self, counter: usize, times: u32, varies: bool, agents: u64) -> u64 {
        if agents == 0 {
            return 0;
        }
        let times = *self.run(times, agents);
        filter_lanes(agents, |lane| {
            let count = if times[lane] == -1.0 { ENDLESS } else { times[lane] as u32 };
            let done = match self.counters[counter + 1][lane] {
                0 => count.saturating_sub(self.counters[counter][lane]),
                cycle => cycle - 1,
            };
            self.counters[counter + 1][lane] = if varies { done.saturating_add(1) } else { 0 };
            self.counters[counter][lane] =
                if count == ENDLESS { ENDLESS } else { count.saturating_sub(done) };
            self.counters[counter][lane] == 0
        })
    }

    /// The node's counters hold the number of successes that are still needed, and the cycle that it is in.
    fn repeat(
        &mut self,
        node: usize,
        agents: u64,
        swap: bool,
        times: u32,
        varies: bool,
    ) -> StatusMasks {
        let (counter, fresh) = (self.tree.nodes[node].counter as usize, self.arm(node, agents));
        set_bits(fresh).for_each(|lane| self.counters[counter + 1][lane] = 1);
        let varying = if varies { agents } else { 0 };
        let between_cycles = fresh | varying & !self.running[node + 1];
        let mut result = StatusMasks::all(
            Status::Success,
            self.read_count(counter, times, varies, between_cycles),
        );
        let mut trying = agents & !result.success;
        while trying != 0 {
            let was_running = self.running[node + 1];
            let ended = self.tick(node + 1, trying).swapped_if(swap);
            let spent = filter_lanes(ended.success, |lane| {
                let cycle = &mut self.counters[counter + 1][lane];
                *cycle = cycle.saturating_add(u32::from(*cycle != 0));
                let left = &mut self.counters[counter][lane];
                *left -= u32::from(*left != ENDLESS);
                *left == 0
            });
            // A retry heeds what its child has just done to the count. A repeat does so only in its next tick.
            let reading = varying & ended.success & if swap { u64::MAX } else { was_running };
            let done = spent & !reading | self.read_count(counter, times, varies, reading);
            result |= StatusMasks { success: done, ..ended };
            trying = ended.success & !done & was_running;
            self.needs_tick |= ended.success & !done & !was_running;
        }
        self.disarm(node, result.finished());
        result.swapped_if(swap)
    }

    fn delay(&mut self, node: usize, agents: u64, code: u32) -> StatusMasks {
        let fresh = self.arm(node, agents);
        self.set_timer(node, code, fresh);
        let due = agents & self.running[node + 1] | self.expired(node, agents);
        let result = self.tick(node + 1, due);
        self.await_timer(node, agents & !due);
        self.disarm(node, result.finished());
        result
    }

    fn timeout(&mut self, node: usize, agents: u64, code: u32) -> StatusMasks {
        let fresh = agents & !*self.own_mask(node);
        self.set_timer(node, code, fresh);
        // A limit of 0 means no limit, so the node stays unarmed.
        let unlimited = self.expired(node, fresh);
        self.arm(node, agents & !unlimited);
        let late = self.expired(node, agents & !unlimited & self.running[node + 1]);
        self.halt(node + 1, late);
        let mut result = self.tick(node + 1, agents & !late);
        result.failure |= late;
        let running = agents & !unlimited & !result.ended();
        // A timer that was armed before a skip may be overdue already.
        self.needs_tick |= self.expired(node, running) | unlimited & !result.ended();
        self.await_timer(node, running);
        self.disarm(node, result.finished());
        self.trace_reason = Some((late, TraceReason::TimedOut));
        result
    }

    fn cooldown(&mut self, node: usize, agents: u64, code: u32) -> StatusMasks {
        let cooling = agents & *self.own_mask(node);
        let blocked = cooling & !self.expired(node, cooling);
        self.disarm(node, cooling & !blocked);
        let result = self.tick(node + 1, agents & !blocked);
        self.arm(node, result.success);
        self.set_timer(node, code, result.success);
        self.add_blocked(result, blocked, StatusMasks::all(Status::Failure, blocked))
    }

    /// The node's two masks hold the agents that have had their run, and those for which it succeeded.
    fn run_once(&mut self, node: usize, agents: u64, then_skip: bool) -> StatusMasks {
        let own = self.tree.nodes[node].own_mask as usize;
        let has_run = agents & self.masks[own];
        let result = self.tick(node + 1, agents & !has_run);
        self.masks[own] |= result.finished();
        self.masks[own + 1] |= result.success;
        let instead = match then_skip {
            true => StatusMasks::all(Status::Skipped, has_run),
            false => StatusMasks::from_condition(has_run, self.masks[own + 1]),
        };
        self.add_blocked(result, has_run, instead)
    }
}
