//! The successors of cones and roots.

use glam::DVec2;

use super::open_list::{Cone, Node};
use super::roots::{Root, Turn};
use super::wedge::{Wedge, tolerance};
use super::{AnyAngleSearch, BestPath};
use crate::nav::polygons::{Corner, Polygons, WALL};

/// Units of work for testing an edge, for a step round a vertex, and for evaluating a node.
const EDGE_WORK: i64 = 2;
const FAN_WORK: i64 = 1;
const NODE_WORK: i64 = 3;

/// A search together with its mesh, for one call of `resume`.
pub(super) struct Expansion<'a, IsOpen> {
    pub(super) search: &'a mut AnyAngleSearch,
    pub(super) mesh: &'a Polygons,
    pub(super) is_open: IsOpen,
    pub(super) work: i64,
}

/// Where a cone comes into a polygon.
#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Inside,
    Corner,
    Edge,
}

impl<IsOpen: Fn(&Corner) -> bool> Expansion<'_, IsOpen> {
    #[inline(always)]
    pub(super) fn expand_cone(&mut self, cone: &Cone) {
        let roots = &self.search.roots;
        if !roots.is_dominated(roots.get(cone.root)) {
            self.sweep(cone, Entry::Edge);
            self.queue_successors();
        }
    }

    /// Casts cones all round the start, or from straight ahead round a corner up to its wall.
    pub(super) fn expand_root(&mut self, index: u32) {
        let root = *self.search.roots.get(index);
        if self.search.roots.is_dominated(&root) {
            return;
        }
        let cone = |wedge, (polygon, corner)| Cone {
            wedge,
            root: index,
            source: polygon,
            polygon,
            corner,
            crossings: 0,
        };
        let first = (root.polygon, root.corner);
        if index == 0 {
            self.sweep(&cone(Wedge::FULL_CIRCLE, first), Entry::Inside);
        } else {
            let wedge = match root.turn {
                Turn::Right => Wedge { left: root.ahead, ..Wedge::FULL_CIRCLE },
                Turn::Left => Wedge { right: root.ahead, ..Wedge::FULL_CIRCLE },
            };
            self.sweep(&cone(wedge, first), Entry::Corner);
            let mut at = first;
            while let Some(next) =
                self.step_around_vertex(at, root.turn).filter(|&next| next != first)
            {
                self.sweep(&cone(Wedge::FULL_CIRCLE, next), Entry::Corner);
                at = next;
            }
        }
        self.queue_successors();
    }

    /// Carries a cone across its polygon to the goal, the far edges and the corners that it grazes.
    #[inline(always)]
    fn sweep(&mut self, cone: &Cone, entry: Entry) {
        let origin = self.search.roots.get(cone.root).point;
        let (corners, first) = (self.mesh.corners(cone.polygon), cone.corner as usize);
        let entered = edge_before(corners, first).map(|end| end - origin);
        let entered = (entry == Entry::Edge).then_some(entered);
        if cone.polygon == self.search.ends[1].0 && self.reaches_goal(cone, entered) {
            return;
        }
        let after = |at: usize| if at + 1 == corners.len() { 0 } else { at + 1 };
        let (mut to, count) = match entry {
            Entry::Inside => (first, corners.len()),
            Entry::Corner => (after(first), corners.len() - 2),
            Entry::Edge => (first, corners.len() - 1),
        };
        self.work += EDGE_WORK * count as i64;
        for _ in 0..count {
            let from = to;
            to = after(from);
            let corner = &corners[from];
            let (right, left) = (corner.point - origin, corners[to].point - origin);
            let is_open = self.can_cross(corner);
            let facing = right.perp_dot(left);
            if facing <= 2.0 * tolerance(right.abs() + left.abs()) {
                if casts_shadow(&cone.wedge, entered, [right, left], facing, is_open) {
                    self.offer_root(cone, from, Turn::Right);
                }
                if casts_shadow(&cone.wedge, entered, [left, right], facing, is_open) {
                    self.offer_root(cone, to, Turn::Left);
                }
            }
            if is_open
                && facing > 0.0
                && let Some(wedge) = cone.wedge.through(right, left)
                && !entered.is_some_and(|entered| wedge.runs_backwards(entered, [right, left]))
            {
                self.add_successor(cone, wedge, corner);
            }
        }
    }

    /// Whether a cone in the goal's polygon sees the goal. Records the path if it is the shortest
    /// so far.
    fn reaches_goal(&mut self, cone: &Cone, entered: Option<[DVec2; 2]>) -> bool {
        let root = self.search.roots.get(cone.root);
        let goal = self.search.target - root.point;
        // A root sees all of its own polygon, in its shadow or not.
        let is_seen = entered.is_none() || cone.wedge.sees_past(entered, goal);
        let length = root.cost + goal.length();
        if is_seen && length < self.search.bound() {
            self.search.best = Some(BestPath { length, root: cone.root, source: cone.source });
        }
        is_seen
    }

    /// Adds the cone of `wedge` beyond the edge that begins at `exit`, unless the polygon there is
    /// a dead end.
    #[inline(always)]
    fn add_successor(&mut self, cone: &Cone, wedge: Wedge, exit: &Corner) {
        let (polygon, mut corner, mut exits) = (exit.neighbour, 0, 0);
        for (beyond, at) in self.mesh.corners(polygon).iter().zip(0..) {
            corner = if beyond.vertex == exit.vertex { at } else { corner };
            exits += u32::from(beyond.neighbour != WALL && beyond.neighbour != cone.polygon);
        }
        // A ray crosses no polygon twice, so the count ends the search even on a folded mesh.
        if (exits > 0 || polygon == self.search.ends[1].0) && cone.crossings < self.mesh.len() {
            let crossings = cone.crossings + 1;
            self.search.successors.push(Cone { wedge, polygon, corner, crossings, ..*cone });
        }
    }

    /// Queues the successors. A sole successor, or one that beats every queued node, skips the
    /// queue.
    #[inline(always)]
    fn queue_successors(&mut self) {
        let bound = self.search.bound();
        let AnyAngleSearch { successors, open, roots, target, .. } = &mut *self.search;
        if successors.len() <= 1 {
            open.next = successors.pop();
            return;
        }
        self.work += NODE_WORK * successors.len() as i64;
        let mut least = open.least();
        for cone in successors.drain(..) {
            let root = roots.get(cone.root);
            let entry = edge_before(self.mesh.corners(cone.polygon), cone.corner as usize);
            let [left, right] = entry.map(|end| end - root.point);
            let length = root.cost + cone.wedge.distance_via(right, left, *target - root.point);
            if length < least.min(bound) {
                if let Some(beaten) = open.next.replace(cone) {
                    open.push(least, Node::Cone(beaten));
                }
                least = length;
            } else if length < bound {
                open.push(length, Node::Cone(cone));
            }
        }
    }

    /// Makes a root of a corner of the cone's polygon, if there is an obstacle to turn round.
    fn offer_root(&mut self, cone: &Cone, corner: usize, turn: Turn) {
        let Corner { point, vertex, .. } = self.mesh.corners(cone.polygon)[corner];
        let (polygon, corner) = (cone.polygon, corner as u32);
        let record = self.search.roots.record_of(vertex).unwrap_or_else(|| {
            let is_corner = self.mesh.is_on_wall(vertex) || self.is_blocked((polygon, corner));
            self.search.roots.add_record(vertex, is_corner)
        });
        if !self.search.roots.is_corner(record) {
            return;
        }
        self.work += NODE_WORK;
        let parent = self.search.roots.get(cone.root);
        let cost = parent.cost + parent.point.distance(point);
        let ahead = cone.wedge.ray_to(point - parent.point);
        let (parent, source) = (cone.root, cone.source);
        let root = Root { point, ahead, cost, parent, source, polygon, corner, turn, record };
        if let Some(index) = self.search.roots.add(root) {
            self.search.open.push(cost + point.distance(self.search.target), Node::Root(index));
        }
    }

    /// Whether a closed edge ends at a polygon's corner.
    fn is_blocked(&mut self, first: (u32, u32)) -> bool {
        let mut at = first;
        loop {
            match self.step_around_vertex(at, Turn::Right) {
                Some(next) if next != first => at = next,
                next => return next.is_none(),
            }
        }
    }

    /// From a polygon's corner to the same vertex in the next polygon round it.
    #[inline(always)]
    fn step_around_vertex(
        &mut self,
        (polygon, corner): (u32, u32),
        turn: Turn,
    ) -> Option<(u32, u32)> {
        self.work += FAN_WORK;
        let (corners, corner) = (self.mesh.corners(polygon), corner as usize);
        let edge = &corners[if turn == Turn::Right { corner } else { before(corners, corner) }];
        let beyond = self.can_cross(edge).then(|| self.mesh.corners(edge.neighbour))?;
        let same = beyond.iter().position(|other| other.vertex == corners[corner].vertex)?;
        Some((edge.neighbour, same as u32))
    }

    #[inline(always)]
    fn can_cross(&self, edge: &Corner) -> bool {
        edge.neighbour != WALL && (self.is_open)(edge)
    }
}

/// Whether an edge hides anything behind its end `near`, because the edge is seen from the back or
/// lies along a ray. `facing` is the cross product of the edge's ends, and is positive from the
/// front.
#[inline(always)]
fn casts_shadow(
    wedge: &Wedge,
    entered: Option<[DVec2; 2]>,
    [near, far]: [DVec2; 2],
    facing: f64,
    is_open: bool,
) -> bool {
    facing <= 2.0 * tolerance(near)
        && wedge.sees_past(entered, near)
        && (entered.is_some_and(|ends| ends.contains(&near)) || near.dot(far - near) > 0.0)
        // A wall along a ray hides nothing, if its far end is in view to take over.
        && (is_open || facing < -tolerance(near) || !wedge.sees_past(entered, far))
}

#[inline(always)]
fn before(corners: &[Corner], corner: usize) -> usize {
    if corner == 0 { corners.len() - 1 } else { corner - 1 }
}

/// The ends of the edge that leads to `corner`.
#[inline(always)]
fn edge_before(corners: &[Corner], corner: usize) -> [DVec2; 2] {
    [corners[before(corners, corner)].point, corners[corner].point]
}
