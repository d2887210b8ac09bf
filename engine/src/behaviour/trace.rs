//! Which nodes ran for an agent, and why.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use throng_io::excerpt;
use throng_systems::decide::{Status, TraceReason};

use super::xml::Element;
use super::{Origin, Outcome};
use crate::{AgentId, Error};

/// A node of a [crowd's tree](crate::Simulation::tree_nodes), as its file has it.
#[derive(Debug)]
pub struct TreeNode {
    node_type: String,
    attributes: Vec<(String, String)>,
    depth: usize,
    origin: Origin,
    element: Option<(String, usize)>,
}

impl TreeNode {
    /// The type of the node, such as `Sequence`, or the `ID` of a subtree.
    pub fn node_type(&self) -> &str {
        &self.node_type
    }

    /// The name and text of each attribute that is not empty, but for `ID`.
    pub fn attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.attributes.iter().map(|(name, text)| (name.as_str(), text.as_str()))
    }

    /// The number of the node's ancestors.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The `ID` of the `<BehaviorTree>` that holds the node's element, and the element's index in
    /// that tree in document order. `None` for a node that is only implied, such as the sequence of
    /// a state's nodes.
    #[doc(hidden)]
    pub fn element(&self) -> Option<(&str, usize)> {
        self.element.as_ref().map(|(tree, index)| (tree.as_str(), *index))
    }

    pub(super) fn is_of_type(&self, node_type: &str) -> bool {
        self.node_type == node_type
    }

    pub(super) fn error(&self, cause: &str) -> Error {
        self.origin.add_location(Error::invalid(format!("<{}>: {cause}", self.node_type)))
    }

    pub(super) fn new(
        node_type: &str,
        tree: &str,
        element: &Element,
        depth: usize,
        origin: Origin,
    ) -> Self {
        let attributes =
            element.attributes.iter().filter(|(name, text)| name != "ID" && !text.is_empty());
        Self {
            node_type: node_type.to_owned(),
            attributes: attributes.cloned().collect(),
            depth,
            origin,
            element: element.index.map(|index| (tree.to_owned(), index)),
        }
    }
}

/// The result of one node in one tick of a [watched](crate::Simulation::watch) agent. It prints as
/// one indented line.
#[derive(Clone, Debug)]
pub struct Visit {
    label: Arc<TreeNode>,
    node: usize,
    tick: u64,
    status: Status,
    reason: TraceReason,
}

impl Visit {
    pub(super) fn new(
        label: &Arc<TreeNode>,
        node: usize,
        tick: u64,
        status: Status,
        reason: TraceReason,
    ) -> Self {
        Self { label: Arc::clone(label), node, tick, status, reason }
    }

    /// The node's number: the root is 0, and the rest follow as they are written, with subtrees written out.
    pub fn node(&self) -> usize {
        self.node
    }

    /// The type of the node, such as `Sequence`, or the `ID` of a subtree.
    pub fn node_type(&self) -> &str {
        &self.label.node_type
    }

    /// One of the node's attributes, such as its `name`.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.label.attributes.iter().find(|(known, _)| known == name).map(|(_, text)| text.as_str())
    }

    /// The number of the node's ancestors.
    pub fn depth(&self) -> usize {
        self.label.depth
    }

    /// The file that has the node.
    pub fn file(&self) -> Option<&Path> {
        self.label.origin.file.as_deref()
    }

    /// The node's line, counted from 1.
    pub fn line(&self) -> usize {
        self.label.origin.line
    }

    /// The number of steps that had been taken before the step of this visit.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The node's outcome; `None` if the node was halted.
    pub fn outcome(&self) -> Option<Outcome> {
        (self.reason != TraceReason::Halted).then_some(match self.status {
            Status::Success => Outcome::Success,
            Status::Failure => Outcome::Failure,
            Status::Running => Outcome::Running,
            Status::Skipped => Outcome::Skipped,
        })
    }

    /// Whether the node began in this tick: it was neither running before, nor kept from starting by a condition.
    pub fn is_start(&self) -> bool {
        self.reason == TraceReason::Entered
    }

    /// The reason for the outcome, in words for people.
    pub fn why(&self) -> &str {
        match (self.reason, self.node_type()) {
            (TraceReason::Entered, _) => "entered",
            (TraceReason::Resumed, _) => "resumed",
            (TraceReason::Halted, _) => "cut short",
            (TraceReason::FailureIf, _) => "its _failureIf held",
            (TraceReason::SuccessIf, _) => "its _successIf held",
            (TraceReason::SkipIf, _) => "its _skipIf held",
            (TraceReason::While, _) => "its _while did not hold",
            (TraceReason::Blocked, "Cooldown") => "cooling down",
            (TraceReason::Blocked, "RunOnce") => "it has had its run",
            (TraceReason::Blocked, _) => "its condition did not hold",
            (TraceReason::TimedOut, _) => "its time was up",
        }
    }
}

impl fmt::Display for Visit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:indent$}{}", "", excerpt(self.node_type()), indent = 2 * self.depth())?;
        self.label
            .attributes
            .iter()
            .try_for_each(|(name, text)| write!(out, " {name}=\"{}\"", excerpt(text)))?;
        let outcome = self
            .outcome()
            .map_or("halted".to_owned(), |outcome| format!("{outcome:?}").to_lowercase());
        write!(out, ": {outcome} ({}; line {})", self.why(), self.line())
    }
}

/// The visits of each watched agent's last tick of its tree.
#[derive(Clone, Debug, Default)]
pub(crate) struct Traces(pub(crate) BTreeMap<AgentId, Vec<Visit>>);

impl Traces {
    /// Adds a visit in the order of the nodes, and drops the visits of an earlier tick.
    pub(crate) fn add(&mut self, agent: AgentId, visit: Visit) {
        let Some(visits) = self.0.get_mut(&agent) else { return };
        if visits.first().is_some_and(|old| old.tick != visit.tick) {
            visits.clear();
        }
        visits.insert(visits.partition_point(|earlier| earlier.node <= visit.node), visit);
    }
}
