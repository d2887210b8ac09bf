//! Slits in the floor. Rasterising fills every cell that a triangle touches, and so would close any gap under two cells wide.

use glam::{IVec2, Vec2, Vec3};
use rerecast::{AreaType, CompactHeightfield};

use super::BakeConfig;
use crate::math::geometry::x_range;

/// Each triangle covers so many metres beyond its edges, so that a crack of twice this is no slit.
const OVERLAP: f32 = 0.025;
/// The metres between the points at which a cell is tested, unless that would give more than 8 by 8.
const SPACING: f32 = 0.045;

/// Makes each span unwalkable whose cell the `triangles` do not cover at about its height. They are in cells.
pub(super) fn open_slits(
    compact: &mut CompactHeightfield,
    config: &BakeConfig,
    triangles: impl Iterator<Item = [Vec3; 3]>,
) {
    let side = (config.cell_size / SPACING).ceil().min(8.0) as u32;
    let offset = |sample: u32| {
        (Vec2::new((sample % side) as f32, (sample / side) as f32) + 0.5) / side as f32
    };
    let offsets: Vec<Vec2> = (0..side * side).map(offset).collect();
    let (all, overlap, last) = (
        u64::MAX >> (64 - offsets.len()),
        OVERLAP / config.cell_size,
        i32::from(compact.width) - 1,
    );
    let mut covered = vec![0_u64; compact.spans.len()];
    for [a, b, c] in triangles {
        let normal = (b - a).cross(c - a);
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        if normal.z.abs() < 1e-6 {
            continue;
        }
        let (slope, flat) = (-normal.truncate() / normal.z, [a, b, c].map(Vec3::truncate));
        let inward = [0, 1, 2].map(|at| {
            (flat[(at + 1) % 3] - flat[at]).perp().normalize_or_zero() * normal.z.signum()
        });
        let depth = |point: Vec2| {
            [0, 1, 2]
                .map(|at| inward[at].dot(point - flat[at]) + overlap)
                .into_iter()
                .fold(f32::MAX, f32::min)
        };
        for y in ((low.y - overlap) as i32).max(0)..=((high.y + overlap) as i32).min(last) {
            let [bottom, top] = [y as f32 - overlap, y as f32 + 1.0 + overlap].map(f64::from);
            let Some((left, right)) = x_range(&flat.map(|corner| corner.as_dvec2()), bottom, top)
            else {
                continue;
            };
            for x in ((left as f32 - overlap) as i32).max(0)
                ..=((right as f32 + overlap) as i32).min(last)
            {
                let corner = IVec2::new(x, y).as_vec2();
                let middle = a.z + slope.dot(corner + 0.5 - flat[0]);
                let reach = 0.5 * slope.abs().element_sum();
                let heights = (middle - reach).clamp(low.z, high.z) - 1.0
                    ..=(middle + reach).clamp(low.z, high.z) + f32::from(config.climb) + 1.0;
                for span in compact.cell_at(x as u16, y as u16).index_range() {
                    if covered[span] != all && heights.contains(&f32::from(compact.spans[span].y)) {
                        covered[span] |= match depth(corner + 0.5) > 0.71 {
                            true => all,
                            false => offsets.iter().rev().fold(0, |bits, &offset| {
                                bits << 1 | u64::from(depth(corner + offset) >= 0.0)
                            }),
                        };
                    }
                }
            }
        }
    }
    for (area, _) in compact.areas.iter_mut().zip(covered).filter(|&(_, covered)| covered != all) {
        *area = AreaType::NOT_WALKABLE;
    }
}
