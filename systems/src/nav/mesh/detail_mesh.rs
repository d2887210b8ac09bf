//! The detail mesh, which gives the height of the ground. The public API calls it the relief.

use fearless_simd::prelude::*;
use glam::{DVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::math::lanes::{Floats, dispatch};
use crate::math::{InstructionSet, LANES, set_bits};

const NO_SPAN: [f32; 2] = [f32::MAX, f32::MIN];

/// Triangles that follow the ground, for each of the original polygons.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DetailMesh {
    patches: Vec<Patch>,
    /// For each polygon, its lowest and highest ground.
    spans: Vec<[f32; 2]>,
    /// The numbers that are free for reuse.
    spare: Vec<u32>,
    /// Metres by which the polygons keep back from the level's walls.
    pub erosion: f32,
    /// The least height between two floors, in metres.
    pub headroom: f32,
}

/// The triangles of one polygon.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Patch {
    triangles: Box<[[Vec3; 3]]>,
    /// For each sixteen: their least x and y, and their greatest.
    boxes: Box<[[[f32; LANES]; 4]]>,
}

impl DetailMesh {
    /// Each polygon has at least one triangle.
    pub fn new(by_polygon: &[Vec<[Vec3; 3]>], erosion: f32, headroom: f32) -> Self {
        let mut mesh =
            Self { patches: Vec::new(), spans: Vec::new(), spare: Vec::new(), erosion, headroom };
        for triangles in by_polygon {
            mesh.add(triangles);
        }
        mesh
    }

    /// Adds the triangles of another polygon, and returns their number.
    pub(super) fn add(&mut self, triangles: &[[Vec3; 3]]) -> u32 {
        let number = self.spare.pop().map_or(self.patches.len(), |number| number as usize);
        let count = self.patches.len().max(number + 1);
        self.patches.resize(count, Patch::default());
        self.spans.resize(count, NO_SPAN);
        let boxes = triangles.chunks(LANES).map(|triangles| {
            let mut boxes = [[f32::MAX; LANES]; 4];
            for (lane, &[a, b, c]) in triangles.iter().enumerate() {
                let (low, high) = (a.min(b).min(c), a.max(b).max(c));
                [boxes[0][lane], boxes[1][lane], boxes[2][lane], boxes[3][lane]] =
                    [low.x, low.y, high.x, high.y];
            }
            boxes
        });
        self.patches[number] = Patch { triangles: triangles.into(), boxes: boxes.collect() };
        self.spans[number] = triangles
            .as_flattened()
            .iter()
            .fold(NO_SPAN, |[low, high], point| [low.min(point.z), high.max(point.z)]);
        number as u32
    }

    /// Frees the triangles of a polygon of which no piece is left, unless they are gone already.
    pub(super) fn release(&mut self, polygon: u32) {
        let old = std::mem::take(&mut self.patches[polygon as usize]);
        self.spans[polygon as usize] = NO_SPAN;
        self.spare.extend((!old.triangles.is_empty()).then_some(polygon));
    }

    /// The lowest and highest ground of one polygon.
    #[inline]
    pub(super) fn span(&self, polygon: u32) -> [f32; 2] {
        self.spans[polygon as usize]
    }

    /// The triangles of one polygon.
    #[inline]
    pub fn triangles(&self, polygon: u32) -> &[[Vec3; 3]] {
        &self.patches[polygon as usize].triangles
    }

    /// The lowest and highest ground.
    pub(super) fn heights(&self) -> (f32, f32) {
        self.spans
            .iter()
            .fold(NO_SPAN.into(), |(low, high), span| (span[0].min(low), span[1].max(high)))
    }

    /// The height at `point`, from the triangle that holds the point, or else from the one that
    /// misses it least.
    #[inline]
    pub(super) fn height(&self, polygon: u32, point: DVec2) -> f32 {
        let [low, high] = self.span(polygon);
        if low == high { low } else { self.triangle(polygon, point).0 }
    }

    /// That height, and that triangle.
    #[inline]
    pub(super) fn triangle<'a>(&'a self, polygon: u32, point: DVec2) -> (f32, &'a [Vec3; 3]) {
        let (point, Patch { triangles, boxes }) =
            (point.as_vec2(), &self.patches[polygon as usize]);
        let (mut best, mut height, mut found) = (f32::MIN, triangles[0][0].z, &triangles[0]);
        // Returns whether the triangle holds the point.
        let mut tries = |triangle @ [a, b, c]: &'a [Vec3; 3]| {
            let [to_a, to_b, to_c]: [Vec2; 3] =
                [a.truncate() - point, b.truncate() - point, c.truncate() - point];
            let weights = Vec3::new(to_b.perp_dot(to_c), to_c.perp_dot(to_a), to_a.perp_dot(to_b));
            let weights = weights * (1.0 / weights.element_sum());
            // The weights are NaN for a triangle without area, which thus never wins.
            let least = weights.min_element();
            if least > best && weights.is_finite() {
                let weights = weights.max(Vec3::ZERO);
                (best, height) =
                    (least, weights.dot(Vec3::new(a.z, b.z, c.z)) / weights.element_sum());
                found = triangle;
            }
            best >= -1e-4
        };
        let is_found = dispatch!(InstructionSet::widest(), simd => boxes.iter().zip(triangles.chunks(LANES)).any(
            #[inline(always)]
            |([left, bottom, right, top], triangles)| {
                let is_across = Floats::load_array_ref(simd, left).simd_le(point.x) & Floats::load_array_ref(simd, right).simd_ge(point.x);
                let is_along = Floats::load_array_ref(simd, bottom).simd_le(point.y) & Floats::load_array_ref(simd, top).simd_ge(point.y);
                set_bits((is_across & is_along).to_bitmask()).any(|lane| tries(&triangles[lane]))
            }
        ));
        if !is_found {
            triangles.iter().any(tries);
        }
        (height, found)
    }
}
