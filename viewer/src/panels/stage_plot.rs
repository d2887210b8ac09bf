//! The time of each stage in the latest steps, stacked.

use egui::ecolor::Hsva;
use egui::{Color32, Grid};
use egui_plot::{AxisHints, FilledArea, Plot};

use super::swatch;
use crate::run::Timings;

/// The number of lines in the legend.
const LEGEND_ROWS: usize = 7;
/// The width of a column of the legend, in points.
const LEGEND_COLUMN: f32 = 128.0;

/// A stage's colour. Consecutive stages are far apart in hue.
fn colour(stage: usize) -> Color32 {
    Hsva::new((0.58 + 0.382 * stage as f32).fract(), 0.78, 0.62, 1.0).into()
}

pub(crate) fn stage_plot(ui: &mut egui::Ui, timings: &Timings) {
    let means: Vec<f64> = (0..timings.names.len())
        .map(|stage| timings.of(stage).sum::<f64>() / timings.steps.len() as f64)
        .collect();
    let total = means.iter().fold(0.0, |total, mean| total + mean);
    ui.horizontal(|ui| {
        ui.strong("Time per stage");
        ui.weak(format!("{total:.2} ms a step, over the last {} steps", timings.steps.len()));
    });
    let ticks: Vec<f64> = timings.steps.iter().map(|(tick, _)| *tick as f64).collect();
    let columns = means.len().div_ceil(LEGEND_ROWS);
    ui.horizontal_top(|ui| {
        let width = (ui.available_width() - LEGEND_COLUMN * columns as f32).max(120.0);
        let plot = Plot::new("stages")
            .width(width)
            .height(ui.available_height())
            .include_y(0.0)
            .show_background(false);
        let plot =
            plot.allow_drag(false).allow_zoom(false).allow_scroll(false).allow_boxed_zoom(false);
        let plot = plot.custom_x_axes(vec![AxisHints::new_x().label_spacing(24.0..=25.0)]);
        plot.custom_y_axes(vec![AxisHints::new_y().label_spacing(8.0..=9.0).min_thickness(24.0)])
            .show(ui, |plot| {
                let mut below = vec![0.0; ticks.len()];
                for (stage, name) in timings.names.iter().enumerate() {
                    let above: Vec<f64> =
                        timings.of(stage).zip(&below).map(|(time, below)| below + time).collect();
                    plot.add(
                        FilledArea::new(name, &ticks, &below, &above).fill_color(colour(stage)),
                    );
                    below = above;
                }
            });
        Grid::new("legend").min_col_width(0.0).min_row_height(14.0).spacing([5.0, 1.0]).show(
            ui,
            |ui| {
                for line in 0..LEGEND_ROWS {
                    for stage in (line..means.len()).step_by(LEGEND_ROWS) {
                        swatch(ui, colour(stage));
                        ui.label(&timings.names[stage]);
                        ui.weak(format!("{:.2} ", means[stage]));
                    }
                    ui.end_row();
                }
            },
        );
    });
}
