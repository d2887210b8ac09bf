//! Walls as line segments in a uniform grid, tested four at a time.
//!
//! Avoidance, sight and path smoothing know a map only through this type.

use glam::{IVec2, Vec2};
use wide::f32x4;

use super::BitGrid;
use crate::math::set_bits;

/// Cells grow until there are at most about this many.
const MAX_CELLS: f32 = 4e6;

/// Segments that nobody walks or sees through.
#[derive(Debug)]
pub struct Walls {
    /// Start x and y, then the x and y from start to end.
    segments: Vec<[f32; 4]>,
    origin: Vec2,
    size: IVec2,
    cells_per_metre: f32,
    /// A cell lists every segment within this distance, so that most queries read one cell.
    margin: f32,
    starts: Vec<u32>,
    members: Vec<u32>,
}

/// Four segments, one per lane. Spare lanes repeat the last.
struct Pack {
    x: f32x4,
    y: f32x4,
    dx: f32x4,
    dy: f32x4,
    used: u32,
}

impl Walls {
    /// The outline of the open cells of a grid, with straight runs joined.
    pub fn around_grid(grid: &BitGrid, cell_size: f32) -> Self {
        let mut segments = Vec::new();
        for (along, across) in [(IVec2::X, IVec2::Y), (IVec2::Y, IVec2::X)] {
            for line in 0..=grid.size().dot(across) {
                let corner = |step: i32| across * line + along * step;
                // Which side of the edge is open: 0 for both or neither.
                let side =
                    |at: IVec2| i8::from(grid.is_open(at)) - i8::from(grid.is_open(at - across));
                let (mut start, mut run_side) = (0, 0);
                for step in 0..=grid.size().dot(along) {
                    let here = side(corner(step));
                    if here != run_side {
                        if run_side != 0 {
                            segments
                                .push([start, step].map(|end| corner(end).as_vec2() * cell_size));
                        }
                        (start, run_side) = (step, here);
                    }
                }
            }
        }
        // 2 m lets agents of the usual size read one cell, but must not hold too many fine walls.
        let area_per_wall =
            (grid.size().as_vec2() * cell_size).element_product() / segments.len().max(1) as f32;
        Self::new(&segments, (2.0 * cell_size).max((2.0 * area_per_wall.sqrt()).min(2.0)))
    }

    /// Indexes `segments`, none of zero length, in cells at least `cell_size` wide.
    pub fn new(segments: &[[Vec2; 2]], cell_size: f32) -> Self {
        let ends = || segments.iter().flatten().copied();
        let origin = ends().reduce(Vec2::min).unwrap_or_default();
        let extent = ends().fold(origin, Vec2::max) - origin;
        let cell_size = cell_size.max((extent.x * extent.y / MAX_CELLS).sqrt());
        let size = (extent / cell_size).as_ivec2() + 1;
        let mut walls = Self {
            segments: segments.iter().map(|[a, b]| [a.x, a.y, b.x - a.x, b.y - a.y]).collect(),
            origin,
            size,
            cells_per_metre: 1.0 / cell_size,
            margin: cell_size / 2.0,
            starts: vec![0; size.x as usize * size.y as usize + 1],
            members: Vec::new(),
        };
        let mut listed = Vec::new();
        // A little over the margin, for rounding.
        let margin = walls.margin * 1.05;
        for (&[a, b], index) in segments.iter().zip(0_u32..) {
            let cells = walls.cells_in(a.min(b) - margin, a.max(b) + margin);
            listed.extend(cells.map(|cell| (cell as u32, index)));
        }
        listed.sort_unstable();
        for &(cell, _) in &listed {
            walls.starts[cell as usize + 1] += 1;
        }
        for cell in 1..walls.starts.len() {
            walls.starts[cell] += walls.starts[cell - 1];
        }
        walls.members = listed.iter().map(|&(_, index)| index).collect();
        walls
    }

    /// Every segment's two ends.
    pub fn segments(&self) -> impl Iterator<Item = [Vec2; 2]> {
        self.segments.iter().map(|&[x, y, dx, dy]| [Vec2::new(x, y), Vec2::new(x + dx, y + dy)])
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
    fn members(&self, cell: usize) -> &[u32] {
        &self.members[self.starts[cell] as usize..self.starts[cell + 1] as usize]
    }

    #[inline(always)]
    fn pack(&self, members: &[u32]) -> Pack {
        let load = |lane: usize| {
            f32x4::from_array(self.segments[members[lane.min(members.len() - 1)] as usize])
        };
        let [x, y, dx, dy] = f32x4::transpose([load(0), load(1), load(2), load(3)]);
        Pack { x, y, dx, dy, used: (1 << members.len()) - 1 }
    }

    /// Whether any wall may be within `reach` of `point`: a quick look before [`Self::visit_near`].
    #[inline(always)]
    pub fn may_be_near(&self, point: Vec2, reach: f32) -> bool {
        reach > self.margin || !self.members(self.cell_at(point)).is_empty()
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
        for members in self.members(cell).chunks(4) {
            let pack = self.pack(members);
            let (x, y) = away_from_segment(point.x - pack.x, point.y - pack.y, pack.dx, pack.dy);
            let near = (x * x + y * y).simd_lt(f32x4::splat(reach * reach)).to_bitmask();
            for lane in set_bits(u64::from(near & pack.used)) {
                visit(Vec2::new(x.to_array()[lane % 4], y.to_array()[lane % 4]));
            }
        }
    }

    /// Whether every wall is at least `radius` from `point`.
    pub fn has_room(&self, point: Vec2, radius: f32) -> bool {
        let mut room = true;
        self.visit_near(point, radius, |_| room = false);
        room
    }

    /// How many places [`Self::is_clear`] looks at along `line`. Probes 1.2 margins apart each
    /// cover a corridor 0.8 margins to either side.
    #[inline]
    pub fn probes(&self, line: Vec2) -> u32 {
        ((line.length() / (1.2 * self.margin)) as u32).saturating_add(1)
    }

    /// Whether the line from `from` to `to` meets no wall and passes no wall's end within
    /// `clearance`. For a disc with room at both points, that is whether it can walk the line.
    pub fn is_clear(&self, from: Vec2, to: Vec2, clearance: f32) -> bool {
        let line = to - from;
        let steps = self.probes(line);
        let beyond_margin = clearance - 0.8 * self.margin;
        let (step, mut previous) = (line / steps as f32, usize::MAX);
        for probe in (0..=steps).map(|index| from + step * index as f32) {
            if beyond_margin > 0.0 {
                let mut cells = self.cells_in(probe - beyond_margin, probe + beyond_margin);
                if cells.any(|cell| self.blocks(cell, from, line, clearance)) {
                    return false;
                }
            } else {
                let cell = self.cell_at(probe);
                if cell != previous && self.blocks(cell, from, line, clearance) {
                    return false;
                }
                previous = cell;
            }
        }
        true
    }

    #[inline(always)]
    fn blocks(&self, cell: usize, from: Vec2, line: Vec2, clearance: f32) -> bool {
        let (line_x, line_y) = (f32x4::splat(line.x), f32x4::splat(line.y));
        self.members(cell).chunks(4).any(|members| {
            let Pack { x, y, dx, dy, .. } = self.pack(members);
            let (start_x, start_y) = (x - from.x, y - from.y);
            let (end_x, end_y) = (x + dx - from.x, y + dy - from.y);
            // They meet if each one's ends lie on both sides of the other, or touch it.
            let start_side = line_x * start_y - line_y * start_x;
            let end_side = line_x * end_y - line_y * end_x;
            let from_side = dx * start_y - dy * start_x;
            let to_side = dx * (start_y - line_y) - dy * (start_x - line_x);
            let mut blocked = (start_side * end_side).simd_le(f32x4::ZERO)
                & (from_side * to_side).simd_le(f32x4::ZERO)
                & start_side.simd_ne(end_side);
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
