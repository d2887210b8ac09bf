//! Stores the host's components: each has a column in each crowd, row for row with the crowd's
//! table.

use std::any::{Any, type_name};
use std::hash::{Hash, Hasher};

use serde_bytes::ByteBuf;
use throng_systems::spatial::RowSwap;

use super::key_component::KeyAccess;
use super::slots::Location;
use crate::core::{PackedValue, check_name};
use crate::{Component, ComponentId, CrowdId, Error, ErrorKind, Result};

/// Rows per page. Columns are split into pages so that a chunk can borrow its rows without knowing
/// their type.
pub(crate) const PAGE_ROWS: usize = 1024;

/// One page of a column: a `Vec` of some component.
pub(crate) type Page = dyn Any + Send + Sync;

/// The columns of one component, whatever its type.
trait Store: Any + Send + Sync {
    fn grow(&mut self, crowd: usize, rows: usize);
    fn swap_remove(&mut self, crowd: usize, row: usize);
    fn swap_rows(&mut self, crowd: usize, swaps: &[RowSwap]);
    fn copy_row(&mut self, from: Location, to: Location);
    fn pages(&mut self) -> Vec<Vec<&mut Page>>;
    /// The page that has a row.
    fn page(&self, crowd: usize, row: usize) -> Option<&Page>;
    fn page_mut(&mut self, crowd: usize, row: usize) -> Option<&mut Page>;
    fn copy(&self) -> Box<dyn Store>;
    fn emptied(&self) -> Box<dyn Store>;
    /// The bytes of each crowd's column that has rows, with the crowd's index.
    fn save(&self) -> Vec<(usize, ByteBuf)>;
    /// Overwrites the rows from `first` on with `count` values; `None` unless `bytes` hold exactly
    /// that many.
    fn load(&mut self, first: Location, count: usize, bytes: &[u8]) -> Option<()>;
}

#[derive(Clone)]
struct Typed<T> {
    initial: T,
    /// The values, by crowd, page and row in the page.
    crowds: Vec<Vec<Vec<T>>>,
}

impl<T> Typed<T> {
    fn at(&mut self, crowd: usize, row: usize) -> &mut T {
        &mut self.crowds[crowd][row / PAGE_ROWS][row % PAGE_ROWS]
    }
}

impl<T: Component> Store for Typed<T> {
    fn grow(&mut self, crowd: usize, rows: usize) {
        self.crowds.resize_with(self.crowds.len().max(crowd + 1), Vec::new);
        let pages = &mut self.crowds[crowd];
        let first = pages.len().saturating_sub(1);
        pages.resize_with(rows.div_ceil(PAGE_ROWS), Vec::new);
        for (index, page) in pages.iter_mut().enumerate().skip(first) {
            page.resize(PAGE_ROWS.min(rows - index * PAGE_ROWS), self.initial.clone());
        }
    }

    fn swap_remove(&mut self, crowd: usize, row: usize) {
        let pages = &mut self.crowds[crowd];
        let last = pages.last_mut().and_then(Vec::pop);
        pages.pop_if(|page| page.is_empty());
        let gap = pages.get_mut(row / PAGE_ROWS).and_then(|page| page.get_mut(row % PAGE_ROWS));
        gap.into_iter().zip(last).for_each(|(gap, last)| *gap = last);
    }

    fn swap_rows(&mut self, crowd: usize, swaps: &[RowSwap]) {
        let pages = &mut self.crowds[crowd];
        for swap in swaps {
            let [a, b] = swap.map(|row| row as usize % PAGE_ROWS);
            let indices = swap.map(|row| row as usize / PAGE_ROWS);
            match pages.get_disjoint_mut(indices) {
                Ok([first, second]) => std::mem::swap(&mut first[a], &mut second[b]),
                Err(_) => pages[indices[0]].swap(a, b),
            }
        }
    }

    fn copy_row(&mut self, from: Location, to: Location) {
        *self.at(to.crowd.index(), to.row as usize) =
            self.at(from.crowd.index(), from.row as usize).clone();
    }

    fn pages(&mut self) -> Vec<Vec<&mut Page>> {
        self.crowds
            .iter_mut()
            .map(|pages| pages.iter_mut().map(|page| page as &mut Page).collect())
            .collect()
    }

    fn page(&self, crowd: usize, row: usize) -> Option<&Page> {
        Some(self.crowds.get(crowd)?.get(row / PAGE_ROWS)?)
    }

    fn page_mut(&mut self, crowd: usize, row: usize) -> Option<&mut Page> {
        Some(self.crowds.get_mut(crowd)?.get_mut(row / PAGE_ROWS)?)
    }

    fn copy(&self) -> Box<dyn Store> {
        Box::new(self.clone())
    }

    fn emptied(&self) -> Box<dyn Store> {
        Box::new(Self { initial: self.initial.clone(), crowds: Vec::new() })
    }

    fn save(&self) -> Vec<(usize, ByteBuf)> {
        let column = |(crowd, pages): (usize, &Vec<Vec<T>>)| {
            let mut bytes = Vec::new();
            pages.iter().flatten().for_each(|value| value.save(&mut bytes));
            (crowd, bytes.into())
        };
        self.crowds.iter().enumerate().filter(|(_, pages)| !pages.is_empty()).map(column).collect()
    }

    fn load(&mut self, first: Location, count: usize, mut bytes: &[u8]) -> Option<()> {
        for row in (first.row as usize..).take(count) {
            *self.at(first.crowd.index(), row) = T::load(&mut bytes)?;
        }
        bytes.is_empty().then_some(())
    }
}

/// A component in a save.
#[derive(Clone, Hash)]
pub(crate) struct SavedComponent {
    pub(crate) name: String,
    pub(crate) columns: Vec<(usize, ByteBuf)>,
}

/// All of the host's components, in the order in which they were added.
#[derive(Default)]
pub(crate) struct Components {
    stores: Vec<(Name, Box<dyn Store>)>,
    /// Components from a save, kept as bytes until the host's types are known.
    pub(crate) unread: Vec<SavedComponent>,
}

/// A component's name, and the hash by which ids refer to it in any simulation.
#[derive(Clone)]
struct Name {
    text: String,
    key: u64,
    /// Set if it is a key of the blackboard too.
    access: Option<KeyAccess>,
}

impl Components {
    /// Adds a component. `rows` has the number of agents in each crowd.
    pub(crate) fn add<T: Component>(
        &mut self,
        (name, access): (&str, Option<KeyAccess>),
        initial: T,
        rows: &[usize],
    ) -> Result<ComponentId<T>> {
        check_name("component", name, self.stores.iter().map(|store| store.0.text.as_str()))?;
        let key = xxhash_rust::xxh3::xxh3_64(name.as_bytes());
        self.stores.push((
            Name { text: name.to_owned(), key, access },
            filled(&Typed { initial, crowds: Vec::new() }, rows),
        ));
        Ok(ComponentId::new(self.stores.len() - 1, key))
    }

    pub(crate) fn grow(&mut self, crowd: usize, rows: usize) {
        self.stores.iter_mut().for_each(|(_, store)| store.grow(crowd, rows));
    }

    pub(crate) fn swap_remove(&mut self, crowd: usize, row: usize) {
        self.stores.iter_mut().for_each(|(_, store)| store.swap_remove(crowd, row));
    }

    pub(super) fn swap_rows(&mut self, crowd: usize, swaps: &[RowSwap]) {
        self.stores.iter_mut().for_each(|(_, store)| store.swap_rows(crowd, swaps));
    }

    pub(super) fn copy_row(&mut self, from: Location, to: Location) {
        self.stores.iter_mut().for_each(|(_, store)| store.copy_row(from, to));
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = u64> {
        self.stores.iter().map(|(name, _)| name.key)
    }

    /// The components that are keys of the blackboard, each with its name and the hash of that.
    pub(crate) fn key_components(&self) -> impl Iterator<Item = (&str, u64, KeyAccess)> {
        self.stores
            .iter()
            .filter_map(|(name, _)| Some((name.text.as_str(), name.key, name.access?)))
    }

    /// Reads such a component from the row `first` on.
    pub(crate) fn read_key(&self, key: u64, first: Location, values: &mut [PackedValue]) {
        let Some((Name { access: Some(access), .. }, store)) =
            self.stores.iter().find(|own| own.0.key == key)
        else {
            return;
        };
        let ((crowd, mut row), mut values) = (first.indices(), values);
        while let Some(page) = store.page(crowd, row).filter(|_| !values.is_empty()) {
            let (own, rest) = values.split_at_mut(values.len().min(PAGE_ROWS - row % PAGE_ROWS));
            (access.read)(page, row % PAGE_ROWS, own);
            (row, values) = (row + own.len(), rest);
        }
    }

    /// Writes one row of such a component.
    pub(crate) fn write_key(&mut self, key: u64, at: Location, value: PackedValue) {
        let (access, (crowd, row)) =
            (self.key_components().find(|own| own.1 == key).map(|own| own.2), at.indices());
        if let Some((access, page)) = access.zip(self.page_mut(key, crowd, row)) {
            (access.write)(page, row % PAGE_ROWS, &[value]);
        }
    }

    pub(super) fn page_mut(&mut self, key: u64, crowd: usize, row: usize) -> Option<&mut Page> {
        self.stores.iter_mut().find(|own| own.0.key == key)?.1.page_mut(crowd, row)
    }

    /// All pages, by component and crowd.
    pub(crate) fn pages(&mut self) -> impl Iterator<Item = Vec<Vec<&mut Page>>> {
        self.stores.iter_mut().map(|(_, store)| store.pages())
    }

    /// One component's values, by crowd and page.
    pub(crate) fn columns<T: Component>(&self, id: ComponentId<T>) -> Result<&[Vec<Vec<T>>]> {
        let typed = self
            .stores
            .get(id.index)
            .filter(|(name, _)| name.key == id.key)
            .and_then(|(_, store)| (&**store as &dyn Any).downcast_ref::<Typed<T>>());
        typed.map(|typed| &typed.crowds[..]).ok_or_else(no_such_component::<T>)
    }

    pub(crate) fn value_mut<T: Component>(
        &mut self,
        id: ComponentId<T>,
        at: Location,
    ) -> Result<&mut T> {
        let store = self
            .stores
            .get_mut(id.index)
            .filter(|(name, _)| name.key == id.key)
            .map(|(_, store)| &mut **store as &mut dyn Any);
        let typed = store
            .and_then(<dyn Any>::downcast_mut::<Typed<T>>)
            .ok_or_else(no_such_component::<T>)?;
        Ok(typed.at(at.crowd.index(), at.row as usize))
    }

    pub(crate) fn name<T: Component>(&self, id: ComponentId<T>) -> Result<&str> {
        self.columns(id).map(|_| self.stores[id.index].0.text.as_str())
    }

    /// Sets one value from a recording.
    pub(crate) fn load_one(&mut self, name: &str, at: Location, bytes: &[u8]) -> Option<()> {
        self.stores.iter_mut().find(|store| store.0.text == name)?.1.load(at, 1, bytes)
    }

    /// Adopts the types and the order of the `present` components. A component that `self` lacks
    /// gets its initial value. It is an error if `self` has one that `present` lacks.
    pub(crate) fn adopt_types(&mut self, present: &Self, rows: &[usize]) -> Result<()> {
        let Self { stores: mut own, mut unread } = std::mem::take(self);
        for (name, model) in &present.stores {
            let misfit = || {
                Error::invalid(format!(
                    "the component `{}` had another type when it was saved",
                    name.text
                ))
            };
            let mut store = match own.extract_if(.., |store| store.0.text == name.text).next() {
                Some((_, store))
                    if (&*store as &dyn Any).type_id() == (&**model as &dyn Any).type_id() =>
                {
                    store
                }
                Some(_) => return Err(misfit()),
                None => filled(&**model, rows),
            };
            for (crowd, bytes) in unread
                .extract_if(.., |saved| saved.name == name.text)
                .flat_map(|saved| saved.columns)
            {
                let first = Location { crowd: CrowdId(crowd as u32), row: 0 };
                rows.get(crowd)
                    .and_then(|&count| store.load(first, count, &bytes))
                    .ok_or_else(misfit)?;
            }
            self.stores.push((name.clone(), store));
        }
        let lacking = own
            .iter()
            .map(|store| &store.0.text)
            .chain(unread.iter().map(|saved| &saved.name))
            .next();
        lacking.map_or(Ok(()), |name| {
            Err(Error::invalid(format!(
                "the saved agents have the host's component `{name}`; add that first"
            )))
        })
    }

    /// The components as bytes, sorted by name so that the order of adding them changes no hash.
    pub(crate) fn saved(&self) -> Vec<SavedComponent> {
        let save = |(name, store): &(Name, Box<dyn Store>)| SavedComponent {
            name: name.text.clone(),
            columns: store.save(),
        };
        let mut saved: Vec<_> = self.stores.iter().map(save).collect();
        saved.sort_by(|a, b| a.name.cmp(&b.name));
        saved
    }
}

/// A store of the same type as `model`, with the initial value in each crowd's `rows`.
fn filled(model: &dyn Store, rows: &[usize]) -> Box<dyn Store> {
    let mut store = model.emptied();
    rows.iter().enumerate().for_each(|(crowd, &rows)| store.grow(crowd, rows));
    store
}

pub(crate) fn no_such_component<T>() -> Error {
    Error::new(
        ErrorKind::StaleId,
        format!("this simulation has no such component of the type {}", type_name::<T>()),
    )
}

impl Clone for Components {
    fn clone(&self) -> Self {
        let stores = self.stores.iter().map(|(name, store)| (name.clone(), store.copy())).collect();
        Self { stores, unread: self.unread.clone() }
    }
}

impl Hash for Components {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.saved().iter().for_each(|saved| saved.hash(hasher));
    }
}
