//! Fields for the values of inputs and variables.

use egui::{DragValue, TextEdit, Ui};
use throng_graphs::Literal;

/// Draws a field for `value`, and returns the new value if the user has changed it.
pub(super) fn field(ui: &mut Ui, value: &Literal) -> Option<Literal> {
    let mut new = value.clone();
    match &mut new {
        Literal::Truth(truth) => _ = ui.checkbox(truth, ""),
        Literal::Number(number) => number_field(ui, number),
        Literal::Point(point) => {
            // A point has no field for z, which the node "Make point" provides, unless the file
            // already gives it one.
            let parts = if point[2] == 0.0 { 2 } else { 3 };
            point[..parts].iter_mut().for_each(|part| number_field(ui, part));
        }
        Literal::Text(text) => {
            let width = (text.chars().count() as f32 * 7.0 + 10.0).clamp(44.0, 170.0);
            ui.add_sized([width, 18.0], TextEdit::singleline(text));
        }
    }
    (new != *value).then_some(new)
}

fn number_field(ui: &mut Ui, number: &mut f64) {
    let mut new = *number;
    let field = DragValue::new(&mut new)
        .speed(0.1)
        .custom_formatter(|number, _| Literal::Number(number).to_string());
    if ui.add(field).changed() && new.is_finite() {
        *number = new;
    }
}
