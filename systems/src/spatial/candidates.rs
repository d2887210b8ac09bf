//! The agents in a box, copied out of the grid into columns.

use bumpalo::Bump;
use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;

use super::{Cluster, NeighbourGrid};
use crate::math::lanes::{
    Floats, Vectors, Words, lane_numbers, packed, packed_numbers, permuted, permutes_well,
    prefetch, to_records, transpose,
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
    /// The clusters that they come from.
    sources: Stack<'a, u32>,
    /// All columns have one length, a power of two. Position, then velocity.
    motion: [&'a mut [f32]; 4],
    /// Each one's lane, counted through all clusters. What is seldom needed is looked up by it.
    origins: &'a mut [u32],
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
            motion: Default::default(),
            origins: &mut [],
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
        if self.origins.len() < (self.sources.len() + 1) * LANES {
            self.grow();
        }
        self.signed_radius = self.grid.clusters()[index].signed_radius[0];
        match self.grid.is_of_one_kind() {
            true => self.copy_sources::<S, true>(simd, low, high),
            false => self.copy_sources::<S, false>(simd, low, high),
        }
        // Padding that is nobody's neighbour.
        self.motion[0][self.found..][..LANES].fill(1e18);
        if !self.can_permute::<S>() {
            let count = self.found.div_ceil(LANES);
            let [x, y, along_x, along_y] = &self.motion;
            let (x, y) = (&x.as_chunks().0[..count], &y.as_chunks().0[..count]);
            let along = (&along_x.as_chunks().0[..count], &along_y.as_chunks().0[..count]);
            let load = |field| Floats::load_array_ref(simd, field);
            for (at, records) in
                self.records.as_chunks_mut::<LANES>().0[..count].iter_mut().enumerate()
            {
                let fields = [load(&x[at]), load(&y[at]), load(&along.0[at]), load(&along.1[at])];
                let made = to_records(simd, fields);
                *records = std::array::from_fn(|lane| made[lane % 4][lane / 4]);
            }
        }
    }

    /// Copies those of the sources' agents whose discs' bounding boxes touch the box.
    #[inline(always)]
    fn copy_sources<S: Simd, const ONE_KIND: bool>(&mut self, simd: S, low: Vec2, high: Vec2) {
        let (clusters, capacity, width) = (self.grid.clusters(), self.origins.len(), S::f32s::LEN);
        let (usual, mut found) = (S::f32s::splat(simd, self.signed_radius), 0);
        let (mut other_kinds, mut other_sizes) = (0, 0);
        let [x, y, along_x, along_y] = &mut self.motion;
        let (x, y, radii) =
            (&mut x[..capacity], &mut y[..capacity], &mut self.signed_radii[..capacity]);
        let mut columns = [x, y, &mut along_x[..capacity], &mut along_y[..capacity], radii];
        let slack = if ONE_KIND { self.signed_radius.abs() } else { 0.0 };
        let (low, high) = (low - slack, high + slack);
        for &source in &*self.sources {
            let Cluster { x, y, velocity_x, velocity_y, signed_radius, team_bit, .. } =
                &clusters[source as usize];
            for first in (0..LANES).step_by(width) {
                let load = |field: &[f32]| S::f32s::from_slice(simd, &field[first..][..width]);
                let radii = if ONE_KIND { usual } else { load(signed_radius) };
                let fields = [load(x), load(y), load(velocity_x), load(velocity_y), radii];
                let ([x, y, ..], radius) = (fields, radii.abs());
                let [left, right, bottom, top] = match ONE_KIND {
                    true => [x, x, y, y],
                    false => [x - radius, x + radius, y - radius, y + radius],
                };
                let lanes = (right.simd_ge(low.x) & left.simd_le(high.x))
                    & (top.simd_ge(low.y) & bottom.simd_le(high.y))
                    & S::u32s::from_slice(simd, &team_bit[first..][..width]).simd_ne(0);
                let (lanes, origin) = (lanes.to_bitmask(), source * LANES as u32 + first as u32);
                if !ONE_KIND {
                    other_kinds |= radii.simd_ne(usual).to_bitmask() & lanes;
                    other_sizes |= radius.simd_ne(usual.abs()).to_bitmask() & lanes;
                }
                let copied = if ONE_KIND { 4 } else { 5 };
                if width == 4 {
                    // SSE2 cannot pack lanes.
                    for lane in set_bits(lanes) {
                        (0..copied).for_each(|at| columns[at][found] = fields[at][lane % 4]);
                        self.origins[found] = origin + lane as u32;
                        found += 1;
                    }
                    continue;
                }
                let room = found..found + width;
                for at in 0..copied {
                    packed(simd, fields[at], lanes).store_slice(&mut columns[at][room.clone()]);
                }
                (packed_numbers(simd, lanes) + origin).store_slice(&mut self.origins[room]);
                found += lanes.count_ones() as usize;
            }
        }
        (self.found, self.one_kind, self.one_size) = (found, other_kinds == 0, other_sizes == 0);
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

    #[cold]
    fn grow(&mut self) {
        let capacity =
            ((self.sources.len() + 1) * LANES).next_power_of_two().max(2 * MOST_PERMUTED);
        let arena = self.arena;
        let lines = |numbers| arena.alloc_slice_fill_copy(numbers / LANES, CacheLine::zeroed());
        let column = || -> &'a mut [f32] { bytemuck::cast_slice_mut(lines(capacity)) };
        (self.motion, self.signed_radii) = (std::array::from_fn(|_| column()), column());
        self.origins = bytemuck::cast_slice_mut(column());
        self.indices = arena.alloc_slice_fill_iter(0..capacity as u32);
        self.records = bytemuck::cast_slice_mut(lines(4 * capacity));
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
            return match self.found.div_ceil(PART) {
                ..=2 => permute!(2),
                3 => permute!(3),
                _ => permute!(4),
            };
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
    fn origin(&self, index: usize) -> (&Cluster, usize) {
        let origin = self.origins[index] as usize;
        (&self.grid.clusters()[origin / LANES], origin % LANES)
    }

    #[inline(always)]
    pub(crate) fn place(&self, index: usize) -> usize {
        let (cluster, lane) = self.origin(index);
        cluster.place[lane] as usize
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Candidate {
        let signed_radius =
            if self.one_kind { self.signed_radius } else { self.signed_radii[index] };
        Candidate {
            position: Vec2::new(self.motion[0][index], self.motion[1][index]),
            radius: signed_radius.abs(),
            gives_way: signed_radius > 0.0,
            place: self.place(index),
        }
    }

    pub(crate) fn id(&self, index: usize) -> u32 {
        let (cluster, lane) = self.origin(index);
        cluster.id[lane]
    }
}

#[inline(always)]
fn table(column: &[f32], parts: usize) -> &[[f32; PART]] {
    &column.as_chunks().0[..parts]
}
