//! The evaluator over masks agrees, call for call, with a recursive tree for one agent.

use throng_systems::decide::{BLOCK, Kind, Leaves, Minds, NodeState, Tree, Verdict};
use throng_systems::math::{Random, set_bits};

/// Success, failure, or `None` for running.
type Status = Option<bool>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Enter(Status),
    Start,
    Resume(Status),
    Halt,
}

/// Leaves whose outcomes are fixed by leaf, agent and tick, and which log every call.
struct Script {
    seed: u64,
    tick: u64,
    logs: Vec<Vec<(u32, Call)>>,
}

impl Script {
    fn call(&mut self, leaf: u32, agent: usize, call: fn(Status) -> Call) -> Status {
        let draw = Random::keyed(self.seed, [leaf.into(), agent as u64, self.tick]).below(4);
        let status = [Some(true), Some(false), None, None][draw];
        self.logs[agent].push((leaf, call(status)));
        status
    }

    fn call_all(&mut self, leaf: u32, agents: u64, call: fn(Status) -> Call) -> Verdict {
        assert_ne!(agents, 0);
        let mut verdict = Verdict::default();
        for agent in set_bits(agents) {
            match self.call(leaf, agent, call) {
                Some(true) => verdict.success |= 1 << agent,
                Some(false) => verdict.failure |= 1 << agent,
                None => {}
            }
        }
        verdict
    }
}

impl Leaves for Script {
    fn enter(&mut self, leaf: u32, agents: u64) -> Verdict {
        self.call_all(leaf, agents, Call::Enter)
    }
    fn start(&mut self, leaf: u32, agents: u64) {
        self.call_all(leaf, agents, |_| Call::Start);
    }
    fn resume(&mut self, leaf: u32, agents: u64) -> Verdict {
        self.call_all(leaf, agents, Call::Resume)
    }
    fn halt(&mut self, leaf: u32, agents: u64) {
        self.call_all(leaf, agents, |_| Call::Halt);
    }
}

#[derive(Clone)]
struct Plain {
    kind: Kind,
    children: Vec<Plain>,
    running: bool,
    cursor: usize,
    result: Status,
}

impl Plain {
    fn halt(&mut self, agent: usize, script: &mut Script) {
        if let (Kind::Leaf(leaf), true) = (self.kind, self.running) {
            script.call(leaf, agent, |_| Call::Halt);
        }
        self.children.iter_mut().for_each(|child| child.halt(agent, script));
        (self.running, self.cursor, self.result) = (false, 0, None);
    }

    /// `before_start` halts whatever a starting action would replace.
    fn tick(
        &mut self,
        agent: usize,
        script: &mut Script,
        before_start: &mut dyn FnMut(&mut Script),
    ) -> Status {
        let goes_on = matches!(self.kind, Kind::Sequence | Kind::ReactiveSequence);
        let status = match self.kind {
            Kind::Leaf(leaf) if self.running => script.call(leaf, agent, Call::Resume),
            Kind::Leaf(leaf) => {
                let status = script.call(leaf, agent, Call::Enter);
                if status.is_none() {
                    before_start(script);
                    script.call(leaf, agent, |_| Call::Start);
                }
                status
            }
            Kind::Inverter => {
                self.children[0].tick(agent, script, before_start).map(|success| !success)
            }
            Kind::ForceSuccess => self.children[0].tick(agent, script, before_start).map(|_| true),
            Kind::ForceFailure => self.children[0].tick(agent, script, before_start).map(|_| false),
            Kind::Sequence | Kind::Fallback => loop {
                let status = self.children[self.cursor].tick(agent, script, before_start);
                if status != Some(goes_on) || self.cursor + 1 == self.children.len() {
                    break status;
                }
                self.cursor += 1;
            },
            Kind::ReactiveSequence | Kind::ReactiveFallback => {
                let mut rest = &mut self.children[..];
                loop {
                    let (child, later) = rest.split_first_mut().unwrap();
                    let status = child.tick(agent, script, &mut |script| {
                        later.iter_mut().for_each(|sibling| sibling.halt(agent, script));
                        before_start(script);
                    });
                    if status != Some(goes_on) || later.is_empty() {
                        later.iter_mut().for_each(|sibling| sibling.halt(agent, script));
                        break status;
                    }
                    rest = later;
                }
            }
            Kind::Parallel { successes, failures } => (0..self.children.len()).find_map(|index| {
                if self.children[index].result.is_none() {
                    self.children[index].result =
                        self.children[index].tick(agent, script, before_start);
                }
                let count = |result| {
                    self.children.iter().filter(|child| child.result == Some(result)).count() as u16
                };
                (count(true) >= successes)
                    .then_some(true)
                    .or((count(false) >= failures).then_some(false))
            }),
        };
        self.running = status.is_none();
        if status.is_some() {
            self.halt(agent, script);
        }
        status
    }
}

fn grow(random: &mut Random, tree: &mut Tree, parent: u32, depth: usize) -> Plain {
    let width = 1 + random.below(4);
    let successes = 1 + random.below(width) as u16;
    let failures = 1 + random.below(width + 1 - usize::from(successes)) as u16;
    let (kind, width) = match if depth == 0 { 9 } else { random.below(10) } {
        0 => (Kind::Sequence, width),
        1 => (Kind::Fallback, width),
        2 => (Kind::ReactiveSequence, width),
        3 => (Kind::ReactiveFallback, width),
        4 => (Kind::Parallel { successes, failures }, width),
        5 => (Kind::Inverter, 1),
        6 => (Kind::ForceSuccess, 1),
        7 => (Kind::ForceFailure, 1),
        _ => (Kind::Leaf(tree.node_count() as u32), 0),
    };
    let index = tree.push(kind, parent);
    let children = (0..width).map(|_| grow(random, tree, index, depth - 1)).collect();
    Plain { kind, children, running: false, cursor: 0, result: None }
}

#[test]
fn masks_agree_with_a_recursive_tree_and_every_start_ends_once() {
    let mut halts = 0;
    for seed in 0..300 {
        let (random, mut tree) = (&mut Random::keyed(seed, [1]), Tree::default());
        let mut plain = vec![grow(random, &mut tree, 0, 4); BLOCK];
        let mut states = vec![NodeState::default(); tree.node_count()];
        let [mut flat_script, mut plain_script] =
            [(); 2].map(|()| Script { seed, tick: 0, logs: vec![Vec::new(); BLOCK] });
        for tick in 0..20 {
            (flat_script.tick, plain_script.tick) = (tick, tick);
            let agents = random.bits() | random.bits();
            let verdict = tree.tick(&mut states, agents, &mut flat_script);
            for agent in set_bits(agents) {
                let status = plain[agent].tick(agent, &mut plain_script, &mut |_| {});
                let found = [verdict.success, verdict.failure].map(|mask| mask >> agent & 1 == 1);
                assert_eq!(found, [status == Some(true), status == Some(false)], "seed {seed}");
            }
        }
        assert_eq!(flat_script.logs, plain_script.logs, "seed {seed}");
        for log in &flat_script.logs {
            let mut running = vec![false; tree.node_count()];
            for &(leaf, call) in log {
                assert_eq!(
                    running[leaf as usize],
                    matches!(call, Call::Resume(_) | Call::Halt),
                    "seed {seed}"
                );
                running[leaf as usize] = matches!(call, Call::Start | Call::Resume(None));
                halts += usize::from(call == Call::Halt);
            }
        }
    }
    assert!(halts > 10_000);
}

#[test]
fn removing_a_mind_moves_the_last_one_whole() {
    let random = &mut Random::keyed(0, [2]);
    let (mut minds, mut plain) = (Minds::new(3, &[0.0, 7.0]), Vec::new());
    for serial in 0..3000 {
        if plain.is_empty() || random.below(100) < 53 {
            minds.grow(1);
            assert_eq!([0, 1].map(|slot| minds.value(plain.len(), slot)), [0.0, 7.0]);
            *minds.value_mut(plain.len(), 1) = serial as f32;
            plain.push(serial as f32);
        } else {
            let row = random.below(plain.len());
            minds.swap_remove(row);
            plain.swap_remove(row);
        }
        assert!(plain.iter().enumerate().all(|(row, &value)| minds.value(row, 1) == value));
    }
    assert!(plain.len() > 2 * BLOCK);
}
