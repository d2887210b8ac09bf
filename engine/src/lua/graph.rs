//! A visual script's way into the sandbox, and the second run of a call that traces it.

use std::sync::OnceLock;

use throng_graphs::{Compiled, Graph, Note, Problem};

use super::trace::{Finished, Log};
use super::{Call, Datum, Host, Limits, NodeRun, Program};
use crate::{Error, Result};

/// For a traced call whose original kept within its own. The log ends one sooner.
const TRACING: Limits = Limits { budget: 10_000_000_000, memory: 1 << 30 };

pub(super) struct Translation {
    graph: Graph,
    compiled: Compiled,
    /// Made when it is first needed.
    traced: OnceLock<Option<Program>>,
}

impl Translation {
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

    /// Runs a call again in the traced build, which gets the first run's answers and so can change nothing.
    pub(super) fn replay(&self, call: Finished<'_>, log: &mut Log) {
        let traced = self
            .traced
            .get_or_init(|| Some(Program::compile(&self.graph.compile_traced().ok()?.lua).ok()?.0));
        let Some(traced) = traced.as_ref().filter(|_| !log.is_full()) else {
            return log.cut_short();
        };
        // Under the same limits a traced call ends sooner than one that ran away.
        let limits = call.fault.filter(|fault| fault.is_overrun).map_or(TRACING, |_| call.limits);
        let answers = call.answers.into_iter();
        let mut host = Replay { compiled: &self.compiled, answers, calls: Vec::new(), log };
        if traced.runner(limits)(call.function, call.argument, &mut host)
            .is_err_and(|fault| fault.is_overrun)
        {
            log.cut_short();
        }
        if let Some(fault) = call.fault {
            log.fail(&fault.error);
        }
    }
}

/// The first of at least one.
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

struct Replay<'a> {
    compiled: &'a Compiled,
    answers: std::vec::IntoIter<Result<Datum>>,
    /// The numbers of those that have not ended.
    calls: Vec<usize>,
    log: &'a mut Log,
}

impl Host for Replay<'_> {
    fn function(&mut self, call: &mut Call) -> Result<Datum> {
        let ("tick", [Datum::Number(node), Datum::Number(note), values]) =
            (call.name, call.arguments())
        else {
            return self.method(call);
        };
        if self.log.is_full() {
            self.log.cut_short();
            return Err(Error::invalid("the trace is full"));
        }
        let (place, note) = (*node as usize, Note::ALL[*note as usize]);
        let node = &self.compiled.nodes[place];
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
                return Ok(Datum::Nil);
            }
            Note::Enter => self.calls.push(self.log.new_call()),
            Note::Resume => _ = self.calls.pop(),
            Note::Begin => {}
        }
        let call = self.calls.last().copied().unwrap_or_default();
        self.log.add(place, || NodeRun {
            node: node.id.clone(),
            call,
            inputs: named(&node.inputs),
            outputs: Vec::new(),
            error: None,
        });
        Ok(Datum::Nil)
    }

    fn method(&mut self, _: &mut Call) -> Result<Datum> {
        self.answers.next().unwrap_or_else(|| Err(Error::invalid("the call had ended here")))
    }
}
