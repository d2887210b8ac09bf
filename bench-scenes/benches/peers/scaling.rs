//! How Throng scales with threads and with agents.

use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;
use throng::{Agent, Crowd, Scatter, Simulation};
use throng_scenes::detail_in_the_middle;

use crate::timed::{AGENTS, STEPS_PER_TURN, TURNS, Timed, in_turns, one_thread, same_hashes};

const MILLION: usize = 1_000_000;
const SCENES: [&str; 2] = ["open", "city"];
/// The cores that scaling is projected to.
const CORES: f64 = 16.0;
/// Metres round the middle of `city` that keep their full detail.
const IN_SIGHT: f32 = 150.0;

/// Two threads against one.
pub fn threads() -> Result<()> {
    println!("\n{AGENTS} agents, ns per agent-step");
    for scene in SCENES {
        let start = |threads| Timed::new(scene, AGENTS, None, one_thread().threads(threads));
        let mut runs = [start(1)?, start(2)?];
        let [one, two] = in_turns(&mut runs)?;
        println!("{scene}: {one:.0} on one thread, {two:.0} on two: {:.2} times", one / two);
        same_hashes(&runs)?;
    }
    Ok(())
}

/// From the trace of a run on one thread: the share of its ticks that is outside all chunks, and the share
/// that the chunks would take on [`CORES`], each going to the core that is free first.
fn shares(trace: &[u8]) -> Result<[f64; 2]> {
    let trace: Value = serde_json::from_slice(trace)?;
    let spans = trace["traceEvents"].as_array().context("a trace without events")?;
    let (mut ticks, mut in_chunks, mut on_many, mut phase_end) = (0.0, 0.0, 0.0, 0.0);
    let mut cores = [0.0; CORES as usize];
    // A phase comes before its chunks, and a tick after its phases.
    for span in spans {
        let Some((start, length)) = span["ts"].as_f64().zip(span["dur"].as_f64()) else { continue };
        if span["name"] == "tick" || start + length / 2.0 > phase_end {
            on_many += std::mem::take(&mut cores).into_iter().fold(0.0, f64::max);
            phase_end = start + length;
            ticks += if span["name"] == "tick" { length } else { 0.0 };
        } else {
            in_chunks += length;
            cores.sort_by(f64::total_cmp);
            cores[0] += length;
        }
    }
    Ok([1.0 - in_chunks / ticks, on_many / ticks])
}

/// A million agents against 100,000: time, the part of it that is serial, and memory.
pub fn million() -> Result<()> {
    for scene in SCENES {
        let start = |agents| Timed::new(scene, agents, None, one_thread());
        let mut runs = [start(AGENTS)?, start(MILLION)?];
        runs[1].simulation.start_trace();
        let [small, large] = in_turns(&mut runs)?;
        println!(
            "\n{scene}, one thread: {small:.0} ns per agent at {AGENTS}, {large:.0} at a million: {:.2} times; {}",
            large / small,
            runs[1].quality()
        );
        let mut trace = Vec::new();
        runs[1].simulation.finish_trace(&mut trace)?;
        let [serial, on_many] = shares(&trace)?;
        println!(
            "serial: {:.2}% of the tick; projected to {CORES} cores: {:.1} times by that alone, {:.1} with the chunks' lengths",
            100.0 * serial,
            1.0 / (serial + (1.0 - serial) / CORES),
            1.0 / (serial + on_many)
        );
        drop(runs);

        // In a process of its own, so that the peak is this scene's alone, loading included.
        let arguments = ["run", scene, "--agents", "1000000", "--steps", "100", "--json"];
        let output = Command::new(env!("CARGO_BIN_EXE_throng")).args(arguments).output()?;
        match serde_json::from_slice::<Value>(&output.stdout)?["peak_bytes"].as_f64() {
            Some(bytes) => {
                println!("peak memory of the process: {:.0} bytes per agent", bytes / 1e6)
            }
            None => println!("this system does not report peak memory"),
        }
    }

    let mut runs = [Timed::new("open", MILLION, None, one_thread())?, shuffled_open(MILLION)?];
    in_turns(&mut runs)?;
    let before = runs.each_ref().map(|timed| timed.seconds);
    in_turns(&mut runs)?;
    println!(
        "\nopen, a million spawned in random order: {:.2} times as long in the first 100 ticks, {:.2} in the next",
        before[1] / before[0],
        (runs[1].seconds - before[1]) / (runs[0].seconds - before[0])
    );
    Ok(())
}

/// The agents of `open`, which spawns them row by row, in random order.
fn shuffled_open(agents: usize) -> Result<Timed> {
    let open = Timed::new("open", agents, None, one_thread())?;
    let agent = |(position, goal)| Agent::at(position).goal(goal);
    let mut agents: Vec<_> = open.positions().into_iter().zip(open.goals()?).map(agent).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut agents);
    let mut simulation = Simulation::new(one_thread().dt(open.simulation.dt()))?;
    let crowd = simulation.add_crowd(Crowd::default().radius(0.25).speed(1.4))?;
    simulation.spawn_batch(crowd, agents)?;
    Ok(Timed::of(simulation))
}

/// What a level of detail and sleeping gain on a `city` of a million.
pub fn levers() -> Result<()> {
    let city = |sleeping| Timed::new("city", MILLION, None, one_thread().sleeping(sleeping));
    let mut runs = [city(false)?, city(false)?, city(true)?];
    let detail = detail_in_the_middle(&runs[1].simulation, IN_SIGHT);
    runs[1].simulation.set_detail(Some(detail))?;
    println!("\ncity, a million agents, one thread, once all have a path; ms per tick");
    compare(&mut runs, &["neither", "level of detail", "sleeping"])?;
    drop(runs);

    let at_night = |sleeping| -> Result<Timed> {
        let mut timed = Timed::new("city", AGENTS, Some(0.03), one_thread().sleeping(sleeping))?;
        let idle = timed.simulation.add_crowd(Crowd::default())?;
        timed.simulation.scatter(idle, Scatter::count(MILLION - AGENTS))?;
        Ok(timed)
    };
    println!("the same town with nine in ten at rest");
    compare(&mut [at_night(false)?, at_night(true)?], &["neither", "sleeping"])
}

fn compare(runs: &mut [Timed], names: &[&str]) -> Result<()> {
    for timed in &mut *runs {
        // Every agent has had a turn to think by then.
        timed.step(3 * STEPS_PER_TURN)?;
        while timed.simulation.step()?.pending_paths > AGENTS / 10 {}
        timed.seconds = 0.0;
    }
    // A multiple of the 24 ticks in which a far agent has one turn.
    for _ in 0..TURNS / 2 {
        runs.iter_mut().try_for_each(|timed| timed.step(24))?;
    }
    for (timed, name) in runs.iter().zip(names) {
        let milliseconds = timed.seconds * 1e3 / (24 * TURNS / 2) as f64;
        println!(
            "{name:<16}{milliseconds:>6.0}{:>6.2} times; {}",
            runs[0].seconds / timed.seconds,
            timed.quality()
        );
    }
    Ok(())
}
