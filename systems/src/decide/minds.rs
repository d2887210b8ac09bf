//! The tree state and blackboards of a crowd, in columns of one block each.

use std::hash::{Hash, Hasher};

use bytemuck::{Pod, Zeroable, cast_mut, cast_slice, cast_slice_mut};
use serde::{Deserialize, Serialize};

use super::facts::Facts;
use super::{Fact, Tree};

/// Agents per block: one per bit of a mask.
pub const BLOCK: usize = 64;

/// One blackboard number of each agent in a block.
pub type Column = [f32; BLOCK];

/// A column in store, where no vector of it straddles two cache lines.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Aligned(pub Column);

/// The minds of one block.
pub struct MindBlock<'a> {
    pub(super) masks: &'a mut [u64],
    pub(super) counters: &'a mut [[u32; BLOCK]],
    /// One per blackboard number.
    pub columns: &'a mut [Column],
}

/// Items that come in equal numbers for each block.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "T: Pod")]
struct PerBlock<T> {
    /// What a new block holds; never empty, so that blocks can be told apart.
    #[serde(with = "words")]
    fresh: Vec<T>,
    #[serde(with = "words")]
    items: Vec<T>,
}

/// Items as the 32-bit words that they are made of, since serde takes no arrays of 64.
mod words {
    use bytemuck::Pod;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Pod, S: Serializer>(items: &[T], out: S) -> Result<S::Ok, S::Error> {
        bytemuck::cast_slice::<T, u32>(items).serialize(out)
    }

    pub fn deserialize<'de, T: Pod, D: Deserializer<'de>>(input: D) -> Result<Vec<T>, D::Error> {
        let words = Vec::<u32>::deserialize(input)?;
        Ok(bytemuck::cast_slice(&words)
            .chunks_exact(size_of::<T>())
            .map(bytemuck::pod_read_unaligned)
            .collect())
    }
}

impl<T: Copy> PerBlock<T> {
    fn new(fresh: Vec<T>) -> Self {
        Self { fresh, items: Vec::new() }
    }

    fn fit(&mut self, blocks: usize) {
        self.items.truncate(blocks * self.fresh.len());
        while self.items.len() < blocks * self.fresh.len() {
            self.items.extend_from_slice(&self.fresh);
        }
    }

    /// Where the item with `index` of the block with `row` is.
    #[inline]
    fn at(&self, row: usize, index: usize) -> usize {
        row / BLOCK * self.fresh.len() + index
    }

    fn of(&mut self, row: usize) -> &mut [T] {
        let first = self.at(row, 0);
        &mut self.items[first..][..self.fresh.len()]
    }

    fn runs(&mut self, blocks: usize) -> impl Iterator<Item = std::slice::ChunksMut<'_, T>> {
        let width = self.fresh.len();
        self.items.chunks_mut(blocks * width).map(move |run| run.chunks_mut(width))
    }
}

impl<T: Pod> PerBlock<T> {
    /// For items that have a word for each row of a block.
    fn move_row(&mut self, from: usize, to: usize) {
        fn word<T: Pod>(item: &mut T, row: usize) -> &mut u32 {
            &mut cast_mut::<_, [u32; BLOCK]>(item)[row % BLOCK]
        }
        for index in 0..self.fresh.len() {
            let [source, target] = [from, to].map(|row| self.at(row, index));
            *word(&mut self.items[target], to) = *word(&mut self.items[source], from);
            *word(&mut self.items[source], from) = *word(&mut self.fresh[index], 0);
        }
    }
}

/// The minds of a crowd, row for row with its other components. Spare lanes hold fresh minds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Minds {
    masks: PerBlock<u64>,
    counters: PerBlock<[u32; BLOCK]>,
    columns: PerBlock<Aligned>,
    rows: usize,
}

impl Minds {
    /// No minds yet, for `tree` and blackboards that start as `initial`.
    pub fn new(tree: &Tree, initial: &[f32]) -> Self {
        let initial = if initial.is_empty() { &[0.0] } else { initial };
        Self {
            masks: PerBlock::new(vec![0; tree.mask_count()]),
            counters: PerBlock::new(vec![[0; BLOCK]; tree.counter_count()]),
            columns: PerBlock::new(initial.iter().map(|&value| Aligned([value; BLOCK])).collect()),
            rows: 0,
        }
    }

    /// The bits of every counter and value.
    pub fn bits(&self) -> impl Iterator<Item = u32> {
        let values = cast_slice(&self.columns.items).iter().copied();
        self.counters.items.as_flattened().iter().copied().chain(values)
    }

    /// Whether the same tree could have made both.
    pub fn is_like(&self, other: &Self) -> bool {
        let shape = |minds: &Self| {
            [minds.masks.fresh.len(), minds.counters.fresh.len(), minds.columns.fresh.len()]
        };
        shape(self) == shape(other)
    }

    /// Appends `count` fresh minds.
    pub fn grow(&mut self, count: usize) {
        self.rows += count;
        let blocks = self.rows.div_ceil(BLOCK);
        self.masks.fit(blocks);
        self.counters.fit(blocks);
        self.columns.fit(blocks);
    }

    /// Removes a row and moves the last one into its place.
    pub fn swap_remove(&mut self, row: usize) {
        self.rows -= 1;
        let last = self.rows;
        self.counters.move_row(last, row);
        self.columns.move_row(last, row);
        for index in 0..self.masks.fresh.len() {
            let [from, to] = [last, row].map(|row| self.masks.at(row, index));
            let masks = &mut self.masks.items;
            let bit = masks[from] >> (last % BLOCK) & 1;
            masks[to] = masks[to] & !(1 << (row % BLOCK)) | bit << (row % BLOCK);
            masks[from] &= !(1 << (last % BLOCK));
        }
        self.grow(0);
    }

    /// One blackboard number of one agent.
    #[inline]
    pub fn value(&self, row: usize, slot: usize) -> f32 {
        self.columns.items[self.columns.at(row, slot)].0[row % BLOCK]
    }

    /// The same number, to change.
    #[inline]
    pub fn value_mut(&mut self, row: usize, slot: usize) -> &mut f32 {
        &mut self.columns.of(row)[slot].0[row % BLOCK]
    }

    /// Whether one agent has started a node, which has neither ended nor been halted.
    pub fn is_running(&self, row: usize, node: usize) -> bool {
        // The first mask holds the dormant.
        self.masks.items[self.masks.at(row, 1 + node)] >> (row % BLOCK) & 1 == 1
    }

    /// The working memory of one agent, oldest first.
    pub fn facts(&self, tree: &Tree, row: usize) -> Vec<Fact> {
        let words = &self.counters.items[self.counters.at(row, 0)..]
            [tree.first_fact_counter()..tree.counter_count()];
        Facts { words, lane: row % BLOCK, capacity: tree.parts.facts }.list()
    }

    /// Has a dormant agent ticked again.
    #[inline]
    pub fn wake(&mut self, row: usize) {
        self.block(row).wake(1 << (row % BLOCK));
    }

    /// The block that holds `row`.
    #[inline]
    pub fn block(&mut self, row: usize) -> MindBlock<'_> {
        let Self { masks, counters, columns, .. } = self;
        MindBlock {
            masks: masks.of(row),
            counters: counters.of(row),
            columns: cast_slice_mut(columns.of(row)),
        }
    }

    /// The minds in runs of `blocks` blocks; each run yields its blocks in order.
    pub fn chunks(
        &mut self,
        blocks: usize,
    ) -> impl Iterator<Item = impl Iterator<Item = MindBlock<'_>> + Send> {
        let runs = self.masks.runs(blocks).zip(self.counters.runs(blocks));
        runs.zip(self.columns.runs(blocks)).map(|((masks, counters), columns)| {
            let blocks = masks.zip(counters).zip(columns);
            blocks.map(|((masks, counters), columns)| MindBlock {
                masks,
                counters,
                columns: cast_slice_mut(columns),
            })
        })
    }
}

impl MindBlock<'_> {
    /// Whether few of its agents are dormant.
    #[inline]
    pub fn is_mostly_awake(&self) -> bool {
        self.masks[0].count_ones() < BLOCK as u32 / 2
    }

    /// Has those of `agents` that are dormant ticked again.
    #[inline]
    pub fn wake(&mut self, agents: u64) {
        self.masks[0] &= !agents;
    }
}

impl Hash for Minds {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(cast_slice(&self.masks.items));
        hasher.write(cast_slice(self.counters.items.as_flattened()));
        hasher.write(cast_slice(&self.columns.items));
    }
}
