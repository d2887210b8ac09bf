//! A crowd's description, which has a part for each feature.

mod api;
mod config;
mod description;

pub use description::Crowd;
