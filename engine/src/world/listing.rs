//! The order in which the API lists a crowd's agents. It holds while their rows move.

use throng_systems::spatial::{RowSwap, swap_rows};

/// Each row's place in the list; empty while every row is at its own.
#[derive(Clone, Default, Hash)]
pub(crate) struct Listing(Vec<u32>);

impl Listing {
    /// The listing with these `places`; `None` unless they are empty, or a permutation of `rows` rows.
    pub(crate) fn new(places: &[u32], rows: usize) -> Option<Self> {
        let mut is_free = vec![true; places.len()];
        let mut takes = |place: u32| is_free.get_mut(place as usize).is_some_and(std::mem::take);
        (places.is_empty() || places.len() == rows && places.iter().all(|&place| takes(place)))
            .then(|| Self(places.to_vec()))
    }

    pub(crate) fn places(&self) -> &[u32] {
        &self.0
    }

    /// Appends the value of each row to `list`, in the order of the listing.
    #[inline]
    pub(crate) fn append<T: Clone>(&self, mut by_row: impl Iterator<Item = T>, list: &mut Vec<T>) {
        if self.0.is_empty() {
            return list.extend(by_row);
        }
        let (start, Some(first)) = (list.len(), by_row.next()) else { return };
        // All places start with the first row's value, so only the other rows need writing.
        list.resize(start + self.0.len(), first);
        let list = &mut list[start..];
        by_row.zip(&self.0[1..]).for_each(|(value, &place)| list[place as usize] = value);
    }

    /// Lists new rows last, so that there are `rows` in all.
    pub(super) fn grow(&mut self, rows: usize) {
        if !self.0.is_empty() {
            self.list_new_rows(rows);
        }
    }

    /// Lists the agents by their rows again, as it may once one has gone.
    pub(super) fn reset(&mut self) {
        self.0.clear();
    }

    /// Follows the `swaps` in a table of `rows` rows.
    pub(super) fn swap_rows(&mut self, rows: usize, swaps: &[RowSwap]) {
        self.list_new_rows(rows);
        swap_rows(&mut self.0, swaps);
    }

    fn list_new_rows(&mut self, rows: usize) {
        self.0.extend(self.0.len() as u32..rows as u32);
    }
}
