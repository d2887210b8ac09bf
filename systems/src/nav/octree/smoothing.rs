//! Shortens a path through regions: first within their portals, then across open air.

use glam::{DVec3, Vec3};

/// Passes over the portals in each direction.
const STRAIGHTENING_PASSES: i64 = 3;
/// Passes over the turns. They end early once no turn moves.
const PULLING_PASSES: usize = 3;

/// The lattice points of a region that adjoin the region before it.
pub(super) struct Portal {
    low: DVec3,
    high: DVec3,
    /// The unit step that leads from the previous region onto the portal.
    pub step: DVec3,
}

impl Portal {
    /// The portal between two neighbouring regions, given their bounds.
    #[inline(always)]
    pub fn new(from: (DVec3, DVec3), to: (DVec3, DVec3)) -> Self {
        let (low, high) = (from.0.max(to.0).min(to.1), from.1.max(to.0).min(to.1));
        Self { low, high, step: low - low.max(from.0).min(from.1) }
    }

    /// Roughly the point of the portal through which the path from `from` to `to` is shortest.
    #[inline(always)]
    pub fn crossing(&self, from: DVec3, to: DVec3) -> DVec3 {
        let nearest = |point: DVec3| point.max(self.low).min(self.high);
        // Split the line in the ratio of its ends' distances: first from the portal's plane, then
        // from the point found on the portal.
        let between =
            |before: f64, after: f64| from + (to - from) * (before / (before + after + 1e-9));
        let depth = |point: DVec3| (point - self.low).dot(self.step).abs();
        let on_plane = nearest(between(depth(from), depth(to)));
        nearest(between(on_plane.distance(from), on_plane.distance(to)))
    }
}

/// Moves each point within its portal to shorten the path, and returns the number of moves.
pub(super) fn straighten(start: DVec3, crossings: &mut [(Portal, DVec3)], goal: DVec3) -> i64 {
    let count = crossings.len();
    for _ in 0..STRAIGHTENING_PASSES {
        for at in (0..count).rev().chain(0..count) {
            let before = at.checked_sub(1).map_or(start, |before| crossings[before].1);
            let after = crossings.get(at + 1).map_or(goal, |after| after.1);
            crossings[at].1 = crossings[at].0.crossing(before, after);
        }
    }
    2 * STRAIGHTENING_PASSES * count as i64
}

/// Drops and moves turns, making only legs that are clear. Gains that are small beside
/// `resolution`, in metres, are not pursued.
pub(super) fn pull_string(
    path: &mut Vec<Vec3>,
    resolution: f32,
    is_clear: &mut impl FnMut(Vec3, Vec3) -> bool,
) {
    drop_turns(path, is_clear);
    for _ in 0..PULLING_PASSES {
        let mut has_moved = false;
        for at in 1..path.len() - 1 {
            let pulled = pull_turn([path[at - 1], path[at], path[at + 1]], resolution, is_clear);
            has_moved |= std::mem::replace(&mut path[at], pulled) != pulled;
        }
        drop_turns(path, is_clear);
        if !has_moved {
            break;
        }
    }
}

/// From each turn that is kept, skips ahead in strides that double while the way is clear.
fn drop_turns(path: &mut Vec<Vec3>, is_clear: &mut impl FnMut(Vec3, Vec3) -> bool) {
    let (mut kept, mut reached, last) = (0, 0, path.len() - 1);
    while reached < last {
        reached += 1;
        let (mut stride, mut is_growing) = (1, true);
        while stride > 0 && reached < last {
            let ahead = (reached + stride).min(last);
            if is_clear(path[kept], path[ahead]) {
                reached = ahead;
            } else {
                is_growing = false;
            }
            stride = if is_growing { stride * 2 } else { stride / 2 };
        }
        kept += 1;
        path[kept] = path[reached];
    }
    path.truncate(kept + 1);
}

/// Moves a turn along each axis, as the edges of voxels run, and then along each of its legs.
fn pull_turn(
    [before, mut turn, after]: [Vec3; 3],
    resolution: f32,
    is_clear: &mut impl FnMut(Vec3, Vec3) -> bool,
) -> Vec3 {
    let length = |turn: Vec3| before.distance(turn) + turn.distance(after);
    let least_gain = 0.05 * resolution + 0.002 * length(turn);
    for attempt in 0..5 {
        let mut step = match attempt {
            0..3 => {
                let across = Vec3::ONE - Vec3::AXES[attempt];
                let [near, far] = [before, after].map(|end| ((end - turn) * across).length());
                let level = before + (after - before) * (near / (near + far + 1e-9));
                (level - turn) * Vec3::AXES[attempt]
            }
            3 => (before - turn) / 2.0,
            _ => (after - turn) / 2.0,
        };
        while length(turn) - length(turn + step) > least_gain {
            if is_clear(before, turn + step) && is_clear(turn + step, after) {
                turn += step;
            }
            step /= 2.0;
        }
    }
    turn
}
