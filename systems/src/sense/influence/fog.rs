//! Fog of war: the nodes that some viewers see now, and those that they have seen.
//!
//! Each page is a job, which goes through the viewers near it. A node that one of them sees costs the others nothing.

use std::ops::Range;

use glam::{IVec2, Vec2, Vec3};

use super::floors::Nodes;
use super::{Activity, InfluenceMap, Values};
use crate::math::{LANES, mask_where, set_bits};
use crate::sense::Sight;
use crate::spatial::{Rays, TILE_CELLS, TILE_SIDE, Walls};

/// The value of a node that is seen now.
pub const VISIBLE: f32 = 1.0;
/// The value of a node that was seen earlier.
pub const EXPLORED: f32 = 0.5;
/// Viewers in one cell whose eyes are within so many metres of each other take one line of sight to each node.
const SHARED_WITHIN: f32 = 1.0;

/// An agent that lifts fog.
#[derive(Clone, Copy, Debug)]
pub struct Viewer {
    /// Its id, which settles whose lines of sight are shared.
    pub id: u32,
    /// Where it stands.
    pub position: Vec3,
    /// The metres from there up to its eyes. It looks at the same height above each node.
    pub eye_height: f32,
    /// The cone's axis, of unit length.
    pub facing: Vec2,
    /// Its range and cone.
    pub sight: Sight,
}

/// What blocks sight.
pub trait LinesOfSight: Sync {
    /// A bit for each of the `rays` that is blocked.
    fn blocked(&self, rays: &Rays) -> u32;
    /// Whether it is sure that no line is blocked that stays within `reach` of `point`.
    fn is_open_round(&self, point: Vec2, reach: f32) -> bool;
    /// Whether it is sure that all lines to `point` are blocked.
    fn is_in_wall(&self, point: Vec2) -> bool;
}

/// A viewer, with what is worked out once for all pages.
#[derive(Clone, Copy)]
struct PlacedViewer {
    viewer: Viewer,
    /// The tile and the cell in it that are nearest to it.
    home: (u32, u32),
    /// The first and the last cell that it may see.
    span: [IVec2; 2],
}

/// Buffers that each update of fog reuses.
#[derive(Default)]
pub struct FogScratch {
    /// By home, and then by id.
    viewers: Vec<PlacedViewer>,
    /// In order: a page, and the first and the end of some viewers that may see it.
    visits: Vec<[u32; 3]>,
}

/// The job of updating one page of fog.
pub struct FogChunk<'a> {
    nodes: &'a Nodes,
    page: usize,
    viewers: &'a [PlacedViewer],
    visits: &'a [[u32; 3]],
    values: &'a mut Values,
    activity: &'a mut Activity,
}

/// A bit for each node of a page, row by row.
type NodeSet = [u32; TILE_SIDE];

impl InfluenceMap {
    /// The jobs that make [`VISIBLE`] what `viewers` see, and [`EXPLORED`] whatever else was visible.
    pub fn lift_fog<'a>(
        &'a mut self,
        viewers: impl Iterator<Item = Viewer>,
        walls: Option<&Walls>,
        scratch: &'a mut FogScratch,
    ) -> impl Iterator<Item = FogChunk<'a>> {
        scratch.plan(&self.nodes, viewers);
        self.activities.iter_mut().for_each(|own| own.is_wanted = own.holds_any);
        scratch.visits.iter().for_each(|&[page, ..]| self.want(page as usize, walls));
        self.drop_unwanted();
        let (nodes, FogScratch { viewers, visits }) = (&self.nodes, &*scratch);
        let (pages, values) = self.values.keys_and_items();
        let pages = pages.iter().zip(values).zip(&mut self.activities);
        pages.filter_map(move |((&page, values), activity)| {
            let visits = &visits[visits.partition_point(|visit| visit[0] < page)..];
            let visits = &visits[..visits.partition_point(|visit| visit[0] == page)];
            (activity.is_in_sight || !visits.is_empty()).then_some(FogChunk {
                nodes,
                page: page as usize,
                viewers,
                visits,
                values,
                activity,
            })
        })
    }
}

impl FogScratch {
    /// Sorts the viewers by tile, and lists the pages that those of each tile may see.
    fn plan(&mut self, nodes: &Nodes, viewers: impl Iterator<Item = Viewer>) {
        let tiling = &nodes.tiling;
        self.viewers.clear();
        self.viewers.extend(viewers.filter_map(|viewer| {
            let (at, range) = (viewer.position.truncate(), viewer.sight.range);
            let (low, high) = viewer.sight.cone_box(viewer.facing);
            // On a level a node's ground may lie a little outside its cell.
            let margin = if nodes.floors.is_some() { 0.25 * tiling.cell_size() } else { 0.0 };
            let span = tiling.span((at + low * range - margin, at + high * range + margin));
            let (tile, local) = tiling.split(tiling.span((at, at))[0].min(tiling.size() - 1));
            let home = (tile as u32, local as u32);
            span[0].cmple(span[1]).all().then_some(PlacedViewer { viewer, home, span })
        }));
        self.viewers.sort_unstable_by_key(|own| (own.home, own.viewer.id));
        self.visits.clear();
        let mut first = 0;
        for group in self.viewers.chunk_by(|a, b| a.home.0 == b.home.0) {
            let span = (group.iter())
                .fold(group[0].span, |all, own| [all[0].min(own.span[0]), all[1].max(own.span[1])]);
            let pages = tiling.tiles_in(span).flat_map(|tile| nodes.pages_of(tile));
            let end = first + group.len() as u32;
            self.visits.extend(pages.map(|page| [page as u32, first, end]));
            first = end;
        }
        self.visits.sort_unstable();
    }
}

impl Viewer {
    #[inline]
    fn eye(&self) -> Vec3 {
        self.position + Vec3::Z * self.eye_height
    }

    /// Whether the point at an `offset` from it is in its range and its cone, as for another agent there.
    #[inline(always)]
    fn faces(&self, offset: Vec3) -> bool {
        let level = offset.truncate();
        (offset.length_squared() <= self.sight.range * self.sight.range)
            & (level.dot(self.facing) >= level.length() * self.sight.cone_cosine)
    }
}

/// What is known of one page while its viewers are gone through.
struct Survey<'a, L> {
    nodes: &'a Nodes,
    lines: &'a L,
    page: usize,
    /// The first and the last cell.
    span: [IVec2; 2],
    /// The nodes' ground; empty unless the map is on a level.
    spots: &'a [Vec3],
    visible: NodeSet,
    /// The nodes that are visible, or that nobody can see.
    settled: NodeSet,
    /// The nodes to which some line was blocked.
    missed: NodeSet,
    /// The last viewer that took lines of its own, and the nodes that are hidden from it and those who share them.
    leader: Option<&'a PlacedViewer>,
    hidden: NodeSet,
}

impl FogChunk<'_> {
    /// Updates the page.
    pub fn run(self, lines: &impl LinesOfSight) {
        let Self { nodes, page, viewers, visits, values, activity } = self;
        let spots =
            nodes.floors.as_ref().map(|own| &own.spots()[page * TILE_CELLS..][..TILE_CELLS]);
        let mut survey = Survey {
            nodes,
            lines,
            page,
            span: nodes.tiling.tile_span(nodes.locate(page).0),
            spots: spots.unwrap_or_default(),
            visible: [0; _],
            settled: [0; _],
            missed: [0; _],
            leader: None,
            hidden: [0; _],
        };
        for (settled, spots) in survey.settled.iter_mut().zip(survey.spots.chunks(TILE_SIDE)) {
            *settled = mask_where(spots, |spot| spot.z.is_nan()) as u32;
        }
        for &[_, first, end] in visits {
            viewers[first as usize..end as usize].iter().for_each(|viewer| survey.look(viewer));
        }
        for (row, visible) in values.cells.chunks_exact_mut(TILE_SIDE).zip(survey.visible) {
            for (column, value) in row.iter_mut().enumerate() {
                *value = if visible >> column & 1 != 0 { VISIBLE } else { value.min(EXPLORED) };
            }
        }
        activity.is_in_sight = survey.visible != [0; TILE_SIDE];
        activity.holds_any |= activity.is_in_sight;
    }
}

impl<'a, L: LinesOfSight> Survey<'a, L> {
    /// Where an agent would stand in a node. Without floors, that is at the viewer's `height`.
    #[inline(always)]
    fn ground(&self, row: usize, column: usize, height: f32) -> Vec3 {
        self.spots.get(row * TILE_SIDE + column).copied().unwrap_or_else(|| {
            let cell = self.span[0] + IVec2::new(column as i32, row as i32);
            self.nodes.tiling.centre(cell).extend(height)
        })
    }

    fn reveal(&mut self, row: usize, columns: u32) {
        self.visible[row] |= columns;
        self.settled[row] |= columns;
    }

    /// Reveals what a viewer sees of the page.
    fn look(&mut self, placed: &'a PlacedViewer) {
        let (PlacedViewer { viewer, span, .. }, [corner, last]) = (placed, self.span);
        let [first, last] = [span[0].max(corner) - corner, span[1].min(last) - corner];
        if last.cmplt(first).any() {
            return;
        }
        if let Some(own) = self.nodes.node_at(viewer.position)
            && own / TILE_CELLS == self.page
        {
            self.reveal(own / TILE_SIDE % TILE_SIDE, 1 << (own % TILE_SIDE));
        }
        let columns = (u32::MAX << first.x) & (u32::MAX >> (TILE_SIDE as i32 - 1 - last.x));
        let (rows, mut faced, mut any) = (first.y as usize..last.y as usize + 1, [0; _], 0);
        for row in rows.clone() {
            faced[row] = self.faced(viewer, row, columns & !self.settled[row]);
            any |= faced[row];
        }
        if any == 0 {
            return;
        }
        if self.lines.is_open_round(viewer.position.truncate(), viewer.sight.range) {
            return rows.for_each(|row| self.reveal(row, faced[row]));
        }
        if !self.leader.is_some_and(|leader| self.shares_lines(leader, placed)) {
            (self.leader, self.hidden) = (Some(placed), [0; _]);
        }
        self.cast(viewer, rows, &faced);
    }

    /// Those of some `columns` in a row that a viewer faces.
    #[inline]
    fn faced(&self, viewer: &Viewer, row: usize, columns: u32) -> u32 {
        set_bits(columns.into()).fold(0, |faced, column| {
            let offset = self.ground(row, column, viewer.position.z) - viewer.position;
            faced | u32::from(viewer.faces(offset)) << column
        })
    }

    fn shares_lines(&self, leader: &PlacedViewer, other: &PlacedViewer) -> bool {
        let [from, to] = [leader, other].map(|own| own.viewer.eye());
        leader.home == other.home
            && leader.viewer.eye_height == other.viewer.eye_height
            && from.distance(to) <= SHARED_WITHIN
            && (from == to || self.lines.blocked(&Rays::new(from, [to])) == 0)
    }

    /// Tests the lines from a viewer to those of the `faced` nodes that are not known to be hidden.
    fn cast(&mut self, viewer: &Viewer, rows: Range<usize>, faced: &NodeSet) {
        let (mut packet, mut count) = ([(0, 0); LANES], 0);
        for row in rows {
            for column in set_bits((faced[row] & !self.hidden[row]).into()) {
                (packet[count], count) = ((row, column), count + 1);
                if count == LANES {
                    self.test(viewer, &packet[..std::mem::take(&mut count)]);
                }
            }
        }
        if count > 0 {
            self.test(viewer, &packet[..count]);
        }
    }

    /// Tests the lines to up to [`LANES`] nodes, each given by its row and column.
    fn test(&mut self, viewer: &Viewer, packet: &[(usize, usize)]) {
        let ends = packet.iter().map(|&(row, column)| {
            self.ground(row, column, viewer.position.z) + Vec3::Z * viewer.eye_height
        });
        let rays = Rays::new(viewer.eye(), ends);
        let blocked = self.lines.blocked(&rays);
        for (lane, (&(row, column), end)) in packet.iter().zip(rays.ends()).enumerate() {
            let bit = 1 << column;
            if blocked >> lane & 1 == 0 {
                self.reveal(row, bit);
                continue;
            }
            if self.missed[row] & bit == 0 && self.lines.is_in_wall(end.truncate()) {
                self.settled[row] |= bit;
            }
            self.missed[row] |= bit;
            self.hidden[row] |= bit;
        }
    }
}
