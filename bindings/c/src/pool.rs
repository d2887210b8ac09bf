//! The texts and lists that results point to.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::c_char;

use crate::ThrongVec3;
use crate::failure::c_text;

/// Owns one copy of each text and list that C has been given. The pointers stay valid until the pool is dropped.
#[derive(Default)]
pub(crate) struct ResultPool {
    texts: RefCell<BTreeSet<Vec<u8>>>,
    numbers: RefCell<BTreeSet<Vec<u32>>>,
    ids: RefCell<BTreeSet<Vec<u64>>>,
}

fn keep<T: Ord>(pool: &RefCell<BTreeSet<Vec<T>>>, list: Vec<T>) -> *const T {
    let mut kept = pool.borrow_mut();
    if let Some(old) = kept.get(&list) {
        return old.as_ptr();
    }
    let first = list.as_ptr();
    kept.insert(list);
    first
}

impl ResultPool {
    pub(crate) fn intern(&self, text: &str) -> *const c_char {
        keep(&self.texts, c_text(text).into_bytes_with_nul()).cast()
    }

    /// For the ids that count from 0, and so fit in 32 bits.
    pub(crate) fn numbers(&self, bits: impl Iterator<Item = u64>) -> *const u32 {
        keep(&self.numbers, bits.map(|bits| bits as u32).collect())
    }

    pub(crate) fn ids(&self, ids: impl Iterator<Item = u64>) -> *const u64 {
        keep(&self.ids, ids.collect())
    }

    pub(crate) fn points(&self, points: impl Iterator<Item = ThrongVec3>) -> *const ThrongVec3 {
        let parts = points.flat_map(|ThrongVec3 { x, y, z }| [x, y, z]);
        keep(&self.numbers, parts.map(f32::to_bits).collect()).cast()
    }
}
