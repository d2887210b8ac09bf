//! An agent's whole tree as an indented list, for a narrow panel.

use std::cell::RefCell;
use std::rc::Rc;

use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align2, Color32, FontId, Rect, ScrollArea, Sense, TextFormat, Ui, WidgetInfo, WidgetType, pos2,
    vec2,
};
use throng::{AgentId, Simulation};

use super::debugger::{Debugger, Light, Row};
use super::look;

// In points.
const ROW_HEIGHT: f32 = 17.0;
const INDENT: f32 = 10.0;
const RESULT_WIDTH: f32 = 56.0;
/// A list with more rows than this scrolls.
const MAX_ROWS: usize = 24;

/// The tree or state machine of the inspected agent, with each node lit by its last result.
#[derive(Default)]
pub struct TreeOutline {
    pub(super) debugger: Rc<RefCell<Debugger>>,
    /// Whether a long list leaves out the nodes that did not run.
    is_brief: bool,
}

impl TreeOutline {
    /// Draws the outline for an agent, which must be [watched](Simulation::watch) to have lights.
    pub fn ui(&mut self, ui: &mut Ui, simulation: &Simulation, agent: AgentId) {
        let debugger = &mut *self.debugger.borrow_mut();
        debugger.observe(simulation, agent);
        if debugger.rows.is_empty() {
            ui.weak("It has no behaviour tree.");
            return;
        }
        ui.horizontal_wrapped(look::legend);
        let mut rows: Vec<_> =
            debugger.rows.iter().filter_map(|row| Some((row.id?, row))).collect();
        if rows.len() > MAX_ROWS {
            ui.checkbox(&mut self.is_brief, "Only the nodes of the last tick");
            rows.retain(|(_, row)| {
                !self.is_brief || row.light.as_ref().is_some_and(|light| light.is_fresh)
            });
        }
        let deepest = rows.iter().map(|(_, row)| row.depth).max().unwrap_or(0);
        // A deep tree must leave room for the words.
        let indent = INDENT.min(0.4 * ui.available_width() / deepest.max(1) as f32);
        let (mut clicked, height) = (None, ROW_HEIGHT * MAX_ROWS as f32);
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let area = ScrollArea::vertical()
                .id_salt("tree outline")
                .max_height(height)
                .min_scrolled_height(height);
            area.show_rows(ui, ROW_HEIGHT, rows.len(), |ui, shown| {
                for &(id, row) in &rows[shown] {
                    if line(ui, row, indent, debugger.breakpoints.contains(&id)) {
                        clicked = Some(id);
                    }
                }
            });
        });
        clicked.into_iter().for_each(|id| debugger.toggle(id));
    }

    /// Call this after each step. If the agent has entered a node with a breakpoint, it returns a
    /// description.
    pub fn after_step(&mut self, simulation: &Simulation, agent: AgentId) -> Option<String> {
        self.debugger.borrow_mut().hit(simulation, agent).map(|(_, sentence)| sentence)
    }
}

/// Draws one row, and returns whether its breakpoint dot was clicked.
fn line(ui: &mut Ui, row: &Row, indent: f32, has_breakpoint: bool) -> bool {
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
    let (light, left) = (row.light.as_ref(), rect.left() + indent * row.depth as f32);
    let dot_area = Rect::from_min_size(pos2(left, rect.top()), vec2(14.0, ROW_HEIGHT));
    let dot = ui.interact(dot_area, response.id.with("dot"), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, row.caption.label(light)));
    dot.widget_info(|| {
        WidgetInfo::selected(
            WidgetType::Checkbox,
            true,
            has_breakpoint,
            format!("Break at {}", row.caption),
        )
    });

    let (painter, visuals) = (ui.painter(), ui.visuals());
    let running = light.filter(|light| light.is_running()).map(Light::colour);
    if let Some(colour) = running {
        painter.rect_filled(rect, 0.0, colour.gamma_multiply(0.13));
    }
    look::paint_dot(painter, dot_area.center(), 3.5, has_breakpoint, dot.hovered());
    let width = rect.right() - dot_area.right() - if light.is_some() { RESULT_WIDTH } else { 0.0 };
    let mut words =
        LayoutJob { wrap: TextWrapping::truncate_at_width(width), ..LayoutJob::default() };
    let format = |colour| TextFormat::simple(FontId::proportional(12.0), colour);
    words.append(
        &row.caption.title,
        0.0,
        format(running.unwrap_or(visuals.widgets.inactive.text_color())),
    );
    words.append(&row.caption.detail, 5.0, format(visuals.text_color()));
    let words = painter.layout_job(words);
    painter.galley(
        dot_area.right_center() + vec2(1.0, -words.size().y / 2.0),
        words,
        Color32::WHITE,
    );
    if let Some(light) = light {
        let end = rect.right_center() - vec2(4.0, 0.0);
        painter.text(
            end,
            Align2::RIGHT_CENTER,
            light.word(),
            FontId::proportional(11.0),
            light.colour(),
        );
    }
    response.on_hover_ui(|ui| {
        ui.label(row.caption.to_string());
        light.into_iter().for_each(|light| _ = ui.strong(light.reason()));
    });
    dot.on_hover_text("Breakpoint: pause when the agent enters this node").clicked()
}
