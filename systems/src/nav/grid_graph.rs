//! A grid as agents of one size see it.

use glam::{IVec2, Vec2};

use crate::spatial::{BitGrid, Walls};

/// The four straight directions, in the order of [`GridGraph::turned`].
pub(super) const STRAIGHT: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

/// The cells that an agent's centre can stand on, prepared for searching.
#[derive(Debug)]
pub struct GridGraph {
    cell_size: f32,
    erosion: i32,
    /// The ground before erosion.
    whole: BitGrid,
    /// The grid as seen when walking in each straight direction, so that any run is along a row.
    turned: [BitGrid; 4],
    /// Equal for cells that connect; 0 for blocked ones.
    islands: Vec<u32>,
}

impl GridGraph {
    /// The free cells that an agent of `radius` needs on every side of its own.
    pub fn erosion_for(radius: f32, cell_size: f32) -> u32 {
        (radius / cell_size - 0.5).ceil().max(0.0) as u32
    }

    /// The cells of `open` that have `erosion` open cells on every side.
    pub fn new(open: &BitGrid, cell_size: f32, erosion: u32) -> Self {
        let erosion = erosion.min(open.size().max_element() as u32) as i32;
        let grid = if erosion == 0 {
            open.clone()
        } else {
            eroded(&eroded(open, IVec2::X, erosion), IVec2::Y, erosion)
        };
        let (size, last) = (grid.size(), grid.size() - 1);
        let swapped = IVec2::new(size.y, size.x);
        let up = BitGrid::from_fn(swapped, |at| grid.is_open(IVec2::new(at.y, at.x)));
        let back = BitGrid::from_fn(size, |at| grid.is_open(IVec2::new(last.x - at.x, at.y)));
        let down = BitGrid::from_fn(swapped, |at| grid.is_open(IVec2::new(at.y, last.y - at.x)));
        Self {
            cell_size,
            erosion,
            whole: open.clone(),
            islands: islands(&grid),
            turned: [grid, up, back, down],
        }
    }

    /// The open cells.
    #[inline]
    pub fn cells(&self) -> &BitGrid {
        &self.turned[0]
    }

    /// The width of a cell in metres.
    pub fn cell_size(&self) -> f32 {
        self.cell_size
    }

    /// The cell that covers `point`; it may be outside the grid.
    #[inline]
    pub fn cell_at(&self, point: Vec2) -> IVec2 {
        (point / self.cell_size).floor().as_ivec2()
    }

    /// The middle of `cell`.
    #[inline]
    pub fn centre(&self, cell: IVec2) -> Vec2 {
        (cell.as_vec2() + 0.5) * self.cell_size
    }

    /// Whether a path joins the two cells. It costs no search.
    #[inline]
    pub fn connects(&self, from: IVec2, to: IVec2) -> bool {
        let island = |cell: IVec2| self.islands[(cell.y * self.cells().size().x + cell.x) as usize];
        self.cells().is_open(from) && self.cells().is_open(to) && island(from) == island(to)
    }

    /// The open cell at which an agent at `point` joins the graph: its own, or for a large agent
    /// beside a wall the nearest one in plain sight.
    #[inline]
    pub fn entry_cell(&self, point: Vec2, walls: &Walls) -> Option<IVec2> {
        let own = self.cell_at(point);
        if self.cells().is_open(own) {
            return Some(own);
        }
        let around = -self.erosion..=self.erosion;
        let offsets = around.clone().flat_map(|y| around.clone().map(move |x| IVec2::new(x, y)));
        offsets
            .map(|offset| own.saturating_add(offset))
            .filter(|&cell| {
                self.cells().is_open(cell) && walls.is_clear(point, self.centre(cell), 0.0)
            })
            .min_by_key(|&cell| (cell - own).length_squared())
    }

    /// The spot nearest `goal` where an agent of `radius` has room; in a gap too narrow for it,
    /// the goal itself. `None` if the goal is inside a wall, and not merely on its face.
    pub fn standing_spot(&self, goal: Vec2, radius: f32, walls: &Walls) -> Option<Vec2> {
        let hair = (goal.abs().max_element() * 4e-7).max(self.cell_size * 1e-3);
        let nudges = [Vec2::ZERO, Vec2::ONE, Vec2::NEG_ONE, Vec2::ONE.perp(), Vec2::NEG_ONE.perp()];
        let is_inside = |point: &Vec2| {
            self.whole.is_open(self.cell_at(*point)) && walls.has_room(*point, hair / 2.0)
        };
        let inside = nudges.map(|nudge| goal + nudge * hair).into_iter().find(is_inside)?;
        let mut spot = inside;
        // A corner takes one push from each of its walls.
        for _ in 0..4 {
            let mut nearest: Option<Vec2> = None;
            walls.visit_near(spot, 0.999 * radius, |away| {
                if nearest.is_none_or(|nearest| away.length_squared() < nearest.length_squared()) {
                    nearest = Some(away);
                }
            });
            let Some(nearest) = nearest else {
                let same_side = spot == inside || walls.is_clear(inside, spot, 0.0);
                return Some(if same_side { spot } else { inside });
            };
            spot += nearest.normalize_or_zero() * radius - nearest;
        }
        Some(inside)
    }

    /// Walks from `from` in `STRAIGHT[direction]` to the first cell where a wall beside the way
    /// ends, or that is blocked. Returns the steps taken and whether that cell is open.
    #[inline(always)]
    pub(super) fn run(&self, from: IVec2, direction: usize) -> (i32, bool) {
        let grid = &self.turned[direction];
        let (column, line) = match direction {
            0 => (from.x, from.y),
            1 => (from.y, from.x),
            2 => (grid.size().x - 1 - from.x, from.y),
            _ => (grid.size().x - 1 - from.y, from.x),
        };
        let (ahead, left, right) = (grid.row(line), grid.row(line - 1), grid.row(line + 1));
        let first = column as usize + 65;
        let (mut word, mut unseen) = (first / 64, u64::MAX << (first % 64));
        loop {
            let opening = |side: &[u64]| side[word] & !(side[word] << 1 | side[word - 1] >> 63);
            let stops = (!ahead[word] | opening(left) | opening(right)) & unseen;
            if stops != 0 {
                let bit = stops.trailing_zeros() as usize;
                return ((word * 64 + bit + 1 - first) as i32, ahead[word] >> bit & 1 == 1);
            }
            (word, unseen) = (word + 1, u64::MAX);
        }
    }
}

/// The cells with `erosion` open cells before and after them along `axis`.
fn eroded(grid: &BitGrid, axis: IVec2, erosion: i32) -> BitGrid {
    let size = grid.size();
    let index = |cell: IVec2| (cell.y * size.x + cell.x) as usize;
    let mut run_lengths = vec![0; index(size - 1) + 1];
    for cell in all_cells(size).filter(|&cell| grid.is_open(cell)) {
        let before = if grid.is_open(cell - axis) { run_lengths[index(cell - axis)] } else { 0 };
        run_lengths[index(cell)] = before + 1;
    }
    BitGrid::from_fn(size, |cell| {
        let end = cell + axis * erosion;
        grid.is_open(end) && run_lengths[index(end)] > 2 * erosion
    })
}

fn all_cells(size: IVec2) -> impl Iterator<Item = IVec2> {
    (0..size.y).flat_map(move |y| (0..size.x).map(move |x| IVec2::new(x, y)))
}

/// Without corner cutting, eight-way moves connect exactly what four-way moves do.
fn islands(grid: &BitGrid) -> Vec<u32> {
    let size = grid.size();
    let index = |cell: IVec2| (cell.y * size.x + cell.x) as usize;
    let (mut labels, mut stack, mut count) = (vec![0; index(size - 1) + 1], Vec::new(), 0);
    for seed in all_cells(size) {
        if labels[index(seed)] != 0 || !grid.is_open(seed) {
            continue;
        }
        count += 1;
        labels[index(seed)] = count;
        stack.push(seed);
        while let Some(cell) = stack.pop() {
            for next in STRAIGHT.map(|step| cell + step) {
                if grid.is_open(next) && labels[index(next)] == 0 {
                    labels[index(next)] = count;
                    stack.push(next);
                }
            }
        }
    }
    labels
}
