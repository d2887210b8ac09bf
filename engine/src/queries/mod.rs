//! Spatial queries: which agents are in a shape, or on a line.

mod api;
mod hits;
mod query;
mod search;

pub use hits::{Hit, Hits};
pub use query::Query;
pub(crate) use search::AgentSearch;
