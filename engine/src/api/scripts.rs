//! Lua scripts, and the blackboard of the whole scene.

use crate::lua::Datum;
use crate::saves::Call;
use crate::{AgentId, Result, Script, Simulation, Value};

/// What [`Simulation::set_scene_value`] takes: all that converts to a [`Value`], but a `bool` stays one, since
/// 0 is true in Lua.
#[derive(Clone, Debug)]
pub struct SceneValue(pub(crate) Datum);

macro_rules! scene_values_from {
    ($($type:ty),*) => {$(
        impl From<$type> for SceneValue {
            fn from(value: $type) -> Self {
                Self(Value::from(value).into())
            }
        }
    )*};
}

scene_values_from!(Value, f32, [f32; 2], &str, String, AgentId);

impl From<bool> for SceneValue {
    fn from(truth: bool) -> Self {
        Self(truth.into())
    }
}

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
    pub fn set_scene_value(&mut self, key: &str, value: impl Into<SceneValue>) -> Result<()> {
        let SceneValue(value) = value.into();
        let state = self.state.logged(|| Call::SetSceneValue(key.to_owned(), value.clone()));
        state.scripts.set_value(key, value)
    }

    /// The keys of that blackboard that are set, sorted.
    pub fn scene_keys(&self) -> impl Iterator<Item = &str> {
        self.state.scripts.keys()
    }
}
