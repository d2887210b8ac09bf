//! The directions between two rays. All points here are relative to the root that the rays leave.

use glam::DVec2;
use serde::{Deserialize, Serialize};

/// A corner this many metres outside a wedge still counts as seen. Wedges are split exactly but see
/// generously, so rounding cannot hide a corner between two of them.
const GRAZE_TOLERANCE: f64 = 1e-7;
/// A wedge of fewer radians is dropped, as its neighbours graze all that it would see.
const MIN_ANGLE: f64 = 1e-13;

/// An angle of at most a half turn. The rays point at vertices, never at computed crossings, so no
/// error builds up along a path. A zero ray leaves its side unbounded.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Wedge {
    pub(super) right: DVec2,
    pub(super) left: DVec2,
}

impl Wedge {
    pub(super) const FULL_CIRCLE: Self = Self { right: DVec2::ZERO, left: DVec2::ZERO };

    #[inline(always)]
    fn sees(&self, point: DVec2) -> bool {
        self.right.perp_dot(point) >= -tolerance(self.right)
            && point.perp_dot(self.left) >= -tolerance(self.left)
    }

    /// The ray to a point that the wedge sees, or else the nearest ray within the wedge. A shadow
    /// that begins at this ray leaves no gap that widens with distance.
    #[inline(always)]
    pub(super) fn ray_to(&self, point: DVec2) -> DVec2 {
        match (self.right.perp_dot(point) < 0.0, point.perp_dot(self.left) < 0.0) {
            (false, false) => point,
            (true, false) => self.right,
            (true, true) if self.right.dot(point) > 0.0 => self.right,
            (_, true) => self.left,
        }
    }

    /// Whether the wedge sees `point`, and the point is beyond the edge `entry` if there is one. A
    /// wedge that runs along a straight side also grazes points before its entry, which may be
    /// behind a wall.
    #[inline(always)]
    pub(super) fn sees_past(&self, entry: Option<[DVec2; 2]>, point: DVec2) -> bool {
        self.sees(point)
            && entry.is_none_or(|entry| {
                let ray = self.ray_to(point);
                entry.iter().any(|&end| (point - end).dot(ray) > -tolerance(ray))
            })
    }

    /// The part of the wedge that passes through the edge from `right` to `left`, which is seen
    /// from the front.
    #[inline(always)]
    pub(super) fn through(&self, right: DVec2, left: DVec2) -> Option<Self> {
        let [cut_right, all_right] = [right, left].map(|end| self.right.perp_dot(end) < 0.0);
        let [all_left, cut_left] = [right, left].map(|end| end.perp_dot(self.left) < 0.0);
        // Both ends are beyond one ray, or the edge is behind the root. One end alone can seem to
        // be beyond the far ray of a wedge of nearly half a turn.
        if cut_right && all_right || cut_left && all_left || all_right && all_left {
            return None;
        }
        let part = Self {
            right: if cut_right { self.right } else { right },
            left: if cut_left { self.left } else { left },
        };
        let least = MIN_ANGLE * part.right.dot(part.left).max(0.0);
        (part.right.perp_dot(part.left) > least).then_some(part)
    }

    /// The length of the shortest path to `goal` that touches the edge from `right` to `left`
    /// within the wedge.
    #[inline(always)]
    pub(super) fn distance_via(&self, right: DVec2, left: DVec2, goal: DVec2) -> f64 {
        let along = left - right;
        // A goal on the root's side is as far as its mirror image.
        let before = along.perp_dot(goal - right);
        let goal = if before > 0.0 {
            goal - along.perp() * (2.0 * before / along.dot(along))
        } else {
            goal
        };
        let share = |ray: DVec2| {
            let (short, over) = (right.perp_dot(ray), ray.perp_dot(left));
            (short / (short + over).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
        };
        // An end that is only grazed may yet be turned at.
        let rim = |end, ray| if self.sees(end) { end } else { right + along * share(ray) };
        let via = |point: DVec2| point.length() + point.distance(goal);
        match (self.right.perp_dot(goal) < 0.0, goal.perp_dot(self.left) < 0.0) {
            (false, false) => goal.length(),
            (true, false) => via(rim(right, self.right)),
            (false, true) => via(rim(left, self.left)),
            (true, true) => via(rim(right, self.right)).min(via(rim(left, self.left))),
        }
    }

    /// Whether the wedge meets the edge `exit` before the edge `entry`. That happens only when it
    /// runs along a straight side that rounding has dented, where it could circle for ever.
    #[inline(always)]
    pub(super) fn runs_backwards(&self, entry: [DVec2; 2], exit: [DVec2; 2]) -> bool {
        let [a, b, c, d] = [entry[0], entry[1], exit[0], exit[1]].map(|end| end.dot(self.right));
        // `&` keeps this to one branch, which is hardly ever taken.
        (c <= a) & (c <= b) & (d <= a) & (d <= b) && a.max(b) - c.min(d) > tolerance(self.right)
    }
}

/// [`GRAZE_TOLERANCE`] in the units of a product with `ray`, computed without a square root.
#[inline(always)]
pub(super) fn tolerance(ray: DVec2) -> f64 {
    GRAZE_TOLERANCE * (ray.x.abs() + ray.y.abs())
}
