//! Walls as line segments in a uniform grid, tested four at a time.
//!
//! Avoidance, sight and path smoothing know a flat map only through this type.

mod edits;

use glam::{DVec2, IVec2, Vec2};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use wide::f32x4;

use super::BitGrid;
use crate::math::geometry::x_range;
use crate::math::set_bits;

/// Cells grow until there are at most about this many.
const MAX_CELLS: f32 = 4e6;
/// Where walls are sparse, cells are this many times as wide, so that the whole grid stays in cache.
const WIDE_CELL_FACTOR: f32 = 4.0;
/// Wide cells are used only if the occupied ones list at most this many walls on average.
const MAX_MEAN_IN_WIDE_CELL: usize = 8;
/// The most walls that a wide cell may list.
const MAX_IN_WIDE_CELL: usize = 32;

/// The segments that block movement and sight, indexed for queries by point and by line. Segments have no
/// front or back. They can be added and removed, and each keeps its id until it is removed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Walls {
    /// Start x and y, then the x and y from start to end.
    segments: Vec<[f32; 4]>,
    /// For each, whether it bounds the ground, and not an obstacle.
    is_of_ground: Vec<bool>,
    origin: Vec2,
    size: IVec2,
    cells_per_metre: f32,
    /// A cell lists every segment within this distance, so that most queries read one cell.
    margin: f32,
    /// The offset of each cell's list in the lists below. Offset 0 is the empty list.
    list_starts: Vec<u32>,
    /// The cells' lists of segment ids, each preceded by its length. An edit appends new lists.
    lists: Vec<u32>,
    /// The number of list entries that no cell uses any more.
    garbage: usize,
    /// The ids of removed segments, for reuse.
    free_ids: Vec<u32>,
    /// If the cells are wide, the cell size to go back to when one fills up.
    narrow_cell_size: Option<f32>,
    /// The side of the squares within which walls are renewed, in metres.
    renewal_side: f32,
}

/// Four segments, one per lane. Unused lanes repeat the last.
struct SegmentPack {
    x: f32x4,
    y: f32x4,
    dx: f32x4,
    dy: f32x4,
    used: u32,
}

impl SegmentPack {
    #[inline(always)]
    fn visit_near(&self, point: Vec2, reach: f32, visit: &mut impl FnMut(Vec2)) {
        let (x, y) = away_from_segment(point.x - self.x, point.y - self.y, self.dx, self.dy);
        let near = (x * x + y * y).simd_lt(f32x4::splat(reach * reach)).to_bitmask();
        for lane in set_bits(u64::from(near & self.used)) {
            visit(Vec2::new(x.to_array()[lane % 4], y.to_array()[lane % 4]));
        }
    }
}

/// The walls near one box, packed for many queries. See [`Walls::subset`].
pub struct WallSubset(SmallVec<[SegmentPack; 6]>);

impl WallSubset {
    /// As [`Walls::visit_near`].
    #[inline]
    pub fn visit_near(&self, point: Vec2, reach: f32, mut visit: impl FnMut(Vec2)) {
        self.0.iter().for_each(|pack| pack.visit_near(point, reach, &mut visit));
    }
}

impl Walls {
    /// The outline of the open cells of a grid, with straight runs joined.
    pub fn around_grid(grid: &BitGrid, cell_size: f32, origin: Vec2) -> Self {
        let outline = Self::grid_outline(grid, [IVec2::ZERO, grid.size()], cell_size, origin);
        Self::new(&outline, 2.0 * cell_size)
    }

    /// The part of that outline between two corners of cells.
    pub fn grid_outline(
        grid: &BitGrid,
        [low, high]: [IVec2; 2],
        cell_size: f32,
        origin: Vec2,
    ) -> Vec<[Vec2; 2]> {
        let ([low, high], mut segments) =
            ([low, high].map(|end| end.clamp(IVec2::ZERO, grid.size())), Vec::new());
        for (along, across) in [(IVec2::X, IVec2::Y), (IVec2::Y, IVec2::X)] {
            for line in low.dot(across)..=high.dot(across) {
                let corner = |step: i32| across * line + along * step;
                // Which side of the edge is open: 0 for both or neither.
                let side =
                    |at: IVec2| i8::from(grid.is_open(at)) - i8::from(grid.is_open(at - across));
                let (mut start, mut run_side) = (0, 0);
                for step in low.dot(along)..=high.dot(along) {
                    let here = if step < high.dot(along) { side(corner(step)) } else { 0 };
                    if here != run_side {
                        if run_side != 0 {
                            segments.push(
                                [start, step].map(|end| origin + corner(end).as_vec2() * cell_size),
                            );
                        }
                        (start, run_side) = (step, here);
                    }
                }
            }
        }
        segments
    }

    /// Indexes `segments`, none of zero length, in cells at least `cell_size` wide.
    pub fn new(segments: &[[Vec2; 2]], cell_size: f32) -> Self {
        let ends = || segments.iter().flatten().copied();
        let origin = ends().reduce(Vec2::min).unwrap_or_default();
        let extent = ends().fold(origin, Vec2::max) - origin;
        // Cells of 2 m let an agent of the usual size read one cell, but dense walls need smaller ones.
        let area_per_wall = extent.element_product() / segments.len().max(1) as f32;
        let cell_size = cell_size.max((2.0 * area_per_wall.sqrt()).min(2.0));
        let cell_size = cell_size.max((extent.element_product() / MAX_CELLS).sqrt());
        let mut walls = Self {
            segments: segments.iter().map(|&ends| to_stored_form(ends)).collect(),
            is_of_ground: vec![true; segments.len()],
            origin,
            size: IVec2::ONE,
            cells_per_metre: 0.0,
            margin: 0.0,
            list_starts: Vec::new(),
            lists: Vec::new(),
            garbage: 0,
            free_ids: Vec::new(),
            narrow_cell_size: Some(cell_size),
            renewal_side: 8.0 * cell_size,
        };
        let with_ids = || segments.iter().copied().zip(0..);
        if area_per_wall >= WIDE_CELL_FACTOR * cell_size * cell_size {
            walls.rebuild_cells(with_ids(), extent, WIDE_CELL_FACTOR * cell_size);
            let lengths = (0..walls.list_starts.len()).map(|cell| walls.list(cell).len());
            let lists = lengths.clone().filter(|&length| length > 0).count();
            if lengths.max() <= Some(MAX_IN_WIDE_CELL)
                && walls.lists.len() <= lists * (MAX_MEAN_IN_WIDE_CELL + 1)
            {
                return walls;
            }
        }
        walls.narrow_cell_size = None;
        walls.rebuild_cells(with_ids(), extent, cell_size);
        walls
    }

    /// Rebuilds the grid from `segments` and their ids, with cells that cover `extent`.
    fn rebuild_cells(
        &mut self,
        segments: impl Iterator<Item = ([Vec2; 2], u32)>,
        extent: Vec2,
        cell_size: f32,
    ) {
        self.size = (extent / cell_size).as_ivec2() + 1;
        (self.cells_per_metre, self.margin) = (1.0 / cell_size, cell_size / 2.0);
        self.list_starts = vec![0; self.size.x as usize * self.size.y as usize];
        (self.lists, self.garbage) = (vec![0], 0);
        let mut listed = Vec::new();
        for (ends, id) in segments {
            listed.extend(self.cells_listing(ends).map(|cell| (cell as u32, id)));
        }
        listed.sort_unstable();
        for own in listed.chunk_by(|a, b| a.0 == b.0) {
            self.set_list(own[0].0 as usize, own.iter().map(|&(_, id)| id));
        }
    }

    /// The cells that a segment comes within the margin of. Cells on the border extend outward without limit.
    fn cells_listing(&self, [a, b]: [Vec2; 2]) -> impl Iterator<Item = usize> + use<'_> {
        // A little over the margin, for rounding.
        let (margin, width) = (self.margin * 1.05, 1.0 / f64::from(self.cells_per_metre));
        let rows =
            self.column_and_row(a.min(b) - margin).y..=self.column_and_row(a.max(b) + margin).y;
        rows.flat_map(move |row| {
            let (y, margin) =
                (f64::from(self.origin.y) + f64::from(row) * width, f64::from(margin));
            let bottom = if row == 0 { -1e9 } else { y - margin };
            let top = if row == self.size.y - 1 { 1e9 } else { y + width + margin };
            let range = x_range(&[a.as_dvec2(), b.as_dvec2()], bottom, top);
            range.into_iter().flat_map(move |(left, right)| {
                let column = |x: f64| self.column_and_row(DVec2::new(x, y).as_vec2()).x;
                (column(left - margin)..=column(right + margin))
                    .map(move |x| (row * self.size.x + x) as usize)
            })
        })
    }

    /// Gives `cell` a new list.
    fn set_list(&mut self, cell: usize, ids: impl Iterator<Item = u32>) {
        let start = self.lists.len();
        self.garbage += self.list(cell).len() + usize::from(self.list_starts[cell] != 0);
        self.lists.push(0);
        self.lists.extend(ids);
        self.lists[start] = (self.lists.len() - start - 1) as u32;
        self.list_starts[cell] = start as u32;
        if self.lists[start] == 0 {
            self.lists.pop();
            self.list_starts[cell] = 0;
        }
    }

    /// Every segment's two ends.
    pub fn segments(&self) -> impl Iterator<Item = [Vec2; 2]> {
        self.segments_with_ids().map(|(ends, _)| ends)
    }

    fn segments_with_ids(&self) -> impl Iterator<Item = ([Vec2; 2], u32)> {
        let present = (0..self.segments.len() as u32).filter(|id| !self.free_ids.contains(id));
        present.map(|id| (self.ends(id), id))
    }

    fn ends(&self, id: u32) -> [Vec2; 2] {
        let [start, delta] = self.start_and_delta(id);
        [start, start + delta]
    }

    #[inline(always)]
    fn column_and_row(&self, point: Vec2) -> IVec2 {
        let cell = ((point - self.origin) * self.cells_per_metre).as_ivec2();
        cell.max(IVec2::ZERO).min(self.size - 1)
    }

    #[inline(always)]
    fn cell_at(&self, point: Vec2) -> usize {
        let cell = self.column_and_row(point);
        (cell.y * self.size.x + cell.x) as usize
    }

    #[inline]
    fn cells_in(&self, low: Vec2, high: Vec2) -> impl Iterator<Item = usize> + use<> {
        let (low, high, width) = (self.column_and_row(low), self.column_and_row(high), self.size.x);
        (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| (y * width + x) as usize))
    }

    #[inline(always)]
    fn list(&self, cell: usize) -> &[u32] {
        let start = self.list_starts[cell] as usize;
        &self.lists[start + 1..][..self.lists[start] as usize]
    }

    #[inline(always)]
    fn pack(&self, members: &[u32]) -> SegmentPack {
        let load = |lane: usize| {
            f32x4::from_array(self.segments[members[lane.min(members.len() - 1)] as usize])
        };
        let [x, y, dx, dy] = f32x4::transpose([load(0), load(1), load(2), load(3)]);
        SegmentPack { x, y, dx, dy, used: (1 << members.len()) - 1 }
    }

    /// A distance, in metres, that exceeds the rounding error of any wall's coordinates.
    #[inline(always)]
    pub(super) fn slack(&self) -> f32 {
        0.2 * self.margin
    }

    /// Calls `visit` with lists of ids that together include every wall that touches a box.
    #[inline(always)]
    pub(super) fn visit_lists_in(&self, low: Vec2, high: Vec2, mut visit: impl FnMut(&[u32])) {
        let (centre, inset) = (low.midpoint(high), self.margin - self.slack());
        let (low, high) = ((low + inset).min(centre), (high - inset).max(centre));
        let (low, high) = (self.column_and_row(low), self.column_and_row(high));
        for row in low.y..=high.y {
            let first = (row * self.size.x) as usize;
            for cell in first + low.x as usize..=first + high.x as usize {
                if self.list_starts[cell] != 0 {
                    visit(self.list(cell));
                }
            }
        }
    }

    /// About how many cells a box covers.
    pub(crate) fn cells_covered(&self, size: Vec2) -> f32 {
        (size * self.cells_per_metre + 1.0).element_product()
    }

    /// A wall's start, and the vector from there to its end.
    #[inline(always)]
    pub(super) fn start_and_delta(&self, id: u32) -> [Vec2; 2] {
        bytemuck::cast(self.segments[id as usize])
    }

    /// Whether any wall may be within `reach` of `point`: a cheap test before [`Self::visit_near`].
    #[inline(always)]
    pub fn may_be_near(&self, point: Vec2, reach: f32) -> bool {
        reach > self.margin || self.list_starts[self.cell_at(point)] != 0
    }

    /// Calls `visit` for each wall closer than `reach`, with the vector from its nearest point to
    /// `point`. A wall is visited at least once, and more often only if `reach` spans cells.
    #[inline]
    pub fn visit_near(&self, point: Vec2, reach: f32, mut visit: impl FnMut(Vec2)) {
        if reach <= self.margin {
            return self.visit_in_cell(self.cell_at(point), point, reach, visit);
        }
        for cell in self.cells_in(point - reach, point + reach) {
            // Many cells list a wall; the one that holds its nearest point reports it.
            self.visit_in_cell(cell, point, reach, |away| {
                if self.cell_at(point - away) == cell {
                    visit(away);
                }
            });
        }
    }

    #[inline(always)]
    fn visit_in_cell(&self, cell: usize, point: Vec2, reach: f32, mut visit: impl FnMut(Vec2)) {
        self.list(cell)
            .chunks(4)
            .for_each(|members| self.pack(members).visit_near(point, reach, &mut visit));
    }

    /// The walls that may touch a box, for many queries about points in it.
    pub fn subset(&self, low: Vec2, high: Vec2) -> WallSubset {
        let mut ids = SmallVec::<[u32; 64]>::new();
        self.visit_lists_in(low, high, |list| ids.extend_from_slice(list));
        ids.sort_unstable();
        ids.dedup();
        WallSubset(ids.chunks(4).map(|members| self.pack(members)).collect())
    }

    /// Calls `visit` with the id and the ends of at least the walls that touch a box, and for some more than once.
    #[inline]
    pub(crate) fn visit_in(&self, low: Vec2, high: Vec2, mut visit: impl FnMut(u32, [Vec2; 2])) {
        self.visit_lists_in(low, high, |list| list.iter().for_each(|&id| visit(id, self.ends(id))));
    }

    /// Whether every wall is at least `radius` from `point`.
    pub fn has_room(&self, point: Vec2, radius: f32) -> bool {
        let mut room = true;
        self.visit_near(point, radius, |_| room = false);
        room
    }

    /// The number of points at which [`Self::is_clear`] probes `line`. Probes 1.2 margins apart each cover a
    /// corridor 0.8 margins to either side.
    #[inline]
    fn probe_count(&self, line: Vec2) -> u32 {
        ((line.length() / (1.2 * self.margin)) as u32).saturating_add(1)
    }

    /// Whether the line from `from` to `to` meets no wall and passes no wall's end within
    /// `clearance`. For a disc with room at both points, that is whether it can walk the line.
    #[inline]
    pub fn is_clear(&self, from: Vec2, to: Vec2, clearance: f32) -> bool {
        self.sweep(from, to, clearance).0
    }

    /// The result of [`Self::is_clear`], and the number of probes that were clear, as a measure of work.
    pub fn sweep(&self, from: Vec2, to: Vec2, clearance: f32) -> (bool, u32) {
        let line = to - from;
        let steps = self.probe_count(line);
        let beyond_margin = clearance - 0.8 * self.margin;
        let (step, mut previous) = (line / steps as f32, usize::MAX);
        for index in 0..steps {
            let probe = from + step * (index as f32 + 0.5);
            let is_blocked = if beyond_margin > 0.0 {
                let mut cells = self.cells_in(probe - beyond_margin, probe + beyond_margin);
                cells.any(|cell| self.blocks(cell, from, line, clearance))
            } else {
                let cell = self.cell_at(probe);
                std::mem::replace(&mut previous, cell) != cell
                    && self.blocks(cell, from, line, clearance)
            };
            if is_blocked {
                return (false, index);
            }
        }
        (true, steps)
    }

    /// The fraction of the way from `from` to `to` at which the first wall is hit, and that wall's unit normal.
    pub fn first_hit(&self, from: Vec2, to: Vec2) -> Option<(f32, Vec2)> {
        self.first_hit_of(from, to, |_| true)
    }

    /// The first part of [`Self::first_hit`], for the walls that are not of obstacles.
    pub fn first_hit_of_ground(&self, from: Vec2, to: Vec2) -> Option<f32> {
        self.first_hit_of(from, to, |id| self.is_of_ground[id as usize]).map(|(share, _)| share)
    }

    #[inline]
    fn first_hit_of(
        &self,
        from: Vec2,
        to: Vec2,
        counts: impl Fn(u32) -> bool,
    ) -> Option<(f32, Vec2)> {
        let (steps, line) = (self.probe_count(to - from), to.as_dvec2() - from.as_dvec2());
        let mut first: Option<(f64, DVec2)> = None;
        for probe in (0..=steps).map(|index| index as f32 / steps as f32) {
            for &id in
                self.list(self.cell_at(from.lerp(to, probe))).iter().filter(|&&id| counts(id))
            {
                let [x, y, dx, dy] = self.segments[id as usize].map(f64::from);
                let (start, wall) = (DVec2::new(x, y) - from.as_dvec2(), DVec2::new(dx, dy));
                let facing = line.perp_dot(wall);
                let (share, along) = (start.perp_dot(wall) / facing, start.perp_dot(line) / facing);
                if (0.0..=first.map_or(1.0, |hit| hit.0)).contains(&share)
                    && (0.0..=1.0).contains(&along)
                {
                    first = Some((share, wall.perp().normalize() * facing.signum()));
                }
            }
            if first.is_some_and(|hit| hit.0 <= f64::from(probe)) {
                break;
            }
        }
        first.map(|(share, normal)| (share as f32, normal.as_vec2()))
    }

    #[inline(always)]
    fn blocks(&self, cell: usize, from: Vec2, line: Vec2, clearance: f32) -> bool {
        let (line_x, line_y) = (f32x4::splat(line.x), f32x4::splat(line.y));
        // An upper bound on the clearance times the line's length.
        let aside = f32x4::splat(1.01 * clearance * line.abs().element_sum());
        self.list(cell).chunks(4).any(|members| {
            let SegmentPack { x, y, dx, dy, .. } = self.pack(members);
            let (start_x, start_y) = (x - from.x, y - from.y);
            let (end_x, end_y) = (x + dx - from.x, y + dy - from.y);
            // Two segments meet if the ends of each lie on opposite sides of the other, or on it.
            let start_side = line_x * start_y - line_y * start_x;
            let end_side = line_x * end_y - line_y * end_x;
            if (start_side.fast_min(end_side).simd_gt(aside)
                | start_side.fast_max(end_side).simd_lt(-aside))
            .all()
            {
                return false;
            }
            let from_side = dx * start_y - dy * start_x;
            let to_side = dx * (start_y - line_y) - dy * (start_x - line_x);
            let mut blocked = (start_side * end_side).simd_le(f32x4::ZERO)
                & (from_side * to_side).simd_le(f32x4::ZERO)
                & start_side.simd_ne(end_side);
            if blocked.any() {
                // Rounding can make a collinear wall beyond the line's ends pass that test, so check the overlap too.
                let start = line_x * start_x + line_y * start_y;
                let end = line_x * end_x + line_y * end_y;
                let length2 = f32x4::splat(line.length_squared());
                blocked &= start.fast_max(end).simd_ge(length2 * -0.01)
                    & start.fast_min(end).simd_le(length2 * 1.01);
            }
            if clearance > 0.0 {
                for (x, y) in [(start_x, start_y), (end_x, end_y)] {
                    let (x, y) = away_from_segment(x, y, line_x, line_y);
                    blocked |= (x * x + y * y).simd_lt(f32x4::splat(clearance * clearance));
                }
            }
            blocked.any()
        })
    }
}

/// More metres than rounding moves a wall or a line with coordinates up to those of `point`.
pub(crate) fn rounding_near(point: Vec2) -> f32 {
    1e-3 + 2e-6 * point.abs().max_element()
}

fn to_stored_form([a, b]: [Vec2; 2]) -> [f32; 4] {
    [a.x, a.y, b.x - a.x, b.y - a.y]
}

/// The vector to the point (x, y) from the nearest point of the segment from 0 to (dx, dy).
#[inline(always)]
fn away_from_segment(x: f32x4, y: f32x4, dx: f32x4, dy: f32x4) -> (f32x4, f32x4) {
    let (along, length2) = (x * dx + y * dy, dx * dx + dy * dy);
    // Beside the segment the answer is built from its perpendicular. Subtracting the nearest point
    // would tilt it by the rounding of a long wall, and a long step along that would cross the wall.
    let across = (y * dx - x * dy) / length2;
    let (past_start, before_end) = (along.simd_gt(f32x4::ZERO), along.simd_lt(length2));
    let pick =
        |at_start, beside, at_end| past_start.select(before_end.select(beside, at_end), at_start);
    (pick(x, -dy * across, x - dx), pick(y, dx * across, y - dy))
}
