//! The tools above the graph, the problems below it, and the plain text that can take its place.

use egui::{Button, ComboBox, Label, RichText, ScrollArea, Sense, TextEdit, Ui};

use super::commands::{self, Action, Command};
use super::{TreeEditor, look};

impl TreeEditor {
    pub(super) fn tools(&mut self, ui: &mut Ui, allowed: &[Command], actions: &mut Vec<Action>) {
        ui.horizontal_wrapped(|ui| {
            let graph = ui.add_enabled(
                self.syntax_error.is_none(),
                Button::selectable(!self.shows_text, "Nodes"),
            );
            if graph.on_disabled_hover_text("Mend the XML first").clicked() {
                self.shows_text = false;
            }
            self.shows_text |= ui.selectable_label(self.shows_text, "XML").clicked();
            if self.shows_text {
                return;
            }
            ui.separator();
            self.tree_chooser(ui, actions);
            let mut button = |is_enabled, label: &str, help: &str, action| {
                if ui.add_enabled(is_enabled, Button::new(label)).on_hover_text(help).clicked() {
                    actions.push(action);
                }
            };
            button(true, "New tree", "Add a tree to this file", Action::AddTree);
            button(
                !self.trail.is_empty(),
                "Back",
                "Return to the call of this subtree. Key: Backspace",
                Action::Back,
            );
            button(true, "Fit", "Show the whole tree. Key: F", Action::Fit);
            button(true, "Find", "Search the nodes of all trees. Key: Ctrl+F", Action::Find);
            ui.separator();
            commands::buttons(
                ui,
                &[Command::AddChild, Command::AddSibling, Command::Delete],
                allowed,
                actions,
            );
            ui.menu_button("More", |ui| commands::menu(ui, allowed, actions));
        });
    }

    fn tree_chooser(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let mut trees = Vec::new();
        for (number, sheet) in self.sheets.iter().enumerate() {
            trees.extend(sheet.file.trees().map(|tree| &sheet.file.elements[tree]).map(|tree| {
                let name =
                    Some(tree.node_type()).filter(|name| !name.is_empty()).unwrap_or("Unnamed");
                let role =
                    if self.main.as_deref() == Some(tree.node_type()) { " (main)" } else { "" };
                let location =
                    if number == 0 { String::new() } else { format!(" in {}", sheet.name()) };
                (tree.id, format!("{name}{role}{location}"))
            }));
        }
        let shown = trees
            .iter()
            .find(|(id, _)| Some(*id) == self.shown)
            .map_or("No tree", |(_, label)| label);
        let chooser =
            ComboBox::from_id_salt("trees").selected_text(shown).height(400.0).show_ui(ui, |ui| {
                for (id, label) in &trees {
                    if ui.selectable_label(Some(*id) == self.shown, label).clicked() {
                        actions.push(Action::GoTo(*id));
                    }
                }
            });
        chooser.response.on_hover_text("The tree to show");
    }

    /// Draws the problems and the status line. `is_lit` says whether the inspected agent has
    /// results for this file's nodes.
    pub(super) fn status(&self, ui: &mut Ui, is_lit: bool, actions: &mut Vec<Action>) {
        ui.add_space(2.0);
        if let Some(notice) = &self.notice {
            ui.colored_label(look::ERROR, format!("Not done: {notice}"));
        }
        if let Some(error) = &self.syntax_error {
            ui.colored_label(look::ERROR, error);
            return;
        }
        ScrollArea::vertical()
            .max_height(72.0)
            .min_scrolled_height(72.0)
            .auto_shrink([false, true])
            .show(ui, |ui| {
                for problem in &self.problems {
                    let kind = if problem.is_error { "Error" } else { "Warning" };
                    let words =
                        RichText::new(format!("{kind}: {}", problem.text)).color(problem.colour());
                    let line = ui.add(Label::new(words).selectable(false).sense(Sense::click()));
                    if let Some(node) = problem.node
                        && line.on_hover_text("Click to show the node").clicked()
                    {
                        actions.push(Action::GoTo(node));
                    }
                }
            });
        ui.horizontal_wrapped(|ui| {
            if let Some((sheet @ 1.., _)) =
                self.shown.and_then(|tree| self.locate(tree)).filter(|_| !self.shows_text)
            {
                ui.strong(format!(
                    "Read-only: open {} to edit this tree.",
                    self.sheets[sheet].name()
                ));
            } else if self.problems.is_empty() {
                ui.label(if self.is_used {
                    "No problems."
                } else {
                    "No problems, but no crowd runs it, so its leaves and keys are not checked."
                });
            }
            let breakpoints = &mut self.debugger.borrow_mut().breakpoints;
            if !breakpoints.is_empty() && ui.small_button("Clear all breakpoints").clicked() {
                breakpoints.clear();
            }
            if is_lit {
                look::legend(ui);
            } else if self.is_used {
                ui.weak("Inspect an agent that runs it to see its nodes light up.");
            }
        });
    }

    pub(super) fn plain_text(&mut self, ui: &mut Ui) {
        let mut text = self.document.text().to_owned();
        let numbers: Vec<_> =
            (1..=text.split('\n').count()).map(|line| format!("{line:>4}")).collect();
        ScrollArea::both().auto_shrink(false).show(ui, |ui| {
            ui.horizontal_top(|ui| {
                ui.add(
                    Label::new(RichText::new(numbers.join("\n")).monospace().weak())
                        .selectable(false)
                        .extend(),
                );
                // Lines do not wrap, so that they stay beside their numbers.
                let mut unwrapped = |ui: &Ui, text: &dyn egui::TextBuffer, _: f32| {
                    let (font, colour) = (
                        egui::TextStyle::Monospace.resolve(ui.style()),
                        ui.visuals().widgets.inactive.text_color(),
                    );
                    ui.painter().layout_no_wrap(text.as_str().to_owned(), font, colour)
                };
                let field = TextEdit::multiline(&mut text)
                    .code_editor()
                    .margin(egui::Margin::symmetric(4, 0));
                let field = ui.add(field.desired_width(f32::INFINITY).layouter(&mut unwrapped));
                if field.changed() {
                    self.document.edit(text, Some(field.id));
                }
            });
        });
    }
}
