//! What a host plugs into the tick: its systems, its commands from other threads, and its frame loop.

mod api;
mod remote;
mod stage;
mod system;

pub use api::FixedStep;
pub use remote::Remote;
pub(crate) use stage::run_system;
pub(crate) use system::HostSystem;
pub use system::{Chunk, Phase, System};
