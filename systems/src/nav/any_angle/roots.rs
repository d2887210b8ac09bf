//! The points at which paths turn, and the lowest known cost of each.

use glam::DVec2;
use serde::{Deserialize, Serialize};

/// Costs within this many metres of each other are a tie.
const TIE_TOLERANCE: f64 = 1e-9;

/// Which way a path turns round a corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Turn {
    Right,
    Left,
}

/// The start, or a corner together with the path that reaches it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Root {
    pub(super) point: DVec2,
    /// The direction in which the path arrives.
    pub(super) ahead: DVec2,
    /// Metres from the start.
    pub(super) cost: f64,
    pub(super) parent: u32,
    /// The polygon through which the path left the parent.
    pub(super) source: u32,
    /// The polygon in which the shadow begins. `corner` is the root's index among that polygon's
    /// corners.
    pub(super) polygon: u32,
    pub(super) corner: u32,
    pub(super) turn: Turn,
    /// The index of the vertex's record.
    pub(super) record: u32,
}

/// What the search knows of a vertex.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Record {
    vertex: u32,
    /// Whether a wall or a closed edge ends at the vertex.
    is_corner: bool,
    /// For each [`Turn`], the least cost of a root at the vertex.
    costs: [f64; 2],
}

/// Every root so far. The first is the start.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Roots {
    roots: Vec<Root>,
    records: Vec<Record>,
    /// The index of each vertex's record. An entry is valid only if its record has that vertex, so
    /// the array is never cleared.
    record_of_vertex: Vec<u32>,
}

impl Roots {
    pub(super) fn begin(&mut self, vertex_count: usize, polygon: u32, point: DVec2) {
        if vertex_count > self.record_of_vertex.len() {
            // Fresh zeroed pages cost nothing until they are touched.
            self.record_of_vertex = vec![0; vertex_count];
        }
        self.records.clear();
        self.records.push(Record { vertex: u32::MAX, is_corner: false, costs: [0.0; 2] });
        self.roots.clear();
        let (cost, turn) = (0.0, Turn::Right);
        self.roots.push(Root {
            point,
            ahead: DVec2::ZERO,
            cost,
            parent: 0,
            source: polygon,
            polygon,
            corner: 0,
            turn,
            record: 0,
        });
    }

    #[inline(always)]
    pub(super) fn get(&self, index: u32) -> &Root {
        &self.roots[index as usize]
    }

    /// The index of a vertex's record, if it has one.
    #[inline(always)]
    pub(super) fn record_of(&self, vertex: u32) -> Option<u32> {
        let slot = self.record_of_vertex[vertex as usize];
        self.records.get(slot as usize).filter(|record| record.vertex == vertex).map(|_| slot)
    }

    /// Records whether paths can turn at a vertex, and returns the index of the new record.
    pub(super) fn add_record(&mut self, vertex: u32, is_corner: bool) -> u32 {
        self.record_of_vertex[vertex as usize] = self.records.len() as u32;
        self.records.push(Record { vertex, is_corner, costs: [f64::INFINITY; 2] });
        self.record_of_vertex[vertex as usize]
    }

    #[inline(always)]
    pub(super) fn is_corner(&self, record: u32) -> bool {
        self.records[record as usize].is_corner
    }

    /// Adds `root` and returns its index, unless a root as cheap is known at its vertex.
    #[inline(always)]
    pub(super) fn add(&mut self, root: Root) -> Option<u32> {
        let known = self.records[root.record as usize].costs[root.turn as usize];
        if root.cost >= known - TIE_TOLERANCE || self.is_dominated(&root) {
            return None;
        }
        self.records[root.record as usize].costs[root.turn as usize] = root.cost;
        self.roots.push(root);
        Some(self.roots.len() as u32 - 1)
    }

    /// Whether a shorter path to the root's corner is known.
    #[inline(always)]
    pub(super) fn is_dominated(&self, root: &Root) -> bool {
        let [right, left] = self.records[root.record as usize].costs;
        root.cost - TIE_TOLERANCE > right || root.cost - TIE_TOLERANCE > left
    }
}
