//! Snapshots, saves and recordings.

mod api;
mod convert;
mod durable;
mod file;
mod journal;
mod recording;
mod resume;
mod save;
mod snapshot;
mod v1;

pub(crate) use journal::RecordedState;
pub use recording::{Divergence, Recording};
pub use snapshot::Snapshot;
