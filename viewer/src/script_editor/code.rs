//! The views of a graph as Lua, and as the text of its file.

use egui::text::LayoutJob;
use egui::{Color32, Label, RichText, ScrollArea, TextBuffer, TextEdit, TextFormat, TextStyle, Ui};

use super::sheet::Sheet;

pub(super) fn show_lua(ui: &mut Ui, sheet: &Sheet) {
    let Some(compiled) = &sheet.compiled else {
        ui.centered_and_justified(|ui| {
            ui.weak("There is no Lua until the problems below are mended.")
        });
        return;
    };
    ScrollArea::both().id_salt("lua").auto_shrink(false).show(ui, |ui| {
        egui::Frame::NONE.inner_margin(8).show(ui, |ui| {
            ui.add(Label::new(RichText::new(&compiled.lua).monospace()).extend().selectable(true));
        });
    });
}

/// Marks the lines that have problems. Returns the new text, if the user has changed it.
pub(super) fn edit_text(
    ui: &mut Ui,
    text: &str,
    sheet: &Sheet,
    wanted_line: Option<usize>,
) -> Option<String> {
    let mut layouter = |ui: &Ui, text: &dyn TextBuffer, _| {
        let (mut job, visuals) = (LayoutJob::default(), ui.visuals());
        for (number, line) in (1..).zip(text.as_str().split_inclusive('\n')) {
            let is_aside = line.trim_start().starts_with(['#', '[']);
            let colour = if is_aside { visuals.weak_text_color() } else { Color32::from_gray(205) };
            let mut format = TextFormat::simple(TextStyle::Monospace.resolve(ui.style()), colour);
            if sheet.problems.iter().any(|problem| problem.line == number) {
                (format.color, format.background) =
                    (visuals.strong_text_color(), visuals.error_fg_color.gamma_multiply(0.35));
            }
            job.append(line, 0.0, format);
        }
        ui.painter().layout_job(job)
    };
    let mut new = text.to_owned();
    let mut area = ScrollArea::both().id_salt("text").auto_shrink(false);
    if let Some(line) = wanted_line {
        let top = line as f32 * ui.text_style_height(&TextStyle::Monospace).round();
        area = area.vertical_scroll_offset((top - ui.available_height() / 2.0).max(0.0));
    }
    area.show(ui, |ui| {
        ui.add(
            TextEdit::multiline(&mut new)
                .code_editor()
                .desired_width(f32::INFINITY)
                .layouter(&mut layouter),
        );
    });
    (new != text).then_some(new)
}
