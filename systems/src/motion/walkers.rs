//! Agents that are simply on their way, as most are, taken through a step sixteen at a time.
//!
//! Each method returns the rows that it could not deal with, which include those after the last
//! whole sixteen. The way that those take gives the others the same result, only more slowly.

use fearless_simd::prelude::*;
use glam::Vec2;

use super::{Exchange, Headings, Rank};
use crate::math::lanes::{Floats, Mask, Vectors, Words, dispatch, transpose};
use crate::math::{InstructionSet, LANES};

/// Up to 64 rows of a crowd.
#[derive(Clone, Copy)]
pub struct Walkers<'a> {
    /// To compute with.
    pub set: InstructionSet,
    /// Metres.
    pub positions: &'a [Vec2],
    /// Metres per second.
    pub velocities: &'a [Vec2],
    /// Each radius and top speed.
    pub physiques: &'a [[f32; 2]],
    /// The x and y of each aim, the pace, the progress, and a word that is not read.
    pub orders: &'a [[f32; 5]],
    /// How far away each one's neighbours were.
    pub reaches: &'a [f32],
}

/// What a crowd's agents have in common when they meet others.
#[derive(Clone, Copy)]
pub struct Bearing {
    /// As for a [`Rank`].
    pub priority: u8,
    /// Whether the crowd has a [`Manner`](super::Manner).
    pub has_manner: bool,
    /// How many times its own speed an agent may go at.
    pub haste: f32,
    /// The progress below which it jostles.
    pub held_up_below: f32,
}

impl Walkers<'_> {
    /// Heads each for its target, or without `targets` for its aim. Leaves those that cannot move.
    pub fn head(&self, targets: Option<&[Vec2]>, headings: &mut [Headings]) -> u64 {
        dispatch!(self.set, simd => self.left_by(#[inline(always)] |first| {
            let (aim, pace, progress) = self.orders(simd, first);
            let target = match targets {
                Some(targets) => Vectors::of_pairs(simd, &targets[first..]),
                None => aim,
            };
            let offset = target - Vectors::of_pairs(simd, &self.positions[first..]);
            let velocity = Vectors::of_pairs(simd, &self.velocities[first..]);
            let max_speed = Vectors::of_pairs(simd, &self.physiques[first..]).y;
            headings[first / LANES].set_all([offset, velocity], max_speed * pace, progress);
            max_speed.simd_eq(0.0)
        }))
    }

    /// Hands avoidance what steering has made of `headings`. Leaves those that are held up.
    pub fn hand_over(
        &self,
        headings: &[Headings],
        bearing: Bearing,
        (ids, places): (&[u32], &[u16]),
        exchanges: &mut [Exchange],
    ) -> u64 {
        let Bearing { priority, has_manner, haste, held_up_below } = bearing;
        dispatch!(self.set, simd => self.left_by(#[inline(always)] |first| {
            let (aim, _, progress) = self.orders(simd, first);
            let way = aim - Vectors::of_pairs(simd, &self.positions[first..]);
            let ids = Words::from_slice(simd, &ids[first..][..LANES]);
            let Vectors { x, y } = headings[first / LANES].preferred(simd);
            let max_speed = Vectors::of_pairs(simd, &self.physiques[first..]).y * haste;
            let reach = Floats::from_slice(simd, &self.reaches[first..][..LANES]);
            let (room, ranks) = ((&mut *exchanges, &places[first..]), Rank::of_lanes(way.dot(way), ids, priority));
            Exchange::fill(simd, room, [x, y, max_speed, reach], ranks, (priority, has_manner));
            progress.simd_lt(held_up_below)
        }))
    }

    /// After moving: leaves those that are `within` some metres of their aim, or whose progress is
    /// below `blocked_below`.
    pub fn look_back(&self, within: f32, blocked_below: f32) -> u64 {
        dispatch!(self.set, simd => self.left_by(#[inline(always)] |first| {
            let (aim, _, progress) = self.orders(simd, first);
            let way = aim - Vectors::of_pairs(simd, &self.positions[first..]);
            way.dot(way).simd_le(within * within) | progress.simd_lt(blocked_below)
        }))
    }

    /// Gives `work` the first row of each whole sixteen, and gathers the rows that it leaves.
    #[inline(always)]
    fn left_by<S: Simd>(&self, mut work: impl FnMut(usize) -> Mask<S>) -> u64 {
        let (whole, rest) = (self.orders.len() / LANES * LANES, self.orders.len() % LANES);
        let mut left = ((1_u64 << rest) - 1).unbounded_shl(whole as u32);
        for first in (0..whole).step_by(LANES) {
            left |= work(first).to_bitmask() << first;
        }
        left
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
