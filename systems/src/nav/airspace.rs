//! The space that flying agents move in, with its obstacles.

use std::sync::Arc;

use super::Region;
use super::lazy_map::LazyMap;
use super::octree::{FlightGraph, Octree};

/// An octree with and without its obstacles, and a flight graph for each size of body.
#[derive(Clone, Debug)]
pub(super) struct Airspace {
    base: Arc<Octree>,
    pub(super) octree: Arc<Octree>,
    flight_graphs: LazyMap<FlightGraph>,
}

impl Airspace {
    pub(super) fn new(octree: Octree) -> Self {
        let octree = Arc::new(octree);
        Self { base: octree.clone(), octree, flight_graphs: LazyMap::default() }
    }

    pub(super) fn base(&self) -> &Octree {
        &self.base
    }

    pub(super) fn class(&self, radius: f32) -> u32 {
        FlightGraph::class_of(radius, self.octree.voxel())
    }

    pub(super) fn flight_graph(&self, radius: f32) -> &FlightGraph {
        self.flight_graphs
            .get(u64::from(self.class(radius)), || FlightGraph::new(&self.octree, radius))
    }

    /// Adds `obstacles`. With `reset`, they replace all earlier obstacles.
    pub(super) fn add_obstacles<'a>(
        &mut self,
        obstacles: impl Iterator<Item = &'a Region>,
        reset: bool,
    ) -> Result<(), &'static str> {
        let prisms = obstacles.flat_map(Region::prisms);
        let before = if reset { &self.base } else { &self.octree };
        self.octree = Arc::new(before.with(&prisms.collect::<Vec<_>>())?);
        self.flight_graphs = LazyMap::default();
        Ok(())
    }
}
