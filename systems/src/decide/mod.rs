//! Behaviour trees, evaluated node by node over blocks of agents. State machines, planners, rule systems and
//! learners are nodes of a tree, and its scripts are bytecode.
//!
//! A set of agents is a `u64` with one bit per agent of a block, and so is most of a node's state.

mod bytecode;
mod composites;
mod decorators;
mod evaluate;
mod facts;
mod goap;
mod htn;
mod learner;
mod loops;
pub mod mcts;
mod node_state;
mod objectives;
pub mod perceptron;
mod planner;
mod rules;
mod selectors;
mod state_machine;
mod status;
mod tree;
mod tree_states;

pub use bytecode::{Ask, Binary, Bytecode, Operand, TextOperation, UNSET, UNSET_NUMBER, Unary};
pub use evaluate::{Clock, ExceededLimit, LeafCall, TraceReason, TreeHost};
pub use facts::{Fact, FactList, MAX_ARGUMENTS, MAX_FACTS, MAX_PATTERNS, Pattern, Term};
pub use goap::{Goap, GoapAction, GoapGoal, Literals};
pub use htn::{Htn, Method, Task};
pub use learner::{Experience, Learner, QTable};
pub use loops::Queue;
pub use node_state::{ChoiceCounters, NodeCounters, NodeFlag, PlanCounters, StateDifference};
pub use objectives::{Force, Objectives};
pub use planner::{Domain, PlanStep, Planner};
pub use rules::{ConflictResolution, Rule, RuleSet};
pub use state_machine::Transition;
pub use status::{Status, StatusMasks};
pub use tree::{Hooks, NodeKind, NodeTables, Tree};
pub use tree_states::{AlignedColumn, BLOCK, Column, TreeStateBlock, TreeStates};
