//! Hierarchical state machines. A machine's first mask holds the agents that are changing state. Its second
//! holds those that a transition from outside has sent to one of its states. Each state has a mask of the
//! agents that are in it, or last were.

use super::evaluate::Evaluator;
use super::{NodeKind, Status, StatusMasks, TreeHost};

/// A transition out of a state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Transition {
    /// The node index of the target state, which may be in a machine above or below.
    pub target: u32,
    /// The node index of a [`NodeKind::Trigger`] that must have succeeded.
    pub trigger: Option<u32>,
    /// The bytecode index of the milliseconds that must have passed in the state.
    pub after: Option<u32>,
    /// The bytecode index of a condition that must hold.
    pub test: Option<u32>,
    /// Whether it is taken when the state's action succeeds, and when it fails. With neither, it is tried
    /// before the action is ticked.
    pub on: [bool; 2],
}

impl<L: TreeHost> Evaluator<'_, L> {
    fn current(&mut self, state: usize) -> &mut u64 {
        &mut self.masks[self.tree.nodes[state].parent_mask as usize]
    }

    fn make_current(&mut self, state: usize, agents: u64) {
        self.clear_child_masks(self.tree.nodes[state].parent as usize, agents);
        *self.current(state) |= agents;
    }

    /// Cancels the transitions that sent `agents` to states in the machines from `top` down, if they never got there.
    fn cancel_pending_entries(&mut self, top: usize, agents: u64) {
        let nodes = &self.tree.nodes;
        for node in nodes[top..nodes[top].end as usize].iter().take_while(|_| agents != 0) {
            if let NodeKind::Machine { .. } = node.kind {
                self.masks[node.own_mask as usize + 1] &= !agents;
            }
        }
    }

    /// In one tick an agent may leave the state that it was in and enter the next, but gets no further.
    #[inline(never)]
    pub(super) fn machine(
        &mut self,
        node: usize,
        agents: u64,
        initial: u32,
        history: bool,
    ) -> StatusMasks {
        let (own, fresh) = (self.tree.nodes[node].own_mask as usize, agents & !self.running[node]);
        let has_state = if history {
            self.tree.children(node).fold(0, |all, state| all | *self.current(state))
        } else {
            self.masks[own + 1]
        };
        self.cancel_pending_entries(node, fresh & !self.masks[own + 1]);
        self.masks[own + 1] &= !fresh;
        self.tree
            .children(node)
            .nth(initial as usize)
            .into_iter()
            .for_each(|state| self.make_current(state, fresh & !has_state));
        let (mut result, mut round) = (StatusMasks::default(), agents);
        while round != 0 {
            let mut waiting = std::mem::take(&mut round);
            for state in self.tree.children(node) {
                let (ticked, was_running) = (waiting & *self.current(state), self.running[state]);
                result |= self.tick(state, ticked);
                let leaving = ticked & self.masks[own];
                self.masks[own] &= !leaving;
                self.halt(state, leaving);
                (waiting, round) = (waiting & !ticked, round | leaving & was_running);
                self.needs_tick |= leaving & !was_running;
            }
        }
        self.clear_child_masks(node, result.ended());
        result
    }

    #[inline(never)]
    pub(super) fn state(
        &mut self,
        node: usize,
        agents: u64,
        ending: Option<Status>,
    ) -> StatusMasks {
        let (tree, fresh) = (self.tree, agents & !self.running[node]);
        let mut action = None;
        self.tick_each(node, NodeKind::Entry, fresh);
        for child in tree.children(node) {
            match tree.nodes[child].kind {
                NodeKind::Transition(number) => tree.tables.transitions[number as usize]
                    .after
                    .into_iter()
                    .for_each(|code| self.set_timer(child, code, fresh)),
                NodeKind::Entry | NodeKind::Exit | NodeKind::Trigger => {}
                _ => action = Some(child),
            }
        }
        let staying = self.try_transitions(node, agents, None);
        let acted = action.map_or(StatusMasks::all(Status::Success, staying), |action| {
            self.tick(action, staying)
        });
        let done = acted.ended() & !*self.own_mask(tree.nodes[node].parent as usize);
        let done = self.try_transitions(node, done, Some(acted));
        let Some(ending) = ending else {
            self.needs_tick |= if action.is_some() { done } else { 0 };
            return StatusMasks::default();
        };
        self.tick_each(node, NodeKind::Exit, done);
        StatusMasks::all(ending, done)
    }

    /// Tries the transitions that come before a state's action or, given how the action `ended`, those that
    /// follow it. Returns the agents that take none.
    fn try_transitions(
        &mut self,
        state: usize,
        mut agents: u64,
        ended: Option<StatusMasks>,
    ) -> u64 {
        let tree = self.tree;
        for child in tree.children(state) {
            match (tree.nodes[child].kind, ended) {
                (NodeKind::Trigger, None) => _ = self.tick(child, agents),
                (NodeKind::Transition(number), _) => {
                    let asked = match (tree.tables.transitions[number as usize].on, ended) {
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

    pub(super) fn tick_each(&mut self, state: usize, kind: NodeKind, agents: u64) {
        let tree = self.tree;
        tree.children(state)
            .filter(|&child| agents != 0 && tree.nodes[child].kind == kind)
            .for_each(|child| _ = self.tick(child, agents));
    }

    /// Ticks each child once, and halts it if it keeps running. Except under an entry or exit node, an agent
    /// stops at the first child that neither succeeds nor is skipped.
    #[inline(never)]
    pub(super) fn tick_one_shot(&mut self, node: usize, agents: u64) -> StatusMasks {
        let (was_one_shot, mut passed) = (std::mem::replace(&mut self.is_one_shot, true), agents);
        for child in self.tree.children(node) {
            let result = self.tick(child, passed);
            self.halt(child, passed);
            if !matches!(self.tree.nodes[node].kind, NodeKind::Entry | NodeKind::Exit) {
                passed &= result.success | result.skipped;
            }
        }
        self.is_one_shot = was_one_shot;
        StatusMasks::from_condition(agents, passed)
    }

    #[inline(never)]
    pub(super) fn trigger(&mut self, node: usize, agents: u64) -> StatusMasks {
        let result = self.tick_one_shot(node, agents);
        *self.own_mask(node) = *self.own_mask(node) & !agents | result.success;
        result
    }

    #[inline(never)]
    pub(super) fn transition(&mut self, node: usize, agents: u64, number: u32) -> StatusMasks {
        let (nodes, transition) = (&self.tree.nodes, self.tree.tables.transitions[number as usize]);
        let (mut taken, target, state) =
            (agents, transition.target as usize, nodes[node].parent as usize);
        if (state + 1..nodes[state].end as usize).contains(&target) {
            // Agents that are already in the target substate stay, or they would re-enter it on every tick.
            let sent = self.masks[nodes[nodes[target].parent as usize].own_mask as usize + 1];
            taken &= !(self.running[target] | sent & *self.current(target));
        }
        if transition.after.is_some() {
            let due = self.expired(node, agents);
            self.await_timer(node, agents & !due);
            taken &= due;
        }
        taken &= transition.trigger.map_or(u64::MAX, |trigger| *self.own_mask(trigger as usize));
        taken = self.tick_one_shot(node, taken).success;
        taken = self.test_optional(transition.test, taken);
        self.cancel_pending_entries(state, taken);
        // Walk from the target up to the first machine that also holds this node.
        let mut below = target;
        while taken != 0 && below != 0 {
            let above = nodes[below].parent as usize;
            if let NodeKind::Machine { .. } = nodes[above].kind {
                let is_shared = (above..nodes[above].end as usize).contains(&node);
                self.make_current(below, taken);
                self.masks[nodes[above].own_mask as usize + usize::from(!is_shared)] |= taken;
                if is_shared {
                    break;
                }
            }
            below = above;
        }
        StatusMasks::from_condition(agents, taken)
    }
}
