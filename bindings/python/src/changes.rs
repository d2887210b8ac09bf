//! Changing living agents.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use throng::{AgentId, Attribute, Impulse};

use crate::arguments::{Integer, agent_ids, crowd_id, for_each_agent, numbers, points};
use crate::error::Fallible;
use crate::simulation::Simulation;

/// Each of `attributes` for each of `agents`.
pub(crate) fn read_attributes(
    agents: &[AgentId],
    attributes: Option<&Bound<'_, PyDict>>,
) -> Fallible<Vec<(AgentId, Attribute)>> {
    let mut changes = Vec::new();
    for (name, values) in attributes.into_iter().flatten() {
        let name: String = name.extract()?;
        for (&agent, value) in
            agents.iter().zip(for_each_agent(&name, &values, agents.len(), numbers)?)
        {
            changes.push((agent, Attribute::named(&name, value)?));
        }
    }
    Ok(changes)
}

pub(crate) fn impulse(velocity: [f32; 2], braking: Option<f32>) -> Impulse {
    braking.into_iter().fold(Impulse::new(velocity), Impulse::braking)
}

#[pymethods]
impl Simulation {
    /// Changes settings of living agents, to a value for each or one for all: `speed`, `radius`, `team`, `priority`,
    /// `avoidance_layer`, `hold`, `sight_range`, `hearing_threshold` and `smell_threshold`.
    #[pyo3(signature = (agents, **attributes))]
    fn set_attributes(
        &self,
        py: Python<'_>,
        agents: &Bound<'_, PyAny>,
        attributes: Option<&Bound<'_, PyDict>>,
    ) -> Fallible<()> {
        let changes = read_attributes(&agent_ids(agents)?, attributes)?;
        self.call(py, |engine| engine.set_attribute_batch(changes))
    }

    /// Knocks agents back. They slide along walls, push those whom they hit, and lose `braking` metres per second in a
    /// second, by default 10.
    #[pyo3(signature = (agents, velocities, *, braking=None))]
    fn apply_impulse(
        &self,
        py: Python<'_>,
        agents: &Bound<'_, PyAny>,
        velocities: &Bound<'_, PyAny>,
        braking: Option<f32>,
    ) -> Fallible<()> {
        let agents = agent_ids(agents)?;
        let velocities = for_each_agent("velocities", velocities, agents.len(), points)?;
        let impulses = velocities.into_iter().map(|velocity| impulse(velocity, braking));
        self.call(py, |engine| engine.apply_impulse_batch(agents.into_iter().zip(impulses)))
    }

    /// Moves agents to another crowd, and gives them all its settings. They keep their ids, places and components.
    fn transfer(&self, py: Python<'_>, agents: &Bound<'_, PyAny>, crowd: Integer) -> Fallible<()> {
        let (agents, crowd) = (agent_ids(agents)?, crowd_id(crowd)?);
        self.call(py, |engine| engine.transfer_batch(&agents, crowd))
    }
}
