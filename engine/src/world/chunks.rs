//! Splitting the crowds into the chunks that jobs work on.

use bumpalo::Bump;
use crossbeam::utils::CachePadded;
use throng_systems::crowd::{CHUNK_ROWS, CrowdChunk, View};

use super::crowd_state::CrowdState;

/// One value for each chunk, in the order of [`chunks`]. They are padded against false sharing.
pub(crate) type PerChunk<T> = Vec<CachePadded<T>>;

/// Gives `list` one value for each chunk of `crowds`.
pub(crate) fn fit_to_chunks<T: Default>(list: &mut Vec<T>, crowds: &[CrowdState]) {
    let count = crowds.iter().map(|crowd| crowd.table.len().div_ceil(CHUNK_ROWS)).sum();
    list.resize_with(count, T::default);
}

/// The chunks of all agents, crowd after crowd.
pub(crate) fn chunks(crowds: &mut [CrowdState]) -> impl Iterator<Item = CrowdChunk<'_>> {
    let mut agents = 0;
    crowds.iter_mut().flat_map(move |CrowdState { config, table, .. }| {
        let (config, first_of_crowd) = (&*config, agents);
        agents += table.len();
        let crowd_grid_indices = first_of_crowd as u32..agents as u32;
        table.columns().chunks(CHUNK_ROWS).map(move |(first_row, columns)| CrowdChunk {
            config,
            first_row,
            first_grid_index: first_of_crowd + first_row,
            crowd_grid_indices: crowd_grid_indices.clone(),
            columns,
        })
    })
}

/// A read-only view of each crowd.
pub(crate) fn views<'a>(crowds: &'a [CrowdState], arena: &'a Bump) -> &'a [View<'a>] {
    arena.alloc_slice_fill_iter(crowds.iter().map(|crowd| crowd.table.view()))
}
