//! What a leaf can do with other agents, and with components.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use throng::{AgentBody, Value, ValueKind};

use crate::actors::Actors;
use crate::arguments::{Integer, agent_ids, crowd_id, for_each_agent, points};
use crate::changes::{impulse, read_attributes};
use crate::components::read_numbers;
use crate::error::{Failure, Fallible};
use crate::records::{Numbers, fields, point_array, record};
use crate::values::value_array;

#[pymethods]
impl Actors {
    /// The `Bodies` of any agents, as they were before any tree ran in this step. Like the queries, it needs `reads_others`.
    fn bodies<'py>(
        &self,
        py: Python<'py>,
        agents: &Bound<'py, PyAny>,
    ) -> Fallible<Bound<'py, PyAny>> {
        let agents = agent_ids(agents)?.into_iter();
        let all: Vec<_> = self.once(|actor| agents.map(|agent| actor.body(agent)).collect())?;
        let numbers = |part: fn(&AgentBody) -> f32| PyArray1::from_iter(py, all.iter().map(part));
        let wholes = |part: fn(&AgentBody) -> u32| PyArray1::from_iter(py, all.iter().map(part));
        let pairs =
            |part: fn(&AgentBody) -> [f32; 2]| point_array(py, all.iter().map(part).collect());
        let fields = fields!(
            py,
            crowds = wholes(|own| own.crowd.index() as u32),
            teams = wholes(|own| own.team),
            positions = pairs(|own| own.place.xy())?,
            heights = numbers(|own| own.place.height().unwrap_or(0.0)),
            velocities = pairs(|own| own.velocity)?,
            facings = pairs(|own| own.facing)?,
            radii = numbers(|own| own.radius),
            speeds = numbers(|own| own.speed)
        );
        Ok(record("Bodies", &fields)?)
    }

    /// Any agents' values of a key in `reads_others`, from that same moment, in the form of `Simulation.values` for a key of
    /// this `kind`. An agent that lacks the key counts as not set.
    #[pyo3(signature = (agents, key, kind="number"))]
    fn values_of<'py>(
        &self,
        py: Python<'py>,
        agents: &Bound<'py, PyAny>,
        key: &str,
        kind: &str,
    ) -> Fallible<Bound<'py, PyAny>> {
        let (agents, kind): (_, ValueKind) = (agent_ids(agents)?.into_iter(), kind.parse()?);
        let values: Vec<_> =
            self.once(|actor| agents.map(|agent| actor.value_of(agent, key)).collect())?;
        match values.iter().flatten().map(Value::kind).find(|&own| own != kind) {
            Some(own) => Err(Failure::invalid(format!(
                "`{key}` is of the kind `{own}`, but `kind` is `{kind}`"
            ))),
            None => value_array(py, values, kind),
        }
    }

    /// Does `Simulation.set_attributes` for any agents, at the end of this step.
    #[pyo3(signature = (agents, **attributes))]
    fn set_attributes(
        &self,
        agents: &Bound<'_, PyAny>,
        attributes: Option<&Bound<'_, PyDict>>,
    ) -> Fallible<()> {
        let mut changes = read_attributes(&agent_ids(agents)?, attributes)?.into_iter();
        self.once(|actor| changes.try_for_each(|(agent, own)| actor.set_attribute(agent, own)))
    }

    /// Does `Simulation.apply_impulse` for any agents, at the end of this step.
    #[pyo3(signature = (agents, velocities, *, braking=None))]
    fn apply_impulse(
        &self,
        agents: &Bound<'_, PyAny>,
        velocities: &Bound<'_, PyAny>,
        braking: Option<f32>,
    ) -> Fallible<()> {
        let agents = agent_ids(agents)?;
        let velocities = for_each_agent("velocities", velocities, agents.len(), points)?;
        let mut given = agents.into_iter().zip(velocities);
        self.once(|actor| {
            given.try_for_each(|(agent, own)| actor.apply_impulse(agent, impulse(own, braking)))
        })
    }

    /// Does `Simulation.transfer` for any agents, at the end of this step.
    fn transfer(&self, agents: &Bound<'_, PyAny>, crowd: Integer) -> Fallible<()> {
        let (mut agents, crowd) = (agent_ids(agents)?.into_iter(), crowd_id(crowd)?);
        self.once(|actor| agents.try_for_each(|agent| actor.transfer(agent, crowd)))
    }

    /// Each agent's own value of a component.
    fn component<'py>(&self, py: Python<'py>, name: &str) -> Fallible<Numbers<'py>> {
        let component = self.names.components.named(name)?;
        let values = self.each(|actor| actor.component(component))?.into_iter();
        Ok(values.collect::<throng::Result<Vec<_>>>()?.into_pyarray(py))
    }

    /// Sets the agents' own values of a component.
    #[pyo3(signature = (name, values, *, r#where=None))]
    fn set_component(
        &self,
        name: &str,
        values: &Bound<'_, PyAny>,
        r#where: Option<&Bound<'_, PyAny>>,
    ) -> Fallible<()> {
        let (component, values) =
            (self.names.components.named(name)?, read_numbers(name, values, self.count)?);
        self.act(r#where, |actor, index| actor.set_component(component, values[index]))
    }
}
