//! The native module of the Python package `throng`. The comments on classes and methods are their
//! docstrings, and `python/throng/_throng.pyi` has their types.

mod agents;
mod arguments;
mod behaviour;
mod error;
mod events;
mod learning;
mod map;
mod reads;
mod records;
mod saves;
mod scene;
mod simulation;

use pyo3::prelude::*;

/// The native part of Throng. Import from `throng` instead.
#[pymodule]
mod _throng {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::learning::{Network, Observation, Worlds};
    #[pymodule_export]
    use crate::saves::Snapshot;
    #[pymodule_export]
    use crate::scene::{OpenedScene, built_in_scenes};
    #[pymodule_export]
    use crate::simulation::Simulation;

    #[pymodule_init]
    fn add_version(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
