//! The agents in a box, copied out of the grid into columns.

use bumpalo::Bump;
use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;

use super::{Cluster, NeighbourGrid};
use crate::math::lanes::{
    Floats, Vectors, Words, lane_numbers, permuted, permutes_well, prefetch, transpose,
};
use crate::math::{LANES, set_bits};
use crate::stack::Stack;

/// The most candidates that are picked by permuting registers, and how many one permutation spans.
const MOST_PERMUTED: usize = 128;
const PART: usize = 2 * LANES;

/// One agent that was found.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub(crate) position: Vec2,
    pub(crate) radius: f32,
    pub(crate) gives_way: bool,
    pub(crate) place: usize,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([f32; LANES]);

/// The agents of one cluster, lane by lane, and then others around them.
pub(crate) struct Candidates<'a> {
    arena: &'a Bump,
    grid: &'a NeighbourGrid,
    /// The clusters that they come from, and the lanes of each.
    sources: Stack<'a, u32>,
    lanes: Stack<'a, u16>,
    /// All columns have one length, a power of two. Position, then velocity.
    motion: [&'a mut [f32]; 4],
    places: &'a mut [f32],
    /// Filled only if they differ.
    signed_radii: &'a mut [f32],
    /// Each one's own index, since broadcasting that costs less than counting.
    indices: &'a [u32],
    /// Position and velocity again, as one record per agent, where they cannot be permuted.
    records: &'a mut [[f32; 4]],
    pub(crate) found: usize,
    /// That of the first.
    signed_radius: f32,
    /// Whether all have that radius, and its sign too.
    pub(crate) one_size: bool,
    pub(crate) one_kind: bool,
}

impl<'a> Candidates<'a> {
    pub(crate) fn new(grid: &'a NeighbourGrid, arena: &'a Bump) -> Self {
        Self {
            arena,
            grid,
            sources: Stack::new(arena, 0),
            lanes: Stack::new(arena, 0),
            motion: Default::default(),
            places: &mut [],
            signed_radii: &mut [],
            indices: &[],
            records: &mut [],
            found: 0,
            signed_radius: 0.0,
            one_size: true,
            one_kind: true,
        }
    }

    /// Lists the agents of cluster `index`, then all others that touch a box round them.
    #[simd]
    pub(crate) fn collect<S: Simd>(&mut self, simd: S, index: usize, low: Vec2, high: Vec2) {
        let (low, high) = self.grid.with_slack(low, high);
        self.list_sources(simd, index, low, high);
        if self.places.len() < (self.sources.len() + 1) * LANES {
            self.grow();
        }
        let (clusters, capacity) = (self.grid.clusters(), self.places.len());
        let (size, mut other_kinds, mut found) = (clusters[index].signed_radius[0], 0, 0);
        let [x, y, along_x, along_y] = &mut self.motion;
        let mut columns = [
            &mut x[..capacity],
            &mut y[..capacity],
            &mut along_x[..capacity],
            &mut along_y[..capacity],
            &mut *self.places,
        ];
        self.lanes.clear();
        for (&source, taken) in self.sources.iter().zip(self.lanes.add(self.sources.len())) {
            let cluster = &clusters[source as usize];
            let lanes = cluster.touching(simd, low, high) & cluster.used(simd);
            let radii = Floats::load_array_ref(simd, &cluster.signed_radius);
            other_kinds |= radii.simd_ne(size).to_bitmask() & lanes;
            let Cluster { x, y, velocity_x, velocity_y, place, .. } = cluster;
            let fields = [x, y, velocity_x, velocity_y, bytemuck::cast_ref(place)];
            found = append(simd, &mut columns, found, fields, lanes);
            *taken = lanes as u16;
        }
        // Padding that is nobody's neighbour.
        columns[0][found..][..LANES].fill(1e18);
        (self.found, self.signed_radius) = (found, size);
        (self.one_size, self.one_kind) = (true, other_kinds == 0);
        if !self.one_kind {
            self.collect_radii(simd);
        }
        if !self.can_permute::<S>() {
            let rounded = found.next_multiple_of(LANES);
            let [x, y, along_x, along_y] = &self.motion;
            let (x, y) = (&x[..rounded], &y[..rounded]);
            let (along_x, along_y) = (&along_x[..rounded], &along_y[..rounded]);
            for (at, record) in self.records[..rounded].iter_mut().enumerate() {
                *record = [x[at], y[at], along_x[at], along_y[at]];
            }
        }
    }

    /// One list for all strips, so that the loop over it is mispredicted only once.
    #[inline(always)]
    fn list_sources<S: Simd>(&mut self, simd: S, index: usize, low: Vec2, high: Vec2) {
        let (grid, sources, mut own, mut last) = (self.grid, &mut self.sources, 0, 0);
        sources.clear();
        grid.visit_runs(
            simd,
            low,
            high,
            #[inline(always)]
            |run| {
                let before = sources.len();
                own = if run.contains(&index) { before + index - run.start } else { own };
                let room = sources.add((run.len() / LANES + 1) * LANES).as_chunks_mut().0;
                for (room, first) in room.iter_mut().zip((run.start as u32..).step_by(LANES)) {
                    (lane_numbers(simd) + first).store_array(room);
                }
                sources.truncate(before + run.len());
                last = run.end;
            },
        );
        sources.swap(0, own);
        // The clusters that follow will want this one.
        if let Some(later) = grid.clusters().get(last + 2) {
            bytemuck::cast_ref::<_, [CacheLine; 8]>(later).iter().for_each(prefetch);
        }
    }

    #[inline(always)]
    fn collect_radii<S: Simd>(&mut self, simd: S) {
        let (clusters, size) = (self.grid.clusters(), self.signed_radius.abs());
        let (mut column, mut found, mut other_sizes) = ([&mut *self.signed_radii], 0, 0);
        for (&source, &lanes) in self.sources.iter().zip(&*self.lanes) {
            let (radii, lanes) = (&clusters[source as usize].signed_radius, u64::from(lanes));
            other_sizes |=
                Floats::load_array_ref(simd, radii).abs().simd_ne(size).to_bitmask() & lanes;
            found = append(simd, &mut column, found, [radii], lanes);
        }
        self.one_size = other_sizes == 0;
    }

    #[cold]
    fn grow(&mut self) {
        let capacity =
            ((self.sources.len() + 1) * LANES).next_power_of_two().max(2 * MOST_PERMUTED);
        let arena = self.arena;
        let column = || -> &'a mut [f32] {
            bytemuck::cast_slice_mut(
                arena.alloc_slice_fill_copy(capacity / LANES, CacheLine::zeroed()),
            )
        };
        (self.motion, self.places) = (std::array::from_fn(|_| column()), column());
        self.signed_radii = column();
        self.indices = arena.alloc_slice_fill_iter(0..capacity as u32);
        self.records = arena.alloc_slice_fill_copy(capacity, [0.0; 4]);
    }

    /// The x, y and signed radius of each. The last means nothing if they are of one kind.
    #[inline(always)]
    pub(crate) fn discs(&self) -> [&[f32]; 3] {
        [self.motion[0], self.motion[1], self.signed_radii]
    }

    #[inline(always)]
    pub(crate) fn indices(&self) -> &[u32] {
        self.indices
    }

    #[inline(always)]
    fn can_permute<S: Simd>(&self) -> bool {
        permutes_well::<S>() && self.found <= MOST_PERMUTED
    }

    /// For each of `ranked`, shows `visit` one of `outputs` and the position, velocity and signed
    /// radius of the candidate at each lane's index.
    #[inline(always)]
    pub(crate) fn visit_bodies<S: Simd, T>(
        &self,
        simd: S,
        ranked: &[[u32; LANES]],
        outputs: &mut [T],
        mut visit: impl FnMut(&mut T, [Vectors<S>; 2], Floats<S>),
    ) {
        let (usual, ranks) = (Floats::splat(simd, self.signed_radius), ranked.iter().zip(outputs));
        if self.can_permute::<S>() {
            // A loop for each length of table, so that it is unrolled.
            macro_rules! permute {
                ($parts:literal) => {{
                    let [x, y, along_x, along_y] = &self.motion;
                    let (x, y) = (table(x, $parts), table(y, $parts));
                    let (along_x, along_y) = (table(along_x, $parts), table(along_y, $parts));
                    let radii = (!self.one_kind).then_some(table(self.signed_radii, $parts));
                    for (indices, output) in ranks {
                        let at = Words::load_array_ref(simd, indices);
                        let position =
                            Vectors { x: permuted(simd, x, at), y: permuted(simd, y, at) };
                        let velocity = Vectors {
                            x: permuted(simd, along_x, at),
                            y: permuted(simd, along_y, at),
                        };
                        let radius =
                            if let Some(radii) = radii { permuted(simd, radii, at) } else { usual };
                        visit(output, [position, velocity], radius);
                    }
                }};
            }
            return if self.found <= 3 * PART { permute!(3) } else { permute!(4) };
        }
        // The length is a power of two, so the mask changes no index and spares the bounds checks.
        let last = self.records.len() - 1;
        let (records, radii) = (&self.records[..=last], &self.signed_radii[..=last]);
        for (indices, output) in ranks {
            let at = |lane: usize| indices[lane] as usize & last;
            let [x, y, along_x, along_y] =
                transpose(simd, std::array::from_fn(|lane| &records[at(lane)]));
            let radius =
                if self.one_kind { usual } else { Floats::from_fn(simd, |lane| radii[at(lane)]) };
            visit(output, [Vectors { x, y }, Vectors { x: along_x, y: along_y }], radius);
        }
    }

    #[inline(always)]
    pub(crate) fn places(&self) -> &[u32] {
        bytemuck::cast_slice(self.places)
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Candidate {
        let signed_radius =
            if self.one_kind { self.signed_radius } else { self.signed_radii[index] };
        Candidate {
            position: Vec2::new(self.motion[0][index], self.motion[1][index]),
            radius: signed_radius.abs(),
            gives_way: signed_radius > 0.0,
            place: self.places()[index] as usize,
        }
    }

    /// Ids only break ties, so they are not copied but looked up.
    pub(crate) fn id(&self, mut index: usize) -> u32 {
        for (&source, &lanes) in self.sources.iter().zip(&*self.lanes) {
            match index.checked_sub(lanes.count_ones() as usize) {
                Some(rest) => index = rest,
                None => {
                    let lane = set_bits(lanes.into()).nth(index).unwrap_or_default();
                    return self.grid.clusters()[source as usize].id[lane];
                }
            }
        }
        unreachable!("every candidate has a source")
    }
}

#[inline(always)]
fn table(column: &[f32], parts: usize) -> &[[f32; PART]] {
    &column.as_chunks().0[..parts]
}

/// Adds some `lanes` of each field to its column after `found` others, and returns the new count.
#[inline(always)]
fn append<S: Simd, const N: usize>(
    simd: S,
    columns: &mut [&mut [f32]; N],
    mut found: usize,
    fields: [&[f32; LANES]; N],
    lanes: u64,
) -> usize {
    let width = S::f32s::LEN;
    if width == 4 {
        // SSE2 cannot compress.
        for lane in set_bits(lanes) {
            for field in 0..N {
                columns[field][found] = fields[field][lane % LANES];
            }
            found += 1;
        }
        return found;
    }
    for first in (0..LANES).step_by(width) {
        let part = lanes >> first & ((1 << width) - 1);
        let mask = S::mask32s::from_bitmask(simd, part);
        for field in 0..N {
            let values = S::f32s::from_slice(simd, &fields[field][first..][..width]);
            values.compress(mask).store_slice(&mut columns[field][found..][..width]);
        }
        found += part.count_ones() as usize;
    }
    found
}
