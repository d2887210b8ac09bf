//! Lua scripts, and the blackboard of the whole scene.

use crate::saves::Call;
use crate::{Result, Script, Simulation, Value};

impl Simulation {
    /// Adds a script's leaves and handlers. Add it after the types of event that it subscribes to, and before
    /// the crowds that use its leaves. Its `start` handlers run at the beginning of the next step.
    pub fn add_script(&mut self, script: Script) -> Result<()> {
        self.state.add_script(script)
    }

    /// Puts a script in place of the one with its name. Blackboards stay as they are, and `start` is not run
    /// again. Trees go on, unless they use a leaf whose ports have changed; those start anew.
    pub fn set_script(&mut self, script: Script) -> Result<()> {
        self.state.set_script(script)
    }

    /// Reads the files of all scripts again, and does [`Self::set_script`] for those that have changed. Returns
    /// their number. A tree that must start anew is read again too. After an error all stay as they were.
    pub fn reload_scripts(&mut self) -> Result<usize> {
        let changed = self.state.reread_scripts()?;
        // Any change costs a recording a whole save.
        if changed.is_empty() { Ok(0) } else { self.state.replace_scripts(changed, true) }
    }

    /// A key of the blackboard that all scripts share; `None` if it is not set.
    pub fn scene_value(&self, key: &str) -> Option<Value> {
        self.state.scripts.value(key)?.value(key).ok()
    }

    /// Sets a key of that blackboard, to a value of any kind.
    pub fn set_scene_value(&mut self, key: &str, value: impl Into<Value>) -> Result<()> {
        let value = value.into();
        let state = self.state.logged(|| Call::SetSceneValue(key.to_owned(), value.clone()));
        state.scripts.set_value(key, value.into())
    }

    /// The keys of that blackboard that are set, sorted.
    pub fn scene_keys(&self) -> impl Iterator<Item = &str> {
        self.state.scripts.keys()
    }
}
