//! The log, and the banner for what needs attention now.

use egui::{Color32, Frame, RichText, ScrollArea};

use crate::run::{Clock, Level, Log, Run};

/// Files that do not load, and why the run has paused by itself.
pub(crate) fn faults(ui: &mut egui::Ui, run: &Run, clock: &Clock) {
    let faults = run.faults().map(|text| (text.clone(), Color32::from_rgb(112, 34, 34)));
    let pause =
        clock.reason.iter().map(|text| (format!("Paused: {text}"), Color32::from_rgb(100, 78, 20)));
    for (text, colour) in faults.chain(pause) {
        Frame::new().fill(colour).corner_radius(3.0).inner_margin(6.0).show(ui, |ui| {
            ui.set_width(ui.available_width());
            ui.label(RichText::new(text).color(Color32::WHITE));
        });
    }
}

pub(crate) fn messages(ui: &mut egui::Ui, log: &mut Log) {
    ui.horizontal(|ui| {
        ui.strong("Messages");
        if !log.entries.is_empty() && ui.small_button("Clear").clicked() {
            *log = Log::default();
        }
        if log.dropped > 0 {
            ui.weak(format!("{} older ones are gone", log.dropped));
        }
    });
    if log.entries.is_empty() {
        ui.weak("Prints, errors and reloads show here.");
    }
    let height = ui.text_style_height(&egui::TextStyle::Body);
    ScrollArea::vertical().id_salt("log").auto_shrink(false).stick_to_bottom(true).show_rows(
        ui,
        height,
        log.entries.len(),
        |ui, rows| {
            for entry in log.entries.range(rows) {
                let colour = match entry.level {
                    Level::Note => ui.visuals().text_color(),
                    Level::Warning => ui.visuals().warn_fg_color,
                    Level::Error => ui.visuals().error_fg_color,
                };
                let times = if entry.times > 1 {
                    format!(" ({} times)", entry.times)
                } else {
                    String::new()
                };
                let text = RichText::new(format!("step {}{times}: {}", entry.tick, entry.text))
                    .color(colour);
                ui.add(egui::Label::new(text).truncate());
            }
        },
    );
}
