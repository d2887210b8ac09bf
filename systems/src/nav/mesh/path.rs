//! From the states that a search found to the waypoints that a body walks.

use super::berth::Berth;
use super::funnel::Peg;
use super::sheet::{Sheet, Spot};
use crate::nav::Waypoint;

/// Reusable lists.
#[derive(Debug, Default)]
pub(in crate::nav) struct Straightener {
    portals: Vec<[Peg; 2]>,
    pegs: Vec<Peg>,
    spare: Vec<Peg>,
    berth: Berth,
}

impl Straightener {
    /// Appends the waypoints after `start` on the way through `states`, for a body of `width`, and
    /// returns the work done. Only where costs are even may the path leave those polygons.
    pub(in crate::nav) fn through(
        &mut self,
        sheet: &Sheet,
        states: &[u32],
        [mut start, goal]: [Spot; 2],
        width: f32,
        is_even: bool,
        out: &mut Vec<Waypoint>,
    ) -> i64 {
        let mut work = 3 * states.len() as i64;
        for stage in states.split_inclusive(|&state| state >= sheet.polygons.len()) {
            let link = stage[stage.len() - 1].checked_sub(sheet.polygons.len());
            let ends = link.and_then(|link| sheet.survey().link_ends[link as usize]);
            let corridor = &stage[..stage.len() - usize::from(link.is_some())];
            let end = ends.map_or(goal, |[near, _]| near);
            sheet.funnel(corridor, [start, end], width, &mut self.portals, &mut self.pegs);
            if is_even {
                work += sheet.tighten(&mut self.pegs, &mut self.spare);
            }
            work += self.emit(sheet, width, out);
            if let Some((link, [_, far])) = link.zip(ends) {
                out.push(Waypoint { point: sheet.lift(far), link });
                start = far;
            }
        }
        work
    }

    /// As [`Self::through`], for a point's taut path with its two ends.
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
