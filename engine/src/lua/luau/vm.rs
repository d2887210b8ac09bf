//! One Luau VM, with one script loaded.

use std::collections::BTreeSet;
use std::sync::Arc;

use mlua::chunk::{ChunkMode, Compiler};
use mlua::{Function, Lua, LuaOptions, MultiValue, StdLib, Table, Value, VmState};

use super::convert::{to_datum, to_lua};
use super::define::Defined;
use super::freeze::Freezer;
use super::journal::{Entry, Journal};
use super::library::Library;
use super::meter::{CHUNK, CallReport, Meter, Overrun, split_line, to_error};
use super::rewrite::rewrite;
use crate::lua::definitions::Definitions;
use crate::lua::{Host, HostCall, Limits, ScriptValue};
use crate::{Error, ErrorKind, Result};

const TOP_LEVEL_LIMITS: Limits = Limits { budget: 10_000_000, memory: 64 << 20 };
/// The least garbage, in bytes, that sets off a collection, unless the memory limit is small.
const GC_THRESHOLD: usize = 1 << 20;

/// An error, and the limit whose overrun caused it, if any.
pub(super) type Failure = (Error, Option<Overrun>);

pub(super) struct Code {
    bytecode: Vec<u8>,
    /// The names of the top level's locals.
    declared: Arc<BTreeSet<String>>,
}

impl Code {
    pub(super) fn compile(text: &str) -> Result<Self> {
        // Above this level the compiler would work out `math.sin(1)` with the platform's function.
        let compiler = Compiler::new().set_optimization_level(1).set_debug_level(1);
        let compile = |text: &str| {
            compiler.compile(text).map_err(|error| {
                let mlua::Error::SyntaxError { message, .. } = error else {
                    return script_error(error);
                };
                let message = format!("script:{}", message.trim_start_matches(':'));
                let (line, cause) = split_line(&message);
                line.into_iter().fold(Error::format(cause), Error::at_line)
            })
        };
        // The original text is compiled first, so that syntax errors quote what its author wrote.
        compile(text)?;
        let (text, declared) = rewrite(text)?;
        Ok(Self { bytecode: compile(&text)?, declared: Arc::new(declared) })
    }
}

fn script_error(error: mlua::Error) -> Error {
    Error::new(ErrorKind::Script, error.to_string())
}

/// The host while a script's top level runs. It collects printed lines, and refuses every other call.
struct TopLevelHost(Vec<String>);

impl Host for TopLevelHost {
    fn function(&mut self, call: &mut HostCall) -> Result<ScriptValue> {
        let ("print", [text]) = (call.name, call.arguments()) else { return self.method(call) };
        self.0.push(text.text("text")?.to_owned());
        Ok(ScriptValue::Nil)
    }

    fn method(&mut self, _: &mut HostCall) -> Result<ScriptValue> {
        let cause = "the top level has no simulation; do that in `throng.on(\"start\", ...)`";
        Err(Error::new(ErrorKind::Script, cause))
    }
}

pub(super) struct Vm {
    lua: Lua,
    meter: Arc<Meter>,
    enter: Function,
    functions: Vec<(Function, usize)>,
    /// Bytes in use once the script had loaded.
    loaded_bytes: usize,
    /// Bytes in use after the last collection.
    live_bytes: usize,
}

impl Vm {
    pub(super) fn new(code: &Code) -> Result<(Self, Definitions)> {
        Self::load(code).unwrap_or_else(|error| Err(script_error(error)))
    }

    fn load(code: &Code) -> mlua::Result<Result<(Self, Definitions)>> {
        let libraries = StdLib::TABLE | StdLib::STRING | StdLib::MATH | StdLib::VECTOR;
        let lua = Lua::new_with(libraries | StdLib::BIT | StdLib::UTF8, LuaOptions::new())?;
        // Garbage is collected only between calls, so that a call's memory counts all that it allocates.
        lua.gc_stop();
        let (meter, mut freezer) = (Arc::new(Meter::default()), Freezer::default());
        let Library { globals, enter, definitions } = Library::new(&lua, &meter, &code.declared)?;
        // The library's functions have upvalues, but keep no state in them.
        freezer.freeze(vec![Value::Table(globals.clone())])?;
        globals.set_readonly(false);
        let counting = Arc::clone(&meter);
        lua.set_interrupt(move |lua| counting.spend(lua, 1).map(|()| VmState::Continue));

        let chunk = lua.load(&code.bytecode[..]).set_name(CHUNK).set_mode(ChunkMode::Binary);
        let functions = vec![(chunk.set_environment(globals.clone()).into_function()?, 1)];
        globals.set_safeenv(false);
        let (loaded_bytes, mut loader) = (lua.used_memory(), TopLevelHost(Vec::new()));
        let mut vm = Self { lua, meter, enter, functions, loaded_bytes, live_bytes: loaded_bytes };
        if let Err((error, _)) =
            vm.call(0, &ScriptValue::Nil, TOP_LEVEL_LIMITS, &mut Journal::new(&mut loader), None)
        {
            return Ok(Err(error));
        }

        let mut defined = Defined::default();
        for call in definitions.sequence_values::<Table>() {
            if let Err(error) = defined.add(&call?) {
                return Ok(Err(error));
            }
        }
        if let Some(error) = freezer.freeze_top_level(globals, definitions)? {
            return Ok(Err(error));
        }
        vm.functions = defined.functions;
        vm.collect();
        vm.loaded_bytes = vm.live_bytes;
        Ok(Ok((vm, Definitions { printed: loader.0, ..defined.definitions })))
    }

    pub(super) fn run(
        &mut self,
        function: usize,
        argument: &ScriptValue,
        limits: Limits,
        journal: &mut Journal<'_>,
    ) -> Result<ScriptValue, Failure> {
        let consequence = "the function is not called again until the script is reloaded";
        let done = self.call(function, argument, limits, journal, Some(consequence));
        if self.lua.used_memory()
            > self.live_bytes + self.loaded_bytes.max(GC_THRESHOLD).min(limits.memory / 4)
        {
            self.collect();
        }
        done
    }

    fn collect(&mut self) {
        // A collection can fail only for lack of memory, which the next call then reports.
        _ = self.lua.gc_collect();
        self.lua.gc_stop();
        self.live_bytes = self.lua.used_memory();
    }

    /// `consequence` ends the message of an overrun. It is `None` for the top level, whose limits are fixed.
    fn call(
        &self,
        function: usize,
        argument: &ScriptValue,
        limits: Limits,
        journal: &mut Journal<'_>,
        consequence: Option<&str>,
    ) -> Result<ScriptValue, Failure> {
        let (Self { lua, meter, .. }, (function, first_line)) = (self, &self.functions[function]);
        let (mut calls, mut held) = (0, 0);
        meter.start(limits.budget);
        let done = lua.scope(|scope| {
            let answer = |lua: &Lua, (number, first, second, third)| {
                let argument = |value| to_datum(&value);
                let arguments = [argument(first)?, argument(second)?, argument(third)?];
                let Entry { answer, work, bytes } = journal.answer(calls, number, arguments);
                (calls, held) = (calls + 1, held + bytes);
                if held > limits.memory {
                    meter.stop(lua, Overrun::Memory);
                }
                meter.spend(lua, *work)?;
                to_lua(lua, answer.as_ref().map_err(|error| mlua::Error::external(error.clone()))?)
            };
            let host = scope.create_function_mut(answer)?;
            let argument = to_lua(lua, argument)?;
            lua.set_memory_limit(self.loaded_bytes + limits.memory)?;
            let done = self.enter.call::<(bool, MultiValue)>((host, function, argument));
            lua.set_memory_limit(0).and(done)
        });

        let CallReport { overrun, error } = meter.finish();
        let cause = match (overrun, done) {
            (Some(overrun), _) => Err(overrun),
            (_, Ok((true, answers))) => {
                // A table or a function counts as true, as in Lua.
                let plain = answers.front().filter(|value| !value.is_table());
                return Ok(plain.and_then(|value| to_datum(value).ok()).unwrap_or(true.into()));
            }
            (_, Ok(_)) => error.ok_or((Overrun::Memory, None)),
            (_, Err(error)) => to_error(&error).map_err(|overrun| (overrun, None)),
        };
        Err(match cause {
            Ok(error) => (error.at_line(*first_line), None),
            Err((overrun, line)) => (
                overrun_error(overrun, limits, consequence).at_line(line.unwrap_or(*first_line)),
                Some(overrun),
            ),
        })
    }
}

fn overrun_error(
    overrun: Overrun,
    Limits { budget, memory }: Limits,
    consequence: Option<&str>,
) -> Error {
    let raise =
        |key| consequence.map_or(String::new(), |_| format!(", or raise the script's `{key}`"));
    let cause = match overrun {
        Overrun::Work => {
            format!("the budget of {budget} is spent; look for an endless loop{}", raise("budget"))
        }
        Overrun::Memory => format!(
            "more than {memory} bytes of memory were allocated; look for what grows{}",
            raise("memory")
        ),
        Overrun::Depth => "the stack is full; look for an endless recursion".to_owned(),
    };
    Error::new(
        ErrorKind::Script,
        consequence.into_iter().fold(cause, |cause, more| cause + "; " + more),
    )
}
