//! Influence maps: amounts that agents leave on the ground, which spread and fade.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fearless_simd::prelude::*;
use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};

use crate::math::lanes::{Floats, dispatch};
use crate::math::{InstructionSet, LANES, prefetch};
use crate::spatial::Walls;

/// Stamps add up as whole numbers of this unit, so their order does not matter.
const STAMP_UNIT: f32 = 1.0 / 4096.0;
/// Smaller values become 0 before they can decay into slow subnormal numbers.
const FAINTEST: f32 = 1e-12;
/// Cells per chunk of an update.
const CHUNK_CELLS: usize = 16_384;

/// Where a layer's cells are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Frame {
    origin: Vec2,
    cells_per_metre: f32,
    size: IVec2,
    /// Cells per stored row, a multiple of the lanes. A row of zeros lies above and below.
    pitch: usize,
}

impl Frame {
    #[inline]
    fn index(&self, point: Vec2) -> Option<usize> {
        let at = (point - self.origin) * self.cells_per_metre;
        let inside = at.cmpge(Vec2::ZERO).all() && at.cmplt(self.size.as_vec2()).all();
        inside.then(|| (at.y as u32 as usize + 1) * self.pitch + at.x as u32 as usize)
    }
}

/// A layer's values, which can be read even while the next are worked out.
#[derive(Clone, Copy)]
pub struct Sampler<'a> {
    frame: Frame,
    values: &'a [f32],
    joins_x: &'a [f32],
    joins_y: &'a [f32],
}

impl Sampler<'_> {
    /// The value of the cell at `point`; 0 outside the map.
    #[inline]
    pub fn sample(&self, point: Vec2) -> f32 {
        self.frame.index(point).map_or(0.0, |index| self.values[index])
    }

    /// The direction in which the value rises, not counting cells behind walls; zero if it is flat.
    #[inline]
    pub fn uphill(&self, point: Vec2) -> Vec2 {
        let Some(index) = self.frame.index(point) else { return Vec2::ZERO };
        let rise = |joins: &[f32], step: usize| {
            let value = |at: usize| self.values[at];
            joins[index] * (value(index + step) - value(index))
                + joins[index - step] * (value(index) - value(index - step))
        };
        Vec2::new(rise(self.joins_x, 1), rise(self.joins_y, self.frame.pitch)).normalize_or_zero()
    }

    /// Metres.
    pub fn cell_size(&self) -> f32 {
        1.0 / self.frame.cells_per_metre
    }
}

/// How two layers make a third.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Combination {
    /// Both together.
    Sum,
    /// The first less the second.
    Difference,
    /// Their sum less the size of their difference, which is high only where both are.
    Tension,
}

/// One layer of influence over a rectangle.
#[derive(Debug, Serialize, Deserialize)]
pub struct InfluenceMap {
    frame: Frame,
    values: Vec<f32>,
    next_values: Vec<f32>,
    stamps: Vec<AtomicU32>,
    /// 1 where a cell is joined to the next in x, and in y; 0 across a wall.
    joins_x: Vec<f32>,
    joins_y: Vec<f32>,
    /// The share of their difference that flows between joined cells in a step.
    exchange: f32,
    /// The share that survives a step.
    retention: f32,
}

/// The work of updating some rows.
pub struct InfluenceRows<'a> {
    first: usize,
    pitch: usize,
    exchange: f32,
    retention: f32,
    values: &'a [f32],
    joins_x: &'a [f32],
    joins_y: &'a [f32],
    next_values: &'a mut [f32],
    stamps: &'a mut [AtomicU32],
}

impl Clone for InfluenceMap {
    fn clone(&self) -> Self {
        Self {
            values: self.values.clone(),
            next_values: self.next_values.clone(),
            stamps: self.stamps.iter().map(|stamp| stamp.load(Relaxed).into()).collect(),
            joins_x: self.joins_x.clone(),
            joins_y: self.joins_y.clone(),
            ..*self
        }
    }
}

impl InfluenceMap {
    /// An empty map of `size` cells from `origin`. In each step a cell mixes the share `mixing`
    /// (0 to 1) of its value with its neighbours' and keeps the share `retention` of the result.
    pub fn new(
        origin: Vec2,
        size: IVec2,
        cell_size: f32,
        mixing: f32,
        retention: f32,
        walls: Option<&Walls>,
    ) -> Self {
        let pitch = (size.x as usize).next_multiple_of(LANES);
        let zeros = vec![0.0; pitch * (size.y as usize + 2)];
        let mut map = Self {
            frame: Frame { origin, cells_per_metre: 1.0 / cell_size, size, pitch },
            joins_x: zeros.clone(),
            joins_y: zeros.clone(),
            stamps: zeros.iter().map(|_| AtomicU32::new(0)).collect(),
            values: zeros.clone(),
            next_values: zeros,
            exchange: mixing / 5.0,
            retention,
        };
        map.rejoin((origin, origin + size.as_vec2() * cell_size), walls);
        map
    }

    /// Looks anew which cells in and next to a box are parted by `walls`.
    pub fn rejoin(&mut self, (low, high): (Vec2, Vec2), walls: Option<&Walls>) {
        let Frame { origin, cells_per_metre, size, pitch } = self.frame;
        let cell_at = |point: Vec2| ((point - origin) * cells_per_metre).floor().as_ivec2();
        let centre = |cell: IVec2| origin + (cell.as_vec2() + 0.5) / cells_per_metre;
        for (joins, step) in [(&mut self.joins_x, IVec2::X), (&mut self.joins_y, IVec2::Y)] {
            let (first, last) =
                ((cell_at(low) - 1).max(IVec2::ZERO), (cell_at(high) + 1).min(size - 1 - step));
            for cell in
                (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new(x, y)))
            {
                let is_joined = walls
                    .is_none_or(|walls| walls.is_clear(centre(cell), centre(cell + step), 0.0));
                joins[(cell.y as usize + 1) * pitch + cell.x as usize] = f32::from(is_joined);
            }
        }
    }

    /// Its values, to read.
    #[inline]
    pub fn sampler(&self) -> Sampler<'_> {
        Sampler {
            frame: self.frame,
            values: &self.values,
            joins_x: &self.joins_x,
            joins_y: &self.joins_y,
        }
    }

    /// The value of the cell at `point`; 0 outside the map.
    #[inline]
    pub fn sample(&self, point: Vec2) -> f32 {
        self.sampler().sample(point)
    }

    /// Asks for the cell at `point` to be brought into the cache, to be stamped or else to be read.
    #[inline(always)]
    pub fn prefetch(&self, point: Vec2, is_stamped: bool) {
        match self.frame.index(point) {
            Some(index) if is_stamped => prefetch(&self.stamps[index]),
            Some(index) => prefetch(&self.values[index]),
            None => {}
        }
    }

    /// As [`Sampler::uphill`].
    #[inline]
    pub fn uphill(&self, point: Vec2) -> Vec2 {
        self.sampler().uphill(point)
    }

    /// Adds `amount`, which is not negative, to the cell at `point` in the next update. Any
    /// number of threads may stamp at once. Outside the map it does nothing.
    #[inline]
    pub fn stamp(&self, point: Vec2, amount: f32) {
        if let Some(index) = self.frame.index(point) {
            let units = (amount / STAMP_UNIT + 0.5) as u32;
            let add = |total: u32| Some(total.saturating_add(units).min(i32::MAX as u32));
            // The closure always gives a value, so the update cannot fail.
            let _ = self.stamps[index].fetch_update(Relaxed, Relaxed, add);
        }
    }

    /// The values as they are, and the chunks of one step. Run them all, then call
    /// [`Self::finish_update`].
    pub fn update(&mut self) -> (Sampler<'_>, impl Iterator<Item = InfluenceRows<'_>>) {
        let (pitch, exchange, retention) = (self.frame.pitch, self.exchange, self.retention);
        let inner = if self.is_combination() { 0..0 } else { pitch..self.values.len() - pitch };
        let length = CHUNK_CELLS.next_multiple_of(pitch);
        let (values, joins_x, joins_y) = (&self.values[..], &self.joins_x[..], &self.joins_y[..]);
        let outputs = self.next_values[inner.clone()].chunks_mut(length);
        let chunks = outputs
            .zip(self.stamps[inner].chunks_mut(length))
            .zip((pitch..).step_by(length))
            .map(move |((next_values, stamps), first)| InfluenceRows {
                first,
                pitch,
                exchange,
                retention,
                values,
                joins_x,
                joins_y,
                next_values,
                stamps,
            });
        (Sampler { frame: self.frame, values, joins_x, joins_y }, chunks)
    }

    /// An empty layer with the same cells and walls, for [`Self::combine`] to fill.
    pub fn blank(&self) -> Self {
        Self {
            values: vec![0.0; self.values.len()],
            next_values: Vec::new(),
            stamps: Vec::new(),
            joins_x: self.joins_x.clone(),
            joins_y: self.joins_y.clone(),
            ..*self
        }
    }

    /// Whether both have the same cells.
    pub fn matches(&self, other: &Self) -> bool {
        self.frame == other.frame
    }

    /// The chunks of making it a combination of two layers that it matches: each is the cells to fill and
    /// those of both, for [`Combination::fill`].
    pub fn combine<'a>(
        &'a mut self,
        parts: [&'a Self; 2],
    ) -> impl Iterator<Item = (&'a mut [f32], (&'a [f32], &'a [f32]))> {
        let [first, second] = parts.map(|part| part.values.chunks(CHUNK_CELLS));
        self.values.chunks_mut(CHUNK_CELLS).zip(first.zip(second))
    }

    /// The centre and value of the cell within `reach` of `centre` that `suits` and whose value times `sign`
    /// is greatest; of equal ones the nearest. The cell that holds `centre` always counts as within reach.
    pub fn best_spot(
        &self,
        (centre, reach): (Vec2, f32),
        sign: f32,
        suits: impl Fn(Vec2) -> bool,
    ) -> Option<(Vec2, f32)> {
        let (mut best, mut bar) = (None, (f32::NEG_INFINITY, 0.0));
        // Its own cell first, since few beat that and `suits` is dear.
        let own = self
            .cells_within(centre, self.sampler().cell_size())
            .filter(|(spot, _)| self.frame.index(*spot) == self.frame.index(centre));
        own.chain(self.cells_within(centre, reach)).for_each(|(spot, value)| {
            let merit = (value * sign, -spot.distance_squared(centre));
            if merit > bar && suits(spot) {
                (best, bar) = (Some((spot, value)), merit);
            }
        });
        best
    }

    /// The centre and value of each cell within `reach` of `centre`.
    pub fn cells_within(&self, centre: Vec2, reach: f32) -> impl Iterator<Item = (Vec2, f32)> {
        let Frame { origin, cells_per_metre, size, pitch } = self.frame;
        let cell_at = |point: Vec2| ((point - origin) * cells_per_metre).floor().as_ivec2();
        let (first, last) =
            (cell_at(centre - reach).max(IVec2::ZERO), cell_at(centre + reach).min(size - 1));
        let cells =
            (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| IVec2::new(x, y)));
        let entry = move |cell: IVec2| {
            (
                origin + (cell.as_vec2() + 0.5) / cells_per_metre,
                self.values[(cell.y as usize + 1) * pitch + cell.x as usize],
            )
        };
        cells.map(entry).filter(move |(spot, _)| spot.distance_squared(centre) <= reach * reach)
    }

    /// Makes the updated values current.
    pub fn finish_update(&mut self) {
        if !self.is_combination() {
            std::mem::swap(&mut self.values, &mut self.next_values);
        }
    }

    /// Each stored cell's value, and the stamps that await the next update; nothing for a combination.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = (f32, u32)> {
        self.values.iter().zip(&self.stamps).map(|(&value, stamp)| (value, stamp.load(Relaxed)))
    }

    /// The number of stored cells.
    pub fn cell_count(&self) -> usize {
        self.values.len()
    }

    /// Whether it is a [blank](Self::blank), which takes no stamps and no updates.
    pub fn is_combination(&self) -> bool {
        self.stamps.is_empty()
    }
}

impl Combination {
    /// Works out one chunk of [`InfluenceMap::combine`].
    pub fn fill(self, cells: &mut [f32], (first, second): (&[f32], &[f32])) {
        let pairs = cells.iter_mut().zip(first.iter().zip(second));
        match self {
            Self::Sum => pairs.for_each(|(cell, (a, b))| *cell = a + b),
            Self::Difference => pairs.for_each(|(cell, (a, b))| *cell = a - b),
            Self::Tension => {
                pairs.for_each(|(cell, (&a, &b))| *cell = 2.0 * crate::math::min(a, b))
            }
        }
    }
}

impl InfluenceRows<'_> {
    /// Spreads and fades the rows, then adds their stamps.
    pub fn run(self, set: InstructionSet) {
        dispatch!(set, simd => self.run_with(simd));
    }

    #[inline(always)]
    fn run_with<S: Simd>(self, simd: S) {
        let Self {
            first,
            pitch,
            exchange,
            retention,
            values,
            joins_x,
            joins_y,
            next_values,
            stamps,
        } = self;
        let (outputs, stamps) =
            (next_values.as_chunks_mut::<LANES>().0, stamps.as_chunks_mut::<LANES>().0);
        for ((output, stamps), at) in outputs.iter_mut().zip(stamps).zip((first..).step_by(LANES)) {
            let here = load(simd, values, at);
            let inflow = load(simd, joins_x, at) * (load(simd, values, at + 1) - here)
                + load(simd, joins_x, at - 1) * (load(simd, values, at - 1) - here)
                + load(simd, joins_y, at) * (load(simd, values, at + pitch) - here)
                + load(simd, joins_y, at - pitch) * (load(simd, values, at - pitch) - here);
            let mut units = [0.0; LANES];
            for (unit, stamp) in units.iter_mut().zip(stamps) {
                *unit = std::mem::take(stamp.get_mut()) as i32 as f32;
            }
            let value = (here + inflow * exchange) * retention
                + Floats::load_array(simd, units) * STAMP_UNIT;
            value.simd_lt(FAINTEST).select(Floats::splat(simd, 0.0), value).store_array(output);
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> Floats<S> {
    Floats::from_slice(simd, &values[at..at + LANES])
}
