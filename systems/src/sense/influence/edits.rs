//! Keeping maps in step with edits to the ground.

use std::sync::Arc;

use glam::{IVec2, Vec2};

use super::InfluenceMap;
use crate::spatial::{FloorGrid, TILE_CELLS, Walls, rows_between};

/// What a node held before its floor was surveyed anew.
struct Lifted {
    cell: IVec2,
    height: f32,
    value: f32,
    units: u32,
}

impl InfluenceMap {
    /// Recomputes which cells in and next to a box are separated by `walls`.
    pub fn update_walls(&mut self, (low, high): (Vec2, Vec2), walls: Option<&Walls>) {
        let margin = 2.0 * self.nodes.tiling.cell_size();
        self.survey(self.nodes.tiling.span((low - margin, high + margin)), walls);
    }

    /// Has `survey` change the nodes in a box, for `maps` that share their floors. Each node keeps the value of the old one
    /// at its height.
    pub fn update_floors(
        maps: &mut [&mut Self],
        bounds: (Vec2, Vec2),
        survey: impl FnOnce(&mut FloorGrid),
    ) {
        let Some(mut floors) = maps.first().and_then(|map| map.floors().cloned()) else { return };
        let span = floors.tiling().span(bounds);
        let lifted: Vec<_> = maps.iter_mut().map(|map| map.lift(&floors, span)).collect();
        // Once the maps have let go of the floors, those are copied only if a snapshot holds them.
        maps.iter_mut().for_each(|map| map.nodes.floors = None);
        survey(Arc::make_mut(&mut floors));
        for (map, lifted) in maps.iter_mut().zip(lifted) {
            map.nodes.floors = Some(floors.clone());
            for Lifted { cell, height, value, units } in lifted {
                if let Some(node) = floors.node_at(cell, height) {
                    let slot = map.admit(node / TILE_CELLS, None);
                    map.values.items[slot].cells[node % TILE_CELLS] = value;
                    map.stamp_node(node, units);
                }
            }
            map.survey(span, None);
        }
    }

    /// Takes the values and the stamps out of a span of cells.
    fn lift(&mut self, floors: &FloorGrid, span: [IVec2; 2]) -> Vec<Lifted> {
        self.admit_stamps(None);
        let (tiling, mut lifted) = (floors.tiling(), Vec::new());
        for (page, slot) in self.live_pages_in(span) {
            for cell in rows_between(tiling.clip(span, floors.locate(page).0)) {
                let local = tiling.split(cell).1;
                let value = std::mem::take(&mut self.values.items[slot].cells[local]);
                let stamp = self.flow.as_mut().map(|flow| flow.stamps[slot].0[local].get_mut());
                let units = stamp.map_or(0, std::mem::take);
                if value != 0.0 || units != 0 {
                    let height = floors.spots()[page * TILE_CELLS + local].z;
                    lifted.push(Lifted { cell, height, value, units });
                }
            }
        }
        lifted
    }

    /// Works out the passages of the live cells in a span anew.
    fn survey(&mut self, span: [IVec2; 2], walls: Option<&Walls>) {
        for (page, slot) in self.live_pages_in(span) {
            self.passages[slot].survey(&self.nodes, page, span, walls);
            self.review(slot);
        }
    }

    /// Each with its slot.
    fn live_pages_in(&self, span: [IVec2; 2]) -> Vec<(usize, usize)> {
        let pages = self.nodes.tiling.tiles_in(span).flat_map(|tile| self.nodes.pages_of(tile));
        pages.filter_map(|page| Some((page, self.values.slot(page)?))).collect()
    }
}
