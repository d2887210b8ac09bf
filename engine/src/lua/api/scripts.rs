//! Lua scripts, and the blackboard of the whole scene.

use std::sync::Arc;

use crate::command::Command;
use crate::lua::script_value::ScriptValue;
use crate::lua::trace::Tracer;
use crate::{AgentId, Error, Result, Script, ScriptTrace, Simulation, Value};

/// The argument of [`Simulation::set_scene_value`]: anything that converts to a [`Value`]. A `bool`
/// stays a boolean and does not become a number, since 0 is true in Lua.
#[derive(Clone, Debug)]
pub struct SceneValue(pub(crate) ScriptValue);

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
    /// Adds a script's leaves and handlers. Add it after the types of message that it subscribes to, and before
    /// the crowds that use its leaves. Its `start` handlers run at the beginning of the next step.
    pub fn add_script(&mut self, script: Script) -> Result<()> {
        self.state.add_script(script)
    }

    /// Replaces the script that has the same name. Blackboards stay as they are, and `start` is not
    /// run again. Trees carry on, but a tree restarts if it uses a leaf whose ports have changed.
    pub fn set_script(&mut self, script: Script) -> Result<()> {
        self.state.set_script(script)
    }

    /// Reads the files of all scripts again, and calls [`Self::set_script`] for each script that
    /// has changed. Returns the number of those scripts. A tree that must restart is read again
    /// too. After an error every script and tree stays as it was.
    pub fn reload_scripts(&mut self) -> Result<usize> {
        let changed = self.state.reread_scripts()?;
        // Touching the state would add a whole save to a recording, so an empty reload must not.
        if changed.is_empty() { Ok(0) } else { self.state.replace_scripts(changed, true) }
    }

    /// The scripts, in the order in which they were added.
    pub fn scripts(&self) -> impl Iterator<Item = &Script> {
        self.state.scripts.all.iter().map(|loaded| &loaded.script)
    }

    /// Starts a new trace of the visual script with this name: of its handlers, and of its leaves
    /// as they run for `agent`. Tracing does not change the simulation's results. Restoring or
    /// loading discards the trace.
    #[doc(hidden)]
    pub fn start_script_trace(&mut self, name: &str, agent: Option<AgentId>) -> Result<()> {
        let index = self.state.scripts.index_of(name)?;
        let loaded = &mut self.state.unlogged().scripts.all[index];
        if !loaded.script.is_graph() {
            return Err(Error::invalid(format!(
                "`{name}` is no visual script, so it has no nodes to trace"
            )));
        }
        *loaded.tracer = Some(Arc::new(Tracer::new(agent)));
        Ok(())
    }

    /// Ends the script's trace, and returns the nodes that have run since it began, with the values
    /// at their pins.
    #[doc(hidden)]
    pub fn finish_script_trace(&mut self, name: &str) -> Result<ScriptTrace> {
        let index = self.state.scripts.index_of(name)?;
        let tracer = self.state.unlogged().scripts.all[index].tracer.take();
        tracer.map(|tracer| tracer.finish()).ok_or_else(|| {
            Error::invalid(format!("`{name}` is not being traced; call start_script_trace first"))
        })
    }

    /// The value of a key of the scene's blackboard, which all scripts share; `None` if the key is
    /// not set. A point comes without its height.
    pub fn scene_value(&self, key: &str) -> Option<Value> {
        self.state.scripts.value(key)?.value(key).ok().map(Value::flat)
    }

    /// Sets a key of the scene's blackboard, to a value of any kind.
    pub fn set_scene_value(&mut self, key: &str, value: impl Into<SceneValue>) -> Result<()> {
        let SceneValue(value) = value.into();
        let state = self.state.logged(|| Command::SetSceneValue(key.to_owned(), value.clone()));
        state.scripts.set_value(key, value)
    }

    /// The keys of the scene's blackboard that are set, sorted.
    pub fn scene_keys(&self) -> impl Iterator<Item = &str> {
        self.state.scripts.keys()
    }
}
