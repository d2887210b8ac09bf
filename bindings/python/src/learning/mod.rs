//! Learned policies, and the tasks of `throng.envs`.

mod arena;
mod navigate;
mod picture;
mod policies;
mod pursuit;
mod worlds;

pub(crate) use policies::{Network, Observation};
pub(crate) use worlds::Worlds;
