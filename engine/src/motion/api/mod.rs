//! The methods of [`Simulation`](crate::Simulation) that move agents and control characters.

mod bodies;
mod changes;
mod characters;

pub use characters::{CharacterState, Movement};
