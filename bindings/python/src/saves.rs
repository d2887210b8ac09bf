//! Snapshots, saves and pickling.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use throng::Settings;

use crate::arguments::Integer;
use crate::error::{Fallible, guarded};
use crate::records::fields;
use crate::simulation::{Hardware, Simulation};

/// A simulation as it was between two steps. The constructor takes what `to_bytes` gave, or the content of a save.
#[pyclass(frozen, module = "throng")]
pub(crate) struct Snapshot(pub(crate) throng::Snapshot);

#[pymethods]
impl Snapshot {
    #[new]
    #[pyo3(signature = (data, /))]
    fn new(py: Python<'_>, data: &[u8]) -> Fallible<Self> {
        let decode = || {
            let mut engine = throng::Simulation::new(Settings::default().threads(1))?;
            engine.load_bytes(data)?;
            Ok(Self(engine.snapshot()?))
        };
        py.detach(|| guarded(decode))
    }

    /// The steps that had been taken.
    #[getter]
    fn tick(&self) -> u64 {
        self.0.tick()
    }

    /// The snapshot in the format of a save.
    fn to_bytes(&self, py: Python<'_>) -> Fallible<Vec<u8>> {
        py.detach(|| guarded(|| Ok(self.0.to_bytes()?)))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> Fallible<(Vec<u8>,)> {
        Ok((self.to_bytes(py)?,))
    }

    fn __repr__(&self) -> String {
        format!("<throng.Snapshot at tick {}>", self.tick())
    }
}

#[pymethods]
impl Simulation {
    /// A copy of all that affects the future.
    fn snapshot(&self, py: Python<'_>) -> Fallible<Snapshot> {
        self.detached(py, |world| Ok(Snapshot(world.engine.snapshot()?)))
    }

    /// Goes back, or forward, to a snapshot of this or any other simulation.
    fn restore(&self, py: Python<'_>, snapshot: &Snapshot) -> Fallible<()> {
        self.detached(py, |world| {
            world.engine.restore(&snapshot.0)?;
            world.events.clear();
            Ok(())
        })
    }

    /// Writes all state to a file, whole or not at all, as `throng run --save` does.
    fn save(&self, py: Python<'_>, path: PathBuf) -> Fallible<()> {
        self.detached(py, |world| Ok(world.engine.save(path)?))
    }

    /// The simulation that a save holds.
    #[staticmethod]
    #[pyo3(signature = (path, *, threads=None, simd="auto"))]
    fn from_save(
        py: Python<'_>,
        path: PathBuf,
        threads: Option<Integer>,
        simd: &str,
    ) -> Fallible<Self> {
        let hardware = Hardware::new(threads, simd)?;
        let load = || {
            let mut engine = throng::Simulation::new(hardware.apply(Settings::default()))?;
            engine.load(path)?;
            Ok(Self::wrap(engine, hardware))
        };
        py.detach(|| guarded(load))
    }

    // The instruction set is left out, since the CPU that unpickles may lack it.
    fn __getnewargs_ex__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyTuple>, Bound<'py, PyDict>)> {
        Ok((PyTuple::empty(py), fields!(py, threads = self.hardware.threads)))
    }

    fn __getstate__(&self, py: Python<'_>) -> Fallible<Snapshot> {
        self.snapshot(py)
    }

    fn __setstate__(&self, py: Python<'_>, state: &Snapshot) -> Fallible<()> {
        self.restore(py, state)
    }
}
