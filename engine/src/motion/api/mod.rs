//! The methods of a [`Simulation`](crate::Simulation) for this feature.

mod bodies;
mod characters;

pub use characters::{CharacterState, Movement};
