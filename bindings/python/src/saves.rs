//! Snapshots, saves and pickling.

use std::path::PathBuf;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyTuple};
use throng::Settings;

use crate::arguments::Integer;
use crate::error::{Fallible, guarded};
use crate::records::fields;
use crate::simulation::{Hardware, Simulation};

#[derive(FromPyObject)]
pub(crate) enum FileOrBytes {
    Bytes(PyBackedBytes),
    File(PathBuf),
}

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
            Ok(Self(engine.snapshot()?.with_note(engine.note())))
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
    /// A copy of all that affects the future. A `note` is a text of your own, which is saved with it and has no effect.
    #[pyo3(signature = (*, note=""))]
    fn snapshot(&self, py: Python<'_>, note: &str) -> Fallible<Snapshot> {
        self.call_detached(py, |engine| Ok(Snapshot(engine.snapshot()?.with_note(note))))
    }

    /// The note of the save or snapshot that was last loaded or restored.
    #[getter]
    fn note(&self, py: Python<'_>) -> Fallible<String> {
        self.call(py, |engine| Ok(engine.note().to_owned()))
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
    #[pyo3(signature = (path, *, note=None))]
    fn save(&self, py: Python<'_>, path: PathBuf, note: Option<&str>) -> Fallible<()> {
        self.call_detached(py, |engine| match note {
            Some(note) => engine.snapshot()?.with_note(note).save(path),
            None => engine.save(path),
        })
    }

    /// Restores a save from a file or from bytes. Add the leaves and components that it has first.
    fn load(&self, py: Python<'_>, source: FileOrBytes) -> Fallible<()> {
        self.detached(py, |world| {
            match source {
                FileOrBytes::Bytes(bytes) => world.engine.load_bytes(&bytes)?,
                FileOrBytes::File(path) => world.engine.load(path)?,
            }
            world.events.clear();
            Ok(())
        })
    }

    /// The simulation that a save holds. `prepare` is first called with it, to add leaves and components.
    #[staticmethod]
    #[pyo3(signature = (path, *, threads=None, simd="auto", prepare=None))]
    fn from_save<'py>(
        py: Python<'py>,
        path: PathBuf,
        threads: Option<Integer>,
        simd: &str,
        prepare: Option<&Bound<'py, PyAny>>,
    ) -> Fallible<Bound<'py, Self>> {
        let hardware = Hardware::new(threads, simd)?;
        let engine = guarded(|| Ok(throng::Simulation::new(hardware.apply(Settings::default()))?))?;
        let simulation = Self::wrap(engine, hardware).prepared(py, prepare)?;
        simulation.get().load(py, FileOrBytes::File(path))?;
        Ok(simulation)
    }

    // The instruction set is left out, since the CPU that unpickles may lack it.
    fn __getnewargs_ex__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyTuple>, Bound<'py, PyDict>)> {
        Ok((PyTuple::empty(py), fields!(py, threads = self.hardware.threads)))
    }

    /// A snapshot; or, since that could not be read without the host's leaves and components, the calls that add those
    /// and the bytes of a save.
    fn __getstate__<'py>(&self, py: Python<'py>) -> Fallible<Bound<'py, PyAny>> {
        let (snapshot, recipe) = (self.snapshot(py, "")?, self.callbacks.recipe(py));
        Ok(match recipe.is_empty() {
            true => snapshot.into_bound_py_any(py)?,
            false => (recipe, snapshot.to_bytes(py)?).into_bound_py_any(py)?,
        })
    }

    fn __setstate__(own: &Bound<'_, Self>, state: &Bound<'_, PyAny>) -> Fallible<()> {
        if let Ok(snapshot) = state.cast::<Snapshot>() {
            return own.get().restore(own.py(), snapshot.get());
        }
        let (recipe, save): (Vec<(String, Bound<'_, PyDict>)>, FileOrBytes) = state.extract()?;
        for (method, arguments) in recipe {
            own.call_method(method, (), Some(&arguments))?;
        }
        own.get().load(own.py(), save)
    }
}
