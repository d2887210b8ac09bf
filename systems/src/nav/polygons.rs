//! Convex polygons joined along their edges: the topology of a navigation mesh.

use std::ops::Range;

use glam::DVec2;
use serde::{Deserialize, Serialize};

pub use crate::math::geometry::edges;

/// The neighbour of an edge that has no polygon on its other side.
pub const WALL: u32 = u32::MAX;

/// A corner of a polygon, and the half-edge from it to the next corner counter-clockwise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Corner {
    /// The position in metres.
    pub point: DVec2,
    /// The vertex number, equal for corners that meet. Polygons that only touch at a point do not
    /// share a vertex.
    pub vertex: u32,
    /// The polygon on the other side of the edge, or [`WALL`].
    pub neighbour: u32,
    /// The widest body that can cross the edge, in metres.
    pub width: f32,
}

/// Why a list of polygons is not a valid mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PolygonError {
    /// The first polygon at fault.
    pub polygon: usize,
    /// The fault, worded to follow "polygon N".
    pub cause: &'static str,
}

/// Convex, counter-clockwise polygons. Neighbours share whole edges, perhaps several in a line.
/// Polygons that are not neighbours may overlap, as floors do.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Polygons {
    corners: Vec<Corner>,
    /// Each polygon's range in `corners`; empty for a polygon that has been removed.
    spans: Vec<Range<u32>>,
    /// For each vertex, whether a wall ends at it.
    on_wall: Vec<bool>,
    /// For each vertex, how many corners have it.
    uses: Vec<u32>,
    /// The numbers that are free for reuse: of vertices, of polygons, and for each count of corners the starts of
    /// ranges that long.
    spare_vertices: Vec<u32>,
    spare_polygons: Vec<u32>,
    spare_spans: Vec<Vec<u32>>,
    /// The polygons that have changed since they were last asked for; some more than once.
    changed: Vec<u32>,
}

impl Polygons {
    /// Joins polygons. Each is a list of corners: an index into `points`, and the polygon across
    /// the edge to the next corner or [`WALL`].
    pub fn new(points: &[DVec2], polygons: &[Vec<(u32, u32)>]) -> Result<Self, PolygonError> {
        let mut mesh = Self::default();
        for (polygon, listed) in polygons.iter().enumerate() {
            let error = |cause| PolygonError { polygon, cause };
            let first = mesh.corners.len() as u32;
            for &(vertex, neighbour) in listed {
                let point = points.get(vertex as usize).filter(|point| point.is_finite());
                let point = *point.ok_or(error("names a vertex that does not exist"))?;
                mesh.corners.push(Corner { point, vertex, neighbour, width: f32::INFINITY });
            }
            mesh.spans.push(first..mesh.corners.len() as u32);
            check_shape(mesh.corners(polygon as u32)).map_err(error)?;
        }
        for polygon in 0..mesh.len() {
            let is_valid = |(edge, corner): (usize, &Corner)| {
                corner.neighbour == WALL
                    || corner.neighbour != polygon
                        && corner.neighbour < mesh.len()
                        && mesh.twin(polygon, edge).is_some()
            };
            if !mesh.corners(polygon).iter().enumerate().all(is_valid) {
                let cause = "names a neighbour that does not share that edge with it";
                return Err(PolygonError { polygon: polygon as usize, cause });
            }
        }
        mesh.number_vertices(points.len());
        Ok(mesh)
    }

    /// As [`Self::new`], for polygons that are neighbours wherever they share an edge's two ends.
    pub fn joined(points: &[DVec2], polygons: &[Vec<u32>]) -> Result<Self, PolygonError> {
        let mut owners = rustc_hash::FxHashMap::default();
        for (listed, polygon) in polygons.iter().zip(0_u32..) {
            for (&from, &to) in edges(listed) {
                if owners.insert((from, to), polygon).is_some() {
                    let cause = "overlaps another polygon along an edge";
                    return Err(PolygonError { polygon: polygon as usize, cause });
                }
            }
        }
        let link = |(&from, &to): (&u32, &u32)| (from, *owners.get(&(to, from)).unwrap_or(&WALL));
        let linked = polygons.iter().map(|listed| edges(listed).map(link).collect());
        Self::new(points, &linked.collect::<Vec<_>>())
    }

    /// The number of polygons.
    #[inline]
    pub fn len(&self) -> u32 {
        self.spans.len() as u32
    }

    /// Whether there are no polygons.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// All vertex numbers are below this.
    #[inline]
    pub fn vertex_count(&self) -> usize {
        self.on_wall.len()
    }

    /// Whether a wall ends at `vertex`.
    #[inline]
    pub fn is_on_wall(&self, vertex: u32) -> bool {
        self.on_wall[vertex as usize]
    }

    /// A polygon's corners, counter-clockwise.
    #[inline(always)]
    pub fn corners(&self, polygon: u32) -> &[Corner] {
        let span = &self.spans[polygon as usize];
        &self.corners[span.start as usize..span.end as usize]
    }

    /// The index that an edge of `polygon` has in the neighbouring polygon; `None` for a wall.
    #[inline]
    pub fn twin(&self, polygon: u32, edge: usize) -> Option<usize> {
        let corners = self.corners(polygon);
        let (from, to) = (&corners[edge], &corners[(edge + 1) % corners.len()]);
        if from.neighbour == WALL {
            return None;
        }
        edges(self.corners(from.neighbour)).position(|(start, end)| {
            start.neighbour == polygon && start.point == to.point && end.point == from.point
        })
    }

    /// A polygon's area in m².
    pub fn area(&self, polygon: u32) -> f64 {
        twice_area(self.corners(polygon)) / 2.0
    }

    /// The polygons and corners that share a corner's vertex, counter-clockwise from that corner,
    /// up to a wall or once round.
    pub(super) fn fan(&self, polygon: u32, corner: usize) -> impl Iterator<Item = (u32, usize)> {
        std::iter::successors(Some((polygon, corner)), move |&(from, at)| {
            let corners = self.corners(from);
            let edge = (at + corners.len() - 1) % corners.len();
            Some((corners[edge].neighbour, self.twin(from, edge)?))
                .filter(|&to| to != (polygon, corner))
        })
    }

    /// All polygons and corners that share a corner's vertex, and whether a wall ends there.
    fn whole_fan(
        &self,
        polygon: u32,
        corner: usize,
    ) -> (smallvec::SmallVec<[(u32, usize); 8]>, bool) {
        let (mut first, mut on_wall) = ((polygon, corner), true);
        while let Some(twin) = self.twin(first.0, first.1) {
            let neighbour = self.corners(first.0)[first.1].neighbour;
            first = (neighbour, (twin + 1) % self.corners(neighbour).len());
            if first == (polygon, corner) {
                on_wall = false;
                break;
            }
        }
        (self.fan(first.0, first.1).collect(), on_wall)
    }

    /// Gives the fan of polygons round a corner a new vertex number.
    pub(super) fn renumber(&mut self, polygon: u32, corner: usize) {
        let (fan, on_wall) = self.whole_fan(polygon, corner);
        let vertex = self.new_vertex(on_wall);
        for (polygon, corner) in fan {
            let at = self.spans[polygon as usize].start as usize + corner;
            let old = std::mem::replace(&mut self.corners[at].vertex, vertex);
            self.uses[vertex as usize] += 1;
            self.drop_use(old);
        }
    }

    /// Moves a corner to `point`, in every polygon that shares it.
    pub(super) fn move_corner(&mut self, polygon: u32, corner: usize, point: DVec2) {
        if self.corners(polygon)[corner].point != point {
            for (polygon, corner) in self.whole_fan(polygon, corner).0 {
                self.corners_mut(polygon)[corner].point = point;
            }
        }
    }

    /// Adds copies of the polygons of `other`, none of which has been removed. Returns their numbers.
    pub(super) fn append(&mut self, other: &Self) -> Vec<u32> {
        let numbers: Vec<u32> = (0..other.len()).map(|_| self.new_polygon()).collect();
        let vertices: Vec<u32> = (other.on_wall.iter().zip(&other.uses))
            .map(|(&on_wall, &uses)| if uses > 0 { self.new_vertex(on_wall) } else { WALL })
            .collect();
        for (polygon, &number) in (0..).zip(&numbers) {
            let renamed = |corner: &Corner| Corner {
                vertex: vertices[corner.vertex as usize],
                neighbour: numbers.get(corner.neighbour as usize).copied().unwrap_or(WALL),
                ..*corner
            };
            self.replace(number, &other.corners(polygon).iter().map(renamed).collect::<Vec<_>>());
        }
        numbers
    }

    /// Has new polygons take no number that is in use or was.
    pub(super) fn forget_spare_numbers(&mut self) {
        self.spare_polygons.clear();
    }

    /// Counts `polygon` among those that have changed.
    pub(super) fn touch(&mut self, polygon: u32) {
        self.changed.push(polygon);
    }

    /// The polygons that have not been removed.
    pub fn present(&self) -> impl Iterator<Item = u32> + Clone {
        (0..self.len()).filter(|&polygon| !self.corners(polygon).is_empty())
    }

    /// A vertex number that no corner has.
    pub(super) fn new_vertex(&mut self, on_wall: bool) -> u32 {
        let vertex = self.spare_vertices.pop().unwrap_or_else(|| {
            self.uses.push(0);
            self.on_wall.push(on_wall);
            self.uses.len() as u32 - 1
        });
        self.on_wall[vertex as usize] = on_wall;
        vertex
    }

    fn drop_use(&mut self, vertex: u32) {
        self.uses[vertex as usize] -= 1;
        self.spare_vertices.extend((self.uses[vertex as usize] == 0).then_some(vertex));
    }

    /// The caller must leave the vertex numbers as they are.
    pub(super) fn corners_mut(&mut self, polygon: u32) -> &mut [Corner] {
        self.changed.push(polygon);
        let span = &self.spans[polygon as usize];
        &mut self.corners[span.start as usize..span.end as usize]
    }

    /// The polygons that have changed since the last call.
    pub(super) fn take_changed(&mut self) -> Vec<u32> {
        std::mem::take(&mut self.changed)
    }

    /// The number of a new polygon, which has no corners yet.
    pub(super) fn new_polygon(&mut self) -> u32 {
        self.spare_polygons.pop().unwrap_or_else(|| {
            self.spans.push(0..0);
            self.len() - 1
        })
    }

    /// Frees the number of a polygon that has no corners.
    pub(super) fn release(&mut self, polygon: u32) {
        self.spare_polygons.push(polygon);
    }

    /// Replaces a polygon's corners.
    pub(super) fn replace(&mut self, polygon: u32, corners: &[Corner]) {
        let old = self.spans[polygon as usize].clone();
        corners.iter().for_each(|corner| self.uses[corner.vertex as usize] += 1);
        old.clone().for_each(|at| self.drop_use(self.corners[at as usize].vertex));
        self.spare_spans
            .resize(self.spare_spans.len().max(old.len().max(corners.len()) + 1), Vec::new());
        self.spare_spans[old.len()].extend((!old.is_empty()).then_some(old.start));
        let start = self.spare_spans[corners.len()].pop().unwrap_or_else(|| {
            self.corners.extend_from_slice(corners);
            (self.corners.len() - corners.len()) as u32
        });
        self.spans[polygon as usize] = start..start + corners.len() as u32;
        self.corners_mut(polygon).copy_from_slice(corners);
    }

    /// Inserts a vertex at `point` into an edge, in the polygons on both sides.
    pub(super) fn split_edge(&mut self, polygon: u32, edge: usize, point: DVec2) {
        let twin = self.twin(polygon, edge);
        let other = twin.map(|twin| (self.corners(polygon)[edge].neighbour, twin));
        let vertex = self.new_vertex(twin.is_none());
        for (polygon, edge) in other.into_iter().chain([(polygon, edge)]) {
            let mut corners = self.corners(polygon).to_vec();
            corners.insert(edge + 1, Corner { point, vertex, ..corners[edge] });
            self.replace(polygon, &corners);
        }
    }

    /// Gives each fan of polygons round a point a vertex number of its own. `listed` is above
    /// every number so far.
    fn number_vertices(&mut self, listed: usize) {
        // One use too many keeps the listed numbers from being reused.
        (self.on_wall, self.uses) = (vec![false; listed], vec![1; listed]);
        self.corners.iter().for_each(|corner| self.uses[corner.vertex as usize] += 1);
        for polygon in 0..self.len() {
            for corner in 0..self.corners(polygon).len() {
                if (self.corners(polygon)[corner].vertex as usize) < listed {
                    self.renumber(polygon, corner);
                }
            }
        }
        self.on_wall.drain(..listed);
        self.uses.drain(..listed);
        self.corners.iter_mut().for_each(|corner| corner.vertex -= listed as u32);
    }
}

fn twice_area(corners: &[Corner]) -> f64 {
    let from_first = |corner: &Corner| corner.point - corners[0].point;
    edges(corners).map(|(from, to)| from_first(from).perp_dot(from_first(to))).sum()
}

fn check_shape(corners: &[Corner]) -> Result<(), &'static str> {
    if corners.len() < 3 {
        return Err("has fewer than three corners");
    }
    let sides: Vec<DVec2> = edges(corners).map(|(from, to)| to.point - from.point).collect();
    if sides.contains(&DVec2::ZERO) {
        return Err("has two corners on one spot");
    }
    if twice_area(corners) <= 0.0 {
        return Err("runs clockwise or has no area");
    }
    // Files round their coordinates, which bends a straight angle a little either way.
    // Where ground was joined, a corner may have moved by some micrometres too.
    let is_reflex = |(a, b): (&DVec2, &DVec2)| {
        a.perp_dot(*b) < -1e-4 * a.length() * b.length() - 1e-5 * (a.length() + b.length())
    };
    // A star turns left throughout, but has corners behind its first edge.
    let is_behind = |corner: &Corner| is_reflex((&sides[0], &(corner.point - corners[0].point)));
    if edges(&sides).any(is_reflex) || corners.iter().any(is_behind) {
        return Err("is not convex");
    }
    Ok(())
}
