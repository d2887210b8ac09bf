//! The per-agent state of a crowd's tree, with its blackboards, stored as columns in blocks of 64 agents.

use std::hash::{Hash, Hasher};

use bytemuck::{Pod, Zeroable, cast_mut, cast_slice, cast_slice_mut};

use super::facts::WorkingMemory;
use super::{FactList, Tree};
use crate::math::set_bits;
use crate::spatial::RowSwap;

/// Agents per block: one per bit of a mask.
pub const BLOCK: usize = 64;

/// One blackboard number of each agent in a block.
pub type Column = [f32; BLOCK];

/// A stored column, aligned so that no SIMD vector of it straddles two cache lines.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct AlignedColumn(pub Column);

/// The tree state and blackboards of one block of agents.
pub struct TreeStateBlock<'a> {
    pub(super) masks: &'a mut [u64],
    pub(super) counters: &'a mut [[u32; BLOCK]],
    /// The blackboard: one column per number.
    pub columns: &'a mut [Column],
}

/// A fixed number of items for each block.
#[derive(Clone, Debug)]
struct PerBlock<T> {
    /// The items of a new block. It is never empty, so that the items can be split into blocks.
    initial: Vec<T>,
    items: Vec<T>,
}

impl<T: Copy> PerBlock<T> {
    fn new(initial: Vec<T>) -> Self {
        Self { initial, items: Vec::new() }
    }

    fn resize(&mut self, blocks: usize) {
        self.items.truncate(blocks * self.initial.len());
        while self.items.len() < blocks * self.initial.len() {
            self.items.extend_from_slice(&self.initial);
        }
    }

    /// The offset of item `index` of the block that holds `row`.
    #[inline]
    fn offset(&self, row: usize, index: usize) -> usize {
        row / BLOCK * self.initial.len() + index
    }

    fn block_mut(&mut self, row: usize) -> &mut [T] {
        let first = self.offset(row, 0);
        &mut self.items[first..][..self.initial.len()]
    }

    fn chunks(&mut self, blocks: usize) -> impl Iterator<Item = std::slice::ChunksMut<'_, T>> {
        let width = self.initial.len();
        self.items.chunks_mut(blocks * width).map(move |run| run.chunks_mut(width))
    }
}

impl<T: Pod> PerBlock<T> {
    /// Moves a row and resets the one that it came from. Each item must have one word per row of a block.
    fn move_row(&mut self, from: usize, to: usize) {
        fn word<T: Pod>(item: &mut T, row: usize) -> &mut u32 {
            &mut cast_mut::<_, [u32; BLOCK]>(item)[row % BLOCK]
        }
        for index in 0..self.initial.len() {
            let [source, target] = [from, to].map(|row| self.offset(row, index));
            *word(&mut self.items[target], to) = *word(&mut self.items[source], from);
            *word(&mut self.items[source], from) = *word(&mut self.initial[index], 0);
        }
    }

    /// Each item must have one word per row of a block.
    fn swap_rows(&mut self, swaps: &[RowSwap]) {
        for swap in swaps {
            let [a, b] =
                swap.map(|row| self.offset(row as usize, 0) * BLOCK + row as usize % BLOCK);
            let words: &mut [u32] = cast_slice_mut(&mut self.items);
            (0..self.initial.len()).for_each(|item| words.swap(a + item * BLOCK, b + item * BLOCK));
        }
    }
}

/// The tree state and blackboard of each agent of a crowd, in the row order of its other components. Unused
/// lanes hold the initial state.
#[derive(Clone, Debug)]
pub struct TreeStates {
    masks: PerBlock<u64>,
    counters: PerBlock<[u32; BLOCK]>,
    columns: PerBlock<AlignedColumn>,
    rows: usize,
}

impl TreeStates {
    /// An empty set of rows for `tree`, whose blackboards will start as `initial`.
    pub fn new(tree: &Tree, initial: &[f32]) -> Self {
        let initial = if initial.is_empty() { &[0.0] } else { initial };
        Self {
            masks: PerBlock::new(vec![0; tree.mask_count()]),
            counters: PerBlock::new(vec![[0; BLOCK]; tree.counter_count()]),
            columns: PerBlock::new(
                initial.iter().map(|&value| AlignedColumn([value; BLOCK])).collect(),
            ),
            rows: 0,
        }
    }

    /// The bits of every counter and value.
    pub fn bits(&self) -> impl Iterator<Item = u32> {
        let values = cast_slice(&self.columns.items).iter().copied();
        self.counters.items.as_flattened().iter().copied().chain(values)
    }

    /// Appends `count` rows in the initial state.
    pub fn grow(&mut self, count: usize) {
        self.rows += count;
        let blocks = self.rows.div_ceil(BLOCK);
        self.masks.resize(blocks);
        self.counters.resize(blocks);
        self.columns.resize(blocks);
    }

    /// The memory that a row takes.
    pub fn row_bytes(&self) -> usize {
        let Self { masks, counters, columns, .. } = self;
        let [masks, counters, columns] = [
            size_of_val(&*masks.initial),
            size_of_val(&*counters.initial),
            size_of_val(&*columns.initial),
        ];
        (masks + counters + columns) / BLOCK
    }

    /// Removes a row and moves the last row into the gap.
    pub fn swap_remove(&mut self, row: usize) {
        self.rows -= 1;
        let last = self.rows;
        self.counters.move_row(last, row);
        self.columns.move_row(last, row);
        for index in 0..self.masks.initial.len() {
            let [from, to] = [last, row].map(|row| self.masks.offset(row, index));
            let masks = &mut self.masks.items;
            let bit = masks[from] >> (last % BLOCK) & 1;
            masks[to] = masks[to] & !(1 << (row % BLOCK)) | bit << (row % BLOCK);
            masks[from] &= !(1 << (last % BLOCK));
        }
        self.grow(0);
    }

    /// Has pairs of rows change places, one pair after another.
    pub fn swap_rows(&mut self, swaps: &[RowSwap]) {
        self.counters.swap_rows(swaps);
        self.columns.swap_rows(swaps);
        for swap in swaps {
            let [a, b] = swap.map(|row| self.masks.offset(row as usize, 0));
            let [lane_a, lane_b] = swap.map(|row| row as usize % BLOCK);
            let masks = &mut self.masks.items;
            for mask in 0..self.masks.initial.len() {
                let differs = (masks[a + mask] >> lane_a ^ masks[b + mask] >> lane_b) & 1;
                masks[a + mask] ^= differs << lane_a;
                masks[b + mask] ^= differs << lane_b;
            }
        }
    }

    /// One blackboard number of one agent.
    #[inline]
    pub fn value(&self, row: usize, slot: usize) -> f32 {
        self.columns.items[self.columns.offset(row, slot)].0[row % BLOCK]
    }

    /// As [`Self::value`], for writing.
    #[inline]
    pub fn value_mut(&mut self, row: usize, slot: usize) -> &mut f32 {
        &mut self.columns.block_mut(row)[slot].0[row % BLOCK]
    }

    /// Whether a node is running for one agent: it has started, and has neither ended nor been halted.
    pub fn is_running(&self, row: usize, node: usize) -> bool {
        // The first mask holds the dormant agents.
        self.masks.items[self.masks.offset(row, 1 + node)] >> (row % BLOCK) & 1 == 1
    }

    /// The working memory of one agent.
    pub fn fact_list(&self, tree: &Tree, row: usize) -> FactList {
        let words = &self.counters.items[self.counters.offset(row, 0)..]
            [tree.first_fact_counter()..tree.counter_count()];
        WorkingMemory { words, lane: row % BLOCK, capacity: tree.tables.fact_capacity }.list()
    }

    /// Fills the empty working memory of one agent. `None` if the list does not fit it or the tree.
    pub fn set_fact_list(&mut self, tree: &Tree, row: usize, list: &FactList) -> Option<()> {
        let words = &mut self.counters.block_mut(row)[tree.first_fact_counter()..];
        WorkingMemory { words, lane: row % BLOCK, capacity: tree.tables.fact_capacity }.fill(list)
    }

    /// The number of agents.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The rows that are in a mask, in order.
    pub fn members(&self, mask: usize) -> impl Iterator<Item = usize> {
        (0..self.rows).step_by(BLOCK).flat_map(move |first| {
            set_bits(self.masks.items[self.masks.offset(first, mask)]).map(move |lane| first + lane)
        })
    }

    /// Adds an agent to a mask.
    pub fn add_member(&mut self, mask: usize, row: usize) {
        self.masks.block_mut(row)[mask] |= 1 << (row % BLOCK);
    }

    /// One counter of one agent.
    #[inline]
    pub fn counter(&self, row: usize, counter: usize) -> u32 {
        self.counters.items[self.counters.offset(row, counter)][row % BLOCK]
    }

    /// The same counter, to change.
    #[inline]
    pub fn counter_mut(&mut self, row: usize, counter: usize) -> &mut u32 {
        &mut self.counters.block_mut(row)[counter][row % BLOCK]
    }

    /// All masks, counters and blackboard columns, as words.
    pub(super) fn words(&self) -> [&[u32]; 3] {
        let Self { masks, counters, columns, .. } = self;
        [cast_slice(&masks.items), counters.items.as_flattened(), cast_slice(&columns.items)]
    }

    /// The same words, to change.
    pub(super) fn words_mut(&mut self) -> [&mut [u32]; 3] {
        let Self { masks, counters, columns, .. } = self;
        [
            cast_slice_mut(&mut masks.items),
            counters.items.as_flattened_mut(),
            cast_slice_mut(&mut columns.items),
        ]
    }

    /// Wakes an agent if it is dormant, so that it is ticked again.
    #[inline]
    pub fn wake(&mut self, row: usize) {
        self.block(row).wake(1 << (row % BLOCK));
    }

    /// The block that holds `row`.
    #[inline]
    pub fn block(&mut self, row: usize) -> TreeStateBlock<'_> {
        let Self { masks, counters, columns, .. } = self;
        TreeStateBlock {
            masks: masks.block_mut(row),
            counters: counters.block_mut(row),
            columns: cast_slice_mut(columns.block_mut(row)),
        }
    }

    /// The states in chunks of `blocks` blocks. Each chunk yields its blocks in order.
    pub fn chunks(
        &mut self,
        blocks: usize,
    ) -> impl Iterator<Item = impl Iterator<Item = TreeStateBlock<'_>> + Send> {
        let runs = self.masks.chunks(blocks).zip(self.counters.chunks(blocks));
        runs.zip(self.columns.chunks(blocks)).map(|((masks, counters), columns)| {
            let blocks = masks.zip(counters).zip(columns);
            blocks.map(|((masks, counters), columns)| TreeStateBlock {
                masks,
                counters,
                columns: cast_slice_mut(columns),
            })
        })
    }
}

impl TreeStateBlock<'_> {
    /// Whether fewer than half of the block's lanes are dormant.
    #[inline]
    pub fn is_mostly_awake(&self) -> bool {
        self.masks[0].count_ones() < BLOCK as u32 / 2
    }

    /// Wakes the `agents` that are dormant, so that they are ticked again.
    #[inline]
    pub fn wake(&mut self, agents: u64) {
        self.masks[0] &= !agents;
    }
}

impl Hash for TreeStates {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(cast_slice(&self.masks.items));
        hasher.write(cast_slice(self.counters.items.as_flattened()));
        hasher.write(cast_slice(&self.columns.items));
    }
}
