//! The methods of a [`Simulation`](crate::Simulation) for this feature.

mod components;
mod detail;
mod reads;

pub use reads::AgentState;
