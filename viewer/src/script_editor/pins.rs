//! How pins look: each type has a colour and a shape.

use std::cell::RefCell;
use std::rc::Rc;

use egui::{Color32, Painter, Pos2, Rect, Shape, Stroke, Style, Vec2, vec2};
use egui_snarl::ui::{PinWireInfo, SnarlPin, SnarlStyle, WireStyle};
use throng_graphs::PinType;

/// One pin of one node.
#[derive(Clone)]
pub(super) struct Socket {
    pub(super) node: String,
    pub(super) pin: String,
    pub(super) kind: PinType,
    pub(super) is_input: bool,
}

impl Socket {
    /// Whether a wire can join the two.
    pub(super) fn fits(&self, other: &Self) -> bool {
        let (input, output) = if self.is_input { (self, other) } else { (other, self) };
        self.is_input != other.is_input
            && self.node != other.node
            && input.kind.accepts(output.kind)
    }
}

/// The pins that a frame has drawn, with their places on the canvas.
pub(super) type Drawn = Rc<RefCell<Vec<(Socket, Rect)>>>;

pub(super) fn colour(kind: PinType) -> Color32 {
    match kind {
        PinType::Execution => Color32::from_gray(225),
        PinType::Truth => Color32::from_rgb(236, 104, 104),
        PinType::Number => Color32::from_rgb(122, 208, 122),
        PinType::Point => Color32::from_rgb(240, 196, 84),
        PinType::Text => Color32::from_rgb(226, 134, 214),
        PinType::Agent | PinType::Agents => Color32::from_rgb(96, 176, 246),
        PinType::Any => Color32::from_gray(165),
    }
}

pub(super) struct Look {
    pub(super) socket: Socket,
    pub(super) is_wired: bool,
    /// Whether a wire is being drawn that this pin would not accept.
    pub(super) is_dimmed: bool,
    pub(super) drawn: Drawn,
}

impl SnarlPin for Look {
    fn draw(self, _: &SnarlStyle, style: &Style, rect: Rect, painter: &Painter) -> PinWireInfo {
        let (kind, centre, radius) = (self.socket.kind, rect.center(), rect.width() * 0.38);
        let ink = colour(kind).gamma_multiply(if self.is_dimmed { 0.2 } else { 1.0 });
        let (fill, stroke) = (
            if self.is_wired { ink } else { style.visuals.extreme_bg_color },
            Stroke::new(1.5, ink),
        );
        let polygon = |corners: &[[f32; 2]], centre: Pos2, radius: f32| {
            Shape::convex_polygon(
                corners.iter().map(|&corner| centre + Vec2::from(corner) * radius).collect(),
                fill,
                stroke,
            )
        };
        let square = [[-0.85, -0.85], [0.85, -0.85], [0.85, 0.85], [-0.85, 0.85]];
        let hexagon =
            [[0.0, -1.1], [0.95, -0.55], [0.95, 0.55], [0.0, 1.1], [-0.95, 0.55], [-0.95, -0.55]];
        match kind {
            PinType::Execution => {
                painter.add(polygon(&[[-0.9, -1.1], [1.2, 0.0], [-0.9, 1.1]], centre, radius))
            }
            PinType::Truth => painter.add(polygon(&square, centre, radius)),
            PinType::Point => painter.add(polygon(
                &[[0.0, -1.2], [1.2, 0.0], [0.0, 1.2], [-1.2, 0.0]],
                centre,
                radius,
            )),
            PinType::Text => {
                painter.add(polygon(&square.map(|[x, y]| [x * 1.3, y * 0.7]), centre, radius))
            }
            PinType::Agent => painter.add(polygon(&hexagon, centre, radius)),
            PinType::Agents => {
                painter.add(polygon(&hexagon, centre + vec2(2.0, -2.0), radius * 0.85));
                painter.add(polygon(&hexagon, centre + vec2(-2.0, 2.0), radius * 0.85))
            }
            PinType::Number | PinType::Any => painter.circle(centre, radius, fill, stroke),
        };
        self.drawn.borrow_mut().push((self.socket, rect));
        PinWireInfo { color: colour(kind).gamma_multiply(0.85), style: WireStyle::Bezier3 }
    }
}
