//! Perception: sight, hearing, memory, influence maps, fog and cover.

mod cover;
mod hearing;
mod influence;
mod memory;
mod sight;

pub use cover::{CoverPoints, CoverQuery};
pub use hearing::{Hearing, Sound, SoundIndex, SoundKeys};
pub use influence::{
    Combination, CombinationChunk, EXPLORED, FogChunk, FogScratch, InfluenceChunk, InfluenceMap,
    InfluenceSampler, LinesOfSight, PageContents, Passages, VISIBLE, Viewer,
};
pub use memory::{MAX_MEMORY_RECORDS, MemoryChange, MemoryRecord, NOBODY, PerceptionMemory, Sense};
pub use sight::{ClusterHeights, Observer, Sight, Sighting, Visibles};
