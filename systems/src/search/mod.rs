//! Graph search that knows nothing of maps, and can stop and resume at any state.
//!
//! Work is counted in units of roughly 10 ns, never in time, so that results do not depend on the
//! machine.

mod core;
mod open_list;
mod strategy;

pub use core::{Frontier, Graph, Progress, Search, Visit};
pub use strategy::Strategy;
