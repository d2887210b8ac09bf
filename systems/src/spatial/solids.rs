//! The triangles of a level that block sight and sound, in square tiles that come and go singly.

use std::sync::{Arc, OnceLock};

use fearless_simd::prelude::*;
use glam::{IVec2, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::bvh::{Bvh, Occluders, Packet, Rays};
use crate::math::geometry::x_range;
use crate::math::lanes::dispatch;
use crate::math::{InstructionSet, LANES};

/// The triangles that touch one tile.
pub type TileSolids = Arc<[[Vec3; 3]]>;

/// The tiles that have triangles. Each gets its hierarchy when a ray first needs it.
#[derive(Clone, Debug)]
pub struct Solids {
    /// The side of a tile in metres. Tiles are counted from the origin.
    side: f64,
    tiles: FxHashMap<IVec2, (TileSolids, Arc<OnceLock<Bvh>>)>,
    /// The first and the last column and row that have ever had a tile.
    range: [IVec2; 2],
}

impl Solids {
    /// No triangles, and tiles with a `side` in metres.
    pub fn new(side: f64) -> Self {
        Self { side, tiles: FxHashMap::default(), range: [IVec2::MAX, IVec2::MIN] }
    }

    /// Some triangles, in four tiles that meet at the origin.
    pub fn of(triangles: &TileSolids) -> Self {
        let mut solids = Self::new(1e6);
        for tile in [IVec2::ZERO, IVec2::NEG_X, IVec2::NEG_Y, IVec2::NEG_ONE] {
            solids.set_tile(
                tile,
                triangles
                    .iter()
                    .copied()
                    .filter(|own| Self::is_in(solids.side, tile, own))
                    .collect(),
            );
        }
        solids
    }

    /// What stands in for the triangles of a level of which only the `ground` is known: that, and a wall of `height` on
    /// each of its `edges`.
    pub fn stand_ins(
        ground: impl Iterator<Item = [Vec3; 3]>,
        edges: impl Iterator<Item = [Vec3; 2]>,
        height: f32,
    ) -> TileSolids {
        let wall = |[a, b]: [Vec3; 2]| {
            [[a, b, b + Vec3::Z * height], [a, b + Vec3::Z * height, a + Vec3::Z * height]]
        };
        ground.chain(edges.flat_map(wall)).collect()
    }

    /// The side of a tile, in metres.
    pub fn side(&self) -> f64 {
        self.side
    }

    /// Whether the box of a triangle is in a `tile`. One that only touches it is not, unless it lies flat on its border.
    pub fn is_in(side: f64, tile: IVec2, [a, b, c]: &[Vec3; 3]) -> bool {
        let [low, high] = [a.min(*b).min(*c), a.max(*b).max(*c)]
            .map(|corner| corner.truncate().as_dvec2() / side);
        let first = low.floor().as_ivec2();
        first.cmple(tile).all() && tile.cmple((high.ceil().as_ivec2() - 1).max(first)).all()
    }

    /// Replaces the triangles of a tile.
    pub fn set_tile(&mut self, tile: IVec2, triangles: TileSolids) {
        if triangles.is_empty() {
            self.tiles.remove(&tile);
        } else {
            self.tiles.insert(tile, (triangles, Arc::default()));
            self.range = [self.range[0].min(tile), self.range[1].max(tile)];
        }
    }

    /// The tiles with their triangles, row by row.
    pub fn tiles(&self) -> Vec<(IVec2, &TileSolids)> {
        let mut tiles: Vec<_> = self.tiles.iter().map(|(&tile, own)| (tile, &own.0)).collect();
        tiles.sort_unstable_by_key(|(tile, _)| (tile.y, tile.x));
        tiles
    }

    /// A bit for each of the `rays` that meets a triangle. It adds to the `occluders` of their start.
    pub fn blocked(&self, set: InstructionSet, rays: &Rays, occluders: &mut Occluders) -> u32 {
        let reach = self.trace::<false>(set, rays, occluders);
        reach[..rays.ends().len()]
            .iter()
            .rev()
            .fold(0, |bits, &reach| bits << 1 | u32::from(reach < 0.0))
    }

    /// The share of the line between two points before the first triangle that it meets.
    pub fn first_hit(&self, set: InstructionSet, from: Vec3, to: Vec3) -> Option<f32> {
        Some(self.trace::<true>(set, &Rays::new(from, [to]), &mut Occluders::default())[0])
            .filter(|&share| share < 1.0)
    }

    /// Whether a triangle is in an upright box between two `heights`. Seen from above, the box reaches `margin` metres beyond two
    /// `points`, along the unit vector `axis` and across it.
    pub fn meets_box(
        &self,
        points: [Vec2; 2],
        axis: Vec2,
        margin: f32,
        [bottom, top]: [f32; 2],
    ) -> bool {
        let local = |place: Vec3| {
            let offset = place.truncate() - points[0];
            Vec3::new(axis.dot(offset), axis.perp_dot(offset), place.z)
        };
        let far = local(points[1].extend(0.0)).truncate();
        let inner = [
            (far.min(Vec2::ZERO) - margin).extend(bottom),
            (far.max(Vec2::ZERO) + margin).extend(top),
        ];
        let outer = [
            (points[0].min(points[1]) - 2.0 * margin).extend(bottom),
            (points[0].max(points[1]) + 2.0 * margin).extend(top),
        ];
        let [first, last] =
            outer.map(|corner| (corner.truncate().as_dvec2() / self.side).floor().as_ivec2());
        let mut tiles =
            (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new(x, y)));
        tiles.any(|tile| {
            self.tiles.get(&tile).is_some_and(|(triangles, bvh)| {
                let is_inside = |index: usize| meets(triangles[index].map(local), inner);
                bvh.get_or_init(|| self.build(tile, triangles)).any_in(outer, is_inside)
            })
        })
    }

    fn trace<const NEAREST: bool>(
        &self,
        set: InstructionSet,
        rays: &Rays,
        occluders: &mut Occluders,
    ) -> [f32; LANES] {
        // More than the boxes reach beyond their tiles.
        let slack =
            0.01 + 4e-6 * f64::from(rays.bounds[0].abs().max(rays.bounds[1].abs()).max_element());
        dispatch!(set, simd => {
            // Inside the dispatch, rounding down is one instruction and not a call.
            let tile_at = |metres: f64| (metres / self.side).floor() as i32;
            let between = |low: f64, high: f64, axis: usize| {
                tile_at(low - slack).max(self.range[0][axis])..=tile_at(high + slack).min(self.range[1][axis])
            };
            let (low, high) = (rays.bounds[0].as_dvec3(), rays.bounds[1].as_dvec3());
            let (columns, rows) = (between(low.x, high.x, 0), between(low.y, high.y, 1));
            let mut packet = Packet::new(simd, rays);
            for row in rows {
                let mut columns = columns.clone();
                if columns.end().saturating_sub(*columns.start()) > 3 {
                    let (bottom, top) = (f64::from(row) * self.side - slack, f64::from(row + 1) * self.side + slack);
                    let spans = rays.ends().filter_map(|end| x_range(&[rays.from, end].map(|at| at.truncate().as_dvec2()), bottom, top));
                    let (left, right) = spans.fold((f64::MAX, f64::MIN), |all, own| (all.0.min(own.0), all.1.max(own.1)));
                    columns = between(left, right, 0);
                }
                for column in columns {
                    let tile = IVec2::new(column, row);
                    if let Some((triangles, bvh)) = self.tiles.get(&tile) {
                        bvh.get_or_init(|| self.build(tile, triangles)).trace::<_, NEAREST>(triangles, &mut packet, occluders);
                    }
                }
            }
            packet.reach.to_array()
        })
    }

    #[cold]
    fn build(&self, tile: IVec2, triangles: &[[Vec3; 3]]) -> Bvh {
        let [low, high]: [Vec2; 2] =
            [tile, tile + 1].map(|corner| (corner.as_dvec2() * self.side).as_vec2());
        Bvh::new(triangles, [low.extend(f32::MIN), high.extend(f32::MAX)])
    }
}

/// Whether a triangle meets a box: no axis of the separating axis test lies between them.
fn meets(corners: [Vec3; 3], [low, high]: [Vec3; 2]) -> bool {
    let (half, [a, b, c]) = (0.5 * (high - low), corners.map(|corner| corner - low.midpoint(high)));
    let across =
        [b - a, c - b, a - c].into_iter().flat_map(|edge| Vec3::AXES.map(|axis| axis.cross(edge)));
    Vec3::AXES.into_iter().chain([(b - a).cross(c - a)]).chain(across).all(|axis| {
        let (along, reach) =
            (Vec3::new(axis.dot(a), axis.dot(b), axis.dot(c)), half.dot(axis.abs()));
        along.min_element() <= reach && along.max_element() >= -reach
    })
}
