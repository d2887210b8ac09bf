//! The texts that results point to.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::{CString, c_char};

use crate::failure::c_text;

/// Owns one copy of each text that C has been given. The pointers stay valid until the pool is dropped.
#[derive(Default)]
pub(crate) struct StringPool(RefCell<BTreeSet<CString>>);

impl StringPool {
    pub(crate) fn intern(&self, text: &str) -> *const c_char {
        let (text, mut kept) = (c_text(text), self.0.borrow_mut());
        if !kept.contains(&text) {
            kept.insert(text.clone());
        }
        kept.get(&text).map_or(c"".as_ptr(), |kept| kept.as_ptr())
    }
}
