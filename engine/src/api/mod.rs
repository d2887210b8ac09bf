//! The methods of a simulation that are about what its agents know and decide, by topic.

mod bodies;
mod characters;
mod detail;
mod drawing;
mod faces;
mod learning;
mod messages;
mod objects;
mod perception;
mod scripts;
mod trees;
mod units;

pub use characters::{CharacterState, Controls, Movement};
pub use drawing::{Line, LineKind};
pub use faces::{Face, FaceKind};
pub use objects::ObjectState;
pub use perception::{Recollection, Sense};
pub use scripts::SceneValue;
pub use trees::Fact;
pub use units::{Dispatch, UnitState};
