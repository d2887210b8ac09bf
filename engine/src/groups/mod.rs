//! Groups in formation, and units in a chain of command.

mod api;
mod formation;
mod membership;
mod review;
mod units;

pub use api::{Dispatch, UnitState};
pub use formation::Formation;
pub(crate) use membership::Groups;
pub(crate) use review::review_groups;
pub(crate) use units::{PackedDispatch, SubordinateOrder, Unit, Units, locate_units};
