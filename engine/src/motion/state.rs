//! What the stages of motion keep from step to step, and what they hand one another within a step.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use throng_systems::crowd::{Heaps, MotionConfig, SteeringTarget};
use throng_systems::motion::character::Carriage;
use throng_systems::motion::{Avoidance, Exchange, Facing, Stance};
use throng_systems::nav::Terrain;
use throng_systems::sense::InfluenceMap;
use throng_systems::spatial::{Layers, Record, Storey};

use super::potentials::Potentials;
use crate::AgentId;
use crate::navigation::Navigation;
use crate::world::{PerChunk, World, fit_to_chunks};
use crate::zones::Zones;

/// The state of motion that is in no column.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Motion {
    pub(crate) avoidance: Avoidance,
    /// Whether agents at rest fall asleep.
    pub(crate) may_sleep: bool,
    pub(crate) heaps: Heaps,
    /// The controllers of the characters that players move.
    pub(crate) carriages: BTreeMap<AgentId, Carriage>,
    /// The potential fields of each crowd that has any, with the crowd's index.
    pub(crate) potentials: Vec<(usize, Potentials)>,
}

impl Motion {
    pub(crate) fn new(avoidance: Avoidance, may_sleep: bool) -> Self {
        Self {
            avoidance,
            may_sleep,
            heaps: Heaps::default(),
            carriages: BTreeMap::new(),
            potentials: Vec::new(),
        }
    }

    pub(crate) fn release_scratch(&mut self) {
        self.potentials
            .iter_mut()
            .for_each(|(_, potentials)| potentials.density_grid.release_scratch());
    }
}

impl Hash for Motion {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.heaps, &self.carriages, &self.potentials).hash(hasher);
    }
}

/// What steering and integration read besides the agents.
#[derive(Clone, Copy)]
pub(crate) struct Environment<'a> {
    /// `None` on open ground.
    pub(crate) navigation: Option<&'a Navigation>,
    pub(crate) layers: &'a [InfluenceMap],
    pub(crate) zones: &'a Zones,
}

/// Buffers that carry nothing from one step to the next. All but `chunks` go by index in the neighbour grid.
#[derive(Default)]
pub(crate) struct MotionScratch {
    pub(super) chunks: PerChunk<ChunkMotion>,
    /// Until the grid is sorted, their memory holds its records.
    pub(super) exchanges: Vec<Exchange>,
    pub(super) stances: Vec<Stance>,
    /// Empty unless the map has heights.
    pub(super) storeys: Vec<Storey>,
    /// Empty unless some crowd has avoidance layers of its own.
    pub(super) layers: Vec<Layers>,
    /// Empty unless some crowd has a limit on turning.
    pub(super) facings: Vec<Facing>,
}

/// What one chunk of rows keeps from stage to stage.
#[derive(Default)]
pub(super) struct ChunkMotion {
    /// The rows whose right of way is reviewed in this tick.
    pub(super) contenders: Vec<u16>,
    pub(super) has_claims: bool,
    /// By row, if the crowd steers by other agents.
    pub(super) targets: Vec<Option<SteeringTarget>>,
}

impl MotionScratch {
    /// Sizes the buffers for this step's agents.
    pub(crate) fn fit(&mut self, world: &World, terrain: Option<&Terrain>) {
        let agents = world.slots.living();
        let any = |needs: fn(&MotionConfig) -> bool| {
            world.crowds.iter().any(|crowd| needs(&crowd.config.motion))
        };
        let length = |is_needed: bool| if is_needed { agents } else { 0 };
        fit_to_chunks(&mut self.chunks, &world.crowds);
        self.exchanges.resize_with(agents, Default::default);
        self.stances.resize_with(agents, Default::default);
        self.storeys
            .resize_with(length(terrain.is_some_and(Terrain::has_heights)), Default::default);
        self.facings.resize_with(
            length(any(|motion| motion.manner.agility.limits_turning())),
            Default::default,
        );
        self.layers.clear();
        if any(|motion| motion.layers.avoids != Layers::DEFAULT.avoids) {
            for crowd in &world.crowds {
                self.layers
                    .extend(std::iter::repeat_n(crowd.config.motion.layers, crowd.table.len()));
            }
        }
    }

    /// Lends the spatial index memory to sort in, which steering fills only later.
    pub(crate) fn sort_records(&mut self) -> &mut [Record] {
        Exchange::as_records(&mut self.exchanges)
    }
}
