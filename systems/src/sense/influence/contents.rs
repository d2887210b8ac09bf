//! What a map holds, in a form that does not depend on which pages are live: for saves and for the hash.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use glam::IVec2;

use super::{InfluenceMap, Passages, STAMP_UNIT, Values};
use crate::spatial::{FloorGrid, TILE_CELLS, Walls};

/// The values and the stamps of one page.
pub struct PageContents<'a> {
    /// The first cell of its tile.
    pub corner: IVec2,
    /// Its plane; `None` to write to all.
    pub plane: Option<usize>,
    /// Row after row.
    pub values: &'a [f32; TILE_CELLS],
    /// The cells to which the next update adds something, in order, each with its amount.
    pub stamps: Vec<(usize, f64)>,
}

impl InfluenceMap {
    /// The pages that hold a value or a stamp, by tile and then by plane.
    pub fn contents(&self) -> impl Iterator<Item = PageContents<'_>> {
        let mut pages = BTreeMap::new();
        let mut note = |page: usize, stamp: Option<(usize, u32)>| {
            let amount = |(local, units)| (local, f64::from(units) * f64::from(STAMP_UNIT));
            let (_, stamps) = pages.entry(self.nodes.locate(page)).or_insert((page, Vec::new()));
            stamps.extend(stamp.map(amount));
        };
        for (slot, page) in self.values.keys().iter().map(|&page| page as usize).enumerate() {
            if self.values.items[slot].cells.iter().any(|&value| value != 0.0) {
                note(page, None);
            }
            let stamped =
                self.flow.iter().filter(|_| self.activities[slot].is_stamped.load(Relaxed));
            let units = stamped.flat_map(|flow| &flow.stamps[slot].0).map(|own| own.load(Relaxed));
            units.enumerate().filter(|own| own.1 > 0).for_each(|stamp| note(page, Some(stamp)));
        }
        if let Some(flow) = &self.flow {
            for (&node, &units) in &*flow.early_stamps() {
                note(node / TILE_CELLS, Some((node % TILE_CELLS, units)));
            }
        }
        pages.into_iter().map(|((tile, plane), (page, mut stamps))| {
            stamps.sort_unstable_by_key(|stamp| stamp.0);
            let values = &self.values.get(page).unwrap_or(&Values::ZERO).cells;
            PageContents {
                corner: self.nodes.tiling.cell(tile, 0),
                plane: Some(plane),
                values,
                stamps,
            }
        })
    }

    /// Writes one of [`Self::contents`] to a page that is empty, leaving out nodes that have no ground. `None` if no tile
    /// has that corner.
    pub fn write(&mut self, contents: &PageContents<'_>, walls: Option<&Walls>) -> Option<()> {
        let PageContents { corner, plane, values, ref stamps } = *contents;
        let tiling = self.nodes.tiling;
        let (tile, _) =
            tiling.contains(corner).then(|| tiling.split(corner)).filter(|own| own.1 == 0)?;
        let pages = self.nodes.pages_of(tile).enumerate();
        let pages = pages.filter(|own| plane.is_none_or(|plane| plane == own.0));
        for page in pages.map(|own| own.1).collect::<Vec<_>>() {
            let (slot, first) = (self.admit(page, walls), page * TILE_CELLS);
            for local in (0..TILE_CELLS).filter(|local| self.nodes.exists(first + local)) {
                self.values.items[slot].cells[local] = values[local];
            }
            for &(local, amount) in stamps.iter().filter(|own| self.nodes.exists(first + own.0)) {
                self.stamp_node(first + local, (amount / f64::from(STAMP_UNIT)) as u32);
            }
            self.review(slot);
        }
        Some(())
    }

    /// The live pages and their passages, which may have been surveyed on an earlier state of the ground.
    pub fn surveys(&self) -> Vec<(u32, Passages)> {
        self.values.keys().iter().copied().zip(self.passages.iter().cloned()).collect()
    }

    /// Empties the map, and gives it other `floors` and [`Self::surveys`]. `None` if they do not fit it.
    pub fn reset(
        &mut self,
        floors: Option<Arc<FloorGrid>>,
        surveys: Vec<(u32, Passages)>,
    ) -> Option<()> {
        let tilings = [floors.as_ref(), self.floors()].map(|own| own.map(|own| *own.tiling()));
        (tilings[0] == tilings[1]).then_some(())?;
        self.activities.iter_mut().for_each(|own| own.is_wanted = false);
        self.drop_unwanted();
        self.flow.iter().for_each(|flow| flow.early_stamps().clear());
        self.nodes.floors = floors;
        for (page, passages) in surveys {
            let fits = (page as usize) < self.nodes.page_count()
                && passages.seams.iter().all(|&[local, other]| {
                    (local as usize) < TILE_CELLS
                        && other as usize / TILE_CELLS < self.nodes.page_count()
                });
            fits.then(|| self.admit_with(page as usize, |_| passages))?;
        }
        Some(())
    }
}

impl Hash for InfluenceMap {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for PageContents { corner, plane, values, stamps } in self.contents() {
            (corner.x, corner.y, plane.unwrap_or(0), stamps.len()).hash(hasher);
            hasher.write(bytemuck::cast_slice(values));
            stamps.iter().for_each(|&(local, amount)| (local, amount.to_bits()).hash(hasher));
        }
        // It ends the list.
        hasher.write_i32(-1);
    }
}
