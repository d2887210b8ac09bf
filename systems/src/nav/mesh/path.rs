//! From the corridor that a search found to the waypoints that a body walks.

use super::berth::Berth;
use super::funnel::Peg;
use super::sheet::{Sheet, Spot};
use crate::nav::Waypoint;

/// The number of corners beyond the reach of an unfinished path that still shape the path.
const SPARE_PEGS: usize = 2;

/// Turns corridors into waypoints, like Detour's `findStraightPath`, and keeps its lists from one
/// path to the next.
#[derive(Debug, Default)]
pub(in crate::nav) struct Straightener {
    portals: Vec<[Peg; 2]>,
    pegs: Vec<Peg>,
    spare: Vec<Peg>,
    berth: Berth,
}

/// How a corridor is to be straightened.
#[derive(Clone, Copy)]
pub(in crate::nav) struct Cut {
    /// The body's width in metres.
    pub(in crate::nav) width: f32,
    /// Metres from the start beyond which the path may be left unfinished.
    pub(in crate::nav) reach: f32,
    /// Whether costs are uniform. Only then may the path leave the corridor.
    pub(in crate::nav) is_even: bool,
}

impl Straightener {
    /// Appends the waypoints after `start` of the path through `states`. Returns whether they lead
    /// all the way, and the work done.
    pub(in crate::nav) fn through(
        &mut self,
        sheet: &Sheet,
        states: &[u32],
        [mut start, goal]: [Spot; 2],
        Cut { width, reach, is_even }: Cut,
        out: &mut Vec<Waypoint>,
    ) -> (bool, i64) {
        let mut work = 3 * states.len() as i64;
        for stage in states.split_inclusive(|&state| state >= sheet.polygons.len()) {
            let link = stage[stage.len() - 1].checked_sub(sheet.polygons.len());
            let ends = link.and_then(|link| sheet.survey().link_ends[link as usize]);
            let corridor = &stage[..stage.len() - usize::from(link.is_some())];
            let end = ends.map_or(goal, |[near, _]| near);
            sheet.funnel(corridor, [start, end], width, &mut self.portals, &mut self.pegs);
            let is_far =
                |peg: &Peg| peg.on_wall && peg.spot.point.distance(start.point) > f64::from(reach);
            let last = self
                .pegs
                .iter()
                .position(is_far)
                .map(|far| far + SPARE_PEGS)
                .filter(|&last| last + 1 < self.pegs.len());
            if let Some(last) = last {
                self.pegs.truncate(last + 1);
                self.pegs[last] = Peg::end(self.pegs[last].spot);
            }
            if is_even {
                work += sheet.tighten(&mut self.pegs, &mut self.spare);
            }
            let first = out.len();
            work += self.emit(sheet, width, out);
            if last.is_some() {
                // The truncated path ends on a corner, which distorts the turn before it, so both
                // are dropped.
                out.truncate(out.len().saturating_sub(2).max(first + 1));
                return (false, work);
            }
            if let Some((link, [_, far])) = link.zip(ends) {
                out.push(Waypoint { point: sheet.lift(far), link });
                start = far;
            }
        }
        (true, work)
    }

    /// As [`Self::straighten_corridor`], for the shortest path of a point, with its two ends.
    pub(in crate::nav) fn along(
        &mut self,
        sheet: &Sheet,
        path: &[(u32, glam::DVec2)],
        width: f32,
        out: &mut Vec<Waypoint>,
    ) -> i64 {
        self.pegs.clear();
        self.pegs.extend(path.iter().map(|&(polygon, point)| Peg::end(Spot { polygon, point })));
        for (three, peg) in path.windows(3).zip(&mut self.pegs[1..]) {
            let side = (three[1].1 - three[0].1).perp_dot(three[2].1 - three[1].1).signum();
            let own = sheet
                .polygons
                .corners(peg.spot.polygon)
                .iter()
                .find(|at| at.point == peg.spot.point);
            (peg.side, peg.on_wall) =
                (side, own.is_some_and(|own| sheet.polygons.is_on_wall(own.vertex)));
        }
        self.emit(sheet, width, out)
    }

    fn emit(&mut self, sheet: &Sheet, width: f32, out: &mut Vec<Waypoint>) -> i64 {
        let (mut rest, mut work) = (&self.pegs[1..], 5 * self.pegs.len() as i64);
        if width > 0.0 {
            let radius = f64::from(width) / 2.0;
            work +=
                self.berth.widen(sheet, &self.pegs, radius, |point| out.push(Waypoint::at(point)));
            rest = &rest[rest.len() - 1..];
        }
        out.extend(rest.iter().map(|peg| Waypoint::at(sheet.lift(peg.spot))));
        work
    }
}
