//! Behaviour trees and their scripts, evaluated node by node over blocks of agents.
//!
//! A set of agents is a `u64` with one bit per agent of a block, and so is most of a node's state.

mod choosers;
mod code;
mod composites;
mod decorators;
mod evaluate;
mod minds;
mod tree;
mod verdict;

pub use code::{Binary, Code, Operand, UNSET, Unary};
pub use evaluate::{Call, Clock, Leaves, Reason};
pub use minds::{BLOCK, Column, MindBlock, Minds};
pub use tree::{Hooks, Kind, Tree};
pub use verdict::{Status, Verdict};
