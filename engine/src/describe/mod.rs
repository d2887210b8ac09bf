//! Descriptions that users build. They hold any value; it is checked when it is handed over.

mod agent;
mod crowd;
mod influence;
mod settings;

pub(crate) use agent::ScatterGoal;
pub use agent::{Agent, Scatter};
pub use crowd::{Crowd, Sight};
pub use influence::Influence;
pub use settings::{Schedule, Settings, Simd};

use crate::error::unknown_name;
use crate::{Error, Result};

/// The choice called `name`, in any letter case.
pub(crate) fn choose<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    let unknown =
        || Error::invalid(unknown_name(what, name, choices.iter().map(|choice| choice.0)));
    found.map(|choice| choice.1).ok_or_else(unknown)
}
