//! What a host plugs into the tick: its components, its systems and its threads.

mod component;
mod executor;
mod system;

pub use component::{Component, ComponentId};
pub use executor::Executor;
pub(crate) use executor::Lent;
pub(crate) use system::HostSystem;
pub use system::{Chunk, Phase, System};
