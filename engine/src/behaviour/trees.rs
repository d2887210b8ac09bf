//! The trees of a simulation's crowds, and their agents' blackboards.

use super::bound_tree::{AgentTree, BoundTree};
use super::host::HostLeaf;
use super::trace::Traces;
use crate::core::Texts;
use crate::world::{CrowdState, Location, Slots, World};
use crate::{AgentId, CrowdId, Error, Result, Value};

/// Each crowd's tree, and the leaves that the host and scripts supply. Blackboards are in the crowds' rows.
#[derive(Clone, Default)]
pub(crate) struct Trees {
    /// Indexed by crowd. The list may be shorter than the list of crowds.
    bound_trees: Vec<Option<BoundTree>>,
    pub(crate) host_leaves: Vec<HostLeaf>,
    /// Only the host reads the traces, so they do not affect the simulation.
    pub(crate) traces: Traces,
    /// True while trees are being halted. It stays true if a leaf panics then, which may be between
    /// steps.
    pub(crate) is_halting: bool,
}

impl Trees {
    #[inline]
    pub(crate) fn get(&self, crowd: CrowdId) -> Option<&BoundTree> {
        self.bound_trees.get(crowd.index())?.as_ref()
    }

    pub(crate) fn get_mut(&mut self, crowd: CrowdId) -> Option<&mut BoundTree> {
        self.bound_trees.get_mut(crowd.index())?.as_mut()
    }

    /// Each crowd that has a tree, with that tree.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (CrowdId, &BoundTree)> {
        (0..)
            .map(CrowdId)
            .zip(&self.bound_trees)
            .filter_map(|(crowd, bound_tree)| Some((crowd, bound_tree.as_ref()?)))
    }

    /// Sets a crowd's tree. The crowd's per-agent state must already be laid out for that tree.
    pub(crate) fn set(&mut self, crowd: CrowdId, bound_tree: BoundTree) {
        self.bound_trees.resize_with(self.bound_trees.len().max(crowd.index() + 1), || None);
        self.bound_trees[crowd.index()] = Some(bound_tree);
    }

    /// Gives a crowd another tree, once its old one has been halted. Agents keep the keys that both trees have.
    pub(crate) fn install(&mut self, world: &mut World, crowd: CrowdId, bound_tree: BoundTree) {
        let CrowdState { table, tree_states, component_presets, .. } =
            &mut world.crowds[crowd.index()];
        *component_presets = bound_tree.component_presets();
        *tree_states =
            Some(bound_tree.tree_states(table.len(), self.get(crowd).zip(tree_states.as_ref())));
        self.set(crowd, bound_tree);
        // Visits refer to the old tree's nodes by number.
        for (&agent, visits) in &mut self.traces.0 {
            if world.slots.find(agent).is_some_and(|at| at.crowd == crowd) {
                visits.clear();
            }
        }
    }

    /// Gives an agent's `new` row in another crowd the values of the keys that the trees of both have.
    pub(crate) fn copy_keys(&mut self, world: &mut World, old: Location, new: Location) {
        let agent = world.crowds[old.crowd.index()].table.view().ids[old.row as usize];
        match self.get(new.crowd) {
            Some(_) => self.traces.0.get_mut(&agent).into_iter().for_each(Vec::clear),
            None => _ = self.traces.0.remove(&agent),
        }
        let crowds = world.crowds.get_disjoint_mut([old.crowd.index(), new.crowd.index()]);
        if let (
            Some(source),
            Some(target),
            Ok(
                [
                    CrowdState { tree_states: Some(from), .. },
                    CrowdState { tree_states: Some(to), .. },
                ],
            ),
        ) = (self.get(old.crowd), self.get(new.crowd), crowds)
        {
            for (column, new_column, width) in target.shared_keys(source) {
                for part in 0..width {
                    *to.value_mut(new.row as usize, new_column + part) =
                        from.value(old.row as usize, column + part);
                }
            }
        }
    }

    /// An agent's tree and its state in that tree. Fails if its crowd has no tree.
    pub(crate) fn agent_tree<'a>(
        &'a self,
        crowds: &'a [CrowdState],
        slots: &Slots,
        agent: AgentId,
    ) -> Result<AgentTree<'a>> {
        let at = slots.locate(agent)?;
        let found = self.get(at.crowd).zip(crowds[at.crowd.index()].tree_states.as_ref());
        found
            .map(|(bound_tree, tree_states)| AgentTree {
                bound_tree,
                tree_states,
                row: at.row as usize,
                crowd: at.crowd,
                components: None,
            })
            .ok_or_else(|| no_tree(agent))
    }

    pub(crate) fn set_value(
        &self,
        world: &mut World,
        texts: &Texts,
        agent: AgentId,
        key: &str,
        value: &Value,
    ) -> Result<()> {
        let at = world.slots.locate(agent)?;
        let found = self.get(at.crowd).zip(world.crowds[at.crowd.index()].tree_states.as_mut());
        let (bound_tree, tree_states) = found.ok_or_else(|| no_tree(agent))?;
        let (column, kind) = bound_tree.key(key, Some(value.kind()))?;
        let packed = texts.pack(key, kind, value)?;
        match bound_tree.component_at(column) {
            Some(component) => world.components.write_key(component, at, packed),
            None => (0..kind.width()).for_each(|part| {
                *tree_states.value_mut(at.row as usize, column + part) = packed[part]
            }),
        }
        Ok(())
    }
}

impl std::hash::Hash for Trees {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.iter()
            .flat_map(|(_, bound_tree)| bound_tree.q_tables())
            .for_each(|values| values.hash(hasher));
    }
}

fn no_tree(agent: AgentId) -> Error {
    Error::invalid(format!(
        "{agent} has no tree and no blackboard, because its crowd has no behaviour"
    ))
}
