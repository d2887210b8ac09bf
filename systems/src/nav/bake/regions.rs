//! Dividing a tile's walkable spans into regions, each bounded by one ring that never touches
//! itself.

use glam::IVec2;
use rerecast::RegionId;

use super::TileFault;
use super::voxels::{Spot, Voxels};

/// The watershed merges regions of fewer cells into their neighbours.
const SMALL_REGION: u16 = 400;
/// Where each side of a cell starts, going counter-clockwise round it. It ends where the side
/// before it in this list starts.
const SIDE_STARTS: [IVec2; 4] = [IVec2::Y, IVec2::ONE, IVec2::X, IVec2::ZERO];
const EAST: usize = 2;
const SOUTH: usize = 3;
/// The label of a span that is in no region yet.
const LOOSE: usize = 0;

/// What lies past the edge of a region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Beyond {
    Wall,
    Region(usize),
    /// Walkable ground in the next tile on this side.
    Seam(usize),
}

/// One cell's length of a region's boundary: a side of a span.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub spot: Spot,
    pub side: usize,
    pub beyond: Beyond,
}

impl Step {
    pub fn start(&self) -> IVec2 {
        self.spot.cell + SIDE_STARTS[self.side]
    }

    fn end(&self) -> IVec2 {
        self.spot.cell + SIDE_STARTS[(self.side + 3) % 4]
    }
}

/// A piece of floor without holes that does not pass over itself. It may be empty.
#[derive(Clone, Default)]
pub(super) struct Region {
    pub cells: u32,
    /// The boundary, counter-clockwise.
    pub ring: Vec<Step>,
}

/// The id by which `rerecast` knows a region. Ids repeat, but only thousands of regions apart.
pub(super) fn region_id(region: usize) -> RegionId {
    RegionId::from((region % 0x7fff) as u16 + 1)
}

/// Finds the regions by watershed, and marks each span with its [`region_id`]. Spans of a region
/// without a simple boundary are partitioned again as monotone regions.
pub(super) fn divide(voxels: &mut Voxels) -> Result<Vec<Region>, TileFault> {
    let spots: Vec<Spot> = voxels.spots().collect();
    if spots.is_empty() {
        return Ok(Vec::new());
    }
    voxels.field.build_distance_field();
    // Small islands stay for now: only the stitched mesh shows which are small.
    let built = voxels.field.build_regions(voxels.border as u16, 0, SMALL_REGION);
    built.map_err(|_| TileFault::TooIntricate)?;
    let mut labels = vec![LOOSE; voxels.field.spans.len()];
    for spot in &spots {
        labels[spot.index] = voxels.field.spans[spot.index].region.bits().into();
    }

    let mut regions = trace(voxels, &spots, &labels);
    let is_sound = |label: usize| label != LOOSE && !regions[label].ring.is_empty();
    let loose: Vec<Spot> =
        spots.iter().copied().filter(|spot| !is_sound(labels[spot.index])).collect();
    if !loose.is_empty() {
        loose.iter().for_each(|spot| labels[spot.index] = LOOSE);
        sweep(voxels, &loose, &mut labels, regions.len());
        regions = trace(voxels, &spots, &labels);
    }
    if regions.iter().any(|region| region.cells > 0 && region.ring.is_empty()) {
        return Err(TileFault::TooIntricate);
    }

    voxels.field.spans.iter_mut().for_each(|span| span.region = RegionId::NONE);
    for spot in &spots {
        voxels.field.spans[spot.index].region = region_id(labels[spot.index]);
    }
    Ok(regions)
}

/// The region of each label. A region whose boundary is not one simple ring gets an empty ring.
fn trace(voxels: &Voxels, spots: &[Spot], labels: &[usize]) -> Vec<Region> {
    let mut regions = vec![Region::default(); labels.iter().max().map_or(0, |last| last + 1)];
    for &spot in spots {
        let label = labels[spot.index];
        regions[label].cells += 1;
        for side in 0..4 {
            let beyond = match voxels.beside(spot, side).filter(|&next| voxels.is_walkable(next)) {
                None => Beyond::Wall,
                Some(next) if voxels.is_in_border(next) => Beyond::Seam(side),
                Some(next) => Beyond::Region(labels[next.index]),
            };
            if beyond != Beyond::Region(label) {
                regions[label].ring.push(Step { spot, side, beyond });
            }
        }
    }
    for region in &mut regions {
        region.ring = into_ring(std::mem::take(&mut region.ring)).unwrap_or_default();
    }
    regions
}

fn into_ring(mut steps: Vec<Step>) -> Option<Vec<Step>> {
    let key = |step: &Step| step.start().to_array();
    steps.sort_unstable_by_key(key);
    if steps.windows(2).any(|pair| pair[0].start() == pair[1].start()) {
        return None;
    }
    let (mut ring, mut at) = (Vec::with_capacity(steps.len()), 0);
    while ring.len() < steps.len() {
        ring.push(steps[at]);
        at = steps.binary_search_by_key(&steps[at].end().to_array(), key).ok()?;
        if (at == 0) != (ring.len() == steps.len()) {
            return None;
        }
    }
    Some(ring)
}

/// Labels the `unassigned` spans, from `first_label` on, as monotone regions: regions with one run
/// of cells in each row. Such a region cannot have a hole or wind over itself.
fn sweep(voxels: &Voxels, loose: &[Spot], labels: &mut [usize], first_label: usize) {
    // The first and last cell of each new region's latest run.
    let mut latest: Vec<[IVec2; 2]> = Vec::new();
    for &first in loose {
        if labels[first.index] != LOOSE {
            continue;
        }
        let is_loose = |&spot: &Spot| {
            voxels.is_walkable(spot) && !voxels.is_in_border(spot) && labels[spot.index] == LOOSE
        };
        let run: Vec<Spot> =
            std::iter::successors(Some(first), |&spot| voxels.beside(spot, EAST).filter(is_loose))
                .collect();
        let ends = [first.cell, run[run.len() - 1].cell];
        let below =
            |&spot: &Spot| labels[voxels.beside(spot, SOUTH)?.index].checked_sub(first_label);
        // A step too high between the two runs would be a slit in the region.
        let can_continue = |&region: &usize| {
            let [left, right] = latest[region];
            let mut above = run.iter().filter(|spot| (left.x..=right.x).contains(&spot.cell.x));
            left.y + 1 == first.cell.y && above.all(|spot| below(spot) == Some(region))
        };
        let region = run.iter().filter_map(below).find(can_continue).unwrap_or(latest.len());
        latest.resize(latest.len().max(region + 1), ends);
        latest[region] = ends;
        run.iter().for_each(|spot| labels[spot.index] = first_label + region);
    }
}
