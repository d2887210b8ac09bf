//! The detail mesh, which gives the height of the ground. The public API calls it the relief.

use glam::{DVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};

/// Triangles that follow the ground, for each of the original polygons.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DetailMesh {
    triangles: Vec<Box<[[Vec3; 3]]>>,
    /// The numbers that are free for reuse.
    spare: Vec<u32>,
    /// Metres by which the polygons keep back from the level's walls.
    pub erosion: f32,
    /// The least height between two floors, in metres.
    pub headroom: f32,
}

impl DetailMesh {
    /// Each polygon has at least one triangle.
    pub fn new(by_polygon: &[Vec<[Vec3; 3]>], erosion: f32, headroom: f32) -> Self {
        let triangles = by_polygon.iter().map(|own| own.as_slice().into()).collect();
        Self { triangles, spare: Vec::new(), erosion, headroom }
    }

    /// Adds the triangles of another polygon, and returns their number.
    pub(super) fn add(&mut self, triangles: &[[Vec3; 3]]) -> u32 {
        let number = self.spare.pop().unwrap_or(self.triangles.len() as u32);
        self.triangles.resize(self.triangles.len().max(number as usize + 1), Box::default());
        self.triangles[number as usize] = triangles.into();
        number
    }

    /// Frees the triangles of a polygon of which no piece is left, unless they are gone already.
    pub(super) fn release(&mut self, polygon: u32) {
        let old = std::mem::take(&mut self.triangles[polygon as usize]);
        self.spare.extend((!old.is_empty()).then_some(polygon));
    }

    /// The triangles of one polygon.
    #[inline]
    pub fn triangles(&self, polygon: u32) -> &[[Vec3; 3]] {
        &self.triangles[polygon as usize]
    }

    /// The lowest and highest ground.
    pub(super) fn heights(&self) -> (f32, f32) {
        let heights = self.triangles.iter().flat_map(|own| own.as_flattened()).map(|point| point.z);
        heights.fold((f32::MAX, f32::MIN), |(low, high), z| (low.min(z), high.max(z)))
    }

    /// The height at `point`, from the triangle that holds the point, or else from the one that
    /// misses it least.
    #[inline]
    pub(super) fn height(&self, polygon: u32, point: DVec2) -> f32 {
        let (point, triangles) = (point.as_vec2(), self.triangles(polygon));
        let (mut best, mut height) = (f32::MIN, triangles[0][0].z);
        for [a, b, c] in triangles {
            let [to_a, to_b, to_c]: [Vec2; 3] = [a, b, c].map(|corner| corner.truncate() - point);
            let weights = Vec3::new(to_b.perp_dot(to_c), to_c.perp_dot(to_a), to_a.perp_dot(to_b));
            let weights = weights * (1.0 / weights.element_sum());
            // The weights are NaN for a triangle without area, which thus never wins.
            let least = weights.min_element();
            if least > best && weights.is_finite() {
                let weights = weights.max(Vec3::ZERO);
                (best, height) =
                    (least, weights.dot(Vec3::new(a.z, b.z, c.z)) / weights.element_sum());
                if least >= -1e-4 {
                    break;
                }
            }
        }
        height
    }
}
