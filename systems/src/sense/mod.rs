//! What agents know of their surroundings.

mod influence;
mod sight;

pub use influence::{InfluenceMap, InfluenceRows, Sampler};
pub use sight::{Observer, Sight, Sighting};
