//! The inspector: the state of the selected agent.

use egui::{CollapsingHeader, DragValue, Grid};
use glam::Vec2;
use throng::{AgentId, AgentState, Simulation, Status, Value};

use super::{counted, swatch};
use crate::run::Run;
use crate::world::{World, crowd_colour};

fn point([x, y]: [f32; 2]) -> String {
    format!("{x:.1}, {y:.1}")
}

fn shown(value: Option<Value>) -> String {
    match value {
        Some(Value::Number(number)) => number.to_string(),
        Some(Value::Point(at)) => point(at),
        Some(Value::Text(text)) => format!("\"{text}\""),
        Some(Value::Agent(agent)) => format!("agent {}", agent.index()),
        Some(other) => format!("{other:?}"),
        None => "not set".to_owned(),
    }
}

fn row(ui: &mut egui::Ui, name: &str, text: String) {
    ui.weak(name);
    ui.label(text);
    ui.end_row();
}

fn section(ui: &mut egui::Ui, name: &str, add: impl FnOnce(&mut egui::Ui)) {
    CollapsingHeader::new(name).default_open(true).show_unindented(ui, add);
}

fn table(ui: &mut egui::Ui, name: &str, add: impl FnOnce(&mut egui::Ui)) {
    section(ui, name, |ui| {
        _ = Grid::new(name).num_columns(2).min_col_width(80.0).striped(true).show(ui, add)
    });
}

/// Draws the inspector. `tree` fills the section on the agent's tree. Returns whether the user
/// wants to edit that tree.
pub(crate) fn inspector(
    ui: &mut egui::Ui,
    world: &mut World,
    run: &mut Run,
    tree: impl FnOnce(&mut egui::Ui, &Simulation, AgentId),
) -> bool {
    let Some((agent, state)) =
        world.inspected().and_then(|agent| Some((agent, run.simulation.agent(agent).ok()?)))
    else {
        ui.heading("No agent selected");
        ui.weak("Click one to see its path, memory, blackboard and tree.");
        scene_values(ui, &run.simulation);
        return false;
    };
    ui.horizontal(|ui| {
        swatch(ui, crowd_colour(state.crowd));
        ui.heading(format!("Agent {}", agent.index()));
        if world.selection.len() > 1 {
            ui.label(format!("and {} more", counted(world.selection.len() - 1)));
        }
    });
    let has_tree = matches!(run.simulation.behaviour(state.crowd), Ok(Some(_)));
    let wants_editor = ui.horizontal(|ui| {
        ui.checkbox(&mut world.follows, "Follow");
        if ui.button("Stop").on_hover_text("End the orders of all that are selected").clicked() {
            let agents = world.selection.clone();
            run.act(move |simulation| agents.iter().try_for_each(|&agent| simulation.stop(agent)));
        }
        has_tree && ui.button("Edit its tree").clicked()
    });
    table(ui, "Motion and path", |ui| motion(ui, &run.simulation, agent, &state));
    if has_tree {
        section(ui, "Tree", |ui| tree(ui, &run.simulation, agent));
        table(ui, "Blackboard", |ui| blackboard(ui, run, agent));
    }
    table(ui, "Memory", |ui| memory(ui, &run.simulation, agent));
    scene_values(ui, &run.simulation);
    wants_editor.inner
}

fn motion(ui: &mut egui::Ui, simulation: &Simulation, agent: AgentId, state: &AgentState) {
    row(ui, "Status", format!("{:?}", state.status));
    let has_heights = simulation.map().is_some_and(|map| map.heights().is_some());
    let height = if has_heights { format!(", {:.1}", state.height) } else { String::new() };
    row(ui, "Position", point(state.position) + &height);
    row(
        ui,
        "Speed",
        format!("{:.2} of {:.2} m/s", Vec2::from(state.velocity).length(), state.speed),
    );
    row(ui, "Goal", state.goal.map_or("none".to_owned(), point));
    let mut way = Vec::new();
    _ = simulation.read_path(agent, &mut way);
    let legs = [state.position].into_iter().chain(way.clone()).zip(&way);
    let metres: f32 = legs.map(|(from, &to)| Vec2::from(from).distance(to.into())).sum();
    let path = match way.len() {
        0 if state.status == Status::Moving => "straight".to_owned(),
        0 => "none".to_owned(),
        count => format!("{metres:.1} m; waypoints: {count}"),
    };
    row(ui, "Path", path);
}

/// Lists the agent's keys and facts. The user can change numbers.
fn blackboard(ui: &mut egui::Ui, run: &mut Run, agent: AgentId) {
    let keys: Vec<String> =
        run.simulation.keys(agent).into_iter().flatten().map(Into::into).collect();
    for key in keys {
        let value = run.simulation.value(agent, &key).ok().flatten();
        let Some(Value::Number(mut number)) = value else {
            row(ui, &key, shown(value));
            continue;
        };
        let name = ui.weak(&key);
        let field =
            DragValue::new(&mut number).speed(0.1).max_decimals(3).update_while_editing(false);
        if ui.add(field).labelled_by(name.id).changed() {
            run.act(move |simulation| simulation.set_value(agent, &key, number));
        }
        ui.end_row();
    }
    for fact in run.simulation.facts(agent).unwrap_or_default() {
        row(
            ui,
            &fact.relation,
            fact.arguments.into_iter().map(shown).collect::<Vec<_>>().join("; "),
        );
    }
}

fn memory(ui: &mut egui::Ui, simulation: &Simulation, agent: AgentId) {
    let mut memory = Vec::new();
    _ = simulation.read_memory(agent, &mut memory);
    if memory.is_empty() {
        ui.weak("Nothing in mind");
    }
    for known in memory {
        let seconds = simulation.tick().saturating_sub(known.tick) as f32 * simulation.dt();
        let when = if known.is_visible {
            "in sight".to_owned()
        } else {
            format!("{:?}, {seconds:.1} s ago", known.sense).to_lowercase()
        };
        let who = known.who.map_or("something".to_owned(), |who| format!("agent {}", who.index()));
        row(ui, &who, format!("{when}, at {}", point(known.position)));
    }
}

fn scene_values(ui: &mut egui::Ui, simulation: &Simulation) {
    let count = simulation.scene_keys().count();
    if count == 0 {
        return;
    }
    section(ui, "The scene's blackboard", |ui| {
        let height = ui.text_style_height(&egui::TextStyle::Body);
        egui::ScrollArea::vertical().max_height(240.0).show_rows(ui, height, count, |ui, rows| {
            Grid::new("scene").min_col_width(80.0).min_row_height(height).show(ui, |ui| {
                for key in simulation.scene_keys().skip(rows.start).take(rows.len()) {
                    row(ui, key, shown(simulation.scene_value(key)));
                }
            });
        });
    });
}
