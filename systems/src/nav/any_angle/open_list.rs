//! The open list.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serde::{Deserialize, Serialize};

use super::wedge::Wedge;

/// The bit that marks a key's index as a cone's. Among nodes of equal length, roots come first.
const CONE: u128 = 1 << 32;

/// What a root sees through an edge, on its way into a polygon.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Cone {
    pub(super) wedge: Wedge,
    pub(super) root: u32,
    /// The polygon through which the cone left its root.
    pub(super) source: u32,
    pub(super) polygon: u32,
    /// The polygon's corner at the right end of the edge. The previous corner is at the left end.
    pub(super) corner: u32,
    /// The number of edges that the cone has crossed.
    pub(super) crossings: u32,
}

pub(super) enum Node {
    Cone(Cone),
    Root(u32),
}

/// The open nodes, ordered by a lower bound on the length of a path through each.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct OpenList {
    /// A cone that skips the queue and is expanded next.
    pub(super) next: Option<Cone>,
    queue: Queue,
    cones: Vec<Cone>,
    /// Indices into `cones` that are free for reuse.
    free_slots: Vec<u32>,
}

/// A min-heap of keys. Each has the bits of a length, which sort as the length does, above an
/// index.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Queue(BinaryHeap<Reverse<u128>>);

impl OpenList {
    pub(super) fn clear(&mut self) {
        self.next = None;
        self.queue.0.clear();
        self.cones.clear();
        self.free_slots.clear();
    }

    #[inline(always)]
    pub(super) fn push(&mut self, length: f64, node: Node) {
        let index = match node {
            Node::Root(root) => u128::from(root),
            Node::Cone(cone) => {
                let slot = self.free_slots.pop().unwrap_or(self.cones.len() as u32);
                match self.cones.get_mut(slot as usize) {
                    Some(free) => *free = cone,
                    None => self.cones.push(cone),
                }
                CONE | u128::from(slot)
            }
        };
        self.queue.0.push(Reverse(u128::from(length.to_bits()) << 64 | index));
    }

    /// The least length in the queue.
    #[inline(always)]
    pub(super) fn least(&self) -> f64 {
        self.queue.0.peek().map_or(f64::INFINITY, |key| f64::from_bits((key.0 >> 64) as u64))
    }

    /// Takes the first node in the queue, if its length is below `bound`.
    #[inline(always)]
    pub(super) fn pop_below(&mut self, bound: f64) -> Option<Node> {
        let Reverse(key) = (self.least() < bound).then(|| self.queue.0.pop())??;
        if key & CONE == 0 {
            return Some(Node::Root(key as u32));
        }
        self.free_slots.push(key as u32);
        Some(Node::Cone(self.cones[key as u32 as usize]))
    }
}
