//! The methods of a [`Simulation`](crate::Simulation) for this feature.

mod handlers;
mod scripts;

pub(crate) use handlers::{run_handlers, start_scripts};
pub use scripts::SceneValue;
