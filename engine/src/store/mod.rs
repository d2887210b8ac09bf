//! Where agents live: one table of columns per crowd, and the ids that lead to their rows.
//!
//! Only this module names legion.

mod columns;
mod components;
mod orders;
mod slots;
mod table;

pub(crate) use columns::{Columns, View};
pub(crate) use components::{
    Crossing, Errand, Footing, Helm, Order, OrderKind, Percept, Physique, Struggle, goal_key,
};
pub(crate) use slots::{Location, Slots};
pub(crate) use table::{NewRow, Table};
