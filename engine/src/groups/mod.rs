//! Groups in formation, and units in a chain of command.

mod api;
mod formation;
mod review;
mod state;
mod units;

pub use api::{Dispatch, UnitState};
pub use formation::Formation;
pub(crate) use review::review_groups;
pub(crate) use state::Groups;
pub(crate) use units::{Directive, Unit, Units, Word, locate_units};
