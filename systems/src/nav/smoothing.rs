//! Turning a grid path into the few straight legs that an agent walks.

use glam::Vec2;

use crate::spatial::Walls;

/// Tests legs for an agent of one size, and counts the work.
pub(super) struct Smoother<'a> {
    pub(super) walls: &'a Walls,
    pub(super) radius: f32,
    pub(super) budget: &'a mut i64,
}

impl Smoother<'_> {
    pub(super) fn can_walk(&mut self, from: Vec2, to: Vec2) -> bool {
        *self.budget -= 4 + i64::from(self.walls.probes(to - from) / 2);
        self.walls.is_clear(from, to, self.radius)
    }

    /// Drops every point that the agent can walk past in a straight line.
    pub(super) fn pull_taut(&mut self, points: &mut Vec<Vec2>) {
        let mut kept = 1;
        for index in 1..points.len() {
            if index + 1 == points.len() || !self.can_walk(points[kept - 1], points[index + 1]) {
                points[kept] = points[index];
                kept += 1;
            }
        }
        points.truncate(kept);
    }

    /// Moves each turn out from its corner by up to `spread` metres where there is room, so that
    /// a crowd does not aim at one spot. `lane`, from 0 to 1, is the agent's own share. Left turns
    /// take the outer half, which keeps opposite streams apart.
    pub(super) fn spread_turns(&mut self, points: &mut [Vec2], spread: f32, lane: f32) {
        for index in 1..points.len() - 1 {
            let [before, turn, after] = [points[index - 1], points[index], points[index + 1]];
            let (way_in, way_out) =
                ((turn - before).normalize_or_zero(), (after - turn).normalize_or_zero());
            let outer = if way_in.perp_dot(way_out) > 0.0 { 1.0 } else { 0.0 };
            let shift = (way_in - way_out).normalize_or_zero() * (spread * 0.5 * (outer + lane));
            let fits = |moved: &Vec2| {
                self.walls.has_room(*moved, self.radius)
                    && self.can_walk(before, *moved)
                    && self.can_walk(*moved, after)
            };
            points[index] =
                [turn + shift, turn + shift * 0.4].into_iter().find(fits).unwrap_or(turn);
        }
    }
}
