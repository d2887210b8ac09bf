//! One crowd's agents: a legion world with a single archetype, so that each column is one slice.
//!
//! legion 0.4 is used as a column store only. Its `Schedule` can run a reader before an earlier
//! writer has finished, `World::pack` followed by `extend` writes out of bounds, and
//! `SubWorld::clone` aliases `&mut`: use none of them. An `Entity` comes from a process-wide
//! counter, so it must never reach a hash, an ordering or a user.

use bytemuck::TransparentWrapper;
use legion::query::{Any, Query, TryWrite, Write};
use legion::storage::{
    ArchetypeIndex, ArchetypeSource, ArchetypeWriter, Component, ComponentSource, ComponentStorage,
    EntityLayout, IntoComponentSource,
};
use legion::world::Allocate;
use legion::{Entity, World};
use throng_systems::crowd::{Column, Columns, NewRow, TableShape, View, column};
use throng_systems::math::{Vec2, Vec3};
use throng_systems::spatial::{RowSwap, swap_rows};

use crate::AgentId;

/// Lays out the declared columns in legion, which finds a column by its type.
macro_rules! legion_columns {
    // Nested, because legion takes at most eight in a tuple.
    (@query) => { Write<AgentId> };
    (@query $first:ident $($rest:ident)*) => { (TryWrite<cell::$first>, legion_columns!(@query $($rest)*)) };
    (@pattern $ids:ident) => { $ids };
    (@pattern $ids:ident $first:ident $($rest:ident)*) => { ($first, legion_columns!(@pattern $ids $($rest)*)) };
    ($($name:ident)*) => {
        #[allow(non_camel_case_types, reason = "a macro cannot change the case of a name")]
        mod cell {
            use throng_systems::crowd::{Column, column};
            $(
                #[derive(Clone, Copy, bytemuck::TransparentWrapper)]
                #[repr(transparent)]
                pub(super) struct $name(pub(super) <column::$name as Column>::Value);
            )*
        }

        type AllColumns = legion_columns!(@query $($name)*);

        impl Table {
            pub(crate) fn columns(&mut self) -> Columns<'_> {
                let Some(chunk) = self.query.iter_chunks_mut(&mut self.world).next() else {
                    return Columns::default();
                };
                let legion_columns!(@pattern ids $($name)*) = chunk.into_components();
                Columns { ids, $($name: cell::$name::peel_slice_mut($name.unwrap_or_default()),)* }
            }

            pub(super) fn swap_rows(&mut self, swaps: &[RowSwap]) {
                if let Some(chunk) = self.query.iter_chunks_mut(&mut self.world).next() {
                    let legion_columns!(@pattern ids $($name)*) = chunk.into_components();
                    swap_rows(ids, swaps);
                    $(swap_rows($name.unwrap_or_default(), swaps);)*
                }
            }

            pub(crate) fn view(&self) -> View<'_> {
                View {
                    ids: self.column(),
                    // The test spares a search by type for each column that the table lacks.
                    $($name: match column::$name::IS_NEEDED(&self.shape) {
                        true => cell::$name::peel_slice(self.column()),
                        false => &[],
                    },)*
                }
            }
        }

        /// Calls `each` for every column that a table of this `shape` has.
        fn each_column(shape: TableShape, each: &mut impl EachColumn) {
            each.column(|row| row.id);
            $(if column::$name::IS_NEEDED(&shape) {
                each.column(|row| cell::$name(column::$name::INITIAL(row)));
            })*
        }
    };
}

throng_systems::with_column_names!(legion_columns);

/// One crowd's columns. Its shape decides which of the declared columns it has.
pub(crate) struct Table {
    world: World,
    query: Query<AllColumns>,
    shape: TableShape,
    /// The entities of removed rows, for reuse. legion never frees an entity's memory, and by
    /// default allocates a block of sixteen for every batch.
    spare_entities: Vec<Entity>,
    fresh_entities: Allocate,
    rows: usize,
    /// legion grows a column by just what is added, which would make single spawns quadratic.
    capacity: usize,
}

impl Table {
    pub(crate) fn new(shape: TableShape) -> Self {
        Self {
            world: World::default(),
            query: Query::new(),
            shape,
            spare_entities: Vec::new(),
            fresh_entities: Allocate::new(),
            rows: 0,
            capacity: 0,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.rows
    }

    /// Makes the next [`Self::extend`] reserve memory for this many more `rows`.
    pub(crate) fn reserve(&mut self, rows: usize) {
        if self.rows + rows > self.capacity {
            self.capacity = (self.rows + rows).max(self.capacity + self.capacity / 2);
        }
    }

    /// Appends idle agents.
    pub(crate) fn extend(&mut self, rows: &[NewRow]) {
        if rows.is_empty() {
            return;
        }
        self.reserve(rows.len());
        let spare =
            self.spare_entities.drain(self.spare_entities.len().saturating_sub(rows.len())..);
        let entities: &Vec<_> = &spare.chain(&mut self.fresh_entities).take(rows.len()).collect();
        let reserved = self.capacity - self.rows;
        self.rows += rows.len();
        self.world.extend(Batch { shape: self.shape, rows, entities, reserved });
    }

    /// Removes a row and moves the last row into the gap.
    pub(crate) fn swap_remove(&mut self, row: usize) {
        let chunk = self.query.iter_chunks_mut(&mut self.world).next();
        let entity = chunk.expect("a table with a row has a chunk").archetype().entities()[row];
        self.world.remove(entity);
        self.spare_entities.push(entity);
        self.rows -= 1;
    }

    fn column<T: Component>(&self) -> &[T] {
        let storage = self.world.components().get_downcast::<T>();
        storage
            .and_then(|storage| storage.get(ArchetypeIndex(0)))
            .map_or(&[], |slice| slice.into_slice())
    }
}

impl Clone for Table {
    fn clone(&self) -> Self {
        let blank = |(&id, &body)| NewRow {
            id,
            body,
            place: Vec3::ZERO,
            profile: 0,
            facing: Vec2::X,
            step: 0,
        };
        let (view, mut table) = (self.view(), Self::new(self.shape));
        table.extend(&view.ids.iter().zip(view.bodies).map(blank).collect::<Vec<_>>());
        table.columns().copy_from(view);
        table
    }
}

/// New rows on their way into legion, whose own sources need the set of columns at compile time.
struct Batch<'a> {
    shape: TableShape,
    rows: &'a [NewRow],
    entities: &'a [Entity],
    /// The number of rows to reserve memory for; at least as many as are added.
    reserved: usize,
}

/// Something to do for each column, given how a new row's value is made.
trait EachColumn {
    fn column<T: Component + Copy>(&mut self, value: impl Fn(&NewRow) -> T);
}

impl EachColumn for EntityLayout {
    fn column<T: Component + Copy>(&mut self, _: impl Fn(&NewRow) -> T) {
        self.register_component::<T>();
    }
}

impl EachColumn for (&mut ArchetypeWriter<'_>, &Batch<'_>) {
    #[expect(unsafe_code, reason = "legion's only way to append to a column chosen at run time")]
    fn column<T: Component + Copy>(&mut self, value: impl Fn(&NewRow) -> T) {
        let (writer, batch) = self;
        let values: Vec<T> = batch.rows.iter().map(value).collect();
        let mut column = writer.claim_components::<T>();
        column.ensure_capacity(batch.reserved);
        // SAFETY: the pointer and length are those of a live vector, and `T` is `Copy`, so the
        // originals may still be dropped after legion has copied them.
        unsafe { column.extend_memcopy(values.as_ptr(), values.len()) }
    }
}

impl ArchetypeSource for Batch<'_> {
    type Filter = Any;

    fn filter(&self) -> Any {
        Any
    }

    fn layout(&mut self) -> EntityLayout {
        let mut layout = EntityLayout::new();
        each_column(self.shape, &mut layout);
        layout
    }
}

impl ComponentSource for Batch<'_> {
    fn push_components(
        &mut self,
        writer: &mut ArchetypeWriter<'_>,
        _: impl Iterator<Item = Entity>,
    ) {
        writer.reserve(self.reserved);
        self.entities.iter().for_each(|&entity| writer.push(entity));
        each_column(self.shape, &mut (writer, &*self));
    }
}

impl IntoComponentSource for Batch<'_> {
    type Source = Self;

    fn into(self) -> Self {
        self
    }
}
