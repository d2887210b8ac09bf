//! The evaluator: one pass of a tree over a block of agents. This file has what all nodes share, and the leaves.

use super::{
    Ask, BLOCK, Column, Experience, NodeKind, QTable, Status, StatusMasks, Tree, TreeStateBlock,
};
use crate::math::{InstructionSet, set_bits};

/// The longest wait in steps, so that deadlines can be compared on a clock that wraps.
const MAX_WAIT: u32 = i32::MAX as u32;

/// The phase in which a leaf is called.
///
/// `Enter` and `Start` are separate so that the action being replaced is halted before a new one starts,
/// while an action that ends at once halts nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeafCall {
    /// The leaf is reached while not running. The agents for which it does not end at once then get `Start`.
    Enter,
    /// The leaf begins to run, and may still end at once.
    Start,
    /// The leaf was already running.
    Resume,
    /// The leaf is interrupted. Its result is ignored.
    Halt,
}

/// Why a node returned its status, for tracing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraceReason {
    /// The node was reached while not running.
    Entered,
    /// The node was already running.
    Resumed,
    /// A node above halted it.
    Halted,
    /// Its `failure_if` hook held.
    FailureIf,
    /// Its `success_if` hook held.
    SuccessIf,
    /// Its `skip_if` hook held.
    SkipIf,
    /// Its `only_while` hook did not hold.
    While,
    /// Its test did not hold, or it is cooling down or has had its one run.
    Blocked,
    /// Its time was up.
    TimedOut,
}

/// The limit that made a node give up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExceededLimit {
    /// The node's budget of work.
    Work,
    /// The most steps of a plan.
    Steps,
    /// The capacity of the working memory.
    Facts,
    /// The length of a joined text.
    Text,
}

/// The evaluator's interface to the world: the tree's conditions and actions, random numbers, learning and tracing.
pub trait TreeHost {
    /// Calls a leaf for `agents`, which is never empty.
    fn call(
        &mut self,
        leaf: u32,
        call: LeafCall,
        agents: u64,
        blackboard: &mut [Column],
    ) -> StatusMasks;

    /// The instruction set to compute with.
    fn instruction_set(&self) -> InstructionSet;

    /// What a script asks for the agent in `lane`. An answer that is one number comes first.
    fn answer(&mut self, lane: usize, ask: Ask) -> [f32; 2];

    /// Reports that a node has given up for `agents`, which is never empty.
    fn report_limit(&mut self, node: usize, agents: u64, limit: ExceededLimit);

    /// The Q-table of one of the tree's learners.
    fn q_table(&self, learner: u32) -> &QTable;

    /// Hands over an experience for that table to learn from.
    fn learn(&mut self, learner: u32, experience: Experience);

    /// The agents for which [`Self::trace`] is to be called.
    fn traced(&self) -> u64;

    /// Reports that a node has returned `result` for `agents`. Its children are reported first.
    fn trace(&mut self, node: usize, agents: u64, result: StatusMasks, reason: TraceReason);
}

/// Simulated time.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// The number of this step, which may wrap.
    pub now: u32,
    /// Seconds per step.
    pub dt: f32,
}

impl Clock {
    /// The number of steps that cover `milliseconds`.
    #[inline]
    pub fn steps(self, milliseconds: f32) -> u32 {
        // Subtract a little, so that a whole number of steps does not round up to one more.
        let steps = f64::from(milliseconds) / 1000.0 / f64::from(self.dt) * (1.0 - 1e-6);
        (steps.ceil() as u32).min(MAX_WAIT)
    }

    /// The lanes whose deadline has come.
    #[inline]
    fn due(self, deadlines: &[u32; BLOCK]) -> u64 {
        let is_due =
            deadlines.map(|deadline| u8::from(self.now.wrapping_sub(deadline) <= MAX_WAIT));
        // The product gathers the low bits of eight bytes in its top byte.
        let pack =
            |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        is_due.as_chunks().0.iter().rev().fold(0, |mask, eight| mask << 8 | pack(eight))
    }
}

impl Tree {
    /// Ticks the root once for the `agents` that are not dormant, and returns their mask and their result. An
    /// agent is dormant while only a timer or a waiting leaf can change what it does.
    pub fn tick(
        &self,
        state: &mut TreeStateBlock<'_>,
        registers: &mut [Column],
        clock: Clock,
        agents: u64,
        host: &mut impl TreeHost,
    ) -> (u64, StatusMasks) {
        let mut dormant = state.masks[0];
        if dormant != 0 {
            dormant &= !(agents & clock.due(&state.counters[0]));
        }
        let awake = agents & !dormant;
        if awake == 0 {
            return (0, StatusMasks::default());
        }
        let mut evaluator = self.evaluator(state, registers, clock, host);
        let result = evaluator.tick(0, awake);
        if self.has_waits {
            let falling_dormant = awake & !result.ended() & !evaluator.needs_tick;
            for lane in set_bits(falling_dormant & !evaluator.has_wake_time) {
                state.counters[0][lane] = clock.now.wrapping_add(MAX_WAIT);
            }
            state.masks[0] = dormant | falling_dormant;
        }
        (awake, result)
    }

    /// Halts all running nodes for `agents`, and ends their learners' episodes.
    pub fn halt(
        &self,
        state: &mut TreeStateBlock<'_>,
        registers: &mut [Column],
        clock: Clock,
        agents: u64,
        host: &mut impl TreeHost,
    ) {
        state.wake(agents);
        let mut evaluator = self.evaluator(state, registers, clock, host);
        evaluator.halt(0, agents);
        evaluator.end_episodes(agents);
    }

    fn evaluator<'a, L: TreeHost>(
        &'a self,
        state: &'a mut TreeStateBlock<'_>,
        registers: &'a mut [Column],
        clock: Clock,
        host: &'a mut L,
    ) -> Evaluator<'a, L> {
        let (running, masks) = state.masks[1..].split_at_mut(self.nodes.len());
        Evaluator {
            tree: self,
            running,
            masks,
            counters: state.counters,
            blackboard: state.columns,
            registers,
            clock,
            traced: host.traced(),
            host,
            needs_tick: 0,
            has_wake_time: 0,
            trace_reason: None,
            is_one_shot: false,
        }
    }
}

/// One pass of a tree over a block of agents. Each node's method takes the mask of agents that reach the
/// node, and returns their statuses.
pub(super) struct Evaluator<'a, L> {
    pub(super) tree: &'a Tree,
    /// For each node, the agents for which it is running.
    pub(super) running: &'a mut [u64],
    pub(super) masks: &'a mut [u64],
    pub(super) counters: &'a mut [[u32; BLOCK]],
    pub(super) blackboard: &'a mut [Column],
    registers: &'a mut [Column],
    pub(super) clock: Clock,
    pub(super) host: &'a mut L,
    traced: u64,
    /// The agents that need their next tick whatever happens, and so cannot go dormant.
    pub(super) needs_tick: u64,
    /// The agents whose wake time has been set in this pass.
    has_wake_time: u64,
    /// Set by a node as it returns: agents whose trace reason is neither `Entered` nor `Resumed`, and that reason.
    pub(super) trace_reason: Option<(u64, TraceReason)>,
    /// Whether the nodes being ticked will be halted straight after, and so replace no running action.
    pub(super) is_one_shot: bool,
}

impl<L: TreeHost> Evaluator<'_, L> {
    #[inline(always)]
    pub(super) fn tick(&mut self, node: usize, agents: u64) -> StatusMasks {
        if agents == 0 {
            return StatusMasks::default();
        }
        match self.tree.nodes[node].kind {
            _ if self.tree.nodes[node].has_hooks => self.tick_with_hooks(node, agents),
            // The commonest nodes have no state to keep.
            NodeKind::Condition(code) if self.traced == 0 => {
                StatusMasks::from_condition(agents, self.test(code, agents))
            }
            NodeKind::Script(code) if self.traced == 0 => {
                self.run(code, agents);
                StatusMasks::all(Status::Success, agents)
            }
            _ => self.tick_without_hooks(node, agents),
        }
    }

    fn tick_without_hooks(&mut self, node: usize, agents: u64) -> StatusMasks {
        let (kind, resumed) = (self.tree.nodes[node].kind, self.running[node]);
        let result = match kind {
            NodeKind::Condition(code) => {
                StatusMasks::from_condition(agents, self.test(code, agents))
            }
            NodeKind::Script(code) => {
                self.run(code, agents);
                StatusMasks::all(Status::Success, agents)
            }
            NodeKind::Constant(status) => StatusMasks::all(status, agents),
            NodeKind::Leaf { number, waits } => self.leaf(node, number, waits, agents),
            NodeKind::Sequence { swap } => self.sequence(node, agents, swap),
            NodeKind::Reactive { swap } => self.reactive(node, agents, swap),
            NodeKind::Yielding { swap, remembers } => self.yielding(node, agents, swap, remembers),
            NodeKind::Parallel { successes, failures, skips_succeed } => {
                self.parallel(node, agents, [successes, failures], skips_succeed)
            }
            NodeKind::ParallelAll { failures } => self.parallel_all(node, agents, failures),
            NodeKind::TryCatch { .. } => self.try_catch(node, agents),
            NodeKind::Loop { queue, if_empty } => self.loop_over(node, agents, queue, if_empty),
            NodeKind::IfThenElse => self.branch(node, agents, false),
            NodeKind::WhileDoElse => self.branch(node, agents, true),
            NodeKind::Switch(code) => self.switch(node, agents, code),
            NodeKind::Random(codes) => self.random(node, agents, codes),
            NodeKind::Utility(codes) => self.utility(node, agents, codes),
            NodeKind::Layer { when, stays } => self.layer(node, agents, [when, stays]),
            NodeKind::Machine { initial, history } => self.machine(node, agents, initial, history),
            NodeKind::State { ending, .. } => self.state(node, agents, ending),
            NodeKind::Entry | NodeKind::Exit => self.tick_one_shot(node, agents),
            NodeKind::Trigger => self.trigger(node, agents),
            NodeKind::Transition(number) => self.transition(node, agents, number),
            NodeKind::Planner { number, .. } => self.planner(node, agents, number),
            NodeKind::Rules(number) => self.rules(node, agents, number),
            NodeKind::Assert(number) | NodeKind::Retract(number) | NodeKind::Match(number) => {
                self.fact_node(node, agents, number)
            }
            NodeKind::Learner(number) => self.learner(node, agents, number),
            _ => self.decorator(node, agents),
        };
        self.running[node] = (resumed | agents) & !result.ended();
        if self.tree.nodes[node].has_lingering_descendant {
            // A decorator passes a skip on without resetting its child, which its own parent will do.
            self.reset_lingering(
                node + 1,
                node,
                if kind.is_decorator() { result.finished() } else { result.ended() },
            );
        }
        if self.traced != 0 {
            let (special, reason) = self.trace_reason.take().unwrap_or((0, TraceReason::Entered));
            self.trace(node, special, result, reason);
            self.trace(node, agents & !special & resumed, result, TraceReason::Resumed);
            self.trace(node, agents & !special & !resumed, result, TraceReason::Entered);
        }
        result
    }

    fn tick_with_hooks(&mut self, node: usize, agents: u64) -> StatusMasks {
        let (hooks, mut result) = (&self.tree.hooks[node], StatusMasks::default());
        for (hook, status, reason) in [
            (hooks.failure_if, Status::Failure, TraceReason::FailureIf),
            (hooks.success_if, Status::Success, TraceReason::SuccessIf),
            (hooks.skip_if, Status::Skipped, TraceReason::SkipIf),
        ] {
            if let Some(code) = hook {
                let held = self.test(code, agents & !self.running[node] & !result.ended());
                result |= StatusMasks::all(status, held);
                self.trace(node, held, result, reason);
            }
        }
        if let Some(code) = hooks.only_while {
            let asked = agents & !result.ended();
            let stopped = asked & !self.test(code, asked);
            self.halt(node, stopped);
            result.skipped |= stopped;
            self.trace(node, stopped, result, TraceReason::While);
        }
        if agents & !result.ended() != 0 {
            result |= self.tick_without_hooks(node, agents & !result.ended());
        }
        for (hook, agents) in [
            (hooks.on_success, result.success),
            (hooks.on_failure, result.failure),
            (hooks.post, result.finished()),
        ] {
            if let Some(code) = hook.filter(|_| agents != 0) {
                self.run(code, agents);
            }
        }
        result
    }

    fn trace(&mut self, node: usize, agents: u64, result: StatusMasks, reason: TraceReason) {
        if agents & self.traced != 0 {
            self.host.trace(node, agents & self.traced, result, reason);
        }
    }

    pub(super) fn test(&mut self, code: u32, agents: u64) -> u64 {
        if agents == 0 {
            return 0;
        }
        let (agents, ask) =
            ((self.host.instruction_set(), agents), |lane, ask| self.host.answer(lane, ask));
        self.tree.codes[code as usize].test(agents, self.blackboard, self.registers, ask)
    }

    #[inline]
    pub(super) fn run(&mut self, code: u32, agents: u64) -> &Column {
        let (agents, ask) =
            ((self.host.instruction_set(), agents), |lane, ask| self.host.answer(lane, ask));
        self.tree.codes[code as usize].run(agents, self.blackboard, self.registers, ask)
    }

    /// The `agents` that pass a test, or all of them if there is no test.
    pub(super) fn test_optional(&mut self, code: Option<u32>, agents: u64) -> u64 {
        code.map_or(agents, |code| self.test(code, agents))
    }

    pub(super) fn report_limit(&mut self, node: usize, agents: u64, limit: ExceededLimit) {
        if agents != 0 {
            self.host.report_limit(node, agents, limit);
        }
    }

    /// Sets a node's timer to the milliseconds that `code` gives.
    pub(super) fn set_timer(&mut self, node: usize, code: u32, agents: u64) {
        if agents != 0 {
            let (milliseconds, clock) = (*self.run(code, agents), self.clock);
            let deadlines = &mut self.counters[self.tree.nodes[node].counter as usize];
            for lane in set_bits(agents) {
                deadlines[lane] = clock.now.wrapping_add(clock.steps(milliseconds[lane]));
            }
        }
    }

    /// The `agents` for which a node's timer has run out.
    pub(super) fn expired(&self, node: usize, agents: u64) -> u64 {
        match agents {
            0 => 0,
            _ => agents & self.clock.due(&self.counters[self.tree.nodes[node].counter as usize]),
        }
    }

    /// Makes sure that `agents` are ticked when a node's timer runs out.
    pub(super) fn await_timer(&mut self, node: usize, agents: u64) {
        let (node, now) = (&self.tree.nodes[node], self.clock.now);
        if node.is_polled {
            self.needs_tick |= agents;
        }
        for lane in set_bits(agents & !self.needs_tick) {
            let (deadline, wake_time) =
                (self.counters[node.counter as usize][lane], &mut self.counters[0][lane]);
            if self.has_wake_time >> lane & 1 == 0
                || deadline.wrapping_sub(now) < wake_time.wrapping_sub(now)
            {
                *wake_time = deadline;
            }
        }
        self.has_wake_time |= agents;
    }

    fn leaf(&mut self, node: usize, leaf: u32, waits: bool, agents: u64) -> StatusMasks {
        let (running, mut result) = (agents & self.running[node], StatusMasks::default());
        if running != 0 {
            result = self.host.call(leaf, LeafCall::Resume, running, self.blackboard);
        }
        let fresh = agents & !running;
        if fresh != 0 {
            result |= self.host.call(leaf, LeafCall::Enter, fresh, self.blackboard);
            let starting = fresh & !result.ended();
            if starting != 0 {
                self.halt_replaced(node, starting);
                result |= self.host.call(leaf, LeafCall::Start, starting, self.blackboard);
            }
        }
        if !waits || self.tree.nodes[node].is_polled {
            self.needs_tick |= agents & !result.ended();
        }
        result
    }

    /// Halts the actions that the one at `node` replaces, under each ancestor that can switch children.
    pub(super) fn halt_replaced(&mut self, mut node: usize, agents: u64) {
        while node != 0 && !self.is_one_shot {
            let parent = self.tree.nodes[node].parent as usize;
            if let NodeKind::Reactive { .. } | NodeKind::Utility(_) | NodeKind::Learner(_) =
                self.tree.nodes[parent].kind
            {
                self.halt_children_except(parent, node, agents & self.running[parent]);
            }
            node = parent;
        }
    }

    pub(super) fn halt_children_except(&mut self, parent: usize, spared: usize, agents: u64) {
        if agents != 0 {
            for child in self.tree.children(parent).filter(|&child| child != spared) {
                self.halt(child, agents);
            }
        }
    }

    /// Halts a node for the `agents` for which it is running.
    #[inline]
    pub(super) fn halt(&mut self, node: usize, agents: u64) {
        if agents & self.running[node] != 0 {
            self.halt_running(node, agents & self.running[node]);
        }
    }

    fn halt_running(&mut self, index: usize, agents: u64) {
        let node = &self.tree.nodes[index];
        if let NodeKind::TryCatch { catch_on_halt: true } = node.kind {
            self.catch_halt(index, agents);
        }
        self.halt_children_except(index, index, agents);
        match node.kind {
            NodeKind::Leaf { number, .. } => {
                _ = self.host.call(number, LeafCall::Halt, agents, self.blackboard)
            }
            NodeKind::State { .. } => self.tick_each(index, NodeKind::Exit, agents),
            NodeKind::Yielding { remembers: true, .. } | NodeKind::Machine { .. } => {}
            _ => self.clear_child_masks(index, agents),
        }
        self.reset_lingering(index, index, agents);
        self.running[index] &= !agents;
        if let Some(code) = self.tree.hooks[index].on_halted {
            self.run(code, agents);
        }
        self.trace(index, agents, StatusMasks::default(), TraceReason::Halted);
    }

    /// Clears the masks that a node keeps in its children.
    pub(super) fn clear_child_masks(&mut self, node: usize, agents: u64) {
        let count = self.tree.nodes[node].kind.mask_counts().1 as usize;
        for child in self.tree.children(node).filter(|_| count > 0 && agents != 0) {
            let masks = &mut self.masks[self.tree.nodes[child].parent_mask as usize..][..count];
            masks.iter_mut().for_each(|mask| *mask &= !agents);
        }
    }

    /// Clears the lingering state of the nodes from `first` to the end of the subtree of `top`.
    pub(super) fn reset_lingering(&mut self, first: usize, top: usize, agents: u64) {
        let top = &self.tree.nodes[top];
        if agents != 0 && (top.has_lingering_descendant || top.kind.has_lingering_state()) {
            let nodes = &self.tree.nodes[first..top.end as usize];
            for node in nodes.iter().filter(|node| node.kind.has_lingering_state()) {
                self.masks[node.own_mask as usize] &= !agents;
            }
        }
    }
}
