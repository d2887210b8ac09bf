//! The open editors: opening, saving and closing them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use egui::{Button, Key, KeyboardShortcut, Modifiers, ViewportCommand};
use throng::{AgentId, Behaviour, CrowdId};

use super::question::{Answer, Question, Topic};
use super::{Document, Editor, is_same_file};
use crate::run::{Level, Run};
use crate::script_editor::{STARTER, ScriptEditor};
use crate::tree_editor::{TreeEditor, TreeOutline};

const NEW_TREE: &str = "<root BTCPP_format=\"4\">\n  <BehaviorTree ID=\"Main\">\n    <Sequence>\n      <Wander/>\n    </Sequence>\n  </BehaviorTree>\n</root>\n";

struct Tab {
    editor: Box<dyn Editor>,
    /// The crowd whose tree this is, if the tree came from no file.
    crowd: Option<CrowdId>,
}

#[derive(Default)]
pub(crate) struct Tabs {
    tabs: Vec<Tab>,
    /// The index of the tab that is shown; `None` while the world is shown.
    shown: Option<usize>,
    question: Option<Question>,
    /// The inspector's view of a tree, whose breakpoints all editors of trees share.
    pub(crate) outline: TreeOutline,
}

fn ends_in(file: &Path, ending: &str) -> bool {
    file.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

impl Tabs {
    pub(crate) fn is_editing(&self) -> bool {
        self.shown.is_some()
    }

    pub(crate) fn show_world(&mut self) {
        self.shown = None;
    }

    pub(crate) fn editors(&mut self) -> impl Iterator<Item = &mut Box<dyn Editor>> {
        self.tabs.iter_mut().map(|tab| &mut tab.editor)
    }

    /// Shows the first tab that `is_wanted`, or else a new one.
    fn show(
        &mut self,
        is_wanted: impl Fn(&Tab) -> bool,
        new: impl FnOnce(&TreeOutline) -> Result<Tab>,
    ) -> Result<()> {
        if !self.tabs.iter().any(&is_wanted) {
            self.tabs.push(new(&self.outline)?);
        }
        self.shown = self.tabs.iter().position(is_wanted);
        Ok(())
    }

    pub(crate) fn open_file(&mut self, file: &Path) -> Result<()> {
        let is_wanted =
            |tab: &Tab| tab.editor.document().path().is_some_and(|path| is_same_file(path, file));
        self.show(is_wanted, |outline| {
            let editor: Box<dyn Editor> = if ends_in(file, "xml") {
                Box::new(TreeEditor::new(Document::open(file)?, None).sharing(outline))
            } else if ends_in(file, "graph") {
                Box::new(ScriptEditor::new(Document::open(file)?))
            } else {
                bail!(
                    "{}: the editors take trees (.xml) and visual scripts (.graph)",
                    file.display()
                )
            };
            Ok(Tab { editor, crowd: None })
        })
    }

    /// Opens the first file of a crowd's tree, or the text that the tree was made from.
    pub(crate) fn open_tree(&mut self, run: &Run, crowd: CrowdId) -> Result<()> {
        let behaviour = run.simulation.behaviour(crowd)?.context("the crowd has no tree")?;
        match behaviour.sources().next().context("the text of this tree has not been kept")? {
            (Some(file), _) => self.open_file(file),
            (None, text) => {
                let document = Document::new(
                    &format!("{}.xml", behaviour.main().unwrap_or("tree").to_lowercase()),
                    text,
                );
                self.show(
                    |tab| tab.crowd == Some(crowd),
                    |outline| {
                        let editor =
                            Box::new(TreeEditor::new(document, Some(crowd)).sharing(outline));
                        Ok(Tab { editor, crowd: Some(crowd) })
                    },
                )
            }
        }
    }

    pub(crate) fn follow_files(&mut self, run: &mut Run) {
        for document in self.editors().map(|editor| editor.document_mut()) {
            if document.follow_file() {
                run.log(
                    Level::Warning,
                    format!(
                        "another program has changed {}; Undo brings your edits back",
                        document.name()
                    ),
                );
            }
        }
    }

    /// Draws the row of tabs, and the menu that opens more.
    pub(crate) fn row(&mut self, ui: &mut egui::Ui, run: &mut Run) {
        ui.selectable_value(&mut self.shown, None, "World");
        let mut closing = None;
        for (index, tab) in self.tabs.iter().enumerate() {
            let document = tab.editor.document();
            let mark = if document.is_edited() { " *" } else { "" };
            ui.separator();
            ui.selectable_value(&mut self.shown, Some(index), document.name() + mark);
            let close = ui.add(Button::new("×").frame(false)).on_hover_text("Close");
            closing = closing.or(close.clicked().then_some((index, document.is_edited())));
        }
        match closing {
            Some((index, true)) => {
                self.question = Some(Question::new(
                    Topic::Closing(Some(index)),
                    self.tabs[index].editor.document().name(),
                ))
            }
            Some((index, false)) => self.close(index),
            None => {}
        }
        ui.separator();
        ui.menu_button("Edit…", |ui| {
            let opened = self.menu(ui, run);
            run.ok_or_log(opened);
        });
    }

    fn menu(&mut self, ui: &mut egui::Ui, run: &Run) -> Result<()> {
        for (crowd, behaviour) in
            run.behaviours().into_iter().filter(|(_, behaviour)| behaviour.files().next().is_none())
        {
            if ui.button(format!("The tree {}", behaviour.main().unwrap_or_default())).clicked() {
                self.open_tree(run, crowd)?;
            }
        }
        for file in run.files().filter(|file| ends_in(file, "xml") || ends_in(file, "graph")) {
            let button = ui.button(file.file_name().unwrap_or_default().to_string_lossy());
            if button.on_hover_text(file.display().to_string()).clicked() {
                self.open_file(file)?;
            }
        }
        ui.separator();
        for (label, topic, name) in [
            ("Another file…", Topic::Open, ""),
            ("New tree…", Topic::NewTree, "tree.xml"),
            ("New visual script…", Topic::NewScript, "script.graph"),
        ] {
            if ui.button(label).clicked() {
                self.ask_name(run, topic, name);
            }
        }
        Ok(())
    }

    fn ask_name(&mut self, run: &Run, topic: Topic, name: &str) {
        let folder = run.opened.scene().and_then(|scene| scene.files().next()?.parent());
        self.question = Some(Question::new(
            topic,
            folder.unwrap_or(Path::new("")).join(name).display().to_string(),
        ));
    }

    fn close(&mut self, index: usize) {
        self.tabs.remove(index);
        self.shown = self
            .shown
            .filter(|&shown| shown != index)
            .map(|shown| shown - usize::from(shown > index));
    }

    /// Draws the editor that is shown, under its bar.
    pub(crate) fn editor(&mut self, ui: &mut egui::Ui, run: &mut Run, agent: Option<AgentId>) {
        let Some(index) = self.shown else { return };
        ui.horizontal(|ui| self.bar(ui, run, index));
        ui.separator();
        ui.push_id(index, |ui| self.tabs[index].editor.ui(ui, &mut run.simulation, agent));
    }

    fn bar(&mut self, ui: &mut egui::Ui, run: &mut Run, index: usize) {
        let command = |ui: &mut egui::Ui, name: &str, key: Key, is_enabled: bool| {
            let keys = KeyboardShortcut::new(Modifiers::COMMAND, key);
            let is_typed = ui.input_mut(|input| input.consume_shortcut(&keys));
            let button = ui
                .add_enabled(is_enabled, Button::new(name))
                .on_hover_text(ui.format_shortcut(&keys));
            is_enabled && (button.clicked() || is_typed)
        };
        let Tab { editor, crowd } = &mut self.tabs[index];
        let (document, crowd) = (editor.document_mut(), *crowd);
        let (has_file, [can_undo, can_redo]) =
            (document.path().is_some(), document.can_undo_and_redo());
        if command(
            ui,
            if has_file { "Save" } else { "Apply" },
            Key::S,
            !has_file || document.is_edited(),
        ) {
            let saved = save(run, document, crowd);
            run.ok_or_log(saved);
        }
        let copies = !has_file && ui.button("Save as…").clicked();
        // Redo first, since Ctrl+Z matches with Shift too.
        let redoes =
            ui.input_mut(|input| input.consume_key(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z));
        if command(ui, "Undo", Key::Z, can_undo) {
            document.undo();
        }
        if command(ui, "Redo", Key::Y, can_redo) || redoes {
            document.redo();
        }
        ui.weak(match document.path() {
            Some(path) if run.files().any(|file| is_same_file(file, path)) => {
                path.display().to_string()
            }
            Some(path) => format!("{}, which this scene does not use", path.display()),
            None => "Built into the scene, so it has no file. Apply gives it to the running crowd."
                .to_owned(),
        });
        if copies {
            let name = document.name();
            self.ask_name(run, Topic::SaveAs, &name);
        }
    }

    /// Shows any open question, and keeps the window from closing while there are unsaved edits.
    pub(crate) fn ask(&mut self, context: &egui::Context, run: &mut Run) {
        let edited = |tabs: &[Tab]| -> Vec<_> {
            tabs.iter()
                .map(|tab| tab.editor.document())
                .filter(|document| document.is_edited())
                .map(Document::name)
                .collect()
        };
        if context.input(|input| input.viewport().close_requested())
            && !edited(&self.tabs).is_empty()
        {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            self.question =
                Some(Question::new(Topic::Closing(None), edited(&self.tabs).join(", ")));
        }
        let Some(mut question) = self.question.take() else { return };
        let done = match question.show(context) {
            None => return self.question = Some(question),
            Some(Answer::Cancel) => return,
            Some(answer) => self.carry_out(context, run, &question, answer),
        };
        question.fault = done.err().map(|error| format!("{error:#}"));
        self.question = question.fault.is_some().then_some(question);
    }

    fn carry_out(
        &mut self,
        context: &egui::Context,
        run: &mut Run,
        question: &Question,
        answer: Answer,
    ) -> Result<()> {
        let name = question.text.trim();
        let with_ending = |ending| {
            PathBuf::from(if ends_in(Path::new(name), ending) {
                name.to_owned()
            } else {
                format!("{name}.{ending}")
            })
        };
        match question.topic {
            Topic::Open => self.open_file(Path::new(name))?,
            Topic::NewScript => self.new_script(run, with_ending("graph"))?,
            Topic::NewTree => {
                Document::new("", NEW_TREE).save_as(&with_ending("xml"))?;
                self.open_file(&with_ending("xml"))?;
            }
            Topic::SaveAs => {
                let tab = self
                    .shown
                    .and_then(|index| self.tabs.get_mut(index))
                    .context("no editor is shown")?;
                tab.editor.document_mut().save_as(&with_ending("xml"))?;
                let saved = save(run, tab.editor.document_mut(), tab.crowd);
                run.ok_or_log(saved);
            }
            Topic::Closing(index) => {
                let tabs = index.map_or(0..self.tabs.len(), |index| index..index + 1);
                for Tab { editor, .. } in
                    self.tabs[tabs].iter_mut().filter(|_| answer == Answer::Yes)
                {
                    let document = editor.document_mut();
                    if document.is_edited() {
                        document
                            .save()
                            .with_context(|| format!("cannot save {}", document.name()))?;
                    }
                }
                match index {
                    Some(index) => self.close(index),
                    None => {
                        *self = Self::default();
                        context.send_viewport_cmd(ViewportCommand::Close);
                    }
                }
            }
        }
        Ok(())
    }

    fn new_script(&mut self, run: &mut Run, file: PathBuf) -> Result<()> {
        Document::new("", STARTER).save_as(&file)?;
        run.add_script(file.clone()).inspect_err(|_| _ = std::fs::remove_file(&file))?;
        run.log(
            Level::Note,
            format!(
                "started anew with {}; for other runs, add it to `scripts` in the scene",
                file.display()
            ),
        );
        self.open_file(&file)
    }
}

/// Saves the document if it has a file, and has the simulation reload it.
fn save(run: &mut Run, document: &mut Document, crowd: Option<CrowdId>) -> Result<()> {
    if document.path().is_some() {
        document.save()?;
    }
    let Some(crowd) = crowd else {
        run.reload_trees_and_scripts();
        return Ok(());
    };
    run.apply(
        crowd,
        document.path().map_or_else(|| Behaviour::from_xml(document.text()), Behaviour::load)?,
    )?;
    run.log(Level::Note, format!("crowd {} has its new tree", crowd.index()));
    Ok(())
}
