//! The agents in a box, copied out of the grid into columns.

use bumpalo::Bump;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;

use super::{Cluster, NeighbourGrid};
use crate::math::lanes::{Floats, Vectors, permuted, prefetch, transpose};
use crate::math::{LANES, set_bits};

/// The fields of a [`Cluster`] that are copied, in its order.
const X: usize = 0;
const Y: usize = 1;
const VELOCITY_X: usize = 2;
const VELOCITY_Y: usize = 3;
const SIGNED_RADIUS: usize = 4;
const ID: usize = 5;
const PLACE: usize = 6;
const FIELDS: usize = 7;

/// One agent that was found.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub(crate) position: Vec2,
    pub(crate) radius: f32,
    pub(crate) gives_way: bool,
    pub(crate) id: u32,
    pub(crate) place: usize,
}

/// The agents of one cluster, lane by lane, and then others around them.
pub(crate) struct Candidates<'a> {
    arena: &'a Bump,
    /// One run of `capacity` for each field.
    columns: &'a mut [f32],
    /// A power of two.
    capacity: usize,
    /// Position and velocity again, as one record per agent, where they cannot be permuted.
    motions: &'a mut [[f32; 4]],
    pub(crate) found: usize,
    /// Whether all have the radius of the first, and its sign too.
    pub(crate) one_size: bool,
    pub(crate) one_kind: bool,
}

impl<'a> Candidates<'a> {
    pub(crate) fn new(arena: &'a Bump) -> Self {
        Self {
            arena,
            columns: &mut [],
            capacity: 0,
            motions: &mut [],
            found: 0,
            one_size: true,
            one_kind: true,
        }
    }

    /// Lists the agents of cluster `index`, then all others that touch the box.
    #[simd]
    pub(crate) fn collect<S: Simd>(
        &mut self,
        simd: S,
        grid: &NeighbourGrid,
        index: usize,
        low: Vec2,
        high: Vec2,
    ) {
        let own = &grid.clusters()[index];
        let size = own.signed_radius[0];
        let mut other_sizes = own.sized_unlike(simd, size);
        let mut found = self.add(simd, 0, own, (1 << own.len()) - 1);
        let (low, high) = grid.with_slack(low, high);
        grid.visit_box(
            simd,
            low,
            high,
            u32::MAX,
            #[inline(always)]
            |other, cluster, used| {
                let lanes =
                    cluster.touching(simd, low, high) & if other == index { 0 } else { used };
                other_sizes |= cluster.sized_unlike(simd, size) & (lanes | lanes << LANES);
                found = self.add(simd, found, cluster, lanes);
                // The clusters that follow will want this one.
                if let Some(later) = grid.clusters().get(other + 3).filter(|_| other > index + 4) {
                    let fields: &[[f32; LANES]; 8] = bytemuck::cast_ref(later);
                    for field in fields {
                        prefetch(field);
                    }
                }
            },
        );
        (self.found, self.one_size, self.one_kind) =
            (found, other_sizes >> LANES == 0, other_sizes == 0);
        // Padding that is nobody's neighbour.
        self.columns[X * self.capacity + found..][..LANES].fill(1e18);

        if self.can_permute::<S>() {
            return;
        }
        let rounded = found.next_multiple_of(LANES);
        let column = |field: usize| &self.columns[field * self.capacity..][..rounded];
        let (x, y, along_x, along_y) =
            (column(X), column(Y), column(VELOCITY_X), column(VELOCITY_Y));
        for (at, motion) in self.motions[..rounded].iter_mut().enumerate() {
            *motion = [x[at], y[at], along_x[at], along_y[at]];
        }
    }

    /// Appends some `lanes` of a cluster after `found` others, and returns the new count.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, mut found: usize, cluster: &Cluster, lanes: u64) -> usize {
        if self.capacity < found + 2 * LANES {
            self.grow();
        }
        let fields: &[[f32; LANES]; 8] = bytemuck::cast_ref(cluster);
        let (width, capacity, columns) = (S::f32s::LEN, self.capacity, &mut *self.columns);
        if width == 4 {
            // SSE2 cannot compress.
            for lane in set_bits(lanes) {
                for field in 0..FIELDS {
                    columns[field * capacity + found] = fields[field][lane % LANES];
                }
                found += 1;
            }
            return found;
        }
        for first in (0..LANES).step_by(width) {
            let part = lanes >> first & ((1 << width) - 1);
            let mask = S::mask32s::from_bitmask(simd, part);
            for field in 0..FIELDS {
                let values = S::f32s::from_slice(simd, &fields[field][first..][..width]);
                values
                    .compress(mask)
                    .store_slice(&mut columns[field * capacity + found..][..width]);
            }
            found += part.count_ones() as usize;
        }
        found
    }

    #[cold]
    fn grow(&mut self) {
        let capacity = (2 * self.capacity).max(128);
        let columns = self.arena.alloc_slice_fill_copy(FIELDS * capacity, 0.0);
        for (field, column) in columns.chunks_mut(capacity).enumerate() {
            column[..self.capacity].copy_from_slice(self.column(field));
        }
        self.motions = self.arena.alloc_slice_fill_copy(capacity, [0.0; 4]);
        (self.columns, self.capacity) = (columns, capacity);
    }

    #[inline(always)]
    fn column(&self, field: usize) -> &[f32] {
        &self.columns[field * self.capacity..][..self.capacity]
    }

    /// The x, y and signed radius of each.
    #[inline(always)]
    pub(crate) fn discs(&self) -> [&[f32]; 3] {
        [self.column(X), self.column(Y), self.column(SIGNED_RADIUS)]
    }

    #[inline(always)]
    fn can_permute<S: Simd>(&self) -> bool {
        cfg!(target_arch = "x86_64") && S::f32s::LEN == LANES && self.found <= 128
    }

    /// One field of the candidate at each lane's index.
    #[inline(always)]
    fn gather<S: Simd>(&self, simd: S, field: usize, indices: &[u32; LANES]) -> Floats<S> {
        let (column, last) = (self.column(field), self.capacity - 1);
        if self.can_permute::<S>()
            && let Some(values) = permuted(simd, column, indices, self.found <= 64)
        {
            return values;
        }
        // The length is a power of two, so the mask changes no index and spares the bounds checks.
        let column = &column[..=last];
        Floats::from_fn(simd, |lane| column[indices[lane] as usize & last])
    }

    /// The position, velocity and signed radius of the candidate at each lane's index.
    #[inline(always)]
    pub(crate) fn bodies<S: Simd>(
        &self,
        simd: S,
        indices: &[u32; LANES],
    ) -> (Vectors<S>, Vectors<S>, Floats<S>) {
        let [x, y, along_x, along_y] = if self.can_permute::<S>() {
            [
                self.gather(simd, X, indices),
                self.gather(simd, Y, indices),
                self.gather(simd, VELOCITY_X, indices),
                self.gather(simd, VELOCITY_Y, indices),
            ]
        } else {
            let last = self.motions.len() - 1;
            let motions = &self.motions[..=last];
            transpose(simd, std::array::from_fn(|lane| &motions[indices[lane] as usize & last]))
        };
        let signed_radius = match self.one_kind {
            true => Floats::splat(simd, self.column(SIGNED_RADIUS)[0]),
            false => self.gather(simd, SIGNED_RADIUS, indices),
        };
        (Vectors { x, y }, Vectors { x: along_x, y: along_y }, signed_radius)
    }

    #[inline(always)]
    pub(crate) fn places(&self) -> &[u32] {
        bytemuck::cast_slice(self.column(PLACE))
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Candidate {
        let field = |field: usize| self.columns[field * self.capacity + index];
        Candidate {
            position: Vec2::new(field(X), field(Y)),
            radius: field(SIGNED_RADIUS).abs(),
            gives_way: field(SIGNED_RADIUS) > 0.0,
            id: field(ID).to_bits(),
            place: field(PLACE).to_bits() as usize,
        }
    }
}
