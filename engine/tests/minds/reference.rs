//! A behaviour tree for one agent, written plainly from BehaviorTree.CPP's rules.

use throng::Outcome::{self, Failure, Running, Skipped, Success};

/// A `bool` swaps success and failure, times are in ticks, and a `usize` names a key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Sequence(bool),
    Async(bool),
    WithMemory,
    Reactive(bool),
    Parallel(i32, i32),
    ParallelAll(usize),
    /// Whether it catches a halt.
    TryCatch(bool),
    /// The number of its items, which count from 0 and go to the last key, and what it gives after them.
    Loop(usize, Outcome),
    IfThenElse,
    WhileDoElse,
    Switch(usize),
    Utility,
    Inverter,
    Force(bool),
    Repeat(bool, i32),
    KeepRunning,
    Delay(u64),
    Timeout(u64),
    Cooldown(u64),
    RunOnce(bool),
    Precondition(usize, Outcome),
    SubTree,
    Sleep(u64),
    Condition(usize),
    Ask,
    Act,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Type,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// The keys of `_failureIf`, `_successIf`, `_skipIf` and `_while`.
    pub before: [Option<usize>; 4],
    /// Whether it has `_onSuccess`, `_onFailure`, `_post` and `_onHalted`.
    pub after: [bool; 4],
}

#[derive(Clone, Default)]
struct Progress {
    is_running: bool,
    cursor: usize,
    skips: usize,
    /// Of a parallel's child.
    result: Option<Outcome>,
    count: i32,
    deadline: Option<u64>,
    is_latched: bool,
    cool_at: u64,
    once: Option<Outcome>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Ask,
    Start,
    Tick,
    Halt,
}

pub const KEYS: usize = 4;
/// The value of a key that counts as true, and the bonus of a running child.
pub const HOT: f32 = 3.0;
pub const BONUS: f32 = 1.5;

/// What a hook that runs after a node makes of a tally.
pub fn mix(tally: f32, node: usize, hook: usize) -> f32 {
    ((tally as i32 * 31 + (4 * node + hook) as i32) & 0xFFFF) as f32
}

pub struct Plain<'a> {
    nodes: &'a [Node],
    progress: Vec<Progress>,
    leaf: Box<dyn Fn(usize, u64) -> Outcome>,
    /// Whether the nodes being ticked are about to be halted, and so take over from nothing.
    is_cleaning_up: bool,
    pub now: u64,
    pub keys: [f32; KEYS],
    pub tally: f32,
    pub log: Vec<(u64, usize, Call)>,
}

fn swap(outcome: Outcome, swaps: bool) -> Outcome {
    match outcome {
        Success if swaps => Failure,
        Failure if swaps => Success,
        other => other,
    }
}

fn has_finished(outcome: Outcome) -> bool {
    matches!(outcome, Success | Failure)
}

impl<'a> Plain<'a> {
    /// `leaf` gives the outcome of a node in a tick.
    pub fn new(nodes: &'a [Node], leaf: impl Fn(usize, u64) -> Outcome + 'static) -> Self {
        Self {
            nodes,
            progress: vec![Progress::default(); nodes.len()],
            leaf: Box::new(leaf),
            is_cleaning_up: false,
            now: 0,
            keys: [0.0; KEYS],
            tally: 0.0,
            log: Vec::new(),
        }
    }

    fn holds(&self, key: usize) -> bool {
        self.keys[key] == HOT
    }

    fn hook(&mut self, node: usize, hook: usize) {
        if self.nodes[node].after[hook] {
            self.tally = mix(self.tally, node, hook);
        }
    }

    /// Clears the counts, timers and latches that a skip has left in a subtree.
    fn clear(&mut self, node: usize) {
        let own = &mut self.progress[node];
        (own.count, own.deadline, own.is_latched) = (0, None, false);
        self.nodes[node].children.iter().for_each(|&child| self.clear(child));
    }

    fn reset_children(&mut self, node: usize) {
        self.halt_others(node, node);
        for &child in &self.nodes[node].children {
            self.clear(child);
            self.progress[child].result = None;
        }
        if self.nodes[node].kind != Type::WithMemory {
            self.progress[node].cursor = 0;
        }
    }

    fn halt_others(&mut self, parent: usize, spared: usize) {
        self.nodes[parent]
            .children
            .iter()
            .filter(|&&child| child != spared)
            .for_each(|&child| self.halt(child));
    }

    pub fn halt(&mut self, node: usize) {
        if std::mem::take(&mut self.progress[node].is_running) {
            if let (Type::TryCatch(true), [.., catch]) =
                (self.nodes[node].kind, &self.nodes[node].children[..])
                && !self.progress[*catch].is_running
            {
                self.halt_others(node, *catch);
                let before = std::mem::replace(&mut self.is_cleaning_up, true);
                self.tick(*catch);
                self.is_cleaning_up = before;
            }
            self.reset_children(node);
            self.clear(node);
            if self.nodes[node].kind == Type::Act {
                self.log.push((self.now, node, Call::Halt));
            }
            self.hook(node, 3);
        }
    }

    pub fn tick(&mut self, node: usize) -> Outcome {
        let [failure_if, success_if, skip_if, only_while] = self.nodes[node].before;
        let forced = [(failure_if, Failure), (success_if, Success), (skip_if, Skipped)]
            .into_iter()
            .find(|(key, _)| key.is_some_and(|key| self.holds(key)));
        let outcome = match forced {
            Some((_, outcome)) if !self.progress[node].is_running => outcome,
            _ if only_while.is_some_and(|key| self.holds(key)) => {
                self.halt(node);
                Skipped
            }
            _ => {
                let (outcome, is_decorator) = self
                    .decorate(node)
                    .map_or_else(|| (self.control(node), false), |outcome| (outcome, true));
                self.progress[node].is_running = outcome == Running;
                if has_finished(outcome) || outcome == Skipped && !is_decorator {
                    self.reset_children(node);
                    self.clear(node);
                }
                outcome
            }
        };
        if has_finished(outcome) {
            self.hook(node, usize::from(outcome == Failure));
            self.hook(node, 2);
        }
        outcome
    }

    fn control(&mut self, node: usize) -> Outcome {
        let children = &self.nodes[node].children;
        match self.nodes[node].kind {
            Type::Sequence(swaps) => self.sequence(node, swaps, false),
            Type::Async(swaps) => self.sequence(node, swaps, true),
            Type::WithMemory => self.sequence(node, false, true),
            Type::Reactive(swaps) => {
                let mut at_the_end = Skipped;
                for &child in children {
                    match swap(self.tick(child), swaps) {
                        Success => at_the_end = Success,
                        Skipped => self.clear(child),
                        outcome => {
                            self.halt_others(node, child);
                            return swap(outcome, swaps);
                        }
                    }
                }
                swap(at_the_end, swaps)
            }
            Type::TryCatch(_) => {
                let catch = children[children.len() - 1];
                let tried = if self.progress[catch].is_running {
                    Failure
                } else {
                    self.sequence(node, false, false)
                };
                match tried {
                    Failure if self.tick(catch) == Running => Running,
                    outcome => outcome,
                }
            }
            Type::Loop(items, if_empty) => {
                if !self.progress[node + 1].is_running {
                    let taken = &mut self.progress[node].cursor;
                    if *taken == items {
                        return if_empty;
                    }
                    self.keys[KEYS - 1] = *taken as f32;
                    *taken += 1;
                }
                if self.tick(node + 1) == Failure { Failure } else { Running }
            }
            Type::Parallel(successes, failures) => self.parallel(node, successes, failures),
            Type::ParallelAll(most) => {
                let outcomes: Vec<_> =
                    children.iter().map(|&child| self.tick_unfinished(child)).collect();
                let count = |wanted| outcomes.iter().filter(|&&outcome| outcome == wanted).count();
                match (count(Skipped) == children.len(), count(Running), count(Failure) >= most) {
                    (true, ..) => Skipped,
                    (_, 0, has_failed) => (!has_failed).into(),
                    _ => Running,
                }
            }
            kind @ (Type::IfThenElse | Type::WhileDoElse) => {
                if let Some(&chosen) = children[1..]
                    .iter()
                    .find(|&&child| kind == Type::IfThenElse && self.progress[child].is_running)
                {
                    return self.tick(chosen);
                }
                let chosen = match self.tick(children[0]) {
                    Running => return Running,
                    Success => children.get(1),
                    Failure => children.get(2),
                    _ => None,
                };
                chosen.map_or(Failure, |&chosen| self.switch_to(node, chosen))
            }
            Type::Switch(key) => {
                self.switch_to(node, children[(self.keys[key] as usize).min(children.len() - 1)])
            }
            Type::Utility => {
                let score = |(index, &child): (usize, &usize)| {
                    (self.keys[index] > 0.0).then(|| {
                        (
                            self.keys[index] + BONUS * f32::from(self.progress[child].is_running),
                            child,
                        )
                    })
                };
                let mut ranked: Vec<_> = children.iter().enumerate().filter_map(score).collect();
                ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
                for (_, child) in ranked {
                    match self.tick(child) {
                        Failure | Skipped => self.clear(child),
                        outcome => {
                            self.halt_others(node, child);
                            return outcome;
                        }
                    }
                }
                Failure
            }
            Type::Sleep(ticks) => {
                if self.is_due(node, ticks) {
                    Success
                } else {
                    Running
                }
            }
            Type::Condition(key) => self.holds(key).into(),
            Type::Ask => Some(self.call(node, Call::Ask))
                .filter(|&outcome| outcome != Running)
                .unwrap_or(Failure),
            _ if self.progress[node].is_running => self.call(node, Call::Tick),
            _ => {
                // Whatever it takes over from is halted first.
                let mut below = node;
                while let Some(parent) = self.nodes[below].parent.filter(|_| !self.is_cleaning_up) {
                    if matches!(self.nodes[parent].kind, Type::Reactive(_) | Type::Utility) {
                        self.halt_others(parent, below);
                    }
                    below = parent;
                }
                self.call(node, Call::Start)
            }
        }
    }

    fn call(&mut self, node: usize, call: Call) -> Outcome {
        self.log.push((self.now, node, call));
        (self.leaf)(node, self.now)
    }

    fn switch_to(&mut self, node: usize, child: usize) -> Outcome {
        self.halt_others(node, child);
        self.tick(child)
    }

    fn is_due(&mut self, node: usize, ticks: u64) -> bool {
        self.now >= *self.progress[node].deadline.get_or_insert(self.now + ticks)
    }

    fn sequence(&mut self, node: usize, swaps: bool, yields: bool) -> Outcome {
        let Node { children, kind, .. } = &self.nodes[node];
        let children = &children[..children.len() - usize::from(matches!(kind, Type::TryCatch(_)))];
        if !self.progress[node].is_running {
            self.progress[node].skips = 0;
        }
        while let Some(&child) = children.get(self.progress[node].cursor) {
            let was_idle = !self.progress[child].is_running;
            let (outcome, own) = (swap(self.tick(child), swaps), &mut self.progress[node]);
            if matches!(outcome, Running | Failure) {
                return swap(outcome, swaps);
            }
            (own.cursor, own.skips) = (own.cursor + 1, own.skips + usize::from(outcome == Skipped));
            if yields && was_idle && outcome == Success && own.cursor < children.len() {
                return Running;
            }
        }
        self.progress[node].cursor = 0;
        swap(if self.progress[node].skips == children.len() { Skipped } else { Success }, swaps)
    }

    fn tick_unfinished(&mut self, child: usize) -> Outcome {
        let outcome = self.progress[child].result.unwrap_or_else(|| self.tick(child));
        self.progress[child].result = Some(outcome).filter(|&outcome| has_finished(outcome));
        outcome
    }

    fn parallel(&mut self, node: usize, successes: i32, failures: i32) -> Outcome {
        let (children, mut skips) = (&self.nodes[node].children, 0);
        let all = children.len() as i32;
        let [needed, fatal] =
            [successes, failures].map(|quota| if quota < 0 { all + quota + 1 } else { quota });
        for &child in children {
            skips += i32::from(self.tick_unfinished(child) == Skipped);
            let count = |wanted| {
                children
                    .iter()
                    .filter(|&&child| self.progress[child].result == Some(wanted))
                    .count() as i32
            };
            if count(Success) + if successes < 0 { skips } else { 0 } >= needed {
                return Success;
            }
            if count(Failure) == fatal || all - count(Failure) < needed {
                return Failure;
            }
        }
        match children.iter().any(|&child| self.progress[child].is_running) {
            true => Running,
            false if skips == all => Skipped,
            false => Failure,
        }
    }

    /// `None` if it is no decorator.
    fn decorate(&mut self, node: usize) -> Option<Outcome> {
        let child = node + 1;
        Some(match self.nodes[node].kind {
            Type::SubTree => self.tick(child),
            Type::Inverter => swap(self.tick(child), true),
            Type::Force(swaps) => Some(self.tick(child))
                .filter(|&outcome| !has_finished(outcome))
                .unwrap_or(swap(Success, swaps)),
            Type::KeepRunning => {
                if self.tick(child) == Failure {
                    Failure
                } else {
                    Running
                }
            }
            Type::Repeat(swaps, times) => loop {
                if self.progress[node].count == times {
                    break swap(Success, swaps);
                }
                let was_idle = !self.progress[child].is_running;
                match swap(self.tick(child), swaps) {
                    Success => self.progress[node].count += 1,
                    other => break swap(other, swaps),
                }
                if was_idle && self.progress[node].count != times {
                    break Running;
                }
            },
            Type::Delay(ticks) => {
                if self.is_due(node, ticks) {
                    self.tick(child)
                } else {
                    Running
                }
            }
            Type::Timeout(ticks) => {
                if ticks > 0 && self.is_due(node, ticks) && self.progress[child].is_running {
                    Failure
                } else {
                    self.tick(child)
                }
            }
            Type::Cooldown(_) if self.now < self.progress[node].cool_at => Failure,
            Type::Cooldown(ticks) => {
                let outcome = self.tick(child);
                self.progress[node].cool_at = if outcome == Success { self.now + ticks } else { 0 };
                outcome
            }
            Type::RunOnce(then_skip) => match self.progress[node].once {
                Some(outcome) => {
                    if then_skip {
                        Skipped
                    } else {
                        outcome
                    }
                }
                None => {
                    let outcome = self.tick(child);
                    self.progress[node].once =
                        Some(outcome).filter(|&outcome| has_finished(outcome));
                    outcome
                }
            },
            Type::Precondition(key, otherwise) => {
                self.progress[node].is_latched |= !self.holds(key);
                if self.progress[node].is_latched { self.tick(child) } else { otherwise }
            }
            _ => return None,
        })
    }
}
