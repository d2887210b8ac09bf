//! The log, and the banner for what needs attention now.

use egui::{Color32, Frame, RichText, ScrollArea};

use crate::run::{Clock, Level, Log, Run};

/// Shows a banner for each error in the files.
pub(crate) fn faults(ui: &mut egui::Ui, run: &Run) {
    for text in run.faults() {
        Frame::new()
            .fill(Color32::from_rgb(112, 34, 34))
            .corner_radius(3.0)
            .inner_margin(6.0)
            .show(ui, |ui| {
                ui.set_width(ui.available_width());
                ui.colored_label(Color32::WHITE, text);
            });
    }
}

/// Shows why the run has paused by itself, in the rest of a row.
pub(crate) fn pause(ui: &mut egui::Ui, clock: &Clock) {
    if let Some(reason) = &clock.reason {
        let text = RichText::new(format!(" Paused: {reason} ")).color(Color32::WHITE);
        ui.add(egui::Label::new(text.background_color(Color32::from_rgb(110, 84, 16))).truncate());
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
    ScrollArea::vertical().id_salt("log").auto_shrink(false).stick_to_bottom(true).show(ui, |ui| {
        for entry in &log.entries {
            let colour = match entry.level {
                Level::Note => ui.visuals().text_color(),
                Level::Warning => ui.visuals().warn_fg_color,
                Level::Error => ui.visuals().error_fg_color,
            };
            let times =
                if entry.times > 1 { format!(" ({} times)", entry.times) } else { String::new() };
            ui.colored_label(colour, format!("step {}{times}: {}", entry.tick, entry.text));
        }
    });
}
