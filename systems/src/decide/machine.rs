//! State machines. A machine's own masks hold those who are changing state, and those who have been sent to one of
//! its states from outside. Each state has a mask of those whose state it is, or last was.

use super::evaluate::Pass;
use super::{Kind, Leaves, Status, Verdict};

/// A way out of a state. Each `u32` but the first two is a code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Transition {
    /// The node of a state, which may be in a machine above or below.
    pub target: u32,
    /// The node of a [`Kind::Trigger`] that must have succeeded.
    pub trigger: Option<u32>,
    /// The milliseconds that must have passed in the state.
    pub after: Option<u32>,
    /// What must hold.
    pub test: Option<u32>,
    /// Whether it is taken when the state's action succeeds, and fails; with neither, before that is ticked.
    pub on: [bool; 2],
}

impl<L: Leaves> Pass<'_, L> {
    fn current(&mut self, state: usize) -> &mut u64 {
        &mut self.masks[self.tree.nodes[state].lent as usize]
    }

    fn make_current(&mut self, state: usize, agents: u64) {
        self.clear_lent(self.tree.nodes[state].parent as usize, agents);
        *self.current(state) |= agents;
    }

    /// Forgets the states that `agents` were sent to in the machines from `top` down, but never got to.
    fn unsend(&mut self, top: usize, agents: u64) {
        let nodes = &self.tree.nodes;
        for node in nodes[top..nodes[top].end as usize].iter().take_while(|_| agents != 0) {
            if let Kind::Machine { .. } = node.kind {
                self.masks[node.own as usize + 1] &= !agents;
            }
        }
    }

    /// An agent may leave the state that it was in and enter the next in one tick, but gets no further.
    #[inline(never)]
    pub(super) fn machine(
        &mut self,
        node: usize,
        agents: u64,
        initial: u32,
        history: bool,
    ) -> Verdict {
        let (own, fresh) = (self.tree.nodes[node].own as usize, agents & !self.running[node]);
        let placed = if history {
            self.tree.children(node).fold(0, |all, state| all | *self.current(state))
        } else {
            self.masks[own + 1]
        };
        self.unsend(node, fresh & !self.masks[own + 1]);
        self.masks[own + 1] &= !fresh;
        self.tree
            .children(node)
            .nth(initial as usize)
            .into_iter()
            .for_each(|state| self.make_current(state, fresh & !placed));
        let (mut verdict, mut round) = (Verdict::default(), agents);
        while round != 0 {
            let mut waiting = std::mem::take(&mut round);
            for state in self.tree.children(node) {
                let (ticked, was_running) = (waiting & *self.current(state), self.running[state]);
                verdict |= self.tick(state, ticked);
                let leaving = ticked & self.masks[own];
                self.masks[own] &= !leaving;
                self.halt(state, leaving);
                (waiting, round) = (waiting & !ticked, round | leaving & was_running);
                self.busy |= leaving & !was_running;
            }
        }
        self.clear_lent(node, verdict.ended());
        verdict
    }

    #[inline(never)]
    pub(super) fn state(&mut self, node: usize, agents: u64, ending: Option<Status>) -> Verdict {
        let (tree, fresh) = (self.tree, agents & !self.running[node]);
        let mut action = None;
        self.tick_each(node, Kind::Entry, fresh);
        for child in tree.children(node) {
            match tree.nodes[child].kind {
                Kind::Transition(number) => tree.parts.transitions[number as usize]
                    .after
                    .into_iter()
                    .for_each(|code| self.set_timer(child, code, fresh)),
                Kind::Entry | Kind::Exit | Kind::Trigger => {}
                _ => action = Some(child),
            }
        }
        let staying = self.try_transitions(node, agents, None);
        let acted = action
            .map_or(Verdict::all(Status::Success, staying), |action| self.tick(action, staying));
        let done = acted.ended() & !*self.own(tree.nodes[node].parent as usize);
        let done = self.try_transitions(node, done, Some(acted));
        let Some(ending) = ending else {
            self.busy |= if action.is_some() { done } else { 0 };
            return Verdict::default();
        };
        self.tick_each(node, Kind::Exit, done);
        Verdict::all(ending, done)
    }

    /// Tries the transitions for before a state's action, or for how it has `ended`. Returns those that take none.
    fn try_transitions(&mut self, state: usize, mut agents: u64, ended: Option<Verdict>) -> u64 {
        let tree = self.tree;
        for child in tree.children(state) {
            match (tree.nodes[child].kind, ended) {
                (Kind::Trigger, None) => _ = self.tick(child, agents),
                (Kind::Transition(number), _) => {
                    let asked = match (tree.parts.transitions[number as usize].on, ended) {
                        ([false, false], None) => agents,
                        ([on_success, on_failure], Some(ended)) => {
                            agents
                                & (if on_success { !ended.failure } else { 0 }
                                    | if on_failure { ended.failure } else { 0 })
                        }
                        _ => 0,
                    };
                    agents &= !self.tick(child, asked).success;
                }
                _ => {}
            }
        }
        agents
    }

    pub(super) fn tick_each(&mut self, state: usize, kind: Kind, agents: u64) {
        let tree = self.tree;
        tree.children(state)
            .filter(|&child| agents != 0 && tree.nodes[child].kind == kind)
            .for_each(|child| _ = self.tick(child, agents));
    }

    /// Ticks each child once, and halts it if it runs on. Conditions stop at the first that does not succeed.
    #[inline(never)]
    pub(super) fn briefly(&mut self, node: usize, agents: u64) -> Verdict {
        let (was_brief, mut passed) = (std::mem::replace(&mut self.is_brief, true), agents);
        for child in self.tree.children(node) {
            let verdict = self.tick(child, passed);
            self.halt(child, passed);
            if !matches!(self.tree.nodes[node].kind, Kind::Entry | Kind::Exit) {
                passed &= verdict.success | verdict.skipped;
            }
        }
        self.is_brief = was_brief;
        Verdict::of_condition(agents, passed)
    }

    #[inline(never)]
    pub(super) fn trigger(&mut self, node: usize, agents: u64) -> Verdict {
        let verdict = self.briefly(node, agents);
        *self.own(node) = *self.own(node) & !agents | verdict.success;
        verdict
    }

    #[inline(never)]
    pub(super) fn transition(&mut self, node: usize, agents: u64, number: u32) -> Verdict {
        let (nodes, transition) = (&self.tree.nodes, self.tree.parts.transitions[number as usize]);
        let (mut taken, target, state) =
            (agents, transition.target as usize, nodes[node].parent as usize);
        if (state + 1..nodes[state].end as usize).contains(&target) {
            // Those in that substate stay, or they would be taken out of it on every tick.
            let sent = self.masks[nodes[nodes[target].parent as usize].own as usize + 1];
            taken &= !(self.running[target] | sent & *self.current(target));
        }
        if transition.after.is_some() {
            let due = self.expired(node, agents);
            self.await_timer(node, agents & !due);
            taken &= due;
        }
        taken &= transition.trigger.map_or(u64::MAX, |trigger| *self.own(trigger as usize));
        taken = self.briefly(node, taken).success;
        taken = self.pass_test(transition.test, taken);
        self.unsend(state, taken);
        // From the target up to the first machine that holds this node too.
        let mut below = target;
        while taken != 0 && below != 0 {
            let above = nodes[below].parent as usize;
            if let Kind::Machine { .. } = nodes[above].kind {
                let is_shared = (above..nodes[above].end as usize).contains(&node);
                self.make_current(below, taken);
                self.masks[nodes[above].own as usize + usize::from(!is_shared)] |= taken;
                if is_shared {
                    break;
                }
            }
            below = above;
        }
        Verdict::of_condition(agents, taken)
    }
}
