//! Smart objects, which agents queue for and use.

mod api;
mod description;
mod reservations;

pub use api::ObjectState;
pub use description::SmartObject;
pub(crate) use reservations::{Object, ObjectQuery, Objects, Reservation};
