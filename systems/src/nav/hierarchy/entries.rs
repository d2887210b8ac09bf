//! Where the paths from a cell enter the graph of subgoals.

use glam::IVec2;

use super::graph::{Budget, octile};
use super::subgoals::SubgoalGrid;

/// On a grid of up to so many cells, scanning would be most of a query, so the scans' results are
/// stored.
const MAX_STORED_CELLS: i32 = 16_384;
/// The stored entries take at most 2 MB.
const MAX_STORED_ENTRIES: usize = 1 << 18;

/// Gives a cell's entries: each is a node that is directly reachable from the cell, and the cost to
/// that node.
#[derive(Debug)]
pub struct Entries {
    /// The node of each subgoal, in the order of [`SubgoalGrid::subgoals`].
    node_of_subgoal: Vec<u32>,
    stored: Option<Stored>,
}

#[derive(Debug)]
struct Stored {
    /// The index of each cell's first entry, row by row, and then the number of entries.
    starts: Vec<u32>,
    entries: Vec<(u32, u32)>,
}

impl Entries {
    /// Stores the entries of every cell if the grid is small and the budget allows.
    pub fn new(cells: &SubgoalGrid, node_of_subgoal: Vec<u32>, budget: &mut Budget) -> Self {
        let scanning = Self { node_of_subgoal, stored: None };
        Self { stored: scanning.store(cells, budget), ..scanning }
    }

    fn store(&self, cells: &SubgoalGrid, budget: &mut Budget) -> Option<Stored> {
        let size = cells.size();
        if size.element_product() > MAX_STORED_CELLS {
            return None;
        }
        let (mut starts, mut entries) = (vec![0], Vec::new());
        for cell in (0..size.y).flat_map(|y| (0..size.x).map(move |x| IVec2::new(x, y))) {
            if cells.is_open(cell) {
                budget.spend(self.scan(cells, cell, &mut entries))?;
            }
            if entries.len() > MAX_STORED_ENTRIES {
                return None;
            }
            starts.push(entries.len() as u32);
        }
        Some(Stored { starts, entries })
    }

    /// Fills `entries` with those of the open `cell`, and returns the work done.
    #[inline]
    pub fn find(&self, cells: &SubgoalGrid, cell: IVec2, entries: &mut Vec<(u32, u32)>) -> u64 {
        entries.clear();
        let Some(stored) = &self.stored else { return self.scan(cells, cell, entries) };
        let index = (cell.y * cells.size().x + cell.x) as usize;
        let range = stored.starts[index] as usize..stored.starts[index + 1] as usize;
        entries.extend_from_slice(&stored.entries[range]);
        1
    }

    /// Adds to `entries`, and returns the work done.
    fn scan(&self, cells: &SubgoalGrid, cell: IVec2, entries: &mut Vec<(u32, u32)>) -> u64 {
        let mut add = |subgoal| {
            let node = self.node_of_subgoal[cells.subgoal_number(subgoal) as usize];
            entries.push((node, octile(subgoal - cell)));
        };
        if cells.is_subgoal(cell) {
            add(cell);
            return 1;
        }
        cells.visit_direct_subgoals(cell, add)
    }
}
