//! Coloured triangles and lines in the world, laid out as the shaders read them.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use egui::Color32;
use glam::{Vec2, Vec3};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Corner {
    pub(super) place: [f32; 3],
    /// The colour, with premultiplied alpha like all colours here.
    pub(super) colour: [u8; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Stroke {
    ends: [[f32; 3]; 2],
    /// The width, in points of the window.
    width: f32,
    colour: [u8; 4],
}

/// One agent.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Figure {
    /// The position of its feet, or in the air of its centre.
    pub(super) place: [f32; 3],
    pub(super) radius: f32,
    pub(super) facing: [f32; 2],
    /// Metres from its feet to its top; 0 for a flyer.
    pub(super) height: f32,
    /// 1 if it is selected.
    pub(super) ring: f32,
    pub(super) colour: [u8; 4],
}

/// A set of triangles and lines. Clones share their shapes, which is how the renderer recognises
/// those that it has already uploaded.
#[derive(Clone, Default)]
pub(crate) struct Sketch {
    /// Three corners for each triangle.
    pub(super) corners: Arc<Vec<Corner>>,
    pub(super) strokes: Arc<Vec<Stroke>>,
    /// Lines of text that explain the sketch.
    pub(super) captions: Vec<String>,
}

impl Sketch {
    pub(super) fn triangle(&mut self, corners: [(Vec3, Color32); 3]) {
        let corners = corners
            .map(|(place, colour)| Corner { place: place.into(), colour: colour.to_array() });
        Arc::make_mut(&mut self.corners).extend(corners);
    }

    /// Adds a quad, whose corners are in order round it.
    pub(super) fn quad(&mut self, [a, b, c, d]: [(Vec3, Color32); 4]) {
        self.triangle([a, b, c]);
        self.triangle([a, c, d]);
    }

    pub(crate) fn line(&mut self, ends: [Vec3; 2], width: f32, colour: Color32) {
        let stroke = Stroke { ends: ends.map(Into::into), width, colour: colour.to_array() };
        Arc::make_mut(&mut self.strokes).push(stroke);
    }

    /// Adds a horizontal circle.
    pub(crate) fn ring(&mut self, centre: Vec3, radius: f32, width: f32, colour: Color32) {
        let point = |step: u8| {
            centre
                + (Vec2::from_angle(f32::from(step) * std::f32::consts::TAU / 24.0) * radius)
                    .extend(0.0)
        };
        (0..24).for_each(|step| self.line([point(step), point(step + 1)], width, colour));
    }

    /// Adds a horizontal arrow along `span`.
    pub(super) fn arrow(&mut self, middle: Vec3, span: Vec2, colour: Color32) {
        let tip = middle + span.extend(0.0) / 2.0;
        for back in [span, 0.3 * span + 0.17 * span.perp(), 0.3 * span - 0.17 * span.perp()] {
            self.line([tip - back.extend(0.0), tip], 1.2, colour);
        }
    }
}
