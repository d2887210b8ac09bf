//! A crowd's behaviour tree, and how far each agent has got in it. Rows are those of the crowd's agents.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{AgentId, Column, Labels, Rows, Sparse, Value, Values};

#[derive(Serialize, Deserialize)]
pub struct Behaviour {
    pub documents: Documents,
    /// The tree that the host chose in place of the documents' own choice.
    pub main_tree: Option<String>,
    pub starting_values: Vec<(String, Value)>,
    pub stand_ins: bool,
    pub learning: bool,
    /// The leaves that the host or a script supplied.
    pub host_leaves: Vec<String>,
    pub blackboard: Vec<Key>,
    /// Those that hold anything.
    pub nodes: Vec<Node>,
    pub inboxes: Vec<Inbox>,
    pub working_memory: Vec<Relation>,
}

/// The XML that a behaviour was read from. It is kept as elements, so loading opens no file.
#[derive(Serialize, Deserialize)]
pub struct Documents {
    pub trees: Vec<Tree>,
    /// What `main_tree_to_execute` names, and where.
    pub main_tree: Option<(String, Origin)>,
    pub node_models: Vec<NodeModel>,
    /// The files that the host named.
    pub roots: Vec<PathBuf>,
    /// Each file that was read, with its text. A reload compares with these.
    pub files: Vec<(PathBuf, String)>,
    /// What was read, if that was no file.
    pub text: Option<String>,
}

/// A `<BehaviorTree>`.
#[derive(Serialize, Deserialize)]
pub struct Tree {
    pub id: String,
    pub origin: Origin,
    /// Whether its document has `BTCPP_format="4"`.
    pub is_format_4: bool,
    /// Likewise. With neither, its document declares no format.
    #[serde(default)]
    pub is_format_3: bool,
    /// Depth first. A flat list, because trees nest deeper than a reader of CBOR allows.
    pub elements: Vec<Element>,
}

#[derive(Serialize, Deserialize)]
pub struct Origin {
    pub file: Option<PathBuf>,
    pub line: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Element {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub child_count: usize,
    pub line: usize,
}

/// An entry of a `<TreeNodesModel>`.
#[derive(Serialize, Deserialize)]
pub struct NodeModel {
    pub id: String,
    /// The name of each, and its default.
    pub ports: Vec<(String, Option<String>)>,
}

#[derive(Serialize, Deserialize)]
pub struct Key {
    /// With the prefix of its subtree, as the host reads it.
    pub name: String,
    pub values: Values,
}

/// The index of the child to take at each level, from the root, in the tree that `tree_nodes` lists.
pub type NodePath = Vec<u32>;

/// What one node holds. Each type of node uses only some of the fields.
#[derive(Default, Serialize, Deserialize)]
pub struct Node {
    pub path: NodePath,
    /// Such as `Sequence`, or the `ID` of a subtree.
    pub node_type: String,
    /// Its `name` attribute.
    pub name: Option<String>,
    pub flags: Labels<Flag>,
    /// The tick at which its timer runs out, or last ran out.
    pub timers: Sparse<u64>,
    /// The cycles or attempts that a `Repeat` or a retry has left; `u32::MAX` is for ever.
    pub repeats_left: Sparse<u32>,
    /// The one that it is in, from 1, if its count comes from a key. Without an entry, that follows from the count and those left.
    /// For a loop over a list, the items that it has taken.
    pub cycles: Sparse<u32>,
    /// Where a leaf last sent the agent.
    pub destinations: Sparse<[f32; 3]>,
    /// What a leaf's recurrent network remembers: a column for each of its numbers.
    pub policy_memory: Vec<Column<f32>>,
    pub plans: Option<Plans>,
    /// What a `Rule` has fired for, and will not fire for again.
    pub firings: Option<Firings>,
    /// Those that a `LearningSelector` has yet to learn from.
    pub choices: Option<Choices>,
    /// A `LearningSelector` tries its children by falling preference, and skips those that have none.
    pub preferences: Sparse<f32>,
    /// Calls of one subtree share a table, which the first of them has.
    pub learnt: Option<LearntTable>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Flag {
    /// It has started, and has neither ended nor been halted.
    Running,
    /// A sequence or a fallback has got past a child that was not skipped, or a `RuleSystem` has fired a rule.
    Advanced,
    /// A decorator has started its timer or its count, or has passed its test.
    Armed,
    /// A `RunOnce` has had its run.
    Spent,
    /// That run succeeded.
    SpentWithSuccess,
    /// A transition has chosen the state that this `StateMachine` will start in.
    EntryChosen,
    /// It is the child at which its sequence goes on, or the state that its machine is in or was last in.
    Current,
    /// It is a child of a parallel, and has succeeded in the parallel's present run.
    Succeeded,
    /// Likewise, but it has failed.
    Failed,
}

impl Node {
    /// Whether it holds nothing.
    pub fn is_blank(&self) -> bool {
        let sets = [
            &self.timers.0,
            &self.repeats_left.0,
            &self.cycles.0,
            &self.destinations.0,
            &self.preferences.0,
        ];
        self.flags.is_empty()
            && sets.iter().all(|rows| rows.is_empty())
            && self.policy_memory.is_empty()
            && self.plans.is_none()
            && self.firings.is_none()
            && self.choices.is_none()
            && self.learnt.is_none()
    }
}

/// The plans of the agents that run a planner. The other fields have an entry for each of `rows`.
#[derive(Serialize, Deserialize)]
pub struct Plans {
    pub rows: Rows,
    /// Indices among the planner's tasks or operators.
    pub steps: Vec<Vec<u16>>,
    pub steps_done: Column<u32>,
    /// Hashes of the facts and keys that the planner last saw. A release that hashes otherwise sees a change, and plans
    /// again.
    pub world_hashes: Column<[u32; 2]>,
    /// What the keys that an `HtnPlanner`'s effects write held when the plan was made.
    pub keys_when_planned: Vec<Key>,
}

/// An agent may have several.
#[derive(Default, Serialize, Deserialize)]
pub struct Firings {
    pub rows: Column<u32>,
    /// The ages of the facts that matched the rule's patterns.
    pub facts: Vec<Vec<u8>>,
}

/// The other fields have an entry for each of `rows`.
#[derive(Serialize, Deserialize)]
pub struct Choices {
    pub rows: Rows,
    /// The index of the child that was chosen.
    pub children: Column<u32>,
    /// The truths of the observed conditions then, as a binary number whose lowest digit is the first.
    pub states: Column<u32>,
    /// The total of the reward then.
    pub rewards: Column<f32>,
    pub ticks: Column<u64>,
}

/// The value of each child in each state, state after state, and how often it has been updated.
#[derive(Serialize, Deserialize)]
pub struct LearntTable {
    pub values: Column<f32>,
    pub updates: Column<u32>,
    /// Added to every value.
    pub base_value: f32,
    pub base_updates: u32,
}

/// The messages of one type that trees have yet to take, with a row for each. An agent's come oldest first.
#[derive(Serialize, Deserialize)]
pub struct Inbox {
    pub message_type: String,
    /// The row of the agent that holds it.
    pub holders: Column<u32>,
    pub senders: Column<AgentId>,
    pub arguments: Vec<Values>,
}

/// The facts that have one name, with a row for each.
#[derive(Serialize, Deserialize)]
pub struct Relation {
    pub name: String,
    /// The row of the agent that knows it.
    pub holders: Column<u32>,
    /// Its place among all facts of that agent, from 0 for the oldest.
    pub ages: Column<u8>,
    pub arguments: Vec<Values>,
}
