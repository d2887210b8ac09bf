//! A script that has been read and checked.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::definitions::Definitions;
use super::trace::{RecordedCall, Recorder};
use super::{CallError, CompiledGraph, Host, Limits, Program, ScriptValue, Tracer};
use crate::core::limits::check_whole;
use crate::core::read_text;
use crate::{Error, Result};

type CallResult = Result<ScriptValue, CallError>;

/// A script, which defines leaves for trees and handlers that drive the scene. It is in Luau, or is
/// a visual script if its name ends in `.graph`. Making a script needs the cargo feature `lua`.
///
/// ```no_run
/// # use throng::{Script, Settings, Simulation};
/// let mut simulation = Simulation::new(Settings::default())?;
/// let text = "throng.on('step', function() throng.set_scene_value('now', throng.time()) end)";
/// simulation.add_script(Script::from_text("clock", text)?)?;
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Script {
    source: Source,
    compiled: Arc<(Program, Definitions)>,
    /// `Some` for a visual script.
    compiled_graph: Option<Arc<CompiledGraph>>,
}

/// The text and settings from which a script can be compiled again.
#[derive(Clone)]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) file: Option<Arc<Path>>,
    pub(crate) text: Arc<str>,
    pub(crate) limits: Limits,
    /// Whether its handlers get more budget for each living agent, as they do unless one was set.
    pub(crate) budget_grows: bool,
    pub(crate) is_graph: bool,
}

impl Script {
    const LIMITS: Limits = Limits { budget: 1_000_000, memory: 64 << 20 };
    /// Enough for a handler to make a few dozen calls about each agent.
    const BUDGET_PER_AGENT: u64 = 500;

    /// Reads a file and runs its top level. The path becomes the script's name.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (name, file) = (path.display().to_string(), Some(path.into()));
        let text = read_text(path, |text| Ok(text.into()))?;
        Self::new(Source::new(name, file, text))
    }

    /// As [`Self::load`], for the text of such a file. Errors give the `name` as their file.
    pub fn from_text(name: impl Into<String>, text: &str) -> Result<Self> {
        let (name, text) = (name.into(), text.trim_start_matches('\u{feff}').into());
        Self::new(Source::new(name, None, text))
    }

    /// The work that each call of one of the script's functions may do, from 100 to 10¹⁰; 1,000,000
    /// by default, and for a handler 500 more for each living agent. An iteration of a loop, a call and a return each count 1.
    pub fn budget(mut self, work: u64) -> Self {
        (self.source.limits.budget, self.source.budget_grows) = (work, false);
        self
    }

    /// The bytes that each call of one of the script's functions may allocate, garbage included,
    /// from 1 MiB to 1 GiB; 64 MiB by default.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.source.limits.memory = bytes;
        self
    }

    /// The name that identifies the script in a simulation.
    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// The file that the script was read from.
    pub fn file(&self) -> Option<&Path> {
        self.source.file.as_deref()
    }

    /// The script's source text.
    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// The names of the leaves that the script defines.
    pub fn leaves(&self) -> impl Iterator<Item = &str> {
        self.definitions().leaves.iter().map(|leaf| leaf.signature.name.as_str())
    }

    /// The trigger of each of the script's handlers: an occasion such as `step`, or a type of
    /// message.
    pub fn handlers(&self) -> impl Iterator<Item = &str> {
        self.definitions().handlers.iter().map(|handler| handler.name.as_str())
    }

    pub(crate) fn new(source: Source) -> Result<Self> {
        let compiled_graph =
            source.is_graph.then(|| CompiledGraph::new(&source.text).map(Arc::new));
        let compiled_graph =
            compiled_graph.transpose().map_err(|error| source.add_location(error, None))?;
        let compiled =
            Program::compile(compiled_graph.as_deref().map_or(&*source.text, CompiledGraph::lua))
                .map_err(|error| source.add_location(error, compiled_graph.as_deref()))?;
        Ok(Self { source, compiled: Arc::new(compiled), compiled_graph })
    }

    pub(crate) fn is_graph(&self) -> bool {
        self.source.is_graph
    }

    pub(crate) fn source(&self) -> &Source {
        &self.source
    }

    pub(crate) fn definitions(&self) -> &Definitions {
        &self.compiled.1
    }

    pub(crate) fn check_limits(&self) -> Result<()> {
        check_whole("budget", self.source.limits.budget, 100..=10_000_000_000)?;
        check_whole("memory", self.source.limits.memory, 1 << 20..=1 << 30).map(drop)
    }

    /// Gives an error the source location of a `line` of the script's Luau, unless it has a
    /// location already.
    pub(crate) fn error_at(&self, line: usize, error: Error) -> Error {
        self.source.add_location(error.at_line(line), self.compiled_graph.as_deref())
    }

    /// Reads the script's file again; `None` if the file has not changed.
    pub(crate) fn reread(&self) -> Result<Option<Self>> {
        let Some(file) = self.file() else { return Ok(None) };
        let text: Arc<str> = read_text(file, |text| Ok(text.into()))?;
        let is_new = text != self.source.text;
        is_new.then(|| Self::new(Source { text, ..self.source.clone() })).transpose()
    }

    /// A closure that calls the script's functions by index. A function that returns nothing gives
    /// true. Each call may go through so many `agents`.
    pub(super) fn runner(
        &self,
        agents: usize,
    ) -> impl FnMut(usize, &ScriptValue, &mut dyn Host, Option<&Tracer>) -> CallResult {
        let (mut limits, compiled_graph) = (self.source.limits, self.compiled_graph.as_deref());
        if self.source.budget_grows {
            limits.budget += Self::BUDGET_PER_AGENT * agents as u64;
        }
        let mut run = self.compiled.0.runner(limits);
        let add_location = move |call_error: CallError| CallError {
            error: self.source.add_location(call_error.error, compiled_graph),
            ..call_error
        };
        move |function, argument, host, tracer| {
            let Some((tracer, compiled_graph)) = tracer.zip(compiled_graph) else {
                return run(function, argument, host).map_err(add_location);
            };
            let mut recorder = Recorder { host, answers: Vec::new() };
            let done = run(function, argument, &mut recorder).map_err(add_location);
            let (answers, call_error) = (recorder.answers, done.as_ref().err());
            tracer.write(|log| {
                compiled_graph
                    .replay(RecordedCall { function, argument, limits, answers, call_error }, log)
            });
            done
        }
    }

    pub(crate) fn release_scratch(&self) {
        self.compiled.0.release_scratch();
    }
}

impl Source {
    fn new(name: String, file: Option<Arc<Path>>, text: Arc<str>) -> Self {
        let is_graph = name.to_ascii_lowercase().ends_with(".graph");
        Self { name, file, text, limits: Script::LIMITS, budget_grows: true, is_graph }
    }

    /// Gives an error this file. For a visual script, the line in the generated Luau becomes a line
    /// of the graph's file.
    fn add_location(&self, error: Error, compiled_graph: Option<&CompiledGraph>) -> Error {
        let error =
            error.map_line(|line| compiled_graph.map_or(line, |graph| graph.source_line(line)));
        error.in_file(self.file.as_deref().unwrap_or(Path::new(&self.name)))
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Script").field("name", &self.name()).finish_non_exhaustive()
    }
}
