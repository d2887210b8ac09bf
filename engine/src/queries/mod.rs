//! Spatial queries: which agents are in a shape, or on a line.

mod api;
mod body;
mod hits;
mod query;
mod search;

pub use body::AgentBody;
pub use hits::{Hit, Hits};
pub use query::Query;
pub(crate) use search::AgentSearch;
