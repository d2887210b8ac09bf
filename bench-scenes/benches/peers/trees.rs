//! Behaviour trees beside bonsai-bt, on one thread, with every agent ticked in every step.

use std::time::Instant;

use anyhow::{Result, ensure};
use bonsai_bt::Behavior::{self, Action, Select, Sequence, Timeout, Wait, WaitForever, While};
use bonsai_bt::{ActionArgs, BT, Event, RUNNING, Status, UpdateArgs};
use fastrand::Rng;
use throng::{
    AgentId, Batch, Behaviour, Crowd, LeafType, Outcome, Scatter, Settings, Simulation, ValueKind,
};

const AGENTS: usize = 10_000;
const TURNS: usize = 20;
const STEPS_PER_TURN: usize = 25;
const DT: f32 = 0.1;
/// With numbers from 0 to 1, this makes a tick of the benchmark tree visit some nine nodes.
const THRESHOLD: f32 = 0.3;

/// The peer's agent: twelve numbers, and what its actions count.
#[derive(Clone, Copy, Default)]
struct Plain {
    numbers: [f32; 12],
    counts: [f32; 4],
}

#[derive(Clone, Copy)]
enum Leaf {
    Holds(usize),
    /// It counts and keeps running, so that the peer's tree never needs a reset.
    Count(usize),
    Idle,
    Work,
}

/// Does one tick of a job whose length is set by `pace`, and tells whether that is done.
fn work(progress: &mut f32, pace: f32) -> bool {
    *progress += 0.1 + 0.2 * pace;
    *progress >= 1.0 && std::mem::take(progress) > 0.0
}

impl Plain {
    #[inline]
    fn act(&mut self, leaf: ActionArgs<'_, Event, Leaf>) -> (Status, f64) {
        match *leaf.action {
            Leaf::Holds(index) if self.numbers[index] > THRESHOLD => (Status::Success, leaf.dt),
            Leaf::Holds(_) => (Status::Failure, leaf.dt),
            Leaf::Count(index) => {
                self.counts[index] += 1.0;
                RUNNING
            }
            Leaf::Work if work(&mut self.counts[1], self.numbers[1]) => {
                self.counts[0] += 1.0;
                (Status::Success, 0.0)
            }
            Leaf::Work | Leaf::Idle => RUNNING,
        }
    }
}

/// A crowd with a tree, and the same agents for the peer.
fn cast(nodes: &str) -> Result<(Simulation, Vec<AgentId>, Vec<Plain>)> {
    let mut simulation = Simulation::new(Settings::default().dt(DT).threads(1))?;
    let ports = LeafType::action("Work")
        .input("pace", ValueKind::Number)
        .output("progress", ValueKind::Number);
    simulation.add_leaf(ports, |batch: &mut Batch<'_>| {
        batch.each(|actor| {
            let mut progress = actor.number("progress").unwrap_or(0.0);
            let is_done = work(&mut progress, actor.number("pace").unwrap_or(0.0));
            actor.set("progress", progress).map_or(Outcome::Failure, |()| {
                if is_done { Outcome::Success } else { Outcome::Running }
            })
        });
    })?;
    let behaviour = Behaviour::from_xml(&format!(
        "<root BTCPP_format=\"4\"><BehaviorTree>{nodes}</BehaviorTree></root>"
    ))?;
    let crowd =
        Crowd::default().hold(true).think_rate(1.0 / DT).behaviour(behaviour).stand_ins(true);
    let crowd = simulation.add_crowd(crowd)?;
    let (ids, mut random) = (simulation.scatter(crowd, Scatter::count(AGENTS))?, Rng::with_seed(1));
    let plain: Vec<_> = ids
        .iter()
        .map(|_| Plain { numbers: std::array::from_fn(|_| random.f32()), ..Plain::default() })
        .collect();
    for (index, key) in
        (0..12).map(|index| (index, format!("n{index}"))).filter(|(_, key)| nodes.contains(key))
    {
        ids.iter()
            .zip(&plain)
            .try_for_each(|(&id, plain)| simulation.set_value(id, &key, plain.numbers[index]))?;
    }
    Ok((simulation, ids, plain))
}

/// Steps both in turns, and prints the time of the `trees` stage beside the peer's.
fn race(name: &str, simulation: &mut Simulation, mut peer_step: impl FnMut(&Event)) -> Result<()> {
    let (update, mut ours, mut theirs): (Event, _, _) =
        (UpdateArgs { dt: DT.into() }.into(), 0.0, 0.0);
    for _ in 0..TURNS {
        let start = Instant::now();
        (0..STEPS_PER_TURN).for_each(|_| peer_step(&update));
        theirs += start.elapsed().as_secs_f64();
        for _ in 0..STEPS_PER_TURN {
            ours += simulation
                .step()?
                .stages()
                .filter(|stage| stage.0 == "trees")
                .map(|stage| stage.1.as_secs_f64())
                .sum::<f64>();
        }
    }
    let nanos = |seconds: f64| seconds * 1e9 / (AGENTS * TURNS * STEPS_PER_TURN) as f64;
    print!("{name:<30}{:>9.1}{:>11.1}{:>8.1}", nanos(ours), nanos(theirs), theirs / ours);
    Ok(())
}

/// A reactive fallback of four sequences, each of three conditions and an action.
fn benchmark_tree() -> Result<()> {
    let branch = |branch: usize| {
        let conditions: String = (3 * branch..3 * branch + 3)
            .map(|index| format!("<ScriptCondition code=\"n{index} > {THRESHOLD}\"/>"))
            .collect();
        format!("<Sequence>{conditions}<Script code=\"c{branch} += 1\"/></Sequence>")
    };
    let (mut simulation, ids, mut plain) = cast(&format!(
        "<ReactiveFallback>{}</ReactiveFallback>",
        (0..4).map(branch).collect::<String>()
    ))?;
    let branch = |branch: usize| {
        Sequence(
            (3 * branch..3 * branch + 3)
                .map(Leaf::Holds)
                .chain([Leaf::Count(branch)])
                .map(Action)
                .collect(),
        )
        .memory(false)
    };
    let mut shared =
        BT::new(Select((0..4).map(branch).chain([Action(Leaf::Idle)]).collect()).memory(false), ());
    race("21 nodes", &mut simulation, |update| {
        plain.iter_mut().for_each(|agent| _ = shared.tick(update, &mut |leaf, ()| agent.act(leaf)))
    })?;
    for (&id, plain) in ids.iter().zip(&plain) {
        for (branch, &count) in plain.counts.iter().enumerate() {
            ensure!(
                simulation.number(id, &format!("c{branch}"))? == count,
                "the two trees differ for {id}"
            );
        }
    }
    println!("  every agent took the same actions");
    Ok(())
}

/// Jobs of four to ten ticks in a host's leaf, with a time limit and rests between them.
fn timed_tree() -> Result<()> {
    let job = r#"<Work pace="{n1}" progress="{c1}" _onSuccess="c0 += 1"/>"#;
    let (mut simulation, ids, plain) = cast(&format!(
        r#"<Fallback>
            <Sequence><ScriptCondition code="n0 > {THRESHOLD}"/><Timeout msec="700">{job}</Timeout><Sleep msec="300"/></Sequence>
            <Sequence><Sleep msec="500"/>{job}</Sequence>
        </Fallback>"#
    ))?;
    let body: Behavior<Leaf> = Select(vec![
        Sequence(vec![
            Action(Leaf::Holds(0)),
            Timeout(0.7, Box::new(Action(Leaf::Work))),
            Wait(0.3),
        ]),
        Sequence(vec![Wait(0.5), Action(Leaf::Work)]),
    ]);
    let mut trees: Vec<_> = plain
        .iter()
        .map(|&agent| BT::new(While(Box::new(WaitForever), vec![body.clone()]), agent))
        .collect();
    race("running actions and timers", &mut simulation, |update| {
        trees.iter_mut().for_each(|tree| _ = tree.tick(update, &mut |leaf, agent| agent.act(leaf)))
    })?;
    let ours: f32 = ids.iter().map(|&id| simulation.number(id, "c0")).sum::<Result<f32, _>>()?;
    let theirs: f32 = trees.iter().map(|tree| tree.blackboard().counts[0]).sum();
    println!(
        "  {:.1} and {:.1} jobs done by each agent",
        ours / AGENTS as f32,
        theirs / AGENTS as f32
    );
    Ok(())
}

pub fn beside_bonsai() -> Result<()> {
    println!(
        "\ntrees, {AGENTS} agents, ns per tick\n{:<30}{:>9}{:>11}{:>8}",
        "tree", "Throng", "bonsai-bt", "ratio"
    );
    benchmark_tree()?;
    timed_tree()
}
