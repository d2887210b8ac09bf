//! Places on a ring round a target, for those who follow it.

use std::f32::consts::TAU;

/// Changes `bearings`, which rise from -π to π, into those of places that are `step` radians apart, or evenly spread
/// if there are too many for that. Each keeps its turn in the ring, so no two cross, and together they move least.
pub fn spread_bearings(bearings: &mut [f32], step: f32) {
    let count = bearings.len();
    let gap_before = |at: usize| {
        if at == 0 {
            bearings[0] + TAU - bearings[count - 1]
        } else {
            bearings[at] - bearings[at - 1]
        }
    };
    // The row of places begins after the widest gap.
    let Some(first) = (0..count).max_by(|&a, &b| gap_before(a).total_cmp(&gap_before(b))) else {
        return;
    };
    let (step, turn_of) =
        (step.min(TAU / count as f32), |at: usize| ((at + count - first) % count) as f32);
    let unwrapped = |at: usize| bearings[at] + if at < first { TAU } else { 0.0 };
    let start = (0..count).map(|at| unwrapped(at) - step * turn_of(at)).sum::<f32>() / count as f32;
    bearings.iter_mut().enumerate().for_each(|(at, bearing)| *bearing = start + step * turn_of(at));
}
