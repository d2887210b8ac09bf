//! A grid as bodies of one size see it.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use glam::{IVec2, Vec2};

use super::islands::Islands;
use crate::math::floored;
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
}

impl GridGraph {
    pub(super) fn new(cells: &BitGrid, cells_across: i32, cell_size: f32, origin: Vec2) -> Self {
        let size = cells.size();
        let sizes = [size, IVec2::new(size.y, size.x)];
        let rotated = [0, 1, 0, 1].map(|turn| BitGrid::blocked(sizes[turn]));
        let mut graph = Self { cells_across, cell_size, origin, rotated, islands: OnceLock::new() };
        graph.update(cells, 0..=size.y - 1);
        graph
    }

    /// Recomputes the nodes after a change to some `rows` of `cells`.
    pub(super) fn update(&mut self, cells: &BitGrid, rows: RangeInclusive<i32>) {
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

        self.islands.take();
        let mut deltas = vec![0; size.x as usize + 1];
        for y in rows.start().saturating_sub(cells_across).max(0)
            ..=rows.end().saturating_add(cells_across).min(size.y - 1)
        {
            // Counts for each node the rows of the footprint that fit.
            deltas.fill(0);
            for &(row, left, right) in
                footprint.iter().filter(|part| (0..size.y).contains(&(y + part.0)))
            {
                for (start, end) in
                    cells.runs(y + row).filter(|(start, end)| end - start > right - left)
                {
                    deltas[(start - left) as usize] += 1;
                    deltas[(end - right) as usize] -= 1;
                }
            }
            let mut fitting = 0;
            for (x, delta) in (0..size.x).zip(&deltas) {
                fitting += delta;
                let is_open = fitting == footprint.len() as i32;
                if is_open != self.nodes().is_open(IVec2::new(x, y)) {
                    let seen = [(x, y), (y, x), (size.x - 1 - x, y), (size.y - 1 - y, x)];
                    self.rotated
                        .iter_mut()
                        .zip(seen)
                        .for_each(|(grid, at)| grid.set(at.into(), is_open));
                }
            }
        }
    }

    #[inline]
    pub(in crate::nav) fn nodes(&self) -> &BitGrid {
        &self.rotated[0]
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
