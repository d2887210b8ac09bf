//! Influence maps: amounts that agents leave on the ground, which spread and fade.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fearless_simd::prelude::*;
use glam::{IVec2, Vec2, Vec3};

use crate::math::lanes::{Floats, dispatch};
use crate::math::{InstructionSet, LANES, distance_squared, prefetch};
use crate::spatial::{FloorGrid, Walls};

/// Stamps add up as integer multiples of this unit, so their order does not matter.
const STAMP_UNIT: f32 = 1.0 / 4096.0;
/// Smaller values become 0 before they can decay into slow subnormal numbers.
const MIN_VALUE: f32 = 1e-12;
/// Cells per chunk of an update.
const CHUNK_CELLS: usize = 16_384;

/// The position and size of a map's grid of cells.
#[derive(Clone, Copy, Debug, PartialEq)]
struct CellLayout {
    origin: Vec2,
    cells_per_metre: f32,
    size: IVec2,
    /// Cells per stored row, a multiple of the lanes. A row of zeros lies above and below each plane of a [`FloorGrid`].
    pitch: usize,
}

impl CellLayout {
    /// The stored cells of a plane.
    fn plane_length(&self) -> usize {
        self.pitch * (self.size.y as usize + 2)
    }

    /// The stored index of a node: a cell, counted row after row and plane after plane.
    #[inline]
    fn stored_index(&self, node: usize) -> usize {
        let (row, column) = (node as u32 / self.size.x as u32, node as u32 % self.size.x as u32);
        (row + 1 + 2 * (row / self.size.y as u32)) as usize * self.pitch + column as usize
    }

    /// The stored indices of all nodes, of which `stored` are stored.
    fn stored_indices(self, stored: usize) -> impl Iterator<Item = usize> {
        let rows = (0..stored / self.plane_length() * self.size.y as usize)
            .map(move |row| self.stored_index(row * self.size.x as usize));
        rows.flat_map(move |first| first..first + self.size.x as usize)
    }

    #[inline]
    fn cell(&self, point: Vec2) -> Option<IVec2> {
        let at = (point - self.origin) * self.cells_per_metre;
        (at.cmpge(Vec2::ZERO).all() && at.cmplt(self.size.as_vec2()).all()).then(|| at.as_ivec2())
    }

    /// The stored index of the node at `place`.
    #[inline]
    fn index(&self, floors: Option<&FloorGrid>, place: Vec3) -> Option<usize> {
        let cell = self.cell(place.truncate())?;
        match floors {
            None => Some((cell.y as usize + 1) * self.pitch + cell.x as usize),
            Some(floors) => floors.node_at(cell, place.z).map(|node| self.stored_index(node)),
        }
    }
}

/// Read access to a map's values, which stays valid while the next values are computed.
#[derive(Clone, Copy)]
pub struct InfluenceSampler<'a> {
    layout: CellLayout,
    floors: Option<&'a FloorGrid>,
    values: &'a [f32],
    open_x: &'a [f32],
    open_y: &'a [f32],
}

impl InfluenceSampler<'_> {
    /// The value at `place`; 0 outside the map. On a level a height of NaN gives the value furthest from 0 of all floors.
    #[inline]
    pub fn sample(&self, place: Vec3) -> f32 {
        if let Some(floors) = self.floors.filter(|_| place.z.is_nan()) {
            let nodes =
                self.layout.cell(place.truncate()).into_iter().flat_map(|cell| floors.nodes(cell));
            let values = nodes.map(|node| self.values[self.layout.stored_index(node)]);
            return values.max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0);
        }
        self.layout.index(self.floors, place).map_or(0.0, |index| self.values[index])
    }

    /// The direction in which the value rises, not counting cells behind walls; zero if it is flat.
    #[inline]
    pub fn uphill(&self, place: Vec3) -> Vec2 {
        if let Some(floors) = self.floors {
            let Some(node) =
                self.layout.cell(place.truncate()).and_then(|cell| floors.node_at(cell, place.z))
            else {
                return Vec2::ZERO;
            };
            let value = |node: usize| self.values[self.layout.stored_index(node)];
            let rise = |side: usize| {
                floors.neighbour(node, side).map_or(0.0, |next| value(next) - value(node))
            };
            return Vec2::new(rise(0) - rise(1), rise(2) - rise(3)).normalize_or_zero();
        }
        let Some(index) = self.layout.index(None, place) else { return Vec2::ZERO };
        let rise = |open: &[f32], step: usize| {
            let value = |at: usize| self.values[at];
            open[index] * (value(index + step) - value(index))
                + open[index - step] * (value(index) - value(index - step))
        };
        Vec2::new(rise(self.open_x, 1), rise(self.open_y, self.layout.pitch)).normalize_or_zero()
    }

    /// The side of a cell, in metres.
    pub fn cell_size(&self) -> f32 {
        1.0 / self.layout.cells_per_metre
    }

    /// The low corner, the cells per metre, and the numbers of columns and rows.
    pub(crate) fn frame(&self) -> (Vec2, f32, IVec2) {
        (self.layout.origin, self.layout.cells_per_metre, self.layout.size)
    }

    /// The ground of each node; empty unless the map is on a level.
    pub(crate) fn spots(&self) -> &[Vec3] {
        self.floors.map_or(&[], FloorGrid::spots)
    }

    /// The values of one row of cells. Rows are counted on through the planes.
    #[inline]
    pub(crate) fn row(&self, row: usize) -> &[f32] {
        let columns = self.layout.size.x as usize;
        &self.values[self.layout.stored_index(row * columns)..][..columns]
    }
}

/// How two influence maps are combined into a third.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combination {
    /// The sum of both.
    Sum,
    /// The first minus the second.
    Difference,
    /// Their sum minus their absolute difference, which is high only where both are.
    Tension,
}

/// One influence map over a rectangle: a grid of values that diffuse and decay in each step, and do not cross
/// walls. Stamps take effect in the next update.
#[derive(Debug)]
pub struct InfluenceMap {
    layout: CellLayout,
    /// `None` unless the map is on a level.
    floors: Option<FloorGrid>,
    /// The stored indices of the pairs of connected cells in different planes, both ways round.
    seams: BTreeSet<[u32; 2]>,
    values: Vec<f32>,
    next_values: Vec<f32>,
    stamps: Vec<AtomicU32>,
    /// 1 where a cell is connected to the next in x, and in y; 0 across a wall.
    open_x: Vec<f32>,
    open_y: Vec<f32>,
    /// The fraction of their difference that flows between connected cells in a step.
    diffusion: f32,
    /// The fraction of a value that is left after a step.
    retention: f32,
}

/// The job of updating some rows of a map.
pub struct InfluenceRows<'a> {
    first: usize,
    seams: &'a BTreeSet<[u32; 2]>,
    pitch: usize,
    diffusion: f32,
    retention: f32,
    values: &'a [f32],
    open_x: &'a [f32],
    open_y: &'a [f32],
    next_values: &'a mut [f32],
    stamps: &'a mut [AtomicU32],
}

impl Clone for InfluenceMap {
    fn clone(&self) -> Self {
        Self {
            values: self.values.clone(),
            next_values: self.next_values.clone(),
            stamps: self.stamps.iter().map(|stamp| stamp.load(Relaxed).into()).collect(),
            open_x: self.open_x.clone(),
            open_y: self.open_y.clone(),
            floors: self.floors.clone(),
            seams: self.seams.clone(),
            ..*self
        }
    }
}

impl InfluenceMap {
    /// An empty map of `size` cells from `origin`. In each step a cell mixes the fraction `mixing` (0 to 1)
    /// of its value with its neighbours' and keeps the fraction `retention` of the result.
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
            layout: CellLayout { origin, cells_per_metre: 1.0 / cell_size, size, pitch },
            floors: None,
            seams: BTreeSet::new(),
            open_x: zeros.clone(),
            open_y: zeros.clone(),
            stamps: zeros.iter().map(|_| AtomicU32::new(0)).collect(),
            values: zeros.clone(),
            next_values: zeros,
            diffusion: mixing / 5.0,
            retention,
        };
        map.update_walls((origin, origin + size.as_vec2() * cell_size), walls);
        map
    }

    /// Makes it a map on a level, whose `floors` have the same cells.
    pub fn with_floors(mut self, floors: FloorGrid) -> Self {
        self.set_floors(floors);
        self
    }

    /// Its nodes, if it is on a level.
    pub fn floors(&self) -> Option<&FloorGrid> {
        self.floors.as_ref()
    }

    /// Takes other `floors` with the same cells. Each keeps the value of the old one at its height.
    pub fn set_floors(&mut self, floors: FloorGrid) {
        let CellLayout { origin, cells_per_metre, size, .. } = self.layout;
        self.floors.get_or_insert_with(|| floors.clone());
        self.seams.clear();
        self.update_floors((origin, origin + size.as_vec2() / cells_per_metre), |own| {
            *own = floors
        });
    }

    /// Has `survey` change the nodes in a box. Each keeps the value of the old one at its height.
    pub fn update_floors(&mut self, bounds: (Vec2, Vec2), survey: impl FnOnce(&mut FloorGrid)) {
        let (layout, is_combination) = (self.layout, self.is_combination());
        let Some(floors) = &mut self.floors else { return };
        let mut old = Vec::new();
        for cell in floors.cells_in(bounds) {
            for node in floors.nodes(cell) {
                let Some(value) =
                    self.values.get_mut(layout.stored_index(node)).map(std::mem::take)
                else {
                    continue;
                };
                let stamp = self
                    .stamps
                    .get_mut(layout.stored_index(node))
                    .map_or(0, |own| std::mem::take(own.get_mut()));
                old.extend((value != 0.0 || stamp != 0).then_some((
                    cell,
                    floors.spots()[node].z,
                    value,
                    stamp,
                )));
            }
        }
        survey(floors);
        let length = floors.spots().len() / floors.cells() * layout.plane_length();
        [&mut self.values, &mut self.open_x, &mut self.open_y]
            .into_iter()
            .for_each(|own| own.resize(length, 0.0));
        if !is_combination {
            self.next_values.resize(length, 0.0);
            self.stamps.resize_with(length, AtomicU32::default);
        }
        for (cell, height, value, stamp) in old {
            if let Some(index) = floors.node_at(cell, height).map(|node| layout.stored_index(node))
            {
                self.values[index] = value;
                self.stamps.get_mut(index).into_iter().for_each(|own| *own.get_mut() = stamp);
            }
        }
        for cell in floors.cells_in(bounds) {
            for node in ((cell.y * layout.size.x + cell.x) as usize..floors.spots().len())
                .step_by(floors.cells())
            {
                let index = layout.stored_index(node);
                while let Some(&seam) =
                    self.seams.range([index as u32, 0]..=[index as u32, u32::MAX]).next()
                {
                    self.seams.remove(&seam);
                }
                let mut is_open = [0.0; 4];
                for (side, next) in
                    (0..4).filter_map(|side| Some((side, floors.neighbour(node, side)?)))
                {
                    match next / floors.cells() == node / floors.cells() {
                        true => is_open[side] = 1.0,
                        false => {
                            _ = self
                                .seams
                                .insert([index, layout.stored_index(next)].map(|at| at as u32))
                        }
                    }
                }
                (self.open_x[index], self.open_y[index]) = (is_open[0], is_open[2]);
            }
        }
    }

    /// Recomputes which cells in and next to a box are separated by `walls`.
    pub fn update_walls(&mut self, (low, high): (Vec2, Vec2), walls: Option<&Walls>) {
        let CellLayout { origin, cells_per_metre, size, pitch } = self.layout;
        let cell_at = |point: Vec2| ((point - origin) * cells_per_metre).floor().as_ivec2();
        let centre = |cell: IVec2| origin + (cell.as_vec2() + 0.5) / cells_per_metre;
        for (open, step) in [(&mut self.open_x, IVec2::X), (&mut self.open_y, IVec2::Y)] {
            let (first, last) =
                ((cell_at(low) - 1).max(IVec2::ZERO), (cell_at(high) + 1).min(size - 1 - step));
            for cell in
                (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new(x, y)))
            {
                let is_open = walls
                    .is_none_or(|walls| walls.is_clear(centre(cell), centre(cell + step), 0.0));
                open[(cell.y as usize + 1) * pitch + cell.x as usize] = f32::from(is_open);
            }
        }
    }

    /// Read access to the values.
    #[inline]
    pub fn sampler(&self) -> InfluenceSampler<'_> {
        InfluenceSampler {
            layout: self.layout,
            floors: self.floors.as_ref(),
            values: &self.values,
            open_x: &self.open_x,
            open_y: &self.open_y,
        }
    }

    /// As [`InfluenceSampler::sample`].
    #[inline]
    pub fn sample(&self, place: Vec3) -> f32 {
        self.sampler().sample(place)
    }

    /// Prefetches the cell at `place`: its stamps if `is_stamped`, and otherwise its value.
    #[inline(always)]
    pub fn prefetch(&self, place: Vec3, is_stamped: bool) {
        match self.layout.index(None, place).filter(|_| self.floors.is_none()) {
            Some(index) if is_stamped => prefetch(&self.stamps[index]),
            Some(index) => prefetch(&self.values[index]),
            None => {}
        }
    }

    /// As [`InfluenceSampler::uphill`].
    #[inline]
    pub fn uphill(&self, place: Vec3) -> Vec2 {
        self.sampler().uphill(place)
    }

    /// Adds `amount`, which is not negative, to the cell at `place` in the next update: on all floors if the height is NaN. Any
    /// number of threads may stamp at once. Outside the map it does nothing.
    #[inline]
    pub fn stamp(&self, place: Vec3, amount: f32) {
        let units = (amount / STAMP_UNIT + 0.5) as u32;
        let add = |total: u32| Some(total.saturating_add(units).min(i32::MAX as u32));
        // The closure always gives a value, so the update cannot fail.
        let stamp = |index: usize| _ = self.stamps[index].fetch_update(Relaxed, Relaxed, add);
        match self
            .floors
            .as_ref()
            .filter(|_| place.z.is_nan())
            .zip(self.layout.cell(place.truncate()))
        {
            Some((floors, cell)) => {
                floors.nodes(cell).map(|node| self.layout.stored_index(node)).for_each(stamp)
            }
            None => self.layout.index(self.floors.as_ref(), place).into_iter().for_each(stamp),
        }
    }

    /// Returns the current values, and the jobs of one step. Run all the jobs, then call [`Self::finish_update`].
    pub fn update(&mut self) -> (InfluenceSampler<'_>, impl Iterator<Item = InfluenceRows<'_>>) {
        let (pitch, diffusion, retention) = (self.layout.pitch, self.diffusion, self.retention);
        let inner = if self.is_combination() { 0..0 } else { pitch..self.values.len() - pitch };
        let length = CHUNK_CELLS.next_multiple_of(pitch);
        let (values, open_x, open_y) = (&self.values[..], &self.open_x[..], &self.open_y[..]);
        let seams = &self.seams;
        let outputs = self.next_values[inner.clone()].chunks_mut(length);
        let chunks = outputs
            .zip(self.stamps[inner].chunks_mut(length))
            .zip((pitch..).step_by(length))
            .map(move |((next_values, stamps), first)| InfluenceRows {
                first,
                seams,
                pitch,
                diffusion,
                retention,
                values,
                open_x,
                open_y,
                next_values,
                stamps,
            });
        (
            InfluenceSampler {
                layout: self.layout,
                floors: self.floors.as_ref(),
                values,
                open_x,
                open_y,
            },
            chunks,
        )
    }

    /// An empty map with the same cells and walls, for [`Self::combine`] to fill.
    pub fn empty_combination(&self) -> Self {
        Self {
            values: vec![0.0; self.values.len()],
            next_values: Vec::new(),
            stamps: Vec::new(),
            open_x: self.open_x.clone(),
            open_y: self.open_y.clone(),
            floors: self.floors.clone(),
            seams: self.seams.clone(),
            ..*self
        }
    }

    /// Whether both maps have the same layout of cells.
    pub fn has_same_layout(&self, other: &Self) -> bool {
        self.layout == other.layout
    }

    /// The jobs that make this map a combination of two maps with the same layout. Each is a chunk of cells
    /// to fill and the same chunk of both maps, for [`Combination::fill`].
    pub fn combine<'a>(
        &'a mut self,
        parts: [&'a Self; 2],
    ) -> impl Iterator<Item = (&'a mut [f32], (&'a [f32], &'a [f32]))> {
        let [first, second] = parts.map(|part| part.values.chunks(CHUNK_CELLS));
        self.values.chunks_mut(CHUNK_CELLS).zip(first.zip(second))
    }

    /// The centre and value of the cell within `reach` of `centre` that passes `accepts` and whose value
    /// times `sign` is greatest; of equal cells, the nearest. The cell that holds `centre` always counts as
    /// within reach. On a level a cell's floor nearest `centre` counts, and any other to which ground within reach leads.
    pub fn best_cell(
        &self,
        (centre, reach): (Vec3, f32),
        sign: f32,
        accepts: impl Fn(Vec3) -> bool,
    ) -> Option<(Vec3, f32)> {
        let (mut best, mut best_score) = (None, (f32::NEG_INFINITY, 0.0));
        // Try the cell at `centre` first, since few cells beat it and `accepts` is expensive.
        let own = self
            .layout
            .cell(centre.truncate())
            .into_iter()
            .flat_map(|cell| self.entries(cell, centre.z));
        let mut consider = |(place, value): (Vec3, f32)| {
            let score = (value * sign, -distance_squared(place, centre));
            if score > best_score && accepts(place) {
                (best, best_score) = (Some((place, value)), score);
            }
        };
        own.chain(self.cells_within(centre, reach)).for_each(&mut consider);
        if let Some((floors, cell)) = self.floors.as_ref().zip(self.layout.cell(centre.truncate()))
        {
            let entry =
                |node: usize| (floors.spots()[node], self.values[self.layout.stored_index(node)]);
            floors.visit_joined(cell, centre, reach, |node| consider(entry(node)));
        }
        best
    }

    /// The place and value of a cell: on a level of its floor nearest `height`, or of all if that is NaN. Elsewhere the place's height is NaN.
    #[inline(always)]
    fn entries(&self, cell: IVec2, height: f32) -> impl Iterator<Item = (Vec3, f32)> {
        let CellLayout { origin, cells_per_metre, pitch, .. } = self.layout;
        let flat = self.floors.is_none().then(|| {
            let centre = origin + (cell.as_vec2() + 0.5) / cells_per_metre;
            (centre.extend(f32::NAN), self.values[(cell.y as usize + 1) * pitch + cell.x as usize])
        });
        let floors = self.floors.iter().flat_map(move |floors| {
            let nearest = floors.nearest(cell, height);
            let nodes =
                floors.nodes(cell).filter(move |&node| height.is_nan() || Some(node) == nearest);
            nodes.map(|node| (floors.spots()[node], self.values[self.layout.stored_index(node)]))
        });
        flat.into_iter().chain(floors)
    }

    /// The place and value of each cell within `reach` of `centre`: on a level of its floor nearest the height of that.
    pub fn cells_within(&self, centre: Vec3, reach: f32) -> impl Iterator<Item = (Vec3, f32)> {
        let CellLayout { origin, cells_per_metre, size, .. } = self.layout;
        let cell_at =
            |point: Vec3| ((point.truncate() - origin) * cells_per_metre).floor().as_ivec2();
        let (first, last) =
            (cell_at(centre - reach).max(IVec2::ZERO), cell_at(centre + reach).min(size - 1));
        let cells =
            (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| IVec2::new(x, y)));
        let entries = cells.flat_map(move |cell| self.entries(cell, centre.z));
        entries.filter(move |&(place, _)| distance_squared(place, centre) <= reach * reach)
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

    /// The value of each cell, row after row and plane after plane.
    pub fn values(&self) -> impl Iterator<Item = f32> {
        self.layout.stored_indices(self.values.len()).map(|index| self.values[index])
    }

    /// Overwrites the values, row after row.
    pub fn set_values(&mut self, values: &[f32]) {
        self.layout
            .stored_indices(self.values.len())
            .zip(values)
            .for_each(|(index, &value)| self.values[index] = value);
    }

    /// The amount that the next update adds to each cell, row after row. A combination has none.
    pub fn stamps(&self) -> impl Iterator<Item = f64> {
        let stamps =
            self.layout.stored_indices(self.values.len()).map_while(|index| self.stamps.get(index));
        stamps.map(|units| f64::from(units.load(Relaxed)) * f64::from(STAMP_UNIT))
    }

    /// Overwrites one of [`Self::stamps`].
    pub fn set_stamp(&mut self, cell: usize, amount: f64) {
        let units = ((amount / f64::from(STAMP_UNIT)) as u32).min(i32::MAX as u32);
        *self.stamps[self.layout.stored_index(cell)].get_mut() = units;
    }

    /// Whether each stored cell is open to the next in x, and then likewise in y.
    pub fn open_sides(&self) -> Vec<bool> {
        self.open_x.iter().chain(&self.open_y).map(|&open| open != 0.0).collect()
    }

    /// Overwrites [`Self::open_sides`]. `None` if there are more or fewer.
    pub fn set_open_sides(&mut self, sides: &[bool]) -> Option<()> {
        let fits = sides.len() == self.open_x.len() + self.open_y.len();
        let own = self.open_x.iter_mut().chain(&mut self.open_y);
        fits.then(|| own.zip(sides).for_each(|(own, &is_open)| *own = is_open.into()))
    }

    /// Whether the map came from [`Self::empty_combination`], and so takes no stamps and no updates.
    pub fn is_combination(&self) -> bool {
        self.stamps.is_empty()
    }
}

impl Combination {
    /// Computes one chunk of [`InfluenceMap::combine`].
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
            seams,
            pitch,
            diffusion,
            retention,
            values,
            open_x,
            open_y,
            next_values,
            stamps,
        } = self;
        let (outputs, stamps) =
            (next_values.as_chunks_mut::<LANES>().0, stamps.as_chunks_mut::<LANES>().0);
        for ((output, stamps), at) in outputs.iter_mut().zip(stamps).zip((first..).step_by(LANES)) {
            let here = load(simd, values, at);
            let inflow = load(simd, open_x, at) * (load(simd, values, at + 1) - here)
                + load(simd, open_x, at - 1) * (load(simd, values, at - 1) - here)
                + load(simd, open_y, at) * (load(simd, values, at + pitch) - here)
                + load(simd, open_y, at - pitch) * (load(simd, values, at - pitch) - here);
            let mut units = [0.0; LANES];
            for (unit, stamp) in units.iter_mut().zip(stamps) {
                *unit = std::mem::take(stamp.get_mut()) as i32 as f32;
            }
            let value = (here + inflow * diffusion) * retention
                + Floats::load_array(simd, units) * STAMP_UNIT;
            value.simd_lt(MIN_VALUE).select(Floats::splat(simd, 0.0), value).store_array(output);
        }
        for &[cell, other] in
            seams.range([first as u32, 0]..[(first + next_values.len()) as u32, 0])
        {
            let (inflow, next) = (
                values[other as usize] - values[cell as usize],
                &mut next_values[cell as usize - first],
            );
            *next += inflow * diffusion * retention;
            *next = if *next < MIN_VALUE { 0.0 } else { *next };
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> Floats<S> {
    Floats::from_slice(simd, &values[at..at + LANES])
}
