//! The methods of [`Simulation`](crate::Simulation) for groups and units.

mod groups;
mod units;

pub use units::{Dispatch, UnitState};
