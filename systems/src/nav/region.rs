//! A part of the map: an obstacle, or a patch of some area.

use std::hash::{Hash, Hasher};

use glam::{DVec2, Vec2, Vec3};

use super::octree::Solid;
use super::tessellate::tessellate;
use crate::math::geometry::{bounds, edges, hull, nearest_on_segment, segments_within};

/// A polygon between two heights.
#[derive(Clone, Debug)]
pub struct Region {
    /// As they were given.
    corners: Vec<Vec2>,
    /// Convex, counter-clockwise polygons that together cover the region.
    pub(super) pieces: Vec<Vec<DVec2>>,
    pub(super) outline: Vec<[Vec2; 2]>,
    pub(super) heights: [f32; 2],
    bounds: (Vec2, Vec2),
}

impl Hash for Region {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.heights.map(f32::to_bits).hash(hasher);
        self.outline.iter().for_each(|[from, _]| from.to_array().map(f32::to_bits).hash(hasher));
    }
}

impl Region {
    /// The heights of a region that has all.
    pub const ALL_HEIGHTS: [f32; 2] = [-1e9, 1e9];

    /// The inside of `outline`, which may wind either way and need not be convex.
    pub fn new(outline: &[Vec2], heights: [f32; 2]) -> Result<Self, &'static str> {
        let corners = outline.to_vec();
        let ring: Vec<DVec2> = outline.iter().map(|point| point.as_dvec2()).collect();
        let (low, high) = bounds(ring.iter().copied());
        let mesh = tessellate(&[vec![ring]]).map_err(|_| "encloses no ground")?;
        let (mut pieces, mut outline) = (Vec::new(), Vec::new());
        for corners in (0..mesh.len()).map(|polygon| mesh.corners(polygon)) {
            pieces.push(hull(corners.iter().map(|corner| corner.point).collect()));
            let walls = edges(corners).filter(|(from, _)| from.neighbour == super::polygons::WALL);
            outline.extend(walls.map(|(from, to)| [from.point.as_vec2(), to.point.as_vec2()]));
        }
        pieces.retain(|piece| piece.len() >= 3);
        outline.retain(|[from, to]| from != to);
        Ok(Self { corners, pieces, outline, heights, bounds: (low.as_vec2(), high.as_vec2()) })
    }

    /// The low and high corners of the bounding box.
    pub fn bounds(&self) -> (Vec2, Vec2) {
        self.bounds
    }

    /// The corners that it was made from.
    pub fn corners(&self) -> &[Vec2] {
        &self.corners
    }

    /// The region as solids for an octree.
    pub fn prisms(&self) -> impl Iterator<Item = Solid> {
        let outline = |piece: &Vec<DVec2>| piece.iter().map(|point| point.as_vec2()).collect();
        self.pieces.iter().map(move |piece| Solid::Prism(outline(piece), self.heights))
    }

    /// The area in m².
    pub fn area(&self) -> f64 {
        let twice = |piece: &Vec<DVec2>| {
            edges(piece).map(|(&a, &b)| (a - piece[0]).perp_dot(b - piece[0])).sum::<f64>()
        };
        self.pieces.iter().map(twice).sum::<f64>() / 2.0
    }

    /// A point in the middle of each convex piece.
    pub fn piece_centres(&self) -> impl Iterator<Item = Vec2> {
        self.pieces.iter().map(|piece| (piece.iter().sum::<DVec2>() / piece.len() as f64).as_vec2())
    }

    /// The region's nearest point to `point`.
    pub fn nearest(&self, point: Vec2) -> Vec2 {
        if self.contains(point) {
            return point;
        }
        let on_outline = self.outline.iter().map(|[a, b]| {
            nearest_on_segment(a.as_dvec2(), b.as_dvec2(), point.as_dvec2()).as_vec2()
        });
        on_outline
            .min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)))
            .unwrap_or(point)
    }

    /// Whether the line between two points meets the outline.
    pub fn is_crossed_by(&self, line: [Vec2; 2]) -> bool {
        let wide = |ends: [Vec2; 2]| ends.map(|end| end.as_dvec2());
        self.outline.iter().any(|&side| segments_within(wide(side), wide(line), 0.0))
    }

    /// Whether a line goes through the region, if that lay between `heights`.
    pub fn is_pierced_by(&self, line: [Vec3; 2], [bottom, top]: [f32; 2]) -> bool {
        let ([from, to], flat) = (line, line.map(|end| end.truncate().as_dvec2()));
        let heights = [[from.z - bottom, to.z - bottom], [top - from.z, top - to.z]]
            .map(|pair| pair.map(f64::from));
        self.pieces.iter().any(|piece| {
            // The shares of the line between which it is inside this piece.
            let [mut enters, mut leaves] = [0.0_f64, 1.0];
            for [first, last] in edges(piece)
                .map(|(&a, &b)| flat.map(|end| (b - a).perp_dot(end - a)))
                .chain(heights)
            {
                match (first > 0.0, last > 0.0) {
                    (true, true) => {}
                    (false, true) => enters = enters.max(first / (first - last)),
                    (true, false) => leaves = leaves.min(first / (first - last)),
                    (false, false) => return false,
                }
            }
            enters < leaves
        })
    }

    /// Whether it was given heights.
    pub fn has_heights(&self) -> bool {
        self.heights != Self::ALL_HEIGHTS
    }

    /// The same region between other `heights`.
    pub fn with_heights(self, heights: [f32; 2]) -> Self {
        Self { heights, ..self }
    }

    /// The lowest and highest height, in metres.
    pub fn heights(&self) -> [f32; 2] {
        self.heights
    }

    /// Whether `point` is inside the region, as seen from above.
    pub fn contains(&self, point: Vec2) -> bool {
        let is_left = |(&a, &b): (&DVec2, &DVec2)| (b - a).perp_dot(point.as_dvec2() - a) >= 0.0;
        point.cmpge(self.bounds.0).all()
            && point.cmple(self.bounds.1).all()
            && self.pieces.iter().any(|piece| edges(piece).all(is_left))
    }

    /// The convex pieces, each grown by at least `margin` on every side.
    pub(super) fn inflated(&self, margin: f64) -> impl Iterator<Item = Vec<DVec2>> {
        // The corners of an octagon round the unit circle.
        let slant = std::f64::consts::SQRT_2 - 1.0;
        let quarters = [DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y];
        let octagon = quarters.map(|axis| [axis + axis.perp() * slant, axis - axis.perp() * slant]);
        self.pieces.iter().map(move |piece| {
            let round = |&point: &DVec2| {
                octagon.as_flattened().iter().map(|&out| point + out * margin).collect::<Vec<_>>()
            };
            if margin > 0.0 { hull(piece.iter().flat_map(round).collect()) } else { piece.clone() }
        })
    }
}
