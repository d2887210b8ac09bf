//! A crowd's tree in a save: its source, which is compiled anew, and what it has learnt.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_systems::decide::QTable;

use super::compile::Doer;
use super::library::Library;
use super::setting::Resources;
use super::{Brain, Recipe};
use crate::world::CrowdState;
use crate::{Behaviour, Error, ErrorKind, Result, Value, ValueKind};

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedBrain {
    library: Arc<Library>,
    main: Option<String>,
    values: Vec<(String, Value)>,
    stand_ins: bool,
    is_learning: bool,
    /// The leaves that the host supplied.
    host_leaves: Vec<String>,
    /// The name, kind and first column of each key, for the migration that a version which compiles otherwise will need.
    keys: Vec<(String, ValueKind, usize)>,
    learnt: Vec<QTable>,
}

impl SavedBrain {
    pub(crate) fn of(brain: &Brain) -> Self {
        let Recipe { behaviour, values, stand_ins, is_learning } = brain.recipe.clone();
        let hosts = brain.program.leaves.iter().filter_map(|leaf| match &leaf.doer {
            Doer::Host(host, _) => Some(host.name().to_owned()),
            Doer::BuiltIn(_) => None,
        });
        Self {
            library: behaviour.library,
            main: behaviour.chosen,
            values,
            stand_ins,
            is_learning,
            host_leaves: hosts.collect(),
            keys: keys(brain),
            learnt: brain.learnt().cloned().collect(),
        }
    }

    /// Gives a crowd of a state that has just been read its brain back.
    pub(crate) fn revive(self, resources: Resources<'_>, crowd: &CrowdState) -> Result<Brain> {
        let is_supplied =
            |name: &&String| resources.host_leaves.iter().any(|leaf| leaf.name() == *name);
        if let Some(name) = self.host_leaves.iter().find(|name| !is_supplied(name)) {
            return Err(Error::invalid(format!(
                "a saved tree needs the host's leaf `{name}`; add that before loading"
            )));
        }
        let Self { values, stand_ins, is_learning, .. } = self;
        let recipe = Recipe {
            behaviour: Behaviour::new(self.library, self.main)?,
            values,
            stand_ins,
            is_learning,
        };
        // Any other leaf would take the place of a built-in one or of a stand-in.
        let mut used = resources.host_leaves.to_vec();
        used.retain(|leaf| self.host_leaves.iter().any(|name| name == leaf.name()));
        let mut brain = Brain::new(
            recipe,
            Resources { host_leaves: &used, ..resources },
            &crowd.config,
            false,
        )?;
        if keys(&brain) != self.keys
            || crowd
                .tree_states
                .as_ref()
                .is_none_or(|tree_states| !tree_states.has_same_shape(&brain.tree_states(0, None)))
        {
            let cause = "a saved tree no longer fits its agents; have the ports of the host's leaves changed?";
            return Err(Error::new(ErrorKind::Unsupported, cause));
        }
        brain
            .lessons
            .iter_mut()
            .zip(self.learnt)
            .for_each(|(lesson, values)| lesson.values = values);
        Ok(brain)
    }
}

fn keys(brain: &Brain) -> Vec<(String, ValueKind, usize)> {
    brain.program.layout.keys.iter().map(|key| (key.name.clone(), key.kind(), key.slot)).collect()
}
