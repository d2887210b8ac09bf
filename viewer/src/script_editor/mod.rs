//! The editor of visual scripts. The document's text is the only state of a script, and every view
//! is derived from it.

mod canvas;
mod code;
mod debugger;
mod declarations;
mod edits;
mod literals;
mod nodes;
mod pins;
mod search;
mod sheet;

use egui::{CentralPanel, Color32, Frame, Id, Panel, Pos2, Rect, RichText, ScrollArea, Ui};
use throng::{AgentId, Script, Simulation};
use throng_graphs::IdSource;

use self::canvas::Canvas;
use self::debugger::Debugger;
use self::edits::Edits;
use self::sheet::Sheet;
use crate::editing::{Document, Editor};

/// The text of a new script.
pub const STARTER: &str = include_str!("starter.graph");

const WRONG: Color32 = Color32::from_rgb(255, 110, 100);

#[derive(Clone, Copy, PartialEq)]
enum View {
    Graph,
    Lua,
    Text,
}

/// An open `.graph` file.
pub struct ScriptEditor {
    document: Document,
    /// Keeps this editor's widgets apart from those of other editors.
    id: Id,
    sheet: Sheet,
    ids: IdSource,
    canvas: Canvas,
    debugger: Debugger,
    view: View,
    shows_declarations: bool,
    /// The line that the text view is to scroll to.
    wanted_line: Option<usize>,
    /// Why the last edit was refused.
    refusal: Option<String>,
    /// Presses of the pointer so far, each of which begins a new step to undo.
    presses: u64,
}

impl ScriptEditor {
    /// Opens a document. A text that does not parse opens too, to be mended as text.
    pub fn new(document: Document) -> Self {
        let (sheet, mut ids) = (Sheet::read(&document), IdSource::default());
        let id = Id::new(ids.fresh(&sheet.graph));
        Self {
            canvas: Canvas::new(id.with("canvas"), &sheet),
            view: View::Graph,
            document,
            id,
            sheet,
            ids,
            debugger: Debugger::default(),
            shows_declarations: true,
            wanted_line: None,
            refusal: None,
            presses: 0,
        }
    }

    /// Where in the window the node with this id was last drawn.
    pub fn node_rect(&self, node: &str) -> Option<Rect> {
        self.canvas.node_rect(node)
    }

    /// Where in the window one of a node's pins was last drawn.
    pub fn pin_position(&self, node: &str, pin: &str) -> Option<Pos2> {
        self.canvas.pin_position(node, pin)
    }

    /// The script of the simulation that was read from this document's file.
    fn running<'a>(&self, simulation: &'a Simulation) -> Option<&'a Script> {
        simulation.scripts().find(|script| match (script.file(), self.document.path()) {
            (Some(file), Some(own)) => {
                file == own
                    || file
                        .canonicalize()
                        .is_ok_and(|file| own.canonicalize().is_ok_and(|own| own == file))
            }
            (None, None) => script.name() == self.document.name(),
            _ => false,
        })
    }

    fn refresh(&mut self) {
        if self.sheet.revision != self.document.revision() {
            self.sheet = Sheet::read(&self.document);
            self.canvas.follow(&self.sheet);
            self.debugger.follow(&self.sheet);
        }
    }

    fn apply(&mut self, edits: Edits) {
        for (gesture, change) in edits.into_changes() {
            self.refresh();
            // Writing the graph would lose the text that could not be read.
            if !self.sheet.is_readable {
                return;
            }
            let mut graph = self.sheet.graph.clone();
            self.refusal = change(&mut graph, &mut self.ids).err();
            let text = graph.to_string();
            if self.refusal.is_none() && text != self.sheet.graph.to_string() {
                self.document.edit(text, gesture.map(|gesture| gesture.with(self.presses)));
                let new = graph.nodes.keys().filter(|id| !self.sheet.graph.nodes.contains_key(*id));
                self.canvas.select_any(new.cloned().collect());
            }
            self.refresh();
        }
    }

    fn toolbar(&mut self, ui: &mut Ui) {
        ui.horizontal_wrapped(|ui| {
            ui.add_enabled_ui(self.sheet.is_readable, |ui| {
                ui.selectable_value(&mut self.view, View::Graph, "Graph");
                ui.selectable_value(&mut self.view, View::Lua, "Lua")
                    .on_hover_text("What the graph compiles to");
            });
            ui.selectable_value(&mut self.view, View::Text, "Text")
                .on_hover_text("The file, as it is saved");
            if self.view != View::Graph {
                return;
            }
            ui.separator();
            ui.toggle_value(&mut self.shows_declarations, "Declarations")
                .on_hover_text("Variables, functions, leaves and messages");
            if ui.button("Fit").on_hover_text("Show all nodes").clicked() {
                self.canvas.fit();
            }
            ui.separator();
            if let Some(node) = self.debugger.controls(ui) {
                self.canvas.reveal(node);
            }
        });
    }

    fn status(&mut self, ui: &mut Ui, simulation: &Simulation, agent: Option<AgentId>) {
        let amber = ui.visuals().warn_fg_color;
        if let Some(refusal) = &self.refusal {
            ui.colored_label(amber, format!("Not done: {refusal}"));
        }
        ScrollArea::vertical().max_height(80.0).show(ui, |ui| {
            for problem in &self.sheet.problems {
                if ui.link(RichText::new(problem.to_string()).color(WRONG)).clicked() {
                    match problem.node.clone().filter(|_| self.view == View::Graph) {
                        Some(node) => self.canvas.select_any([node].into()),
                        None => (self.view, self.wanted_line) = (View::Text, Some(problem.line)),
                    }
                }
            }
        });
        for warning in self.debugger.warnings(&self.sheet, agent) {
            ui.colored_label(amber, warning);
        }
        ui.weak(match self.running(simulation) {
            None => "This script is not part of the scene, so it does not run.",
            Some(script) if !script.text().lines().eq(self.document.text().lines()) => {
                "The scene runs an earlier version, until this one is saved without problems."
            }
            Some(_) => {
                "Right-click, or drop a wire on empty ground, to add a node. Ctrl+wheel zooms."
            }
        });
    }
}

impl Editor for ScriptEditor {
    fn document(&self) -> &Document {
        &self.document
    }

    fn document_mut(&mut self) -> &mut Document {
        &mut self.document
    }

    fn ui(&mut self, ui: &mut Ui, simulation: &mut Simulation, agent: Option<AgentId>) {
        // The canvas cannot lose a pin while a wire is being drawn from it.
        if !self.canvas.is_wiring(ui) {
            self.refresh();
        }
        if ui.input(|input| input.pointer.any_pressed()) {
            self.presses += 1;
        }
        if !self.sheet.is_readable && self.view != View::Text {
            (self.view, self.wanted_line) =
                (View::Text, self.sheet.problems.first().map(|problem| problem.line));
        }
        // The default is too faint for hints that a new user must read.
        ui.visuals_mut().weak_text_color = Some(Color32::from_gray(135));
        self.debugger.forget_stale(simulation.tick(), self.running(simulation));
        let mut edits = Edits::default();
        Panel::top(self.id.with("toolbar")).show(ui, |ui| self.toolbar(ui));
        Panel::bottom(self.id.with("status")).show(ui, |ui| self.status(ui, simulation, agent));
        if self.view == View::Graph && self.shows_declarations {
            Panel::left(self.id.with("declarations")).default_size(230.0).show(ui, |ui| {
                let spot = self.canvas.free_spot();
                ScrollArea::vertical().show(ui, |ui| {
                    declarations::show(ui, &self.sheet.graph, simulation, spot, &mut edits)
                });
            });
        }
        CentralPanel::default().frame(Frame::NONE).show(ui, |ui| match self.view {
            View::Graph => self.canvas.show(ui, &self.sheet, &mut self.debugger, &mut edits),
            View::Lua => code::show_lua(ui, &self.sheet),
            View::Text => {
                if let Some(text) =
                    code::edit_text(ui, self.document.text(), &self.sheet, self.wanted_line.take())
                {
                    self.document.edit(text, Some(self.id.with(("text", self.presses))));
                }
            }
        });
        self.apply(edits);
    }

    fn before_step(&mut self, simulation: &mut Simulation, agent: Option<AgentId>) {
        if self.debugger.wants_trace()
            && let Some(name) = self.running(simulation).map(|script| script.name().to_owned())
            && let Err(error) = simulation.start_script_trace(&name, agent)
        {
            self.refusal = Some(error.to_string());
        }
    }

    fn after_step(&mut self, simulation: &mut Simulation, _: Option<AgentId>) -> Option<String> {
        let script = self.running(simulation)?.clone();
        let node = self.debugger.after_step(simulation, &script)?;
        let title = self.sheet.faces.get(&node).map_or(&node, |face| &face.title);
        let sentence = format!("{} came to the breakpoint on \"{title}\".", self.document.name());
        self.view = View::Graph;
        self.canvas.reveal(node);
        Some(sentence)
    }
}
