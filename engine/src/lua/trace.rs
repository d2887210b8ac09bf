//! What the nodes of a visual script have done.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use super::{Call, Datum, Fault, Host, Limits};
use crate::{AgentId, Error, Result};

/// Of so many runs of nodes all are kept, and after them only each node's first.
const KEPT_RUNS: usize = 20_000;
/// After so many nothing more is looked at.
const MAX_RUNS: usize = 500_000;

/// What [`Simulation::finish_script_trace`](crate::Simulation::finish_script_trace) gives.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[doc(hidden)]
pub struct ScriptTrace {
    /// In the order in which they began. A loop has one for each turn, and a call another when it returns.
    pub runs: Vec<NodeRun>,
    /// Whether some are missing, because there were too many.
    pub is_cut_short: bool,
}

/// One time that a node of a visual script ran.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(hidden)]
pub struct NodeRun {
    /// Its id in the file.
    pub node: String,
    /// The call of a handler, leaf or function that it was part of. Calls are numbered as they begin.
    pub call: usize,
    /// Each pin's name and value. The values are for people to read, and their form may change.
    pub inputs: Vec<(String, String)>,
    /// Likewise; none if it failed.
    pub outputs: Vec<(String, String)>,
    /// What ended the call here, if anything did.
    pub error: Option<Error>,
}

/// A trace that is being taken.
pub(crate) struct Tracer {
    /// The one whose leaves are traced. So only one thread at a time comes to the log, and its order is fixed.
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
    /// The places of the nodes that have run.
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

/// All that it takes to run a call again.
pub(super) struct Finished<'a> {
    pub(super) function: usize,
    pub(super) argument: &'a Datum,
    pub(super) limits: Limits,
    pub(super) answers: Vec<Result<Datum>>,
    pub(super) fault: Option<&'a Fault>,
}

/// Keeps what a host answers.
pub(super) struct Recorder<'a> {
    pub(super) host: &'a mut dyn Host,
    pub(super) answers: Vec<Result<Datum>>,
}

impl Recorder<'_> {
    fn keep(&mut self, answer: Result<Datum>) -> Result<Datum> {
        self.answers.push(answer.clone());
        answer
    }
}

impl Host for Recorder<'_> {
    fn function(&mut self, call: &mut Call) -> Result<Datum> {
        let answer = self.host.function(call);
        self.keep(answer)
    }

    fn method(&mut self, call: &mut Call) -> Result<Datum> {
        let answer = self.host.method(call);
        self.keep(answer)
    }
}
