//! A behaviour bound to one crowd of one simulation.

use std::sync::Arc;

use throng_systems::decide::{BLOCK, MindBlock, Minds};

use super::compile::{Program, built_in_names};
use super::run::Block;
use super::{Surroundings, Value, ValueKind};
use crate::error::unknown_name;
use crate::store::Columns;
use crate::{Crowd, Error, Result};

#[derive(Debug)]
pub(crate) struct Brain {
    program: Arc<Program>,
    /// The simulation's number for each layer that the tree names.
    layers: Vec<usize>,
    initial: Vec<f32>,
}

impl Brain {
    /// Checks that the crowd and the simulation provide all that the crowd's behaviour needs.
    pub(crate) fn for_crowd(
        crowd: &Crowd,
        layer_index: impl Fn(&str) -> Result<usize>,
    ) -> Result<Option<Self>> {
        let Some(behaviour) = &crowd.behaviour else {
            return match crowd.blackboard.first() {
                Some((key, _)) => Err(Error::invalid(format!(
                    "the crowd sets the key `{key}`, but has no behaviour tree"
                ))),
                None => Ok(None),
            };
        };
        let program = &behaviour.program;
        let refuse =
            |line: usize, message: String| Err(behaviour.blame(line, Error::invalid(message)));
        if let Some((name, line)) = program.host_nodes.first() {
            return refuse(*line, unknown_name("node", name, built_in_names()));
        }
        if let Some(line) = program.needs_sight.filter(|_| crowd.sight.is_none()) {
            return refuse(line, "this node needs eyes; give the crowd a `sight`".to_owned());
        }
        let mut initial = program.layout.initial.clone();
        for (key, value) in &crowd.blackboard {
            program.layout.write(key, *value, |slot, number| initial[slot] = number)?;
        }
        let is_given = |name: &str| crowd.blackboard.iter().any(|(key, _)| key == name);
        if let Some(key) =
            program.layout.keys.iter().find(|key| !key.written && !is_given(&key.name))
        {
            let remedy =
                "check its spelling, or give it a starting value in the crowd's blackboard";
            return refuse(key.line, format!("nothing writes the key `{}`; {remedy}", key.name));
        }
        let bind = |(name, line): &(String, usize)| {
            layer_index(name).map_err(|error| behaviour.blame(*line, error))
        };
        let layers = program.layers.iter().map(bind).collect::<Result<_>>()?;
        Ok(Some(Self { program: Arc::clone(program), layers, initial }))
    }

    pub(crate) fn empty_minds(&self) -> Minds {
        Minds::new(self.program.tree.node_count(), &self.initial)
    }

    /// The first column of a key.
    pub(crate) fn slot(&self, key: &str, kind: ValueKind) -> Result<usize> {
        self.program.layout.slot(key, kind)
    }

    /// Checks `value` for `key`, then passes each of its columns and numbers to `store`.
    pub(crate) fn write(
        &self,
        key: &str,
        value: Value,
        store: impl FnMut(usize, f32),
    ) -> Result<()> {
        self.program.layout.write(key, value, store)
    }

    /// Ticks the tree for one block of agents, which think every `period` steps.
    pub(crate) fn think(
        &self,
        surroundings: &Surroundings<'_>,
        period: u64,
        columns: Columns<'_>,
        mind: MindBlock<'_>,
    ) {
        let agents = u64::MAX >> (BLOCK - columns.ids.len());
        let (leaves, layers) = (&self.program.leaves[..], &self.layers[..]);
        let mut block =
            Block { surroundings, leaves, layers, period, columns, board: mind.columns };
        self.program.tree.tick(mind.nodes, agents, &mut block);
    }
}
