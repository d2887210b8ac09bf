//! Borrowed rows of a table.

use serde::{Deserialize, Serialize};
use throng_jobs::take_front;
use throng_systems::math::{InstructionSet, Vec2};
use throng_systems::motion::Walkers;
use throng_systems::nav::Route;

use super::{Footing, Helm, Order, Percept, Physique, Struggle};
use crate::AgentId;

/// Declares both kinds of borrow, and what treats all their columns alike.
macro_rules! columns {
    ($($name:ident: $type:ty),*) => {
        /// Consecutive rows, to change. A column that the table lacks is empty.
        #[derive(Default)]
        pub(crate) struct Columns<'a> {
            pub(crate) ids: &'a [AgentId],
            pub(crate) physiques: &'a [Physique],
            pub(crate) reaches: &'a mut [f32],
            $(pub(crate) $name: &'a mut [$type],)*
        }

        /// All rows, to read. A column that the table lacks is empty.
        #[derive(Clone, Copy, Serialize)]
        pub(crate) struct View<'a> {
            pub(crate) ids: &'a [AgentId],
            pub(crate) physiques: &'a [Physique],
            $(pub(crate) $name: &'a [$type],)*
        }

        /// What a saved [`View`] is read into.
        #[derive(Deserialize)]
        pub(super) struct Rows {
            ids: Vec<AgentId>,
            physiques: Vec<Physique>,
            $($name: Vec<$type>,)*
        }

        impl Rows {
            pub(super) fn view(&self) -> View<'_> {
                View { ids: &self.ids, physiques: &self.physiques, $($name: &self.$name,)* }
            }
        }

        impl<'a> Columns<'a> {
            /// Overwrites the columns that can change; false if one has another length.
            pub(super) fn copy_from(&mut self, view: View<'_>) -> bool {
                let is_alike = true $(&& self.$name.len() == view.$name.len())*;
                if is_alike {
                    $(self.$name.copy_from_slice(view.$name);)*
                }
                is_alike
            }

            #[inline(always)]
            pub(crate) fn view(&self) -> View<'_> {
                View { ids: self.ids, physiques: self.physiques, $($name: self.$name,)* }
            }

            #[inline(always)]
            pub(crate) fn reborrow(&mut self) -> Columns<'_> {
                Columns { ids: self.ids, physiques: self.physiques, reaches: self.reaches, $($name: self.$name,)* }
            }

            fn into_view(self) -> View<'a> {
                View { ids: self.ids, physiques: self.physiques, $($name: self.$name,)* }
            }

            #[inline]
            fn take_front(&mut self, rows: usize) -> Self {
                let rows = rows.min(self.ids.len());
                Self {
                    ids: self.ids.split_off(..rows).unwrap_or_default(),
                    physiques: self.physiques.split_off(..rows).unwrap_or_default(),
                    reaches: front(&mut self.reaches, rows),
                    $($name: front(&mut self.$name, rows),)*
                }
            }
        }
    };
}

columns!(
    positions: Vec2, velocities: Vec2, residues: Vec2, orders: Order, goals: Vec2, struggles: Struggle,
    routes: Route, footings: Footing, percepts: Percept, helms: Helm
);

#[inline(always)]
fn front<'a, T>(column: &mut &'a mut [T], rows: usize) -> &'a mut [T] {
    take_front(column, rows.min(column.len()))
}

impl<'a> Columns<'a> {
    /// Cuts the rows into runs of `rows`, each with the number of its first row.
    pub(crate) fn chunks(mut self, rows: usize) -> impl Iterator<Item = (usize, Self)> {
        (0..self.ids.len()).step_by(rows).map(move |first| (first, self.take_front(rows)))
    }

    /// The run of `rows` from `first`.
    pub(crate) fn run(mut self, first: usize, rows: usize) -> Self {
        self.take_front(first);
        self.take_front(rows)
    }

    /// Up to 64 rows, as the kernels for those who are simply on their way take them.
    #[inline(always)]
    pub(crate) fn walkers(&self, set: InstructionSet) -> Walkers<'_> {
        Walkers {
            set,
            positions: self.positions,
            velocities: self.velocities,
            physiques: bytemuck::cast_slice(self.physiques),
            orders: bytemuck::cast_slice(self.orders),
            reaches: self.reaches,
        }
    }

    /// Parts the percepts, to change, from the rest, to read; the view's percepts are empty.
    pub(crate) fn split_percepts(mut self) -> (View<'a>, &'a mut [Percept]) {
        let percepts = std::mem::take(&mut self.percepts);
        (self.into_view(), percepts)
    }
}
