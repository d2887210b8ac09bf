//! The obstacles or the patches of a map, by where they are.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec2;

use super::Region;
use super::index::Tiling;

/// A list of regions in the order of their adding, and the same for each tile that they touch.
#[derive(Clone, Debug)]
pub(super) struct RegionIndex<T = Arc<Region>> {
    tiling: Tiling,
    /// By the numbers that they were added with, which must rise.
    all: BTreeMap<u64, T>,
    /// Empty until the first region is added.
    by_tile: Vec<Vec<(u64, T)>>,
}

impl<T: Borrow<Region> + Clone> RegionIndex<T> {
    /// An empty index for a map between two corners.
    pub(super) fn new(low: Vec2, high: Vec2) -> Self {
        let extent = (high - low).as_dvec2();
        let side = (extent.max_element() / 256.0).max(extent.min_element().min(8.0)).max(1e-3);
        Self {
            tiling: Tiling::new(low.as_dvec2(), extent, side),
            all: BTreeMap::new(),
            by_tile: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &T> {
        self.all.values()
    }

    pub(super) fn numbered(&self) -> impl Iterator<Item = (u64, &T)> {
        self.all.iter().map(|(&number, region)| (number, region))
    }

    pub(super) fn get(&self, number: u64) -> Option<&T> {
        self.all.get(&number)
    }

    fn tiles_in(&self, (low, high): (Vec2, Vec2)) -> impl Iterator<Item = usize> + use<T> {
        self.tiling.in_box(low.as_dvec2(), high.as_dvec2()).map(|tile| tile as usize)
    }

    pub(super) fn insert(&mut self, number: u64, region: &T) {
        self.by_tile.resize(self.tiling.count(), Vec::new());
        self.tiles_in(region.borrow().bounds())
            .for_each(|tile| self.by_tile[tile].push((number, region.clone())));
        self.all.insert(number, region.clone());
    }

    pub(super) fn remove(&mut self, number: u64) -> Option<T> {
        let region = self.all.remove(&number)?;
        self.tiles_in(region.borrow().bounds())
            .for_each(|tile| self.by_tile[tile].retain(|listed| listed.0 != number));
        Some(region)
    }

    /// Whether any region holds `point`, as seen from above.
    pub(super) fn contains(&self, point: Vec2) -> bool {
        let listed = self.by_tile.get(self.tiling.at(point.as_dvec2()) as usize);
        listed
            .is_some_and(|listed| listed.iter().any(|(_, region)| region.borrow().contains(point)))
    }

    /// The regions whose bounds touch a box, oldest first.
    pub(super) fn in_box(&self, low: Vec2, high: Vec2) -> impl Iterator<Item = &T> {
        let listed = self.tiles_in((low, high)).filter_map(|tile| self.by_tile.get(tile)).flatten();
        let mut found: Vec<_> = listed
            .filter(|(_, region)| {
                region.borrow().bounds().0.cmple(high).all()
                    && region.borrow().bounds().1.cmpge(low).all()
            })
            .collect();
        found.sort_unstable_by_key(|(number, _)| *number);
        found.dedup_by_key(|(number, _)| *number);
        found.into_iter().map(|(_, region)| region)
    }
}
