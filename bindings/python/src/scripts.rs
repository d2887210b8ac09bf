//! Lua scripts, and the blackboard of the whole scene.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use throng::{SceneValue, Script};

use crate::arguments::{Integer, optional_whole};
use crate::error::{Fallible, guarded};
use crate::records::owned;
use crate::simulation::Simulation;
use crate::values::{read_any_value, to_python};

fn read_script(
    name: PathBuf,
    text: Option<&str>,
    budget: Option<Integer>,
    memory: Option<Integer>,
) -> Fallible<Script> {
    let script = guarded(|| {
        Ok(match text {
            Some(text) => Script::from_text(name.to_string_lossy(), text)?,
            None => Script::load(name)?,
        })
    })?;
    let script = optional_whole("budget", budget)?.into_iter().fold(script, Script::budget);
    Ok(optional_whole("memory", memory)?.into_iter().fold(script, Script::memory))
}

#[pymethods]
impl Simulation {
    /// Adds the leaves and handlers of a script: a file, or a `text` under a name.
    #[pyo3(signature = (name, text=None, *, budget=None, memory=None))]
    fn add_script(
        &self,
        py: Python<'_>,
        name: PathBuf,
        text: Option<&str>,
        budget: Option<Integer>,
        memory: Option<Integer>,
    ) -> Fallible<()> {
        let script = read_script(name, text, budget, memory)?;
        self.call_detached(py, |engine| engine.add_script(script))
    }

    /// Replaces the script that has the same name. Its `start` handlers do not run again.
    #[pyo3(signature = (name, text=None, *, budget=None, memory=None))]
    fn set_script(
        &self,
        py: Python<'_>,
        name: PathBuf,
        text: Option<&str>,
        budget: Option<Integer>,
        memory: Option<Integer>,
    ) -> Fallible<()> {
        let script = read_script(name, text, budget, memory)?;
        self.call_detached(py, |engine| engine.set_script(script))
    }

    /// Reads the files of all scripts again, and returns the number of those that have changed.
    fn reload_scripts(&self, py: Python<'_>) -> Fallible<usize> {
        self.call_detached(py, |engine| engine.reload_scripts())
    }

    /// The names of the scripts.
    fn scripts(&self, py: Python<'_>) -> Fallible<Vec<String>> {
        self.call(py, |engine| Ok(owned(engine.scripts().map(Script::name))))
    }

    /// All keys of the scene's blackboard, which scripts share, with their values.
    fn scene_values<'py>(&self, py: Python<'py>) -> Fallible<Bound<'py, PyDict>> {
        let entries: Vec<_> = self.call(py, |engine| {
            Ok(engine.scene_keys().map(|key| (key.to_owned(), engine.scene_value(key))).collect())
        })?;
        let values = PyDict::new(py);
        for (key, value) in entries {
            values.set_item(key, to_python(py, value)?)?;
        }
        Ok(values)
    }

    /// Sets such a key to a truth, a number, a text, a place, or an agent as a `numpy.uint64`.
    fn set_scene_value(&self, py: Python<'_>, key: &str, value: &Bound<'_, PyAny>) -> Fallible<()> {
        let value: SceneValue = match value.extract::<bool>() {
            Ok(truth) => truth.into(),
            Err(_) => read_any_value(key, value)?.into(),
        };
        self.call(py, |engine| engine.set_scene_value(key, value))
    }
}
