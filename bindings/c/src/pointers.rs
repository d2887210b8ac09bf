//! C's pointers, and all access through them. Structs with a size are read and written in `tagged`.
//!
//! Only C makes an [`In`] or an [`Out`] for Rust to follow. It promises that each is null, or points
//! to as many elements as the header says, which nothing else changes during the call.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::path::Path;
use std::{ptr, slice};

use crate::ThrongResult;
use crate::failure::{Failure, Result, guard};

/// `const T *`
#[repr(transparent)]
pub struct In<T>(*const T);

/// `T *`
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// `void *`, which is only ever handed back to C.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct User(*mut c_void);

// SAFETY: Rust never follows it, and the header says on which threads each callback gets it.
unsafe impl Send for User {}
// SAFETY: as for `Send`.
unsafe impl Sync for User {}

/// Refuses a null or misaligned pointer, and `count` elements of `stride` bytes that cannot fit in memory.
pub(crate) fn check<T>(name: &str, first: *const T, count: usize, stride: usize) -> Result {
    let fault = if first.is_null() {
        "is null"
    } else if !first.is_aligned() {
        "is not aligned"
    } else if count.checked_mul(stride).is_none_or(|bytes| bytes > isize::MAX as usize) {
        "cannot have so many elements"
    } else {
        return Ok(());
    };
    Err(Failure::invalid(format_args!("`{name}` {fault}")))
}

impl<T> In<T> {
    /// Wraps a pointer for C to read. Rust must not follow it.
    pub(crate) fn for_c(pointer: *const T) -> Self {
        Self(pointer)
    }

    pub(crate) fn raw(&self) -> *const T {
        self.0
    }

    /// `None` if the pointer is null, for an argument that is optional.
    pub(crate) fn given(&self) -> Option<&Self> {
        (!self.0.is_null()).then_some(self)
    }

    pub(crate) fn get(&self, name: &str) -> Result<&T> {
        Ok(&self.slice(name, 1)?[0])
    }

    /// `count` must be the one that C gave for this array.
    pub(crate) fn slice(&self, name: &str, count: usize) -> Result<&[T]> {
        if count == 0 {
            return Ok(&[]);
        }
        check(name, self.0, count, size_of::<T>())?;
        // SAFETY: it is aligned, not null and not too long, and C promises the rest.
        Ok(unsafe { slice::from_raw_parts(self.0, count) })
    }
}

impl In<c_char> {
    pub(crate) fn text(&self, name: &str) -> Result<&str> {
        check(name, self.0, 1, 1)?;
        // SAFETY: it is not null, and C promises that its texts end in a NUL.
        let text = unsafe { CStr::from_ptr(self.0) };
        text.to_str().map_err(|_| Failure::invalid(format_args!("`{name}` is not UTF-8")))
    }

    pub(crate) fn optional_text(&self, name: &str) -> Result<Option<&str>> {
        self.given().map(|text| text.text(name)).transpose()
    }

    /// The folder that a text's files are relative to; by default the working one.
    pub(crate) fn folder(&self) -> Result<Option<&Path>> {
        Ok(Some(Path::new(self.optional_text("folder")?.unwrap_or(""))))
    }
}

impl<T> Out<T> {
    /// The test must keep the promises that C would make.
    #[cfg(test)]
    pub(crate) fn for_test(pointer: *mut T) -> Self {
        Self(pointer)
    }

    pub(crate) fn raw(&self) -> *mut T {
        self.0
    }

    /// `None` if the pointer is null, for an argument that is optional.
    pub(crate) fn given(&mut self) -> Option<&mut Self> {
        (!self.0.is_null()).then_some(self)
    }

    /// Borrows a handle that has its own lock, so that C may be using it elsewhere.
    pub(crate) fn shared(&self, name: &str) -> Result<&T> {
        check(name, self.0, 1, 1)?;
        // SAFETY: it is aligned and not null, and C promises that it is a living handle.
        Ok(unsafe { &*self.0 })
    }

    /// Borrows a handle that C must use on one thread at a time.
    pub(crate) fn exclusive(&mut self, name: &str) -> Result<&mut T> {
        check(name, self.0, 1, 1)?;
        // SAFETY: as in `shared`, and C promises that no other call has it.
        Ok(unsafe { &mut *self.0 })
    }

    pub(crate) fn put(&mut self, name: &str, result: T) -> Result {
        self.slot(name).map(|slot| _ = slot.write(result))
    }

    /// Stores the result of `make`, which is not called if the pointer is bad.
    pub(crate) fn put_with(&mut self, name: &str, make: impl FnOnce() -> Result<T>) -> Result {
        self.slot(name)?.write(make()?);
        Ok(())
    }

    /// Stores a result for each of `items`, whose count C has given for both arrays.
    pub(crate) fn put_each<I>(
        &mut self,
        name: &str,
        items: &[I],
        mut make: impl FnMut(&I) -> Result<T>,
    ) -> Result {
        for (slot, item) in self.slots(name, items.len())?.iter_mut().zip(items) {
            slot.write(make(item)?);
        }
        Ok(())
    }

    /// Borrows the memory for one result. Call it before changing anything, so that a bad pointer
    /// changes nothing.
    pub(crate) fn slot(&mut self, name: &str) -> Result<&mut MaybeUninit<T>> {
        Ok(&mut self.slots(name, 1)?[0])
    }

    /// `count` must be at most the one that C gave for this array.
    pub(crate) fn slots(&mut self, name: &str, count: usize) -> Result<&mut [MaybeUninit<T>]> {
        if count == 0 {
            return Ok(&mut []);
        }
        check(name, self.0, count, size_of::<T>())?;
        // SAFETY: it is aligned, not null and not too long, and C promises that the room is ours.
        Ok(unsafe { slice::from_raw_parts_mut(self.0.cast(), count) })
    }

    /// Writes a list by the header's rule for arrays of results.
    pub(crate) fn fill(
        &mut self,
        name: &str,
        capacity: Capacity,
        items: impl ExactSizeIterator<Item = T>,
    ) -> Result {
        let count = capacity.reserve(name, self.0.is_null(), items.len())?;
        self.slots(name, count)?
            .iter_mut()
            .zip(items)
            .for_each(|(slot, item)| _ = slot.write(item));
        Ok(())
    }

    /// As [`Self::fill`], for items whose count is not known beforehand.
    pub(crate) fn list(
        mut self,
        name: &str,
        capacity: Capacity,
        items: impl Iterator<Item = T>,
    ) -> Result {
        self.fill(name, capacity, items.collect::<Vec<_>>().into_iter())
    }

    /// Frees a handle that `create` made.
    pub(crate) fn destroy(self) -> ThrongResult {
        guard(|| self.free())
    }

    pub(crate) fn free(self) -> Result {
        if !self.0.is_null() {
            check("the handle", self.0, 1, 1)?;
            // SAFETY: `create` made it from a box, and C promises not to use it again.
            drop(unsafe { Box::from_raw(self.0) });
        }
        Ok(())
    }
}

impl<T> Out<*mut T> {
    /// Stores a new handle to the result of `make`, or null if `make` fails.
    pub(crate) fn create(mut self, name: &str, make: impl FnOnce() -> Result<T>) -> ThrongResult {
        guard(|| {
            let handle = self.slot(name)?.write(ptr::null_mut());
            *handle = Box::into_raw(Box::new(make()?));
            Ok(())
        })
    }
}

/// The capacity of an array of results, and where their count goes.
pub(crate) struct Capacity(pub(crate) usize, pub(crate) Out<usize>);

impl Capacity {
    /// Stores the count for C. Returns how many elements to write: all, or none if C only asks for the count.
    pub(crate) fn reserve(self, name: &str, is_null: bool, needed: usize) -> Result<usize> {
        let Self(capacity, mut count) = self;
        count.put("count", needed)?;
        match (is_null, capacity) {
            (true, 0) => Ok(0),
            (true, _) => Err(Failure::invalid(format_args!("`{name}` is null"))),
            _ if needed <= capacity => Ok(needed),
            _ => Err(Failure::new(
                ThrongResult::TooSmall,
                format_args!("`{name}` has room for {capacity}, but there are {needed}"),
            )),
        }
    }
}
