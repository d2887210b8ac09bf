//! What agents know of their surroundings.

mod cover;
mod hearing;
mod influence;
mod memory;
mod sight;

pub use cover::{Cover, Threatened};
pub use hearing::{Hearing, Sound, Soundscape};
pub use influence::{Combination, InfluenceMap, InfluenceRows, Sampler};
pub use memory::{Change, MOST_RECOLLECTIONS, Memory, NOBODY, Recollection, Sense};
pub use sight::{Observer, Sight, Sighting};
