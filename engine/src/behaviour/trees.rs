//! The trees of a simulation's crowds, and their agents' blackboards.

use throng_systems::decide::TreeStates;

use super::brain::Brain;
use super::host::HostLeaf;
use super::trace::Traces;
use crate::core::Texts;
use crate::world::{CrowdState, Slots, World};
use crate::{AgentId, CrowdId, Error, Result, Value};

/// Each crowd's tree, and the leaves that the host and scripts supply. Blackboards are in the crowds' rows.
#[derive(Clone, Default)]
pub(crate) struct Trees {
    /// Indexed by crowd. The list may be shorter than the list of crowds.
    brains: Vec<Option<Brain>>,
    pub(crate) host_leaves: Vec<HostLeaf>,
    /// Only the host reads the traces, so they do not affect the simulation.
    pub(crate) traces: Traces,
    /// True while trees are being halted. It stays true if a leaf panics then, which may be between
    /// steps.
    pub(crate) is_halting: bool,
}

impl Trees {
    #[inline]
    pub(crate) fn brain(&self, crowd: CrowdId) -> Option<&Brain> {
        self.brains.get(crowd.index())?.as_ref()
    }

    pub(crate) fn brain_mut(&mut self, crowd: CrowdId) -> Option<&mut Brain> {
        self.brains.get_mut(crowd.index())?.as_mut()
    }

    /// Each crowd that has a tree, with that tree.
    pub(crate) fn brains(&self) -> impl Iterator<Item = (CrowdId, &Brain)> {
        (0..)
            .map(CrowdId)
            .zip(&self.brains)
            .filter_map(|(crowd, brain)| Some((crowd, brain.as_ref()?)))
    }

    /// Sets a crowd's tree. The crowd's per-agent state must already be laid out for that tree.
    pub(crate) fn set_brain(&mut self, crowd: CrowdId, brain: Brain) {
        self.brains.resize_with(self.brains.len().max(crowd.index() + 1), || None);
        self.brains[crowd.index()] = Some(brain);
    }

    /// Gives a crowd another tree, once its old one has been halted. Agents keep the keys that both trees have.
    pub(crate) fn install(&mut self, world: &mut World, crowd: CrowdId, brain: Brain) {
        let CrowdState { table, tree_states, .. } = &mut world.crowds[crowd.index()];
        *tree_states =
            Some(brain.tree_states(table.len(), self.brain(crowd).zip(tree_states.as_ref())));
        self.set_brain(crowd, brain);
        // Visits refer to the old tree's nodes by number.
        for (&agent, visits) in &mut self.traces.0 {
            if world.slots.find(agent).is_some_and(|at| at.crowd == crowd) {
                visits.clear();
            }
        }
    }

    /// An agent's tree, its crowd's blackboards, and its row.
    pub(crate) fn tree_state<'a>(
        &'a self,
        crowds: &'a [CrowdState],
        slots: &Slots,
        agent: AgentId,
    ) -> Result<(&'a Brain, (&'a TreeStates, usize))> {
        let at = slots.locate(agent)?;
        let found = self.brain(at.crowd).zip(crowds[at.crowd.index()].tree_states.as_ref());
        found
            .map(|(brain, tree_states)| (brain, (tree_states, at.row as usize)))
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
        let found = self.brain(at.crowd).zip(world.crowds[at.crowd.index()].tree_states.as_mut());
        let (brain, tree_states) = found.ok_or_else(|| no_tree(agent))?;
        brain.write((tree_states, at.row as usize), key, value, texts)
    }
}

impl std::hash::Hash for Trees {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.brains().flat_map(|(_, brain)| brain.learnt()).for_each(|values| values.hash(hasher));
    }
}

fn no_tree(agent: AgentId) -> Error {
    Error::invalid(format!(
        "{agent} has no tree and no blackboard, because its crowd has no behaviour"
    ))
}
