//! The methods of a simulation that are about what its agents know and decide, by topic.

mod bodies;
mod drawing;
mod events;
mod objects;
mod perception;
mod scripts;
mod trees;
mod units;

pub use drawing::{Line, LineKind};
pub use objects::ObjectState;
pub use perception::{Recollection, Sense};
pub use scripts::SceneValue;
pub use trees::Fact;
pub use units::{Dispatch, UnitState};
