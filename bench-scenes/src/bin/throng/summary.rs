//! The figures that a run ends with.

use std::io::{self, Write};
use std::time::Duration;

use serde_json::{Map, Value, json};
use throng::{Event, Simulation, Status};

/// The order of the table. A stage may first have work late in a run.
const STAGE_ORDER: [&str; 11] = [
    "commands",
    "revise",
    "index",
    "paths",
    "sight",
    "influence",
    "trees",
    "steer",
    "avoid",
    "integrate",
    "publish",
];

/// Gathers the reports and events of a run.
pub struct Summary {
    agents: usize,
    step_ms: Vec<f64>,
    stages: Vec<(String, Duration)>,
    /// By agent index: whether it has arrived anywhere yet.
    has_arrived: Vec<bool>,
    arrivals: u64,
}

impl Summary {
    pub fn new(simulation: &Simulation) -> Self {
        let agents = simulation.agent_count();
        Self {
            agents,
            step_ms: Vec::new(),
            stages: Vec::new(),
            has_arrived: vec![false; agents],
            arrivals: 0,
        }
    }

    pub fn add_step(&mut self, simulation: &Simulation) {
        self.step_ms.push(simulation.report().duration.as_secs_f64() * 1e3);
        for (name, time) in simulation.report().stages() {
            match self.stages.iter_mut().find(|(known, _)| known == name) {
                Some((_, total)) => *total += time,
                None => self.stages.push((name.to_owned(), time)),
            }
        }
        for event in simulation.events() {
            if let Event::Arrived { agent, .. } = event {
                self.has_arrived[agent.index()] = true;
                self.arrivals += 1;
            }
        }
    }

    pub fn into_json(mut self, scene: &str, simulation: &Simulation) -> Value {
        let steps = self.step_ms.len();
        self.step_ms.sort_by(f64::total_cmp);
        // The nearest rank: the least time that this many in a hundred steps did not exceed.
        let percentile = |percent: usize| {
            self.step_ms.get((steps * percent).div_ceil(100).max(1) - 1).copied().unwrap_or(0.0)
        };
        let mean = |total: f64| total / steps.max(1) as f64;
        self.stages.sort_by_key(|(name, _)| {
            STAGE_ORDER.iter().position(|known| known == name).unwrap_or(usize::MAX)
        });
        let stages = self
            .stages
            .into_iter()
            .map(|(name, total)| (name, mean(total.as_secs_f64() * 1e3).into()));
        let mut statuses = Vec::new();
        simulation.read_statuses(&mut statuses);
        let count = |wanted: Status| statuses.iter().filter(|&&status| status == wanted).count();
        json!({
            "scene": scene,
            "agents": self.agents,
            "steps": steps,
            "threads": simulation.threads(),
            "simd": simulation.simd().to_string(),
            "hash": format!("{:016x}", simulation.state_hash()),
            "arrived": self.has_arrived.iter().filter(|&&arrived| arrived).count(),
            "arrivals": self.arrivals,
            "unreachable": count(Status::Unreachable),
            "partial": count(Status::Partial),
        "blocked": count(Status::Blocked),
            "pending": count(Status::Pending),
            "step_ms": {
                "mean": mean(self.step_ms.iter().fold(0.0, |sum, time| sum + time)),
                "p50": percentile(50),
                "p99": percentile(99),
                "max": percentile(100),
            },
            "stages": stages.collect::<Map<_, _>>(),
            "peak_bytes": peak_bytes(),
        })
    }
}

/// The most memory that this process has held, where the system tells.
fn peak_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? * 1024)
}

/// Prints the result of [`Summary::into_json`] for people.
pub fn write_table(summary: &Value, out: &mut impl Write) -> io::Result<()> {
    let number = |value: &Value| value.as_f64().unwrap_or(0.0);
    let text =
        |key: &str| summary[key].as_str().map_or_else(|| summary[key].to_string(), str::to_owned);
    let [mean, p50, p99, max] =
        ["mean", "p50", "p99", "max"].map(|key| number(&summary["step_ms"][key]));
    writeln!(out, "{}: {} agents, {} steps\n", text("scene"), text("agents"), text("steps"))?;
    writeln!(out, "{:<12}{:>10}{:>11}{:>8}", "stage", "ms/tick", "ns/agent", "share")?;
    let stages = summary["stages"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, ms)| (name.as_str(), number(ms)));
    for (name, ms) in stages.chain([("whole tick", mean)]) {
        let per_agent = ms * 1e6 / number(&summary["agents"]).max(1.0);
        writeln!(
            out,
            "{name:<12}{ms:>10.3}{per_agent:>11.1}{:>7.0}%",
            100.0 * ms / mean.max(1e-9)
        )?;
    }
    writeln!(out, "\ntick ms     p50 {p50:.3}, p99 {p99:.3}, max {max:.3}")?;
    let [arrived, partial, unreachable, blocked, pending] =
        ["arrived", "partial", "unreachable", "blocked", "pending"].map(text);
    writeln!(
        out,
        "agents      {arrived} arrived, {partial} partial, {unreachable} unreachable, {blocked} blocked, {pending} awaiting a path"
    )?;
    writeln!(
        out,
        "simd        {}\nthreads     {}\nhash        {}",
        text("simd"),
        text("threads"),
        text("hash")
    )
}
