//! The space that flying agents move in, with its obstacles.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Region;
use super::octree::{Airways, Octree};
use super::size_classes::SizeClasses;

/// An octree with and without its obstacles, and a flight graph for each size of body.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Air {
    bare: Arc<Octree>,
    pub(super) octree: Arc<Octree>,
    #[serde(skip)]
    airways: SizeClasses<Airways>,
}

impl Air {
    pub(super) fn new(octree: Octree) -> Self {
        let octree = Arc::new(octree);
        Self { bare: octree.clone(), octree, airways: SizeClasses::default() }
    }

    pub(super) fn bare(&self) -> &Octree {
        &self.bare
    }

    pub(super) fn class(&self, radius: f32) -> u32 {
        Airways::class_of(radius, self.octree.voxel())
    }

    pub(super) fn airways(&self, radius: f32) -> &Airways {
        self.airways.get(self.class(radius), || Airways::new(&self.octree, radius))
    }

    /// Adds `obstacles`. With `reset`, they replace all earlier obstacles.
    pub(super) fn fill<'a>(
        &mut self,
        obstacles: impl Iterator<Item = &'a Region>,
        afresh: bool,
    ) -> Result<(), &'static str> {
        let prisms = obstacles.flat_map(Region::prisms);
        let before = if afresh { &self.bare } else { &self.octree };
        self.octree = Arc::new(before.with(&prisms.collect::<Vec<_>>())?);
        self.airways = SizeClasses::default();
        Ok(())
    }
}
