//! `--explain`: tells which nodes of one agent's tree ran and why, each time that changes.

use std::io::{self, Write};

use anyhow::{Context, Result};
use throng::{AgentId, Outcome, Simulation, Value};

use crate::roll::Roll;

pub struct Explainer {
    number: usize,
    /// `None` until that agent has come, and once it has gone.
    agent: Option<AgentId>,
    roll: Roll,
    /// Each node that was last told of, and its outcome.
    told: Vec<(usize, Option<Outcome>)>,
}

impl Explainer {
    /// `number` is the agent's in the trajectory.
    pub fn new(number: usize, simulation: &mut Simulation) -> Result<Self> {
        let mut explainer =
            Self { number, agent: None, roll: Roll::new(simulation), told: Vec::new() };
        explainer.look_for_agent(simulation)?;
        Ok(explainer)
    }

    fn look_for_agent(&mut self, simulation: &mut Simulation) -> Result<()> {
        let mut ids = Vec::new();
        simulation.read_ids(&mut ids);
        self.agent = ids.into_iter().find(|&id| self.roll.number(id) == self.number);
        self.agent.iter().try_for_each(|&agent| simulation.watch(agent, true)).context("--explain")
    }

    /// Call it after each step.
    pub fn follow(&mut self, simulation: &mut Simulation) -> Result<()> {
        let (before, out) = (self.roll.count(), &mut io::stderr().lock());
        self.roll.follow(simulation);
        if (before..self.roll.count()).contains(&self.number) {
            self.look_for_agent(simulation)?;
        }
        let heading = format!("frame {}: agent {}", simulation.tick(), self.number);
        if self.agent.take_if(|agent| !simulation.contains(*agent)).is_some() {
            writeln!(out, "{heading} is gone")?;
        }
        let Some(agent) = self.agent else { return Ok(()) };
        let visits = simulation.visits(agent)?;
        let outcomes: Vec<_> = visits.iter().map(|visit| (visit.node(), visit.outcome())).collect();
        if std::mem::replace(&mut self.told, outcomes) != self.told {
            let entry =
                |key| Ok(format!(", {key} = {}", show(simulation.value(agent, key)?, &self.roll)));
            let ([x, y], values) = (
                simulation.agent(agent)?.position,
                simulation.keys(agent)?.map(entry).collect::<Result<String>>()?,
            );
            writeln!(out, "{heading} at {x:.2};{y:.2}{values}")?;
            for fact in simulation.facts(agent)? {
                writeln!(
                    out,
                    "  knows {}({})",
                    fact.relation,
                    fact.arguments
                        .into_iter()
                        .map(|value| show(value, &self.roll))
                        .collect::<Vec<_>>()
                        .join(", ")
                )?;
            }
            visits.iter().try_for_each(|visit| writeln!(out, "  {visit}"))?;
        }
        Ok(())
    }

    /// Says so if the agent never came.
    pub fn finish(&self) -> Result<()> {
        if self.number >= self.roll.count() {
            writeln!(
                io::stderr(),
                "warning: there was no agent {} to explain; the run had {}, which count from 0",
                self.number,
                self.roll.count()
            )?;
        }
        Ok(())
    }
}

fn show(value: Option<Value>, roll: &Roll) -> String {
    match value {
        Some(Value::Number(number)) => number.to_string(),
        Some(Value::Point([x, y])) => format!("{x:.2};{y:.2}"),
        Some(Value::Text(text)) => format!("{text:?}"),
        Some(Value::Agent(agent)) => format!("agent {}", roll.number(agent)),
        _ => "not set".to_owned(),
    }
}
