//! The methods of a [`Simulation`] for behaviour trees and blackboards.

use std::collections::BTreeSet;

use super::bound_tree::{AgentTree, BoundTree, TreeConfig};
use super::host::HostLeaf;
use super::palette::{Editor, palette};
use crate::command::Command;
use crate::{
    AgentId, Behaviour, CrowdId, Error, Leaf, LeafType, Place, Result, Simulation, TreeNode, Value,
    ValueKind, Visit,
};

/// A fact in an agent's working memory.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fact {
    /// The name of the fact's relation, such as `saw` in `saw(?who, 3)`.
    pub relation: String,
    /// The fact's arguments, with `None` for a point or an agent that is not set.
    pub arguments: Vec<Option<Value>>,
}

impl Simulation {
    fn bound_tree(&self, crowd: CrowdId) -> Result<Option<&BoundTree>> {
        self.state.world.crowd(crowd).map(|_| self.state.trees.get(crowd))
    }

    /// Adds a leaf that trees can name. Add leaves before the crowds that use them. A leaf with the
    /// name of one of Throng's own nodes replaces that node.
    pub fn add_leaf(&mut self, leaf_type: LeafType, leaf: impl Leaf) -> Result<()> {
        let leaves = &mut self.state.unlogged().trees.host_leaves;
        leaves.push(HostLeaf::new(leaf_type, leaf, leaves)?);
        Ok(())
    }

    /// Throng's and the host's types of node as XML, which Groot2 imports as models.
    pub fn palette(&self) -> String {
        palette(&self.state.trees.host_leaves, Editor::Groot)
    }

    /// As [`Self::palette`], for an editor that knows no node by itself. This palette has the
    /// standard nodes too, and more attributes: `required` on a port, and on a node `help` (one
    /// line, which a host's leaf lacks), `max_children` and `parts` (the types of element that only
    /// this node may hold).
    #[doc(hidden)]
    pub fn full_palette(&self) -> String {
        palette(&self.state.trees.host_leaves, Editor::Any)
    }

    /// The trees of a crowd, if it has any.
    pub fn behaviour(&self, crowd: CrowdId) -> Result<Option<&Behaviour>> {
        Ok(self.bound_tree(crowd)?.map(|bound_tree| &bound_tree.tree_config.behaviour))
    }

    /// The nodes of a crowd's main tree with its subtrees written out, in the order of [`Visit::node`].
    pub fn tree_nodes(&self, crowd: CrowdId) -> Result<impl Iterator<Item = &TreeNode>> {
        Ok(self.bound_tree(crowd)?.into_iter().flat_map(BoundTree::nodes))
    }

    /// The error that [`Self::set_behaviour`] would give, if any. Nothing changes.
    pub fn check_behaviour(&self, crowd: CrowdId, behaviour: &Behaviour) -> Result<()> {
        let (config, old) = (&self.state.world.crowd(crowd)?.config, self.state.trees.get(crowd));
        BoundTree::compile(
            TreeConfig::replacing(old, behaviour.clone()),
            self.state.resources(),
            config,
            old.is_none(),
        )
        .and_then(|tree| self.state.animations.check_tree(crowd, &tree))
    }

    /// Gives a crowd another tree. Every running node is halted, and agents start from the new
    /// root. An agent keeps the value of each key that has the same name and kind in both trees.
    pub fn set_behaviour(&mut self, crowd: CrowdId, behaviour: Behaviour) -> Result<()> {
        self.state.set_behaviour(crowd, behaviour)
    }

    /// Reads the files of all crowds' trees again, and calls [`Self::set_behaviour`] for each crowd
    /// whose files have changed. It does the same for animators. Returns the number of those crowds.
    /// After an error every crowd keeps what it had.
    pub fn reload_behaviours(&mut self) -> Result<usize> {
        let bound_trees = self.state.reread_behaviours()?;
        let mut changed = BTreeSet::new();
        for (crowd, animator) in self.state.reread_animators(&bound_trees)? {
            self.state.install_animator(crowd, animator)?;
            changed.insert(crowd);
        }
        for (crowd, bound_tree) in bound_trees {
            self.state.install(crowd, bound_tree);
            changed.insert(crowd);
        }
        Ok(changed.len())
    }

    /// Sets a key of an agent's blackboard.
    pub fn set_value(&mut self, agent: AgentId, key: &str, value: impl Into<Value>) -> Result<()> {
        let value = value.into();
        self.state
            .logged(|| Command::SetValue(agent, key.to_owned(), value.clone()))
            .set_value(agent, key, &value)
    }

    /// The value of a key of an agent's blackboard; `None` for a point or an agent that is not set.
    pub fn value(&self, agent: AgentId, key: &str) -> Result<Option<Value>> {
        Ok(self.state.agent_tree(agent)?.value(key, None, &self.state.texts)?.map(Value::flat))
    }

    /// As [`Self::value`], for a key that holds a number.
    pub fn number(&self, agent: AgentId, key: &str) -> Result<f32> {
        let tree = self.state.agent_tree(agent)?;
        let (column, kind) = tree.bound_tree.key(key, Some(ValueKind::Number))?;
        Ok(tree.packed(column, kind).map_or(0.0, |packed| packed[0] + 0.0))
    }

    /// As [`Self::value`], for a key that holds a point.
    pub fn point(&self, agent: AgentId, key: &str) -> Result<Option<[f32; 2]>> {
        Ok(self.place(agent, key)?.map(Place::xy))
    }

    /// As [`Self::point`], with the height if it has one.
    pub fn place(&self, agent: AgentId, key: &str) -> Result<Option<Place>> {
        let value =
            self.state.agent_tree(agent)?.value(key, Some(ValueKind::Point), &self.state.texts)?;
        Ok(value.and_then(|value| value.place()))
    }

    /// The keys of an agent's blackboard. A subtree's own keys begin with the subtree's name, as in
    /// `Patrol/post`.
    pub fn keys(&self, agent: AgentId) -> Result<impl Iterator<Item = &str>> {
        Ok(self.state.agent_tree(agent)?.bound_tree.keys())
    }

    /// The working memory of an agent's rules, oldest first.
    pub fn facts(&self, agent: AgentId) -> Result<Vec<Fact>> {
        Ok(self
            .state
            .agent_tree(agent)?
            .facts(&self.state.texts)
            .into_iter()
            .map(|(name, arguments)| Fact { relation: name.to_owned(), arguments })
            .collect())
    }

    /// The crowds that are [learning](crate::Crowd::learning).
    pub fn learners(&self) -> impl Iterator<Item = CrowdId> {
        let learners = self
            .state
            .trees
            .iter()
            .filter(|(_, bound_tree)| bound_tree.q_tables().next().is_some());
        learners.map(|(crowd, _)| crowd)
    }

    /// The trees of a learning crowd as one XML file. Each `LearningSelector` has become a
    /// `ReactiveFallback`, whose children have learnt conditions and a new order.
    pub fn learnt_tree(&self, crowd: CrowdId) -> Result<String> {
        let bound_tree =
            self.bound_tree(crowd)?.filter(|bound_tree| bound_tree.q_tables().next().is_some());
        bound_tree
            .ok_or_else(|| Error::invalid(format!("crowd {} is not learning", crowd.index())))?
            .learnt_xml()
    }

    /// Starts or stops recording the [visits](Self::visits) of an agent that has a tree. Watching
    /// does not change the simulation's results.
    pub fn watch(&mut self, agent: AgentId, is_watched: bool) -> Result<()> {
        self.state.agent_tree(agent)?;
        match is_watched {
            true => _ = self.state.unlogged().trees.traces.0.entry(agent).or_default(),
            false => _ = self.state.unlogged().trees.traces.0.remove(&agent),
        }
        Ok(())
    }

    /// The [numbers](Visit::node) of the nodes that an agent is running, whether it is watched or not.
    pub fn running_nodes(&self, agent: AgentId) -> Result<impl Iterator<Item = usize>> {
        let AgentTree { bound_tree, tree_states, row, .. } = self.state.agent_tree(agent)?;
        Ok((0..bound_tree.nodes().count()).filter(move |&node| tree_states.is_running(row, node)))
    }

    /// The nodes that ran or were halted in the last tick of a watched agent's tree, in the tree's order.
    pub fn visits(&self, agent: AgentId) -> Result<&[Visit]> {
        self.state.agent_tree(agent)?;
        let visits = self.state.trees.traces.0.get(&agent).map(Vec::as_slice);
        visits.ok_or_else(|| {
            Error::invalid(format!("{agent} is not being watched; call watch first"))
        })
    }
}
