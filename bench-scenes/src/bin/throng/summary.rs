//! The figures that a run ends with.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Map, Value, json};
use throng::{Error, Event, Reading, Simulation, Status};

use crate::measures::Evacuation;
use crate::numbering::AgentNumbers;
use throng_scenes::quality::overlap_now;

/// The order of the stages in the table. The order in which they first ran would not do, since a
/// stage may first have work late in a run.
const STAGE_ORDER: [&str; 17] = [
    "commands",
    "revise",
    "index",
    "paths",
    "senses",
    "influence",
    "messages",
    "trees",
    "groups",
    "potentials",
    "characters",
    "steer",
    "avoid",
    "contacts",
    "integrate",
    "publish",
    "scripts",
];

/// Gathers the reports and events of a run.
pub struct Summary {
    agents: usize,
    step_ms: Vec<f64>,
    stages: Vec<(String, Duration)>,
    numbering: AgentNumbers,
    /// For each agent's number, whether the agent has arrived anywhere yet.
    has_arrived: Vec<bool>,
    arrivals: u64,
    despawned: u64,
    displaced: u64,
    uses: u64,
    /// The times that an agent gave up, by cause.
    over_budget: BTreeMap<String, usize>,
    /// The times that a policy failed for an agent, by cause.
    policy_errors: BTreeMap<String, usize>,
    /// How often an edit of the scene was refused for each cause.
    refusals: BTreeMap<String, usize>,
    /// The first error on each line of a script, and the calls that failed there.
    script_errors: Vec<(Error, usize)>,
    /// Unsent and undelivered messages, by type.
    dropped: BTreeMap<String, [u64; 2]>,
    /// The worst overlap so far and its frame, if `--overlap` is given.
    overlap: Option<(f64, u64)>,
    evacuation: Option<Evacuation>,
    /// The sum over all steps of the living agents.
    agent_steps: u64,
}

impl Summary {
    pub fn new(simulation: &Simulation, checks_overlap: bool) -> Self {
        let agents = simulation.agent_count();
        Self {
            agents,
            step_ms: Vec::new(),
            stages: Vec::new(),
            has_arrived: vec![false; agents],
            arrivals: 0,
            despawned: 0,
            displaced: 0,
            uses: 0,
            over_budget: BTreeMap::new(),
            policy_errors: BTreeMap::new(),
            refusals: BTreeMap::new(),
            script_errors: Vec::new(),
            dropped: BTreeMap::new(),
            numbering: AgentNumbers::new(simulation),
            overlap: checks_overlap.then(|| (overlap_now(simulation), 0)),
            evacuation: Evacuation::new(simulation),
            agent_steps: 0,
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
        self.numbering.after_step(simulation);
        self.has_arrived.resize(self.numbering.count(), false);
        self.agent_steps += simulation.agent_count() as u64;
        self.evacuation.iter_mut().for_each(|evacuation| evacuation.add_step(simulation));
        if let Some(worst) = &mut self.overlap {
            let now = overlap_now(simulation);
            *worst = if now > worst.0 { (now, simulation.tick()) } else { *worst };
        }
        for event in simulation.events() {
            match event {
                Event::Arrived { agent, .. } => {
                    self.has_arrived[self.numbering.number(*agent)] = true;
                    self.arrivals += 1;
                }
                Event::Despawned { .. } => self.despawned += 1,
                Event::OverBudget { agents, error, .. } => {
                    *self.over_budget.entry(error.to_string()).or_default() += agents
                }
                Event::PolicyFailed { agents, error, .. } => {
                    *self.policy_errors.entry(error.to_string()).or_default() += agents
                }
                Event::ScriptFailed { times, error, .. } => {
                    let mut known = self.script_errors.iter_mut();
                    match known.find(|(first, _)| {
                        (first.file(), first.line()) == (error.file(), error.line())
                    }) {
                        Some((_, total)) => *total += times,
                        None => self.script_errors.push((error.clone(), *times)),
                    }
                }
                Event::Rejected { error, .. } => {
                    *self.refusals.entry(error.to_string()).or_default() += 1
                }
                Event::Displaced { .. } => self.displaced += 1,
                Event::Used { .. } => self.uses += 1,
                Event::Overflow { message_type, unsent, undelivered, .. } => {
                    let totals = self.dropped.entry(message_type.clone()).or_default();
                    *totals = [totals[0] + unsent, totals[1] + undelivered];
                }
                _ => {}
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
        let size = |crowd| simulation.agents_of(crowd).map_or(0, Iterator::count);
        let crowds = simulation
            .crowds()
            .map(|crowd| (crowd.index(), size(crowd)))
            .filter(|&(_, agents)| agents > 0);
        let mut statuses = Vec::new();
        simulation.read_statuses(&mut statuses);
        let count = |wanted: Status| statuses.iter().filter(|&&status| status == wanted).count();
        let overflow = |(name, [unsent, undelivered]): (&String, &[u64; 2])| json!({ "message_type": name, "unsent": unsent, "undelivered": undelivered });
        let mut summary = json!({
            "scene": scene,
            "agents": self.agents,
            "entered": self.numbering.count() - self.agents,
            "mean_agents": mean(self.agent_steps as f64),
            "steps": steps,
            "threads": simulation.threads(),
            "simd": simulation.simd().to_string(),
            "hash": format!("{:016x}", simulation.state_hash()),
            "arrived": self.has_arrived.iter().filter(|&&arrived| arrived).count(),
            "arrivals": self.arrivals,
            "despawned": self.despawned,
            "displaced": self.displaced,
            "uses": self.uses,
            "over_budget": causes(&self.over_budget),
            "policy_errors": causes(&self.policy_errors),
            "refusals": causes(&self.refusals),
            "script_errors": self.script_errors.iter().map(|(error, times)| json!({ "cause": error.to_string(), "times": times })).collect::<Vec<_>>(),
            "crowds": crowds.map(|(index, agents)| json!({ "index": index, "agents": agents })).collect::<Vec<_>>(),
            "overflow": self.dropped.iter().map(overflow).collect::<Vec<_>>(),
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
        });
        if let Some((worst, frame)) = self.overlap {
            summary["overlap"] = json!({ "worst": worst, "frame": frame });
        }
        if let Some(evacuation) = self.evacuation {
            summary["evacuation"] = evacuation.into_json(simulation);
        }
        if simulation.readings().next().is_some() {
            let gauge = |gauge: Reading| {
                let [density, peak_density, speed, flow] =
                    [gauge.density, gauge.peak_density, gauge.speed, gauge.flow]
                        .map(|figure| (gauge.steps > 0).then_some(figure));
                json!({ "name": gauge.name, "density": density, "peak_density": peak_density, "speed": speed, "flow": flow })
            };
            summary["gauges"] = simulation.readings().map(gauge).collect();
        }
        summary
    }
}

/// The most memory that this process has held, where the system tells.
fn peak_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? * 1024)
}

fn causes(times: &BTreeMap<String, usize>) -> Vec<Value> {
    times.iter().map(|(cause, times)| json!({ "cause": cause, "times": times })).collect()
}
