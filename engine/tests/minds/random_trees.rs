//! Random trees, loaded from XML, make the same calls as the plain reference, and every start ends once.

use throng_systems::math::Random;

use super::reference::{BONUS, Call, HOT, KEYS, Node, Plain, Type};
use super::*;

const AGENTS: usize = 70;
const TICKS: u64 = 30;

/// A type of node, its tag with its ports, and its number of children.
fn pick(random: &mut Random, is_leaf: bool) -> (Type, String, usize) {
    let (swap, key, ticks, width) =
        (random.below(2) == 1, random.below(KEYS), random.below(5) as u64, 1 + random.below(KEYS));
    let (msec, either, times) = (
        ticks * 100,
        |names: [&str; 2]| names[usize::from(swap)].to_owned(),
        random.below(5) as i32 - 1,
    );
    let [successes, failures] =
        [(); 2].map(|()| (1 + random.below(width) as i32) * [1, -1][random.below(2)]);
    let otherwise =
        [Outcome::Success, Outcome::Failure, Outcome::Running, Outcome::Skipped][random.below(4)];
    let cases = 2 + width / 4;
    match if is_leaf { 20 + random.below(6) } else { random.below(30) } {
        0 => (Type::Sequence(swap), either(["Sequence", "Fallback"]), width),
        1 => (Type::Async(swap), either(["AsyncSequence", "AsyncFallback"]), width),
        2 => (Type::WithMemory, "SequenceWithMemory".into(), width),
        3 => (Type::Reactive(swap), either(["ReactiveSequence", "ReactiveFallback"]), width),
        4 => (
            Type::Parallel(successes, failures),
            format!("Parallel success_count='{successes}' failure_count='{failures}'"),
            width,
        ),
        5 => (
            Type::ParallelAll(failures.unsigned_abs() as usize),
            format!("ParallelAll max_failures='{}'", failures.abs()),
            width,
        ),
        6 => (Type::IfThenElse, "IfThenElse".into(), 2 + width % 2),
        7 => (Type::WhileDoElse, "WhileDoElse".into(), 2 + width % 2),
        8 => (
            Type::Switch(key),
            format!(
                "Switch{cases} variable='{{k{key}}}' case_1='0' case_2='1.0' {}",
                ["", "case_3='2'"][cases - 2]
            ),
            cases + 1,
        ),
        9 => (
            Type::Utility,
            format!(
                "UtilitySelector bonus='{BONUS}' scores='{}'",
                (0..width).map(|key| format!("k{key};")).collect::<String>()
            ),
            width,
        ),
        10 => (Type::Inverter, "Inverter".into(), 1),
        11 => (Type::Force(swap), either(["ForceSuccess", "ForceFailure"]), 1),
        12 => (
            Type::Repeat(swap, times),
            format!(
                "{}='{times}'",
                either(["Repeat num_cycles", "RetryUntilSuccessful num_attempts"])
            ),
            1,
        ),
        13 => (Type::KeepRunning, "KeepRunningUntilFailure".into(), 1),
        14 => (Type::Delay(ticks), format!("Delay delay_msec='{msec}'"), 1),
        15 => (Type::Timeout(ticks), format!("Timeout msec='{msec}'"), 1),
        16 => (Type::Cooldown(ticks), format!("Cooldown msec='{msec}'"), 1),
        17 => (Type::RunOnce(swap), format!("RunOnce then_skip='{swap}'"), 1),
        18 => (
            Type::Precondition(key, otherwise),
            format!("Precondition if='k{key} != {HOT}' else='{otherwise:?}'"),
            1,
        ),
        19 => (Type::SubTree, "SubTree _autoremap='true'".into(), 1),
        20 => (Type::Sleep(ticks), format!("Sleep msec='{msec}'"), 0),
        21 => (Type::Condition(key), format!("ScriptCondition code='k{key} >= {HOT}'"), 0),
        26 | 27 => {
            (Type::TryCatch(swap), format!("TryCatch catch_on_halt='{swap}'"), 2 + width % 3)
        }
        28 | 29 => (
            Type::Loop(width, otherwise),
            format!(
                "{} queue='{}' value='{{k{}}}' if_empty='{otherwise:?}'",
                either(["LoopInt", "LoopDouble"]),
                &"0;1;2;3"[..2 * width - 1],
                KEYS - 1
            ),
            1,
        ),
        22 => (Type::Ask, "Ask".into(), 0),
        _ => (Type::Act, "Act".into(), 0),
    }
}

/// Adds a node and all below it, and returns their XML. Each subtree is added to `called`.
fn grow(
    random: &mut Random,
    (nodes, called): (&mut Vec<Node>, &mut String),
    parent: Option<usize>,
    depth: usize,
) -> String {
    let (index, (kind, mut tag, width)) = (nodes.len(), pick(random, depth == 0));
    let (before, after) = (
        [(); 4].map(|()| (random.below(14) == 0).then(|| random.below(KEYS))),
        [(); 4].map(|()| random.below(3) == 0),
    );
    nodes.push(Node { kind, parent, children: Vec::new(), before, after });
    parent.into_iter().for_each(|parent| nodes[parent].children.push(index));
    for (hook, key) in
        ["_failureIf='", "_successIf='", "_skipIf='", "_while='!"].into_iter().zip(before)
    {
        tag.extend(key.map(|key| format!(" {hook}(k{key} == {HOT})'")));
    }
    for (number, hook) in ["_onSuccess", "_onFailure", "_post", "_onHalted"]
        .into_iter()
        .enumerate()
        .filter(|&(number, _)| after[number])
    {
        tag += &format!(" {hook}='tally = tally * 31 + {} & 0xFFFF'", 4 * index + number);
    }
    let inside: String =
        (0..width).map(|_| grow(random, (nodes, called), Some(index), depth - 1)).collect();
    match kind {
        Type::SubTree => {
            *called += &format!("<BehaviorTree ID='T{index}'>{inside}</BehaviorTree>\n");
            format!("<{tag} ID='T{index}'/>\n")
        }
        Type::Ask | Type::Act => format!("<{tag} node='{index}'/>\n"),
        _ => format!("<{tag}>\n{inside}</{}>\n", tag.split(' ').next().unwrap()),
    }
}

fn outcome(seed: u64, agent: usize, node: usize, tick: u64) -> Outcome {
    use Outcome::*;
    [Success, Success, Failure, Failure, Running, Running, Running, Running, Skipped]
        [Random::keyed(seed, [agent as u64, node as u64, tick]).below(9)]
}

struct Scripted {
    seed: u64,
    log: Log<(usize, (u64, usize, Call))>,
    ticked: Call,
}

impl Scripted {
    fn call(&self, batch: &mut Batch<'_>, call: Call) {
        let tick = batch.tick();
        batch.each(|actor| {
            let (agent, node) = (actor.id().index(), actor.number("node").unwrap() as usize);
            self.log.push((agent, (tick, node, call)));
            outcome(self.seed, agent, node, tick)
        });
    }
}

impl Leaf for Scripted {
    fn start(&self, batch: &mut Batch<'_>) {
        self.call(batch, Call::Start);
    }

    fn tick(&self, batch: &mut Batch<'_>) {
        self.call(batch, self.ticked);
    }

    fn halt(&self, batch: &mut Batch<'_>) {
        self.call(batch, Call::Halt);
    }
}

/// Runs one tree on both, and returns each agent's calls.
fn compare(seed: u64) -> Vec<Vec<(u64, usize, Call)>> {
    let (random, mut nodes, mut called) =
        (&mut Random::keyed(seed, [1]), Vec::new(), String::new());
    let top = grow(random, (&mut nodes, &mut called), None, 2 + seed as usize % 4);
    let xml = format!(
        "<root BTCPP_format='4'><BehaviorTree ID='Main'>\n{top}</BehaviorTree>\n{called}</root>"
    );
    let (mut simulation, log) = (open(), Log::new());
    simulation
        .add_leaf(
            LeafType::action("Act").any_ports(),
            Scripted { seed, log: log.share(), ticked: Call::Tick },
        )
        .unwrap();
    simulation
        .add_leaf(
            LeafType::instant("Ask").any_ports(),
            Scripted { seed, log: log.share(), ticked: Call::Ask },
        )
        .unwrap();
    let crowd = Crowd::default()
        .hold(true)
        .think_rate(10.0)
        .stand_ins(true)
        .behaviour(Behaviour::from_xml(&xml).unwrap());
    let crowd = simulation.add_crowd(crowd).unwrap();
    let ids = simulation.scatter(crowd, Scatter::count(AGENTS)).unwrap();
    let mut plains: Vec<_> = (0..AGENTS)
        .map(|agent| Plain::new(&nodes, move |node, tick| outcome(seed, agent, node, tick)))
        .collect();
    let used: Vec<_> = (0..KEYS)
        .map(|key| (key, format!("k{key}")))
        .filter(|(_, name)| simulation.number(ids[0], name).is_ok())
        .collect();

    for tick in 0..TICKS {
        for (&id, plain) in ids.iter().zip(&mut plains) {
            let (key, value) = (random.below(KEYS + 2), random.below(4) as f32);
            for (key, name) in used.iter().filter(|(used, _)| *used == key) {
                plain.keys[*key] = value;
                simulation.set_value(id, name, value).unwrap();
            }
            plain.tick(0);
            plain.now = tick + 1;
        }
        if tick == TICKS / 2 && seed.is_multiple_of(8) {
            simulation.load_bytes(&simulation.snapshot().unwrap().to_bytes().unwrap()).unwrap();
        }
        simulation.step().unwrap();
        for (&id, plain) in ids.iter().zip(&plains) {
            assert_eq!(
                simulation.number(id, "tally").unwrap_or(0.0),
                plain.tally,
                "seed {seed}, tick {tick}, {id}\n{xml}"
            );
        }
    }
    // Despawning moves rows, and halts what still runs.
    simulation.despawn_batch(&ids).unwrap();
    let mut calls = vec![Vec::new(); AGENTS];
    log.take().into_iter().for_each(|(agent, call)| calls[agent].push(call));
    for (calls, plain) in calls.iter().zip(&mut plains) {
        plain.halt(0);
        assert_eq!(*calls, plain.log, "seed {seed}\n{xml}");
    }
    calls
}

#[test]
fn flat_trees_agree_with_the_reference_and_every_start_ends_once() {
    let (seeds, mut halts) =
        (std::env::var("THRONG_TREES").map_or(1500, |count| count.parse().unwrap()), 0);
    for seed in 0..seeds {
        for (agent, calls) in compare(seed).into_iter().enumerate() {
            let mut running = Vec::new();
            for (tick, node, call) in calls.into_iter().filter(|entry| entry.2 != Call::Ask) {
                assert_eq!(
                    running.contains(&node),
                    call != Call::Start,
                    "seed {seed}, node {node}"
                );
                running.retain(|&other| other != node);
                running.extend(
                    (call != Call::Halt && outcome(seed, agent, node, tick) == Outcome::Running)
                        .then_some(node),
                );
                halts += usize::from(call == Call::Halt);
            }
            assert!(running.is_empty(), "seed {seed}");
        }
    }
    assert!(halts > 50_000, "{halts}");
}
