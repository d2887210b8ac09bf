//! Spatial queries: which agents are in a shape, or on a line.

mod api;
mod body;
mod hits;
mod query;
mod search;
mod sight;

pub use body::AgentBody;
pub use hits::{Hit, Hits};
pub use query::Query;
pub(crate) use query::cone_cosine;
pub(crate) use search::{AgentSearch, EyeHeights};
