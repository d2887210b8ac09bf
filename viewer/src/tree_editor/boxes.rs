//! Paints the boxes and wires of the graph.

use egui::epaint::CubicBezierShape;
use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, pos2, vec2,
};

use super::canvas::Picture;
use super::catalogue::Role;
use super::layout::{GAP, Placed};
use super::look::{self, Caption};
use super::splices::Spot;

/// The least zoom at which boxes show text.
pub(super) const MIN_TEXT_ZOOM: f32 = 0.4;
pub(super) const GROUND: Color32 = Color32::from_gray(18);
const FILL: Color32 = Color32::from_gray(42);
const WIRE: Color32 = Color32::from_gray(95);
const TITLE: Color32 = Color32::from_gray(235);
const DETAIL: Color32 = Color32::from_gray(175);
const ACCENT: Color32 = Color32::from_rgb(110, 185, 255);

/// Paints one frame of the graph. Its own lengths are in points at a zoom of 1, but the boxes that
/// it is given are in window coordinates.
pub(super) struct Pen<'a> {
    pub(super) painter: &'a Painter,
    pub(super) zoom: f32,
    pub(super) picture: &'a Picture<'a>,
}

impl Pen<'_> {
    /// The font at this zoom, rounded to whole points, since each size takes room in the glyph
    /// atlas.
    fn font(&self, size: f32) -> FontId {
        FontId::proportional((size * self.zoom).round().max(4.0))
    }

    fn stroke(&self, width: f32, colour: Color32) -> Stroke {
        Stroke::new((width * self.zoom).max(1.0), colour)
    }

    /// Paints the wires. Wires to running nodes are lit, and lie on top.
    pub(super) fn wires(&self, boxes: &[Placed]) {
        let mut lit = Vec::new();
        for (child, parent) in boxes.iter().filter_map(|child| Some((child, &boxes[child.parent?])))
        {
            let (from, to) = (parent.rect.right_center(), child.rect.left_center());
            if !self.painter.clip_rect().intersects(Rect::from_two_pos(from, to)) {
                continue;
            }
            let bend = from.x + GAP.x * self.zoom / 2.0;
            let corners = [from, pos2(bend, from.y), pos2(bend, to.y), to];
            let wire = |stroke| {
                [0, 1, 2].map(|leg| Shape::line_segment([corners[leg], corners[leg + 1]], stroke))
            };
            let light = self.picture.lights.get(&self.picture.file.elements[child.index].id);
            match light.filter(|light| light.is_running()) {
                Some(light) => lit.extend(wire(self.stroke(2.5, light.colour()))),
                None => self.painter.extend(wire(self.stroke(1.3, WIRE))),
            }
        }
        self.painter.extend(lit);
    }

    pub(super) fn node(&self, &Placed { index, rect, .. }: &Placed, is_hovered: bool) {
        let Self { painter, zoom, picture } = *self;
        let element = &picture.file.elements[index];
        let (light, problem) =
            (picture.lights.get(&element.id), picture.problems_of(element.id).next());
        let role = picture.catalogue.of(element).map_or(Role::Unknown, |known| known.role);
        let (rounding, plain) = (5.0 * zoom, Color32::from_gray(if is_hovered { 150 } else { 72 }));
        let fill = light.map_or(FILL, |light| {
            FILL.blend(light.colour().gamma_multiply(if light.is_running() { 0.25 } else { 0.12 }))
        });
        let edge = light.map_or(self.stroke(1.0, plain), |light| self.stroke(1.8, light.colour()));
        painter.rect(rect, rounding, fill, edge, StrokeKind::Inside);
        if picture.selected == Some(element.id) {
            painter.rect_stroke(
                rect.expand(1.5),
                rounding + 1.5,
                self.stroke(2.0, ACCENT),
                StrokeKind::Outside,
            );
        }
        if let Some(problem) = problem {
            let corner = rect.left_top() + Vec2::splat(2.0 * zoom);
            painter.circle_filled(corner, (8.0 * zoom).max(3.0), problem.colour());
            painter.text(corner, Align2::CENTER_CENTER, "!", self.font(13.0), Color32::BLACK);
        }
        if zoom < MIN_TEXT_ZOOM {
            if picture.breakpoints.contains(&element.id) {
                look::paint_dot(painter, rect.left_center(), 3.0, true, false);
            }
            return;
        }
        let Caption { title, detail } = Caption::of(element);
        let inside = Rect::from_min_max(
            rect.min + vec2(if element.is_tree() { 10.0 } else { 25.0 }, 4.0) * zoom,
            rect.max - vec2(9.0, 4.0) * zoom,
        );
        let (mut second_line, has_two_lines) = (inside, !detail.is_empty() || light.is_some());
        if let Some(light) = light {
            let word = painter.text(
                inside.right_bottom(),
                Align2::RIGHT_BOTTOM,
                light.word(),
                self.font(11.0),
                light.colour(),
            );
            second_line.max.x = word.left() - 4.0 * zoom;
        }
        let align = if has_two_lines { Align2::LEFT_TOP } else { Align2::LEFT_CENTER };
        let tint = if light.is_some() { 0.15 } else { 0.7 };
        self.words(title, 14.0, TITLE.lerp_to_gamma(role.colour(), tint), inside, align);
        self.words(detail, 11.5, DETAIL, second_line, Align2::LEFT_BOTTOM);
    }

    /// Paints one line of text, cut short to fit.
    fn words(&self, text: String, size: f32, colour: Color32, room: Rect, align: Align2) {
        let mut job = LayoutJob::simple_singleline(text, self.font(size), colour);
        job.wrap = TextWrapping::truncate_at_width(room.width());
        let galley = self.painter.layout_job(job);
        self.painter.galley(align.align_size_within_rect(galley.size(), room).min, galley, colour);
    }

    /// Paints the knob that folds a node. `hidden` counts the nodes below a folded node.
    pub(super) fn fold_knob(&self, centre: Pos2, hidden: Option<usize>, is_hovered: bool) {
        let (stroke, arm) =
            (self.stroke(1.0, if is_hovered { TITLE } else { DETAIL }), 3.0 * self.zoom);
        self.painter.circle(centre, 6.0 * self.zoom, FILL, self.stroke(1.0, WIRE));
        self.painter.hline(centre.x - arm..=centre.x + arm, centre.y, stroke);
        if let Some(hidden) = hidden {
            self.painter.vline(centre.x, centre.y - arm..=centre.y + arm, stroke);
            let beside = centre + vec2(11.0 * self.zoom, 0.0);
            self.painter.text(
                beside,
                Align2::LEFT_CENTER,
                format!("{hidden} more"),
                self.font(11.5),
                DETAIL,
            );
        }
    }

    /// Paints an arrow to the target state of each transition that is selected, or whose own state
    /// is.
    pub(super) fn transitions(&self, boxes: &[Placed]) {
        let Picture { file, selected, .. } = *self.picture;
        let of_type = |name: &'static str| {
            boxes.iter().filter(move |placed| file.elements[placed.index].node_type() == name)
        };
        let is_chosen = |transition: &&Placed| {
            file.lineage(transition.index)
                .take(2)
                .any(|index| Some(file.elements[index].id) == selected)
        };
        for transition in of_type("Transition").filter(is_chosen) {
            let name = file.elements[transition.index].attribute("to").map(str::trim);
            let named = of_type("State").filter(|state| {
                name.is_some()
                    && file.elements[state.index].attribute("name").map(str::trim) == name
            });
            // As in the engine, the nearest state machine above the transition wins.
            let distance = |state: &&Placed| {
                let machine = file.elements[state.index].parent;
                file.lineage(transition.index)
                    .position(|above| Some(above) == machine)
                    .unwrap_or(usize::MAX)
            };
            if let Some(state) = named.min_by_key(distance) {
                self.arrow(transition.rect, state.rect);
            }
        }
    }

    fn arrow(&self, from: Rect, to: Rect) {
        let (end, inward) = if to.center().y > from.center().y {
            (to.center_top(), Vec2::DOWN)
        } else {
            (to.center_bottom(), Vec2::UP)
        };
        let (start, reach, head) = (from.left_center(), 50.0 * self.zoom, 8.0 * self.zoom);
        let base = end - inward * head;
        let points = [start, start + Vec2::LEFT * reach, base - inward * reach, base];
        self.painter.add(CubicBezierShape::from_points_stroke(
            points,
            false,
            Color32::TRANSPARENT,
            self.stroke(1.5, ACCENT),
        ));
        let wing = inward.rot90() * head * 0.6;
        self.painter.add(Shape::convex_polygon(
            vec![end, base + wing, base - wing],
            ACCENT,
            Stroke::NONE,
        ));
    }

    /// Names the node that is being dragged, and marks where it would go.
    pub(super) fn dragging(&self, index: usize, pointer: Pos2, target: Option<(Spot, Rect)>) {
        let (stroke, gap) = (Stroke::new(3.0, ACCENT), GAP.y * self.zoom / 2.0);
        match target {
            Some((Spot::Before(_), rect)) => {
                _ = self.painter.hline(rect.x_range(), rect.top() - gap, stroke)
            }
            Some((Spot::After(_), rect)) => {
                _ = self.painter.hline(rect.x_range(), rect.bottom() + gap, stroke)
            }
            Some((Spot::Into(_), rect)) => {
                self.painter.rect(
                    rect,
                    5.0 * self.zoom,
                    ACCENT.gamma_multiply(0.2),
                    stroke,
                    StrokeKind::Outside,
                );
            }
            None => {}
        }
        let title = |index: usize| Caption::of(&self.picture.file.elements[index]).title;
        let destination = match target {
            Some((Spot::Before(other), _)) => format!("before {}", title(other)),
            Some((Spot::After(other), _)) => format!("after {}", title(other)),
            Some((Spot::Into(other), _)) => format!("into {}", title(other)),
            None => "drop it on another node".to_owned(),
        };
        let words = self.painter.layout_no_wrap(
            format!("{}: {destination}", title(index)),
            FontId::proportional(13.0),
            TITLE,
        );
        let tag = Rect::from_min_size(pointer + vec2(18.0, 18.0), words.size());
        self.painter.rect(tag.expand(5.0), 4.0, FILL, Stroke::new(1.0, ACCENT), StrokeKind::Inside);
        self.painter.galley(tag.min, words, TITLE);
    }
}
