//! The host's own numbers on agents.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use throng::ComponentId;

use crate::arguments::{agent_ids, for_each_agent, numbers};
use crate::callbacks::Registration;
use crate::error::{Failure, Fallible};
use crate::records::{Numbers, fields};
use crate::simulation::{Simulation, World};

impl World {
    fn component(&self, name: &str) -> Fallible<ComponentId<f32>> {
        self.components
            .get(name)
            .copied()
            .ok_or_else(|| Failure::invalid(format!("there is no component `{name}`")))
    }
}

fn check_finite(name: &str, number: f32) -> Fallible<()> {
    match number.is_finite() {
        true => Ok(()),
        false => Err(Failure::invalid(format!("`{name}` is {number}, but must be finite"))),
    }
}

#[pymethods]
impl Simulation {
    /// Gives all present and future agents a number, such as their health. It is in hashes, snapshots and saves.
    #[pyo3(signature = (name, initial=0.0))]
    fn add_component(&self, py: Python<'_>, name: &str, initial: f32) -> Fallible<()> {
        check_finite(name, initial)?;
        let arguments = fields!(py, name = name, initial = initial).unbind();
        self.with(py, |World { engine, components, .. }| {
            components.insert(name.to_owned(), engine.add_component(name, initial)?);
            Ok(())
        })?;
        let registration = Registration { method: "add_component", arguments, subscription: None };
        self.callbacks.register(self.callbacks.reserve(), registration);
        Ok(())
    }

    /// A component of some agents, or of all in the order of `ids()`.
    #[pyo3(signature = (name, agents=None))]
    fn component<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        agents: Option<&Bound<'py, PyAny>>,
    ) -> Fallible<Numbers<'py>> {
        let (agents, mut values) = (agents.map(agent_ids).transpose()?, Vec::new());
        self.with(py, |world| {
            let component = world.component(name)?;
            let Some(agents) = agents else {
                return Ok(world.engine.read_component(component, &mut values)?);
            };
            for agent in agents {
                values.push(*world.engine.component(agent, component)?);
            }
            Ok(())
        })?;
        Ok(values.into_pyarray(py))
    }

    /// Sets a component of some agents, to a value for each or one for all.
    fn set_component(
        &self,
        py: Python<'_>,
        name: &str,
        agents: &Bound<'_, PyAny>,
        values: &Bound<'_, PyAny>,
    ) -> Fallible<()> {
        let agents = agent_ids(agents)?;
        let values = for_each_agent("values", values, agents.len(), numbers)?;
        values.iter().try_for_each(|&value| check_finite(name, value))?;
        let (component, mut values) =
            (self.with(py, |world| world.component(name))?, values.into_iter());
        self.call_for_each(py, &agents, |engine, agent| {
            engine.set_component(agent, component, values.next().unwrap_or_default())
        })
    }
}
