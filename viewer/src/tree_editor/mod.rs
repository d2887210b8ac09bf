//! The node editor for behaviour trees, and their debugger.
//!
//! The document's text is the only state of a tree. It is parsed into a [`TreeFile`], whose edits
//! replace only the bytes concerned.

mod acting;
mod bars;
mod boxes;
mod canvas;
mod catalogue;
mod check;
mod commands;
mod debugger;
mod edits;
mod file;
mod identity;
mod layout;
mod look;
mod outline;
mod panel;
mod splices;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use egui::{CentralPanel, Frame, Popup, ScrollArea, Ui};
use throng::{AgentId, Behaviour, CrowdId, Simulation};

use self::acting::Pick;
use self::canvas::{Aim, Canvas, Picture};
use self::catalogue::{Catalogue, Role};
use self::check::{CheckResult, Problem};
use self::commands::{Action, Command};
use self::debugger::{Debugger, with_plain_line_ends};
pub use self::edits::Head;
pub use self::file::{Element, NodeId, TreeFile};
use self::identity::Source;
pub use self::outline::TreeOutline;
use self::panel::Panel;
pub use self::splices::{Fragment, Spot};
use crate::editing::{Document, Editor, Picked, Picker};

/// Seconds between two checks of a text that has not changed, since other files, scripts and crowds
/// may have.
const RECHECK: f64 = 2.0;
/// A file with more elements than this takes longer to check, and is checked less often in
/// proportion.
const QUICK_TO_CHECK: f64 = 250.0;

/// The edited file, or one that goes with it.
#[derive(Default)]
struct Sheet {
    path: Option<PathBuf>,
    file: TreeFile,
}

impl Sheet {
    fn name(&self) -> String {
        self.path.as_deref().and_then(Path::file_name).unwrap_or_default().display().to_string()
    }
}

/// A file of behaviour trees as boxes and wires.
pub struct TreeEditor {
    document: Document,
    crowd: Option<CrowdId>,
    debugger: Rc<RefCell<Debugger>>,
    /// Names a document that has neither a file nor a crowd.
    draft: NodeId,
    source: Option<Source>,
    /// The revision that was last checked, and the window's time then.
    checked: Option<(u64, f64)>,
    /// First the document as it last parsed, and then the other files of its behaviour, which are read-only.
    sheets: Vec<Sheet>,
    syntax_error: Option<String>,
    catalogue: Catalogue,
    problems: Vec<Problem>,
    main: Option<String>,
    is_used: bool,
    /// The tree on the canvas.
    shown: Option<NodeId>,
    /// The calls that the user opened to reach that tree.
    trail: Vec<NodeId>,
    selected: Option<NodeId>,
    folded: HashSet<NodeId>,
    /// The trees that have been shown. Only a tree's first showing folds it automatically.
    visited: HashSet<NodeId>,
    canvas: Canvas,
    panel: Panel,
    picker: Option<Picker<Pick>>,
    copied: Option<String>,
    /// Why the last command was refused.
    notice: Option<String>,
    shows_text: bool,
    /// Whether the last click was in the editor, which then gets the keys.
    is_active: bool,
}

impl TreeEditor {
    /// Opens a document. For a document without a file, `crowd` is the crowd whose tree it is.
    pub fn new(document: Document, crowd: Option<CrowdId>) -> Self {
        Self {
            document,
            crowd,
            debugger: Rc::default(),
            draft: NodeId::fresh(),
            source: None,
            checked: None,
            sheets: vec![Sheet::default()],
            syntax_error: None,
            catalogue: Catalogue::default(),
            problems: Vec::new(),
            main: None,
            is_used: false,
            shown: None,
            trail: Vec::new(),
            selected: None,
            folded: HashSet::new(),
            visited: HashSet::new(),
            canvas: Canvas::default(),
            panel: Panel::default(),
            picker: None,
            copied: None,
            notice: None,
            shows_text: false,
            is_active: false,
        }
    }

    /// Makes a new editor share its breakpoints with an outline, and with all other editors that
    /// do. At a breakpoint they all return the same description.
    pub fn sharing(self, outline: &TreeOutline) -> Self {
        Self { debugger: Rc::clone(&outline.debugger), ..self }
    }

    fn file(&self) -> &TreeFile {
        &self.sheets[0].file
    }

    /// The sheet that has a node, and its index there.
    fn locate(&self, node: NodeId) -> Option<(usize, usize)> {
        self.sheets
            .iter()
            .enumerate()
            .find_map(|(number, sheet)| Some((number, sheet.file.find(node)?)))
    }

    fn tree_named(&self, name: &str) -> Option<NodeId> {
        self.sheets
            .iter()
            .find_map(|Sheet { file, .. }| Some(file.elements[file.tree_named(name)?].id))
    }

    /// The tree that a node runs, if it does.
    fn callee(&self, node: &Element) -> Option<NodeId> {
        let is_call = self.catalogue.of(node).is_some_and(|known| known.role == Role::Call);
        self.tree_named(node.node_type()).filter(|_| is_call)
    }

    /// The tree that a node is in, or is.
    fn tree_of(&self, node: NodeId) -> Option<NodeId> {
        let (sheet, index) = self.locate(node)?;
        let file = &self.sheets[sheet].file;
        file.lineage(index)
            .map(|index| &file.elements[index])
            .find(|above| above.is_tree())
            .map(|tree| tree.id)
    }

    fn show(&mut self, tree: Option<NodeId>) {
        if std::mem::replace(&mut self.shown, tree) == tree {
            return;
        }
        self.canvas.aim(Aim::Start);
        if let Some((sheet, index)) =
            tree.filter(|&tree| self.visited.insert(tree)).and_then(|tree| self.locate(tree))
        {
            self.folded.extend(layout::first_folds(&self.sheets[sheet].file, index));
        }
    }

    /// Selects a node and brings it into view.
    fn go_to(&mut self, node: NodeId) {
        let Some((sheet, index)) = self.locate(node) else { return };
        let Some(tree) = self.tree_of(node) else { return };
        self.show(Some(tree));
        let file = &self.sheets[sheet].file;
        for above in file.lineage(index).skip(1) {
            self.folded.remove(&file.elements[above].id);
        }

        self.selected = Some(node);
        self.canvas.aim(Aim::Reveal(node));
    }

    /// Parses and checks the document's text, if it has changed or a check is due. `now` is in
    /// seconds.
    fn refresh(&mut self, simulation: &Simulation, now: f64) {
        let revision = self.document.revision();
        let pause = RECHECK * (self.file().elements.len() as f64 / QUICK_TO_CHECK).max(1.0);
        if self.checked.is_some_and(|(checked, then)| checked == revision && now < then + pause) {
            return;
        }
        self.checked = Some((revision, now));
        // A crowd that was given a text keeps running that text after the document is saved to a
        // file.
        let has_text = |&crowd: &CrowdId| {
            simulation
                .behaviour(crowd)
                .is_ok_and(|known| known.is_none_or(|known| known.files().next().is_none()))
        };
        let path = self.document.path().map(Path::to_owned);
        let owner = self.crowd.filter(|crowd| path.is_none() || has_text(crowd));
        let source = owner.map(Source::Crowd).or(path.as_deref().map(Source::file));
        self.parse(source.unwrap_or(Source::Draft(self.draft)));
        self.sheets[0].path = path;
        if self.syntax_error.is_some() {
            self.shows_text = true;
            return;
        }
        let result = CheckResult::on(self.document.text(), self.document.path(), owner, simulation);
        result.behaviour.iter().for_each(|behaviour| self.read_other_files(behaviour));
        let files: Vec<_> =
            self.sheets.iter().map(|sheet| (sheet.path.as_deref(), &sheet.file)).collect();
        (self.problems, self.is_used) = (result.problems(&files), result.is_used);
        self.catalogue = Catalogue::new(
            &simulation.full_palette(),
            &Vec::from_iter(files.iter().map(|(_, file)| *file)),
        );
        let main = result.behaviour.as_ref().and_then(Behaviour::main).or(self.file().main());
        self.main = main.map(str::to_owned).or(self.main.take());
        self.keep_showing();
    }

    fn parse(&mut self, source: Source) {
        let identities = &mut self.debugger.borrow_mut().identities;
        let own = &mut self.sheets[0].file;
        if self.source.as_ref().is_some_and(|old| *old != source) && !own.elements.is_empty() {
            identities.record(&source, own);
        }
        self.syntax_error = None;
        if own.text() != self.document.text() || own.elements.is_empty() {
            match TreeFile::parse(self.document.text()) {
                Ok(mut file) => {
                    identities.recognise(&source, &mut file);
                    identities.record(&source, &file);
                    *own = file;
                }
                Err(error) => self.syntax_error = Some(error.to_string()),
            }
        }
        self.source = Some(source);
    }

    fn read_other_files(&mut self, behaviour: &Behaviour) {
        let (own, identities) =
            (self.document.path().map(Source::file), &mut self.debugger.borrow_mut().identities);
        let others = behaviour.sources().filter_map(|(path, text)| {
            let source = Some(Source::file(path?)).filter(|source| Some(source) != own.as_ref())?;
            let mut file = TreeFile::parse(&with_plain_line_ends(text)).ok()?;
            identities.recognise(&source, &mut file);
            Some(Sheet { path: path.map(Path::to_owned), file })
        });
        self.sheets.splice(1.., others);
    }

    /// Makes sure that what is shown and selected is still there.
    fn keep_showing(&mut self) {
        let (file, main) = (self.file(), self.main.as_deref());
        let first = main.and_then(|main| file.tree_named(main)).or(file.trees().next());
        let shown = self
            .shown
            .filter(|&tree| self.tree_of(tree) == Some(tree))
            .or(first.map(|tree| file.elements[tree].id));
        self.selected =
            self.selected.filter(|&node| shown.is_some() && self.tree_of(node) == shown);
        self.show(shown);
    }

    /// Handles the picker if it is open, and otherwise the keys.
    fn take_input(&mut self, ui: &Ui, actions: &mut Vec<Action>) {
        if let Some(picker) = &mut self.picker {
            match picker.show(ui.ctx()) {
                Picked::Waiting => return,
                Picked::Nothing => {}
                Picked::One(pick) => {
                    self.notice = self.take_pick(pick).err().map(|error| format!("{error:#}"))
                }
            }
            self.picker = None;
            return ui.ctx().request_repaint();
        }
        let is_menu_open = Popup::is_any_open(ui.ctx());
        // A quick click is over within one frame, so the button's state would miss it.
        let press =
            ui.input(|input| input.pointer.interact_pos().filter(|_| input.pointer.any_pressed()));
        if let Some(press) = press.filter(|_| !is_menu_open) {
            self.is_active = ui.max_rect().contains(press);
        }
        if self.is_active
            && !self.shows_text
            && !is_menu_open
            && !ui.ctx().egui_wants_keyboard_input()
        {
            ui.input_mut(|input| commands::take_keys(input, actions));
        }
    }

    fn draw(&mut self, ui: &mut Ui, is_watching: bool, actions: &mut Vec<Action>) {
        let allowed: Vec<_> = Command::all().filter(|&command| self.allows(command)).collect();
        let lights = if is_watching { self.debugger.borrow().lights() } else { HashMap::new() };
        let mut nodes = self.sheets.iter().flat_map(|sheet| &sheet.file.elements);
        let is_lit = nodes.any(|node| lights.contains_key(&node.id));
        egui::Panel::top(ui.id().with("tools")).show(ui, |ui| self.tools(ui, &allowed, actions));
        egui::Panel::bottom(ui.id().with("status")).show(ui, |ui| self.status(ui, is_lit, actions));
        if self.shows_text {
            CentralPanel::default().show(ui, |ui| self.plain_text(ui));
            return;
        }
        let Some((sheet, tree)) = self.shown.and_then(|tree| self.locate(tree)) else {
            CentralPanel::default()
                .show(ui, |ui| ui.label("This file has no tree. Add one with New tree."));
            return;
        };
        let picture = Picture {
            file: &self.sheets[sheet].file,
            tree,
            catalogue: &self.catalogue,
            folded: &self.folded,
            selected: self.selected,
            allowed: &allowed,
            lights: &lights,
            breakpoints: &self.debugger.borrow().breakpoints,
            problems: &self.problems,
            is_editable: sheet == 0,
        };
        egui::Panel::right(ui.id().with("node")).default_size(240.0).min_size(180.0).show(
            ui,
            |ui| {
                let area = ScrollArea::vertical().auto_shrink(false);
                area.show(ui, |ui| self.panel.show(ui, &picture, self.main.as_deref(), actions));
            },
        );
        CentralPanel::default()
            .frame(Frame::NONE)
            .show(ui, |ui| self.canvas.show(ui, &picture, actions));
    }
}

impl Editor for TreeEditor {
    fn document(&self) -> &Document {
        &self.document
    }

    fn document_mut(&mut self) -> &mut Document {
        &mut self.document
    }

    fn ui(&mut self, ui: &mut Ui, simulation: &mut Simulation, agent: Option<AgentId>) {
        let (now, mut actions) = (ui.input(|input| input.time), Vec::new());
        agent.into_iter().for_each(|agent| self.debugger.borrow_mut().observe(simulation, agent));
        self.refresh(simulation, now);
        if self.syntax_error.is_some() {
            self.picker = None;
        }
        self.take_input(ui, &mut actions);
        self.refresh(simulation, now);
        ui.push_id(self.draft, |ui| self.draw(ui, agent.is_some(), &mut actions));
        if !actions.is_empty() {
            self.notice = None;
            ui.ctx().request_repaint();
        }
        for action in actions {
            if let Err(error) = self.act(action, ui.ctx()) {
                self.notice = Some(format!("{error:#}"));
            }
        }
    }

    fn after_step(
        &mut self,
        simulation: &mut Simulation,
        agent: Option<AgentId>,
    ) -> Option<String> {
        let (node, sentence) = self.debugger.borrow_mut().hit(simulation, agent?)?;
        self.go_to(node);
        Some(sentence)
    }
}
