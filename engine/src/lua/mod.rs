//! Lua scripts: what they can call, and the sandbox in `luau/` that runs them.
//!
//! Only that sandbox names mlua. A call reaches the rest as plain data, which a [`Host`] answers.
#![cfg_attr(not(feature = "lua"), allow(dead_code, reason = "no script can be loaded"))]

#[cfg(not(feature = "lua"))]
mod absent;
mod api;
mod call;
mod definitions;
mod descriptions;

mod script_value;
mod state;

pub use api::SceneValue;
pub(crate) use api::{Lender, run_handlers, start_scripts};
pub(crate) use state::{LoadedScript, Scripts, add_leaves};
#[cfg(feature = "lua")]
mod graph;
mod leaf;
#[cfg(feature = "lua")]
mod luau;
mod queries;
mod script;
mod trace;

pub(crate) use call::Limits;
use call::{CallError, Host, HostCall};

#[cfg(not(feature = "lua"))]
use absent::{CompiledGraph, Program};
pub(crate) use definitions::Trigger;
pub(crate) use script_value::ScriptValue;

#[cfg(feature = "lua")]
use graph::CompiledGraph;
#[cfg(feature = "lua")]
use luau::Program;
pub use script::Script;
pub(crate) use script::Source;
pub(crate) use trace::Tracer;
pub use trace::{NodeRun, ScriptTrace};
