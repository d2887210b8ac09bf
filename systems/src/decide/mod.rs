//! Behaviour trees, the other deciders that are nodes of them, and their scripts, evaluated node by node over
//! blocks of agents.
//!
//! A set of agents is a `u64` with one bit per agent of a block, and so is most of a node's state.

mod choosers;
mod code;
mod composites;
mod decorators;
mod evaluate;
mod facts;
mod goap;
mod htn;
mod learner;
mod machine;
pub mod mcts;
mod minds;
mod objectives;
pub mod perceptron;
mod planner;
mod rules;
mod tree;
mod verdict;

pub use code::{Binary, Code, Operand, UNSET, Unary};
pub use evaluate::{Call, Clock, Excess, Leaves, Reason};
pub use facts::{Fact, MOST_ARGUMENTS, MOST_FACTS, MOST_PATTERNS, Pattern, Term};
pub use goap::{Goap, GoapAction, GoapGoal, Literals};
pub use htn::{Htn, Method, Task};
pub use learner::{Experience, Learner, Values};
pub use machine::Transition;
pub use minds::{Aligned, BLOCK, Column, MindBlock, Minds};
pub use objectives::{Force, Objectives};
pub use planner::{Domain, Planner, Step};
pub use rules::{Resolution, Rule, RuleSet};
pub use tree::{Hooks, Kind, Parts, Tree};
pub use verdict::{Status, Verdict};
