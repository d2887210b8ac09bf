//! Lua scripts, and the blackboard of the whole scene.

use std::ffi::c_char;

use throng::Script;

use crate::failure::Result;
use crate::pointers::{In, Out};
use crate::tagged::check_reserved;
use crate::types::Builder;
use crate::{ThrongBool, ThrongResult, ThrongSimulation, ThrongValue};

/// A Lua script or a visual one.
#[repr(C)]
pub struct ThrongScript {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Reserved; must be 0.
    pub reserved: u32,
    /// The work that one call may do; by default it follows the number of agents.
    pub budget: u64,
    /// The bytes that one call may hold; by default as in a scene file.
    pub memory: usize,
    /// The script's name, or without `text` the path of its file.
    pub name: In<c_char>,
    /// Its text; may be null.
    pub text: In<c_char>,
}

impl ThrongScript {
    fn convert(&self) -> Result<Script> {
        check_reserved("script", self.reserved)?;
        let name = self.name.text("name")?;
        let script = match self.text.optional_text("text")? {
            Some(text) => Script::from_text(name, text)?,
            None => Script::load(name)?,
        };
        Ok(script.unless_zero(self.budget, Script::budget).unless_zero(self.memory, Script::memory))
    }
}

/// Adds a script's leaves and handlers: after the types of message that it subscribes to, and before the
/// crowds that use its leaves.
#[unsafe(no_mangle)]
pub extern "C" fn throng_add_script(
    simulation: Out<ThrongSimulation>,
    script: In<ThrongScript>,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.add_script(script.read("script")?.convert()?)?))
}

/// Replaces the script that has the same name. Its `start` handlers do not run again.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_script(
    simulation: Out<ThrongSimulation>,
    script: In<ThrongScript>,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.set_script(script.read("script")?.convert()?)?))
}

/// Reads the files of all scripts again. `scripts` gets the number of those that have changed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_reload_scripts(
    simulation: Out<ThrongSimulation>,
    mut scripts: Out<usize>,
) -> ThrongResult {
    simulation.with(|simulation| scripts.put_with("scripts", || Ok(simulation.reload_scripts()?)))
}

/// Sets a key of the scene's blackboard, which all scripts share.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_scene_value(
    simulation: Out<ThrongSimulation>,
    key: In<c_char>,
    value: In<ThrongValue>,
) -> ThrongResult {
    simulation.with(|simulation| {
        Ok(simulation.set_scene_value(key.text("key")?, value.read("value")?.convert()?)?)
    })
}

/// Sets such a key to true or false. A number would not do, since 0 is true in Lua.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_scene_truth(
    simulation: Out<ThrongSimulation>,
    key: In<c_char>,
    truth: ThrongBool,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.set_scene_value(key.text("key")?, truth != 0)?))
}

/// Gets a key of the scene's blackboard. The kind is `THRONG_VALUE_KIND_NONE` if it is not set.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_scene_value(
    simulation: Out<ThrongSimulation>,
    key: In<c_char>,
    value: Out<ThrongValue>,
) -> ThrongResult {
    simulation.pooled(|simulation, pool| {
        value.write_value(simulation.scene_value(key.text("key")?).as_ref(), pool)
    })
}
