//! Behaviour trees, evaluated node by node over blocks of agents.
//!
//! A set of agents is a `u64` with one bit per agent of a block, and so is all of a node's state.

mod evaluate;
mod minds;
mod tree;

pub use evaluate::{Leaves, Verdict};
pub use minds::{BLOCK, Column, MindBlock, Minds, NodeState};
pub use tree::{Kind, Tree};
