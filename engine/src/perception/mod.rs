//! Sight, hearing, smell, memory and influence layers.

mod api;
mod influence;
mod layers;
mod ray_test;
mod senses;
mod sensing;
mod sounds;
mod target_grid;

pub use api::{Recollection, Sense};
pub use influence::Influence;
pub(crate) use layers::{InfluenceLayers, combine_layers};
pub use ray_test::RayTest;
pub(crate) use ray_test::SharedRayTest;
pub(crate) use senses::SenseOptions;
pub use senses::{Hearing, Sight, Smell};
pub(crate) use sensing::{MemoryChanges, Sensing};
pub(crate) use sounds::{make_sound, reindex_sounds};
pub(crate) use target_grid::{TargetGrid, index_targets};
