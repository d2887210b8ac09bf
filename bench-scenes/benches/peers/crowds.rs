//! Crowds beside RVO2, and how Throng scales. Contestants take turns of ten steps, so that the
//! machine's drift falls on all alike.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use throng::{
    Boids, Crowd, Formation, Map, Model, PotentialField, Scatter, Settings, Simd, Simulation, Steer,
};
use throng_scenes::quality::{mean_headway, worst_overlap};
use throng_scenes::{Size, built_in};

use crate::rvo2::Rvo2;

const AGENTS: usize = 100_000;
const TURNS: usize = 10;
const STEPS_PER_TURN: usize = 10;
/// `city` takes this many steps for each of `open`: its default 600, the first rush of path
/// requests included.
const CITY_STEPS_PER_STEP: usize = 6;

/// A simulation and the time that it has taken.
struct Timed {
    simulation: Simulation,
    seconds: f64,
}

impl Timed {
    fn new(scene: &str, agents: usize, density: Option<f32>, settings: Settings) -> Result<Self> {
        let size = Size { agents: Some(agents), density };
        Ok(Self {
            simulation: built_in(scene).context("no such scene")?.start(size, 1, settings)?,
            seconds: 0.0,
        })
    }

    fn step(&mut self, steps: usize) -> Result<()> {
        for _ in 0..steps {
            self.seconds += self.simulation.step()?.duration.as_secs_f64();
        }
        Ok(())
    }

    fn nanos_per_agent_step(&self) -> f64 {
        self.seconds * 1e9 / (self.simulation.agent_count() as f64 * self.simulation.tick() as f64)
    }

    fn positions(&self) -> Vec<[f32; 2]> {
        let mut positions = Vec::new();
        self.simulation.read_positions(&mut positions);
        positions
    }

    fn goals(&self) -> Result<Vec<[f32; 2]>> {
        let mut ids = Vec::new();
        self.simulation.read_ids(&mut ids);
        ids.iter()
            .map(|&id| self.simulation.agent(id)?.goal.context("an agent has no goal"))
            .collect()
    }

    fn overlap(&self) -> f64 {
        let mut radii = Vec::new();
        self.simulation.read_radii(&mut radii);
        worst_overlap(&self.positions(), &radii)
    }
}

fn one_thread() -> Settings {
    Settings::default().threads(1)
}

/// `open` on every instruction set at one density, and `city` if asked, beside RVO2 on `open`.
pub fn beside_rvo2(driver: &Path, density: f32, with_city: bool) -> Result<()> {
    let open = |simd| Timed::new("open", AGENTS, Some(density), one_thread().simd(simd));
    let mut ours = Simd::available().into_iter().map(open).collect::<Result<Vec<_>>>()?;
    let mut city = with_city.then(|| Timed::new("city", AGENTS, None, one_thread())).transpose()?;
    let (starts, goals) = (ours[0].positions(), ours[0].goals()?);
    let mut peer = Rvo2::start(driver, &starts, &goals)?;

    let (mut peer_seconds, mut peer_overlap, mut our_overlap, mut city_overlap) =
        (0.0, 0.0_f64, 0.0_f64, 0.0_f64);
    for _ in 0..TURNS {
        peer_seconds += peer.step(STEPS_PER_TURN)?;
        ours.iter_mut().try_for_each(|timed| timed.step(STEPS_PER_TURN))?;
        if let Some(city) = &mut city {
            city.step(CITY_STEPS_PER_STEP * STEPS_PER_TURN)?;
            city_overlap = city_overlap.max(city.overlap());
        }
        peer_overlap = peer_overlap.max(worst_overlap(&peer.positions()?, &vec![0.25; AGENTS]));
        our_overlap = our_overlap.max(ours[0].overlap());
    }

    let steps = (TURNS * STEPS_PER_TURN) as f64;
    let peer_nanos = peer_seconds * 1e9 / (AGENTS as f64 * steps);
    let speed =
        |ends: &[[f32; 2]]| format!("{:.3}", mean_headway(&starts, ends, &goals) / (steps * 0.1));
    let row = |name: &str, nanos: f64, speed: &str, overlap: f64, hash: &str| {
        println!(
            "{name:<16}{nanos:>9.0}{:>12.2}{speed:>11}{:>9.1}%  {hash}",
            peer_nanos / nanos,
            overlap * 100.0
        );
    };
    let our_row = |scene: &str, timed: &Timed, speed: &str, overlap: f64| {
        let (name, hash) =
            (format!("{scene}, {}", timed.simulation.simd()), timed.simulation.state_hash());
        row(&name, timed.nanos_per_agent_step(), speed, overlap, &format!("{hash:016x}"));
    };
    println!("\n{AGENTS} agents, one thread; open at {density} per m²");
    println!(
        "{:<16}{:>9}{:>12}{:>11}{:>10}  hash",
        "", "ns/agent", "times RVO2", "m/s made", "overlap"
    );
    row("open, RVO2", peer_nanos, &speed(&peer.positions()?), peer_overlap, "");
    ours.iter().for_each(|timed| our_row("open", timed, &speed(&timed.positions()), our_overlap));
    city.iter().for_each(|timed| our_row("city", timed, "", city_overlap));
    same_hashes(&ours)
}

fn same_hashes(runs: &[Timed]) -> Result<()> {
    let hash = |timed: &Timed| timed.simulation.state_hash();
    ensure!(runs.iter().all(|timed| hash(timed) == hash(&runs[0])), "the hashes differ");
    Ok(())
}

fn in_turns(runs: &mut [Timed]) -> Result<[f64; 2]> {
    for _ in 0..TURNS {
        runs.iter_mut().try_for_each(|timed| timed.step(STEPS_PER_TURN))?;
    }
    Ok([0, 1].map(|index| runs[index].nanos_per_agent_step()))
}

/// `battle` beside `city`, each for a minute of its time.
pub fn battle() -> Result<()> {
    let start = |scene| Timed::new(scene, AGENTS, None, one_thread());
    let (mut runs, mut lives) = ([start("city")?, start("battle")?], [0; 2]);
    for _ in 0..180 {
        for (timed, lives) in runs.iter_mut().zip(&mut lives) {
            *lives += timed.simulation.agent_count() * STEPS_PER_TURN;
            timed.step(STEPS_PER_TURN)?;
        }
    }
    let [city, battle] =
        runs.each_ref().map(|timed| timed.seconds * 1e3 / timed.simulation.tick() as f64);
    let per_life = [0, 1].map(|index| runs[index].seconds * 1e9 / lives[index] as f64);
    println!(
        "\n{AGENTS} agents, one thread: city {city:.1} ms per tick, battle {battle:.1}: {:.2} times",
        battle / city
    );
    println!(
        "per living agent: {:.0} and {:.0} ns: {:.2} times",
        per_life[0],
        per_life[1],
        per_life[1] / per_life[0]
    );
    Ok(())
}

/// A snapshot and a restore beside a tick, which has to warm the caches again after them.
pub fn snapshots() -> Result<()> {
    let start = || Timed::new("city", 10_000, None, one_thread());
    let (mut plain, mut rolled, mut seconds) = (start()?, start()?, 0.0);
    for _ in 0..60 {
        plain.step(STEPS_PER_TURN)?;
        for _ in 0..STEPS_PER_TURN {
            let begin = Instant::now();
            rolled.simulation.restore(&rolled.simulation.snapshot()?)?;
            seconds += begin.elapsed().as_secs_f64();
            rolled.step(1)?;
        }
    }
    let [tick, copies, after] =
        [plain.seconds, seconds, rolled.seconds].map(|seconds| seconds * 1e3 / 600.0);
    println!(
        "\ncity, 10,000 agents, one thread: a tick {tick:.2} ms, snapshot and restore {copies:.2}: {:.2} ticks; the tick after that {after:.2} ms",
        copies / tick
    );
    let begin = Instant::now();
    let bytes = plain.simulation.snapshot()?.to_bytes()?;
    let saving = begin.elapsed();
    rolled.simulation.load_bytes(&bytes)?;
    println!(
        "a save has {} bytes, and takes {saving:.0?} to make and {:.0?} to load",
        bytes.len(),
        begin.elapsed() - saving
    );
    same_hashes(&[plain, rolled])
}

/// 50 agents beside RVO2, with default settings, for the 3 s in which they are still a crowd.
pub fn a_few(driver: &Path) -> Result<()> {
    const ROUNDS: usize = 200;
    const STEPS: usize = 30;
    let (mut ours, mut theirs) = (0.0, 0.0);
    for _ in 0..ROUNDS {
        let mut timed = Timed::new("open", 50, None, Settings::default())?;
        let mut peer = Rvo2::start(driver, &timed.positions(), &timed.goals()?)?;
        // Each side's first step allocates.
        peer.step(1)?;
        theirs += peer.step(STEPS)?;
        timed.simulation.step()?;
        timed.step(STEPS)?;
        ours += timed.seconds;
    }
    let [ours, theirs] = [ours, theirs].map(|seconds| seconds * 1e6 / (ROUNDS * STEPS) as f64);
    println!(
        "open, 50 agents: {ours:.1} µs per step, RVO2 {theirs:.1}: {:.2} times as fast",
        theirs / ours
    );
    Ok(())
}

/// Two threads against one.
pub fn threads() -> Result<()> {
    println!("\n{AGENTS} agents, ns per agent-step");
    for scene in ["open", "city"] {
        let start = |threads| Timed::new(scene, AGENTS, None, Settings::default().threads(threads));
        let mut runs = [start(1)?, start(2)?];
        let [one, two] = in_turns(&mut runs)?;
        println!("{scene}: {one:.0} on one thread, {two:.0} on two: {:.2} times", one / two);
        same_hashes(&runs)?;
    }
    Ok(())
}

/// A million agents against 100,000.
pub fn million() -> Result<()> {
    let start = |agents| Timed::new("open", agents, None, one_thread());
    let [small, large] = in_turns(&mut [start(AGENTS)?, start(1_000_000)?])?;
    println!(
        "\nopen, one thread: {small:.0} ns per agent at {AGENTS}, {large:.0} at a million: {:.2} times",
        large / small
    );

    // In a process of its own, so that the peak is this scene's alone, loading included.
    let arguments = ["run", "open", "--agents", "1000000", "--steps", "20", "--json"];
    let summary: serde_json::Value = serde_json::from_slice(
        &Command::new(env!("CARGO_BIN_EXE_throng")).args(arguments).output()?.stdout,
    )?;
    match summary["peak_bytes"].as_f64() {
        Some(bytes) => println!(
            "peak memory of the whole process at a million: {:.0} bytes per agent",
            bytes / 1e6
        ),
        None => println!("this system does not report peak memory"),
    }
    Ok(())
}

/// What each model and some steering cost, beside plain ORCA.
pub fn models() -> Result<()> {
    let half = (AGENTS as f32 / 0.5).sqrt() / 2.0;
    let map = Map::from_polygons(&[vec![vec![
        [-half, -half],
        [half, -half],
        [half, half],
        [-half, half],
    ]]])?;
    let (crowd, apart) = (Crowd::default, || Scatter::count(AGENTS).random_goals());
    let mut cases = Vec::new();
    for name in ["orca", "rvo", "vo", "social_force", "pedestrian"] {
        cases.push((name, crowd().model(name.parse::<Model>()?), apart()));
    }
    cases.extend([
        ("boids", crowd().model(Boids::default()), Scatter::count(AGENTS)),
        (
            "potential_field",
            crowd().model(PotentialField::default()),
            Scatter::count(AGENTS).goal([half - 1.0, 0.0]),
        ),
        (
            "wander and flee",
            crowd().steer(Steer::wander(30.0)).steer(Steer::flee([0.0, 0.0], 50.0)),
            Scatter::count(AGENTS),
        ),
        ("vehicles", crowd().acceleration(2.0).turning_radius(1.0), apart()),
        ("groups of 8", crowd(), apart().groups(8, Formation::wedge())),
    ]);
    let mut runs = Vec::new();
    for (_, crowd, scatter) in &cases {
        let mut simulation = Simulation::new(one_thread().dt(0.1).map(map.clone()))?;
        let crowd = simulation.add_crowd(crowd.clone())?;
        simulation.scatter(crowd, scatter.clone())?;
        runs.push(Timed { simulation, seconds: 0.0 });
    }
    let [orca, _] = in_turns(&mut runs)?;
    println!("\n{AGENTS} agents at 0.5 per m² on a square map, one thread");
    for ((name, ..), timed) in cases.iter().zip(&runs) {
        let nanos = timed.nanos_per_agent_step();
        println!(
            "{name:<16}{nanos:>6.0} ns{:>6.1} times orca, overlap {:.1}%",
            nanos / orca,
            100.0 * timed.overlap()
        );
    }
    Ok(())
}
