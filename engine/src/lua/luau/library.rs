//! The part of a script's library that is written in Rust. `library.luau` puts the whole together.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use mlua::chunk::{ChunkMode, Compiler};
use mlua::{Function, LightUserData, Lua, Table, Value};
use throng_io::{excerpt, nearest_name, unknown_name};

use super::convert::{agent, refuse};
use super::meter::{Meter, Overrun, line};
use crate::lua::call::{FUNCTIONS, METHODS};

/// Standard globals that scripts do not get, since they reach files, the clock, addresses or lasting state.
const WITHHELD: &str = "os io require load loadstring loadfile dofile debug getfenv setfenv collectgarbage \
    gcinfo newproxy coroutine buffer package _G";

/// The name of each call by its number, and whether it is a method.
pub(super) static CALLS: LazyLock<Vec<(&str, bool)>> = LazyLock::new(|| {
    let named =
        |names: &'static str, is_method| names.split(' ').map(move |name| (name, is_method));
    named(FUNCTIONS, false).chain(named(METHODS, true)).collect()
});

static BYTECODE: LazyLock<mlua::Result<Vec<u8>>> = LazyLock::new(|| {
    // Whether `unpack` is a call that counts would depend on how far the stack has grown.
    let compiler = Compiler::new().set_disabled_builtins(["unpack", "table.unpack"]);
    compiler.compile(include_str!("library.luau"))
});

pub(super) struct Library {
    /// The script's globals.
    pub(super) globals: Table,
    /// Calls a function with a host and one argument, as `pcall` would.
    pub(super) enter: Function,
    /// Filled by the top level.
    pub(super) definitions: Table,
}

impl Library {
    /// `declared` are the globals that may be nil.
    pub(super) fn new(
        lua: &Lua,
        meter: &Arc<Meter>,
        declared: &Arc<BTreeSet<String>>,
    ) -> mlua::Result<Self> {
        let tools = lua.create_table()?;
        let (functions, methods) = (lua.create_table()?, lua.create_table()?);
        for (number, &(name, is_method)) in CALLS.iter().enumerate() {
            if is_method { &methods } else { &functions }.set(name, number)?;
        }
        tools.set("functions", functions)?;
        tools.set("methods", methods)?;
        tools.set("math", math(lua)?)?;
        tools.set("line", lua.create_function(|lua, ()| Ok(line(lua)))?)?;
        tools.set("name", lua.create_function(|_, handle| Ok(agent(handle).to_string()))?)?;
        tools.set("unknown", lua.create_function(unknown)?)?;

        let [noting, spending, stopping] = [(); 3].map(|()| Arc::clone(meter));
        tools.set("note", lua.create_function(move |lua, raised| noting.note(lua, raised))?)?;
        let spend = move |lua: &Lua, work: f64| spending.spend(lua, work as usize);
        tools.set("spend", lua.create_function(spend)?)?;
        let exhaust = move |lua: &Lua, ()| {
            stopping.stop(lua, Overrun::Memory);
            Ok(())
        };
        tools.set("exhaust", lua.create_function(exhaust)?)?;
        let declared = Arc::clone(declared);
        let global = move |_: &Lua, (globals, name): (Table, String)| {
            if declared.contains(&name) { Ok(()) } else { refuse(missing_global(&globals, &name)) }
        };
        tools.set("global", lua.create_function(global)?)?;

        // The library may use the VM's fast calls of built-ins. A script may not, or it would bypass the wrappers.
        lua.globals().set_safeenv(true);
        let chunk = lua.load(BYTECODE.as_deref().map_err(Clone::clone)?);
        let (globals, enter, definitions, agent_metatable) =
            chunk.set_name("=library").set_mode(ChunkMode::Binary).call(tools)?;
        lua.set_type_metatable::<LightUserData>(Some(agent_metatable));
        Ok(Self { globals, enter, definitions })
    }
}

fn keys(table: &Table) -> BTreeSet<String> {
    let keys = table.pairs::<Value, Value>().flatten();
    keys.filter_map(|(key, _)| Some(key.as_string()?.to_string_lossy())).collect()
}

fn unknown(_: &Lua, (what, table, name): (String, Table, String)) -> mlua::Result<()> {
    refuse(unknown_name(&what, &name, keys(&table).iter().map(String::as_str)))
}

fn missing_global(globals: &Table, name: &str) -> String {
    if WITHHELD.split(' ').any(|withheld| withheld == name) {
        return format!("`{name}` is not available in the sandbox");
    }
    let remedy = match nearest_name(name, keys(globals).iter().map(String::as_str)) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => "nothing has given it a value".to_owned(),
    };
    format!("unknown name `{}`; {remedy}", excerpt(name))
}

/// The functions whose results differ between platforms, from `libm`, and the constants.
fn math(lua: &Lua) -> mlua::Result<Table> {
    type Unary = fn(f64) -> f64;
    let (math, unary) = (
        lua.create_table()?,
        [
            ("sin", libm::sin as Unary),
            ("cos", libm::cos),
            ("tan", libm::tan),
            ("asin", libm::asin),
            ("acos", libm::acos),
            ("sinh", libm::sinh),
            ("cosh", libm::cosh),
            ("tanh", libm::tanh),
            ("exp", libm::exp),
            ("log10", libm::log10),
        ],
    );
    for (name, function) in unary {
        math.set(name, lua.create_function(move |_, x| Ok(function(x)))?)?;
    }
    let atan = |_: &Lua, (y, x): (f64, Option<f64>)| Ok(libm::atan2(y, x.unwrap_or(1.0)));
    let log = |_: &Lua, (x, base)| {
        Ok(match base {
            None => libm::log(x),
            Some(2.0) => libm::log2(x),
            Some(10.0) => libm::log10(x),
            Some(base) => libm::log(x) / libm::log(base),
        })
    };
    math.set("atan", lua.create_function(atan)?)?;
    math.set("atan2", lua.create_function(atan)?)?;
    math.set("log", lua.create_function(log)?)?;
    math.set("pow", lua.create_function(|_, (x, y)| Ok(libm::pow(x, y)))?)?;
    use std::f64::consts::{E, SQRT_2, TAU};
    let phi = (1.0 + libm::sqrt(5.0)) / 2.0;
    for (name, value) in
        [("e", E), ("tau", TAU), ("phi", phi), ("sqrt2", SQRT_2), ("nan", f64::NAN)]
    {
        math.set(name, value)?;
    }
    Ok(math)
}
