//! Boolean operations: from any rings to rings that cross neither themselves nor each other.

use glam::DVec2;
use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay::{Overlay, ShapeType};
use i_overlay::core::overlay_rule::OverlayRule;

use super::snap_grid::{GridPoint, SnapGrid, to_metres};

pub(super) type Ring = Vec<GridPoint>;

/// The walls round the ground that the shapes cover.
pub(super) fn unite(
    shapes: &[Vec<Vec<DVec2>>],
    grid: &mut SnapGrid,
) -> Result<Vec<Ring>, &'static str> {
    let mut overlay = Overlay::new(0);
    let mut ground = Vec::new();
    for shape in shapes {
        let (mut outer, mut holes) = (Vec::new(), Vec::new());
        for (index, ring) in shape.iter().enumerate() {
            let ring = ring.iter().map(|&point| grid.add(point)).collect::<Result<_, _>>()?;
            // Untangle each ring alone first, or rings of opposite winding would cancel where they
            // overlap.
            let untangled = subtract(&mut overlay, &[ring], &[]);
            if index == 0 { &mut outer } else { &mut holes }.extend(untangled);
        }
        let has_holes = !holes.is_empty();
        ground.extend(if has_holes { subtract(&mut overlay, &outer, &holes) } else { outer });
    }
    if shapes.len() > 1 {
        ground = subtract(&mut overlay, &ground, &[]);
    }
    // A corner that rounding has pushed through a wall crosses it twice, and would open a gap.
    let mut has_moved = false;
    for point in ground.iter_mut().flatten() {
        let welded = grid.add(to_metres(*point))?;
        has_moved |= std::mem::replace(point, welded) != welded;
    }
    Ok(if has_moved { subtract(&mut overlay, &ground, &[]) } else { ground })
}

/// Rings with the ground on their left, round all that `kept` winds round and `removed` does not.
pub(super) fn subtract(overlay: &mut Overlay<i64>, kept: &[Ring], removed: &[Ring]) -> Vec<Ring> {
    overlay.clear();
    kept.iter().for_each(|ring| overlay.add_contour(ring, ShapeType::Subject));
    removed.iter().for_each(|ring| overlay.add_contour(ring, ShapeType::Clip));
    overlay.overlay(OverlayRule::Difference, FillRule::NonZero).into_iter().flatten().collect()
}
