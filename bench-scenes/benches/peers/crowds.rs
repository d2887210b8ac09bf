//! Crowds beside RVO2 and beside each other.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use throng::{
    Boids, Crowd, Formation, Map, Model, PotentialField, Scatter, Settings, Simd, Simulation, Steer,
};
use throng_scenes::quality::{mean_headway, worst_overlap};

use crate::rvo2::Rvo2;
use crate::timed::{AGENTS, STEPS_PER_TURN, TURNS, Timed, in_turns, one_thread, same_hashes};

/// `city` takes this many steps for each of `open`: its default 600, the first rush of path
/// requests included.
const CITY_STEPS_PER_STEP: usize = 6;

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
        runs.push(Timed::of(simulation));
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

/// `uneven` beside `open` at 2 per m².
pub fn uneven() -> Result<()> {
    let start = |scene, density| Timed::new(scene, AGENTS, density, one_thread());
    let mut runs = [start("open", Some(2.0))?, start("uneven", None)?];
    let [even, uneven] = in_turns(&mut runs)?;
    println!(
        "\n{AGENTS} agents, one thread: open at 2 per m² {even:.0} ns per agent, uneven {uneven:.0}: {:.2} times; {}",
        uneven / even,
        runs[1].quality()
    );
    Ok(())
}

/// How far the slow ticks of `city` are from the usual one.
pub fn steadiness() -> Result<()> {
    // Each run does the same work in each tick, so the least of several is that tick without the machine's noise.
    let mut least = vec![f64::MAX; CITY_STEPS_PER_STEP * TURNS * STEPS_PER_TURN];
    let report = |name: &str, mut times: Vec<f64>| {
        times.sort_by(f64::total_cmp);
        let [median, slow] = [50, 99].map(|percent| times[times.len() * percent / 100] * 1e3);
        println!("{name}: median {median:.1} ms, p99 {slow:.1}: {:.2} times", slow / median);
    };
    println!("\ncity, {AGENTS} agents, one thread");
    for _ in 0..3 {
        let mut city = Timed::new("city", AGENTS, None, one_thread())?.simulation;
        let times = (0..least.len()).map(|_| Ok(city.step()?.duration.as_secs_f64()));
        let times = times.collect::<Result<Vec<_>>>()?;
        least.iter_mut().zip(&times).for_each(|(least, time)| *least = time.min(*least));
        report("one run", times);
    }
    report("each tick's least", least);
    Ok(())
}
