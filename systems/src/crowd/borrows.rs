//! Borrowed rows of a table, and everything else that is generated from the declarations of its columns.

use std::ops::Range;

use super::{AgentId, Attributes, BodyParams, Columns, CrowdConfig, MotionModel, Percept, View};
use crate::math::{Vec2, Vec3};

/// Rows per chunk: a constant, so that the work is laid out by the scene and not by the threads.
/// A multiple of the tree's block, and small enough for a `u16` offset.
pub const CHUNK_ROWS: usize = 4096;

/// Consecutive rows of one crowd: the work of one job.
pub struct CrowdChunk<'a> {
    /// The crowd's settings.
    pub config: &'a CrowdConfig,
    /// The chunk's first row in the crowd's table.
    pub first_row: usize,
    /// The chunk's first grid index, which is the number of agents in the chunks before it.
    pub first_grid_index: usize,
    /// The grid indices of the whole crowd.
    pub crowd_grid_indices: Range<u32>,
    /// The rows.
    pub columns: Columns<'a>,
}

impl CrowdChunk<'_> {
    /// Each row as a neighbour grid stores it, at its entry of `places`.
    #[inline(always)]
    pub fn grid_bodies<'a>(
        &'a self,
        places: &'a [Vec2],
    ) -> impl Iterator<Item = crate::spatial::Body> {
        self.columns.view().grid_bodies(places, self.config.attributes.team_bit())
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.columns.ids.len()
    }
}

/// The facts about a crowd and its map that decide which columns its table has.
#[derive(Clone, Copy, Debug)]
pub struct TableShape {
    /// Whether agents follow paths.
    pub has_map: bool,
    /// Whether the map has heights or links.
    pub has_verticals: bool,
    /// Whether the map is a level.
    pub is_on_level: bool,
    /// Whether agents may differ from their crowd in more than radius and speed.
    pub has_attributes: bool,
    /// Whether agents see, hear or smell.
    pub has_senses: bool,
    /// Whether the crowd has steering behaviours, limits or a model that steers.
    pub has_steering: bool,
    /// Whether the crowd has a stride or an animator.
    pub is_animated: bool,
    /// The crowd's model, which may have columns of its own.
    pub model: MotionModel,
}

/// The values that differ between new agents.
#[derive(Clone, Copy)]
pub struct NewRow {
    /// The agent's id.
    pub id: AgentId,
    /// Where it stands.
    pub place: Vec3,
    /// Its radius and top speed.
    pub body: BodyParams,
    /// Its other settings.
    pub attributes: Attributes,
    /// The index of its routing profile.
    pub profile: u16,
    /// Its facing direction, of unit length.
    pub facing: Vec2,
    /// The number of the step in which it is spawned, which may wrap.
    pub step: u32,
}

/// One declared column, for the store that holds it.
pub trait Column {
    /// The type of one row's value.
    type Value: Copy + Send + Sync + 'static;
    /// The value of a new row.
    const INITIAL: fn(&NewRow) -> Self::Value;
    /// Whether a table has this column.
    const IS_NEEDED: fn(&TableShape) -> bool;
}

/// Whether columns of a kind are hashed, copied and saved.
pub(super) mod is_kept {
    #![expect(non_upper_case_globals, reason = "they are named as declarations spell them")]
    pub const durable: bool = true;
    pub const state: bool = true;
    pub const scratch: bool = false;
}

/// Declares the columns: see `columns.rs`.
macro_rules! columns {
    (@or_always) => { |_| true };
    (@or_always $is_needed:expr) => { $is_needed };
    (@resume_type state $type:ty) => { Vec<$type> };
    (@resume_type $other:ident $type:ty) => { () };
    (@copy_out state $column:expr) => { $column.to_vec() };
    (@copy_out $other:ident $column:expr) => { () };
    (@copy_in state $column:expr, $saved:expr) => {
        ($column.len() == $saved.len()).then(|| $column.copy_from_slice(&$saved))?
    };
    (@copy_in $other:ident $column:expr, $saved:expr) => { () = $saved };
    ($($(#[$doc:meta])* $kind:ident $name:ident: $type:ty = $initial:expr $(, if $is_needed:expr)?;)*) => {
        use super::borrows::{is_kept, take_front};
        use super::{AgentId, BitHash, Column, NewRow, TableShape};

        /// Mutable borrows of consecutive rows.
        #[derive(Default)]
        pub struct Columns<'a> {
            /// The agent in each row.
            pub ids: &'a [AgentId],
            $($(#[$doc])* pub $name: &'a mut [$type],)*
        }

        /// Shared borrows of consecutive rows.
        #[derive(Clone, Copy, Default)]
        pub struct View<'a> {
            /// The agent in each row.
            pub ids: &'a [AgentId],
            $($(#[$doc])* pub $name: &'a [$type],)*
        }

        /// A copy of a table's `state` columns by name, for the resume part of a save.
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct ResumeColumns {
            $($name: columns!(@resume_type $kind $type),)*
        }

        /// A type for each column, named as the column is.
        #[expect(non_camel_case_types, reason = "a macro cannot change the case of a name")]
        pub mod column {
            use super::*;
            $(
                $(#[$doc])*
                pub enum $name {}

                impl Column for $name {
                    type Value = $type;
                    const INITIAL: fn(&NewRow) -> $type = $initial;
                    const IS_NEEDED: fn(&TableShape) -> bool = columns!(@or_always $($is_needed)?);
                }
            )*
        }

        /// Calls a macro with the names of all columns but `ids`, so that a store can lay them out.
        #[macro_export]
        macro_rules! with_column_names {
            ($then:ident) => { $then!($($name)*); };
        }

        impl View<'_> {
            /// Copies the `state` columns.
            pub fn resume_columns(&self) -> ResumeColumns {
                ResumeColumns { $($name: columns!(@copy_out $kind self.$name),)* }
            }

            /// Feeds all but the scratch columns to `hasher`.
            pub fn hash_bits(&self, hasher: &mut impl std::hash::Hasher) {
                BitHash::hash_column(self.ids, hasher);
                $(if is_kept::$kind {
                    BitHash::hash_column(self.$name, hasher);
                })*
            }
        }

        impl<'a> Columns<'a> {
            /// Overwrites all but the scratch columns with those of a table of the same shape and length.
            pub fn copy_from(&mut self, view: View<'_>) {
                $(if is_kept::$kind {
                    self.$name.copy_from_slice(view.$name);
                })*
            }

            /// Gives a `row` the values of another table's row, in the columns that both have.
            pub fn copy_row(&mut self, row: usize, view: View<'_>, from: usize) {
                $(if let Some((own, other)) = self.$name.get_mut(row).zip(view.$name.get(from)) {
                    *own = *other;
                })*
            }

            /// Overwrites the `state` columns. It stops with `None` at one that differs in length.
            pub fn resume(&mut self, saved: ResumeColumns) -> Option<()> {
                $(columns!(@copy_in $kind self.$name, saved.$name);)*
                Some(())
            }

            /// The same rows, read-only.
            #[inline(always)]
            pub fn view(&self) -> View<'_> {
                View { ids: self.ids, $($name: self.$name,)* }
            }

            /// The same rows, with a shorter lifetime.
            #[inline(always)]
            pub fn reborrow(&mut self) -> Columns<'_> {
                Columns { ids: self.ids, $($name: self.$name,)* }
            }

            /// Some of the rows. That costs less than to split them off.
            #[inline(always)]
            pub fn slice(&mut self, rows: std::ops::Range<usize>) -> Columns<'_> {
                Columns {
                    ids: &self.ids[rows.clone()],
                    $($name: self.$name.get_mut(rows.clone()).unwrap_or_default(),)*
                }
            }

            pub(super) fn into_view(self) -> View<'a> {
                View { ids: self.ids, $($name: self.$name,)* }
            }

            #[inline(always)]
            pub(super) fn take_front(&mut self, rows: usize) -> Self {
                let rows = rows.min(self.ids.len());
                Self {
                    ids: self.ids.split_off(..rows).unwrap_or_default(),
                    $($name: take_front(&mut self.$name, rows),)*
                }
            }
        }
    };
}

pub(super) use columns;

/// Splits off the first `rows` of a column, which may be empty.
#[inline(always)]
pub(super) fn take_front<'a, T>(column: &mut &'a mut [T], rows: usize) -> &'a mut [T] {
    column.split_off_mut(..rows.min(column.len())).unwrap_or_default()
}

impl<'a> Columns<'a> {
    /// Splits the rows into chunks of `rows`, each with the index of its first row.
    #[inline]
    pub fn chunks(mut self, rows: usize) -> impl Iterator<Item = (usize, Self)> {
        (0..self.ids.len()).step_by(rows).map(move |first| (first, self.take_front(rows)))
    }

    /// The `rows` rows that start at `first`.
    pub fn run(mut self, first: usize, rows: usize) -> Self {
        self.take_front(first);
        self.take_front(rows)
    }

    /// Splits the mutable percepts from a read-only view of the other columns. The view's percepts are empty.
    pub fn split_percepts(mut self) -> (View<'a>, &'a mut [Percept]) {
        let percepts = std::mem::take(&mut self.percepts);
        (self.into_view(), percepts)
    }
}
