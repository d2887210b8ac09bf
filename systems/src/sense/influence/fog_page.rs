//! Which nodes of one page some viewers see. A node that one of them sees costs the others nothing.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use fearless_simd::prelude::*;
use glam::{IVec2, Vec2, Vec3};

use super::floors::Nodes;
use super::fog::{LinesOfSight, PlacedViewer, Viewer};
use crate::math::lanes::{Floats, Vectors};
use crate::math::{LANES, mask_where, set_bits};
use crate::spatial::{Rays, TILE_CELLS, TILE_SIDE, rounding_near};

/// Viewers in one cell whose eyes are within so many metres of each other take one line of sight to each node.
const SHARED_WITHIN: f32 = 1.0;
/// With more walls than this round a viewer, or with more metres of range, lines that stop at the first wall are
/// cheaper than the shadows of all walls.
const MAX_SHADOWS: usize = 96;
const MAX_SHADOW_RANGE: f32 = 100.0;

/// A bit for each node of a page, row by row.
type NodeSet = [u32; TILE_SIDE];

/// What is known of one page while its viewers are gone through.
pub(super) struct PageSight<'a> {
    nodes: &'a Nodes,
    lines: &'a dyn LinesOfSight,
    page: usize,
    /// The first and the last cell.
    span: [IVec2; 2],
    /// The x, y and z of each node's ground. Without floors z is not used.
    grounds: [[f32; TILE_CELLS]; 3],
    pub(super) visible: NodeSet,
    /// The nodes that are visible, or that nobody can see.
    settled: NodeSet,
    /// The nodes to which some line was blocked.
    missed: NodeSet,
    /// The last viewer that took lines of its own, and the nodes that are hidden from it and those who share them.
    leader: Option<&'a PlacedViewer>,
    hidden: NodeSet,
    /// The group of viewers whose walls have yet to be gathered.
    ungathered: &'a [PlacedViewer],
    /// The id and the ends of each wall near the present group.
    group_walls: ArenaVec<'a, (u32, [Vec2; 2])>,
    /// The ends of those near the present viewer, relative to it.
    shadows: ArenaVec<'a, [Vec2; 2]>,
}

impl Viewer {
    #[inline]
    fn eye(&self) -> Vec3 {
        self.position + Vec3::Z * self.eye_height
    }
}

impl<'a> PageSight<'a> {
    /// A page of which nothing is visible yet.
    pub(super) fn new(
        nodes: &'a Nodes,
        page: usize,
        lines: &'a dyn LinesOfSight,
        arena: &'a Bump,
    ) -> Self {
        let (span, mut settled) = (nodes.tiling.tile_span(nodes.locate(page).0), [0; _]);
        let mut grounds = [[0.0; _]; 3];
        let [xs, ys, zs] = &mut grounds;
        if let Some(floors) = &nodes.floors {
            let spots = &floors.spots()[page * TILE_CELLS..][..TILE_CELLS];
            for (local, spot) in spots.iter().enumerate() {
                [xs[local], ys[local], zs[local]] = spot.to_array();
            }
            for (settled, spots) in settled.iter_mut().zip(spots.chunks(TILE_SIDE)) {
                *settled = mask_where(spots, |spot| spot.z.is_nan()) as u32;
            }
        } else {
            let diagonal: [Vec2; TILE_SIDE] =
                std::array::from_fn(|at| nodes.tiling.centre(span[0] + at as i32));
            xs.as_chunks_mut().0.fill(diagonal.map(|centre| centre.x));
            ys.chunks_mut(TILE_SIDE).zip(diagonal).for_each(|(row, centre)| row.fill(centre.y));
        }
        let (visible, missed, hidden) = ([0; _], [0; _], [0; _]);
        Self {
            nodes,
            lines,
            page,
            span,
            grounds,
            visible,
            settled,
            missed,
            leader: None,
            hidden,
            ungathered: &[],
            group_walls: ArenaVec::new_in(arena),
            shadows: ArenaVec::new_in(arena),
        }
    }

    #[inline(always)]
    fn reveal(&mut self, row: usize, columns: u32) {
        self.visible[row] |= columns;
        self.settled[row] |= columns;
    }

    /// Reveals what a group of viewers, which are near each other, see of the page.
    #[inline(always)]
    pub(super) fn look_all<S: Simd>(&mut self, simd: S, group: &'a [PlacedViewer]) {
        self.ungathered = group;
        for viewer in group {
            self.look(simd, viewer);
        }
    }

    #[inline(always)]
    fn look<S: Simd>(&mut self, simd: S, placed: &'a PlacedViewer) {
        let (PlacedViewer { viewer, span, .. }, [corner, last]) = (placed, self.span);
        let [first, last] = [span[0].max(corner) - corner, span[1].min(last) - corner];
        if last.cmplt(first).any() {
            return;
        }
        if let Some(own) = self.nodes.node_at(viewer.position)
            && own / TILE_CELLS == self.page
        {
            self.reveal(own / TILE_SIDE % TILE_SIDE, 1 << (own % TILE_SIDE));
        }
        let columns = (u32::MAX << first.x) & (u32::MAX >> (TILE_SIDE as i32 - 1 - last.x));
        // The first node and the lanes of each run of nodes that it faces and that are in doubt.
        let (mut runs, mut count) = ([(0, 0); TILE_CELLS / LANES], 0);
        for row in first.y as usize..last.y as usize + 1 {
            for column in [0, LANES] {
                let (local, open) = (row * TILE_SIDE + column, columns & !self.settled[row]);
                if (open >> column) as u16 != 0 {
                    let lanes = (open >> column) as u16 & self.faced(simd, viewer, local);
                    (runs[count], count) = ((local as u16, lanes), count + usize::from(lanes != 0));
                }
            }
        }
        if count == 0 {
            return;
        }
        let runs = &runs[..count];
        if !self.find_shadows(placed) {
            return self.cast(placed, runs);
        }
        for &(local, lanes) in runs {
            let local = usize::from(local);
            let lit = unshadowed(self.offsets(simd, viewer, local), &self.shadows, lanes);
            self.reveal(local / TILE_SIDE, u32::from(lit) << (local % TILE_SIDE));
        }
    }

    /// From a viewer to the nodes from `local` on, as seen from above.
    #[inline(always)]
    fn offsets<S: Simd>(&self, simd: S, viewer: &Viewer, local: usize) -> Vectors<S> {
        Vectors {
            x: Floats::from_slice(simd, &self.grounds[0][local..local + LANES]) - viewer.position.x,
            y: Floats::from_slice(simd, &self.grounds[1][local..local + LANES]) - viewer.position.y,
        }
    }

    /// Those of the nodes from `local` on that are in a viewer's range and cone.
    #[inline(always)]
    fn faced<S: Simd>(&self, simd: S, viewer: &Viewer, local: usize) -> u16 {
        let Viewer { position, facing, sight, .. } = *viewer;
        let offsets = self.offsets(simd, viewer, local);
        let mut squared = offsets.dot(offsets);
        let is_in_cone = (offsets.x * facing.x + offsets.y * facing.y)
            .simd_ge(squared.sqrt() * sight.cone_cosine);
        if self.nodes.floors.is_some() {
            let rise =
                Floats::from_slice(simd, &self.grounds[2][local..local + LANES]) - position.z;
            squared += rise * rise;
        }
        (is_in_cone & squared.simd_le(sight.range * sight.range)).to_bitmask() as u16
    }

    /// A box round the lines from a viewer to the page, with a margin for rounding.
    #[inline]
    fn lines_box(&self, PlacedViewer { viewer, span, .. }: &PlacedViewer) -> [Vec2; 2] {
        let (from, tiling) = (viewer.position.truncate(), &self.nodes.tiling);
        let low = tiling.centre(span[0].max(self.span[0])).min(from);
        let high = tiling.centre(span[1].min(self.span[1])).max(from);
        let margin = rounding_near(low.abs().max(high.abs()));
        [low - margin, high + margin]
    }

    /// Fills `shadows` for a viewer, or returns false if its lines must be tested one by one.
    fn find_shadows(&mut self, placed: &PlacedViewer) -> bool {
        let casts_shadows = |own: &PlacedViewer| own.viewer.sight.range <= MAX_SHADOW_RANGE;
        self.shadows.clear();
        let walls = match self.lines.only_walls() {
            Some(None) => return true,
            Some(Some(walls)) if casts_shadows(placed) => walls,
            _ => return false,
        };
        let group = std::mem::take(&mut self.ungathered).iter().filter(|own| casts_shadows(own));
        let boxes = group.map(|own| self.lines_box(own));
        if let Some([low, high]) = boxes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]) {
            self.group_walls.clear();
            walls.visit_in(low, high, |id, ends| self.group_walls.push((id, ends)));
            self.group_walls.sort_unstable_by_key(|wall| wall.0);
            self.group_walls.dedup_by_key(|wall| wall.0);
        }
        let ([low, high], from) = (self.lines_box(placed), placed.viewer.position.truncate());
        for &(_, [a, b]) in &self.group_walls {
            if a.min(b).cmple(high).all() & a.max(b).cmpge(low).all() {
                self.shadows.push([a - from, b - from]);
            }
        }
        self.shadows.len() <= MAX_SHADOWS
    }

    fn shares_lines(&self, leader: &PlacedViewer, other: &PlacedViewer) -> bool {
        let [from, to] = [leader, other].map(|own| own.viewer.eye());
        leader.home == other.home
            && leader.viewer.eye_height == other.viewer.eye_height
            && from.distance(to) <= SHARED_WITHIN
            && (from == to || self.lines.blocked(&Rays::new(from, [to])) == 0)
    }

    /// Tests the lines from a viewer to those nodes of some `runs` that are not known to be hidden.
    fn cast(&mut self, placed: &'a PlacedViewer, runs: &[(u16, u16)]) {
        if !self.leader.is_some_and(|leader| self.shares_lines(leader, placed)) {
            (self.leader, self.hidden) = (Some(placed), [0; _]);
        }
        let (mut packet, mut count) = ([0; LANES], 0);
        for (first, lanes) in runs.iter().map(|run| (usize::from(run.0), u32::from(run.1))) {
            let hidden = self.hidden[first / TILE_SIDE] >> (first % TILE_SIDE);
            for lane in set_bits((lanes & !hidden).into()) {
                (packet[count], count) = (first + lane, count + 1);
                if count == LANES {
                    self.test(&placed.viewer, &packet[..std::mem::take(&mut count)]);
                }
            }
        }
        if count > 0 {
            self.test(&placed.viewer, &packet[..count]);
        }
    }

    /// Tests the lines to up to [`LANES`] nodes. Without floors they stay at the height of the viewer's eyes.
    fn test(&mut self, viewer: &Viewer, packet: &[usize]) {
        let ([xs, ys, zs], has_floors) = (&self.grounds, self.nodes.floors.is_some());
        let ends = packet.iter().map(|&local| {
            let ground = if has_floors { zs[local] } else { viewer.position.z };
            Vec3::new(xs[local], ys[local], ground + viewer.eye_height)
        });
        let rays = Rays::new(viewer.eye(), ends);
        let blocked = self.lines.blocked(&rays);
        for (lane, (local, end)) in packet.iter().zip(rays.ends()).enumerate() {
            let (row, bit) = (local / TILE_SIDE, 1 << (local % TILE_SIDE));
            if blocked >> lane & 1 == 0 {
                self.reveal(row, bit);
                continue;
            }
            if self.missed[row] & bit == 0 && self.lines.is_in_wall(end.truncate()) {
                self.settled[row] |= bit;
            }
            self.missed[row] |= bit;
            self.hidden[row] |= bit;
        }
    }
}

/// Those of some `lanes` in which the line from the origin to the offset meets none of the `walls`.
#[inline(always)]
fn unshadowed<S: Simd>(Vectors { x, y }: Vectors<S>, walls: &[[Vec2; 2]], mut lanes: u16) -> u16 {
    for &[start, end] in walls {
        // Two segments meet if the ends of each lie on opposite sides of the other, or on it.
        let (start_side, end_side) = (x * start.y - y * start.x, x * end.y - y * end.x);
        let (along, from_side) = (end - start, (end - start).perp_dot(start));
        let to_side = x * along.y - y * along.x + from_side;
        let meets = (start_side * end_side).simd_le(0.0)
            & (to_side * from_side).simd_le(0.0)
            & !start_side.simd_eq(end_side);
        lanes &= !meets.to_bitmask() as u16;
        if lanes == 0 {
            break;
        }
    }
    lanes
}
