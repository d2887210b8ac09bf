//! Agents sorted into strips, roughly by x within a strip, and packed sixteen to a cluster.
//!
//! The sort has two parallel steps that both stay in cache, whatever order the rows are in: each
//! chunk of rows groups itself by strip in a [`Bucket`], then each strip collects its part of
//! every bucket and sorts it.

use bumpalo::Bump;
use bytemuck::{Pod, Zeroable};
use fearless_simd::{dispatch, prelude::*};
use glam::{Vec2, Vec4};

use super::StripLayout;
use crate::math::lanes::{Floats, Mask, transpose};
use crate::math::{InstructionSet, LANES, max, min, prefetch_all};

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
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Cluster {
    pub(crate) x: [f32; LANES],
    pub(crate) y: [f32; LANES],
    pub(crate) velocity_x: [f32; LANES],
    pub(crate) velocity_y: [f32; LANES],
    pub(crate) signed_radius: [f32; LANES],
    pub(crate) id: [u32; LANES],
    /// The agent's place; see [`Bucket::fill`].
    pub(crate) place: [u32; LANES],
    /// Zero in spare lanes, which is how they are told.
    pub(crate) team_bit: [u32; LANES],
}

/// One lane of a [`Cluster`], in the order of its fields.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
struct Record {
    motion: [f32; 4],
    rest: [f32; 4],
}

/// One chunk of rows, grouped by strip.
#[derive(Default)]
pub struct Bucket {
    bodies: Vec<Record>,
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
        self.bodies.resize(positions.len(), Record::default());
        self.starts.clear();
        self.starts.resize(layout.strips() + 2, 0);
        let (starts, grouped) = (&mut self.starts[..], &mut self.bodies[..]);
        for (position, offset) in positions.iter().zip(&mut *offsets) {
            let strip = layout.strip(position.y);
            *offset = strip as u16;
            starts[strip + 2] += 1;
        }
        running_total(starts);
        prefetch_all(grouped);
        for (body, offset) in bodies.zip(offsets) {
            let next = &mut starts[usize::from(*offset) + 1];
            *offset = *next as u16;
            let Body { position, velocity, signed_radius, id, team_bit } = body;
            grouped[*next as usize] = Record {
                motion: [position.x, position.y, velocity.x, velocity.y],
                rest: bytemuck::cast([signed_radius.to_bits(), id, first_place + *next, team_bit]),
            };
            *next += 1;
        }
    }

    #[inline]
    fn part(&self, strip: usize) -> &[Record] {
        &self.bodies[self.starts[strip] as usize..self.starts[strip + 1] as usize]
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
    /// The least x, and the mean number of clusters in each metre from there.
    left: f32,
    clusters_per_metre: f32,
}

#[derive(Clone, Copy, Default)]
struct Label {
    /// The least x in this cluster or a later one of its strip.
    left: f32,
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
    /// The greatest x in each cluster or an earlier one of its strip; then a vector of padding.
    rights: Vec<f32>,
    max_radius: f32,
}

/// The work of sorting one strip.
pub struct StripSort<'a> {
    index: usize,
    strip: &'a mut Strip,
    clusters: &'a mut [Cluster],
    labels: &'a mut [Label],
    rights: &'a mut [f32],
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
        self.rights.resize(total + LANES, 0.0);

        let (mut clusters, mut labels) = (&mut self.clusters[..], &mut self.labels[..]);
        let mut rights = &mut self.rights[..];
        self.strips.iter_mut().enumerate().filter_map(move |(index, strip)| {
            let count = strip.agents.div_ceil(LANES);
            let (clusters, labels) =
                (clusters.split_off_mut(..count)?, labels.split_off_mut(..count)?);
            let rights = rights.split_off_mut(..count)?;
            (count > 0).then_some(StripSort { index, strip, clusters, labels, rights })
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

    /// Shows `visit` the id of each agent of `teams` whose centre is at most `reach` from `centre`, in no
    /// fixed order.
    pub fn visit_disc(
        &self,
        set: InstructionSet,
        (centre, reach): (Vec2, f32),
        teams: u32,
        mut visit: impl FnMut(u32),
    ) {
        let (low, high) = self.with_slack(centre - reach, centre + reach);
        dispatch!(set.0, simd => self.visit_box(simd, low, high, teams, |_, cluster, used| {
            for lane in crate::math::set_bits(used) {
                let position = Vec2::new(cluster.x[lane], cluster.y[lane]);
                if cluster.team_bit[lane] & teams != 0 && position.distance(centre) <= reach {
                    visit(cluster.id[lane]);
                }
            }
        }));
    }

    /// Calls `visit` with the index of each cluster that has one of `teams` and may hold a disc
    /// touching the box, the cluster, and a mask of its lanes in use.
    #[inline(always)]
    pub(crate) fn visit_box<S: Simd>(
        &self,
        simd: S,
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
            let mut at = self.first_reaching(simd, strip, left);
            while at < labels.len() && labels[at].left <= right {
                if labels[at].teams & teams != 0 {
                    let used = (1 << (strip.agents - at * LANES).min(LANES)) - 1;
                    visit(strip.first_cluster + at, &self.clusters[strip.first_cluster + at], used);
                }
                at += 1;
            }
        }
    }

    /// The first cluster of `strip` that may hold an x of `left` or more.
    #[inline(always)]
    fn first_reaching<S: Simd>(&self, simd: S, strip: &Strip, left: f32) -> usize {
        let (rights, count) = (&self.rights[strip.first_cluster..], strip.agents.div_ceil(LANES));
        // In an even crowd it is near where a straight line puts it.
        let guess = ((left - strip.left) * strip.clusters_per_metre) as u32 as usize;
        let start = guess.saturating_sub(LANES / 2).min(count - 1);
        let window = Floats::from_slice(simd, &rights[start..][..LANES]);
        match window.simd_lt(left).to_bitmask().trailing_ones() as usize {
            short if short < LANES && (short > 0 || start == 0) => start + short,
            _ => rights[..count].partition_point(|&right| right < left),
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

    /// The lanes whose signed radius is not `size`, and 16 bits up those whose radius is not its.
    #[inline(always)]
    pub(crate) fn sized_unlike<S: Simd>(&self, simd: S, size: f32) -> u64 {
        let signed = Floats::load_array_ref(simd, &self.signed_radius);
        (!signed.simd_eq(size)).to_bitmask()
            | (!signed.abs().simd_eq(size.abs())).to_bitmask() << LANES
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

impl StripSort<'_> {
    /// Collects the strip from the buckets that sized it, sorts it and packs its clusters.
    pub fn run(self, set: InstructionSet, buckets: &[Bucket], arena: &Bump) {
        let nobody = Record::default();
        let bodies = arena.alloc_slice_fill_copy(self.strip.agents, &nobody);
        let (mut low, mut high, mut max_radius) = (Vec4::MAX, Vec4::MIN, 0);
        let mut unfilled = &mut *bodies;
        for part in buckets.iter().map(|bucket| bucket.part(self.index)) {
            for (entry, body) in
                unfilled.split_off_mut(..part.len()).unwrap_or_default().iter_mut().zip(part)
            {
                *entry = body;
                (low, high) = (low.min(body.motion.into()), high.max(body.motion.into()));
                // Positive floats order like their bits.
                max_radius = max_radius.max(body.rest[0].abs().to_bits());
            }
        }
        let max_radius = f32::from_bits(max_radius);
        *self.strip = Strip {
            bottom: low.y - max_radius,
            top: high.y + max_radius,
            max_radius,
            left: low.x,
            clusters_per_metre: self.clusters.len() as f32 / (high.x - low.x).max(1e-6),
            ..*self.strip
        };

        let sorted = roughly_by_x(bodies, low.x, high.x, 3, arena);
        let mut rightmost = f32::MIN;
        let clusters = self.clusters.iter_mut().zip(&mut *self.labels).zip(self.rights);
        dispatch!(set.0, simd => for (((cluster, label), right), members) in clusters.zip(sorted.chunks(LANES)) {
            let (x, teams) = cluster.pack(simd, members);
            rightmost = max(x.reduce_max(), rightmost);
            *right = rightmost;
            *label = Label {
                left: x.reduce_min(),
                teams,
            };
        });
        let mut leftmost = f32::MAX;
        for label in self.labels.iter_mut().rev() {
            leftmost = min(label.left, leftmost);
            label.left = leftmost;
        }
    }
}

impl Cluster {
    /// Takes in `members`, and returns their x and their teams.
    #[inline(always)]
    fn pack<S: Simd>(&mut self, simd: S, members: &[&Record]) -> (Floats<S>, u32) {
        let lanes: [&Record; LANES] = members
            .try_into()
            .unwrap_or_else(|_| std::array::from_fn(|lane| members[lane.min(members.len() - 1)]));
        let motion = transpose(simd, std::array::from_fn(|lane| &lanes[lane].motion));
        let mut rest = transpose(simd, std::array::from_fn(|lane| &lanes[lane].rest));
        rest[3] = Mask::from_bitmask(simd, (1 << members.len()) - 1)
            .select(rest[3], Floats::splat(simd, 0.0));
        let fields: &mut [[f32; LANES]; 8] = bytemuck::cast_mut(self);
        for field in 0..4 {
            motion[field].store_array(&mut fields[field]);
            rest[field].store_array(&mut fields[4 + field]);
        }
        (motion[0], lanes.iter().fold(0, |teams, body| teams | body.rest[3].to_bits()))
    }
}

/// A counting sort on x from `left` to `right`. A step that holds more than a cluster is sorted in
/// turn, down to `depth` levels. Only speed depends on the order being right.
fn roughly_by_x<'a>(
    bodies: &[&'a Record],
    left: f32,
    right: f32,
    depth: u32,
    arena: &'a Bump,
) -> &'a mut [&'a Record] {
    let last = bodies.len() / 2;
    let scale = last as f32 / (right - left).max(1e-6);
    let ends = arena.alloc_slice_fill_copy(last + 2, 0_u32);
    let steps = arena.alloc_slice_fill_iter(bodies.iter().map(|body| {
        // Adding 2²³ leaves the whole part in the low bits, at less cost than a cast.
        let step = (((body.motion[0] - left) * scale + 8_388_608.0).to_bits() & 0x7F_FFFF)
            .min(last as u32);
        ends[step as usize + 1] += 1;
        step
    }));
    let is_lumpy = depth > 0 && ends.iter().fold(0, |most, &count| count.max(most)) > LANES as u32;
    running_total(ends);
    let sorted = arena.alloc_slice_copy(bodies);
    for (&body, &step) in bodies.iter().zip(&*steps) {
        sorted[ends[step as usize] as usize] = body;
        ends[step as usize] += 1;
    }
    let mut start = 0;
    for &end in ends.iter().take(if is_lumpy { last + 1 } else { 0 }) {
        let lump = &mut sorted[std::mem::replace(&mut start, end as usize)..end as usize];
        if lump.len() > LANES {
            let x = || lump.iter().map(|body| body.motion[0]);
            let (left, right) = (x().fold(f32::MAX, min), x().fold(f32::MIN, max));
            lump.copy_from_slice(roughly_by_x(lump, left, right, depth - 1, arena));
        }
    }
    sorted
}
