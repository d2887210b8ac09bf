//! Where the user looks from, and the mapping between the world and the window.

use egui::{Align2, Color32, PointerButton, Pos2, Rect, Response};
use glam::camera::rh::proj::opengl;
use glam::camera::rh::view::look_to_mat4;
use glam::{Mat4, Vec2, Vec3};
use throng::Viewpoint;

/// The vertical field of view, in radians.
const FIELD_OF_VIEW: f32 = 0.8;
/// The least and the greatest height of the view, in metres.
const SPANS: [f32; 2] = [1.0, 1e6];
/// Metres above and below the focus that are drawn from above.
const DEPTH: f32 = 2000.0;
/// Radians for each point that the pointer moves.
const TURNING: f32 = 0.006;

/// The user's camera, which looks at a point from straight above or orbits it.
#[derive(Clone, Debug)]
pub(crate) struct Eye {
    pub(crate) focus: Vec3,
    /// The height of the view at the focus, in metres.
    pub(crate) span: f32,
    pub(crate) is_3d: bool,
    /// The yaw from x and the pitch above level, in radians.
    yaw: f32,
    pitch: f32,
    /// The size of a box to fit, once the shape of the view is known.
    fitting: Option<Vec3>,
}

/// One frame's view and projection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lens {
    pub(crate) rect: Rect,
    /// The camera's position. It is subtracted from all points first, which keeps their precision
    /// far from the origin.
    pub(crate) eye: Vec3,
    pub(crate) turn: Mat4,
    pub(crate) projection: Mat4,
    pub(crate) is_3d: bool,
}

impl Default for Eye {
    fn default() -> Self {
        Self { focus: Vec3::ZERO, span: 50.0, is_3d: false, yaw: 1.2, pitch: -0.7, fitting: None }
    }
}

impl Eye {
    pub(crate) fn fit(&mut self, [low, high]: [Vec3; 2]) {
        (self.focus, self.fitting) = (low.midpoint(high), Some(high - low));
    }

    pub(crate) fn look_closely(&mut self, focus: Vec3) {
        (self.focus, self.span, self.fitting) = (focus, 36.0, None);
    }

    /// Metres from the focus within which overlays are drawn.
    pub(super) fn reach(&self, rect: Rect) -> f32 {
        self.span * rect.aspect_ratio().max(1.0) * if self.is_3d { 0.8 } else { 0.5 }
    }

    pub(super) fn lens(&mut self, rect: Rect) -> Lens {
        let aspect = rect.width().max(1.0) / rect.height().max(1.0);
        if let Some(size) = self.fitting.take() {
            let span = if self.is_3d {
                size.length() / aspect.min(1.0)
            } else {
                size.y.max(size.x / aspect)
            };
            self.span = (1.06 * span).clamp(10.0, SPANS[1]);
        }
        if self.is_3d {
            let forward = (Vec2::from_angle(self.yaw) * self.pitch.cos()).extend(self.pitch.sin());
            let distance = self.span / 2.0 / (FIELD_OF_VIEW / 2.0).tan();
            let projection =
                opengl::perspective(FIELD_OF_VIEW, aspect, 0.02 * distance, 400.0 * distance);
            let (eye, turn) =
                (self.focus - forward * distance, look_to_mat4(Vec3::ZERO, forward, Vec3::Z));
            return Lens { rect, eye, turn, projection, is_3d: true };
        }
        let half = Vec2::new(aspect, 1.0) * self.span / 2.0;
        let projection = opengl::orthographic(-half.x, half.x, -half.y, half.y, -DEPTH, DEPTH);
        Lens { rect, eye: self.focus, turn: Mat4::IDENTITY, projection, is_3d: false }
    }

    /// Pans, turns and zooms by the pointer, and returns whether it panned.
    pub(super) fn steer(&mut self, response: &Response, ui: &egui::Ui) -> bool {
        let (drag, rect) = (response.drag_delta(), response.rect);
        let (is_shifted, zoom) = ui.input(|input| {
            (
                input.modifiers.shift,
                input.zoom_delta() * (0.003 * input.smooth_scroll_delta.y).exp(),
            )
        });
        let is_right = response.dragged_by(PointerButton::Secondary);
        let turns = is_right && self.is_3d && !is_shifted;
        let pans = !turns && (is_right || response.dragged_by(PointerButton::Middle));
        if turns {
            self.yaw -= TURNING * drag.x;
            self.pitch = (self.pitch - TURNING * drag.y).clamp(-1.55, -0.02);
        } else if pans {
            let (ahead, stretch) = match self.is_3d {
                true => (Vec2::from_angle(self.yaw), 1.0 / (-self.pitch.sin()).max(0.3)),
                false => (Vec2::Y, 1.0),
            };
            let shift =
                (ahead.perp() * drag.x + ahead * drag.y * stretch) * self.span / rect.height();
            self.focus += shift.extend(0.0);
        }
        if let Some(pointer) = response.hover_pos().filter(|_| zoom != 1.0) {
            // What is under the pointer stays there.
            let under = self.lens(rect).at_height(pointer, self.focus.z);
            let under = under.filter(|under| under.distance(self.focus) < 3.0 * self.reach(rect));
            let span = (self.span / zoom).clamp(SPANS[0], SPANS[1]);
            self.focus = under.map_or(self.focus, |under| under.lerp(self.focus, span / self.span));
            self.span = span;
        }
        pans
    }

    /// Draws a scale bar of a round length, in the view from above.
    pub(super) fn draw_scale(&self, painter: &egui::Painter, rect: Rect) {
        if self.is_3d {
            return;
        }
        let most = 120.0 * self.span / rect.height();
        let power = 10_f32.powi(most.log10().floor() as i32);
        let metres = [5.0, 2.0]
            .map(|times| times * power)
            .into_iter()
            .find(|&metres| metres <= most)
            .unwrap_or(power);
        let end = rect.right_top() + egui::vec2(-14.0, 34.0);
        let start = end - egui::vec2(metres * rect.height() / self.span, 0.0);
        painter.line_segment([start, end], (2.0, Color32::from_gray(225)));
        let text = if metres < 1.0 {
            format!("{:.0} cm", metres * 100.0)
        } else {
            format!("{metres:.0} m")
        };
        super::label(painter, end - egui::vec2(5.0, 6.0), Align2::RIGHT_BOTTOM, &text);
    }
}

impl Lens {
    pub(super) fn of(rect: Rect, view: &Viewpoint) -> Self {
        let aspect = rect.width().max(1.0) / rect.height().max(1.0);
        Self {
            rect,
            eye: view.position.into(),
            turn: look_to_mat4(Vec3::ZERO, view.forward.into(), view.up.into()),
            projection: opengl::perspective(view.field_of_view.to_radians(), aspect, 0.08, 4000.0),
            is_3d: true,
        }
    }

    /// Where a point is in the window, and the size of a metre there in points; `None` behind the
    /// eye.
    pub(crate) fn project(&self, point: Vec3) -> Option<(Pos2, f32)> {
        let clip = self.projection * (self.turn * (point - self.eye).extend(1.0));
        let half = self.rect.size() / 2.0 / clip.w;
        (clip.w > 0.0).then(|| {
            (
                self.rect.center() + egui::vec2(clip.x, -clip.y) * half,
                self.projection.y_axis.y * half.y,
            )
        })
    }

    /// The start and the direction of the ray through a point of the window.
    pub(super) fn ray(&self, at: Pos2) -> (Vec3, Vec3) {
        let offset = (at - self.rect.center()) / (self.rect.size() / 2.0);
        let across =
            Vec2::new(offset.x / self.projection.x_axis.x, -offset.y / self.projection.y_axis.y);
        match self.is_3d {
            true => {
                (self.eye, self.turn.transpose().transform_vector3(across.extend(-1.0)).normalize())
            }
            false => (self.eye + across.extend(DEPTH), Vec3::NEG_Z),
        }
    }

    /// The point at which the ray through a point of the window reaches a `height`.
    pub(super) fn at_height(&self, at: Pos2, height: f32) -> Option<Vec3> {
        let (start, way) = self.ray(at);
        let metres = (height - start.z) / way.z;
        (metres > 0.0 && metres.is_finite()).then(|| (start + way * metres).with_z(height))
    }
}
