//! Orders to follow another agent.

mod api;
mod review;
mod state;

pub(crate) use review::review_followers;
pub(crate) use state::{Follow, Following, Quarry};
