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
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use throng_systems::math::{Vec2, Vec3};
use throng_systems::motion::{Gear, Memory};
use throng_systems::nav::{Route, Terrain};

use super::columns::Rows;
use super::components::{
    Footing, Goal, Helm, Order, Percept, Physique, Position, Reach, Residue, Struggle, Velocity,
};
use super::{Columns, View};
use crate::AgentId;

/// Nested, because legion takes at most eight in a tuple.
type AllColumns = (
    (Write<AgentId>, Write<Position>, Write<Velocity>, Write<Residue>),
    (Write<Physique>, Write<Order>, Write<Goal>, Write<Struggle>, Write<Reach>),
    (TryWrite<Route>, TryWrite<Footing>, TryWrite<Percept>, TryWrite<Helm>),
);

/// Which of the optional columns a table has.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Shape {
    routes: bool,
    footings: bool,
    percepts: bool,
    helms: bool,
}

pub(crate) struct Table {
    world: World,
    query: Query<AllColumns>,
    shape: Shape,
    /// Those of removed rows. legion never frees an entity's memory, and left to itself takes a block of
    /// sixteen for every batch, so they are used again.
    spare_entities: Vec<Entity>,
    fresh_entities: Allocate,
    rows: usize,
    /// legion grows a column by just what is added, which would make single spawns quadratic.
    capacity: usize,
}

/// What differs between new agents.
#[derive(Clone, Copy)]
pub(crate) struct NewRow {
    pub(crate) id: AgentId,
    pub(crate) place: Vec3,
    pub(crate) physique: Physique,
    pub(crate) profile: u16,
    /// Of unit length.
    pub(crate) facing: Vec2,
    /// The number of the step in which it comes, which may wrap.
    pub(crate) step: u32,
}

impl Table {
    pub(crate) fn needs_footings(terrain: &Terrain) -> bool {
        terrain.has_heights() || !terrain.links().is_empty()
    }

    pub(crate) fn new(terrain: Option<&Terrain>, percepts: bool, helms: bool) -> Self {
        let footings = terrain.is_some_and(Self::needs_footings);
        Self::of_shape(Shape { routes: terrain.is_some(), footings, percepts, helms })
    }

    /// `None` unless `view` has the columns of that shape.
    fn copy_of(shape: Shape, view: View<'_>) -> Option<Self> {
        let blank = |(&id, &physique)| NewRow {
            id,
            physique,
            place: Vec3::ZERO,
            profile: 0,
            facing: Vec2::X,
            step: 0,
        };
        let mut table = Self::of_shape(shape);
        table.extend(&view.ids.iter().zip(view.physiques).map(blank).collect::<Vec<_>>());
        table.columns().copy_from(view).then_some(table)
    }

    fn of_shape(shape: Shape) -> Self {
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

    /// Has the next [`Self::extend`] make room for so many more rows.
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
        let room = self.capacity - self.rows;
        self.rows += rows.len();
        self.world.extend(Batch { shape: self.shape, rows, entities, room });
    }

    /// Removes a row and moves the last one into its place.
    pub(crate) fn swap_remove(&mut self, row: usize) {
        let chunk = self.query.iter_chunks_mut(&mut self.world).next();
        let entity = chunk.expect("a table with a row has a chunk").archetype().entities()[row];
        self.world.remove(entity);
        self.spare_entities.push(entity);
        self.rows -= 1;
    }

    pub(crate) fn columns(&mut self) -> Columns<'_> {
        let Some(chunk) = self.query.iter_chunks_mut(&mut self.world).next() else {
            return Columns::default();
        };
        let (
            (ids, positions, velocities, residues),
            (physiques, orders, goals, struggles, reaches),
            (routes, footings, percepts, helms),
        ) = chunk.into_components();
        Columns {
            ids,
            positions: Position::peel_slice_mut(positions),
            velocities: Velocity::peel_slice_mut(velocities),
            residues: Residue::peel_slice_mut(residues),
            physiques,
            orders,
            goals: Goal::peel_slice_mut(goals),
            struggles,
            helms: helms.unwrap_or_default(),
            reaches: Reach::peel_slice_mut(reaches),
            routes: routes.unwrap_or_default(),
            footings: footings.unwrap_or_default(),
            percepts: percepts.unwrap_or_default(),
        }
    }

    pub(crate) fn view(&self) -> View<'_> {
        View {
            ids: self.column(),
            positions: Position::peel_slice(self.column()),
            velocities: Velocity::peel_slice(self.column()),
            residues: Residue::peel_slice(self.column()),
            physiques: self.column(),
            orders: self.column(),
            goals: Goal::peel_slice(self.column()),
            struggles: self.column(),
            helms: self.column(),
            routes: self.column(),
            footings: self.column(),
            percepts: self.column(),
        }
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
        Self::copy_of(self.shape, self.view()).expect("a table has the columns of its shape")
    }
}

/// A table in a save.
#[derive(Serialize, Deserialize)]
struct Saved<C> {
    shape: Shape,
    columns: C,
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        Saved { shape: self.shape, columns: self.view() }.serialize(out)
    }
}

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let Saved { shape, columns } = Saved::<Rows>::deserialize(input)?;
        Self::copy_of(shape, columns.view())
            .ok_or_else(|| serde::de::Error::custom("a crowd's columns differ in length"))
    }
}

/// New rows on their way into legion, whose own sources need the set of columns at compile time.
struct Batch<'a> {
    shape: Shape,
    rows: &'a [NewRow],
    entities: &'a [Entity],
    /// Rows to make room for; at least those added.
    room: usize,
}

/// Something to do for each column, given how a new row's value is made.
trait EachColumn {
    fn column<T: Component + Copy>(&mut self, value: impl Fn(&NewRow) -> T);
}

impl Shape {
    fn each_column(self, each: &mut impl EachColumn) {
        each.column(|row| row.id);
        each.column(|row| Position(row.place.truncate()));
        each.column(|_| Velocity(Vec2::ZERO));
        each.column(|_| Residue(Vec2::ZERO));
        each.column(|row| row.physique);
        each.column(|_| Order::NONE);
        each.column(|_| Goal(Vec2::ZERO));
        each.column(|_| Struggle::default());
        each.column(|_| Reach(f32::INFINITY));
        if self.routes {
            each.column(|row| Route::new(row.profile));
        }
        if self.footings {
            each.column(|row| Footing {
                height: row.place.z,
                goal_height: f32::NAN,
                aim_height: f32::NAN,
                climb: 0.0,
                crossing: None,
            });
        }
        if self.percepts {
            each.column(|row| Percept {
                facing: row.facing,
                seen: None,
                remembered: 0,
                unheard_from: row.step,
            });
        }
        if self.helms {
            each.column(|row| Helm {
                facing: row.facing,
                is_aligned: false,
                flock: Vec3::ZERO,
                gait: None,
                glide: Vec2::ZERO,
                descends: false,
                follows: false,
                memory: Memory { heading: row.facing.extend(0.0), leg: 0 },
                gear: Gear::default(),
                target: None,
                driven_to: None,
            });
        }
    }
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
        column.ensure_capacity(batch.room);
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
        self.shape.each_column(&mut layout);
        layout
    }
}

impl ComponentSource for Batch<'_> {
    fn push_components(
        &mut self,
        writer: &mut ArchetypeWriter<'_>,
        _: impl Iterator<Item = Entity>,
    ) {
        writer.reserve(self.room);
        self.entities.iter().for_each(|&entity| writer.push(entity));
        self.shape.each_column(&mut (writer, &*self));
    }
}

impl IntoComponentSource for Batch<'_> {
    type Source = Self;

    fn into(self) -> Self {
        self
    }
}
