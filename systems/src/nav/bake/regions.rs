//! Dividing a tile's walkable spans into regions, each bounded by one ring that never touches
//! itself.

use glam::IVec2;
use rerecast::RegionId;

use super::TileError;
use super::heightfield::{Span, TileHeightfield};

/// The watershed merges regions of fewer cells into their neighbours.
const MERGE_REGION_AREA: u16 = 400;
/// Where each side of a cell starts, going counter-clockwise round it. It ends where the side
/// before it in this list starts.
const SIDE_STARTS: [IVec2; 4] = [IVec2::Y, IVec2::ONE, IVec2::X, IVec2::ZERO];
const EAST: usize = 2;
const SOUTH: usize = 3;
/// The label of a span that is in no region yet.
const UNASSIGNED: usize = 0;

/// What lies past the edge of a region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Neighbour {
    Wall,
    Region(usize),
    /// Walkable ground in the next tile on this side.
    Seam(usize),
}

/// One cell's length of a region's boundary: a side of a span.
#[derive(Clone, Copy)]
pub(super) struct BoundaryEdge {
    pub span: Span,
    pub side: usize,
    pub neighbour: Neighbour,
}

impl BoundaryEdge {
    pub fn start(&self) -> IVec2 {
        self.span.cell + SIDE_STARTS[self.side]
    }

    fn end(&self) -> IVec2 {
        self.span.cell + SIDE_STARTS[(self.side + 3) % 4]
    }
}

/// A piece of floor without holes that does not pass over itself. It may be empty.
#[derive(Clone, Default)]
pub(super) struct Region {
    pub cells: u32,
    /// The boundary, counter-clockwise.
    pub ring: Vec<BoundaryEdge>,
}

/// The id by which `rerecast` knows a region. Ids repeat, but only thousands of regions apart.
pub(super) fn region_id(region: usize) -> RegionId {
    RegionId::from((region % 0x7fff) as u16 + 1)
}

/// Finds the regions by watershed, and marks each span with its [`region_id`]. Spans of a region
/// without a simple boundary are partitioned again as monotone regions.
pub(super) fn build_regions(heightfield: &mut TileHeightfield) -> Result<Vec<Region>, TileError> {
    let spans: Vec<Span> = heightfield.spans().collect();
    if spans.is_empty() {
        return Ok(Vec::new());
    }
    heightfield.compact.build_distance_field();
    // Small islands stay for now: only the stitched mesh shows which are small.
    let built = heightfield.compact.build_regions(heightfield.border as u16, 0, MERGE_REGION_AREA);
    built.map_err(|_| TileError::TooComplex)?;
    let mut labels = vec![UNASSIGNED; heightfield.compact.spans.len()];
    for span in &spans {
        labels[span.index] = heightfield.compact.spans[span.index].region.bits().into();
    }

    let mut regions = trace_boundaries(heightfield, &spans, &labels);
    let is_simple = |label: usize| label != UNASSIGNED && !regions[label].ring.is_empty();
    let unassigned: Vec<Span> =
        spans.iter().copied().filter(|span| !is_simple(labels[span.index])).collect();
    if !unassigned.is_empty() {
        unassigned.iter().for_each(|span| labels[span.index] = UNASSIGNED);
        partition_monotone(heightfield, &unassigned, &mut labels, regions.len());
        regions = trace_boundaries(heightfield, &spans, &labels);
    }
    if regions.iter().any(|region| region.cells > 0 && region.ring.is_empty()) {
        return Err(TileError::TooComplex);
    }

    heightfield.compact.spans.iter_mut().for_each(|span| span.region = RegionId::NONE);
    for span in &spans {
        heightfield.compact.spans[span.index].region = region_id(labels[span.index]);
    }
    Ok(regions)
}

/// The region of each label. A region whose boundary is not one simple ring gets an empty ring.
fn trace_boundaries(
    heightfield: &TileHeightfield,
    spans: &[Span],
    labels: &[usize],
) -> Vec<Region> {
    let mut regions = vec![Region::default(); labels.iter().max().map_or(0, |last| last + 1)];
    for &span in spans {
        let label = labels[span.index];
        regions[label].cells += 1;
        for side in 0..4 {
            let neighbour = match heightfield
                .adjacent(span, side)
                .filter(|&next| heightfield.is_walkable(next))
            {
                None => Neighbour::Wall,
                Some(next) if heightfield.is_in_border(next) => Neighbour::Seam(side),
                Some(next) => Neighbour::Region(labels[next.index]),
            };
            if neighbour != Neighbour::Region(label) {
                regions[label].ring.push(BoundaryEdge { span, side, neighbour });
            }
        }
    }
    for region in &mut regions {
        region.ring = into_ring(std::mem::take(&mut region.ring)).unwrap_or_default();
    }
    regions
}

fn into_ring(mut edges: Vec<BoundaryEdge>) -> Option<Vec<BoundaryEdge>> {
    let key = |edge: &BoundaryEdge| edge.start().to_array();
    edges.sort_unstable_by_key(key);
    if edges.windows(2).any(|pair| pair[0].start() == pair[1].start()) {
        return None;
    }
    let (mut ring, mut at) = (Vec::with_capacity(edges.len()), 0);
    while ring.len() < edges.len() {
        ring.push(edges[at]);
        at = edges.binary_search_by_key(&edges[at].end().to_array(), key).ok()?;
        if (at == 0) != (ring.len() == edges.len()) {
            return None;
        }
    }
    Some(ring)
}

/// Labels the `unassigned` spans, from `first_label` on, as monotone regions: regions with one run
/// of cells in each row. Such a region cannot have a hole or wind over itself.
fn partition_monotone(
    heightfield: &TileHeightfield,
    unassigned: &[Span],
    labels: &mut [usize],
    first_label: usize,
) {
    // The first and last cell of each new region's latest run.
    let mut latest: Vec<[IVec2; 2]> = Vec::new();
    for &first in unassigned {
        if labels[first.index] != UNASSIGNED {
            continue;
        }
        let is_unassigned = |&span: &Span| {
            heightfield.is_walkable(span)
                && !heightfield.is_in_border(span)
                && labels[span.index] == UNASSIGNED
        };
        let run: Vec<Span> = std::iter::successors(Some(first), |&span| {
            heightfield.adjacent(span, EAST).filter(is_unassigned)
        })
        .collect();
        let ends = [first.cell, run[run.len() - 1].cell];
        let below = |&span: &Span| {
            labels[heightfield.adjacent(span, SOUTH)?.index].checked_sub(first_label)
        };
        // A step too high between the two runs would be a slit in the region.
        let can_continue = |&region: &usize| {
            let [left, right] = latest[region];
            let mut above = run.iter().filter(|span| (left.x..=right.x).contains(&span.cell.x));
            left.y + 1 == first.cell.y && above.all(|span| below(span) == Some(region))
        };
        let region = run.iter().filter_map(below).find(can_continue).unwrap_or(latest.len());
        latest.resize(latest.len().max(region + 1), ends);
        latest[region] = ends;
        run.iter().for_each(|span| labels[span.index] = first_label + region);
    }
}
