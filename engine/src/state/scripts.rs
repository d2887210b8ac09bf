//! Adding and replacing scripts, whose leaves trees may be using.

use std::collections::BTreeSet;

use throng_io::excerpt;
use throng_systems::ScratchSpace;

use super::State;
use crate::lua::{LoadedScript, Trigger, add_leaves};
use crate::{Error, Event, Result, Script};

impl State {
    fn check_script(&self, script: &Script) -> Result<()> {
        script.check_limits()?;
        let handlers = script.definitions().handlers.iter();
        handlers.filter(|handler| handler.trigger == Trigger::Message).try_for_each(|handler| {
            self.bus
                .index(&handler.name)
                .map(drop)
                .map_err(|error| script.error_at(handler.line, error))
        })
    }

    /// Queues an event for each line that the script's top level has printed.
    fn report_prints(&mut self, script: &Script) {
        self.pending_events.extend(script.definitions().printed.iter().map(|text| {
            Event::Printed { script: script.name().to_owned(), agent: None, text: text.clone() }
        }));
    }

    pub(crate) fn add_script(&mut self, script: Script) -> Result<()> {
        if self.scripts.find(script.name()).is_some() {
            let name = excerpt(script.name());
            return Err(Error::invalid(format!("there is already a script `{name}`")));
        }
        self.check_script(&script)?;
        let mut leaves = self.trees.host_leaves.clone();
        add_leaves(&mut leaves, self.scripts.all.len(), &script)?;
        self.trees.host_leaves = leaves;
        self.report_prints(&script);
        self.scripts.all.push(LoadedScript {
            script,
            has_started: false,
            stopped: BTreeSet::new(),
            tracer: ScratchSpace::default(),
        });
        Ok(())
    }

    pub(crate) fn set_script(&mut self, script: Script) -> Result<()> {
        let index = self.scripts.index_of(script.name())?;
        self.replace_scripts(vec![(index, script)], false).map(drop)
    }

    /// The scripts whose files have changed, each with its index.
    pub(crate) fn reread_scripts(&self) -> Result<Vec<(usize, Script)>> {
        let mut changed = Vec::new();
        for (index, loaded) in self.scripts.all.iter().enumerate() {
            changed.extend(loaded.script.reread()?.map(|script| (index, script)));
        }
        Ok(changed)
    }

    /// Replaces the script at each index, all or none, and returns their number. A tree restarts if
    /// it uses a leaf whose signature has changed. The tree may need a matching change, so with
    /// `reread` its files are read again.
    pub(crate) fn replace_scripts(
        &mut self,
        scripts: Vec<(usize, Script)>,
        reread: bool,
    ) -> Result<usize> {
        let (mut leaves, mut retyped) = (self.trees.host_leaves.clone(), Vec::new());
        for (index, script) in &scripts {
            self.check_script(script)?;
            let (old, new) = (self.scripts.all[*index].script.definitions(), script.definitions());
            leaves.retain(|leaf| old.leaves.iter().all(|own| own.signature.name != leaf.name()));
            for (these, those) in [(&old.leaves, &new.leaves), (&new.leaves, &old.leaves)] {
                let signatures = these.iter().map(|leaf| &leaf.signature);
                let differing =
                    signatures.filter(|own| those.iter().all(|leaf| leaf.signature != **own));
                retyped.extend(differing.map(|own| own.name.clone()));
            }
        }
        scripts.iter().try_for_each(|(index, script)| add_leaves(&mut leaves, *index, script))?;

        let old_leaves = std::mem::replace(&mut self.trees.host_leaves, leaves);
        let bound_trees = self.trees.iter().filter_map(|(id, bound_tree)| {
            let old = &Some(bound_tree)
                .filter(|bound_tree| retyped.iter().any(|name| bound_tree.has_node_type(name)))?
                .tree_config
                .behaviour;
            let new = if reread { old.reread() } else { Ok(None) };
            Some(new.and_then(|new| {
                Ok((id, self.compile_tree(id, new.unwrap_or_else(|| old.clone()))?))
            }))
        });
        match bound_trees.collect::<Result<Vec<_>>>() {
            // Trees are replaced first, so that running leaves are halted by the scripts that
            // started them.
            Ok(bound_trees) => bound_trees
                .into_iter()
                .for_each(|(crowd, bound_tree)| self.install(crowd, bound_tree)),
            Err(error) => {
                self.trees.host_leaves = old_leaves;
                return Err(error);
            }
        }
        let count = scripts.len();
        for (index, script) in scripts {
            self.report_prints(&script);
            let loaded = &mut self.scripts.all[index];
            (loaded.script, loaded.stopped) = (script, BTreeSet::new());
        }
        Ok(count)
    }
}
