//! The open list.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serde::{Deserialize, Serialize};

/// A min-heap of keys. A successor is often the next key to be popped, so the least key pushed
/// since the last pop waits outside the heap.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct OpenList {
    heap: BinaryHeap<Reverse<u128>>,
    newest: Option<u128>,
}

impl OpenList {
    pub(super) fn clear(&mut self) {
        self.heap.clear();
        self.newest = None;
    }

    #[inline(always)]
    pub(super) fn push(&mut self, key: u128) {
        if let Some(other) = self.newest {
            self.heap.push(Reverse(key.max(other)));
        }
        self.newest = Some(self.newest.map_or(key, |other| key.min(other)));
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> Option<u128> {
        let Some(key) = self.newest.take() else { return self.heap.pop().map(|least| least.0) };
        match self.heap.peek_mut() {
            Some(mut least) if least.0 < key => Some(std::mem::replace(&mut least.0, key)),
            _ => Some(key),
        }
    }
}
