//! Areas that lie over a map's ground for a time.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec2;
use smallvec::SmallVec;

use super::region_index::RegionIndex;
use super::{Area, AreaCosts, Region};

/// An area that can be taken off the ground again.
#[derive(Clone, Debug)]
pub struct Patch {
    /// Where it lies.
    pub region: Arc<Region>,
    /// What it makes of the ground.
    pub area: Area,
    /// The areas of the ground under it, and perhaps others.
    covers: SmallVec<[Area; 4]>,
}

impl Borrow<Region> for Patch {
    fn borrow(&self) -> &Region {
        &self.region
    }
}

/// The patches of one map. A later one hides an earlier one.
#[derive(Clone, Debug)]
pub(super) struct Patches {
    pub(super) index: RegionIndex<Patch>,
    /// For an area of the ground and one of a patch, how many such patches cover such ground.
    covers: BTreeMap<[Area; 2], u32>,
}

impl Patches {
    /// None, for a map between two corners.
    pub(super) fn new(low: Vec2, high: Vec2) -> Self {
        Self { index: RegionIndex::new(low, high), covers: BTreeMap::new() }
    }

    /// `ground` has the areas that lie in the region's box.
    pub(super) fn insert(
        &mut self,
        number: u64,
        region: &Arc<Region>,
        area: Area,
        ground: impl Iterator<Item = Area>,
    ) {
        let mut covers = SmallVec::new();
        ground.for_each(|under| covers.extend((!covers.contains(&under)).then_some(under)));
        covers.iter().for_each(|&under| *self.covers.entry([under, area]).or_default() += 1);
        self.index.insert(number, &Patch { region: Arc::clone(region), area, covers });
    }

    pub(super) fn remove(&mut self, number: u64) -> Option<Arc<Region>> {
        let Patch { region, area, covers } = self.index.remove(number)?;
        covers.iter().for_each(|&under| *self.covers.entry([under, area]).or_default() -= 1);
        self.covers.retain(|_, count| *count > 0);
        Some(region)
    }

    /// No way costs less than this share of what it did on the bare ground when `costs` were surveyed.
    #[inline]
    pub(super) fn least_share(&self, costs: &AreaCosts) -> f32 {
        let share = |&[under, over]: &[Area; 2]| costs.of(over) / costs.surveyed().of(under);
        // Forbidden ground that stays so gives NaN, which `min` passes over.
        self.covers.keys().map(share).fold(costs.least_share(), f32::min)
    }
}
