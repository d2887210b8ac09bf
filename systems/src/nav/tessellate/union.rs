//! The booleans: from any rings to rings that cross neither themselves nor each other.

use glam::DVec2;
use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay::{Overlay, ShapeType};
use i_overlay::core::overlay_rule::OverlayRule;
use rustc_hash::FxHashSet;

use super::lattice::{Lattice, Steps, metres};

type Ring = Vec<Steps>;

/// The walls round the ground that the shapes cover.
pub(super) fn unite(
    shapes: &[Vec<Vec<DVec2>>],
    lattice: &mut Lattice,
) -> Result<Vec<Ring>, &'static str> {
    let mut overlay = Overlay::new(0);
    let mut ground = Vec::new();
    for shape in shapes {
        let (mut outer, mut holes) = (Vec::new(), Vec::new());
        for (index, ring) in shape.iter().enumerate() {
            let ring = ring.iter().map(|&point| lattice.add(point)).collect::<Result<_, _>>()?;
            // Each alone first, or rings of opposite winding would cancel where they overlap.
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
        let welded = lattice.add(metres(*point))?;
        has_moved |= std::mem::replace(point, welded) != welded;
    }
    Ok(if has_moved { subtract(&mut overlay, &ground, &[]) } else { ground })
}

/// The first ring that is plainly not what its writer meant: the index of its shape and its own, and what it
/// does wrong. Slight crossings, which real plans have, pass.
pub fn find_slip(shapes: &[Vec<Vec<DVec2>>]) -> Option<([usize; 2], &'static str)> {
    /// The share of a ring's area that may be wound the other way.
    const SLIGHT: f64 = 0.01;
    let (mut overlay, mut lattice) = (Overlay::new(0), Lattice::default());
    for (shape, rings) in shapes.iter().enumerate() {
        let mut untangled = Vec::new();
        for (index, ring) in rings.iter().enumerate() {
            let ring =
                [ring.iter().map(|&point| lattice.add(point).ok()).collect::<Option<_>>()?];
            untangled.push(subtract(&mut overlay, &ring, &[]));
            if area(&ring) < (1.0 - 2.0 * SLIGHT) * area(&untangled[index]) {
                return Some((
                    [shape, index],
                    "crosses itself; list its corners in their order round it",
                ));
            }
        }
        let Some((outer, holes)) = untangled.split_first() else { continue };
        let outside: FxHashSet<_> = subtract(&mut overlay, &holes.concat(), outer)
            .concat()
            .iter()
            .map(|at| (at.x, at.y))
            .collect();
        let is_stray = |hole: &Vec<Ring>| {
            // The first test spares each hole of a large plan the second.
            hole.iter().flatten().any(|at| outside.contains(&(at.x, at.y)))
                && area(&subtract(&mut overlay, hole, outer)) >= (1.0 - 1e-9) * area(hole)
        };
        if let Some(hole) = holes.iter().position(is_stray) {
            let cause = "is a hole, but lies outside the first ring; for more ground, give it a polygon of its own";
            return Some(([shape, hole + 1], cause));
        }
    }
    None
}

/// In m². Parts that wind opposite ways cancel.
fn area(rings: &[Ring]) -> f64 {
    let fan = rings.iter().flat_map(|ring| {
        ring.windows(2).map(|ends| {
            let [from, to] = [ends[0], ends[1]].map(|end| metres(end) - metres(ring[0]));
            from.perp_dot(to)
        })
    });
    fan.sum::<f64>().abs() / 2.0
}

/// Rings with the ground on their left, round all that `kept` winds round and `removed` does not.
fn subtract(overlay: &mut Overlay<i64>, kept: &[Ring], removed: &[Ring]) -> Vec<Ring> {
    overlay.clear();
    kept.iter().for_each(|ring| overlay.add_contour(ring, ShapeType::Subject));
    removed.iter().for_each(|ring| overlay.add_contour(ring, ShapeType::Clip));
    overlay.overlay(OverlayRule::Difference, FillRule::NonZero).into_iter().flatten().collect()
}
