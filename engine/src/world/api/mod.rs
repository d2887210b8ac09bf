//! The methods of [`Simulation`](crate::Simulation) that read agents, and set components and the
//! level of detail.

mod components;
mod detail;
mod reads;

pub use reads::AgentState;
