//! Changes to a grid. Each takes time in proportion to the cells that it touches.

use std::sync::Arc;

use glam::{DVec2, IVec2, Vec2};
use serde::{Deserialize, Serialize};

use super::{Extent, Grid};
use crate::math::geometry::x_range;
use crate::nav::{Area, Region};
use crate::spatial::Walls;

/// How a grid differs from one that is made anew with the same cells and patches.
#[derive(Serialize, Deserialize)]
pub(in crate::nav) struct GridHistory {
    extents: Vec<Extent>,
    is_reshaped: bool,
}

impl Grid {
    pub(in crate::nav) fn history(&self) -> GridHistory {
        GridHistory { extents: self.extents.clone(), is_reshaped: self.is_reshaped }
    }

    pub(in crate::nav) fn set_history(&mut self, history: GridHistory) {
        (self.extents, self.is_reshaped) = (history.extents, history.is_reshaped);
    }

    fn centre(&self, cell: IVec2) -> Vec2 {
        self.origin + (cell.as_vec2() + 0.5) * self.cell_size
    }

    fn cells_near(&self, (low, high): (Vec2, Vec2)) -> impl Iterator<Item = IVec2> + use<> {
        self.cells_in(self.cell_at(low), self.cell_at(high))
    }

    /// The cells whose centres are in `region`.
    fn cells_of(&self, region: &Region) -> Vec<IVec2> {
        self.cells_near(region.bounds())
            .filter(|&cell| region.contains(self.centre(cell)))
            .collect()
    }

    /// Gives `area` to the cells of `region` for good.
    pub(in crate::nav) fn paint(&mut self, region: &Region, area: Area) {
        let (cells, size) = (self.cells_of(region), self.base.size());
        let areas = Arc::make_mut(&mut self.base_areas);
        areas.resize(size.element_product() as usize, 0);
        cells.into_iter().for_each(|cell| areas[(cell.y * size.x + cell.x) as usize] = area);
        self.repaint(region.bounds());
        self.graphs = Default::default();
    }

    pub(in crate::nav) fn add_patch(&mut self, number: u64, region: &Arc<Region>, area: Area) {
        let cells = self.cells_near(region.bounds());
        let ground: Vec<Area> = cells.map(|cell| self.area_in(&self.base_areas, cell)).collect();
        self.patches.insert(number, region, area, ground.into_iter());
        self.repaint(region.bounds());
    }

    pub(in crate::nav) fn remove_patch(&mut self, number: u64) {
        self.patches.remove(number).into_iter().for_each(|region| self.repaint(region.bounds()));
    }

    /// Recomputes the areas of the cells in a box.
    fn repaint(&mut self, (low, high): (Vec2, Vec2)) {
        let (size, margin) = (self.base.size(), self.cell_size);
        let patches: Vec<_> =
            self.patches.index.in_box(low - margin, high + margin).cloned().collect();
        Arc::make_mut(&mut self.areas).resize(size.element_product() as usize, 0);
        for cell in self.cells_near((low, high)) {
            let top = patches.iter().rfind(|patch| patch.region.contains(self.centre(cell)));
            let area = top.map_or(self.area_in(&self.base_areas, cell), |patch| patch.area);
            let own = &mut Arc::make_mut(&mut self.areas)[(cell.y * size.x + cell.x) as usize];
            let old = std::mem::replace(own, area);
            if self.base.is_open(cell) {
                self.extents[usize::from(old)].cells -= 1;
                Extent::add(&mut self.extents, area, cell);
            }
        }
        let (first, last) = (self.cell_at(low), self.cell_at(high));
        self.graphs.for_each(&mut |graph| graph.drop_tiles(first, last));
    }

    /// Drops the tables of the tiles for whose areas `is_stale` holds.
    pub(in crate::nav) fn drop_tables(&mut self, is_stale: impl Fn(&[Area]) -> bool) {
        self.graphs.for_each(&mut |graph| {
            for tile in &mut graph.tiles {
                if tile.get().is_some_and(|tile| is_stale(&tile.areas)) {
                    tile.take();
                }
            }
        });
    }

    /// A box round the open cells of `area`.
    pub(in crate::nav) fn extent_of(&self, area: Area) -> Option<(Vec2, Vec2)> {
        let Extent { low, high, .. } =
            *self.extents.get(usize::from(area)).filter(|own| own.cells > 0)?;
        Some((self.centre(low) - 0.5 * self.cell_size, self.centre(high) + 0.5 * self.cell_size))
    }

    /// Opens or closes the cells of `region`. Returns whether any changed.
    pub(in crate::nav) fn set_walkable(&mut self, region: &Region, is_open: bool) -> bool {
        let mut cells = self.cells_of(region);
        cells.retain(|&cell| self.base.is_open(cell) != is_open);
        for &cell in &cells {
            Arc::make_mut(&mut self.base).set(cell, is_open);
            match self.area_of(cell) {
                area if is_open => Extent::add(&mut self.extents, area, cell),
                area => self.extents[usize::from(area)].cells -= 1,
            }
        }
        self.is_reshaped |= !cells.is_empty();
        self.refresh(region.bounds());
        !cells.is_empty()
    }

    /// Whether the cell at `point` is closed even without obstacles.
    pub(in crate::nav) fn is_in_wall(&self, point: Vec2) -> bool {
        !self.base.is_open(self.cell_at(point))
    }

    /// The walls of the cells in a box, and some beyond it.
    pub(in crate::nav) fn walls_in(&self, (low, high): (Vec2, Vec2)) -> Vec<[Vec2; 2]> {
        let cells = [self.cell_at(low) - 1, self.cell_at(high) + 2];
        Walls::grid_outline(&self.base, cells, self.cell_size, self.origin)
    }

    pub(in crate::nav) fn add_obstacle(&mut self, number: u64, obstacle: &Arc<Region>) {
        self.obstacles.insert(number, obstacle);
        self.refresh(obstacle.bounds());
    }

    pub(in crate::nav) fn remove_obstacle(&mut self, number: u64) {
        self.obstacles
            .remove(number)
            .into_iter()
            .for_each(|obstacle| self.refresh(obstacle.bounds()));
    }

    /// Recomputes which cells in a box are open.
    fn refresh(&mut self, (low, high): (Vec2, Vec2)) {
        let (first, last) = (self.cell_at(low) - 1, self.cell_at(high) + 1);
        self.cells_in(first, last).for_each(|cell| self.cells.set(cell, self.base.is_open(cell)));
        let (origin, cell_size) = (self.origin.as_dvec2(), f64::from(self.cell_size));
        // Cells that an obstacle reaches into by rounding alone stay open.
        let tolerance =
            (1e-3 + f64::from(high.abs().max(low.abs()).max_element()) * 2e-7 / cell_size).min(0.2);
        let (low, high) = (low - 2.0 * self.cell_size, high + 2.0 * self.cell_size);
        for piece in self.obstacles.in_box(low, high).flat_map(|obstacle| &obstacle.pieces) {
            let outline: Vec<DVec2> =
                piece.iter().map(|&point| (point - origin) / cell_size).collect();
            let (bottom, top) = crate::math::geometry::bounds(outline.iter().copied());
            // An obstacle thinner than the tolerance must still block the cells on one side of it.
            let tolerance = DVec2::splat(tolerance).min((top - bottom) / 4.0);
            for y in first.y.max(0)..=last.y.min(self.cells.size().y - 1) {
                let row = (f64::from(y) + tolerance.y, f64::from(y + 1) - tolerance.y);
                if let Some((left, right)) = x_range(&outline, row.0, row.1) {
                    let (left, right) =
                        ((left + tolerance.x).floor() as i32, (right - tolerance.x).floor() as i32);
                    let run = self.cells_in(
                        IVec2::new(left.max(first.x), y),
                        IVec2::new(right.min(last.x), y),
                    );
                    run.for_each(|cell| self.cells.set(cell, false));
                }
            }
        }
        self.graphs.for_each(&mut |graph| graph.update(&self.cells, first, last));
    }
}
