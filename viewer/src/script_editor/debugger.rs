//! Breakpoints, and stepping through the nodes that ran in the last step of the simulation.

use std::collections::{BTreeMap, BTreeSet};

use egui::{Button, Key, Modifiers, Slider, Ui};
use throng::{AgentId, Event, NodeRun, Script, ScriptTrace, Simulation};
use throng_graphs::{Graph, Role};

use super::sheet::Sheet;

#[derive(Default)]
pub(super) struct Debugger {
    breakpoints: BTreeSet<String>,
    /// Whether to trace even without breakpoints.
    shows_values: bool,
    trace: ScriptTrace,
    /// The steps that the simulation had taken when the trace ended.
    tick: u64,
    /// The index in the trace of the run that is lit.
    cursor: Option<usize>,
    /// For each node, the index of the run whose values it shows.
    shown: BTreeMap<String, usize>,
    failure: Option<Failure>,
}

/// The last error of the running script.
struct Failure {
    error: throng::Error,
    node: Option<String>,
    /// The text of the script that failed. The error is shown until that text changes.
    text: String,
}

impl Debugger {
    pub(super) fn wants_trace(&self) -> bool {
        self.shows_values || !self.breakpoints.is_empty()
    }

    pub(super) fn has_breakpoint(&self, node: &str) -> bool {
        self.breakpoints.contains(node)
    }

    pub(super) fn toggle_breakpoint(&mut self, node: &str) {
        if !self.breakpoints.remove(node) {
            self.breakpoints.insert(node.to_owned());
        }
    }

    /// Drops the breakpoints of nodes that are gone, which nobody could see or remove.
    pub(super) fn follow(&mut self, sheet: &Sheet) {
        self.breakpoints.retain(|node| !sheet.is_readable || sheet.faces.contains_key(node));
    }

    /// Takes the step's trace and errors. Returns the first node with a breakpoint that ran.
    pub(super) fn after_step(
        &mut self,
        simulation: &mut Simulation,
        script: &Script,
    ) -> Option<String> {
        // There is no trace unless one was started before the step.
        self.trace = simulation.finish_script_trace(script.name()).unwrap_or_default();
        self.tick = simulation.tick();
        self.note_failure(simulation.events(), script);
        self.move_to(self.next_breakpoint(0))
    }

    fn note_failure(&mut self, events: &[Event], script: &Script) {
        let file = script.file().unwrap_or(script.name().as_ref());
        let latest = events.iter().rev().find_map(|event| match event {
            Event::ScriptFailed { error, .. } if error.file() == Some(file) => Some(error),
            _ => None,
        });
        if let Some(error) =
            latest.filter(|&error| self.failure.as_ref().is_none_or(|known| known.error != *error))
        {
            let graph = script.text().parse::<Graph>().unwrap_or_default();
            let node = error.line().and_then(|line| graph.node_on_line(line)).map(str::to_owned);
            self.failure =
                Some(Failure { error: error.clone(), node, text: script.text().to_owned() });
        }
    }

    /// Drops a trace of another step, and an error of another version of the script.
    pub(super) fn forget_stale(&mut self, tick: u64, running: Option<&Script>) {
        self.failure.take_if(|failure| {
            tick < self.tick || running.is_none_or(|script| script.text() != failure.text)
        });
        if tick != self.tick {
            (self.trace, self.tick) = (ScriptTrace::default(), tick);
            self.move_to(None);
        }
    }

    fn next_breakpoint(&self, from: usize) -> Option<usize> {
        (from..self.trace.runs.len())
            .find(|&index| self.has_breakpoint(&self.trace.runs[index].node))
    }

    /// Moves the cursor, and returns the node that is lit now.
    fn move_to(&mut self, cursor: Option<usize>) -> Option<String> {
        let runs = &self.trace.runs;
        // Only values of the same call belong together, since a function may be running several times over.
        let is_shown = |&index: &usize| {
            cursor.is_none_or(|cursor| index <= cursor && runs[index].call == runs[cursor].call)
        };
        let latest: BTreeMap<&String, usize> =
            (0..runs.len()).filter(is_shown).map(|index| (&runs[index].node, index)).collect();
        self.shown = latest.into_iter().map(|(node, index)| (node.clone(), index)).collect();
        self.cursor = cursor;
        self.lit().map(str::to_owned)
    }

    pub(super) fn lit(&self) -> Option<&str> {
        Some(&self.trace.runs[self.cursor?].node)
    }

    /// The run whose values a node shows.
    pub(super) fn run_of(&self, node: &str) -> Option<&NodeRun> {
        Some(&self.trace.runs[*self.shown.get(node)?])
    }

    /// The error that the node raised as it ran, if any.
    pub(super) fn error_of(&self, node: &str) -> Option<String> {
        let last = self.failure.as_ref().filter(|failure| failure.node.as_deref() == Some(node));
        let error = self
            .run_of(node)
            .and_then(|run| run.error.as_ref())
            .or(last.map(|failure| &failure.error))?;
        let (text, location) =
            (error.to_string(), format!(":{}: ", error.line().unwrap_or_default()));
        Some(format!("Failed: {}", text.split_once(&location).map_or(&*text, |(_, cause)| cause)))
    }

    /// Draws the debugger's part of the toolbar. Returns the node that the cursor has moved to.
    pub(super) fn controls(&mut self, ui: &mut Ui) -> Option<String> {
        ui.checkbox(&mut self.shows_values, "Show values")
            .on_hover_text("Trace every step, also without breakpoints");
        let runs = &self.trace.runs;
        let next =
            Some(self.cursor.map_or(0, |cursor| cursor + 1)).filter(|&next| next < runs.len());
        let is_outside =
            |&index: &usize| self.cursor.is_none_or(|cursor| runs[index].call <= runs[cursor].call);
        let over = next.and_then(|next| (next..runs.len()).find(is_outside)).or(next);
        let back = self.cursor.unwrap_or(runs.len()).checked_sub(1);
        let breakpoint = next.and_then(|next| self.next_breakpoint(next));
        let mut target = None;
        for (label, help, key, index) in [
            ("Back", "To the node that ran before (F7)", Key::F7, back),
            ("Next", "To the node that ran next, also into a function (F11)", Key::F11, next),
            ("Over", "To the next node of this call (F10)", Key::F10, over),
            ("To breakpoint", "To the next one in this step (F8)", Key::F8, breakpoint),
        ] {
            let button = ui.add_enabled(index.is_some(), Button::new(label)).on_hover_text(help);
            let button = button.on_disabled_hover_text(
                "Click the ring in a node's heading to set a breakpoint, and run the scene",
            );
            if button.clicked() || ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)) {
                target = index;
            }
        }
        if let Some(mut index) = self.cursor {
            if ui.add(Slider::new(&mut index, 0..=runs.len() - 1).show_value(false)).changed() {
                target = Some(index);
            }
            ui.label(format!("Node {} of {} in step {}", index + 1, runs.len(), self.tick));
        }
        self.move_to(Some(target?))
    }

    /// Warnings for a user who waits for a breakpoint.
    pub(super) fn warnings(&self, sheet: &Sheet, agent: Option<AgentId>) -> Vec<String> {
        let mut warnings = Vec::from_iter(
            self.failure.as_ref().map(|failure| format!("Last error: {}", failure.error)),
        );
        if self.trace.is_cut_short {
            let warning =
                "This step's trace is cut short: too many nodes ran, so some are missing.";
            warnings.push(warning.to_owned());
        }
        let has_leaves = sheet.graph.signatures.keys().any(|(role, _)| *role == Role::Leaf);
        if self.wants_trace() && has_leaves && agent.is_none() {
            warnings.push(
                "Leaves are traced only for the agent that you inspect; pick one.".to_owned(),
            );
        }
        warnings
    }
}
