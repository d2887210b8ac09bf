//! Where agents live: one table of columns per crowd, and the ids that lead to their rows.
//!
//! Only this module names legion.

mod components;
mod orders;
mod slots;
mod table;

pub(crate) use components::{Crossing, Footing, Order, OrderKind, Percept, Physique};
pub(crate) use slots::{Location, Slots};
pub(crate) use table::{Columns, NewRow, Table, View};
