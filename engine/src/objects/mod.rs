//! Smart objects, which agents queue for and use.

mod api;
mod description;
mod state;

pub use api::ObjectState;
pub use description::SmartObject;
pub(crate) use state::{Booking, Customer, Object, Objects};
