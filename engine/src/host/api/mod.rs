//! Adding systems to a [`Simulation`](crate::Simulation), and stepping it from a frame loop.

mod fixed_step;
mod systems;
mod values;

pub use fixed_step::FixedStep;
