//! Where agents live: one table of columns per crowd, the ids that lead to their rows, and their spatial index.
//!
//! Only this folder names legion.

mod agents;
mod api;
mod chunks;
mod component;
mod components;
mod crowd_state;
mod detail;
mod index;
mod slots;
mod status;
mod table;

pub(crate) use agents::World;
pub use api::AgentState;
pub(crate) use chunks::{PerChunk, chunks, fit_to_chunks, views};
pub use component::{Component, ComponentId};
pub(crate) use components::{RUN_ROWS, Run, SavedComponent, no_such_component};
pub(crate) use crowd_state::CrowdState;
pub use detail::Detail;
pub(crate) use index::{ChunkIndex, SpatialIndex, bodies, build_index};
pub(crate) use slots::{Location, Slots};
pub use status::Status;
pub(crate) use status::status;
pub(crate) use table::Table;
