//! The constrained Delaunay triangulation of the ground, without slivers.

use glam::DVec2;
use spade::handles::{FixedDirectedEdgeHandle, FixedVertexHandle};
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

use super::TOO_FINE;
use super::snap_grid::{GridPoint, to_metres};
use crate::math::Random;
use crate::nav::polygons::edges;

/// A corner within this many metres of a wall was meant to touch it.
const SLIVER_WIDTH: f64 = 1e-6;
/// Moving the walls seldom makes new slivers. Any that outlast these rounds stay as polygons.
const SLIVER_ROUNDS: usize = 4;

/// Points, and counter-clockwise triangles as indices into them.
type Triangles = (Vec<DVec2>, Vec<[u32; 3]>);

/// Covers the ground within rings that do not cross.
pub(super) fn triangulate(rings: &[Vec<GridPoint>]) -> Result<Triangles, &'static str> {
    let walls = rings.iter().flat_map(|ring| edges(ring));
    let mut triangulation = WallTriangulation::new(
        walls.map(|(&from, &to)| [to_metres(from), to_metres(to)]).collect(),
    )?;
    for _ in 0..SLIVER_ROUNDS {
        // Cracks first: beside one, a thin strip may be part of wide ground.
        if triangulation.absorb_slivers(true) + triangulation.absorb_slivers(false) == 0 {
            break;
        }
        triangulation = WallTriangulation::new(triangulation.walls())?;
    }
    let points = triangulation.faces.vertices().map(|vertex| vector(vertex.position())).collect();
    let ground =
        triangulation.faces.inner_faces().filter(|face| triangulation.is_ground[face.index()]);
    Ok((points, ground.map(|face| face.vertices().map(|vertex| vertex.index() as u32)).collect()))
}

/// Triangles on both sides of the walls.
struct WallTriangulation {
    faces: ConstrainedDelaunayTriangulation<Point2<f64>>,
    /// For each face, the outer one included, whether it is ground.
    is_ground: Vec<bool>,
}

impl WallTriangulation {
    /// Triangulates `walls`. Spade's bulk loader is not used, as it iterates over randomly seeded
    /// sets.
    fn new(walls: Vec<[DVec2; 2]>) -> Result<Self, &'static str> {
        let mut faces = ConstrainedDelaunayTriangulation::<Point2<f64>>::new();
        let ends = walls.as_flattened();
        let mut handles = vec![FixedVertexHandle::from_index(0); ends.len()];
        for end in insertion_order(ends) {
            handles[end] = faces.insert(ends[end].to_array().into()).map_err(|_| TOO_FINE)?;
        }
        // Walls are added in random order. In the order of a ring, each wall could cut the edges
        // that the last one made.
        let mut order: Vec<usize> = (0..walls.len()).collect();
        order.sort_by_cached_key(|&wall| Random::keyed(0, [wall as u64]).bits());
        for wall in order {
            if faces.try_add_constraint(handles[2 * wall], handles[2 * wall + 1]).is_empty() {
                return Err(TOO_FINE);
            }
        }
        let mut triangulation = Self { is_ground: vec![false; faces.num_all_faces()], faces };
        triangulation.find_ground();
        Ok(triangulation)
    }

    /// Floods in from outside. Each wall that is crossed leads onto the ground or off it.
    fn find_ground(&mut self) {
        let mut is_seen = vec![false; self.is_ground.len()];
        is_seen[self.faces.outer_face().index()] = true;
        let mut exits: Vec<_> = self.faces.convex_hull().collect();
        while let Some(exit) = exits.pop() {
            let entry = exit.rev();
            if !std::mem::replace(&mut is_seen[entry.face().index()], true) {
                self.is_ground[entry.face().index()] =
                    self.is_ground[exit.face().index()] != exit.is_constraint_edge();
                exits.extend([entry.next(), entry.prev()]);
            }
        }
    }

    /// Gives each sliver triangle to the kind of face that borders its long side: to the ground if
    /// `ground` is true, and otherwise to the outside. The wall then runs through the triangle's
    /// third corner. Returns the number of triangles changed.
    fn absorb_slivers(&mut self, ground: bool) -> usize {
        let mut bases: Vec<FixedDirectedEdgeHandle> = self.faces.fixed_directed_edges().collect();
        let mut taken = 0;
        while let Some(base) = bases.pop() {
            let base = self.faces.directed_edge(base);
            let (face, behind) = (base.face().index(), base.rev().face().index());
            if self.is_ground[face] == ground || self.is_ground[behind] != ground {
                continue;
            }
            let Some(apex) = base.opposite_position().map(vector) else { continue };
            let [from, to] = base.positions().map(vector);
            let along = to - from;
            let is_between = along.dot(apex - from) > 0.0 && along.dot(apex - to) < 0.0;
            if is_between && along.perp_dot(apex - from) < SLIVER_WIDTH * along.length() {
                self.is_ground[face] = ground;
                bases.extend([base.next().rev().fix(), base.prev().rev().fix()]);
                taken += 1;
            }
        }
        taken
    }

    fn walls(&self) -> Vec<[DVec2; 2]> {
        let walls = self.faces.directed_edges().filter(|edge| {
            self.is_ground[edge.face().index()] && !self.is_ground[edge.rev().face().index()]
        });
        walls.map(|edge| edge.positions().map(vector)).collect()
    }
}

fn vector(point: Point2<f64>) -> DVec2 {
    DVec2::new(point.x, point.y)
}

/// Random rounds of growing size, each along a Z-curve (Amenta, Choi and Rote, 2003). The
/// randomness bounds the edge flips, and the curve keeps the walk from one point to the next short.
fn insertion_order(points: &[DVec2]) -> Vec<usize> {
    let low = points.iter().fold(DVec2::INFINITY, |low, &point| low.min(point));
    let side = points.iter().map(|&point| (point - low).max_element()).fold(0.0, f64::max);
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by_cached_key(|&index| {
        let point = points[index];
        let round = Random::keyed(0, point.to_array().map(f64::to_bits)).bits().leading_zeros() / 2;
        let [x, y] = ((point - low) / side * f64::from(u32::MAX)).to_array().map(|at| at as u64);
        let interleaved = (0..32).map(|bit| (x >> bit & 1 | (y >> bit & 1) << 1) << (2 * bit));
        (std::cmp::Reverse(round), interleaved.sum::<u64>())
    });
    order
}
