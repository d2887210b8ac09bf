//! A simulation's scripts, and the blackboard that they share.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_io::{excerpt, unknown_name};
use throng_systems::Spare;

use super::{Letter, State};
use crate::behaviour::HostLeaf;
use crate::limits::{NUMBER, check_point};
use crate::lua::{Datum, Handler, ScriptLeaf, Source, Tracer, Trigger};
use crate::{CrowdId, Error, Event, Result, Script};

/// So that a script cannot fill the memory a little on each step.
const MAX_KEYS: usize = 100_000;

#[derive(Clone, Default, Hash, Serialize, Deserialize)]
pub(crate) struct Scripts {
    /// A save holds them as [`SavedScript`]s.
    #[serde(skip)]
    pub(crate) all: Vec<Running>,
    /// The scene's blackboard.
    values: BTreeMap<String, Datum>,
    /// Messages that have been delivered and await their handlers, each with its type's number.
    pub(crate) mail: Vec<(usize, Letter)>,
}

#[derive(Clone)]
pub(crate) struct Running {
    pub(crate) script: Script,
    pub(crate) has_started: bool,
    /// The functions that have passed a limit.
    pub(crate) stopped: BTreeSet<usize>,
    /// For the host to read; nothing follows from it, and no snapshot has it.
    pub(crate) tracer: Spare<Option<Arc<Tracer>>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedScript {
    source: Source,
    has_started: bool,
    stopped: BTreeSet<usize>,
}

impl Running {
    pub(crate) fn handlers(&self, trigger: Trigger, name: &str) -> impl Iterator<Item = &Handler> {
        let handlers = self.script.definitions().handlers.iter();
        handlers.filter(move |handler| handler.trigger == trigger && handler.name == name)
    }
}

impl Hash for Running {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.has_started, &self.stopped).hash(hasher);
    }
}

impl Scripts {
    pub(crate) fn saved(&self) -> Vec<SavedScript> {
        let save = |Running { script, has_started, stopped, .. }| SavedScript {
            source: script.source().clone(),
            has_started,
            stopped,
        };
        self.all.iter().cloned().map(save).collect()
    }

    /// Compiles the scripts of a state that has just been read.
    pub(crate) fn revive(&mut self, saved: Vec<SavedScript>) -> Result<()> {
        for SavedScript { source, has_started, stopped } in saved {
            self.all.push(Running {
                script: Script::new(source)?,
                has_started,
                stopped,
                tracer: Spare::default(),
            });
        }
        Ok(())
    }

    /// The leaves that the host has added to the `present` state, and those of these scripts.
    pub(super) fn leaves_beside(&self, present: &State) -> Result<Vec<HostLeaf>> {
        let scripted: Vec<&str> =
            present.scripts.all.iter().flat_map(|running| running.script.leaves()).collect();
        let mut leaves = present.host_leaves.clone();
        leaves.retain(|leaf| !scripted.contains(&leaf.name()));
        for (place, running) in self.all.iter().enumerate() {
            add_leaves(&mut leaves, place, &running.script)?;
        }
        Ok(leaves)
    }

    pub(crate) fn value(&self, key: &str) -> Option<&Datum> {
        self.values.get(key)
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// Nil removes the key.
    pub(crate) fn set_value(&mut self, key: &str, value: Datum) -> Result<()> {
        match value {
            Datum::Nil => {
                self.values.remove(key);
                return Ok(());
            }
            Datum::Number(number) => _ = NUMBER.check(key, number as f32)?,
            Datum::Point([x, y, z]) => _ = (check_point(key, [x, y])?, NUMBER.check(key, z)?),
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
            .any(|running| running.handlers(Trigger::Message, message_type).next().is_some())
    }

    pub(super) fn release_scratch(&self) {
        self.all.iter().for_each(|running| running.script.release_scratch());
    }

    /// That of the script with this name.
    pub(crate) fn place(&self, name: &str) -> Result<usize> {
        let known = self.all.iter().map(|running| running.script.name());
        self.find(name).ok_or_else(|| Error::invalid(unknown_name("script", name, known)))
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.all.iter().position(|running| running.script.name() == name)
    }
}

/// Adds the leaves of the script that has this `place` to the other `leaves`.
fn add_leaves(leaves: &mut Vec<HostLeaf>, place: usize, script: &Script) -> Result<()> {
    for leaf in &script.definitions().leaves {
        let own = ScriptLeaf { script: place, name: leaf.signature.name.clone() };
        let added = HostLeaf::new(leaf.signature.leaf_type(), own, leaves);
        leaves.push(added.map_err(|error| script.blame(leaf.line, error))?);
    }
    Ok(())
}

impl State {
    fn check_script(&self, script: &Script) -> Result<()> {
        script.check_limits()?;
        let handlers = script.definitions().handlers.iter();
        handlers.filter(|handler| handler.trigger == Trigger::Message).try_for_each(|handler| {
            self.bus
                .index(&handler.name)
                .map(drop)
                .map_err(|error| script.blame(handler.line, error))
        })
    }

    /// Passes on what its top level has printed.
    fn welcome(&mut self, script: &Script) {
        self.untold.extend(script.definitions().printed.iter().map(|text| Event::Printed {
            script: script.name().to_owned(),
            agent: None,
            text: text.clone(),
        }));
    }

    pub(crate) fn add_script(&mut self, script: Script) -> Result<()> {
        if self.scripts.find(script.name()).is_some() {
            let name = excerpt(script.name());
            return Err(Error::invalid(format!("there is already a script `{name}`")));
        }
        self.check_script(&script)?;
        let mut leaves = self.host_leaves.clone();
        add_leaves(&mut leaves, self.scripts.all.len(), &script)?;
        self.host_leaves = leaves;
        self.welcome(&script);
        self.scripts.all.push(Running {
            script,
            has_started: false,
            stopped: BTreeSet::new(),
            tracer: Spare::default(),
        });
        Ok(())
    }

    pub(crate) fn set_script(&mut self, script: Script) -> Result<()> {
        let place = self.scripts.place(script.name())?;
        self.replace_scripts(vec![(place, script)], false).map(drop)
    }

    /// The scripts whose files have changed, with their places.
    pub(crate) fn reread_scripts(&self) -> Result<Vec<(usize, Script)>> {
        let mut changed = Vec::new();
        for (place, running) in self.scripts.all.iter().enumerate() {
            changed.extend(running.script.reread()?.map(|script| (place, script)));
        }
        Ok(changed)
    }

    /// Puts all of `scripts` in their places, or none. A tree starts anew if it uses a leaf that is now of
    /// another type. It may need a change to go with that, so its files can be `reread`.
    pub(crate) fn replace_scripts(
        &mut self,
        scripts: Vec<(usize, Script)>,
        reread: bool,
    ) -> Result<usize> {
        let (mut leaves, mut retyped) = (self.host_leaves.clone(), Vec::new());
        for (place, script) in &scripts {
            self.check_script(script)?;
            let (old, new) = (self.scripts.all[*place].script.definitions(), script.definitions());
            leaves.retain(|leaf| old.leaves.iter().all(|own| own.signature.name != leaf.name()));
            for (these, those) in [(&old.leaves, &new.leaves), (&new.leaves, &old.leaves)] {
                let signatures = these.iter().map(|leaf| &leaf.signature);
                let differing =
                    signatures.filter(|own| those.iter().all(|leaf| leaf.signature != **own));
                retyped.extend(differing.map(|own| own.name.clone()));
            }
        }
        scripts.iter().try_for_each(|(place, script)| add_leaves(&mut leaves, *place, script))?;

        let old_leaves = std::mem::replace(&mut self.host_leaves, leaves);
        let brains =
            self.crowds.iter().zip((0..).map(CrowdId)).filter_map(|(crowd, id)| {
                let brain = crowd.rules.brain.as_ref();
                let old = &brain
                    .filter(|brain| retyped.iter().any(|name| brain.names(name)))?
                    .recipe
                    .behaviour;
                let new = if reread { old.reread() } else { Ok(None) };
                Some(new.and_then(|new| {
                    Ok((id, self.brain_for(id, new.unwrap_or_else(|| old.clone()))?))
                }))
            });
        match brains.collect::<Result<Vec<_>>>() {
            // First, so that what runs is halted by the scripts that started it.
            Ok(brains) => brains.into_iter().for_each(|(crowd, brain)| self.install(crowd, brain)),
            Err(error) => {
                self.host_leaves = old_leaves;
                return Err(error);
            }
        }
        let count = scripts.len();
        for (place, script) in scripts {
            self.welcome(&script);
            let running = &mut self.scripts.all[place];
            (running.script, running.stopped) = (script, BTreeSet::new());
        }
        Ok(count)
    }
}
