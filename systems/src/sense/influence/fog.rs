//! Fog of war: the nodes that some viewers see now, and those that they have seen.
//!
//! Each page is a job, which goes through the viewers near it.

use bumpalo::Bump;
use glam::{IVec2, Vec2, Vec3};

use super::floors::Nodes;
use super::fog_page::PageSight;
use super::{Activity, InfluenceMap, Values};
use crate::math::InstructionSet;
use crate::math::lanes::dispatch;
use crate::sense::Sight;
use crate::spatial::{Rays, TILE_SIDE, Walls};

/// The value of a node that is seen now.
pub const VISIBLE: f32 = 1.0;
/// The value of a node that was seen earlier.
pub const EXPLORED: f32 = 0.5;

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
    /// `Some` if lines are blocked by nothing but these walls, if by any, and at all heights.
    fn only_walls(&self) -> Option<Option<&Walls>>;
    /// Whether it is sure that all lines to `point` are blocked.
    fn is_in_wall(&self, point: Vec2) -> bool;
}

/// A viewer, with what is worked out once for all pages.
#[derive(Clone, Copy)]
pub(super) struct PlacedViewer {
    pub(super) viewer: Viewer,
    /// The tile and the cell in it that are nearest to it.
    pub(super) home: (u32, u32),
    /// The first and the last cell that it may see.
    pub(super) span: [IVec2; 2],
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

impl FogChunk<'_> {
    /// Updates the page.
    pub fn run(self, set: InstructionSet, lines: &dyn LinesOfSight, arena: &Bump) {
        let Self { nodes, page, viewers, visits, values, activity } = self;
        let sight = &mut PageSight::new(nodes, page, lines, arena);
        dispatch!(set, simd => {
            for &[_, first, end] in visits {
                sight.look_all(simd, &viewers[first as usize..end as usize]);
            }
            for (row, visible) in values.cells.chunks_exact_mut(TILE_SIDE).zip(sight.visible) {
                for (column, value) in row.iter_mut().enumerate() {
                    *value = if visible >> column & 1 != 0 { VISIBLE } else { crate::math::min(*value, EXPLORED) };
                }
            }
        });
        activity.is_in_sight = sight.visible != [0; TILE_SIDE];
        activity.holds_any |= activity.is_in_sight;
    }
}
