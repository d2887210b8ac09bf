//! Agents sorted into strips, by x within a strip, and packed sixteen to a cluster.
//!
//! The sort has two parallel steps that both stay in cache, whatever order the rows are in: each
//! chunk of rows groups itself by strip in a [`Bucket`], then each strip collects its part of
//! every bucket and sorts it.

use bumpalo::Bump;
use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use glam::Vec2;

use super::StripLayout;
use crate::math::lanes::Floats;
use crate::math::{LANES, max};

/// What others need to know of an agent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Body {
    /// Metres.
    pub position: Vec2,
    /// Metres per second.
    pub velocity: Vec2,
    /// Metres; negative for an agent that never gives way, which saves avoidance a look-up.
    pub signed_radius: f32,
    /// Unique; it breaks ties.
    pub id: u32,
    /// One bit, the number of the agent's team.
    pub team_bit: u32,
}

/// Up to sixteen agents that are neighbours in a strip. Spare lanes repeat the last agent.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
pub struct Cluster {
    pub(crate) x: [f32; LANES],
    pub(crate) y: [f32; LANES],
    pub(crate) signed_radius: [f32; LANES],
    /// Position and velocity again, as one record per agent for gathering.
    pub(crate) motion: [[f32; 4]; LANES],
    pub(crate) id: [u32; LANES],
    /// Zero in spare lanes, which is how they are told.
    pub(crate) team_bit: [u32; LANES],
    /// The agent's place; see [`Bucket::fill`].
    pub(crate) place: [u32; LANES],
}

/// One chunk of rows, grouped by strip.
#[derive(Default)]
pub struct Bucket {
    first_place: u32,
    bodies: Vec<Body>,
    /// Where each strip's bodies begin, and one entry for the end.
    starts: Vec<u32>,
}

impl Bucket {
    /// Groups the rows by strip and writes each row's offset in that order to `offsets`.
    ///
    /// `first_place` plus its offset is an agent's *place*. Arrays that carry data between rows
    /// and clusters are indexed by place, because both sides then find it close together.
    #[inline]
    pub fn fill(
        &mut self,
        layout: &StripLayout,
        first_place: u32,
        positions: &[Vec2],
        bodies: impl Iterator<Item = Body>,
        offsets: &mut [u16],
    ) {
        self.first_place = first_place;
        self.bodies.resize(positions.len(), Body::default());
        self.starts.clear();
        self.starts.resize(layout.strips() + 2, 0);
        let (starts, grouped) = (&mut self.starts[..], &mut self.bodies[..]);
        for (position, offset) in positions.iter().zip(&mut *offsets) {
            let strip = layout.strip(position.y);
            *offset = strip as u16;
            starts[strip + 2] += 1;
        }
        running_total(starts);
        for (body, offset) in bodies.zip(offsets) {
            let next = &mut starts[usize::from(*offset) + 1];
            *offset = *next as u16;
            grouped[*next as usize] = body;
            *next += 1;
        }
    }

    /// The place of the first body in `strip`, and the bodies.
    #[inline]
    fn part(&self, strip: usize) -> (u32, &[Body]) {
        let (start, end) = (self.starts[strip], self.starts[strip + 1]);
        (self.first_place + start, &self.bodies[start as usize..end as usize])
    }
}

#[inline]
fn running_total(counts: &mut [u32]) {
    let mut total = 0;
    for count in counts {
        total += *count;
        *count = total;
    }
}

#[derive(Clone, Copy, Default)]
struct Strip {
    first_cluster: usize,
    agents: usize,
    /// The extent of the agents' discs.
    bottom: f32,
    top: f32,
    max_radius: f32,
}

#[derive(Clone, Copy, Default)]
struct Label {
    first_x: f32,
    /// The team bits of all its agents.
    teams: u32,
}

/// The sorted crowd. It is scratch: every tick builds it anew.
#[derive(Default)]
pub struct NeighbourGrid {
    /// Plan this before filling buckets.
    pub layout: StripLayout,
    strips: Vec<Strip>,
    clusters: Vec<Cluster>,
    /// One per cluster, kept apart so that searching them stays in cache.
    labels: Vec<Label>,
    max_radius: f32,
}

/// The work of sorting one strip.
pub struct StripSort<'a> {
    index: usize,
    strip: &'a mut Strip,
    clusters: &'a mut [Cluster],
    labels: &'a mut [Label],
}

impl NeighbourGrid {
    /// Makes room for the agents in `buckets`, whose radii are at most `max_radius`. The grid is
    /// ready once all the returned sorts have run.
    pub fn sorts<'a>(
        &'a mut self,
        buckets: &[Bucket],
        max_radius: f32,
    ) -> impl Iterator<Item = StripSort<'a>> + use<'a> {
        self.max_radius = max_radius;
        self.strips.clear();
        self.strips.resize(self.layout.strips(), Strip::default());
        for bucket in buckets {
            for (strip, range) in self.strips.iter_mut().zip(bucket.starts.windows(2)) {
                strip.agents += (range[1] - range[0]) as usize;
            }
        }
        let mut total = 0;
        for strip in &mut self.strips {
            strip.first_cluster = total;
            total += strip.agents.div_ceil(LANES);
        }
        if total > self.clusters.capacity() {
            // Padding makes the total wander; doubling for that would waste most of the memory.
            self.clusters = Vec::with_capacity(total + total / 16 + 4);
        }
        self.clusters.resize(total, Cluster::zeroed());
        self.labels.resize(total, Label::default());

        let (mut clusters, mut labels) = (&mut self.clusters[..], &mut self.labels[..]);
        self.strips.iter_mut().enumerate().filter_map(move |(index, strip)| {
            let count = strip.agents.div_ceil(LANES);
            let (clusters, labels) =
                (clusters.split_off_mut(..count)?, labels.split_off_mut(..count)?);
            (count > 0).then_some(StripSort { index, strip, clusters, labels })
        })
    }

    /// All clusters, strip after strip.
    pub fn clusters(&self) -> &[Cluster] {
        &self.clusters
    }

    pub(crate) fn max_radius(&self) -> f32 {
        self.max_radius
    }

    /// The box widened by more than the rounding error of any distance measured in it.
    #[inline(always)]
    pub(crate) fn with_slack(&self, low: Vec2, high: Vec2) -> (Vec2, Vec2) {
        let slack = (low.abs().max(high.abs()).max_element() + self.max_radius) * 1e-6;
        (low - slack, high + slack)
    }

    /// Calls `visit` with the index of each cluster that has one of `teams` and may hold a disc
    /// touching the box, the cluster, and a mask of its lanes in use.
    #[inline(always)]
    pub(crate) fn visit_box(
        &self,
        low: Vec2,
        high: Vec2,
        teams: u32,
        mut visit: impl FnMut(usize, &Cluster, u64),
    ) {
        let first = self.layout.strip(low.y - self.max_radius);
        for strip in &self.strips[first..=self.layout.strip(high.y + self.max_radius)] {
            if strip.agents == 0 || strip.top < low.y || strip.bottom > high.y {
                continue;
            }
            let labels = &self.labels[strip.first_cluster..][..strip.agents.div_ceil(LANES)];
            let (left, right) = (low.x - strip.max_radius, high.x + strip.max_radius);
            let mut at = labels.partition_point(|label| label.first_x < left).saturating_sub(1);
            while at < labels.len() && labels[at].first_x <= right {
                if labels[at].teams & teams != 0 {
                    let used = (1 << (strip.agents - at * LANES).min(LANES)) - 1;
                    visit(strip.first_cluster + at, &self.clusters[strip.first_cluster + at], used);
                }
                at += 1;
            }
        }
    }
}

impl Cluster {
    /// The lanes whose discs' bounding boxes touch the box.
    #[inline(always)]
    pub(crate) fn touching<S: Simd>(&self, simd: S, low: Vec2, high: Vec2) -> u64 {
        let x = Floats::load_array_ref(simd, &self.x);
        let y = Floats::load_array_ref(simd, &self.y);
        let radius = Floats::load_array_ref(simd, &self.signed_radius).abs();
        let in_x = (x + radius).simd_ge(low.x) & (x - radius).simd_le(high.x);
        let in_y = (y + radius).simd_ge(low.y) & (y - radius).simd_le(high.y);
        (in_x & in_y).to_bitmask()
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

#[derive(Clone, Copy)]
struct Entry<'a> {
    x: f32,
    place: u32,
    body: &'a Body,
}

impl StripSort<'_> {
    /// Collects the strip from the buckets that sized it, sorts it and packs its clusters.
    pub fn run(self, buckets: &[Bucket], arena: &Bump) {
        let nobody = Body::default();
        let blank = Entry { x: 0.0, place: 0, body: &nobody };
        let entries = arena.alloc_slice_fill_copy(self.strip.agents, blank);
        let (mut low, mut high, mut max_radius) = (Vec2::MAX, Vec2::MIN, 0.0);
        let mut unfilled = entries.iter_mut();
        for bucket in buckets {
            let (first_place, bodies) = bucket.part(self.index);
            for ((body, place), entry) in bodies.iter().zip(first_place..).zip(&mut unfilled) {
                *entry = Entry { x: body.position.x, place, body };
                (low, high) = (low.min(body.position), high.max(body.position));
                max_radius = max(body.signed_radius.abs(), max_radius);
            }
        }
        self.strip.max_radius = max_radius;
        (self.strip.bottom, self.strip.top) = (low.y - max_radius, high.y + max_radius);

        sort_by_x(entries, low.x, high.x, arena);
        let clusters = self.clusters.iter_mut().zip(self.labels);
        for ((cluster, label), members) in clusters.zip(entries.chunks(LANES)) {
            for lane in 0..LANES {
                let Entry { place, body, .. } = members[lane.min(members.len() - 1)];
                let Body { position, velocity, signed_radius, id, team_bit } = *body;
                cluster.x[lane] = position.x;
                cluster.y[lane] = position.y;
                cluster.signed_radius[lane] = signed_radius;
                cluster.motion[lane] = [position.x, position.y, velocity.x, velocity.y];
                cluster.id[lane] = id;
                cluster.team_bit[lane] = team_bit;
                cluster.place[lane] = place;
            }
            cluster.team_bit[members.len()..].fill(0);
            *label = Label {
                first_x: members[0].x,
                teams: cluster.team_bit.iter().fold(0, |all, bit| all | bit),
            };
        }
    }
}

/// A radix sort on x in 65,536 steps from `left` to `right`, then a comparison sort of what that
/// leaves out of order, which is almost nothing.
fn sort_by_x(entries: &mut [Entry<'_>], left: f32, right: f32, arena: &Bump) {
    let by_x = |a: &Entry<'_>, b: &Entry<'_>| a.x.total_cmp(&b.x);
    if entries.len() <= 2 * LANES {
        return entries.sort_unstable_by(by_x);
    }
    let scale = 65_535.0 / (right - left).max(1e-6);
    let steps = arena.alloc_slice_fill_iter(entries.iter().map(|e| ((e.x - left) * scale) as u16));
    let (mut by_low, mut by_high) = ([0; 257], [0; 257]);
    for &step in &*steps {
        by_low[usize::from(step & 255) + 1] += 1;
        by_high[usize::from(step >> 8) + 1] += 1;
    }
    running_total(&mut by_low);
    running_total(&mut by_high);

    let half_sorted = arena.alloc_slice_fill_copy(entries.len(), (0, 0));
    for (&step, index) in steps.iter().zip(0_u32..) {
        let next = &mut by_low[usize::from(step & 255)];
        half_sorted[*next as usize] = (step, index);
        *next += 1;
    }
    let unsorted = arena.alloc_slice_copy(entries);
    for &(step, index) in &*half_sorted {
        let next = &mut by_high[usize::from(step >> 8)];
        (entries[*next as usize], steps[*next as usize]) = (unsorted[index as usize], step);
        *next += 1;
    }

    let mut at = 1;
    while at < entries.len() {
        if entries[at].x < entries[at - 1].x {
            let step = steps[at];
            let start = at - steps[..at].iter().rev().take_while(|&&s| s == step).count();
            at += steps[at..].iter().take_while(|&&s| s == step).count();
            entries[start..at].sort_unstable_by(by_x);
        } else {
            at += 1;
        }
    }
}
