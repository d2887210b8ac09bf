//! Cutting obstacles out of a mesh, and mending it when one has gone.

use std::sync::Arc;

use glam::DVec2;

use super::index::Line;
use super::poly_mesh::PolyMesh;
use crate::math::geometry::{bounds, edges};
use crate::nav::polygons::{Corner, WALL};
use crate::nav::region_index::RegionIndex;
use crate::nav::{OffMeshLink, Region};

/// Metres within which a vertex that a cut made lies on the edge that was cut.
const ON_EDGE: f64 = 1e-7;

impl PolyMesh {
    /// The metres by which the ground keeps back from obstacles, and the headroom that it needs.
    fn margins(&self) -> (f64, f32) {
        self.detail.as_ref().map_or((0.0, 0.0), |on| (on.erosion.into(), on.headroom))
    }

    /// The heights of the floors that an obstacle blocks: all that it leaves less than the headroom above.
    fn blocked_heights(&self, obstacle: &Region) -> [f32; 2] {
        [obstacle.heights[0] - 0.9 * self.margins().1, obstacle.heights[1]]
    }

    /// The box in which an obstacle can cut the mesh, by itself or by the gaps that it leaves.
    fn reach_of(&self, obstacle: &Region) -> (DVec2, DVec2) {
        let ((low, high), reach) =
            (obstacle.bounds(), self.max_gap_width + 1.1 * self.margins().0 + 1e-3);
        (low.as_dvec2() - reach, high.as_dvec2() + reach)
    }

    fn cut_out(&mut self, obstacle: &Region) {
        for piece in obstacle.inflated(self.margins().0) {
            let inside = self.cut_inside(&piece, self.blocked_heights(obstacle));
            self.remove(&inside);
        }
    }

    fn measure_gaps_in(&mut self, low: DVec2, high: DVec2) {
        if self.max_gap_width > 0.0 {
            self.measure_gaps(self.index.in_box(low, high), (low, high));
        }
    }

    /// Cuts `obstacle` out. The caller then calls [`Self::survey_changes`].
    pub(super) fn carve(&mut self, obstacle: &Region) {
        self.cut_out(obstacle);
        let (low, high) = self.reach_of(obstacle);
        self.measure_gaps_in(low, high);
        self.count_on_links(obstacle, 1);
    }

    /// Undoes [`Self::carve`]. Each polygon of `uncut` that the obstacle reached is put back whole, and the `others`
    /// are cut out of it again.
    pub(super) fn uncarve(&mut self, obstacle: &Region, uncut: &Self, others: &RegionIndex) {
        let (low, high) = self.reach_of(obstacle);
        let points = |root: u32| uncut.polygons.corners(root).iter().map(|corner| corner.point);
        let mut roots = uncut.index.in_box(low, high);
        roots.retain(|&root| {
            let own = bounds(points(root));
            own.0.cmple(high).all() && own.1.cmpge(low).all()
        });
        self.count_on_links(obstacle, -1);
        if roots.is_empty() {
            return;
        }
        roots.iter().for_each(|&root| self.restore(root, uncut));
        let ((low, high), erosion) =
            (bounds(roots.iter().flat_map(|&root| points(root))), 1.1 * self.margins().0);
        for other in others.in_box((low - erosion).as_vec2(), (high + erosion).as_vec2()) {
            self.cut_out(other);
        }
        self.measure_gaps_in(low - self.max_gap_width, high + self.max_gap_width);
    }

    /// Replaces the pieces of `root` by the polygon that it is in `uncut`, joined to its neighbours as they are now.
    fn restore(&mut self, root: u32, uncut: &Self) {
        for piece in self.index.merge(root) {
            self.polygons.replace(piece, &[]);
            if piece != root {
                self.polygons.release(piece);
            }
        }
        let mut ring = Vec::new();
        let vertex = self.polygons.new_vertex(true);
        let corner = |point: DVec2, neighbour: u32| Corner {
            point,
            vertex,
            neighbour,
            width: f32::INFINITY,
        };
        for (from, to) in edges(uncut.polygons.corners(root)) {
            let pieces = if from.neighbour == WALL {
                Vec::new()
            } else {
                self.index.pieces_of(from.neighbour)
            };
            let mut shared: Vec<_> = pieces
                .into_iter()
                .filter_map(|piece| {
                    Some((self.rejoin(piece, [to.point, from.point], root)?, piece))
                })
                .collect();
            shared.sort_by(|a, b| {
                a.0[1].distance(from.point).total_cmp(&b.0[1].distance(from.point))
            });
            // An obstacle has taken whatever lay along the rest of the edge.
            let mut reached = from.point;
            for ([end, start], piece) in shared {
                ring.extend((start != reached).then_some(corner(reached, WALL)));
                ring.push(corner(start, piece));
                reached = end;
            }
            ring.extend((reached != to.point).then_some(corner(reached, WALL)));
        }
        self.polygons.replace(root, &ring);
        (0..ring.len()).for_each(|corner| self.polygons.renumber(root, corner));
    }

    /// Makes one edge of those of `polygon` that run along `segment`, and leads it to `neighbour`. Returns its ends.
    fn rejoin(&mut self, polygon: u32, segment: [DVec2; 2], neighbour: u32) -> Option<[DVec2; 2]> {
        let (line, length) =
            (Line::from_to(segment[0], segment[1]), segment[0].distance(segment[1]));
        let is_on = |corner: &Corner| {
            line.left(corner.point).abs() < ON_EDGE
                && (-ON_EDGE..length + ON_EDGE).contains(&line.ahead(corner.point))
        };
        let runs_along = |(a, b): (&Corner, &Corner)| {
            is_on(a) && is_on(b) && line.ahead(a.point) < line.ahead(b.point)
        };
        let corners = self.polygons.corners(polygon);
        let along: super::PolygonList =
            edges(corners).map(|edge| runs_along(edge).into()).collect();
        let first = (0..along.len())
            .find(|&edge| along[edge] > along[(edge + along.len() - 1) % along.len()])?;
        let count = along.iter().cycle().skip(first).take_while(|&&is_along| is_along == 1).count();
        let mut ring = corners.to_vec();
        ring.rotate_left(first);
        ring.drain(1..count);
        (ring[0].neighbour, ring[0].width) = (neighbour, f32::INFINITY);
        self.polygons.replace(polygon, &ring);
        Some([ring[0].point, ring[1].point])
    }

    /// Adds `change` to the count of obstacles on each link that `obstacle` lies across. The tiles of links near it
    /// lose their graphs, since it may also cover an end.
    fn count_on_links(&mut self, obstacle: &Region, change: i32) {
        let ((low, high), layout) = (self.reach_of(obstacle), Arc::clone(&self.layout));
        for (number, link) in Arc::clone(&self.links).iter().enumerate() {
            let [from, to] = [link.from, link.to].map(|end| end.truncate().as_dvec2());
            if from.min(to).cmple(high).all() && from.max(to).cmpge(low).all() {
                self.obstacles_on_links[number] +=
                    change * i32::from(self.lies_across(obstacle, link));
                for tile in [from, to]
                    .into_iter()
                    .flat_map(|end| layout.tiling.in_box(end - 0.05, end + 0.05))
                {
                    self.tiles[tile as usize].graphs = Arc::default();
                }
            }
        }
    }

    fn lies_across(&self, obstacle: &Region, link: &OffMeshLink) -> bool {
        let [bottom, top] = self.blocked_heights(obstacle);
        let [from, to] = [link.from, link.to].map(|end| end.truncate().as_dvec2());
        obstacle.pieces.iter().any(|piece| {
            // The shares of the link's length between which it is inside this piece.
            let depths =
                edges(piece).map(|(&a, &b)| [from, to].map(|end| (b - a).perp_dot(end - a)));
            let heights =
                [[link.from.z - bottom, link.to.z - bottom], [top - link.from.z, top - link.to.z]];
            let depths = depths.chain(
                heights
                    .map(|pair| pair.map(f64::from))
                    .into_iter()
                    .filter(|_| self.detail.is_some()),
            );
            let [mut enters, mut leaves] = [0.0_f64, 1.0];
            for [first, last] in depths {
                match (first > 0.0, last > 0.0) {
                    (true, true) => {}
                    (false, true) => enters = enters.max(first / (first - last)),
                    (true, false) => leaves = leaves.min(first / (first - last)),
                    (false, false) => return false,
                }
            }
            enters < leaves
        })
    }
}
