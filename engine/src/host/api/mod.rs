//! The methods of a [`Simulation`](crate::Simulation) for this feature.

mod fixed_step;
mod systems;

pub use fixed_step::FixedStep;
