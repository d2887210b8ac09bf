//! Trees and blackboards.

use std::path::PathBuf;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use throng::{Behaviour, Value};

use crate::arguments::{Integer, agent_id, crowd_id, floats};
use crate::error::{Failure, Fallible, guarded};
use crate::records::tuple;
use crate::simulation::Simulation;

/// The trees in a file, or in a text that begins with `<`.
pub(crate) fn read_tree(tree: &Bound<'_, PyAny>) -> Fallible<Behaviour> {
    match tree.extract::<String>() {
        Ok(xml) if xml.trim_start().starts_with('<') => {
            guarded(|| Ok(Behaviour::from_xml(xml.trim_start())?))
        }
        _ => {
            let file: PathBuf = tree.extract()?;
            guarded(|| Ok(Behaviour::load(file)?))
        }
    }
}

/// Reads a text, a number or a point. A whole number is read as a number, since only the key's kind can
/// tell that it means an agent.
pub(crate) fn read_value(key: &str, value: &Bound<'_, PyAny>) -> Fallible<Value> {
    if let Ok(text) = value.extract::<String>() {
        return Ok(text.into());
    }
    let name = format!("the value of `{key}`");
    let (shape, numbers) = floats(&name, value)?;
    match shape[..] {
        [] if !value.is_none() => Ok(numbers[0].into()),
        [2] => Ok([numbers[0], numbers[1]].into()),
        [3] => Ok([numbers[0], numbers[1], numbers[2]].into()),
        _ => Err(Failure::invalid(format!(
            "{name} must be a number, a text, (x, y), (x, y, z) or an id"
        ))),
    }
}

#[pymethods]
impl Simulation {
    /// Gives a crowd another tree: a file, or XML that begins with `<`. Its agents start from the new
    /// root, and keep the values of the keys that both trees have.
    fn set_tree(&self, py: Python<'_>, crowd: Integer, tree: &Bound<'_, PyAny>) -> Fallible<()> {
        let (crowd, behaviour) = (crowd_id(crowd)?, read_tree(tree)?);
        self.detached(py, |world| Ok(world.engine.set_behaviour(crowd, behaviour)?))
    }

    /// All keys of an agent's blackboard, with their values.
    fn blackboard<'py>(&self, py: Python<'py>, agent: Integer) -> Fallible<Bound<'py, PyDict>> {
        let agent = agent_id(agent)?;
        let entries: Vec<_> = self.with(py, |world| {
            let entry = |key: &str| Ok((key.to_owned(), world.engine.value(agent, key)?));
            world.engine.keys(agent)?.map(entry).collect()
        })?;
        let values = PyDict::new(py);
        for (key, value) in entries {
            values.set_item(key, to_python(py, value)?)?;
        }
        Ok(values)
    }

    /// A key of an agent's blackboard: a float, a text, (x, y) or an agent's id. A point or an agent
    /// that is not set is None.
    fn value<'py>(
        &self,
        py: Python<'py>,
        agent: Integer,
        key: &str,
    ) -> Fallible<Bound<'py, PyAny>> {
        to_python(py, self.with(py, |world| Ok(world.engine.value(agent_id(agent)?, key)?))?)
    }

    /// A key that holds a point: (x, y, z), or (x, y) if it has no height, or None if it is not set.
    fn place<'py>(
        &self,
        py: Python<'py>,
        agent: Integer,
        key: &str,
    ) -> Fallible<Bound<'py, PyAny>> {
        to_python(
            py,
            self.with(py, |world| Ok(world.engine.place(agent_id(agent)?, key)?))?.map(Into::into),
        )
    }

    /// Puts an agent that is on a hosted link at a share of the way across, from 0 to 1. With 1 it leaves the link in the next step.
    fn set_link_progress(&self, py: Python<'_>, agent: Integer, progress: f32) -> Fallible<()> {
        self.with(py, |world| Ok(world.engine.set_link_progress(agent_id(agent)?, progress)?))
    }

    /// Sets a key of an agent's blackboard.
    fn set_value(
        &self,
        py: Python<'_>,
        agent: Integer,
        key: &str,
        value: &Bound<'_, PyAny>,
    ) -> Fallible<()> {
        let (agent, given) = (agent_id(agent)?, read_value(key, value)?);
        let as_id = value.extract::<Integer>().ok();
        self.with(py, |world| {
            let value = match (world.engine.value(agent, key)?, as_id) {
                (Some(Value::Agent(_)), Some(id)) => agent_id(id)?.into(),
                // A key that is not set holds an agent, unless it can be read as a point.
                (None, Some(id)) if world.engine.point(agent, key).is_err() => agent_id(id)?.into(),
                _ => given,
            };
            Ok(world.engine.set_value(agent, key, value)?)
        })
    }
}

fn to_python(py: Python<'_>, value: Option<Value>) -> Fallible<Bound<'_, PyAny>> {
    Ok(match value {
        None => py.None().into_bound(py),
        Some(Value::Number(number)) => number.into_bound_py_any(py)?,
        Some(Value::Point(point)) => tuple(point).into_bound_py_any(py)?,
        Some(Value::Place([x, y, z])) => (x, y, z).into_bound_py_any(py)?,
        Some(Value::Text(text)) => text.into_bound_py_any(py)?,
        Some(Value::Agent(agent)) => agent.to_bits().into_bound_py_any(py)?,
        Some(other) => {
            return Err(Failure::unsupported(format!("Python has no form of {other:?}")));
        }
    })
}
