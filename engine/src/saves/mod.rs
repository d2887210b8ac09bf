//! Snapshots, saves and recordings.

mod api;
mod file;
mod journal;
mod recording;
mod snapshot;

pub(crate) use journal::Journalled;
pub use recording::{Divergence, Recording};
pub use snapshot::Snapshot;
