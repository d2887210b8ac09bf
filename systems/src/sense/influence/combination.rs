//! Maps that are worked out from two others.

use super::update::CHUNK_PAGES;
use super::{InfluenceMap, Values};

/// How two influence maps are combined into a third.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combination {
    /// The sum of both.
    Sum,
    /// The first minus the second.
    Difference,
    /// Their sum minus their absolute difference, which is high only where both are.
    Tension,
}

/// The job of combining some pages.
pub struct CombinationChunk<'a> {
    how: Combination,
    parts: [&'a InfluenceMap; 2],
    pages: &'a [u32],
    values: &'a mut [Values],
}

impl InfluenceMap {
    /// The jobs that make this map a combination of two with the same cells. Its live pages are theirs.
    pub fn combine<'a>(
        &'a mut self,
        how: Combination,
        parts: [&'a Self; 2],
    ) -> impl Iterator<Item = CombinationChunk<'a>> {
        self.activities.iter_mut().for_each(|own| own.is_wanted = false);
        for part in parts {
            for (&page, passages) in part.values.keys().iter().zip(&part.passages) {
                let slot = self.admit_with(page as usize, |_| passages.clone());
                self.activities[slot].is_wanted = true;
            }
        }
        self.drop_unwanted();
        let (pages, values) = self.values.keys_and_items();
        (pages.chunks(CHUNK_PAGES).zip(values.chunks_mut(CHUNK_PAGES)))
            .map(move |(pages, values)| CombinationChunk { how, parts, pages, values })
    }
}

impl CombinationChunk<'_> {
    /// Fills the pages.
    pub fn run(self) {
        for (&page, values) in self.pages.iter().zip(self.values) {
            let [first, second] =
                self.parts.map(|part| part.values.get(page as usize).unwrap_or(&Values::ZERO));
            let pairs = values.cells.iter_mut().zip(first.cells.iter().zip(&second.cells));
            match self.how {
                Combination::Sum => pairs.for_each(|(cell, (a, b))| *cell = a + b),
                Combination::Difference => pairs.for_each(|(cell, (a, b))| *cell = a - b),
                Combination::Tension => {
                    pairs.for_each(|(cell, (&a, &b))| *cell = 2.0 * crate::math::min(a, b))
                }
            }
        }
    }
}
