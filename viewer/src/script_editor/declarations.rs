//! The side panel: variables, functions, leaves and messages.

use egui::{CollapsingHeader, ComboBox, Frame, Key, RichText, TextEdit, Ui};
use throng::Simulation;
use throng_graphs::{Graph, Margin, Parameter, PinType, Role, Scope, Signature, Variable};

use super::edits::Edits;
use super::{literals, pins};

/// Draws the panel. New entry nodes go at `spot`.
pub(super) fn show(
    ui: &mut Ui,
    graph: &Graph,
    simulation: &Simulation,
    spot: [i32; 2],
    edits: &mut Edits,
) {
    CollapsingHeader::new("Variables").default_open(true).show_unindented(ui, |ui| {
        for (name, variable) in &graph.variables {
            card(ui, name, |ui| show_variable(ui, name, variable, edits));
        }
        if ui.button("Add variable").clicked() {
            let name = free_name("variable", |name| graph.variables.contains_key(name));
            let variable = Variable {
                scope: Scope::Scene,
                kind: PinType::Number,
                initial: None,
                margin: Margin::default(),
            };
            edits.change(None, |graph, _| _ = graph.variables.insert(name, variable));
        }
    });
    for (role, heading) in [
        (Role::Function, "Functions"),
        (Role::Leaf, "Leaves for trees"),
        (Role::Message, "Messages"),
    ] {
        ui.separator();
        CollapsingHeader::new(heading).default_open(true).show_unindented(ui, |ui| {
            for (key, signature) in graph.signatures.iter().filter(|(key, _)| key.0 == role) {
                card(ui, &key.1, |ui| show_signature(ui, key, signature, edits));
            }
            offer_signature(ui, graph, role, simulation, spot, edits);
        });
    }
}

fn card(ui: &mut Ui, name: &str, content: impl FnOnce(&mut Ui)) {
    ui.push_id(name, |ui| {
        Frame::group(ui.style()).inner_margin(4).show(ui, |ui| {
            ui.set_min_width(ui.available_width());
            content(ui);
        })
    });
}

fn free_name(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    (1..).map(|number| format!("{stem}{number}")).find(|name| !is_taken(name)).unwrap_or_default()
}

fn offer_signature(
    ui: &mut Ui,
    graph: &Graph,
    role: Role,
    simulation: &Simulation,
    spot: [i32; 2],
    edits: &mut Edits,
) {
    let is_taken = |name: &str| graph.signatures.contains_key(&(role, name.to_owned()));
    let mut chosen = None;
    if role == Role::Message {
        ui.menu_button("Add message", |ui| {
            let known =
                simulation.message_types().filter(|name| !is_taken(name) && Graph::is_name(name));
            known.for_each(|name| {
                chosen = chosen.take().or(ui.button(name).clicked().then(|| name.to_owned()))
            });
            if ui
                .button("Another type")
                .on_hover_text("One that the scene is yet to get, as a [[message_type]]")
                .clicked()
            {
                chosen = Some(free_name("message", is_taken));
            }
        });
    } else if ui.button(format!("Add {}", role.name())).clicked() {
        chosen = Some(free_name(if role == Role::Leaf { "Leaf" } else { "Function" }, is_taken));
    }
    let Some(name) = chosen else { return };
    edits.change(None, move |graph, ids| {
        match role {
            Role::Function => {
                graph.add_node(ids, &format!("function {name}"), spot);
                graph.add_node(ids, &format!("return {name}"), [spot[0] + 320, spot[1]]);
            }
            Role::Leaf => _ = graph.add_node(ids, &format!("leaf_tick {name}"), spot),
            Role::Message => {}
        }
        graph.signatures.insert((role, name), Signature::default());
    });
}

/// A field for a name. It returns the new name only once the user has left the field, since a
/// half-typed name may be taken.
fn name_field(ui: &mut Ui, name: &str, width: f32) -> Option<String> {
    let id = ui.id().with(("name", name));
    let mut draft =
        ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or_else(|| name.to_owned());
    let field = ui.add(TextEdit::singleline(&mut draft).id(id).desired_width(width));
    if field.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, draft));
        return None;
    }
    let is_wanted = field.lost_focus() && !ui.input(|input| input.key_pressed(Key::Escape));
    (is_wanted && draft.trim() != name).then(|| draft.trim().to_owned())
}

fn type_field(ui: &mut Ui, kind: &mut PinType, choices: &[PinType]) {
    let label = |kind: PinType| RichText::new(kind.name()).color(pins::colour(kind));
    ComboBox::from_id_salt("type").width(66.0).selected_text(label(*kind)).show_ui(ui, |ui| {
        choices.iter().for_each(|&choice| _ = ui.selectable_value(kind, choice, label(choice)));
    });
}

fn remove_button(ui: &mut Ui, name: &str) -> bool {
    let (button, label) = (ui.small_button("🗑"), format!("Remove {name}"));
    button.widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Button, true, &label));
    button.on_hover_text(&label).clicked()
}

fn show_variable(ui: &mut Ui, name: &str, variable: &Variable, edits: &mut Edits) {
    ui.horizontal(|ui| {
        if let Some(new) = name_field(ui, name, 168.0) {
            let old = name.to_owned();
            edits.rename(move |graph, _| graph.rename_variable(&old, &new));
        }
        if remove_button(ui, name) {
            let name = name.to_owned();
            edits.change(None, move |graph, _| _ = graph.variables.remove(&name));
        }
    });
    let (mut new, mut gesture) = (variable.clone(), None);
    ui.horizontal(|ui| {
        ComboBox::from_id_salt("scope").width(56.0).selected_text(new.scope.name()).show_ui(
            ui,
            |ui| {
                let helps = [
                    "Each call has its own",
                    "In the scene's blackboard",
                    "In each agent's blackboard",
                ];
                for (scope, help) in Scope::ALL
                    .into_iter()
                    .zip(helps)
                    .filter(|(scope, _)| scope.types().contains(&variable.kind))
                {
                    ui.selectable_value(&mut new.scope, scope, scope.name()).on_hover_text(help);
                }
            },
        );
        type_field(ui, &mut new.kind, variable.scope.types());
    });
    if let Some(value) =
        variable.initial.clone().or(variable.kind.zero()).filter(|_| variable.scope != Scope::Agent)
    {
        ui.horizontal(|ui| {
            ui.weak("at first");
            if let Some(value) = literals::field(ui, &value) {
                (new.initial, gesture) = (Some(value), Some(ui.id()));
            }
        });
    }
    if (new.scope, new.kind, &new.initial) != (variable.scope, variable.kind, &variable.initial) {
        new.initial.take_if(|value| value.kind() != new.kind || new.scope == Scope::Agent);
        let name = name.to_owned();
        edits.change(gesture, |graph, _| _ = graph.variables.insert(name, new));
    }
}

fn show_signature(ui: &mut Ui, key: &(Role, String), signature: &Signature, edits: &mut Edits) {
    let (role, name) = (key.0, &key.1);
    ui.horizontal(|ui| {
        if let Some(new) = name_field(ui, name, 168.0) {
            let old = name.clone();
            edits.rename(move |graph, _| graph.rename_signature(role, &old, &new));
        }
        if remove_button(ui, name) {
            let key = key.clone();
            edits.change(None, move |graph, _| _ = graph.signatures.remove(&key));
        }
    });
    let mut new = signature.clone();
    if role == Role::Leaf {
        ui.checkbox(&mut new.is_instant, "instant")
            .on_hover_text("It ends in the tick in which it starts, as a condition does");
    }
    for (side, list) in [("in", &mut new.inputs), ("out", &mut new.outputs)] {
        let mut position = 0;
        list.retain_mut(|parameter| {
            position += 1;
            ui.push_id((side, position), |ui| {
                ui.horizontal(|ui| show_parameter(ui, key, side, parameter, edits)).inner
            })
            .inner
        });
    }
    ui.horizontal(|ui| {
        let input = if role == Role::Message { "argument" } else { "input" };
        let sides = [(input, &mut new.inputs), ("output", &mut new.outputs)];
        for (side, list) in sides.into_iter().take(if role == Role::Message { 1 } else { 2 }) {
            if ui.small_button(format!("+ {side}")).clicked() {
                let name =
                    free_name(side, |name| signature.parameters().any(|other| other.name == name));
                list.push(Parameter { name, kind: PinType::Number });
            }
        }
    });
    if (new.is_instant, &new.inputs, &new.outputs)
        != (signature.is_instant, &signature.inputs, &signature.outputs)
    {
        let key = key.clone();
        edits.change(None, |graph, _| _ = graph.signatures.insert(key, new));
    }
}

/// Draws one parameter, and returns false if the user removes it.
fn show_parameter(
    ui: &mut Ui,
    key: &(Role, String),
    side: &str,
    parameter: &mut Parameter,
    edits: &mut Edits,
) -> bool {
    let (role, owner) = key.clone();
    if role != Role::Message {
        ui.add_sized([18.0, 18.0], egui::Label::new(RichText::new(side).weak()));
    }
    if let Some(new) =
        name_field(ui, &parameter.name, if role == Role::Message { 92.0 } else { 66.0 })
    {
        let old = parameter.name.clone();
        edits.rename(move |graph, _| graph.rename_parameter(role, &owner, &old, &new));
    }
    type_field(ui, &mut parameter.kind, role.types());
    !remove_button(ui, &parameter.name)
}
