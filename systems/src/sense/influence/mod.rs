//! Influence maps: amounts on the ground, which are stamped and then spread and fade, or are worked out.
//!
//! A map keeps only its *live* pages of nodes. All other nodes are 0.

mod combination;
mod contents;
mod edits;
mod floors;
mod fog;
mod fog_page;
mod sampler;
mod update;

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glam::Vec3;
use rustc_hash::FxHashMap;

pub use combination::{Combination, CombinationChunk};
pub use contents::PageContents;
use floors::Nodes;
pub use floors::Passages;
pub use fog::{EXPLORED, FogChunk, FogScratch, LinesOfSight, VISIBLE, Viewer};
pub use sampler::InfluenceSampler;
pub use update::InfluenceChunk;

use crate::math::prefetch;
use crate::spatial::{
    FloorGrid, TILE_CELLS, TILE_SIDE, TileStore, Tiling, Walls, swap_remove_and_shrink,
};

/// Stamps add up as integer multiples of this unit, so their order does not matter.
const STAMP_UNIT: f32 = 1.0 / 4096.0;

/// The values of one page.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
struct Values {
    cells: [f32; TILE_CELLS],
    /// Copies of the last column and the first, which spare the pages beside a cache line for each row.
    edge_columns: [[f32; TILE_SIDE]; 2],
}

impl Values {
    const ZERO: Self = Self { cells: [0.0; _], edge_columns: [[0.0; _]; 2] };

    #[inline(always)]
    fn rows(&self) -> &[[f32; TILE_SIDE]; TILE_SIDE] {
        bytemuck::cast_ref(&self.cells)
    }
}

/// The units that the next update adds to each node of a page.
#[derive(Debug)]
#[repr(align(64))]
struct Stamps([AtomicU32; TILE_CELLS]);

impl Clone for Stamps {
    fn clone(&self) -> Self {
        Self(std::array::from_fn(|local| self.0[local].load(Relaxed).into()))
    }
}

/// The total of some stamps after another, which stays within an `i32`.
#[inline]
fn add_units(total: u32, units: u32) -> u32 {
    total.saturating_add(units).min(i32::MAX as u32)
}

/// What decides whether a page, and those beside it, are live.
#[derive(Debug, Default)]
struct Activity {
    /// Whether any value is not 0.
    holds_any: bool,
    /// A bit for each side over which something flows out.
    outflows: u8,
    is_stamped: AtomicBool,
    /// For fog, whether any node may be [`VISIBLE`].
    is_in_sight: bool,
    /// Scratch for [`InfluenceMap::drop_unwanted`].
    is_wanted: bool,
}

impl Clone for Activity {
    fn clone(&self) -> Self {
        Self { is_stamped: self.is_stamped.load(Relaxed).into(), ..*self }
    }
}

impl Activity {
    /// Brings itself and the edge columns up to date with a page's cells.
    #[inline(always)]
    fn review(&mut self, values: &mut Values, Passages { open, .. }: &Passages) {
        const LAST: usize = TILE_SIDE - 1;
        for row in 0..TILE_SIDE {
            values.edge_columns[0][row] = values.cells[row * TILE_SIDE + LAST];
            values.edge_columns[1][row] = values.cells[row * TILE_SIDE];
        }
        let ([last, first], rows) = (&values.edge_columns, values.rows());
        let is_held = |values: &[f32]| values.iter().fold(0, |any, own| any | own.to_bits()) != 0;
        let union = |rows: &[u32; TILE_SIDE]| rows.iter().fold(0, |all, row| all | row);
        self.outflows = u8::from(is_held(last) && union(&open[0]) >> LAST != 0)
            | u8::from(is_held(first) && union(&open[1]) & 1 != 0) << 1
            | u8::from(is_held(&rows[LAST]) && open[2][LAST] != 0) << 2
            | u8::from(is_held(&rows[0]) && open[3][0] != 0) << 3;
        self.holds_any = self.outflows != 0 || is_held(&values.cells);
    }
}

/// What only a stamped map has.
#[derive(Debug)]
struct Flow {
    /// The fraction of their difference that flows between connected cells in a step.
    diffusion: f32,
    /// The fraction of a value that is left after a step.
    retention: f32,
    /// By slot, as are the stamps.
    next_values: Vec<Values>,
    stamps: Vec<Stamps>,
    /// The units for nodes whose page is not live yet.
    early_stamps: Mutex<FxHashMap<usize, u32>>,
}

impl Flow {
    fn early_stamps(&self) -> MutexGuard<'_, FxHashMap<usize, u32>> {
        self.early_stamps.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Flow {
    fn clone(&self) -> Self {
        Self {
            next_values: self.next_values.clone(),
            stamps: self.stamps.clone(),
            early_stamps: self.early_stamps().clone().into(),
            ..*self
        }
    }
}

/// One influence map over a rectangle. Where a method takes `walls`, they are those of a flat map, which amounts do not cross.
#[derive(Clone, Debug)]
pub struct InfluenceMap {
    nodes: Nodes,
    /// By page. The next two are by its slots.
    values: TileStore<Values>,
    passages: Vec<Passages>,
    activities: Vec<Activity>,
    flow: Option<Flow>,
}

impl InfluenceMap {
    /// An empty map that takes no stamps, for a combination or for fog. On a level it needs `floors` with the same tiling.
    pub fn new(tiling: Tiling, floors: Option<Arc<FloorGrid>>) -> Self {
        Self {
            nodes: Nodes { tiling, floors },
            values: TileStore::default(),
            passages: Vec::new(),
            activities: Vec::new(),
            flow: None,
        }
    }

    /// Makes an empty map take stamps, which count from the next update. In each update a cell mixes the fraction `mixing`
    /// (0 to 1) of its value with its neighbours' and keeps the fraction `retention` of the result.
    pub fn stamped(self, mixing: f32, retention: f32) -> Self {
        let flow = Flow {
            diffusion: mixing / 5.0,
            retention,
            next_values: Vec::new(),
            stamps: Vec::new(),
            early_stamps: Mutex::default(),
        };
        Self { flow: Some(flow), ..self }
    }

    /// Whether it came from [`Self::stamped`].
    pub fn takes_stamps(&self) -> bool {
        self.flow.is_some()
    }

    /// Its cells.
    pub fn tiling(&self) -> &Tiling {
        &self.nodes.tiling
    }

    /// Its nodes, if it is on a level.
    pub fn floors(&self) -> Option<&Arc<FloorGrid>> {
        self.nodes.floors.as_ref()
    }

    /// The number of nodes in live pages.
    pub fn live_nodes(&self) -> usize {
        self.activities.len() * TILE_CELLS
    }

    /// Read access to the values.
    #[inline]
    pub fn sampler(&self) -> InfluenceSampler<'_> {
        InfluenceSampler { nodes: &self.nodes, values: &self.values, passages: &self.passages }
    }

    /// As [`InfluenceSampler::sample`].
    #[inline]
    pub fn sample(&self, place: Vec3) -> f32 {
        self.sampler().sample(place)
    }

    /// As [`InfluenceSampler::cells_within`].
    pub fn cells_within(&self, centre: Vec3, reach: f32) -> impl Iterator<Item = (Vec3, f32)> {
        self.sampler().cells_within(centre, reach)
    }

    /// Prefetches the cell at `place`: its stamps if `is_stamped`, and otherwise its value.
    #[inline(always)]
    pub fn prefetch(&self, place: Vec3, is_stamped: bool) {
        if self.nodes.floors.is_none()
            && let Some(node) = self.nodes.node_at(place)
            && let Some(slot) = self.values.slot(node / TILE_CELLS)
        {
            match self.flow.as_ref().filter(|_| is_stamped) {
                Some(flow) => prefetch(&flow.stamps[slot].0[node % TILE_CELLS]),
                None => prefetch(&self.values.items[slot].cells[node % TILE_CELLS]),
            }
        }
    }

    /// Adds `amount`, which is not negative, to the cell at `place` in the next update: on all floors if the height is NaN. Any
    /// number of threads may stamp at once. Outside the map it does nothing.
    #[inline]
    pub fn stamp(&self, place: Vec3, amount: f32) {
        let Some(cell) = self.nodes.tiling.cell_at(place.truncate()) else { return };
        let stamp = |node: usize| self.stamp_node(node, (amount / STAMP_UNIT + 0.5) as u32);
        match self.nodes.floors.as_ref().filter(|_| place.z.is_nan()) {
            Some(floors) => floors.nodes(cell).for_each(stamp),
            None => self.nodes.node_in(cell, place.z).into_iter().for_each(stamp),
        }
    }

    #[inline]
    fn stamp_node(&self, node: usize, units: u32) {
        let Some(flow) = self.flow.as_ref().filter(|_| units > 0) else { return };
        let Some(slot) = self.values.slot(node / TILE_CELLS) else {
            let mut early = flow.early_stamps();
            let total = early.entry(node).or_default();
            return *total = add_units(*total, units);
        };
        let (total, is_stamped) =
            (&flow.stamps[slot].0[node % TILE_CELLS], &self.activities[slot].is_stamped);
        // The closure always gives a value, so the update cannot fail.
        _ = total.fetch_update(Relaxed, Relaxed, |total| Some(add_units(total, units)));
        // A store alone would take the cache line from the other threads each time.
        if !is_stamped.load(Relaxed) {
            is_stamped.store(true, Relaxed);
        }
    }

    /// Makes the pages live that have been stamped.
    fn admit_stamps(&mut self, walls: Option<&Walls>) {
        let Some(flow) = &self.flow else { return };
        let mut early: Vec<_> = std::mem::take(&mut *flow.early_stamps()).into_iter().collect();
        early.sort_unstable();
        for (node, units) in early {
            self.admit(node / TILE_CELLS, walls);
            self.stamp_node(node, units);
        }
    }

    /// Makes a page live if it is not, and returns its slot.
    fn admit(&mut self, page: usize, walls: Option<&Walls>) -> usize {
        self.admit_with(page, |nodes| Passages::of(nodes, page, walls))
    }

    #[inline]
    fn admit_with(&mut self, page: usize, passages: impl FnOnce(&Nodes) -> Passages) -> usize {
        self.values.slot(page).unwrap_or_else(|| self.add_page(page, passages(&self.nodes)))
    }

    fn add_page(&mut self, page: usize, passages: Passages) -> usize {
        self.passages.push(passages);
        self.activities.push(Activity::default());
        if let Some(flow) = &mut self.flow {
            flow.next_values.push(Values::ZERO);
            flow.stamps.push(Stamps([const { AtomicU32::new(0) }; _]));
        }
        self.values.push(page, Values::ZERO)
    }

    /// Makes a page live, and has the next [`Self::drop_unwanted`] leave it so.
    fn want(&mut self, page: usize, walls: Option<&Walls>) {
        let slot = self.admit(page, walls);
        self.activities[slot].is_wanted = true;
    }

    fn drop_unwanted(&mut self) {
        for slot in (0..self.activities.len()).rev() {
            if !self.activities[slot].is_wanted {
                self.values.swap_remove(slot);
                swap_remove_and_shrink(&mut self.passages, slot);
                swap_remove_and_shrink(&mut self.activities, slot);
                if let Some(flow) = &mut self.flow {
                    swap_remove_and_shrink(&mut flow.next_values, slot);
                    swap_remove_and_shrink(&mut flow.stamps, slot);
                }
            }
        }
    }

    /// Takes account of a change to a slot's values or passages from outside an update.
    fn review(&mut self, slot: usize) {
        self.activities[slot].review(&mut self.values.items[slot], &self.passages[slot]);
        self.activities[slot].is_in_sight = true;
    }
}
