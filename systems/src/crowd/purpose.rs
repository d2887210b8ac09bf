//! Keys that keep the random streams of different uses apart.

/// Scattering agents.
pub const SCATTER: u64 = 1;
/// An agent's lane round corners.
pub const LANE: u64 = 2;
/// The leaves of behaviour trees.
pub const LEAF: u64 = 3;
/// The first facing of an agent.
pub const FACING: u64 = 4;
/// Wandering.
pub const WANDER: u64 = 5;
/// Sources of agents.
pub const SOURCE: u64 = 6;
/// The handlers of scripts.
pub const SCRIPT: u64 = 7;
/// The scripts of animators.
pub const ANIMATOR: u64 = 16;
