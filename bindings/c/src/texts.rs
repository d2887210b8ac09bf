//! The texts that results point to.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::{CString, c_char};

use crate::failure::c_text;

/// Keeps each text that C has been given in place, once, for as long as it lives itself.
#[derive(Default)]
pub(crate) struct Texts(RefCell<BTreeSet<CString>>);

impl Texts {
    pub(crate) fn lend(&self, text: &str) -> *const c_char {
        let (text, mut kept) = (c_text(text), self.0.borrow_mut());
        if !kept.contains(&text) {
            kept.insert(text.clone());
        }
        kept.get(&text).map_or(c"".as_ptr(), |kept| kept.as_ptr())
    }
}
