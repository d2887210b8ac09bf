//! One crowd's components, as its tree borrows them.

use throng_systems::crowd::CHUNK_ROWS;

use super::component_store::{Components, PAGE_ROWS, Page};

/// The components of some rows of a crowd.
pub(crate) trait ComponentRows: Send + Sync {
    /// The page that has a `row` of the crowd, given the hash of the component's name.
    fn page(&mut self, key: u64, row: usize) -> Option<&mut Page>;
}

/// All rows of the crowd with this index.
impl ComponentRows for (&mut Components, usize) {
    fn page(&mut self, key: u64, row: usize) -> Option<&mut Page> {
        self.0.page_mut(key, self.1, row)
    }
}

/// The pages of one chunk, for each component.
#[derive(Default)]
pub(crate) struct ChunkComponents<'a>(Vec<(u64, Vec<&'a mut Page>)>);

impl ComponentRows for ChunkComponents<'_> {
    fn page(&mut self, key: u64, row: usize) -> Option<&mut Page> {
        let (_, pages) = self.0.iter_mut().find(|component| component.0 == key)?;
        Some(&mut **pages.get_mut(row % CHUNK_ROWS / PAGE_ROWS)?)
    }
}

impl Components {
    /// Splits all components by crowd and chunk.
    pub(crate) fn by_chunk(&mut self) -> Vec<Vec<ChunkComponents<'_>>> {
        let (keys, mut crowds) =
            (self.keys().collect::<Vec<_>>(), Vec::<Vec<ChunkComponents<'_>>>::new());
        for (key, by_crowd) in keys.into_iter().zip(self.pages()) {
            crowds.resize_with(by_crowd.len().max(crowds.len()), Vec::new);
            for (chunks, pages) in crowds.iter_mut().zip(by_crowd) {
                chunks.resize_with(pages.len().div_ceil(CHUNK_ROWS / PAGE_ROWS), Default::default);
                let mut pages = pages.into_iter();
                for chunk in chunks {
                    chunk.0.push((key, pages.by_ref().take(CHUNK_ROWS / PAGE_ROWS).collect()));
                }
            }
        }
        crowds
    }
}
