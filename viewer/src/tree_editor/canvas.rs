//! The graph: panning, zooming, and clicking and dragging its boxes.

use std::collections::{HashMap, HashSet};

use egui::emath::TSTransform;
use egui::{
    CursorIcon, Key, PointerButton, Pos2, Rect, Response, Sense, Ui, Vec2, WidgetInfo, WidgetType,
    vec2,
};

use super::boxes::{self, Pen};
use super::catalogue::Catalogue;
use super::check::Problem;
use super::commands::{self, Action, Command};
use super::debugger::Light;
use super::file::{Element, NodeId, TreeFile};
use super::layout::{Placed, lay_out};
use super::look::{self, Caption};
use super::splices::Spot;

/// The least and the greatest zoom. The least shows the 10,000 nodes that a tree may have.
const ZOOMS: (f32, f32) = (0.001, 2.0);
/// The least zoom at which the words are easy to read.
const LEGIBLE_ZOOM: f32 = 0.75;
/// Below this zoom a box is too small to hit, and there may be thousands.
const MIN_CLICK_ZOOM: f32 = 0.1;
/// Points that are kept free around what is shown.
const MARGIN: f32 = 24.0;
/// The speed of panning, in points a second, while a node is dragged at an edge.
const EDGE_SPEED: f32 = 500.0;

/// What to bring into view.
#[derive(Clone, Copy)]
pub(super) enum Aim {
    /// As much of the tree as stays legible, from its root.
    Start,
    Fit,
    Reveal(NodeId),
}

/// All that the graph shows.
pub(super) struct Picture<'a> {
    pub(super) file: &'a TreeFile,
    pub(super) tree: usize,
    pub(super) catalogue: &'a Catalogue,
    pub(super) folded: &'a HashSet<NodeId>,
    pub(super) selected: Option<NodeId>,
    pub(super) allowed: &'a [Command],
    pub(super) lights: &'a HashMap<NodeId, Light>,
    pub(super) breakpoints: &'a HashSet<NodeId>,
    pub(super) problems: &'a [Problem],
    pub(super) is_editable: bool,
}

impl Picture<'_> {
    pub(super) fn problems_of(&self, node: NodeId) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(move |problem| problem.node == Some(node))
    }
}

#[derive(Default)]
pub(super) struct Canvas {
    /// Maps the layout to points from the canvas's corner.
    view: TSTransform,
    aims: Vec<Aim>,
    dragged: Option<NodeId>,
    /// Where a list for the selected node opens.
    pub(super) anchor: Pos2,
}

impl Canvas {
    pub(super) fn aim(&mut self, aim: Aim) {
        self.aims.push(aim);
    }

    pub(super) fn show(&mut self, ui: &mut Ui, picture: &Picture<'_>, actions: &mut Vec<Action>) {
        let (area, ground) =
            ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        ground.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, "Graph"));
        ui.shrink_clip_rect(area);
        let mut boxes = lay_out(picture.file, picture.tree, picture.folded);
        for aim in std::mem::take(&mut self.aims) {
            self.look_at(aim, picture.file, &boxes, area.size());
        }
        self.pan_and_zoom(ui, &ground);
        if ground.clicked() {
            actions.push(Action::Select(None));
        }
        let to_screen = TSTransform::from_translation(area.min.to_vec2()) * self.view;
        boxes.iter_mut().for_each(|placed| placed.rect = to_screen * placed.rect);
        let pen = Pen { painter: ui.painter(), zoom: self.view.scaling, picture };
        ui.painter().rect_filled(area, 0.0, boxes::GROUND);
        pen.wires(&boxes);
        self.anchor = area.min + Vec2::splat(MARGIN);
        for placed in boxes.iter().filter(|placed| area.intersects(placed.rect)) {
            let element = &picture.file.elements[placed.index];
            if picture.selected == Some(element.id) {
                self.anchor = placed.rect.right_top() + vec2(12.0, 0.0);
            }
            if pen.zoom < MIN_CLICK_ZOOM {
                pen.node(placed, false);
            } else {
                self.node(ui, &pen, placed, actions);
            }
        }
        pen.transitions(&boxes);
        self.drag(ui, &pen, &boxes, area, actions);
    }

    fn look_at(&mut self, aim: Aim, file: &TreeFile, boxes: &[Placed], size: Vec2) {
        let all = boxes.iter().fold(Rect::NOTHING, |all, placed| all.union(placed.rect));
        let room =
            Rect::from_min_size(Pos2::ZERO, size.max(Vec2::splat(3.0 * MARGIN))).shrink(MARGIN);
        let fitting = (room.size() / all.size()).min_elem().clamp(ZOOMS.0, 1.0);
        let centred =
            |rect: Rect, zoom: f32| TSTransform::new(room.center() - zoom * rect.center(), zoom);
        let wanted = match aim {
            Aim::Fit => return self.view = centred(all, fitting),
            Aim::Start => {
                self.view = centred(
                    all,
                    if fitting < 0.75 * LEGIBLE_ZOOM { LEGIBLE_ZOOM } else { fitting },
                );
                boxes.first()
            }
            Aim::Reveal(node) => boxes.iter().find(|placed| file.elements[placed.index].id == node),
        };
        let Some(wanted) = wanted.map(|placed| placed.rect) else { return };
        if self.view.scaling < boxes::MIN_TEXT_ZOOM {
            self.view = centred(wanted, LEGIBLE_ZOOM);
        }
        let shown = self.view * wanted;
        let back = (room.max - shown.max).min(Vec2::ZERO);
        self.view.translation += back.max(room.min - shown.min);
    }

    fn pan_and_zoom(&mut self, ui: &Ui, ground: &Response) {
        self.view.translation += ground.drag_delta();
        let Some(pointer) =
            ui.ctx().pointer_latest_pos().filter(|_| ui.rect_contains_pointer(ground.rect))
        else {
            return;
        };
        let (scroll, pinch) = ui.input(|input| (input.smooth_scroll_delta(), input.zoom_delta()));
        let zoom = (self.view.scaling * pinch * (scroll.y / 250.0).exp()).clamp(ZOOMS.0, ZOOMS.1);
        if zoom != self.view.scaling {
            let pivot = pointer - ground.rect.min;
            self.view = TSTransform::new(
                pivot + (self.view.translation - pivot) * (zoom / self.view.scaling),
                zoom,
            );
        }
        self.view.translation.x += scroll.x;
    }

    fn node(&mut self, ui: &Ui, pen: &Pen<'_>, placed: &Placed, actions: &mut Vec<Action>) {
        let picture = pen.picture;
        let element = &picture.file.elements[placed.index];
        let (id, light) = (element.id, picture.lights.get(&element.id));
        let response = ui.interact(placed.rect, ui.id().with(id), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| {
            WidgetInfo::labeled(WidgetType::Other, true, Caption::of(element).label(light))
        });
        pen.node(placed, response.hovered());
        if response.clicked()
            || response.secondary_clicked()
            || response.drag_started_by(PointerButton::Primary)
        {
            actions.push(Action::Select(Some(id)));
        }
        if response.double_clicked() {
            actions.push(Action::Do(if element.children.is_empty() {
                Command::Open
            } else {
                Command::Fold
            }));
        }
        if !(picture.is_editable
            && !element.is_tree()
            && response.dragged_by(PointerButton::Primary))
        {
            self.view.translation += response.drag_delta();
        } else if response.drag_started() {
            self.dragged = Some(id);
        }
        response.context_menu(|ui| commands::menu(ui, picture.allowed, actions));
        if pen.zoom >= boxes::MIN_TEXT_ZOOM && !element.is_tree() {
            knobs(ui, pen, placed, &response, actions);
        }
        response.on_hover_ui(|ui| explain(ui, picture, element));
    }

    fn drag(
        &mut self,
        ui: &Ui,
        pen: &Pen<'_>,
        boxes: &[Placed],
        area: Rect,
        actions: &mut Vec<Action>,
    ) {
        let Some(node) = self.dragged else { return };
        let (pointer, is_held, is_called_off, seconds) = ui.input(|input| {
            (
                input.pointer.interact_pos(),
                input.pointer.primary_down(),
                input.key_pressed(Key::Escape),
                input.stable_dt,
            )
        });
        let (Some(index), Some(pointer), false) =
            (pen.picture.file.find(node), pointer, is_called_off)
        else {
            self.dragged = None;
            return;
        };
        let target = target(pen, boxes, index, pointer).filter(|_| area.contains(pointer));
        if !is_held {
            self.dragged = None;
            return actions.extend(target.map(|(spot, _)| Action::Move(node, spot)));
        }
        pen.dragging(index, pointer, target);
        ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
        let inside = area.shrink(MARGIN);
        let beyond = pointer - pointer.max(inside.min).min(inside.max);
        if beyond != Vec2::ZERO {
            self.view.translation -= beyond.normalized() * EDGE_SPEED * seconds.min(0.1);
            ui.ctx().request_repaint();
        }
    }
}

/// The dot for a node's breakpoint, and the knob that folds it.
fn knobs(ui: &Ui, pen: &Pen<'_>, placed: &Placed, node: &Response, actions: &mut Vec<Action>) {
    let element = &pen.picture.file.elements[placed.index];
    let knob = |centre: Pos2, name: &str, is_on: bool| {
        let rect = Rect::from_center_size(centre, Vec2::splat(16.0 * pen.zoom));
        let knob = ui.interact(rect, node.id.with(name), Sense::CLICK);
        knob.widget_info(|| {
            WidgetInfo::selected(
                WidgetType::Checkbox,
                true,
                is_on,
                format!("{name} {}", Caption::of(element)),
            )
        });
        knob
    };
    let is_set = pen.picture.breakpoints.contains(&element.id);
    let dot = knob(placed.rect.left_center() + vec2(14.0 * pen.zoom, 0.0), "Breakpoint on", is_set);
    look::paint_dot(pen.painter, dot.rect.center(), 4.5 * pen.zoom, is_set, dot.hovered());
    if dot.on_hover_text("Breakpoint: pause when the inspected agent enters this node").clicked() {
        actions.push(Action::ToggleBreakpoint(element.id));
    }
    if !element.children.is_empty() {
        let is_folded = pen.picture.folded.contains(&element.id);
        let fold = knob(placed.rect.right_center(), "Fold", is_folded);
        pen.fold_knob(
            fold.rect.center(),
            is_folded.then_some(element.end - placed.index - 1),
            fold.hovered(),
        );
        if fold
            .on_hover_text(if is_folded { "Show its children" } else { "Hide its children" })
            .clicked()
        {
            actions.extend([Action::Select(Some(element.id)), Action::Do(Command::Fold)]);
        }
    }
}

fn explain(ui: &mut Ui, picture: &Picture<'_>, element: &Element) {
    ui.set_max_width(360.0);
    ui.label(Caption::of(element).to_string());
    if let Some(light) = picture.lights.get(&element.id) {
        ui.strong(light.reason());
    }
    for problem in picture.problems_of(element.id) {
        ui.colored_label(problem.colour(), &problem.text);
    }
    if element.is_call() {
        ui.weak("Double-click to open it");
    }
}

/// Where the node at `moved` goes if it is dropped at `pointer`, and the box that is hit. It goes
/// into a box that may have children if dropped on its middle, and otherwise before or after the
/// box.
fn target(pen: &Pen<'_>, boxes: &[Placed], moved: usize, pointer: Pos2) -> Option<(Spot, Rect)> {
    let Picture { file, catalogue, .. } = pen.picture;
    let is_hit = |placed: &&Placed| placed.rect.expand(5.0 * pen.zoom).contains(pointer);
    let Placed { index, rect, .. } = *boxes.iter().find(is_hit)?;
    let (element, height) = (&file.elements[index], (pointer.y - rect.top()) / rect.height());
    let spot = match height {
        _ if (moved..file.elements[moved].end).contains(&index) => return None,
        _ if element.is_tree() => Spot::Into(index),
        0.25..0.75 if catalogue.is_parent(element) => Spot::Into(index),
        ..0.5 => Spot::Before(index),
        _ => Spot::After(index),
    };
    Some((spot, rect))
}
