//! One Luau VM, with one script loaded.

use std::collections::BTreeSet;
use std::sync::Arc;

use mlua::chunk::{ChunkMode, Compiler};
use mlua::{Function, Lua, LuaOptions, MultiValue, StdLib, Table, Value, VmState};

use super::convert::{to_datum, to_lua};
use super::define::Defined;
use super::freeze::Frozen;
use super::journal::{Entry, Journal};
use super::library::Library;
use super::meter::{CHUNK, Findings, Meter, Overrun, explain, split_line};
use super::rewrite::rewrite;
use crate::lua::definitions::Definitions;
use crate::lua::{Call, Datum, Host, Limits};
use crate::{Error, ErrorKind, Result};

/// For the top level.
const LOADING: Limits = Limits { budget: 10_000_000, memory: 64 << 20 };
/// Bytes of garbage that are always worth collecting.
const GARBAGE: usize = 1 << 20;

/// An error, and the limit that it is about.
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
                    return unexpected(error);
                };
                let message = format!("script:{}", message.trim_start_matches(':'));
                let (line, cause) = split_line(&message);
                line.into_iter().fold(Error::format(cause), Error::at_line)
            })
        };
        // First as it is, so that errors are about what its author wrote.
        compile(text)?;
        let (text, declared) = rewrite(text)?;
        Ok(Self { bytecode: compile(&text)?, declared: Arc::new(declared) })
    }
}

fn unexpected(error: mlua::Error) -> Error {
    Error::new(ErrorKind::Script, error.to_string())
}

/// The host of a top level, which keeps what it prints.
struct Loader(Vec<String>);

impl Host for Loader {
    fn function(&mut self, call: &mut Call) -> Result<Datum> {
        let ("print", [text]) = (call.name, call.arguments()) else { return self.method(call) };
        self.0.push(text.text("text")?.to_owned());
        Ok(Datum::Nil)
    }

    fn method(&mut self, _: &mut Call) -> Result<Datum> {
        let cause = "the top level has no simulation; do that in `throng.on(\"start\", ...)`";
        Err(Error::new(ErrorKind::Script, cause))
    }
}

pub(super) struct Vm {
    lua: Lua,
    meter: Arc<Meter>,
    enter: Function,
    functions: Vec<(Function, usize)>,
    /// Bytes in use when it had loaded, and after the last collection.
    base: usize,
    kept: usize,
}

impl Vm {
    pub(super) fn new(code: &Code) -> Result<(Self, Definitions)> {
        Self::load(code).unwrap_or_else(|error| Err(unexpected(error)))
    }

    fn load(code: &Code) -> mlua::Result<Result<(Self, Definitions)>> {
        let libraries = StdLib::TABLE | StdLib::STRING | StdLib::MATH | StdLib::VECTOR;
        let lua = Lua::new_with(libraries | StdLib::BIT | StdLib::UTF8, LuaOptions::new())?;
        // It collects only between calls, so that a call's memory is all that it has allocated.
        lua.gc_stop();
        let (meter, mut frozen) = (Arc::new(Meter::default()), Frozen::default());
        let Library { globals, enter, definitions } = Library::new(&lua, &meter, &code.declared)?;
        // The library's functions have upvalues, but keep no state in them.
        frozen.add(vec![Value::Table(globals.clone())])?;
        globals.set_readonly(false);
        let counting = Arc::clone(&meter);
        lua.set_interrupt(move |lua| counting.spend(lua, 1).map(|()| VmState::Continue));

        let chunk = lua.load(&code.bytecode[..]).set_name(CHUNK).set_mode(ChunkMode::Binary);
        let functions = vec![(chunk.set_environment(globals.clone()).into_function()?, 1)];
        globals.set_safeenv(false);
        let (base, mut loader) = (lua.used_memory(), Loader(Vec::new()));
        let mut vm = Self { lua, meter, enter, functions, base, kept: base };
        if let Err((error, _)) =
            vm.call(0, &Datum::Nil, LOADING, &mut Journal::new(&mut loader), None)
        {
            return Ok(Err(error));
        }

        let mut defined = Defined::default();
        for call in definitions.sequence_values::<Table>() {
            if let Err(error) = defined.add(&call?) {
                return Ok(Err(error));
            }
        }
        if let Some(error) = frozen.add_again(globals, definitions)? {
            return Ok(Err(error));
        }
        vm.functions = defined.functions;
        vm.collect();
        vm.base = vm.kept;
        Ok(Ok((vm, Definitions { printed: loader.0, ..defined.definitions })))
    }

    pub(super) fn run(
        &mut self,
        function: usize,
        argument: &Datum,
        limits: Limits,
        journal: &mut Journal<'_>,
    ) -> Result<Datum, Failure> {
        let sequel = "the function is not called again until the script is reloaded";
        let done = self.call(function, argument, limits, journal, Some(sequel));
        if self.lua.used_memory() > self.kept + self.base.max(GARBAGE).min(limits.memory / 4) {
            self.collect();
        }
        done
    }

    fn collect(&mut self) {
        // It can fail only for lack of memory, and then the next call finds that out.
        _ = self.lua.gc_collect();
        self.lua.gc_stop();
        self.kept = self.lua.used_memory();
    }

    /// `sequel` tells what follows from passing a limit, if that can be raised.
    fn call(
        &self,
        function: usize,
        argument: &Datum,
        limits: Limits,
        journal: &mut Journal<'_>,
        sequel: Option<&str>,
    ) -> Result<Datum, Failure> {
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
            lua.set_memory_limit(self.base + limits.memory)?;
            let done = self.enter.call::<(bool, MultiValue)>((host, function, argument));
            lua.set_memory_limit(0).and(done)
        });

        let Findings { overrun, error } = meter.finish();
        let cause = match (overrun, done) {
            (Some(overrun), _) => Err(overrun),
            (_, Ok((true, answers))) => {
                // What is not plain counts as true, as in Lua.
                let plain = answers.front().filter(|value| !value.is_table());
                return Ok(plain.and_then(|value| to_datum(value).ok()).unwrap_or(true.into()));
            }
            (_, Ok(_)) => error.ok_or((Overrun::Memory, None)),
            (_, Err(error)) => explain(&error).map_err(|overrun| (overrun, None)),
        };
        Err(match cause {
            Ok(error) => (error.at_line(*first_line), None),
            Err((overrun, line)) => (
                excuse(overrun, limits, sequel).at_line(line.unwrap_or(*first_line)),
                Some(overrun),
            ),
        })
    }
}

fn excuse(overrun: Overrun, Limits { budget, memory }: Limits, sequel: Option<&str>) -> Error {
    let raise = |key| sequel.map_or(String::new(), |_| format!(", or raise the script's `{key}`"));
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
    Error::new(ErrorKind::Script, sequel.into_iter().fold(cause, |cause, more| cause + "; " + more))
}
