//! The stages of a tick. Each borrows columns, splits the work, calls the systems and merges.

mod avoid;
mod characters;
mod climb;
mod commands;
mod decide;
mod deliver;
mod displace;
mod groups;
mod helm;
mod index;
mod integrate;
mod march;
mod marks;
mod paths;
mod perceive;
mod potentials;
mod publish;
mod revise;
mod scripts;
mod senses;
mod settle;
mod sought;
mod stance;
mod steer;
mod systems;
mod zones;

pub(crate) use avoid::avoid;
use bumpalo::Bump;
pub(crate) use characters::{characters, contacts};
pub(crate) use commands::commands;
pub(crate) use decide::decide;
pub(crate) use deliver::deliver;
pub(crate) use groups::groups;
pub(crate) use index::index;
pub(crate) use integrate::integrate;
pub(crate) use marks::marks;
pub(crate) use perceive::perceive;
pub(crate) use potentials::potentials;
pub(crate) use publish::publish;
pub(crate) use revise::revise;
pub(crate) use scripts::{scripts, start_scripts};
pub(crate) use sought::index_sought;
pub(crate) use steer::steer;
pub(crate) use systems::{deferred_commands, systems};

use std::ops::Range;

use throng_systems::decide::BLOCK;
use throng_systems::math::InstructionSet;
use throng_systems::motion::{Exchange, Facing, Stance};
use throng_systems::sense::{Change, Recollection};
use throng_systems::spatial::{Bucket, Layers, NeighbourGrid, Storey};

use crate::AgentId;
use crate::learning::Nearby;
use crate::state::{CrowdState, Request, Rules, Zone};
use crate::store::{Columns, View};

/// Rows per chunk: a constant, so that the work is laid out by the scene and not by the threads.
/// A multiple of the tree's block, and small enough for a `u16` offset.
const CHUNK_ROWS: usize = 4096;

/// Slower than this, in m/s, an agent is being nudged and keeps facing the way it did.
const TURNING_SPEED: f32 = 0.05;

/// Something that a chunk found and that only the ordered merge may act on.
#[derive(Clone, Copy)]
enum Notice {
    WantsPath,
    Arrived,
    JoinedHeap,
    FellShort,
    Blocked,
    Displaced,
    Trapped,
    EnteredLink(u32),
    LeftLink(u32),
    In(Zone),
    Withdrawn,
}

/// What one chunk of rows keeps from stage to stage. Aligned against false sharing.
#[derive(Default)]
#[repr(align(128))]
struct ChunkScratch {
    /// Each row's place, counted from the chunk's first.
    offsets: Vec<u16>,
    /// Each with its row in the chunk.
    notices: Vec<(u16, Notice)>,
    /// What senses have to tell each observer.
    changes: Vec<(AgentId, Change, Recollection)>,
    outbox: Vec<Request>,
    max_radius: f32,
    /// The rows whose right of way is reviewed in this tick.
    contenders: Vec<u16>,
    has_claims: bool,
    /// By row, if the crowd steers by other agents.
    marks: Vec<Option<marks::Mark>>,
    /// By block, the rows that are far from all observers; empty without a level of detail.
    far: Vec<u64>,
}

impl ChunkScratch {
    /// The rows that are far in the block that begins at `row` of the chunk.
    #[inline]
    fn far_at(&self, row: usize) -> u64 {
        self.far.get(row / BLOCK).copied().unwrap_or(0)
    }
}

/// Buffers that are reused from tick to tick and carry nothing between them.
#[derive(Default)]
pub(crate) struct Scratch {
    chunks: Vec<ChunkScratch>,
    buckets: Vec<Bucket>,
    grid: NeighbourGrid,
    sought: sought::Sought,
    /// By place. Until the grid is sorted, they hold its records.
    exchanges: Vec<Exchange>,
    stances: Vec<Stance>,
    /// Empty unless the map has heights.
    storeys: Vec<Storey>,
    /// Each height and rate of climb; likewise.
    lifts: Vec<[f32; 2]>,
    /// Empty unless some crowd has layers of its own.
    layers: Vec<Layers>,
    /// Empty unless some crowd has a limit on turning.
    facings: Vec<Facing>,
    /// For lists that last one stage.
    arena: Bump,
}

impl Scratch {
    /// The crowd as [`index`] has left it.
    pub(crate) fn nearby(&self, set: InstructionSet) -> Nearby<'_> {
        Nearby { set, grid: &self.grid, lifts: &self.lifts }
    }

    fn fit_chunks(&mut self, crowds: &[CrowdState]) {
        let count = crowds.iter().map(|crowd| crowd.table.len().div_ceil(CHUNK_ROWS)).sum();
        self.chunks.resize_with(count, Default::default);
        self.buckets.resize_with(count, Default::default);
    }
}

/// Consecutive rows of one crowd.
struct Chunk<'a> {
    rules: &'a Rules,
    first_row: usize,
    /// The number of agents in the chunks before this one.
    first_place: usize,
    /// The places of the whole crowd.
    crowd_places: Range<u32>,
    columns: Columns<'a>,
}

impl Chunk<'_> {
    fn len(&self) -> usize {
        self.columns.ids.len()
    }
}

/// All agents, crowd after crowd.
fn chunks(crowds: &mut [CrowdState]) -> impl Iterator<Item = Chunk<'_>> {
    let mut places = 0;
    crowds.iter_mut().flat_map(move |CrowdState { rules, table, .. }| {
        let (rules, crowd_place) = (&*rules, places);
        places += table.len();
        let crowd_places = crowd_place as u32..places as u32;
        table.columns().chunks(CHUNK_ROWS).map(move |(first_row, columns)| Chunk {
            rules,
            first_row,
            first_place: crowd_place + first_row,
            crowd_places: crowd_places.clone(),
            columns,
        })
    })
}

/// Every crowd's rows, to read.
fn views<'a>(crowds: &'a [CrowdState], arena: &'a Bump) -> &'a [View<'a>] {
    arena.alloc_slice_fill_iter(crowds.iter().map(|crowd| crowd.table.view()))
}
