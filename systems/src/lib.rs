//! Internal to Throng: every algorithm, on plain slices. Use the `throng` crate.
//!
//! Nothing here knows of the ECS, threads or files, and all input is taken as already validated.
//! Imports run one way: [`math`], then [`spatial`] and [`search`], then [`motion`], [`nav`],
//! [`sense`] and [`decide`], which do not import one another, and last [`crowd`].

pub mod crowd;
pub mod decide;
pub mod math;
pub mod motion;
pub mod nav;
pub mod search;
pub mod sense;
pub mod spatial;

mod arena_stack;
mod scratch_space;

pub use scratch_space::ScratchSpace;
