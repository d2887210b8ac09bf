//! Snapshots, saves and recordings.

mod file;
mod journal;
mod recording;
mod snapshot;

pub(crate) use journal::{Call, Journalled};
pub use recording::{Divergence, Recording};
pub use snapshot::Snapshot;
