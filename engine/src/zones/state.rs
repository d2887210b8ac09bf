//! Exits, sources and gauges, and finding those that an agent is in.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use throng_systems::ScratchSpace;
use throng_systems::crowd::Zone;
use throng_systems::math::{IVec2, Vec2};
use throng_systems::nav::{Finder, Terrain};

use super::departures::Departures;
use super::exits::ExitZone;
use super::gauges::GaugeState;
use super::shape::ZoneShape;
use super::sources::Spawner;

/// The side of a cell of the lookup grid, in metres.
const CELL_SIZE: f32 = 8.0;
/// A zone that would cover more cells than this is tested for every agent instead.
const MAX_CELLS: i64 = 4096;
/// A cell lists the zones within this many metres. A query with a larger radius gets all zones.
pub(super) const MARGIN: f32 = 2.0;

/// All exits, sources and gauges, with a grid to look them up by position.
#[derive(Clone, Default)]
pub(crate) struct Zones {
    pub(crate) exits: Vec<ExitZone>,
    pub(crate) sources: Vec<Spawner>,
    pub(crate) gauges: Vec<GaugeState>,
    pub(crate) departures: Departures,
    /// Memory for choosing exits, which carries nothing from one search to the next.
    pub(super) finder: ScratchSpace<Finder>,
    pub(crate) index: ZoneIndex,
}

/// Finds the zones near a point. Its lists are in the order in which the zones were added.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ZoneIndex {
    pub(crate) all: Vec<Zone>,
    by_cell: FxHashMap<IVec2, Vec<Zone>>,
    oversized: Vec<Zone>,
}

impl Hash for Zones {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.exits.iter().for_each(|exit| exit.shape.hash(hasher));
        (&self.sources, &self.gauges, &self.departures).hash(hasher);
    }
}

pub(super) fn cell_of(point: Vec2) -> IVec2 {
    throng_systems::math::floored(point / CELL_SIZE)
}

impl Zones {
    pub(crate) fn release_scratch(&mut self) {
        self.finder = ScratchSpace::default();
    }

    /// Finds the floor of each exit and gauge in a box that has waited for its tiles.
    pub(crate) fn find_floors(&mut self, terrain: &Terrain, (low, high): (Vec2, Vec2)) {
        let find = |shape: &mut ZoneShape| {
            let (own_low, own_high) = shape.region.bounds();
            own_low.cmple(high).all() && own_high.cmpge(low).all() && shape.find_floor(terrain)
        };
        if terrain.level_tiles.as_ref().is_some_and(|tiles| tiles.is_streamed) {
            self.gauges.iter_mut().for_each(|gauge| _ = find(&mut gauge.shape));
            for exit in &mut self.exits {
                if find(&mut exit.shape)
                    && let Some(found) = ExitZone::new(exit.shape.clone(), Some(terrain))
                {
                    *exit = found;
                }
            }
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.index.all.is_empty()
    }

    /// Adds a zone with these bounds to the lookup grid.
    pub(super) fn add_to_grid(&mut self, zone: Zone, (low, high): (Vec2, Vec2)) {
        self.index.all.push(zone);
        let (low, high) = (cell_of(low - MARGIN), cell_of(high + MARGIN));
        if i64::from(high.x - low.x + 1) * i64::from(high.y - low.y + 1) > MAX_CELLS {
            return self.index.oversized.push(zone);
        }
        for cell in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y))) {
            self.index.by_cell.entry(cell).or_default().push(zone);
        }
    }

    /// The zones that a disc touches, each once, and perhaps others.
    #[inline]
    pub(crate) fn near(&self, point: Vec2, radius: f32) -> impl Iterator<Item = Zone> {
        let lists: [&[Zone]; 2] = match radius <= MARGIN {
            true => [
                self.index.by_cell.get(&cell_of(point)).map_or(&[], Vec::as_slice),
                &self.index.oversized,
            ],
            false => [&self.index.all, &[]],
        };
        lists.into_iter().flatten().copied()
    }

    /// The exits close to `point`, and perhaps others, out of the sorted indices in `exits`.
    pub(crate) fn exits_near<'a>(
        &'a self,
        point: Vec2,
        exits: &'a [u32],
    ) -> impl Iterator<Item = (u32, &'a ExitZone)> {
        self.near(point, 0.0).filter_map(|zone| match zone {
            Zone::Exit(exit) if exits.binary_search(&exit).is_ok() => {
                Some((exit, &self.exits[exit as usize]))
            }
            _ => None,
        })
    }
}
