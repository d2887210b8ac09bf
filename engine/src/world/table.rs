//! One crowd's agents: a legion world with a single archetype, so that each column is one slice.
//!
//! An entity holds a few consecutive rows, since legion spends over 30 bytes on each.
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
use throng_systems::crowd::{
    Attributes, BodyParams, Column, Columns, Crossing, NewRow, TableShape, VerticalState, View,
    column,
};
use throng_systems::math::{Vec2, Vec3};
use throng_systems::spatial::{RowSwap, swap_rows};

use crate::AgentId;

const ROWS_PER_ENTITY: usize = 8;

/// One entity's part of a column.
type Cell<T> = [T; ROWS_PER_ENTITY];

/// The first `rows` of a column, or none if the table lacks it.
fn front<T>(cells: &mut [Cell<T>], rows: usize) -> &mut [T] {
    cells.as_flattened_mut().get_mut(..rows).unwrap_or_default()
}

/// Lays out the declared columns in legion, which finds a column by its type.
macro_rules! legion_columns {
    // Nested, because legion takes at most eight in a tuple.
    (@query) => { Write<Cell<AgentId>> };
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
                pub(super) struct $name(pub(super) super::Cell<<column::$name as Column>::Value>);
            )*
        }

        type AllColumns = legion_columns!(@query $($name)*);

        impl Table {
            /// The ids, and all other columns.
            fn parts(&mut self) -> (&mut [AgentId], Columns<'_>) {
                let Some(chunk) = self.query.iter_chunks_mut(&mut self.world).next() else {
                    return Default::default();
                };
                let legion_columns!(@pattern ids $($name)*) = chunk.into_components();
                $(let $name = front(cell::$name::peel_slice_mut($name.unwrap_or_default()), self.rows);)*
                (front(ids, self.rows), Columns { ids: &[], $($name,)* })
            }

            pub(crate) fn view(&self) -> View<'_> {
                View {
                    ids: &self.cells::<Cell<AgentId>>().as_flattened()[..self.rows],
                    // The test spares a search by type for each column that the table lacks.
                    $($name: match column::$name::IS_NEEDED(&self.shape) {
                        true => &cell::$name::peel_slice(self.cells()).as_flattened()[..self.rows],
                        false => &[],
                    },)*
                }
            }

            /// Gives the last rows the values of these new `rows`.
            fn initialise(&mut self, rows: &[NewRow]) {
                let (ids, columns) = self.parts();
                ids.iter_mut().rev().zip(rows.iter().rev()).for_each(|(id, row)| *id = row.id);
                $(for (value, row) in columns.$name.iter_mut().rev().zip(rows.iter().rev()) {
                    *value = column::$name::INITIAL(row);
                })*
            }

            pub(super) fn swap_rows(&mut self, swaps: &[RowSwap]) {
                let (ids, columns) = self.parts();
                swap_rows(ids, swaps);
                $(swap_rows(columns.$name, swaps);)*
            }
        }

        /// Calls `each` for every column that a table of this `shape` has.
        fn each_column(shape: TableShape, filler: &NewRow, each: &mut impl EachColumn) {
            each.column([filler.id; ROWS_PER_ENTITY]);
            $(if column::$name::IS_NEEDED(&shape) {
                each.column(cell::$name([column::$name::INITIAL(filler); ROWS_PER_ENTITY]));
            })*
        }
    };
}

throng_systems::with_column_names!(legion_columns);

/// One crowd's columns. Its shape decides which of the declared columns it has.
pub(crate) struct Table {
    /// It keeps the entities of removed rows, for later ones.
    world: World,
    /// By default legion would allocate a block of sixteen for every batch.
    fresh_entities: Allocate,
    query: Query<AllColumns>,
    shape: TableShape,
    rows: usize,
    /// In entities. legion grows a column by just what is added, which would make single spawns quadratic.
    capacity: usize,
}

impl Table {
    pub(crate) fn new(shape: TableShape) -> Self {
        let (world, fresh_entities) = (World::default(), Allocate::new());
        Self { world, fresh_entities, query: Query::new(), shape, rows: 0, capacity: 0 }
    }

    pub(crate) fn len(&self) -> usize {
        self.rows
    }

    pub(crate) fn columns(&mut self) -> Columns<'_> {
        let (ids, columns) = self.parts();
        Columns { ids, ..columns }
    }

    /// Makes the next [`Self::extend`] reserve memory for this many more `rows`.
    pub(crate) fn reserve(&mut self, rows: usize) {
        let entities = (self.rows + rows).div_ceil(ROWS_PER_ENTITY);
        if entities > self.capacity {
            self.capacity = entities.max(self.capacity + self.capacity / 2);
        }
    }

    /// Appends idle agents.
    pub(crate) fn extend(&mut self, rows: &[NewRow]) {
        self.reserve(rows.len());
        self.rows += rows.len();
        let present = self.world.len();
        let count = self.rows.div_ceil(ROWS_PER_ENTITY).saturating_sub(present);
        if count > 0 {
            let entities: &Vec<_> = &(&mut self.fresh_entities).take(count).collect();
            let reserved = self.capacity - present;
            self.world.extend(Batch { shape: self.shape, filler: &rows[0], entities, reserved });
        }
        self.initialise(rows);
    }

    /// Gives it the column that agents need on a flat map once that has links.
    pub(crate) fn add_verticals(&mut self) {
        if !self.shape.has_verticals {
            let level =
                vec![
                    VerticalState { goal_height: 0.0, aim_height: 0.0, ..VerticalState::at(0.0) };
                    self.rows
                ];
            *self = Self::of(
                TableShape { has_verticals: true, ..self.shape },
                View {
                    verticals: &level,
                    is_on_link: &vec![false; self.rows],
                    crossings: &vec![Crossing::NONE; self.rows],
                    ..self.view()
                },
            );
        }
    }

    /// Gives it the column that agents need once they differ from their `crowd`.
    pub(crate) fn add_attributes(&mut self, crowd: Attributes) {
        if !self.shape.has_attributes {
            let own = |body: &BodyParams| Attributes {
                speed: if crowd.hold { crowd.speed } else { body.max_speed },
                ..crowd
            };
            let attributes: Vec<_> = self.view().bodies.iter().map(own).collect();
            *self = Self::of(
                TableShape { has_attributes: true, ..self.shape },
                View { attributes: &attributes, ..self.view() },
            );
        }
    }

    pub(crate) fn has_attributes(&self) -> bool {
        self.shape.has_attributes
    }

    /// A table with a copy of these rows.
    fn of(shape: TableShape, view: View<'_>) -> Self {
        let blank = |(&id, &body)| NewRow {
            id,
            body,
            place: Vec3::ZERO,
            attributes: Attributes::default(),
            profile: 0,
            facing: Vec2::X,
            step: 0,
        };
        let mut table = Self::new(shape);
        table.extend(&view.ids.iter().zip(view.bodies).map(blank).collect::<Vec<_>>());
        table.columns().copy_from(view);
        table
    }

    /// Removes a row and moves the last row into the gap.
    pub(crate) fn swap_remove(&mut self, row: usize) {
        self.swap_rows(&[[row as u32, self.rows as u32 - 1]]);
        self.rows -= 1;
    }

    fn cells<T: Component>(&self) -> &[T] {
        let storage = self.world.components().get_downcast::<T>();
        storage
            .and_then(|storage| storage.get(ArchetypeIndex(0)))
            .map_or(&[], |slice| slice.into_slice())
    }
}

impl Clone for Table {
    fn clone(&self) -> Self {
        Self::of(self.shape, self.view())
    }
}

/// New entities on their way into legion, whose own sources need the set of columns at compile time.
struct Batch<'a> {
    shape: TableShape,
    /// Their rows hold its values until they are used.
    filler: &'a NewRow,
    entities: &'a [Entity],
    /// The number of entities to reserve memory for; at least as many as are added.
    reserved: usize,
}

/// Something to do for each column, given a new entity's part of it.
trait EachColumn {
    fn column<T: Component + Copy>(&mut self, cell: T);
}

impl EachColumn for EntityLayout {
    fn column<T: Component + Copy>(&mut self, _: T) {
        self.register_component::<T>();
    }
}

impl EachColumn for (&mut ArchetypeWriter<'_>, &Batch<'_>) {
    #[expect(unsafe_code, reason = "legion's only way to append to a column chosen at run time")]
    fn column<T: Component + Copy>(&mut self, cell: T) {
        let (writer, batch) = self;
        let cells = vec![cell; batch.entities.len()];
        let mut column = writer.claim_components::<T>();
        column.ensure_capacity(batch.reserved);
        // SAFETY: the pointer and length are those of a live vector, and `T` is `Copy`, so the
        // originals may still be dropped after legion has copied them.
        unsafe { column.extend_memcopy(cells.as_ptr(), cells.len()) }
    }
}

impl ArchetypeSource for Batch<'_> {
    type Filter = Any;

    fn filter(&self) -> Any {
        Any
    }

    fn layout(&mut self) -> EntityLayout {
        let mut layout = EntityLayout::new();
        each_column(self.shape, self.filler, &mut layout);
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
        each_column(self.shape, self.filler, &mut (writer, &*self));
    }
}

impl IntoComponentSource for Batch<'_> {
    type Source = Self;

    fn into(self) -> Self {
        self
    }
}
