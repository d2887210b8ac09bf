//! Moving the points at which a path passes to ground of another cost, from the nodes of the index to where Snell's
//! law has them.

use glam::{DVec2, Vec2};

use super::indexed::{MeshTiles, NodePath};
use super::poly_mesh::Location;
use super::tile_nodes::{Node, NodeKind, Slider};

/// Each point depends on its neighbours, so all are moved this often.
const PASSES: usize = 2;
/// How far a line keeps from a corner or a border, in metres, so that it does not graze.
const OFF_EDGE: f64 = 2e-4;
/// A point is left where it is unless it would move this many metres.
const LEAST_SHIFT: f64 = 0.03;

impl Slider {
    /// 0 if a `leg` from the border is on its left, and 1 on its right. One along the border keeps to the cheaper side.
    fn side_of(&self, leg: DVec2) -> usize {
        let left = self.along.as_dvec2().perp_dot(leg);
        usize::from(if left.abs() < 10.0 * OFF_EDGE {
            self.costs[1] < self.costs[0]
        } else {
            left < 0.0
        })
    }

    /// If the way from `end` to the node at `point` is cheapest when it crosses early and goes on along the other
    /// side: its cost, and the metres along the border to the crossing.
    fn early_crossing(&self, point: DVec2, end: DVec2) -> Option<(f32, f32)> {
        let (leg, own) = ((end - point).as_vec2(), self.costs[self.side_of(end - point)]);
        let (ahead, across, other) =
            (self.along.dot(leg), self.along.perp_dot(leg).abs(), self.costs[0].min(self.costs[1]));
        let slant = (own * own - other * other).sqrt();
        let is_cheaper =
            ahead.abs() * slant > across * other && (self.range[0]..self.range[1]).contains(&ahead);
        is_cheaper.then(|| {
            (across * slant + ahead.abs() * other, ahead - (across * other / slant).copysign(ahead))
        })
    }

    /// The offset that puts a body of `radius` wholly on the cheaper side, and clear of the border's ends.
    pub(super) fn way_off(&self, radius: f32) -> Vec2 {
        let [least, most] = [self.range[0] + radius, self.range[1] - radius];
        let along = if least <= most { 0.0_f32.clamp(least, most) } else { least.midpoint(most) };
        self.along * along + self.along.perp() * radius.copysign(self.costs[1] - self.costs[0])
    }

    /// The metres along the border by which to move `point` so that the way between two `ends` costs least, and that cost.
    fn best_shift(&self, point: DVec2, ends: [DVec2; 2]) -> (f64, f64) {
        let along = self.along.as_dvec2();
        let legs = ends.map(|end| {
            (
                along.dot(end - point),
                along.perp_dot(end - point),
                f64::from(self.costs[self.side_of(end - point)]),
            )
        });
        let slope = |shift: f64| {
            legs.iter()
                .map(|(ahead, left, cost)| {
                    cost * (shift - ahead) / ((shift - ahead).powi(2) + left * left + 1e-12).sqrt()
                })
                .sum::<f64>()
        };
        let halve = |(low, high): (f64, f64), _| match low.midpoint(high) {
            middle if slope(middle) > 0.0 => (low, middle),
            middle => (middle, high),
        };
        let (low, high) = (0..10).fold((self.range[0].into(), self.range[1].into()), halve);
        let shift = low.midpoint(high);
        (
            shift,
            legs.iter()
                .map(|(ahead, left, cost)| cost * ((shift - ahead).powi(2) + left * left).sqrt())
                .sum(),
        )
    }
}

impl MeshTiles<'_> {
    /// The location of `point` on the floor of `near`.
    fn locate_near(&self, near: Location, point: DVec2) -> Option<Location> {
        Some(Location {
            point,
            ..self.poly_mesh.locate(self.poly_mesh.to_place(Location { point, ..near }))?
        })
    }

    /// The node at which the way between `end` and a `node` on a border crosses early, and that way's cost. From costly
    /// ground close by, the straight line would be far dearer.
    pub(super) fn early_crossing(&self, node: Node, end: Location) -> Option<(Node, f32)> {
        let Node { location, kind: NodeKind::Border(slider) } = node else { return None };
        let (cost, shift) = slider.early_crossing(location.point, end.point)?;
        let point = location.point + (slider.along * shift).as_dvec2();
        self.line_cost(end, point + (end.point - point).clamp_length_max(OFF_EDGE))?;
        let kind =
            NodeKind::Border(Slider { range: slider.range.map(|end| end - shift), ..slider });
        Some((Node { location: self.locate_near(location, point)?, kind }, cost))
    }

    /// The cost of a straight line, unless a wall or a gap stops the body.
    fn line_cost(&self, from: Location, to: DVec2) -> Option<f64> {
        let (poly_mesh, mut mean, mut fits, mut last) = (self.poly_mesh, 0.0, true, from.polygon);
        let end = poly_mesh.raycast(from, to, |polygon, share| {
            let before = poly_mesh.polygons.corners(std::mem::replace(&mut last, polygon));
            fits &= before
                .iter()
                .all(|corner| corner.neighbour != polygon || corner.width >= self.width);
            mean += if share > 1e-6 {
                share * f64::from(self.costs.of(poly_mesh.area(polygon)))
            } else {
                0.0
            };
        });
        (fits && end.wall.is_none() && mean.is_finite()).then(|| mean * from.point.distance(to))
    }

    /// Moves each node of `path` that is on a border between costs, where that is clear and cheaper. The path has no
    /// `goal` if it ends at its last node. Returns the work done.
    pub(in crate::nav) fn refract(
        &self,
        NodePath(path): &mut NodePath,
        start: Location,
        goal: Option<Location>,
    ) -> i64 {
        let early =
            |node: Option<&Node>, end: Option<Location>| Some(self.early_crossing(*node?, end?)?.0);
        let [first, last] = [early(path.first(), Some(start)), early(path.last(), goal)];
        path.splice(..0, first);
        path.extend(last);
        let aim = |node: &Node| match node.kind {
            NodeKind::Corner(away) => node.location.point + away.as_dvec2() * OFF_EDGE,
            _ => node.location.point,
        };
        let mut work = 0;
        for _ in 0..PASSES {
            let mut at = 0;
            while let Some(&node) = path.get(at) {
                // The seams between it and the next bends go too, unless they lead round something.
                let is_seam = |node: &&Node| node.kind == NodeKind::Seam;
                let is_border = matches!(node.kind, NodeKind::Border(_));
                let widest = || {
                    at - path[..at].iter().rev().take_while(is_seam).count()
                        ..at + 1 + path[at + 1..].iter().take_while(is_seam).count()
                };
                let mut spans = is_border.then(|| [widest(), at..at + 1]).into_iter().flatten();
                let found = spans.find_map(|span| {
                    let from = path[..span.start].last().map_or(start.point, aim);
                    let to = path.get(span.end).map(aim).or(goal.map(|goal| goal.point))?;
                    Some((self.slide_border(node, [from, to], &mut work)?, span))
                });
                if let Some((moved, span)) = found {
                    at = span.start;
                    path.splice(span, [moved]);
                }
                at += 1;
            }
        }
        work
    }

    /// `node` at its best place between two `ends`; `None` if the lines to those meet a wall or other ground.
    fn slide_border(&self, node: Node, ends: [DVec2; 2], work: &mut i64) -> Option<Node> {
        let Node { location, kind: NodeKind::Border(slider) } = node else { return None };
        let (shift, cost) = slider.best_shift(location.point, ends);
        *work += if shift.abs() < LEAST_SHIFT { 15 } else { 50 };
        let point = (shift.abs() >= LEAST_SHIFT)
            .then(|| location.point + slider.along.as_dvec2() * shift)?;
        let locate = |point: DVec2| self.locate_near(location, point);
        let cost_to = |end: DVec2| {
            let aside =
                slider.along.as_dvec2().perp() * [OFF_EDGE, -OFF_EDGE][slider.side_of(end - point)];
            let is_along = aside.dot(end - point).abs() < 10.0 * OFF_EDGE * OFF_EDGE;
            self.line_cost(locate(point + aside)?, if is_along { end + aside } else { end })
        };
        let kind = NodeKind::Border(Slider {
            range: slider.range.map(|end| end - shift as f32),
            ..slider
        });
        let found = cost_to(ends[0])? + cost_to(ends[1])?;
        ((found - cost).abs() < 1e-3 * cost).then_some(Node { location: locate(point)?, kind })
    }
}
