//! A simulation's scripts, and the blackboard that they share.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use throng_io::unknown_name;
use throng_systems::ScratchSpace;

use super::definitions::Handler;
use super::leaf::ScriptLeaf;
use super::script_value::ScriptValue;
use super::trace::Tracer;
use crate::behaviour::{Environment, HostLeaf};
use crate::core::limits::{NUMBER, check_point};
use crate::lua::Trigger;
use crate::messages::PackedMessage;
use crate::{Error, Result, Script};

/// The most keys in the scene's blackboard. Without a cap, a script could fill the memory a little
/// on each step.
const MAX_KEYS: usize = 100_000;

/// A simulation's scripts, in the order in which their handlers run, and the state that they share.
#[derive(Clone, Default, Hash)]
pub(crate) struct Scripts {
    pub(crate) all: Vec<LoadedScript>,
    /// The scene's blackboard.
    values: BTreeMap<String, ScriptValue>,
    /// Messages that have been delivered and await their handlers, each with its type's number.
    pub(crate) mail: Vec<(usize, PackedMessage)>,
}

/// A script that has been added to a simulation, with its state there.
#[derive(Clone)]
pub(crate) struct LoadedScript {
    pub(crate) script: Script,
    pub(crate) has_started: bool,
    /// The functions that have exceeded a limit, and are no longer called.
    pub(crate) stopped: BTreeSet<usize>,
    /// Only the host reads the trace. It does not affect the simulation, and no snapshot has it.
    pub(crate) tracer: ScratchSpace<Option<Arc<Tracer>>>,
}

impl LoadedScript {
    pub(crate) fn handlers(&self, trigger: Trigger, name: &str) -> impl Iterator<Item = &Handler> {
        let handlers = self.script.definitions().handlers.iter();
        handlers.filter(move |handler| handler.trigger == trigger && handler.name == name)
    }
}

impl Hash for LoadedScript {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.has_started, &self.stopped).hash(hasher);
    }
}

impl Scripts {
    /// The scripts that a leaf is called with.
    pub(super) fn of<'a>(env: &Environment<'a>) -> &'a Self {
        (env.scripts as &dyn std::any::Any)
            .downcast_ref()
            .expect("the tick gives trees the simulation's scripts")
    }

    /// `host_leaves`, with the leaves of the `present` scripts replaced by the leaves of these
    /// scripts.
    pub(crate) fn leaves_beside(
        &self,
        present: &Self,
        host_leaves: &[HostLeaf],
    ) -> Result<Vec<HostLeaf>> {
        let scripted: Vec<&str> =
            present.all.iter().flat_map(|loaded| loaded.script.leaves()).collect();
        let mut leaves = host_leaves.to_vec();
        leaves.retain(|leaf| !scripted.contains(&leaf.name()));
        for (index, loaded) in self.all.iter().enumerate() {
            add_leaves(&mut leaves, index, &loaded.script)?;
        }
        Ok(leaves)
    }

    pub(crate) fn value(&self, key: &str) -> Option<&ScriptValue> {
        self.values.get(key)
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// Sets a key of the scene's blackboard. Nil removes the key.
    pub(crate) fn set_value(&mut self, key: &str, value: ScriptValue) -> Result<()> {
        match value {
            ScriptValue::Nil => {
                self.values.remove(key);
                return Ok(());
            }
            ScriptValue::Number(number) => _ = NUMBER.check(key, number as f32)?,
            ScriptValue::Point([x, y, z]) => _ = (check_point(key, [x, y])?, NUMBER.check(key, z)?),
            _ => {}
        }
        if self.values.len() >= MAX_KEYS && !self.values.contains_key(key) {
            return Err(Error::invalid(format!(
                "the scene's blackboard has {MAX_KEYS} keys, which is the most; set some to nil"
            )));
        }
        self.values.insert(key.to_owned(), value);
        Ok(())
    }

    pub(crate) fn subscribe_to(&self, message_type: &str) -> bool {
        self.all
            .iter()
            .any(|loaded| loaded.handlers(Trigger::Message, message_type).next().is_some())
    }

    pub(crate) fn release_scratch(&self) {
        self.all.iter().for_each(|loaded| loaded.script.release_scratch());
    }

    /// The index of the script with this name.
    pub(crate) fn index_of(&self, name: &str) -> Result<usize> {
        let known = self.all.iter().map(|loaded| loaded.script.name());
        self.find(name).ok_or_else(|| Error::invalid(unknown_name("script", name, known)))
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.all.iter().position(|loaded| loaded.script.name() == name)
    }
}

/// Appends the leaves of a script to `leaves`. `index` is the script's index in the simulation.
pub(crate) fn add_leaves(leaves: &mut Vec<HostLeaf>, index: usize, script: &Script) -> Result<()> {
    for leaf in &script.definitions().leaves {
        let own = ScriptLeaf { script: index, name: leaf.signature.name.clone() };
        let added = HostLeaf::new(leaf.signature.leaf_type(), own, leaves);
        leaves.push(added.map_err(|error| script.error_at(leaf.line, error))?);
    }
    Ok(())
}
