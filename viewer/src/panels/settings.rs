//! The panel that says what the view shows, and what the pointer does.

use std::collections::HashMap;

use clap::ValueEnum;
use egui::{ComboBox, Slider};
use throng::{Simulation, Status};

use super::{counted, swatch};
use crate::world::{Colouring, Overlay, STOREY_CUT, Tool, World, crowd_colour, status_colour};

const STATUSES: [Status; 8] = [
    Status::Idle,
    Status::Pending,
    Status::Moving,
    Status::Arrived,
    Status::Partial,
    Status::Unreachable,
    Status::Blocked,
    Status::Unloaded,
];

pub(crate) fn settings(
    ui: &mut egui::Ui,
    world: &mut World,
    simulation: &Simulation,
    is_playing: bool,
) {
    if !is_playing {
        view_and_pointer(ui, world, simulation);
    }
    overlays(ui, world, simulation);
    ui.separator();
    colours(ui, world, simulation);
}

fn view_and_pointer(ui: &mut egui::Ui, world: &mut World, simulation: &Simulation) {
    ui.strong("View");
    ui.horizontal(|ui| {
        ui.selectable_value(&mut world.eye.is_3d, false, "From above");
        ui.selectable_value(&mut world.eye.is_3d, true, "3D");
        if ui.button("Fit").on_hover_text("Show all of it").clicked() {
            world.fit(simulation);
        }
    });
    if let Some([low, high]) = simulation.map().and_then(|map| map.heights()) {
        let storeys = world.storeys().to_vec();
        if storeys.len() > 1 {
            ui.horizontal_wrapped(|ui| {
                for (number, height) in storeys.into_iter().enumerate() {
                    if ui
                        .selectable_label(
                            world.ceiling == height + STOREY_CUT,
                            format!("Floor {number}"),
                        )
                        .clicked()
                    {
                        world.show_storey(height);
                    }
                }
            });
        }
        ui.label("Hide all above");
        let mut height = world.ceiling.min(high + 1.0);
        if ui
            .add(Slider::new(&mut height, low..=high + 1.0).suffix(" m").fixed_decimals(1))
            .changed()
        {
            world.ceiling = if height > high + 0.9 { f32::MAX } else { height };
        }
    }
    ui.separator();
    ui.strong("Pointer");
    ui.horizontal(|ui| {
        ui.selectable_value(&mut world.tool, Tool::Select, "Select");
        ui.add_enabled_ui(simulation.map().is_some(), |ui| {
            let choice = ui.selectable_value(&mut world.tool, Tool::Obstacle, "Obstacles");
            choice.on_disabled_hover_text("Obstacles need a map, and this scene has open ground");
        });
    });
    ui.separator();
}

fn overlays(ui: &mut egui::Ui, world: &mut World, simulation: &Simulation) {
    ui.strong("Overlays");
    for &overlay in Overlay::value_variants() {
        let mut is_on = world.overlays.contains(&overlay);
        let help =
            overlay.to_possible_value().and_then(|value| Some(value.get_help()?.to_string()));
        ui.horizontal(|ui| {
            if ui
                .checkbox(&mut is_on, format!("{overlay:?}"))
                .on_hover_text(help.unwrap_or_default())
                .changed()
            {
                _ = if is_on {
                    world.overlays.insert(overlay)
                } else {
                    world.overlays.remove(&overlay)
                };
            }
            if let Some(layer) =
                world.layer.as_mut().filter(|_| overlay == Overlay::Influence && is_on)
            {
                ComboBox::from_id_salt("layer").width(70.0).selected_text(&*layer).show_ui(
                    ui,
                    |ui| {
                        simulation
                            .influence_layers()
                            .for_each(|name| _ = ui.selectable_value(layer, name.to_owned(), name));
                    },
                );
            }
        });
    }
}

fn colours(ui: &mut egui::Ui, world: &mut World, simulation: &Simulation) {
    ui.strong("Colour by");
    ui.horizontal(|ui| {
        for colouring in [Colouring::Crowd, Colouring::Status, Colouring::Heading] {
            ui.selectable_value(&mut world.colouring, colouring, format!("{colouring:?}"));
        }
    });
    let mut entry = |colour, name: String, count: usize| {
        ui.horizontal(|ui| {
            swatch(ui, colour);
            ui.label(name);
            ui.weak(counted(count));
        });
    };
    match world.colouring {
        Colouring::Crowd => {
            for members in world.figures.crowds.chunk_by(|a, b| a == b) {
                let tree = simulation
                    .behaviour(members[0])
                    .ok()
                    .flatten()
                    .and_then(|behaviour| behaviour.main());
                entry(
                    crowd_colour(members[0]),
                    format!("{} {}", members[0].index(), tree.unwrap_or("crowd")),
                    members.len(),
                );
            }
        }
        Colouring::Status => {
            let mut counts = HashMap::new();
            for same in world.figures.statuses.chunk_by(|a, b| a == b) {
                *counts.entry(same[0]).or_insert(0) += same.len();
            }
            for status in STATUSES {
                entry(
                    status_colour(status),
                    format!("{status:?}"),
                    counts.get(&status).copied().unwrap_or(0),
                );
            }
        }
        Colouring::Heading => {}
    }
}
