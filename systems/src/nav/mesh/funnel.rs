//! The funnel algorithm: the shortest path of a point through a corridor of polygons.

use glam::DVec2;

use super::SNAP;
use super::index::Line;
use super::sheet::{Sheet, Spot};
use crate::math::geometry::clip;
use crate::nav::polygons::Corner;

/// The start of a straightened path, a corner that the path bends round, or its end.
#[derive(Clone, Copy, Debug)]
pub(in crate::nav) struct Peg {
    pub(in crate::nav) spot: Spot,
    /// 1 if the corner is on the path's left, -1 on its right, 0 for an end.
    pub(in crate::nav) side: f64,
    pub(in crate::nav) on_wall: bool,
}

impl Peg {
    pub(in crate::nav) fn end(spot: Spot) -> Self {
        Self { spot, side: 0.0, on_wall: false }
    }
}

/// Which side of `line` a wall's end `at` is on: 1 for the left. If the end lies on the line, the
/// rest of the wall decides, and failing that the side on which the wall has no ground.
pub(super) fn side_of_wall(line: &Line, wall: [DVec2; 2], at: usize) -> f64 {
    let sides = [line.left(wall[at]), line.left(wall[1 - at])];
    let off_the_line = sides.into_iter().find(|side| side.abs() > 10.0 * SNAP);
    off_the_line.unwrap_or_else(|| -line.along.dot(wall[1] - wall[0])).signum()
}

impl Sheet {
    /// The right and left ends of the portal from `polygon` into `next`.
    #[inline]
    fn portal(&self, polygon: u32, next: u32, width: f32) -> Option<[&Corner; 2]> {
        let corners = self.polygons.corners(polygon);
        let is_way = |corner: &Corner| corner.across == next && corner.width >= width;
        // The portal may be several edges in a line, and may wrap round the list's end.
        let (mut right, mut left, mut was_way) = (None, None, is_way(corners.last()?));
        for corner in corners {
            match (std::mem::replace(&mut was_way, is_way(corner)), was_way) {
                (false, true) if right.is_none() => right = Some(corner),
                (true, false) if right.is_some() => return Some([right?, corner]),
                (true, false) => left = Some(corner),
                _ => {}
            }
        }
        Some([right?, left?])
    }

    /// Fills `vertices` with the path from `start` through `corridor` to `goal`.
    pub(in crate::nav) fn funnel(
        &self,
        corridor: &[u32],
        [start, goal]: [Spot; 2],
        width: f32,
        portals: &mut Vec<[Peg; 2]>,
        pegs: &mut Vec<Peg>,
    ) {
        portals.clear();
        for pair in corridor.windows(2) {
            let peg = |corner: &Corner, side| Peg {
                spot: Spot { polygon: pair[1], point: corner.point },
                side,
                on_wall: self.polygons.is_on_wall(corner.vertex),
            };
            if let Some([right, left]) = self.portal(pair[0], pair[1], width) {
                portals.push([peg(right, -1.0), peg(left, 1.0)]);
            }
        }
        portals.push([Peg::end(goal); 2]);
        pegs.clear();
        pegs.push(Peg::end(start));

        // The funnel's right and left sides, as the indices of the portals that set them.
        let (mut apex, mut rims, mut at) = (start.point, [None::<usize>; 2], 0);
        'portals: while at < portals.len() {
            for (hand, sign) in [(0, 1.0), (1, -1.0)] {
                let way = portals[at][hand].spot.point - apex;
                let rim = |hand: usize| {
                    rims[hand].map_or(DVec2::ZERO, |set| portals[set][hand].spot.point - apex)
                };
                if sign * rim(hand).perp_dot(way) < 0.0 {
                    continue;
                }
                // A cut that continues a wall lies along the funnel's side, and must not cross it
                // by rounding.
                let (other, overlap) = (rim(1 - hand), sign * rim(1 - hand).perp_dot(way));
                let crosses = overlap > 0.0
                    && overlap * overlap > 100.0 * SNAP * SNAP * other.length_squared();
                match rims[1 - hand].filter(|_| crosses) {
                    None => rims[hand] = Some(at),
                    Some(set) => {
                        pegs.push(portals[set][1 - hand]);
                        (apex, rims, at) = (portals[set][1 - hand].spot.point, [None; 2], set + 1);
                        continue 'portals;
                    }
                }
            }
            at += 1;
        }
        if pegs.len() > 1 && apex == goal.point {
            pegs.pop();
        }
        pegs.push(Peg::end(goal));
    }

    /// Removes the path's turns at vertices that are on no wall, such as the corners of tiles, so
    /// that the path does not depend on how the ground was meshed. Returns the work done.
    pub(in crate::nav) fn tighten(&self, pegs: &mut Vec<Peg>, spare: &mut Vec<Peg>) -> i64 {
        let (mut at, mut work) = (1, 0);
        // Every round shortens the path. The bound guards against rounding, and leaves a valid
        // path.
        for _ in 0..64 * pegs.len() + 256 {
            let Some(&[before, peg, after]) = pegs.get(at - 1..at + 2) else { break };
            let [a, b, c] = [before, peg, after].map(|peg| peg.spot.point);
            let turn = (b - a).perp_dot(c - b);
            if peg.on_wall && turn * peg.side >= -1e-12 {
                at += 1;
                continue;
            }
            spare.clear();
            if turn.abs() > 1e-12 {
                work += self.list_blockers([a, b, c], peg.spot.polygon, turn.signum(), spare);
            }
            // Replace the vertex by the convex hull of the blockers, from one neighbour to the
            // other.
            pegs.remove(at);
            let (mut from, mut place) = (a, at);
            while let Some(next) = outermost(spare, from, c, turn.signum()) {
                pegs.insert(place, spare.swap_remove(next));
                (from, place) = (pegs[place].spot.point, place + 1);
            }
            at = (at - 1).max(1);
        }
        work
    }

    /// Lists the ends of walls that reach into the triangle of a turn to `side`.
    fn list_blockers(
        &self,
        [a, b, c]: [DVec2; 3],
        seed: u32,
        side: f64,
        found: &mut Vec<Peg>,
    ) -> i64 {
        let rim = [(a, b), (b, c), (c, a)].map(|(from, to)| Line::from_to(from, to));
        let inside = |part, line: &Line| clip(part, |point| side * line.left(point) + SNAP);
        let crosses = |portal| rim.iter().try_fold(portal, inside).is_some();
        let reached = self.flood(seed, crosses, |polygon, wall| {
            for (at, point) in wall.into_iter().enumerate() {
                if rim[..2].iter().all(|line| side_of_wall(line, wall, at) == side)
                    && side * rim[2].left(point) > SNAP
                    && point != b
                {
                    found.push(Peg { spot: Spot { polygon, point }, side, on_wall: true });
                }
            }
        });
        10 * reached.len() as i64
    }
}

/// The index of the next vertex of the convex hull that bulges from the line between `from` and
/// `to`, for a turn toward `side`.
fn outermost(pegs: &[Peg], from: DVec2, to: DVec2, side: f64) -> Option<usize> {
    let (mut best, mut way) = (None, to - from);
    for (index, peg) in pegs.iter().enumerate() {
        let offset = peg.spot.point - from;
        if [to - from, way].iter().all(|line| side * line.perp_dot(offset) < -1e-12) {
            (best, way) = (Some(index), offset);
        }
    }
    best
}
