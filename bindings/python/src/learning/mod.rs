//! Learned policies, and the tasks of `throng.envs`.

mod navigate;
mod picture;
mod policies;
mod pursuit;
mod task;
mod worlds;

pub(crate) use policies::{Network, Observation};
pub(crate) use worlds::{Episodes, Worlds};
