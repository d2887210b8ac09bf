//! Traces of visual scripts: which nodes ran, and with what values.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use super::{CallError, Host, HostCall, Limits, ScriptValue};
use crate::{AgentId, Error, Result};

/// A trace keeps this many runs of nodes. After that it keeps only each node's first run.
const KEPT_RUNS: usize = 20_000;
/// Tracing stops after this many runs of nodes.
const MAX_RUNS: usize = 500_000;

/// What [`Simulation::finish_script_trace`](crate::Simulation::finish_script_trace) gives.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[doc(hidden)]
pub struct ScriptTrace {
    /// The runs, in the order in which they began. A loop has a run for each iteration, and a call
    /// has a second run when it returns.
    pub runs: Vec<NodeRun>,
    /// Whether runs are missing, because there were too many.
    pub is_cut_short: bool,
}

/// One time that a node of a visual script ran.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(hidden)]
pub struct NodeRun {
    /// The node's id in the file.
    pub node: String,
    /// The call of a handler, leaf or function that the run was part of. Calls are numbered as they
    /// begin.
    pub call: usize,
    /// Each input pin's name and value. The values are for people to read, and their form may
    /// change.
    pub inputs: Vec<(String, String)>,
    /// Each output pin's name and value; empty if the node failed.
    pub outputs: Vec<(String, String)>,
    /// The error that ended the call at this node, if any.
    pub error: Option<Error>,
}

/// A trace that is being taken.
pub(crate) struct Tracer {
    /// The agent whose leaves are traced. With one agent, only one thread at a time writes the log,
    /// so the log's order is fixed.
    pub(super) agent: Option<AgentId>,
    log: Mutex<Log>,
}

impl Tracer {
    pub(crate) fn new(agent: Option<AgentId>) -> Self {
        Self { agent, log: Mutex::default() }
    }

    pub(super) fn write(&self, write: impl FnOnce(&mut Log)) {
        write(&mut self.log.lock().unwrap_or_else(PoisonError::into_inner));
    }

    pub(crate) fn finish(&self) -> ScriptTrace {
        std::mem::take(&mut self.log.lock().unwrap_or_else(PoisonError::into_inner).trace)
    }
}

#[derive(Default)]
pub(super) struct Log {
    trace: ScriptTrace,
    /// The indices of the nodes that have run.
    seen: BTreeSet<usize>,
    runs: usize,
    calls: usize,
    is_latest_kept: bool,
}

impl Log {
    pub(super) fn is_full(&self) -> bool {
        self.runs >= MAX_RUNS
    }

    pub(super) fn cut_short(&mut self) {
        (self.trace.is_cut_short, self.is_latest_kept) = (true, false);
    }

    pub(super) fn new_call(&mut self) -> usize {
        self.calls += 1;
        self.calls - 1
    }

    pub(super) fn add(&mut self, node: usize, run: impl FnOnce() -> NodeRun) {
        self.runs += 1;
        self.is_latest_kept = self.seen.insert(node) || self.runs <= KEPT_RUNS;
        if self.is_latest_kept { self.trace.runs.push(run()) } else { self.cut_short() }
    }

    /// The run that began last, unless it was left out.
    pub(super) fn latest(&mut self) -> Option<&mut NodeRun> {
        self.trace.runs.last_mut().filter(|_| self.is_latest_kept)
    }

    pub(super) fn fail(&mut self, error: &Error) {
        self.latest().into_iter().for_each(|run| run.error = Some(error.clone()));
    }
}

/// A finished call, with the engine's answers that are needed to replay it.
pub(super) struct RecordedCall<'a> {
    pub(super) function: usize,
    pub(super) argument: &'a ScriptValue,
    pub(super) limits: Limits,
    pub(super) answers: Vec<Result<ScriptValue>>,
    pub(super) call_error: Option<&'a CallError>,
}

/// Passes calls on to a host, and records its answers.
pub(super) struct Recorder<'a> {
    pub(super) host: &'a mut dyn Host,
    pub(super) answers: Vec<Result<ScriptValue>>,
}

impl Recorder<'_> {
    fn keep(&mut self, answer: Result<ScriptValue>) -> Result<ScriptValue> {
        self.answers.push(answer.clone());
        answer
    }
}

impl Host for Recorder<'_> {
    fn function(&mut self, call: &mut HostCall) -> Result<ScriptValue> {
        let answer = self.host.function(call);
        self.keep(answer)
    }

    fn method(&mut self, call: &mut HostCall) -> Result<ScriptValue> {
        let answer = self.host.method(call);
        self.keep(answer)
    }
}
