//! The keys of a blackboard that are the host's components.
//!
//! The component holds the value. The key's columns serve as registers: they are loaded before a block's tree is ticked, and what the tree
//! has changed is stored after.

use std::ops::Range;

use throng_systems::decide::{BLOCK, Column};

use super::blackboard::BlackboardLayout;
use crate::core::PackedValue;
use crate::world::{ComponentRows, Components, KeyAccess, PAGE_ROWS};
use crate::{Result, Value};

/// A key that is a component.
#[derive(Clone, Copy)]
pub(crate) struct ComponentKey {
    /// The hash of its name.
    pub(crate) key: u64,
    pub(super) column: usize,
    pub(super) access: KeyAccess,
    /// What the crowd or the tree's file starts it with.
    pub(super) preset: Option<PackedValue>,
}

impl ComponentKey {
    /// Those that a tree names, which then count as written. `values` are the crowd's starting values.
    pub(super) fn bind_all(
        components: &Components,
        layout: &mut BlackboardLayout,
        values: &[(String, Value)],
    ) -> Result<Vec<Self>> {
        let mut bound = Vec::new();
        for (name, key, access) in components.key_components() {
            let Some(index) = layout.find(name) else { continue };
            layout
                .check(index, access.kind)
                .map_err(|error| error.about("the host's component"))?;
            let own = &mut layout.keys[index];
            let (column, is_preset) =
                (own.column, own.is_preset || values.iter().any(|value| value.0 == name));
            own.is_written = true;
            let preset =
                is_preset.then(|| access.kind.gather(|part| layout.initial[column + part]));
            bound.push(Self { key, column, access, preset });
        }
        Ok(bound)
    }

    /// Loads some `lanes` of the block that begins at the crowd's row `first`.
    pub(super) fn load(
        &self,
        (rows, first): (&mut dyn ComponentRows, usize),
        lanes: Range<usize>,
        blackboard: &mut [Column],
    ) {
        let Some(page) = rows.page(self.key, first) else { return };
        let values = &mut [[0.0; 3]; BLOCK][lanes.clone()];
        (self.access.read)(page, first % PAGE_ROWS + lanes.start, values);
        for (part, column) in
            blackboard[self.column..][..self.access.kind.width()].iter_mut().enumerate()
        {
            column[lanes.clone()]
                .iter_mut()
                .zip(&*values)
                .for_each(|(own, value)| *own = value[part]);
        }
    }

    /// The reverse of [`Self::load`].
    pub(super) fn store(
        &self,
        (rows, first): (&mut dyn ComponentRows, usize),
        lanes: Range<usize>,
        blackboard: &[Column],
    ) {
        let Some(page) = rows.page(self.key, first) else { return };
        let values = &mut [[0.0; 3]; BLOCK][lanes.clone()];
        for (part, column) in
            blackboard[self.column..][..self.access.kind.width()].iter().enumerate()
        {
            values
                .iter_mut()
                .zip(&column[lanes.clone()])
                .for_each(|(value, own)| value[part] = *own);
        }
        (self.access.write)(page, first % PAGE_ROWS + lanes.start, values);
    }
}
