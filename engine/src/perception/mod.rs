//! Sight, hearing, smell, memory, influence layers and fog.

mod api;
mod fog;
mod influence;
mod layers;
mod ray_test;
mod senses;
mod sensing;
mod sounds;
mod target_grid;

pub use api::{Recollection, Sense};
pub(crate) use fog::update_fog;
pub(crate) use influence::LayerKind;
pub use influence::{Influence, InfluenceGrid};
pub(crate) use layers::{InfluenceLayers, combine_layers};
pub use ray_test::RayTest;
pub(crate) use ray_test::{SharedRayTest, ask};
pub(crate) use senses::SenseOptions;
pub use senses::{Hearing, Sight, Smell};
pub(crate) use sensing::{MemoryChanges, Sensing};
pub(crate) use sounds::{make_sound, reindex_sounds};
pub(crate) use target_grid::{TargetGrid, index_targets};
