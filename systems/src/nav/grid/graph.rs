//! A grid as bodies of one size see it.

use std::sync::{Arc, OnceLock};

use glam::{DVec2, IVec2, Vec2};

use super::islands::Islands;
use super::tiles::{SIDE, Tile};
use crate::math::floored;
use crate::nav::index::{LandmarkCache, Tiling};
use crate::spatial::{BitGrid, Walls};

/// The four straight directions, in the order of [`GridGraph::rotated`].
pub(super) const STRAIGHT: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

/// The *nodes* on which a disc some whole number of cells wide can stand. They are the centres of
/// the cells if that number is odd, and their low corners if it is even.
#[derive(Clone, Debug)]
pub(in crate::nav) struct GridGraph {
    cells_across: i32,
    cell_size: f32,
    origin: Vec2,
    /// The nodes as seen when walking in each straight direction, so that any straight jump is
    /// along a row.
    rotated: [BitGrid; 4],
    islands: OnceLock<Islands>,
    /// In nodes.
    pub(super) tiling: Tiling,
    pub(super) tiles: Vec<OnceLock<Arc<Tile>>>,
    pub(super) landmarks: LandmarkCache,
}

impl GridGraph {
    pub(super) fn new(cells: &BitGrid, cells_across: i32, cell_size: f32, origin: Vec2) -> Self {
        let size = cells.size();
        let sizes = [size, IVec2::new(size.y, size.x)];
        let rotated = [0, 1, 0, 1].map(|turn| BitGrid::blocked(sizes[turn]));
        let tiling = Self::tiling(size);
        let (islands, tiles, landmarks) =
            (OnceLock::new(), vec![OnceLock::new(); tiling.count()], Arc::default());
        let mut graph =
            Self { cells_across, cell_size, origin, rotated, islands, tiling, tiles, landmarks };
        graph.update(cells, IVec2::ZERO, size - 1);
        graph
    }

    /// The tiles for a grid of so many cells.
    pub(super) fn tiling(size: IVec2) -> Tiling {
        Tiling::new(DVec2::ZERO, (size - 1).as_dvec2(), SIDE.into())
    }

    /// Recomputes the nodes after a change to the `cells` from `low` to `high`, both included.
    pub(super) fn update(&mut self, cells: &BitGrid, low: IVec2, high: IVec2) {
        let (cells_across, size) = (self.cells_across, cells.size());
        // The distance in half cells from a node to the cell that is `offset` away along one axis.
        let gap = |offset: i32| {
            (2 * offset - cells_across % 2).max(cells_across % 2 - 2 * offset - 2).max(0)
        };
        let under = |spare: i32| {
            (-cells_across..=cells_across).filter(move |&offset| gap(offset).pow(2) < spare)
        };
        let columns = |row: i32| {
            let mut columns = under(cells_across * cells_across - gap(row).pow(2));
            let first = columns.next().unwrap_or(0);
            (row, first, columns.next_back().unwrap_or(first))
        };
        let footprint: Vec<(i32, i32, i32)> =
            under(cells_across * cells_across).map(columns).collect();

        let low = low.saturating_sub(IVec2::splat(cells_across)).clamp(IVec2::ZERO, size - 1);
        let high = high.saturating_add(IVec2::splat(cells_across)).clamp(low, size - 1);
        let (mut deltas, mut changed) =
            (vec![0; (high.x - low.x) as usize + 2], (high, low, false));
        for y in low.y..=high.y {
            // Counts for each node the rows of the footprint that fit.
            deltas.fill(0);
            for &(row, left, right) in
                footprint.iter().filter(|part| (0..size.y).contains(&(y + part.0)))
            {
                let runs = cells
                    .runs(y + row, (low.x + left).max(0))
                    .take_while(|(start, _)| start - left <= high.x);
                for (start, end) in runs.filter(|(start, end)| end - start > right - left) {
                    deltas[(start - left - low.x) as usize] += 1;
                    deltas[((end - right).min(high.x + 1) - low.x) as usize] -= 1;
                }
            }
            let mut fitting = 0;
            for (x, delta) in (low.x..=high.x).zip(&deltas) {
                fitting += delta;
                let (node, is_open) = (IVec2::new(x, y), fitting == footprint.len() as i32);
                if is_open != self.nodes().is_open(node) {
                    let seen = [(x, y), (y, x), (size.x - 1 - x, y), (size.y - 1 - y, x)];
                    self.rotated
                        .iter_mut()
                        .zip(seen)
                        .for_each(|(grid, at)| grid.set(at.into(), is_open));
                    changed = (changed.0.min(node), changed.1.max(node), true);
                }
            }
        }
        if let (low, high, true) = changed {
            self.islands
                .get_mut()
                .into_iter()
                .for_each(|islands| islands.update(&self.rotated[0], low, high));
            self.drop_tiles(low, high);
        }
    }

    /// Has the index survey the tiles anew that hold any node from `low` to `high`.
    pub(super) fn drop_tiles(&mut self, low: IVec2, high: IVec2) {
        for tile in self.tiling.in_box(low.as_dvec2() - 0.5, high.as_dvec2()) {
            self.tiles[tile as usize].take();
        }
    }

    #[inline]
    pub(in crate::nav) fn nodes(&self) -> &BitGrid {
        &self.rotated[0]
    }

    pub(in crate::nav) fn tile_count(&self) -> usize {
        self.tiles.len()
    }

    pub(in crate::nav) fn cell_size(&self) -> f32 {
        self.cell_size
    }

    #[inline]
    fn offset(&self) -> f32 {
        0.5 * (self.cells_across % 2) as f32
    }

    /// The node nearest `point`; it may be blocked or outside the grid.
    #[inline]
    pub(in crate::nav) fn node_at(&self, point: Vec2) -> IVec2 {
        floored((point - self.origin) / self.cell_size + (0.5 - self.offset()))
    }

    #[inline]
    pub(in crate::nav) fn point(&self, node: IVec2) -> Vec2 {
        self.origin + (node.as_vec2() + self.offset()) * self.cell_size
    }

    #[inline]
    pub(in crate::nav) fn islands(&self) -> &Islands {
        self.islands.get_or_init(|| Islands::new(self.nodes()))
    }

    /// Whether a path joins two open nodes.
    pub(in crate::nav) fn connects(&self, [a, b]: [IVec2; 2]) -> bool {
        self.islands().label(a) == self.islands().label(b)
    }

    /// The open node at which a body at `point` joins the graph: the nearest in plain sight.
    #[inline]
    pub(in crate::nav) fn entry(&self, point: Vec2, walls: &Walls) -> Option<IVec2> {
        let own = self.node_at(point);
        if self.nodes().is_open(own) {
            return Some(own);
        }
        let (reach, mut best) = (self.cells_across / 2 + 2, None);
        for offset in (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| IVec2::new(x, y)))
        {
            let node = own.saturating_add(offset);
            let distance = self.point(node).distance_squared(point);
            if self.nodes().is_open(node)
                && best.is_none_or(|(_, least)| distance < least)
                && walls.is_clear(point, self.point(node), 0.0)
            {
                best = Some((node, distance));
            }
        }
        best.map(|(node, _)| node)
    }

    /// Whether a path of straight and diagonal legs is open, and the number of steps tested.
    pub(in crate::nav) fn is_path_open(&self, path: &[IVec2]) -> (bool, i64) {
        let mut steps = 0;
        let is_open = |leg: &[IVec2]| {
            let step = (leg[1] - leg[0]).signum();
            (0..(leg[1] - leg[0]).abs().max_element()).all(|done| {
                steps += 1;
                let parts = [step, step * IVec2::X, step * IVec2::Y];
                parts.iter().all(|&part| self.nodes().is_open(leg[0] + step * done + part))
            })
        };
        (path.windows(2).all(is_open), steps)
    }

    /// Scans from `from` in `STRAIGHT[direction]` to the first cell that has a forced neighbour (a
    /// wall beside the line ends there) or is blocked. Returns the steps taken and whether that
    /// cell is open.
    #[inline(always)]
    pub(super) fn jump_straight(&self, from: IVec2, direction: usize) -> (i32, bool) {
        let grid = &self.rotated[direction];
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
