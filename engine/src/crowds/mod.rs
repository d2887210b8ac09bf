//! A crowd's description, which has a part for each feature.

mod api;
mod config;
mod description;
mod keys;

pub use description::Crowd;
pub(crate) use keys::{CROWD_KEYS, HEARING_KEYS, SIGHT_KEYS, SMELL_KEYS};
