//! The SIMD fast path for agents that are simply on their way, as most are: sixteen at a time.
//!
//! Each method returns the mask of rows that it could not handle, which includes those after the last whole
//! group of sixteen. The caller takes those rows through the general path, which gives the same results more
//! slowly.

use fearless_simd::prelude::*;
use glam::Vec2;

use super::{ArriveBatch, AvoidanceRecord, NudgeRank};
use crate::math::lanes::{Floats, Mask, Vectors, Words, dispatch, transpose};
use crate::math::{InstructionSet, LANES};

/// The columns of up to 64 rows of a crowd.
#[derive(Clone, Copy)]
pub struct FastPathRows<'a> {
    /// The instruction set to compute with.
    pub set: InstructionSet,
    /// Metres.
    pub positions: &'a [Vec2],
    /// Metres per second.
    pub velocities: &'a [Vec2],
    /// Each agent's radius and top speed.
    pub bodies: &'a [[f32; 2]],
    /// Each order's target x and y, speed factor and progress, and a word that is not read.
    pub orders: &'a [[f32; 5]],
    /// Each agent's last neighbour search radius.
    pub search_radii: &'a [f32],
}

/// The avoidance parameters that all agents of a crowd share.
#[derive(Clone, Copy)]
pub struct CrowdParameters {
    /// The priority that goes into a [`NudgeRank`].
    pub priority: u8,
    /// Whether the crowd has an [`AvoidanceConfig`](super::AvoidanceConfig).
    pub has_config: bool,
    /// The factor by which an agent may exceed its top speed.
    pub speed_factor: f32,
    /// The progress below which an agent nudges.
    pub nudge_below: f32,
}

impl FastPathRows<'_> {
    /// Fills `batches` so that each agent heads for its entry of `targets`, or without those for its order's
    /// target. Returns the rows that cannot move.
    pub fn set_targets(&self, targets: Option<&[Vec2]>, batches: &mut [ArriveBatch]) -> u64 {
        dispatch!(self.set, simd => {
            self.unhandled_rows(
                #[inline(always)]
                |first| {
                    let (aim, pace, progress) = self.orders(simd, first);
                    let target = match targets {
                        Some(targets) => Vectors::load_interleaved(simd, &targets[first..]),
                        None => aim,
                    };
                    let offset = target - Vectors::load_interleaved(simd, &self.positions[first..]);
                    let velocity = Vectors::load_interleaved(simd, &self.velocities[first..]);
                    let max_speed = Vectors::load_interleaved(simd, &self.bodies[first..]).y;
                    batches[first / LANES].set_all([offset, velocity], max_speed * pace, progress);
                    max_speed.simd_eq(0.0)
                },
            )
        })
    }

    /// Writes the avoidance records from the preferred velocities in `batches`. Returns the rows that are held up.
    pub fn write_records(
        &self,
        batches: &[ArriveBatch],
        crowd: CrowdParameters,
        (ids, grid_indices): (&[u32], &[u16]),
        records: &mut [AvoidanceRecord],
    ) -> u64 {
        let CrowdParameters { priority, has_config, speed_factor, nudge_below } = crowd;
        dispatch!(self.set, simd => {
            self.unhandled_rows(
                #[inline(always)]
                |first| {
                    let (aim, _, progress) = self.orders(simd, first);
                    let offset = aim - Vectors::load_interleaved(simd, &self.positions[first..]);
                    let ids = Words::from_slice(simd, &ids[first..][..LANES]);
                    let Vectors { x, y } = batches[first / LANES].preferred(simd);
                    let max_speed =
                        Vectors::load_interleaved(simd, &self.bodies[first..]).y * speed_factor;
                    let reach = Floats::from_slice(simd, &self.search_radii[first..][..LANES]);
                    let (destination, ranks) = (
                        (&mut *records, &grid_indices[first..]),
                        NudgeRank::new_lanes(offset.dot(offset), ids, priority),
                    );
                    AvoidanceRecord::fill(
                        simd,
                        destination,
                        [x, y, max_speed, reach],
                        ranks,
                        (priority, has_config),
                    );
                    progress.simd_lt(nudge_below)
                },
            )
        })
    }

    /// After moving: returns the rows that are `within` this many metres of their order's target, or whose
    /// progress is below `blocked_below`.
    pub fn arrived_or_blocked(&self, within: f32, blocked_below: f32) -> u64 {
        dispatch!(self.set, simd => {
            self.unhandled_rows(
                #[inline(always)]
                |first| {
                    let (aim, _, progress) = self.orders(simd, first);
                    let offset = aim - Vectors::load_interleaved(simd, &self.positions[first..]);
                    offset.dot(offset).simd_le(within * within) | progress.simd_lt(blocked_below)
                },
            )
        })
    }

    /// Calls `work` with the first row of each whole group of sixteen, and collects the rows that it returns
    /// and those that are left over.
    #[inline(always)]
    fn unhandled_rows<S: Simd>(&self, mut work: impl FnMut(usize) -> Mask<S>) -> u64 {
        let (whole, rest) = (self.orders.len() / LANES * LANES, self.orders.len() % LANES);
        let mut unhandled = ((1_u64 << rest) - 1).unbounded_shl(whole as u32);
        for first in (0..whole).step_by(LANES) {
            unhandled |= work(first).to_bitmask() << first;
        }
        unhandled
    }

    #[inline(always)]
    fn orders<S: Simd>(&self, simd: S, first: usize) -> (Vectors<S>, Floats<S>, Floats<S>) {
        let orders = &self.orders[first..][..LANES];
        let numbers = std::array::from_fn(|lane| {
            let [numbers @ .., _] = &orders[lane];
            numbers
        });
        let [x, y, pace, progress] = transpose(simd, numbers);
        (Vectors { x, y }, pace, progress)
    }
}
