//! Cutting obstacles and patches into a mesh, and mending it when one has gone or the ground has changed.

use glam::{DVec2, Vec2, Vec3};

use super::index::Line;
use super::poly_mesh::PolyMesh;
use crate::math::geometry::{bounds, edges};
use crate::nav::Region;
use crate::nav::patches::Patches;
use crate::nav::polygons::{Corner, WALL};
use crate::nav::region_index::RegionIndex;

/// Metres within which a vertex that a cut made lies on the edge that was cut.
const ON_EDGE: f64 = 1e-7;

/// What lies on a mesh's ground.
#[derive(Clone, Debug)]
pub(in crate::nav) struct Overlay {
    pub(in crate::nav) obstacles: RegionIndex,
    pub(in crate::nav) patches: Patches,
}

impl Overlay {
    /// An empty one, for a mesh between two corners.
    pub(super) fn new((low, high): (Vec3, Vec3)) -> Self {
        let (low, high) = if low.x <= high.x {
            (low.truncate(), high.truncate())
        } else {
            (Vec2::ZERO, Vec2::ONE)
        };
        Self { obstacles: RegionIndex::new(low, high), patches: Patches::new(low, high) }
    }
}

impl PolyMesh {
    /// The metres by which the ground keeps back from obstacles, and the headroom that it needs.
    fn margins(&self) -> (f64, f32) {
        self.detail.as_ref().map_or((0.0, 0.0), |on| (on.erosion.into(), on.headroom))
    }

    /// The heights of the floors that an obstacle blocks: all that it leaves less than the headroom above.
    pub(super) fn blocked_heights(&self, obstacle: &Region) -> [f32; 2] {
        [obstacle.heights[0] - 0.9 * self.margins().1, obstacle.heights[1]]
    }

    /// The box in which a change within a box can cut the mesh, by itself or by the gaps that it leaves.
    pub(super) fn reach_of(&self, (low, high): (Vec2, Vec2)) -> (DVec2, DVec2) {
        let cell = self.lattice.map_or(0.0, |cells| cells.cell_size.into());
        let reach = self.max_gap_width + 1.1 * self.margins().0 + cell + 1e-3;
        (low.as_dvec2() - reach, high.as_dvec2() + reach)
    }

    pub(super) fn cut_out(&mut self, obstacle: &Region) {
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
        let (low, high) = self.reach_of(obstacle.bounds());
        self.measure_gaps_in(low, high);
        self.count_on_links(obstacle, 1);
    }

    /// Puts back whole each polygon of `uncut` that a change within a box may have reached, and those that have
    /// `changed` in `uncut` itself. Then cuts the `overlay` into them again.
    pub(super) fn recut(
        &mut self,
        within: (Vec2, Vec2),
        changed: &[u32],
        uncut: &Self,
        overlay: &Overlay,
    ) {
        let (low, high) = self.reach_of(within);
        let points = |root: u32| uncut.polygons.corners(root).iter().map(|corner| corner.point);
        let mut roots = uncut.index.in_box(low, high);
        roots.retain(|&root| {
            let own = bounds(points(root));
            own.0.cmple(high).all() && own.1.cmpge(low).all()
        });
        roots.extend(changed);
        roots.sort_unstable();
        roots.dedup();
        let mut emptied: Vec<(u32, u32)> =
            roots.iter().map(|&root| (root, self.clear(root))).collect();
        emptied.retain(|&(root, _)| points(root).len() > 0);
        if emptied.is_empty() {
            return;
        }
        emptied.iter().for_each(|&(root, polygon)| self.restore(root, polygon, uncut));
        let (low, high) = bounds(roots.iter().flat_map(|&root| points(root)));
        let margin =
            1.1 * self.margins().0 + self.lattice.map_or(0.0, |cells| cells.cell_size.into());
        let near = ((low - margin).as_vec2(), (high + margin).as_vec2());
        for patch in overlay.patches.index.in_box(near.0, near.1) {
            let pieces = emptied.iter().flat_map(|&(root, _)| self.index.pieces_of(root)).collect();
            self.paint(&patch.region, patch.area, pieces);
        }
        overlay.obstacles.in_box(near.0, near.1).for_each(|obstacle| self.cut_out(obstacle));
        self.measure_gaps_in(low - self.max_gap_width, high + self.max_gap_width);
    }

    /// Removes the pieces of `root`, which may be the next new one. Returns the polygon that stands for it.
    fn clear(&mut self, root: u32) -> u32 {
        let mut pieces =
            if root < self.index.root_count() { self.index.merge(root) } else { Vec::new() };
        pieces.iter().for_each(|&piece| self.polygons.replace(piece, &[]));
        let kept = pieces.pop().unwrap_or_else(|| self.polygons.new_polygon());
        pieces.into_iter().for_each(|piece| self.polygons.release(piece));
        self.index.set_root(root, kept);
        self.fit_lists();
        kept
    }

    /// Makes `polygon` what `root` is in `uncut`, joined to its neighbours as they are now.
    fn restore(&mut self, root: u32, polygon: u32, uncut: &Self) {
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
                    Some((self.rejoin(piece, [to.point, from.point], polygon)?, piece))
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
        self.polygons.replace(polygon, &ring);
        (0..ring.len()).for_each(|corner| self.polygons.renumber(polygon, corner));
        self.sources[polygon as usize] = uncut.sources[root as usize];
        self.members[polygon as usize].tile = uncut.members[root as usize].tile;
        self.set_area(polygon, uncut.area(root));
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
}
