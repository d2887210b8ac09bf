//! Looking into trees: their nodes, what ran, and what has been learnt.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use throng::{CrowdId, TreeNode, Visit};

use crate::arguments::{Integer, agent_id, crowd_id};
use crate::error::Fallible;
use crate::leaves::OUTCOMES;
use crate::records::{class, fields, record};
use crate::simulation::Simulation;
use crate::values::to_python;

#[pymethods]
impl Simulation {
    /// The nodes of a crowd's main tree, depth first and with its subtrees written out.
    fn tree_nodes<'py>(&self, py: Python<'py>, crowd: Integer) -> Fallible<Vec<Bound<'py, PyAny>>> {
        let crowd = crowd_id(crowd)?;
        let copy = |node: &TreeNode| {
            let attributes =
                node.attributes().map(|(name, text)| (name.to_owned(), text.to_owned()));
            (node.node_type().to_owned(), attributes.collect::<BTreeMap<_, _>>(), node.depth())
        };
        let nodes: Vec<_> =
            self.call(py, |engine| Ok(engine.tree_nodes(crowd)?.map(copy).collect()))?;
        let convert = |(name, attributes, depth)| {
            Ok(record("Node", &fields!(py, type = name, attributes = attributes, depth = depth))?)
        };
        nodes.into_iter().map(convert).collect()
    }

    /// The nodes that an agent is running, by their places in `tree_nodes`.
    fn running_nodes(&self, py: Python<'_>, agent: Integer) -> Fallible<Vec<usize>> {
        let agent = agent_id(agent)?;
        self.call(py, |engine| Ok(engine.running_nodes(agent)?.collect()))
    }

    /// Starts or stops noting an agent's `visits`, which changes no result.
    #[pyo3(signature = (agent, watched=true))]
    fn watch(&self, py: Python<'_>, agent: Integer, watched: bool) -> Fallible<()> {
        let agent = agent_id(agent)?;
        self.call(py, |engine| engine.watch(agent, watched))
    }

    /// The nodes that ran or were halted in the last tick of a watched agent's tree.
    fn visits<'py>(&self, py: Python<'py>, agent: Integer) -> Fallible<Vec<Bound<'py, PyAny>>> {
        let agent = agent_id(agent)?;
        let convert = |visit: &Visit| {
            let number = OUTCOMES.iter().position(|&outcome| Some(outcome) == visit.outcome());
            let outcome =
                number.map(|number| class(py, "Outcome")?.call1((number,))).transpose()?;
            Ok(record(
                "Visit",
                &fields!(py, node = visit.node(), type = visit.node_type(), tick = visit.tick(), outcome = outcome, why = visit.why()),
            )?)
        };
        self.call(py, |engine| Ok(engine.visits(agent)?.to_vec()))?.iter().map(convert).collect()
    }

    /// The working memory of an agent's rules, oldest first. Each fact is its relation and then its arguments.
    fn facts<'py>(&self, py: Python<'py>, agent: Integer) -> Fallible<Vec<Bound<'py, PyTuple>>> {
        let agent = agent_id(agent)?;
        let convert = |fact: throng::Fact| {
            let parts = [Some(fact.relation.into())].into_iter().chain(fact.arguments);
            Ok(PyTuple::new(
                py,
                parts.map(|part| to_python(py, part)).collect::<Fallible<Vec<_>>>()?,
            )?)
        };
        self.call(py, |engine| engine.facts(agent))?.into_iter().map(convert).collect()
    }

    /// Throng's and the host's types of node as XML, which Groot2 imports as models.
    fn palette(&self, py: Python<'_>) -> Fallible<String> {
        self.call(py, |engine| Ok(engine.palette()))
    }

    /// The crowds that are learning.
    fn learners(&self, py: Python<'_>) -> Fallible<Vec<usize>> {
        self.call(py, |engine| Ok(engine.learners().map(CrowdId::index).collect()))
    }

    /// The trees of a learning crowd as XML, with what it has learnt as conditions.
    fn learnt_tree(&self, py: Python<'_>, crowd: Integer) -> Fallible<String> {
        let crowd = crowd_id(crowd)?;
        self.call(py, |engine| engine.learnt_tree(crowd))
    }
}
