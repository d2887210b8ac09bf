//! The methods of a [`Simulation`](crate::Simulation) for this feature.

mod groups;
mod units;

pub use units::{Dispatch, UnitState};
