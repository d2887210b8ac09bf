//! Descriptions that users build. They hold any value; it is checked when it is handed over.

mod agent;
mod crowd;
mod features;
mod formation;
mod influence;
mod model;
mod place;
mod routing;
mod settings;
mod steer;
mod zones;

pub(crate) use agent::ScatterGoal;
pub use agent::{Agent, Scatter};
pub(crate) use crowd::Exits;
pub use crowd::{Crowd, Sight};
pub(crate) use features::Nodes;
pub use features::{Area, Link, Obstacle, Waypoints};
pub use formation::Formation;
pub use influence::Influence;
pub use model::{Boids, Model, Pedestrian, PotentialField, SocialForce};
pub(crate) use place::check_heights;
pub use place::{Outline, Place};
pub use routing::{Routing, Search};
pub use settings::{Schedule, Settings, Simd};
pub use steer::{Blend, Steer, Target};
pub use zones::{Exit, Gauge, Reading, Source};

use crate::error::unknown_name;
use crate::{Error, Result};

/// The choice called `name`, in any letter case.
pub(crate) fn choose<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    let unknown =
        || Error::invalid(unknown_name(what, name, choices.iter().map(|choice| choice.0)));
    found.map(|choice| choice.1).ok_or_else(unknown)
}
