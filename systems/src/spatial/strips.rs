//! Cutting the ground into horizontal strips that suit the crowd.
//!
//! The layout decides speed only: no query's answer depends on it.

use fearless_simd::{i32x16, prelude::*};
use glam::Vec2;

use crate::math::lanes::{Vectors, dispatch};
use crate::math::{InstructionSet, LANES};

/// The most bins, which keeps their table in cache however wide the world is.
const MAX_BINS: usize = 1 << 16;
/// Smaller strips would be mostly padding, so bins are merged until a strip holds this many agents.
const MIN_AGENTS_PER_STRIP: usize = 48;

/// Maps a y coordinate to its strip: a run of bins of equal height.
#[derive(Debug, Default)]
pub struct StripLayout {
    height: f32,
    bottom: f32,
    bins_per_metre: f32,
    strip_of_bin: Vec<u16>,
    strips: usize,
}

impl StripLayout {
    /// The most samples that [`Self::plan`] needs.
    pub const SAMPLES: usize = 2048;
    /// The height of a strip, as a multiple of the mean distance to an agent's furthest neighbour. This
    /// keeps clusters about square, which gives them the fewest candidates.
    pub const HEIGHT_FACTOR: f32 = 2.4;

    /// Lays out strips of at least `height` metres from the y of every `stride`-th agent.
    /// Agents beyond the sampled range fall into the first and last strips.
    pub fn plan(&mut self, sampled_y: &[f32], stride: usize, height: f32) {
        let bottom = sampled_y.iter().copied().reduce(f32::min).unwrap_or(0.0);
        let extent = sampled_y.iter().copied().fold(bottom, f32::max) - bottom;
        let bins = ((extent / height) as usize).clamp(1, MAX_BINS.min(sampled_y.len() * 64 + 1));
        (self.height, self.bottom) = (height, bottom);
        self.bins_per_metre = if bins > 1 { bins as f32 / extent } else { 0.0 };

        // The table first counts each bin's samples, and is then rewritten in place.
        self.strip_of_bin.clear();
        self.strip_of_bin.resize(bins, 0);
        for &y in sampled_y {
            let bin = self.bin(y);
            self.strip_of_bin[bin] = self.strip_of_bin[bin].saturating_add(1);
        }
        let (mut strip, mut agents) = (0, 0);
        for entry in &mut self.strip_of_bin {
            if agents >= MIN_AGENTS_PER_STRIP {
                (strip, agents) = (strip + 1, 0);
            }
            agents += usize::from(*entry) * stride;
            *entry = strip;
        }
        self.strips = usize::from(strip) + 1;
    }

    /// Makes this layout equal to `other`, in the memory that it has.
    pub fn copy_from(&mut self, other: &Self) {
        self.strip_of_bin.clone_from(&other.strip_of_bin);
        *self = Self { strip_of_bin: std::mem::take(&mut self.strip_of_bin), ..*other };
    }

    /// The strip height that was given to [`Self::plan`].
    pub fn height(&self) -> f32 {
        self.height
    }

    #[inline(always)]
    fn bin(&self, y: f32) -> usize {
        (((y - self.bottom) * self.bins_per_metre) as u32 as usize).min(self.strip_of_bin.len() - 1)
    }

    /// The strip that holds `y`. The result never decreases as `y` increases.
    #[inline(always)]
    pub(crate) fn strip(&self, y: f32) -> usize {
        usize::from(self.strip_of_bin[self.bin(y)])
    }

    /// Writes the strip of each of `positions` to `strips`, and adds the number in each strip to `counts`.
    pub(super) fn count(
        &self,
        set: InstructionSet,
        positions: &[Vec2],
        strips: &mut [u16],
        counts: &mut [u32],
    ) {
        let (groups, rest) = positions.as_chunks::<LANES>();
        let (whole, partial) = strips.as_chunks_mut::<LANES>();
        let last = (self.strip_of_bin.len() - 1) as f32;
        dispatch!(set, simd => for (group, bins) in groups.iter().zip(whole) {
            let y = Vectors::load_interleaved(simd, group).y;
            let bin = ((y - self.bottom) * self.bins_per_metre).max(0.0).min(last);
            *bins = bin.to_int::<i32x16<_>>().to_array().map(|bin| bin as u16);
        });
        rest.iter().zip(partial).for_each(|(position, bin)| *bin = self.bin(position.y) as u16);
        for strip in strips {
            *strip = self.strip_of_bin[usize::from(*strip)];
            counts[usize::from(*strip)] += 1;
        }
    }

    pub(crate) fn strips(&self) -> usize {
        self.strips
    }
}
