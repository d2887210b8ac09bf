//! The controls of time: run, pause, step, rewind and speed.

use egui::{Button, ComboBox, Key, Modifiers, Slider};

use crate::run::{Clock, Observer, Run};

const SPEEDS: [f32; 8] = [0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 16.0, 64.0];
/// The width of the figures after the slider, in points.
const FIGURES_WIDTH: f32 = 330.0;

/// Draws the controls. `has_keys` is false while the keyboard is in use for something else.
pub(crate) fn transport(
    ui: &mut egui::Ui,
    run: &mut Run,
    clock: &mut Clock,
    observer: &mut dyn Observer,
    has_keys: bool,
) {
    let command = |ui: &mut egui::Ui, name: &str, key: Key, is_enabled: bool| {
        let is_typed = has_keys && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        let button = ui.add_enabled(is_enabled, Button::new(name).min_size(egui::vec2(52.0, 0.0)));
        (button.on_hover_text(format!("Key: {}", key.name())).clicked() || is_typed) && is_enabled
    };
    let mut position = clock.position(run);
    if command(ui, if clock.is_running() { "Pause" } else { "Run" }, Key::Space, true) {
        clock.set_running(!clock.is_running());
    }
    if command(ui, "Step back", Key::Comma, position > run.history.oldest()) {
        clock.seek(position - 1);
    }
    if command(ui, "Step", Key::Period, true) {
        clock.step(run, observer);
    }
    if ui.button("Restart").on_hover_text("Read the scene again, and start it anew").clicked() {
        run.reload_scene();
    }
    let speeds =
        ComboBox::from_id_salt("speed").width(64.0).selected_text(format!("{}×", clock.speed));
    let speeds = speeds.show_ui(ui, |ui| {
        SPEEDS.map(|speed| ui.selectable_value(&mut clock.speed, speed, format!("{speed}×")))
    });
    speeds.response.on_hover_text("Speed");

    ui.spacing_mut().slider_width = (ui.available_width() - FIGURES_WIDTH).max(60.0);
    let past = run.history.oldest()..=run.history.newest().max(run.history.oldest() + 1);
    let slider = ui.add(
        Slider::new(&mut position, past).show_value(false).trailing_fill(true).smart_aim(false),
    );
    slider.widget_info(|| egui::WidgetInfo::slider(true, position as f64, "Rewind"));
    if slider
        .on_hover_text(
            "Drag to rewind. Running on or changing anything there forgets what came after",
        )
        .changed()
    {
        clock.seek(position);
    }
    let simulation = &run.simulation;
    let seconds = simulation.tick() as f64 * f64::from(simulation.dt());
    ui.label(format!(
        "step {}   {seconds:.1} s   {} agents",
        simulation.tick(),
        super::counted(simulation.agent_count())
    ));
    if clock.is_running() && clock.achieved < 0.85 * clock.speed {
        let warning =
            ui.colored_label(ui.visuals().warn_fg_color, format!("only {:.2}×", clock.achieved));
        warning.on_hover_text("Steps and frames take too long for the speed that is set");
    }
}
