//! The host's own numbers on agents.

use std::collections::BTreeMap;
use std::sync::Arc;

use numpy::IntoPyArray;
use parking_lot::RwLock;
use pyo3::prelude::*;
use throng::ComponentId;

use crate::arguments::{agent_ids, for_each_agent, numbers};
use crate::callbacks::Registration;
use crate::error::{Failure, Fallible};
use crate::records::{Numbers, fields};
use crate::simulation::Simulation;

/// The components by their names. A simulation's leaves share it.
#[derive(Clone, Default)]
pub(crate) struct Components(Arc<RwLock<BTreeMap<String, ComponentId<f32>>>>);

impl Components {
    pub(crate) fn named(&self, name: &str) -> Fallible<ComponentId<f32>> {
        self.0
            .read()
            .get(name)
            .copied()
            .ok_or_else(|| Failure::invalid(format!("there is no component `{name}`")))
    }
}

/// A finite number for each of `count` agents, or one for all.
pub(crate) fn read_numbers(
    name: &str,
    values: &Bound<'_, PyAny>,
    count: usize,
) -> Fallible<Vec<f32>> {
    let values = for_each_agent("values", values, count, numbers)?;
    values.iter().try_for_each(|&value| check_finite(name, value)).map(|()| values)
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
    ///
    /// With `key` it is also the key of that name in every tree. Add it before the crowds whose trees name it.
    #[pyo3(signature = (name, initial=0.0, *, key=false))]
    fn add_component(&self, py: Python<'_>, name: &str, initial: f32, key: bool) -> Fallible<()> {
        check_finite(name, initial)?;
        let arguments = fields!(py, name = name, initial = initial, key = key).unbind();
        let id = self.call(py, |engine| match key {
            true => engine.add_key_component(name, initial),
            false => engine.add_component(name, initial),
        })?;
        self.components.0.write().insert(name.to_owned(), id);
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
            let component = self.components.named(name)?;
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
        let component = self.components.named(name)?;
        let mut values = read_numbers(name, values, agents.len())?.into_iter();
        self.call_for_each(py, &agents, |engine, agent| {
            engine.set_component(agent, component, values.next().unwrap_or_default())
        })
    }
}
