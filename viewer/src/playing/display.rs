//! What the window tells a player.

use egui::{Align2, Color32, Grid, ProgressBar};
use throng::Simulation;

use super::Player;
use crate::world::label;

impl Player {
    fn seconds_alive(&self, simulation: &Simulation) -> f32 {
        self.lifetime[1].saturating_sub(self.lifetime[0]) as f32 * simulation.dt()
    }

    /// Draws the character's state and the keys, in a side panel.
    pub(crate) fn panel(&self, ui: &mut egui::Ui, simulation: &Simulation) {
        ui.heading("Your character");
        Grid::new("player").num_columns(2).show(ui, |ui| {
            let mut row = |name: &str, add: &dyn Fn(&mut egui::Ui) -> egui::Response| {
                ui.weak(name);
                add(ui);
                ui.end_row();
            };
            if let Ok(state) = simulation.character(self.agent) {
                let speed = state.velocity[0].hypot(state.velocity[1]);
                row("Movement", &|ui| ui.label(format!("{:?}, {speed:.1} m/s", state.movement)));
            }
            row("Time", &|ui| ui.label(format!("{:.0} s", self.seconds_alive(simulation))));
            if let Ok(health) = simulation.number(self.agent, "health") {
                let bar = || ProgressBar::new(health / 100.0).fill(Color32::from_rgb(60, 140, 80));
                row("Health", &|ui| ui.add(bar().text(format!("{health:.0}"))));
            }
            row("Camera", &|ui| ui.label(&self.cameras[self.camera].0));
            for (name, level) in ["Heavy rumble", "Light rumble"]
                .into_iter()
                .zip([self.motors.heavy, self.motors.light])
            {
                row(name, &|ui| ui.add(ProgressBar::new(level).desired_height(6.0)));
            }
        });
        for context in &self.contexts {
            ui.separator();
            ui.strong(format!("Keys, {}", context.name()));
            let triggers: Vec<_> = context.triggers().collect();
            Grid::new(context.name()).num_columns(2).show(ui, |ui| {
                for same in triggers.chunk_by(|a, b| a.0 == b.0) {
                    ui.weak(same[0].0);
                    ui.label(
                        same.iter()
                            .map(|(_, trigger, _)| *trigger)
                            .collect::<Vec<_>>()
                            .join("  /  "),
                    );
                    ui.end_row();
                }
            });
        }
    }

    /// Draws hints, and the end of the game, over the view of the world.
    pub(crate) fn notice(&self, painter: &egui::Painter, simulation: &Simulation) {
        let rect = painter.clip_rect();
        if !simulation.contains(self.agent) {
            let text = format!(
                "Your character lasted {:.0} s. Press Escape to leave.",
                self.seconds_alive(simulation)
            );
            label(painter, rect.center(), Align2::CENTER_CENTER, &text);
        }
        let at = rect.left_bottom() + egui::vec2(10.0, -8.0);
        label(painter, at, Align2::LEFT_BOTTOM, "Drag to look round. Escape leaves the character.");
    }
}
