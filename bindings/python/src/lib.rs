//! The native module of the Python package `throng`. The comments on classes and methods are their
//! docstrings, and `python/throng/_throng.pyi` has their types.

mod actors;
mod agents;
mod animation;
mod arguments;
mod behaviour;
mod bodies;
mod callbacks;
mod changes;
mod components;
mod describing;
mod drawing;
mod edits;
mod error;
mod events;
mod fixed_step;
mod groups;
mod keys;
mod learning;
mod leaves;
mod map;
mod messages;
mod others;
mod paths;
mod perception;
mod queries;
mod reads;
mod recordings;
mod records;
mod remote;
mod saves;
mod scene;
mod scripts;
mod simulation;
mod traces;
mod values;

use pyo3::prelude::*;

/// The native part of Throng. Import from `throng` instead.
#[pymodule]
mod _throng {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::actors::Actors;
    #[pymodule_export]
    use crate::edits::Tile;
    #[pymodule_export]
    use crate::fixed_step::FixedStep;
    #[pymodule_export]
    use crate::learning::{Episodes, Network, Observation, Worlds};
    #[pymodule_export]
    use crate::map::Map;
    #[pymodule_export]
    use crate::messages::Subscription;
    #[pymodule_export]
    use crate::paths::PathFinder;
    #[pymodule_export]
    use crate::recordings::Recording;
    #[pymodule_export]
    use crate::remote::Remote;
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
