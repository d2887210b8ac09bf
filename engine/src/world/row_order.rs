//! Keeps the rows of a large crowd in spatial order, so that agents who are near each other are near in memory.
//!
//! Blocks of rows take turns to think, and the rows whose turns fall on the same ticks form a *shift*. Rows are
//! sorted one shift at a time and stay in their shift. So no agent thinks early or late, and no tick sorts them all.

use serde::{Deserialize, Serialize};
use throng_jobs::Scheduler;
use throng_systems::crowd::{CHUNK_ROWS, CrowdConfig};
use throng_systems::decide::BLOCK;
use throng_systems::spatial::swaps_into_spatial_order;

use super::state::World;

/// A crowd with fewer rows is no faster for it, since its rows stay in the cache whatever their order.
const LEAST_ROWS: usize = 32 * CHUNK_ROWS;
/// A crowd has this many shifts or more, so that to sort one does not hold up a tick.
const LEAST_SHIFTS: u64 = 64;
/// After a spawn of many, one tick sorts up to one shift in this many.
const CATCH_UP: usize = 8;
/// Every row is sorted again after this many ticks, which keeps the cost under a hundredth of theirs.
const TICKS_PER_ROUND: usize = 512;

/// How far the sorting of a crowd's rows has got.
#[derive(Clone, Copy, Default, Hash, Serialize, Deserialize)]
pub(crate) struct RowOrder {
    /// The rows that are due to be sorted.
    due: usize,
    /// The shift that is sorted next.
    next_shift: usize,
}

impl RowOrder {
    /// Notes that some `rows` have been added or moved, and so are out of order.
    pub(super) fn disturb(&mut self, rows: usize) {
        self.due = self.due.saturating_add(rows);
    }
}

/// The number of shifts: a multiple of the period of each kind of turn that the crowd takes.
fn shift_count(config: &CrowdConfig, thinks: bool, far_stride: u32) -> u64 {
    let thinking = config.thinking.period.saturating_mul(far_stride.into());
    let periods = [config.reviews.period, config.scans.period, if thinks { thinking } else { 1 }];
    let common = periods.into_iter().fold(1, least_common_multiple);
    common * LEAST_SHIFTS.div_ceil(common)
}

fn least_common_multiple(a: u64, b: u64) -> u64 {
    let (mut divisor, mut rest) = (a, b);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (a / divisor).saturating_mul(b)
}

impl World {
    /// Sorts the shifts that are due. That spoils the spatial index, so it `may_sort` only when that is made anew.
    /// Returns whether any row has moved.
    pub(super) fn sort_rows(&mut self, scheduler: &mut Scheduler, may_sort: bool) -> bool {
        let (far_stride, mut has_moved) = (self.far_stride(), false);
        for index in 0..self.crowds.len() {
            let crowd = &mut self.crowds[index];
            let (rows, order) = (crowd.table.len(), &mut crowd.row_order);
            order.due = order.due.saturating_add(rows / TICKS_PER_ROUND).min(rows);
            if rows < LEAST_ROWS || !may_sort {
                continue;
            }
            let thinks = crowd.tree_states.is_some() || crowd.config.senses.is_some();
            let shifts = shift_count(&crowd.config, thinks, far_stride);
            if shifts > (rows / (4 * BLOCK)) as u64 {
                // To sort so few blocks among themselves gains nothing.
                continue;
            }
            let shifts = shifts as usize;
            for _ in 0..(order.due / (rows / shifts)).min(shifts.div_ceil(CATCH_UP)) {
                scheduler.serial("index", || self.sort_next_shift(index, shifts));
                has_moved = true;
            }
        }
        has_moved
    }

    fn sort_next_shift(&mut self, index: usize, shifts: usize) {
        let crowd = &mut self.crowds[index];
        let (rows, RowOrder { due, next_shift }) = (crowd.table.len(), crowd.row_order);
        let shift = next_shift % shifts;
        crowd.row_order = RowOrder { due: due - rows / shifts, next_shift: shift + 1 };
        let members: Vec<u32> = (shift * BLOCK..rows)
            .step_by(shifts * BLOCK)
            .flat_map(|first| first as u32..rows.min(first + BLOCK) as u32)
            .collect();
        let swaps = &swaps_into_spatial_order(&members, crowd.table.view().positions);
        if swaps.is_empty() {
            return;
        }
        crowd.swap_rows(swaps);
        self.components.swap_rows(index, swaps);
        let ids = crowd.table.view().ids;
        members.into_iter().for_each(|row| self.slots.set_row(ids[row as usize], row));
    }
}
