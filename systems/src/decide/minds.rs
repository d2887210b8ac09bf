//! The tree state and blackboards of a crowd, in columns of one block each.

/// Agents per block: one per bit of a mask.
pub const BLOCK: usize = 64;

/// One blackboard number of each agent in a block.
pub type Column = [f32; BLOCK];

/// The state of one node for a block of agents.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct NodeState {
    /// A sequence needs no cursor: it resumes at whichever child is running.
    pub(super) running: u64,
    /// Kept only under a parallel node that is running.
    pub(super) succeeded: u64,
    pub(super) failed: u64,
}

/// The minds of one block.
pub struct MindBlock<'a> {
    /// One per node of the tree.
    pub nodes: &'a mut [NodeState],
    /// One per blackboard number.
    pub columns: &'a mut [Column],
}

/// The minds of a crowd, row for row with its other components.
#[derive(Debug)]
pub struct Minds {
    nodes_per_block: usize,
    /// What a new agent's blackboard holds; never empty, so that blocks can be told apart.
    initial: Vec<f32>,
    nodes: Vec<NodeState>,
    columns: Vec<Column>,
    rows: usize,
}

impl Minds {
    /// No minds yet, for a tree of `node_count` nodes and blackboards that start as `initial`.
    pub fn new(node_count: usize, initial: &[f32]) -> Self {
        let initial = if initial.is_empty() { vec![0.0] } else { initial.to_vec() };
        Self {
            nodes_per_block: node_count,
            initial,
            nodes: Vec::new(),
            columns: Vec::new(),
            rows: 0,
        }
    }

    /// Appends `count` fresh minds.
    pub fn grow(&mut self, count: usize) {
        self.rows += count;
        self.fit_blocks();
    }

    /// Spare lanes always hold a fresh mind.
    fn fit_blocks(&mut self) {
        let blocks = self.rows.div_ceil(BLOCK);
        self.nodes.resize(blocks * self.nodes_per_block, NodeState::default());
        self.columns.truncate(blocks * self.initial.len());
        while self.columns.len() < blocks * self.initial.len() {
            self.columns.extend(self.initial.iter().map(|&value| [value; BLOCK]));
        }
    }

    /// Removes a row and moves the last one into its place.
    pub fn swap_remove(&mut self, row: usize) {
        self.rows -= 1;
        let last = self.rows;
        for slot in 0..self.initial.len() {
            *self.value_mut(row, slot) = self.value(last, slot);
            *self.value_mut(last, slot) = self.initial[slot];
        }
        for node in 0..self.nodes_per_block {
            let [from, to] = [last, row].map(|row| row / BLOCK * self.nodes_per_block + node);
            let fields: [fn(&mut NodeState) -> &mut u64; 3] = [
                |state| &mut state.running,
                |state| &mut state.succeeded,
                |state| &mut state.failed,
            ];
            for field in fields {
                let bit = *field(&mut self.nodes[from]) >> (last % BLOCK) & 1;
                let target = field(&mut self.nodes[to]);
                *target = *target & !(1 << (row % BLOCK)) | bit << (row % BLOCK);
                *field(&mut self.nodes[from]) &= !(1 << (last % BLOCK));
            }
        }
        self.fit_blocks();
    }

    /// One blackboard number of one agent.
    pub fn value(&self, row: usize, slot: usize) -> f32 {
        self.columns[row / BLOCK * self.initial.len() + slot][row % BLOCK]
    }

    /// The same number, to change.
    pub fn value_mut(&mut self, row: usize, slot: usize) -> &mut f32 {
        &mut self.columns[row / BLOCK * self.initial.len() + slot][row % BLOCK]
    }

    /// The minds in runs of `blocks` blocks; each run yields its blocks in order.
    pub fn chunks(
        &mut self,
        blocks: usize,
    ) -> impl Iterator<Item = impl Iterator<Item = MindBlock<'_>> + Send> {
        let (node_count, column_count) = (self.nodes_per_block, self.initial.len());
        let nodes = self.nodes.chunks_mut(blocks * node_count);
        nodes.zip(self.columns.chunks_mut(blocks * column_count)).map(move |(nodes, columns)| {
            let blocks = nodes.chunks_mut(node_count).zip(columns.chunks_mut(column_count));
            blocks.map(|(nodes, columns)| MindBlock { nodes, columns })
        })
    }

    /// All node states and all columns, for hashing.
    pub fn contents(&self) -> (&[NodeState], &[Column]) {
        (&self.nodes, &self.columns)
    }
}
