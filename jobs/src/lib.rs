//! Internal to Throng: executors, jobs, chunking and scratch arenas. Use the `throng` crate.
//!
//! A *job* is a name, a list of chunks and a function to run on each. A *phase* is a set of jobs
//! that run side by side. Chunks hold plain borrows, so a phase that compiles has no data race.

mod chunks;
mod executor;
mod mailbox;
mod phase;
mod scheduler;

pub use chunks::take_front;
pub use executor::{Executor, RayonExecutor, ReverseExecutor, SerialExecutor};
pub use mailbox::{Mailbox, Sender};
pub use phase::Phase;
pub use scheduler::Scheduler;
