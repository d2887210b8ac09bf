//! Compiles a visual script to Luau, and traces a call by replaying it in an instrumented build.

use std::sync::OnceLock;

use throng_graphs::{Compiled, Graph, Note, Problem};

use super::trace::{Log, RecordedCall};
use super::{Host, HostCall, Limits, NodeRun, Program, ScriptValue};
use crate::{Error, Result};

/// The limits for replaying a call that kept within its own limits. They are generous, since a full
/// log ends the replay sooner.
const TRACING: Limits = Limits { budget: 10_000_000_000, memory: 1 << 30 };

/// A visual script and the Luau that it compiles to.
pub(super) struct CompiledGraph {
    graph: Graph,
    compiled: Compiled,
    /// The instrumented build, compiled on first use.
    traced: OnceLock<Option<Program>>,
}

impl CompiledGraph {
    pub(super) fn new(text: &str) -> Result<Self> {
        let graph: Graph = text.parse().map_err(|problem| explain(&[problem]))?;
        let compiled = graph.compile().map_err(|problems| explain(&problems))?;
        Ok(Self { graph, compiled, traced: OnceLock::new() })
    }

    pub(super) fn lua(&self) -> &str {
        &self.compiled.lua
    }

    pub(super) fn source_line(&self, lua_line: usize) -> usize {
        self.compiled.source_line(lua_line)
    }

    /// Runs a call again in the instrumented build. The engine's answers come from the first run,
    /// so the replay changes nothing.
    pub(super) fn replay(&self, call: RecordedCall<'_>, log: &mut Log) {
        let traced = self
            .traced
            .get_or_init(|| Some(Program::compile(&self.graph.compile_traced().ok()?.lua).ok()?.0));
        let Some(traced) = traced.as_ref().filter(|_| !log.is_full()) else {
            return log.cut_short();
        };
        // A call that exceeded its limits is replayed under the same limits. The instrumented build
        // does more work, so it stops no later than the first run did.
        let limits = call
            .call_error
            .filter(|call_error| call_error.is_overrun)
            .map_or(TRACING, |_| call.limits);
        let answers = call.answers.into_iter();
        let mut host = Replay { compiled: &self.compiled, answers, calls: Vec::new(), log };
        if traced.runner(limits)(call.function, call.argument, &mut host)
            .is_err_and(|call_error| call_error.is_overrun)
        {
            log.cut_short();
        }
        if let Some(call_error) = call.call_error {
            log.fail(&call_error.error);
        }
    }
}

/// An error that describes the first problem and counts the rest. `problems` must not be empty.
fn explain(problems: &[Problem]) -> Error {
    let more = match problems {
        [_, second] => format!(" (there is another problem on line {})", second.line),
        [_, second, rest @ ..] => {
            format!(" (there are {} more problems, from line {})", rest.len() + 1, second.line)
        }
        _ => String::new(),
    };
    Error::format(format!("{}{more}", problems[0].message)).at_line(problems[0].line)
}

/// The host of a replay. It returns the recorded answers, and logs the instrumented build's
/// reports, which arrive as calls of `tick` with arguments.
struct Replay<'a> {
    compiled: &'a Compiled,
    answers: std::vec::IntoIter<Result<ScriptValue>>,
    /// The stack of the numbers of the calls that have not returned.
    calls: Vec<usize>,
    log: &'a mut Log,
}

impl Host for Replay<'_> {
    fn function(&mut self, call: &mut HostCall) -> Result<ScriptValue> {
        let ("tick", [ScriptValue::Number(node), ScriptValue::Number(note), values]) =
            (call.name, call.arguments())
        else {
            return self.method(call);
        };
        if self.log.is_full() {
            self.log.cut_short();
            return Err(Error::invalid("the trace is full"));
        }
        let (index, note) = (*node as usize, Note::ALL[*note as usize]);
        let node = &self.compiled.nodes[index];
        let named = |names: &[String]| {
            let shown = values
                .items()
                .iter()
                .map(|value| value.text("value").unwrap_or_default().to_owned());
            names.iter().cloned().zip(shown).collect()
        };
        match note {
            Note::Outputs => {
                self.log.latest().into_iter().for_each(|run| run.outputs = named(&node.outputs));
                return Ok(ScriptValue::Nil);
            }
            Note::Enter => self.calls.push(self.log.new_call()),
            Note::Resume => _ = self.calls.pop(),
            Note::Begin => {}
        }
        let call = self.calls.last().copied().unwrap_or_default();
        self.log.add(index, || NodeRun {
            node: node.id.clone(),
            call,
            inputs: named(&node.inputs),
            outputs: Vec::new(),
            error: None,
        });
        Ok(ScriptValue::Nil)
    }

    fn method(&mut self, _: &mut HostCall) -> Result<ScriptValue> {
        self.answers.next().unwrap_or_else(|| Err(Error::invalid("the call had ended here")))
    }
}
