//! One step of a stamped map: its values spread and fade, and its stamps are added.

use std::sync::atomic::AtomicU32;

use fearless_simd::{i32x16, prelude::*};

use super::{Activity, InfluenceMap, InfluenceSampler, STAMP_UNIT, Stamps, Values};
use crate::math::lanes::{Floats, Mask, dispatch};
use crate::math::{InstructionSet, LANES};
use crate::spatial::{TILE_CELLS, TILE_SIDE, Walls};

/// Smaller values become 0 before they can decay into slow subnormal numbers.
const MIN_VALUE: f32 = 1e-12;
/// Pages per chunk of an update.
pub(super) const CHUNK_PAGES: usize = 16;
/// The numbers in a row of [`Framed`].
const PITCH: usize = TILE_SIDE + LANES;

/// A page's values, with those of the cells round it.
#[repr(align(64))]
struct Framed([f32; LANES + PITCH * (TILE_SIDE + 2)]);

/// The job of updating some pages of a map.
pub struct InfluenceChunk<'a> {
    old: InfluenceSampler<'a>,
    first_slot: usize,
    diffusion: f32,
    retention: f32,
    next_values: &'a mut [Values],
    stamps: &'a mut [Stamps],
    activities: &'a mut [Activity],
}

impl InfluenceMap {
    /// Returns the current values, and the jobs of one step. Run all the jobs, then call [`Self::finish_update`]. Only a
    /// stamped map has any.
    pub fn update(
        &mut self,
        walls: Option<&Walls>,
    ) -> (InfluenceSampler<'_>, impl Iterator<Item = InfluenceChunk<'_>>) {
        if self.takes_stamps() {
            self.follow_amounts(walls);
        }
        let Self { nodes, values, passages, activities, flow } = self;
        let old = InfluenceSampler { nodes, values, passages };
        let chunks = flow.as_mut().map(|flow| {
            let (diffusion, retention) = (flow.diffusion, flow.retention);
            let outputs = flow.next_values.chunks_mut(CHUNK_PAGES);
            let pages = outputs
                .zip(flow.stamps.chunks_mut(CHUNK_PAGES))
                .zip(activities.chunks_mut(CHUNK_PAGES));
            pages.zip((0..).step_by(CHUNK_PAGES)).map(
                move |(((next_values, stamps), activities), first_slot)| InfluenceChunk {
                    old,
                    first_slot,
                    diffusion,
                    retention,
                    next_values,
                    stamps,
                    activities,
                },
            )
        });
        (old, chunks.into_iter().flatten())
    }

    /// Leaves those pages live that hold something, are stamped, or are flowed into in this step.
    fn follow_amounts(&mut self, walls: Option<&Walls>) {
        self.admit_stamps(walls);
        for own in &mut self.activities {
            own.is_wanted = own.holds_any || *own.is_stamped.get_mut();
        }
        for slot in 0..self.activities.len() {
            let (page, outflows) =
                (self.values.keys()[slot] as usize, self.activities[slot].outflows);
            for side in (0..4).filter(|side| outflows >> side & 1 != 0) {
                if let Some(beside) = self.nodes.page_beside(page, side) {
                    self.want(beside, walls);
                }
            }
            for seam in 0..self.passages[slot].seams.len() {
                let [local, other] = self.passages[slot].seams[seam].map(|at| at as usize);
                if self.values.items[slot].cells[local] != 0.0 {
                    self.want(other / TILE_CELLS, walls);
                }
            }
        }
        self.drop_unwanted();
    }

    /// Makes the updated values current.
    pub fn finish_update(&mut self) {
        if let Some(flow) = &mut self.flow {
            std::mem::swap(&mut self.values.items, &mut flow.next_values);
        }
    }
}

impl Framed {
    /// The index of the first cell of a row; row 0 is the one below the page.
    #[inline(always)]
    const fn start(row: usize) -> usize {
        LANES + row * PITCH
    }

    #[inline(always)]
    fn fill(&mut self, old: InfluenceSampler<'_>, slot: usize) {
        let page = old.values.keys()[slot] as usize;
        let [right, left, above, below] = [0, 1, 2, 3].map(|side| {
            let beside = old.nodes.page_beside(page, side);
            beside.and_then(|page| old.values.get(page)).unwrap_or(&Values::ZERO)
        });
        self.set_row(0, &below.rows()[TILE_SIDE - 1]);
        for (row, values) in old.values.items[slot].rows().iter().enumerate() {
            self.set_row(row + 1, values);
            self.0[Self::start(row + 1) - 1] = left.edge_columns[0][row];
            self.0[Self::start(row + 1) + TILE_SIDE] = right.edge_columns[1][row];
        }
        self.set_row(TILE_SIDE + 1, &above.rows()[0]);
    }

    #[inline(always)]
    fn set_row(&mut self, row: usize, values: &[f32; TILE_SIDE]) {
        self.0[Self::start(row)..][..TILE_SIDE].copy_from_slice(values);
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, at: usize) -> Floats<S> {
        Floats::from_slice(simd, &self.0[at..at + LANES])
    }
}

impl InfluenceChunk<'_> {
    /// Spreads and fades the pages, then adds their stamps.
    pub fn run(self, set: InstructionSet) {
        dispatch!(set, simd => self.run_with(simd));
    }

    #[inline(always)]
    fn run_with<S: Simd>(self, simd: S) {
        let Self { old, first_slot, diffusion, retention, next_values, stamps, activities } = self;
        let framed = &mut Framed([0.0; _]);
        let pages = next_values.iter_mut().zip(stamps).zip(activities);
        for (((next, stamps), activity), slot) in pages.zip(first_slot..) {
            framed.fill(old, slot);
            let (passages, rates) = (&old.passages[slot], [diffusion, retention]);
            let stamps = std::mem::take(activity.is_stamped.get_mut()).then_some(&mut stamps.0);
            match passages.is_all_open {
                true => spread::<S, true>(simd, framed, &passages.open, rates, stamps, next),
                false => spread::<S, false>(simd, framed, &passages.open, rates, stamps, next),
            }
            for &[local, other] in &passages.seams {
                let inflow =
                    old.value(other as usize) - old.values.items[slot].cells[local as usize];
                let next = &mut next.cells[local as usize];
                *next += inflow * diffusion * retention;
                *next = if *next < MIN_VALUE { 0.0 } else { *next };
            }
            activity.review(next, passages);
        }
    }
}

/// `difference` in the lanes whose bit in `open` is set, and 0 in the others.
#[inline(always)]
fn through<S: Simd, const IS_ALL_OPEN: bool>(
    simd: S,
    open: u32,
    difference: Floats<S>,
) -> Floats<S> {
    match IS_ALL_OPEN {
        true => difference,
        false => Mask::from_bitmask(simd, open.into()).select(difference, Floats::splat(simd, 0.0)),
    }
}

/// The kernel, for one page.
#[inline(always)]
fn spread<S: Simd, const IS_ALL_OPEN: bool>(
    simd: S,
    old: &Framed,
    open: &[[u32; TILE_SIDE]; 4],
    [diffusion, retention]: [f32; 2],
    mut stamps: Option<&mut [AtomicU32; TILE_CELLS]>,
    next: &mut Values,
) {
    for column in [0, LANES] {
        let mut here = old.load(simd, Framed::start(1) + column);
        let below = old.load(simd, Framed::start(0) + column);
        // What a row takes from the one above, that one loses.
        let mut down = through::<S, IS_ALL_OPEN>(simd, open[3][0] >> column, here - below);
        for (row, open_above) in open[2].iter().enumerate() {
            let (at, local) = (Framed::start(row + 1) + column, row * TILE_SIDE + column);
            let [right, left, above] =
                [old.load(simd, at + 1), old.load(simd, at - 1), old.load(simd, at + PITCH)];
            let from_above = through::<S, IS_ALL_OPEN>(simd, open_above >> column, above - here);
            let inflow = through::<S, IS_ALL_OPEN>(simd, open[0][row] >> column, right - here)
                + through::<S, IS_ALL_OPEN>(simd, open[1][row] >> column, left - here)
                + from_above
                - down;
            let mut value = (here + inflow * diffusion) * retention;
            if let Some(stamps) = &mut stamps {
                let mut units = [0; LANES];
                for (unit, stamp) in units.iter_mut().zip(&mut stamps[local..local + LANES]) {
                    *unit = std::mem::take(stamp.get_mut()) as i32;
                }
                value += i32x16::load_array(simd, units).to_float::<Floats<S>>() * STAMP_UNIT;
            }
            (value.simd_lt(MIN_VALUE).select(Floats::splat(simd, 0.0), value))
                .store_slice(&mut next.cells[local..local + LANES]);
            (here, down) = (above, from_above);
        }
    }
}
