//! Finding the polygons at a point or in a box, also after they have been split.

use std::sync::Arc;

use glam::{DVec2, IVec2};
use serde::{Deserialize, Serialize};

use super::EPSILON;
use crate::math::geometry::{bounds, x_range};
use crate::nav::index::Tiling;
use crate::nav::polygons::Polygons;

/// The bit that marks a branch as a split, not a polygon.
const SPLIT: u32 = 1 << 31;
/// The bit that marks the place of a polygon as a root, not a branch.
const ROOT: u32 = 1 << 31;
/// The width of the one cell of a grid without polygons, in metres.
const EMPTY_WIDTH: f64 = 4.0;
/// Metres by which a polygon's cells reach beyond it.
const MARGIN: f64 = 0.02;

/// A uniform grid that lists the polygons as they were before any split.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Cells {
    origin: DVec2,
    per_metre: f64,
    size: IVec2,
    starts: Vec<u32>,
    members: Vec<u32>,
}

/// Finds the roots near a point. A root that has moved stays listed where it was, too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct RootGrid {
    whole: Arc<Cells>,
    /// Once the ground has changed: a grid of its own for each tile where it has.
    renewed: Option<(Tiling, Vec<Option<Arc<Cells>>>)>,
}

/// A directed line.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Line {
    pub(super) through: DVec2,
    /// The unit direction.
    pub(super) along: DVec2,
}

impl Line {
    pub(super) fn from_to(from: DVec2, to: DVec2) -> Self {
        Self { through: from, along: (to - from).normalize_or(DVec2::X) }
    }

    /// The signed distance of `point` to the left of the line, in metres.
    #[inline(always)]
    pub(super) fn left(&self, point: DVec2) -> f64 {
        self.along.perp_dot(point - self.through)
    }

    /// The distance of `point` along the line from `through`, in metres.
    #[inline(always)]
    pub(super) fn ahead(&self, point: DVec2) -> f64 {
        self.along.dot(point - self.through)
    }
}

/// A uniform grid of the original polygons, and under each polygon a BSP tree of the lines that
/// have split it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct PolygonIndex {
    #[serde(skip)]
    pub(super) grid: RootGrid,
    /// The nodes of the trees. Each is a polygon, or [`SPLIT`] and an index into `splits`.
    roots: Vec<u32>,
    branches: Vec<u32>,
    /// Each split's line and its left branch. The right branch follows the left.
    splits: Vec<(Line, u32)>,
    /// For each polygon, its index in `branches`, or [`ROOT`] and its index in `roots`.
    branch_of_polygon: Vec<u32>,
    /// The splits that are free for reuse, with their branches.
    spare_splits: Vec<u32>,
}

impl Cells {
    fn new(polygons: &Polygons, listed: impl Iterator<Item = u32>) -> Self {
        let outline = |polygon: u32| polygons.corners(polygon).iter().map(|corner| corner.point);
        let roots: Vec<u32> = listed.collect();
        if roots.is_empty() {
            return Self {
                per_metre: 1.0 / EMPTY_WIDTH,
                size: IVec2::ONE,
                starts: vec![0; 2],
                ..Self::default()
            };
        }
        let (low, high) = bounds(roots.iter().copied().flat_map(outline));
        let extent = high - low;
        let wanted = (4.0 * roots.len() as f64).min(4e6);
        let width = (extent.element_product() / wanted)
            .sqrt()
            .max(extent.max_element() / wanted)
            .max(MARGIN);
        let size = (extent / width).as_ivec2() + 1;
        let (starts, members) = (vec![0; size.element_product() as usize + 1], Vec::new());
        let mut cells = Self { origin: low, per_metre: 1.0 / width, size, starts, members };

        let (mut listed, mut points) = (Vec::new(), Vec::new());
        for polygon in roots {
            points.clear();
            points.extend(outline(polygon));
            let (bottom, top) = bounds(points.iter().copied());
            for row in cells.at(bottom - MARGIN).y..=cells.at(top + MARGIN).y {
                let y = low.y + f64::from(row) * width;
                let Some((left, right)) = x_range(&points, y - MARGIN, y + width + MARGIN) else {
                    continue;
                };
                let [left, right] =
                    [left - MARGIN, right + MARGIN].map(|x| cells.at(DVec2::new(x, y)).x);
                listed
                    .extend((left..=right).map(|column| ((row * size.x + column) as u32, polygon)));
            }
        }
        listed.sort_unstable();
        listed.iter().for_each(|&(cell, _)| cells.starts[cell as usize + 1] += 1);
        (1..cells.starts.len()).for_each(|cell| cells.starts[cell] += cells.starts[cell - 1]);
        cells.members = listed.iter().map(|&(_, polygon)| polygon).collect();
        cells
    }

    #[inline(always)]
    fn at(&self, point: DVec2) -> IVec2 {
        ((point - self.origin) * self.per_metre).as_ivec2().max(IVec2::ZERO).min(self.size - 1)
    }

    /// The members of the cells from `left` to `right` in one row.
    #[inline(always)]
    fn members(&self, row: i32, left: i32, right: i32) -> &[u32] {
        let start = |column: i32| self.starts[(row * self.size.x + column) as usize] as usize;
        &self.members[start(left)..start(right + 1)]
    }
}

impl RootGrid {
    #[inline(always)]
    fn at(&self, point: DVec2) -> &[u32] {
        let own = self
            .renewed
            .as_ref()
            .and_then(|(tiling, tiles)| tiles[tiling.at(point) as usize].as_ref());
        let cells = own.unwrap_or(&self.whole);
        let cell = cells.at(point);
        cells.members(cell.y, cell.x, cell.x)
    }

    fn in_box(&self, low: DVec2, high: DVec2) -> Vec<u32> {
        let mut roots = Vec::new();
        let mut add = |cells: &Cells| {
            let (first, last) = (cells.at(low), cells.at(high));
            (first.y..=last.y)
                .for_each(|row| roots.extend_from_slice(cells.members(row, first.x, last.x)));
        };
        add(&self.whole);
        if let Some((tiling, tiles)) = &self.renewed {
            let near = tiling.in_box(low - MARGIN, high + MARGIN);
            near.filter_map(|tile| tiles[tile as usize].as_deref()).for_each(add);
        }
        roots.sort_unstable();
        roots.dedup();
        roots
    }

    /// Takes the list of a tile that `other` has renewed.
    pub(super) fn copy_tile(&mut self, tile: u32, other: &Self) {
        if let Some((tiling, lists)) = &other.renewed {
            let (_, own) = self.renewed.get_or_insert_with(|| (*tiling, vec![None; lists.len()]));
            own[tile as usize].clone_from(&lists[tile as usize]);
        }
    }

    /// Lists the `roots` that a tile has now, which are among `polygons`.
    pub(super) fn renew(&mut self, tiling: Tiling, tile: u32, polygons: &Polygons, roots: &[u32]) {
        let (_, tiles) = self.renewed.get_or_insert_with(|| (tiling, vec![None; tiling.count()]));
        tiles[tile as usize] = Some(Arc::new(Cells::new(polygons, roots.iter().copied())));
    }
}

impl PolygonIndex {
    pub(super) fn new(polygons: &Polygons) -> Self {
        Self {
            grid: RootGrid {
                whole: Arc::new(Cells::new(polygons, polygons.present())),
                renewed: None,
            },
            roots: (0..polygons.len()).collect(),
            branches: Vec::new(),
            splits: Vec::new(),
            branch_of_polygon: (0..polygons.len()).map(|polygon| ROOT | polygon).collect(),
            spare_splits: Vec::new(),
        }
    }

    /// Takes on the splits of `saved`, which was an index of the same roots.
    pub(super) fn adopt(&mut self, saved: Self) {
        *self = Self { grid: std::mem::take(&mut self.grid), ..saved };
    }

    pub(super) fn root_count(&self) -> u32 {
        self.roots.len() as u32
    }

    /// The polygons that `root` has been cut into. Removed ones are included.
    pub(super) fn pieces_of(&self, root: u32) -> Vec<u32> {
        let mut pieces = Vec::new();
        self.visit_tree(self.roots[root as usize], DVec2::ZERO, DVec2::splat(1e30), &mut |piece| {
            pieces.push(piece)
        });
        pieces
    }

    /// Forgets the splits of `root`, and returns the pieces that they made. The caller then calls [`Self::set_root`].
    pub(super) fn merge(&mut self, root: u32) -> Vec<u32> {
        let (mut pieces, mut stack) = (Vec::new(), vec![self.roots[root as usize]]);
        while let Some(branch) = stack.pop() {
            if branch & SPLIT == 0 {
                pieces.push(branch);
                continue;
            }
            self.spare_splits.push(branch & !SPLIT);
            stack.extend_from_slice(
                &self.branches[self.splits[(branch & !SPLIT) as usize].1 as usize..][..2],
            );
        }
        pieces
    }

    /// Makes `polygon` the only piece of `root`, which is the next new one or has no splits.
    pub(super) fn set_root(&mut self, root: u32, polygon: u32) {
        self.roots.resize(self.roots.len().max(root as usize + 1), 0);
        self.roots[root as usize] = polygon;
        self.place(polygon, ROOT | root);
    }

    fn place(&mut self, polygon: u32, branch: u32) {
        self.branch_of_polygon.resize(self.branch_of_polygon.len().max(polygon as usize + 1), 0);
        self.branch_of_polygon[polygon as usize] = branch;
    }

    /// The width of a cell in metres: about half the width of a usual polygon.
    pub(super) fn cell_size(&self) -> f64 {
        1.0 / self.grid.whole.per_metre
    }

    /// Records that `polygon` has kept its part to the left of `line`, and that `other` is the rest.
    pub(super) fn split(&mut self, polygon: u32, other: u32, line: Line) {
        let split = self.spare_splits.pop().unwrap_or_else(|| {
            self.splits.push((line, self.branches.len() as u32));
            self.branches.extend([0, 0]);
            self.splits.len() as u32 - 1
        });
        let (branch, left) =
            (self.branch_of_polygon[polygon as usize], self.splits[split as usize].1);
        let list = if branch & ROOT == 0 { &mut self.branches } else { &mut self.roots };
        (self.splits[split as usize].0, list[(branch & !ROOT) as usize]) = (line, SPLIT | split);
        for (piece, branch) in [(polygon, left), (other, left + 1)] {
            self.branches[branch as usize] = piece;
            self.place(piece, branch);
        }
    }

    /// Visits every polygon that holds `point`, and a few more, until `visit` gives false.
    #[inline(always)]
    pub(super) fn visit_at(&self, point: DVec2, mut visit: impl FnMut(u32) -> bool) {
        for &root in self.grid.at(point) {
            let mut branch = self.roots[root as usize];
            while branch & SPLIT != 0 {
                let (line, left) = &self.splits[(branch & !SPLIT) as usize];
                let side = line.left(point);
                if side.abs() <= MARGIN {
                    break;
                }
                branch = self.branches[*left as usize + usize::from(side < 0.0)];
            }
            let mut go_on = true;
            if branch & SPLIT == 0 {
                go_on = visit(branch);
            } else {
                self.visit_tree(branch, point, DVec2::splat(MARGIN), &mut |leaf| {
                    go_on &= visit(leaf)
                });
            }
            if !go_on {
                return;
            }
        }
    }

    /// Every polygon that touches a box, and some more, once each. Removed polygons are included.
    pub(super) fn in_box(&self, low: DVec2, high: DVec2) -> Vec<u32> {
        let roots = self.grid.in_box(low, high);
        let mut found = Vec::with_capacity(roots.len());
        let (centre, half) = ((low + high) / 2.0, (high - low) / 2.0 + EPSILON);
        for root in roots {
            self.visit_tree(self.roots[root as usize], centre, half, &mut |leaf| found.push(leaf));
        }
        found
    }

    /// Visits the polygons of one tree that may touch a box. It does not recurse, because a tree
    /// can be as deep as there are obstacles.
    fn visit_tree(&self, root: u32, centre: DVec2, half: DVec2, visit: &mut dyn FnMut(u32)) {
        let mut stack = super::PolygonList::from_iter([root]);
        while let Some(branch) = stack.pop() {
            if branch & SPLIT == 0 {
                visit(branch);
                continue;
            }
            let (line, left) = &self.splits[(branch & !SPLIT) as usize];
            let (side, reach) = (line.left(centre), line.along.perp().abs().dot(half));
            stack.extend((side <= reach).then(|| self.branches[*left as usize + 1]));
            stack.extend((side >= -reach).then(|| self.branches[*left as usize]));
        }
    }
}
