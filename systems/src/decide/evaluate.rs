//! One pass of a tree over a block of agents: what all nodes share, and the leaves.

use super::{BLOCK, Column, Experience, Kind, MindBlock, Status, Tree, Values, Verdict};
use crate::math::{InstructionSet, set_bits};

/// The longest wait in steps, so that deadlines can be compared on a clock that wraps.
const LONGEST_WAIT: u32 = i32::MAX as u32;

/// What is asked of a leaf.
///
/// Entering and starting are apart so that an action which is about to run can first have the one
/// it replaces halted, while one that ends at once disturbs nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// It is reached afresh. The agents for which it does not end at once get `Start`.
    Enter,
    /// It begins to run, and may yet end at once.
    Start,
    /// It goes on.
    Resume,
    /// It is cut short. Its verdict does not count.
    Halt,
}

/// Why a node gave what it did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// It was reached afresh.
    Entered,
    /// It was running.
    Resumed,
    /// It was cut short from above.
    Halted,
    /// The hook of that name held.
    FailureIf,
    /// Likewise.
    SuccessIf,
    /// Likewise.
    SkipIf,
    /// The hook of that name did not hold.
    While,
    /// Its test did not hold, or it is cooling down or has had its one run.
    Barred,
    /// Its time was up.
    TimedOut,
}

/// What a node has run out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Excess {
    /// Its budget of work.
    Work,
    /// Room for the steps of a plan.
    Steps,
    /// Room in the working memory.
    Facts,
}

/// The conditions and actions of a tree, and what else it needs of the world.
pub trait Leaves {
    /// Calls a leaf for `agents`, which is never empty.
    fn call(&mut self, leaf: u32, call: Call, agents: u64, board: &mut [Column]) -> Verdict;

    /// What to compute with.
    fn set(&self) -> InstructionSet;

    /// A new number from 0 up to 1 for the agent in `lane`.
    fn draw(&mut self, lane: usize) -> f32;

    /// Tells that a node has given up for `agents`, which is never empty.
    fn exceed(&mut self, node: usize, agents: u64, excess: Excess);

    /// What one of the tree's learners has learnt so far.
    fn values(&self, learner: u32) -> &Values;

    /// Passes on what it is to learn from.
    fn learn(&mut self, learner: u32, experience: Experience);

    /// The agents that [`Self::note`] is to hear of.
    fn traced(&self) -> u64;

    /// Tells that a node has given `verdict` to `agents`; after its children have.
    fn note(&mut self, node: usize, agents: u64, verdict: Verdict, reason: Reason);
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
    /// The steps that cover `milliseconds`.
    #[inline]
    pub fn steps(self, milliseconds: f32) -> u32 {
        // Less a little, so that a whole number of steps does not round up to one more.
        let steps = f64::from(milliseconds) / 1000.0 / f64::from(self.dt) * (1.0 - 1e-6);
        (steps.ceil() as u32).min(LONGEST_WAIT)
    }

    /// The lanes whose deadline has come.
    #[inline]
    fn due(self, deadlines: &[u32; BLOCK]) -> u64 {
        let is_due =
            deadlines.map(|deadline| u8::from(self.now.wrapping_sub(deadline) <= LONGEST_WAIT));
        // The product gathers the low bits of eight bytes in its top byte.
        let pack =
            |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        is_due.as_chunks().0.iter().rev().fold(0, |mask, eight| mask << 8 | pack(eight))
    }
}

impl Tree {
    /// Ticks the root once for those of `agents` that are not dormant, and returns these and their
    /// verdict. An agent is dormant while only time or a leaf that waits can change what it does.
    pub fn tick(
        &self,
        mind: &mut MindBlock<'_>,
        registers: &mut [Column],
        clock: Clock,
        agents: u64,
        leaves: &mut impl Leaves,
    ) -> (u64, Verdict) {
        let mut dormant = mind.masks[0];
        if dormant != 0 {
            dormant &= !(agents & clock.due(&mind.counters[0]));
        }
        let awake = agents & !dormant;
        if awake == 0 {
            return (0, Verdict::default());
        }
        let mut pass = self.pass(mind, registers, clock, leaves);
        let verdict = pass.tick(0, awake);
        if self.has_waits {
            let resting = awake & !verdict.ended() & !pass.busy;
            for lane in set_bits(resting & !pass.alarmed) {
                mind.counters[0][lane] = clock.now.wrapping_add(LONGEST_WAIT);
            }
            mind.masks[0] = dormant | resting;
        }
        (awake, verdict)
    }

    /// Halts all that runs for `agents`, whose lives end here as far as learners are concerned.
    pub fn halt(
        &self,
        mind: &mut MindBlock<'_>,
        registers: &mut [Column],
        clock: Clock,
        agents: u64,
        leaves: &mut impl Leaves,
    ) {
        mind.wake(agents);
        let mut pass = self.pass(mind, registers, clock, leaves);
        pass.halt(0, agents);
        pass.end_episodes(agents);
    }

    fn pass<'a, L: Leaves>(
        &'a self,
        mind: &'a mut MindBlock<'_>,
        registers: &'a mut [Column],
        clock: Clock,
        leaves: &'a mut L,
    ) -> Pass<'a, L> {
        let (running, masks) = mind.masks[1..].split_at_mut(self.nodes.len());
        Pass {
            tree: self,
            running,
            masks,
            counters: mind.counters,
            board: mind.columns,
            registers,
            clock,
            traced: leaves.traced(),
            leaves,
            busy: 0,
            alarmed: 0,
            excused: None,
            is_brief: false,
        }
    }
}

pub(super) struct Pass<'a, L> {
    pub(super) tree: &'a Tree,
    /// By node.
    pub(super) running: &'a mut [u64],
    pub(super) masks: &'a mut [u64],
    pub(super) counters: &'a mut [[u32; BLOCK]],
    pub(super) board: &'a mut [Column],
    registers: &'a mut [Column],
    pub(super) clock: Clock,
    pub(super) leaves: &'a mut L,
    traced: u64,
    /// Those that need their next tick whatever happens.
    pub(super) busy: u64,
    /// Those whose time to wake has been set in this pass.
    alarmed: u64,
    /// Set by a node as it returns, for the agents that have a special reason.
    pub(super) excused: Option<(u64, Reason)>,
    /// Whether what is ticked now is halted at once, and so replaces nothing.
    pub(super) is_brief: bool,
}

impl<L: Leaves> Pass<'_, L> {
    #[inline(always)]
    pub(super) fn tick(&mut self, node: usize, agents: u64) -> Verdict {
        if agents == 0 {
            return Verdict::default();
        }
        match self.tree.nodes[node].kind {
            _ if self.tree.nodes[node].has_hooks => self.tick_with_hooks(node, agents),
            // The commonest nodes have no state to keep.
            Kind::Condition(code) if self.traced == 0 => {
                Verdict::of_condition(agents, self.test(code, agents))
            }
            Kind::Script(code) if self.traced == 0 => {
                self.run(code, agents);
                Verdict::all(Status::Success, agents)
            }
            _ => self.tick_itself(node, agents),
        }
    }

    fn tick_itself(&mut self, node: usize, agents: u64) -> Verdict {
        let (kind, resumed) = (self.tree.nodes[node].kind, self.running[node]);
        let verdict = match kind {
            Kind::Condition(code) => Verdict::of_condition(agents, self.test(code, agents)),
            Kind::Script(code) => {
                self.run(code, agents);
                Verdict::all(Status::Success, agents)
            }
            Kind::Constant(status) => Verdict::all(status, agents),
            Kind::Leaf { number, waits } => self.leaf(node, number, waits, agents),
            Kind::Sequence { swap } => self.sequence(node, agents, swap),
            Kind::Reactive { swap } => self.reactive(node, agents, swap),
            Kind::Yielding { swap, remembers } => self.yielding(node, agents, swap, remembers),
            Kind::Parallel { successes, failures, skips_succeed } => {
                self.parallel(node, agents, [successes, failures], skips_succeed)
            }
            Kind::ParallelAll { failures } => self.parallel_all(node, agents, failures),
            Kind::IfThenElse => self.branch(node, agents, false),
            Kind::WhileDoElse => self.branch(node, agents, true),
            Kind::Switch(code) => self.switch(node, agents, code),
            Kind::Random(codes) => self.random(node, agents, codes),
            Kind::Utility(codes) => self.utility(node, agents, codes),
            Kind::Layer { when, stays } => self.layer(node, agents, [when, stays]),
            Kind::Machine { initial, history } => self.machine(node, agents, initial, history),
            Kind::State { ending, .. } => self.state(node, agents, ending),
            Kind::Entry | Kind::Exit => self.briefly(node, agents),
            Kind::Trigger => self.trigger(node, agents),
            Kind::Transition(number) => self.transition(node, agents, number),
            Kind::Planner { number, .. } => self.planner(node, agents, number),
            Kind::Rules(number) => self.rules(node, agents, number),
            Kind::Assert(number) | Kind::Retract(number) | Kind::Match(number) => {
                self.consult(node, agents, number)
            }
            Kind::Learner(number) => self.learner(node, agents, number),
            _ => self.decorator(node, agents),
        };
        self.running[node] = (resumed | agents) & !verdict.ended();
        if self.tree.nodes[node].has_lingerers {
            // A decorator passes a skip on without resetting its child, which its own parent will do.
            self.forget(
                node + 1,
                node,
                if kind.is_decorator() { verdict.finished() } else { verdict.ended() },
            );
        }
        if self.traced != 0 {
            let (excused, reason) = self.excused.take().unwrap_or((0, Reason::Entered));
            self.note(node, excused, verdict, reason);
            self.note(node, agents & !excused & resumed, verdict, Reason::Resumed);
            self.note(node, agents & !excused & !resumed, verdict, Reason::Entered);
        }
        verdict
    }

    fn tick_with_hooks(&mut self, node: usize, agents: u64) -> Verdict {
        let (hooks, mut verdict) = (&self.tree.hooks[node], Verdict::default());
        for (hook, status, reason) in [
            (hooks.failure_if, Status::Failure, Reason::FailureIf),
            (hooks.success_if, Status::Success, Reason::SuccessIf),
            (hooks.skip_if, Status::Skipped, Reason::SkipIf),
        ] {
            if let Some(code) = hook {
                let held = self.test(code, agents & !self.running[node] & !verdict.ended());
                verdict |= Verdict::all(status, held);
                self.note(node, held, verdict, reason);
            }
        }
        if let Some(code) = hooks.only_while {
            let asked = agents & !verdict.ended();
            let stopped = asked & !self.test(code, asked);
            self.halt(node, stopped);
            verdict.skipped |= stopped;
            self.note(node, stopped, verdict, Reason::While);
        }
        if agents & !verdict.ended() != 0 {
            verdict |= self.tick_itself(node, agents & !verdict.ended());
        }
        for (hook, agents) in [
            (hooks.on_success, verdict.success),
            (hooks.on_failure, verdict.failure),
            (hooks.post, verdict.finished()),
        ] {
            if let Some(code) = hook.filter(|_| agents != 0) {
                self.run(code, agents);
            }
        }
        verdict
    }

    fn note(&mut self, node: usize, agents: u64, verdict: Verdict, reason: Reason) {
        if agents & self.traced != 0 {
            self.leaves.note(node, agents & self.traced, verdict, reason);
        }
    }

    pub(super) fn test(&mut self, code: u32, agents: u64) -> u64 {
        if agents == 0 {
            return 0;
        }
        let (agents, draw) = ((self.leaves.set(), agents), |lane| self.leaves.draw(lane));
        self.tree.codes[code as usize].test(agents, self.board, self.registers, draw)
    }

    #[inline]
    pub(super) fn run(&mut self, code: u32, agents: u64) -> &Column {
        let (agents, draw) = ((self.leaves.set(), agents), |lane| self.leaves.draw(lane));
        self.tree.codes[code as usize].run(agents, self.board, self.registers, draw)
    }

    /// Those of `agents` that pass a test, which may be none.
    pub(super) fn pass_test(&mut self, code: Option<u32>, agents: u64) -> u64 {
        code.map_or(agents, |code| self.test(code, agents))
    }

    pub(super) fn exceed(&mut self, node: usize, agents: u64, excess: Excess) {
        if agents != 0 {
            self.leaves.exceed(node, agents, excess);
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

    /// Those of `agents` for which a node's timer has run out.
    pub(super) fn expired(&self, node: usize, agents: u64) -> u64 {
        match agents {
            0 => 0,
            _ => agents & self.clock.due(&self.counters[self.tree.nodes[node].counter as usize]),
        }
    }

    /// Sees to it that `agents` are ticked when a node's timer runs out.
    pub(super) fn await_timer(&mut self, node: usize, agents: u64) {
        let (node, now) = (&self.tree.nodes[node], self.clock.now);
        if node.is_polled {
            self.busy |= agents;
        }
        for lane in set_bits(agents & !self.busy) {
            let (deadline, alarm) =
                (self.counters[node.counter as usize][lane], &mut self.counters[0][lane]);
            if self.alarmed >> lane & 1 == 0 || deadline.wrapping_sub(now) < alarm.wrapping_sub(now)
            {
                *alarm = deadline;
            }
        }
        self.alarmed |= agents;
    }

    fn leaf(&mut self, node: usize, leaf: u32, waits: bool, agents: u64) -> Verdict {
        let (running, mut verdict) = (agents & self.running[node], Verdict::default());
        if running != 0 {
            verdict = self.leaves.call(leaf, Call::Resume, running, self.board);
        }
        let fresh = agents & !running;
        if fresh != 0 {
            verdict |= self.leaves.call(leaf, Call::Enter, fresh, self.board);
            let starting = fresh & !verdict.ended();
            if starting != 0 {
                self.halt_replaced(node, starting);
                verdict |= self.leaves.call(leaf, Call::Start, starting, self.board);
            }
        }
        if !waits || self.tree.nodes[node].is_polled {
            self.busy |= agents & !verdict.ended();
        }
        verdict
    }

    /// Halts what an action at `node` takes over from, under each node above it that switches.
    pub(super) fn halt_replaced(&mut self, mut node: usize, agents: u64) {
        while node != 0 && !self.is_brief {
            let parent = self.tree.nodes[node].parent as usize;
            if let Kind::Reactive { .. } | Kind::Utility(_) | Kind::Learner(_) =
                self.tree.nodes[parent].kind
            {
                self.halt_children_but(parent, node, agents & self.running[parent]);
            }
            node = parent;
        }
    }

    pub(super) fn halt_children_but(&mut self, parent: usize, spared: usize, agents: u64) {
        if agents != 0 {
            for child in self.tree.children(parent).filter(|&child| child != spared) {
                self.halt(child, agents);
            }
        }
    }

    /// Halts a node for those of `agents` that run it.
    #[inline]
    pub(super) fn halt(&mut self, node: usize, agents: u64) {
        if agents & self.running[node] != 0 {
            self.halt_running(node, agents & self.running[node]);
        }
    }

    fn halt_running(&mut self, index: usize, agents: u64) {
        let node = &self.tree.nodes[index];
        self.halt_children_but(index, index, agents);
        match node.kind {
            Kind::Leaf { number, .. } => {
                _ = self.leaves.call(number, Call::Halt, agents, self.board)
            }
            Kind::State { .. } => self.tick_each(index, Kind::Exit, agents),
            Kind::Yielding { remembers: true, .. } | Kind::Machine { .. } => {}
            _ => self.clear_lent(index, agents),
        }
        self.forget(index, index, agents);
        self.running[index] &= !agents;
        if let Some(code) = self.tree.hooks[index].on_halted {
            self.run(code, agents);
        }
        self.note(index, agents, Verdict::default(), Reason::Halted);
    }

    /// Clears the masks that a node keeps in its children.
    pub(super) fn clear_lent(&mut self, node: usize, agents: u64) {
        let count = self.tree.nodes[node].kind.masks().1 as usize;
        for child in self.tree.children(node).filter(|_| count > 0 && agents != 0) {
            let lent = &mut self.masks[self.tree.nodes[child].lent as usize..][..count];
            lent.iter_mut().for_each(|mask| *mask &= !agents);
        }
    }

    /// Clears what lingers in the nodes from `first` to the last that is below `top`.
    pub(super) fn forget(&mut self, first: usize, top: usize, agents: u64) {
        let top = &self.tree.nodes[top];
        if agents != 0 && (top.has_lingerers || top.kind.lingers()) {
            let nodes = &self.tree.nodes[first..top.end as usize];
            for node in nodes.iter().filter(|node| node.kind.lingers()) {
                self.masks[node.own as usize] &= !agents;
            }
        }
    }
}
