//! The points that paths turn at, and the cheapest known way to each.

use glam::DVec2;
use serde::{Deserialize, Serialize};

/// Metres. Costs this close are a tie.
const TIE: f64 = 1e-9;

/// Which way a path turns round a corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Turn {
    Right,
    Left,
}

/// The start, or a corner and a way of getting there.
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
    /// The polygon in which the shadow begins, and which of its corners this is.
    pub(super) polygon: u32,
    pub(super) corner: u32,
    pub(super) turn: Turn,
    /// The number of its vertex's record.
    pub(super) record: u32,
}

/// What is known of a vertex.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Record {
    vertex: u32,
    /// Whether a wall or a closed edge ends at it.
    is_corner: bool,
    /// By [`Turn`]: the least cost of a root here.
    costs: [f64; 2],
}

/// Every root so far. The first is the start.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Roots {
    roots: Vec<Root>,
    records: Vec<Record>,
    /// By vertex. An entry counts only if its record points back, so it is never cleared.
    places: Vec<u32>,
}

impl Roots {
    pub(super) fn begin(&mut self, vertex_count: usize, polygon: u32, point: DVec2) {
        if vertex_count > self.places.len() {
            // Fresh zeroed pages cost nothing until they are touched.
            self.places = vec![0; vertex_count];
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

    /// The number of a vertex's record, if it has one.
    #[inline(always)]
    pub(super) fn record_of(&self, vertex: u32) -> Option<u32> {
        let place = self.places[vertex as usize];
        self.records.get(place as usize).filter(|record| record.vertex == vertex).map(|_| place)
    }

    /// Notes whether paths can turn at a vertex, and returns the number of its new record.
    pub(super) fn add_record(&mut self, vertex: u32, is_corner: bool) -> u32 {
        self.places[vertex as usize] = self.records.len() as u32;
        self.records.push(Record { vertex, is_corner, costs: [f64::INFINITY; 2] });
        self.places[vertex as usize]
    }

    #[inline(always)]
    pub(super) fn is_corner(&self, record: u32) -> bool {
        self.records[record as usize].is_corner
    }

    /// Adds `root` and returns its index, unless one as good is known.
    #[inline(always)]
    pub(super) fn add(&mut self, root: Root) -> Option<u32> {
        let known = self.records[root.record as usize].costs[root.turn as usize];
        if root.cost >= known - TIE || self.is_outdone(&root) {
            return None;
        }
        self.records[root.record as usize].costs[root.turn as usize] = root.cost;
        self.roots.push(root);
        Some(self.roots.len() as u32 - 1)
    }

    /// Whether there is a shorter way to the same corner.
    #[inline(always)]
    pub(super) fn is_outdone(&self, root: &Root) -> bool {
        let [right, left] = self.records[root.record as usize].costs;
        root.cost - TIE > right || root.cost - TIE > left
    }
}
