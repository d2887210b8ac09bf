//! Reading one agent's flag, counter or number out of the blocks of 64 agents that version 1 kept.

use serde::Deserialize;

use super::durable::Rows;
use super::values::Raw;
use crate::{Error, Result};

const BLOCK: usize = 64;

#[derive(Deserialize)]
pub(super) struct Minds {
    /// Each has a bit for each agent of a block.
    masks: PerBlock,
    /// Each has a word for each agent of a block, as has each of `columns`.
    counters: PerBlock,
    columns: PerBlock,
    pub(super) rows: usize,
}

/// As 32-bit words.
#[derive(Deserialize)]
struct PerBlock {
    /// What a new block holds.
    fresh: Vec<u32>,
    items: Vec<u32>,
}

impl PerBlock {
    fn word(&self, row: usize, index: usize) -> u32 {
        self.items[row / BLOCK * self.fresh.len() + index]
    }
}

impl Minds {
    /// Checks that there are whole blocks for so many `rows`. The readers below count on that.
    pub(super) fn check(&self, rows: usize) -> Result<()> {
        let is_whole =
            |part: &PerBlock| part.items.len() == rows.div_ceil(BLOCK) * part.fresh.len();
        if self.rows == rows
            && [&self.masks, &self.counters, &self.columns].into_iter().all(is_whole)
        {
            return Ok(());
        }
        Err(Error::format("the state of a tree does not match its crowd"))
    }

    pub(super) fn mask_count(&self) -> usize {
        self.masks.fresh.len() / 2
    }

    pub(super) fn counter_count(&self) -> usize {
        self.counters.fresh.len() / BLOCK
    }

    /// What each column starts as.
    pub(super) fn initial_values(&self) -> Vec<f32> {
        self.columns.fresh.chunks_exact(BLOCK).map(|column| f32::from_bits(column[0])).collect()
    }

    /// The agents that are in a mask.
    pub(super) fn members(&self, mask: usize) -> Rows {
        let is_set =
            |&row: &usize| self.masks.word(row, 2 * mask + row % BLOCK / 32) >> (row % 32) & 1 == 1;
        (0..self.rows).filter(is_set).collect()
    }

    pub(super) fn counter(&self, row: usize, counter: usize) -> u32 {
        self.counters.word(row, counter * BLOCK + row % BLOCK)
    }

    pub(super) fn number(&self, row: usize, column: usize) -> f32 {
        f32::from_bits(self.columns.word(row, column * BLOCK + row % BLOCK))
    }

    /// The value in `width` columns from `first`.
    pub(super) fn value(&self, row: usize, first: usize, width: usize) -> Raw {
        [self.number(row, first), self.number(row, first + width - 1)]
    }
}
