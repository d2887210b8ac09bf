//! Where agents live: one table of columns per crowd, the ids that lead to their rows, and their spatial index.
//!
//! Only this folder names legion.

mod api;
mod attribute;
mod chunks;
mod component;
mod component_rows;
mod component_store;
mod crowd_state;
mod detail;
mod index;
mod key_component;
mod list_term;
mod listing;
mod query_index;
mod row_order;
mod slots;
mod state;
mod status;
mod table;

pub use api::AgentState;
pub use attribute::Attribute;
pub(crate) use attribute::top_speed;
pub(crate) use chunks::{PerChunk, chunks, fit_to_chunks, views};
pub use component::{Component, ComponentId};
pub(crate) use component_rows::{ChunkComponents, ComponentRows};
pub(crate) use component_store::{Components, PAGE_ROWS, Page, SavedComponent, no_such_component};
pub(crate) use crowd_state::CrowdState;
pub use detail::Detail;
pub(crate) use index::{ChunkIndex, SpatialIndex, build_index, index_positions, update_grid};
pub(crate) use key_component::KeyAccess;
pub use key_component::KeyComponent;
pub(crate) use list_term::ListTerm;
pub(crate) use listing::Listing;
pub(crate) use query_index::QueryIndex;
pub(crate) use row_order::RowOrder;
pub(crate) use slots::{Location, Slots};
pub(crate) use state::World;
pub use status::Status;
pub(crate) use status::status;
pub(crate) use table::Table;
