//! The panels round the view of the world.

mod inspector;
mod messages;
mod settings;
mod stage_plot;
mod transport;

pub(crate) use inspector::inspector;
pub(crate) use messages::{faults, messages, pause};
pub(crate) use settings::settings;
pub(crate) use stage_plot::stage_plot;
pub(crate) use transport::transport;

/// A small disc of a colour, for a legend.
fn swatch(ui: &mut egui::Ui, colour: egui::Color32) {
    let (rect, _) = ui.allocate_exact_size(egui::vec2(10.0, 10.0), egui::Sense::hover());
    ui.painter().circle_filled(rect.center(), 4.5, colour);
}

/// Formats a number with commas between its thousands.
fn counted(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", counted(number / 1000), number % 1000),
    }
}
