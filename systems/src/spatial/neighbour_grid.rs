//! Agents sorted into strips, roughly by x within a strip, and packed sixteen to a cluster.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use glam::Vec2;

use super::{SortBucket, StripLayout, StripSort};
use crate::math::lanes::{Floats, Words, dispatch};
use crate::math::{InstructionSet, LANES, max, min};

/// The data of an agent that the grid stores.
#[derive(Clone, Copy, Debug, Default)]
pub struct Body {
    /// Metres.
    pub position: Vec2,
    /// Metres per second.
    pub velocity: Vec2,
    /// Metres.
    pub radius: f32,
    /// Unique among all agents. Ties are broken by it.
    pub id: u32,
    /// `1 << team`.
    pub team_bit: u32,
}

/// Up to sixteen agents that are adjacent in a strip, one per lane. Unused lanes repeat the last agent.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Cluster {
    pub(crate) x: [f32; LANES],
    pub(crate) y: [f32; LANES],
    pub(crate) velocity_x: [f32; LANES],
    pub(crate) velocity_y: [f32; LANES],
    pub(crate) radius: [f32; LANES],
    pub(crate) id: [u32; LANES],
    /// See [`SortBucket::fill`].
    pub(crate) grid_index: [u32; LANES],
    /// Zero marks an unused lane.
    pub(crate) team_bit: [u32; LANES],
}

#[derive(Clone, Copy, Default)]
pub(super) struct Strip {
    pub(super) first_cluster: usize,
    pub(super) agents: usize,
    /// The extent of the agents' discs.
    pub(super) bottom: f32,
    pub(super) top: f32,
    pub(super) max_radius: f32,
    /// The least x of the strip's agents, and the mean number of clusters per metre from there.
    pub(super) left: f32,
    pub(super) clusters_per_metre: f32,
}

/// The spatial index of all agents. It is scratch.
///
/// To build it, plan the `layout`, fill a [`SortBucket`] for each chunk of rows, and run all of
/// [`Self::sorts`]. The order of agents in the grid depends on the layout, so no result may depend on that
/// order.
#[derive(Default)]
pub struct NeighbourGrid {
    /// The strips. Plan them before filling buckets.
    pub layout: StripLayout,
    /// The most metres that an agent has moved since it was assigned to its strip.
    pub drift: f32,
    strips: Vec<Strip>,
    pub(crate) clusters: Vec<Cluster>,
    /// The team bits of each cluster's agents, kept apart so that searching them stays in cache.
    teams: Vec<u32>,
    /// For each cluster, the least x in it or in a later cluster of its strip. Padded by `LANES` entries.
    lefts: Vec<f32>,
    /// For each cluster, the greatest x in it or in an earlier cluster of its strip. Padded likewise.
    rights: Vec<f32>,
    max_radius: f32,
    same_radius: bool,
}

impl NeighbourGrid {
    /// Allocates clusters for the agents in `buckets`, whose radii are at most `max_radius`. The grid is
    /// ready once all the returned sorts have run.
    pub fn sorts<'a>(
        &'a mut self,
        buckets: &[SortBucket],
        max_radius: f32,
    ) -> impl Iterator<Item = StripSort<'a>> + use<'a> {
        self.max_radius = max_radius;
        let (some, all) = (buckets.iter().map(|bucket| bucket.radius_bits))
            .fold((0, u32::MAX), |(some, all), own| (some | own[0], all & own[1]));
        self.same_radius = some == all;
        self.strips.clear();
        self.strips.resize(self.layout.strips(), Strip::default());
        for bucket in buckets {
            for (strip, count) in self.strips.iter_mut().zip(bucket.counts()) {
                strip.agents += count;
            }
        }
        let mut total = 0;
        for strip in &mut self.strips {
            strip.first_cluster = total;
            total += strip.agents.div_ceil(LANES);
        }
        if total > self.clusters.capacity() {
            // Padding makes the total vary a little between ticks. Doubling the capacity for that would waste memory.
            self.clusters = Vec::with_capacity(total + total / 16 + 4);
        }
        self.clusters.resize(total, Cluster::zeroed());
        self.teams.resize(total, 0);
        self.lefts.resize(total + LANES, 0.0);
        self.rights.resize(total + LANES, 0.0);

        let (mut clusters, mut teams) = (&mut self.clusters[..], &mut self.teams[..]);
        let (mut lefts, mut rights) = (&mut self.lefts[..], &mut self.rights[..]);
        self.strips.iter_mut().enumerate().filter_map(move |(index, strip)| {
            let count = strip.agents.div_ceil(LANES);
            let (clusters, teams) =
                (clusters.split_off_mut(..count)?, teams.split_off_mut(..count)?);
            let (lefts, rights) = (lefts.split_off_mut(..count)?, rights.split_off_mut(..count)?);
            (count > 0).then_some(StripSort { index, strip, clusters, teams, lefts, rights })
        })
    }

    /// All clusters, strip after strip.
    pub fn clusters(&self) -> &[Cluster] {
        &self.clusters
    }

    /// The radius of the widest agent.
    pub fn max_radius(&self) -> f32 {
        self.max_radius
    }

    /// Whether all agents have the same radius.
    pub(crate) fn has_same_radius(&self) -> bool {
        self.same_radius
    }

    /// The box widened by more than the rounding error of any distance measured in it.
    #[inline(always)]
    pub(crate) fn with_slack(&self, low: Vec2, high: Vec2) -> (Vec2, Vec2) {
        let slack = (low.abs().max(high.abs()).max_element() + self.max_radius) * 1e-6;
        (low - slack, high + slack)
    }

    /// Calls `visit` with the id of each agent of `teams` whose centre is at most `reach` from `centre`, in
    /// no fixed order.
    pub fn visit_disc(
        &self,
        set: InstructionSet,
        (centre, reach): (Vec2, f32),
        teams: u32,
        mut visit: impl FnMut(u32),
    ) {
        let (low, high) = self.with_slack(centre - reach, centre + reach);
        dispatch!(set, simd => self.visit_box(simd, low, high, teams, |_, cluster, used| {
            for lane in crate::math::set_bits(used) {
                let position = Vec2::new(cluster.x[lane], cluster.y[lane]);
                if cluster.team_bit[lane] & teams != 0 && position.distance(centre) <= reach {
                    visit(cluster.id[lane]);
                }
            }
        }));
    }

    /// Calls `visit` for each cluster that has an agent of `teams` and may hold a disc touching the box. It
    /// passes the cluster's index, the cluster, and the mask of its used lanes.
    #[inline(always)]
    pub(crate) fn visit_box<S: Simd>(
        &self,
        simd: S,
        low: Vec2,
        high: Vec2,
        teams: u32,
        mut visit: impl FnMut(usize, &Cluster, u64),
    ) {
        self.visit_cluster_ranges(
            simd,
            low,
            high,
            #[inline(always)]
            |run| {
                for at in run {
                    if self.teams[at] & teams != 0 {
                        visit(at, &self.clusters[at], self.clusters[at].used_lanes(simd));
                    }
                }
            },
        );
    }

    /// Calls `visit` for each strip with the range of its clusters that may hold a disc touching the box.
    #[inline(always)]
    pub(crate) fn visit_cluster_ranges<S: Simd>(
        &self,
        simd: S,
        low: Vec2,
        high: Vec2,
        mut visit: impl FnMut(Range<usize>),
    ) {
        let margin = self.max_radius + self.drift;
        for strip in
            &self.strips[self.layout.strip(low.y - margin)..=self.layout.strip(high.y + margin)]
        {
            if strip.agents > 0 && strip.top >= low.y && strip.bottom <= high.y {
                let run = self.cluster_range(
                    simd,
                    strip,
                    low.x - strip.max_radius,
                    high.x + strip.max_radius,
                );
                visit(strip.first_cluster + run.start..strip.first_cluster + run.end);
            }
        }
    }

    /// The clusters of `strip` that may hold an x from `left` to `right`.
    #[inline(always)]
    fn cluster_range<S: Simd>(
        &self,
        simd: S,
        strip: &Strip,
        left: f32,
        right: f32,
    ) -> Range<usize> {
        let (first, count) = (strip.first_cluster, strip.agents.div_ceil(LANES));
        // Interpolation search: in an even crowd, the range is near where a linear estimate puts it.
        let guess = min(max((left - strip.left) * strip.clusters_per_metre, 0.0), 1e9) as u32;
        let start = (guess as usize).saturating_sub(LANES / 2 - 2).min(count - 1);
        let rights = Floats::from_slice(simd, &self.rights[first + start..][..LANES]);
        let lefts = Floats::from_slice(simd, &self.lefts[first + start..][..LANES]);
        let before = rights.simd_lt(left).to_bitmask().trailing_ones() as usize;
        let reached = lefts.simd_le(right).to_bitmask().trailing_ones() as usize;
        if (reached < LANES || start + LANES >= count) && (before > 0 || start == 0) {
            return count.min(start + before)..count.min(start + reached.max(before));
        }
        let before = self.rights[first..][..count].partition_point(|&x| x < left);
        before..before.max(self.lefts[first..][..count].partition_point(|&x| x <= right))
    }
}

impl Cluster {
    /// The lanes whose discs' bounding boxes touch the box.
    #[inline(always)]
    pub(crate) fn touching<S: Simd>(&self, simd: S, low: Vec2, high: Vec2) -> u64 {
        let x = Floats::load_array_ref(simd, &self.x);
        let y = Floats::load_array_ref(simd, &self.y);
        let radius = Floats::load_array_ref(simd, &self.radius);
        let in_x = (x + radius).simd_ge(low.x) & (x - radius).simd_le(high.x);
        let in_y = (y + radius).simd_ge(low.y) & (y - radius).simd_le(high.y);
        (in_x & in_y).to_bitmask()
    }

    /// The lanes in use.
    #[inline(always)]
    pub(crate) fn used_lanes<S: Simd>(&self, simd: S) -> u64 {
        Words::load_array_ref(simd, &self.team_bit).simd_ne(0).to_bitmask()
    }

    /// The number of lanes in use.
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        if self.team_bit[LANES - 1] != 0 {
            return LANES;
        }
        self.team_bit.iter().take_while(|&&bit| bit != 0).count()
    }
}
