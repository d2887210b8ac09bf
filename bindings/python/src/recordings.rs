//! Recording a run, and playing it again.

use std::path::PathBuf;

use pyo3::prelude::*;
use throng::Divergence;

use crate::arguments::{Integer, optional_whole};
use crate::error::{Fallible, detached};
use crate::records::{fields, record};
use crate::saves::FileOrBytes;
use crate::simulation::{Simulation, World, last_events};

/// All that was done to a simulation over some steps. The constructor takes a file, or what `to_bytes` gave.
#[pyclass(frozen, module = "throng")]
pub(crate) struct Recording(throng::Recording);

#[pymethods]
impl Recording {
    #[new]
    #[pyo3(signature = (source, /))]
    fn new(py: Python<'_>, source: FileOrBytes) -> Fallible<Self> {
        detached(py, || {
            Ok(Self(match source {
                FileOrBytes::Bytes(bytes) => throng::Recording::from_bytes(&bytes)?,
                FileOrBytes::File(path) => throng::Recording::load(path)?,
            }))
        })
    }

    /// The number of its steps.
    fn __len__(&self) -> usize {
        let Self(recording) = self;
        recording.step_count()
    }

    /// The version of Throng that made it.
    #[getter]
    fn version(&self) -> &str {
        let Self(recording) = self;
        recording.version()
    }

    /// Writes it to a file, whole or not at all.
    fn save(&self, py: Python<'_>, path: PathBuf) -> Fallible<()> {
        let Self(recording) = self;
        detached(py, || Ok(recording.save(path)?))
    }

    /// The content of such a file.
    fn to_bytes(&self, py: Python<'_>) -> Fallible<Vec<u8>> {
        let Self(recording) = self;
        detached(py, || Ok(recording.to_bytes()?))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> Fallible<(Vec<u8>,)> {
        Ok((self.to_bytes(py)?,))
    }
}

#[pymethods]
impl Simulation {
    /// Begins a new recording with the next step. Each step then costs a hash more.
    fn start_recording(&self, py: Python<'_>) -> Fallible<()> {
        self.call(py, |engine| {
            engine.start_recording();
            Ok(())
        })
    }

    /// Ends the recording, and returns it.
    fn finish_recording(&self, py: Python<'_>) -> Fallible<Recording> {
        self.call(py, |engine| engine.finish_recording().map(Recording))
    }

    /// Plays a recording in place of the present state, and returns the `Divergence` of the first step that differs, or
    /// None. With a `step` it plays only that one; play them in order, from 0. Add leaves and components first.
    #[pyo3(signature = (recording, step=None))]
    fn replay<'py>(
        &self,
        py: Python<'py>,
        recording: &Recording,
        step: Option<Integer>,
    ) -> Fallible<Option<Bound<'py, PyAny>>> {
        let step = optional_whole("step", step)?;
        self.check_can_step()?;
        let found = self.detached(py, |World { engine, events, .. }| {
            let found = match step {
                Some(step) => engine.replay_step(&recording.0, step)?,
                None => engine.replay(&recording.0)?,
            };
            *events = last_events(engine).collect();
            Ok(found)
        })?;
        let Some(Divergence { tick, recorded, replayed, .. }) = found else { return Ok(None) };
        let hex = |hash: u64| format!("{hash:016x}");
        Ok(Some(record(
            "Divergence",
            &fields!(py, tick = tick, recorded = recorded.map(hex), replayed = hex(replayed)),
        )?))
    }
}
