//! Trees and blackboards.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use throng::{AgentId, Behaviour, ValueKind};

use crate::arguments::{Integer, agent_id, agent_ids, crowd_id};
use crate::error::{Failure, Fallible, guarded};
use crate::records::{Points, place_array};
use crate::simulation::{Simulation, World};
use crate::values::{read_value, read_values, to_python, value_array};

/// The trees in a file, in a list of files, or in a text that begins with `<`.
pub(crate) fn read_tree(tree: &Bound<'_, PyAny>, main_tree: Option<&str>) -> Fallible<Behaviour> {
    let trees = match tree.extract::<String>() {
        Ok(xml) if xml.trim_start().starts_with('<') => {
            guarded(|| Ok(Behaviour::from_xml(xml.trim_start())?))
        }
        _ => {
            let is_list = tree.is_instance_of::<PyList>() || tree.is_instance_of::<PyTuple>();
            let files: Vec<PathBuf> = if is_list { tree.extract()? } else { vec![tree.extract()?] };
            guarded(|| Ok(Behaviour::load_all(files)?))
        }
    }?;
    Ok(main_tree.map(|id| trees.with_main(id)).transpose()?.unwrap_or(trees))
}

fn kind_of(engine: &throng::Simulation, agent: AgentId, key: &str) -> throng::Result<ValueKind> {
    Ok(match engine.value(agent, key)? {
        Some(value) => value.kind(),
        // Only a point or an agent can be unset.
        None if engine.point(agent, key).is_ok() => ValueKind::Point,
        None => ValueKind::Agent,
    })
}

/// The kind of a key for all of `agents`, whose trees may differ.
fn shared_kind(engine: &throng::Simulation, agents: &[AgentId], key: &str) -> Fallible<ValueKind> {
    let mut shared = None;
    for &agent in agents {
        let kind = kind_of(engine, agent, key)?;
        if *shared.get_or_insert(kind) != kind {
            return Err(Failure::invalid(format!(
                "`{key}` is not of one kind for all these agents"
            )));
        }
    }
    Ok(shared.unwrap_or(ValueKind::Number))
}

#[pymethods]
impl Simulation {
    /// Gives a crowd another tree: a file, or XML that begins with `<`. Its agents start from the new
    /// root, and keep the values of the keys that both trees have.
    #[pyo3(signature = (crowd, tree, *, main_tree=None))]
    fn set_tree(
        &self,
        py: Python<'_>,
        crowd: Integer,
        tree: &Bound<'_, PyAny>,
        main_tree: Option<&str>,
    ) -> Fallible<()> {
        let (crowd, behaviour) = (crowd_id(crowd)?, read_tree(tree, main_tree)?);
        self.call_detached(py, |engine| engine.set_behaviour(crowd, behaviour))
    }

    /// Raises the error that `set_tree` would, if any. Nothing changes.
    #[pyo3(signature = (crowd, tree, *, main_tree=None))]
    fn check_tree(
        &self,
        py: Python<'_>,
        crowd: Integer,
        tree: &Bound<'_, PyAny>,
        main_tree: Option<&str>,
    ) -> Fallible<()> {
        let (crowd, behaviour) = (crowd_id(crowd)?, read_tree(tree, main_tree)?);
        self.call_detached(py, |engine| engine.check_behaviour(crowd, &behaviour))
    }

    /// The files that a crowd's trees were read from.
    fn tree_files(&self, py: Python<'_>, crowd: Integer) -> Fallible<Vec<PathBuf>> {
        let crowd = crowd_id(crowd)?;
        self.call(py, |engine| {
            Ok(engine
                .behaviour(crowd)?
                .into_iter()
                .flat_map(Behaviour::files)
                .map(Into::into)
                .collect())
        })
    }

    /// Reads the files of all crowds' trees again, and returns the number of crowds whose trees have changed.
    fn reload_trees(&self, py: Python<'_>) -> Fallible<usize> {
        self.call_detached(py, |engine| engine.reload_behaviours())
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
            let value = match (kind_of(&world.engine, agent, key)?, as_id) {
                (ValueKind::Agent, Some(id)) => agent_id(id)?.into(),
                _ => given,
            };
            Ok(world.engine.set_value(agent, key, value)?)
        })
    }

    /// A key of several agents' blackboards: an array of numbers, of (x, y) or of ids, with NaN or `NOBODY` for what is not
    /// set; or a list of texts.
    fn values<'py>(
        &self,
        py: Python<'py>,
        agents: &Bound<'py, PyAny>,
        key: &str,
    ) -> Fallible<Bound<'py, PyAny>> {
        let agents = agent_ids(agents)?;
        let (values, kind) = self.with(py, |World { engine, .. }| {
            let values = agents.iter().map(|&agent| engine.value(agent, key));
            Ok((values.collect::<throng::Result<_>>()?, shared_kind(engine, &agents, key)?))
        })?;
        value_array(py, values, kind)
    }

    /// A key that holds a point, as a row of x, y and z for each agent, with NaN for what is not set.
    fn places<'py>(
        &self,
        py: Python<'py>,
        agents: &Bound<'py, PyAny>,
        key: &str,
    ) -> Fallible<Points<'py>> {
        let agents = agent_ids(agents)?;
        let places: Vec<_> =
            self.call(py, |engine| agents.iter().map(|&agent| engine.place(agent, key)).collect())?;
        Ok(place_array(py, places)?)
    }

    /// Sets a key of several agents' blackboards, to a value for each or one for all.
    fn set_values(
        &self,
        py: Python<'_>,
        agents: &Bound<'_, PyAny>,
        key: &str,
        values: &Bound<'_, PyAny>,
    ) -> Fallible<()> {
        let agents = agent_ids(agents)?;
        let Some(&first) = agents.first() else { return Ok(()) };
        let kind = self.call(py, |engine| kind_of(engine, first, key))?;
        let values = read_values(values, kind, agents.len())?;
        self.call(py, |engine| engine.set_value_batch(key, agents.into_iter().zip(values)))
    }
}
