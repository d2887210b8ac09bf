//! The side panel: the selected node's name, ports, conditions and other attributes.

use egui::{Align, CollapsingHeader, Id, Key, Layout, RichText, TextEdit, Ui};

use super::canvas::Picture;
use super::catalogue::{NodeType, Role};
use super::commands::{self, Action, Command};
use super::file::{Element, NodeId};
use super::look::Caption;

const GUIDE: &str = "Click a node to edit it, and right-click it for all commands.\n\n\
    Drag a node onto another to move it.\n\n\
    Click a node's dot for a breakpoint.\n\n\
    Drag the background to pan, and scroll to zoom.";

/// The attribute and the help of each pre- and post-condition that any node may have.
const CONDITIONS: [(&str, &str); 8] = [
    ("_failureIf", "If this holds before it starts, it fails"),
    ("_successIf", "If this holds before it starts, it succeeds"),
    ("_skipIf", "If this holds before it starts, it is skipped"),
    ("_while", "Once this does not hold, it is halted and skipped"),
    ("_onSuccess", "Runs when it succeeds"),
    ("_onFailure", "Runs when it fails"),
    ("_post", "Runs when it has succeeded or failed"),
    ("_onHalted", "Runs when it is halted"),
];

/// What has been typed, but is not in the file yet.
#[derive(Default)]
pub(super) struct Panel {
    tree_name: Option<(NodeId, String)>,
    attribute_name: String,
}

/// The fields of one element.
struct Fields<'a> {
    element: &'a Element,
    actions: &'a mut Vec<Action>,
    /// The attributes whose fields have been drawn.
    shown: Vec<String>,
}

impl Panel {
    /// Shows the selected node, or else the tree. `main` is the tree that the engine starts from.
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        picture: &Picture<'_>,
        main: Option<&str>,
        actions: &mut Vec<Action>,
    ) {
        let index = picture.selected.and_then(|id| picture.file.find(id)).unwrap_or(picture.tree);
        let element = &picture.file.elements[index];
        let known = picture.catalogue.of(element).filter(|_| !element.is_tree());
        let title = if element.is_tree() { "Tree".to_owned() } else { Caption::of(element).title };
        ui.add_space(4.0);
        ui.label(RichText::new(title).size(16.0).strong());
        let kind = known.map(|known| format!("{}, ", known.role.name())).unwrap_or_default();
        ui.weak(format!("{kind}line {}", element.line));
        if let Some(help) = known.map(NodeType::help).filter(|help| !help.is_empty()) {
            ui.label(help);
        }

        if picture.allowed.contains(&Command::Open) {
            commands::buttons(ui, &[Command::Open], picture.allowed, actions);
        }
        ui.separator();
        ui.add_enabled_ui(picture.is_editable, |ui| {
            let mut fields = Fields { element, actions, shown: Vec::new() };
            if element.is_named_by_id() {
                fields.shown.push("ID".to_owned());
            }
            if element.is_tree() {
                self.tree(ui, element, main, fields.actions);
            } else {
                fields.of_node(ui, known);
            }
            self.others(ui, &mut fields);
        });
        ui.separator();
        // Problems and results come and go, so they are last, where they shift no field.
        for problem in picture.problems_of(element.id) {
            ui.colored_label(problem.colour(), problem.cause());
        }
        if let Some(light) = picture.lights.get(&element.id) {
            ui.colored_label(light.colour().to_opaque(), light.reason());
        }
        if element.is_tree() {
            ui.label(GUIDE);
        }
    }

    fn tree(&mut self, ui: &mut Ui, tree: &Element, main: Option<&str>, actions: &mut Vec<Action>) {
        let typed = self.tree_name.take().filter(|(of, _)| *of == tree.id);
        let mut name = typed.map_or_else(|| tree.node_type().to_owned(), |(_, name)| name);
        let label = ui.label("Name of the tree");
        let field =
            TextEdit::singleline(&mut name).id(Id::new(tree.id)).desired_width(f32::INFINITY);
        let field = ui
            .add(field)
            .labelled_by(label.id)
            .on_hover_text("Press Enter to rename it and its calls in this file");
        if field.has_focus() {
            self.tree_name = Some((tree.id, name));
        } else if field.lost_focus()
            && name != tree.node_type()
            && !ui.input(|input| input.key_pressed(Key::Escape))
        {
            actions.push(Action::RenameTree(tree.id, name));
        }
        ui.horizontal_wrapped(|ui| {
            if ui.button("Remove tree").clicked() {
                actions.push(Action::RemoveTree(tree.id));
            }
            if main == Some(tree.node_type()) {
                ui.label("This is the main tree.");
            } else if ui
                .button("Make main")
                .on_hover_text("Agents start from the main tree, unless the scene names another")
                .clicked()
            {
                actions.push(Action::MakeMain(tree.id));
            }
        });
    }

    fn others(&mut self, ui: &mut Ui, fields: &mut Fields<'_>) {
        let element = fields.element;
        let others: Vec<_> =
            element.attributes.iter().filter(|known| !fields.shown.contains(&known.name)).collect();
        ui.separator();
        ui.strong(if element.is_call() {
            "Keys of the subtree, and other attributes"
        } else {
            "Other attributes"
        });
        for attribute in others {
            fields.field(ui, &attribute.name, "", "", "");
        }
        ui.horizontal(|ui| {
            let label = ui.label("New");
            let field = TextEdit::singleline(&mut self.attribute_name)
                .id(Id::new((element.id, 0)))
                .hint_text("Type a name, then Enter");
            let field = ui.add(field.desired_width(f32::INFINITY)).labelled_by(label.id);
            if field.lost_focus()
                && ui.input(|input| input.key_pressed(Key::Enter))
                && !self.attribute_name.is_empty()
            {
                let name = std::mem::take(&mut self.attribute_name).trim().to_owned();
                fields.set(
                    &name,
                    Some(element.attribute(&name).unwrap_or_default().to_owned()),
                    None,
                );
            }
        });
    }
}

impl Fields<'_> {
    fn of_node(&mut self, ui: &mut Ui, known: Option<&NodeType>) {
        self.field(ui, "name", "", "", "");
        for port in known.iter().flat_map(|known| &known.ports) {
            let lack = if port.is_required { "required" } else { "optional" };
            let hint = port.default.as_deref().filter(|text| !text.is_empty()).unwrap_or(lack);
            self.field(ui, &port.name, &port.kind, hint, &port.help);
        }
        if known.is_some_and(|known| known.role == Role::Call) {
            self.field(
                ui,
                "_autoremap",
                "",
                "false",
                "With true, the subtree shares its caller's keys",
            );
        }
        let given =
            CONDITIONS.iter().filter(|(name, _)| self.element.attribute(name).is_some()).count();
        ui.separator();
        let header = CollapsingHeader::new("Pre- and post-conditions").id_salt(self.element.id);
        header.default_open(given > 0).show_unindented(ui, |ui| {
            CONDITIONS.iter().for_each(|(name, help)| self.field(ui, name, "", help, ""));
        });
        self.shown.extend(CONDITIONS.map(|(name, _)| name.to_owned()));
    }

    /// Draws an attribute's field. Emptying it leaves an empty attribute, so that the attribute
    /// keeps its position when the user types again.
    fn field(&mut self, ui: &mut Ui, name: &str, kind: &str, hint: &str, help: &str) {
        if self.shown.iter().any(|shown| shown == name) {
            return;
        }
        self.shown.push(name.to_owned());
        let (value, id) = (self.element.attribute(name), Id::new((self.element.id, name)));
        ui.add_space(3.0);
        let heading = ui.horizontal(|ui| {
            let label =
                ui.label(RichText::new(name).color(ui.visuals().widgets.inactive.text_color()));
            ui.weak(kind);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if value.is_some() {
                    let button = ui.small_button("×");
                    let words = format!("Remove {name}");
                    button.widget_info(|| {
                        egui::WidgetInfo::labeled(egui::WidgetType::Button, true, &words)
                    });
                    if button.on_hover_text(words).clicked() {
                        self.set(name, None, None);
                    }
                }
            });
            label.id
        });
        let mut text = value.unwrap_or_default().to_owned();
        // The field wraps, for the sake of long scripts, but Enter ends the typing.
        let field =
            TextEdit::multiline(&mut text).id(id).desired_rows(1).return_key(None).hint_text(hint);
        let field = ui.add(field.desired_width(f32::INFINITY)).labelled_by(heading.inner);
        if field.changed() {
            self.set(name, Some(text), Some(id));
        }
        if field.has_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
            field.surrender_focus();
        }
        if !help.is_empty() {
            ui.label(RichText::new(help).size(11.0));
        }
    }

    fn set(&mut self, name: &str, value: Option<String>, gesture: Option<Id>) {
        self.actions.push(Action::SetAttribute {
            node: self.element.id,
            name: name.to_owned(),
            value,
            gesture,
        });
    }
}
