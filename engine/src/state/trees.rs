//! Halting trees between their ticks, and replacing a crowd's tree.

use std::ops::Range;

use throng_systems::decide::TreeStates;

use super::State;
use crate::behaviour::{Brain, Recipe, Resources, Surroundings, Trees, halt_rows};
use crate::world::CrowdState;
use crate::{AgentId, Behaviour, CrowdId, Map, Result, Value};

impl State {
    /// The named things that a tree can refer to when it is compiled.
    pub(crate) fn resources(&self) -> Resources<'_> {
        let Self { trees, layers, objects, units, bus, policies, texts, .. } = self;
        Resources {
            host_leaves: &trees.host_leaves,
            terrain: self.terrain(),
            layers,
            objects,
            units,
            bus,
            policies,
            texts,
        }
    }

    /// Splits the state for ticking trees: the crowds to change, their trees, and what the trees
    /// read.
    pub(crate) fn crowds_in_surroundings(
        &mut self,
    ) -> (&mut [CrowdState], &Trees, Surroundings<'_>) {
        let Self {
            world,
            navigation,
            layers,
            cover,
            objects,
            units,
            bus,
            texts,
            motion,
            scripts,
            trees,
            ..
        } = self;
        let map = navigation.as_ref().map(|navigation| &navigation.map);
        let surroundings = Surroundings {
            terrain: map.map(Map::terrain),
            layers: &layers.maps,
            cover,
            objects,
            units,
            bus,
            texts,
            map,
            occupancy: &motion.occupancy,
            nearby: None,
            slots: &world.slots,
            scripts,
            seed: world.seed,
            tick: world.time.tick,
            dt: world.time.dt,
            stride: 1,
        };
        (&mut world.crowds, trees, surroundings)
    }

    /// An agent's tree, its crowd's blackboards, and its row.
    pub(crate) fn tree_state(&self, agent: AgentId) -> Result<(&Brain, (&TreeStates, usize))> {
        self.trees.tree_state(&self.world.crowds, &self.world.slots, agent)
    }

    pub(crate) fn set_value(&mut self, agent: AgentId, key: &str, value: &Value) -> Result<()> {
        self.trees.set_value(&mut self.world, &self.texts, agent, key, value)
    }

    /// Halts the running nodes of some rows of a crowd, and applies the requests that halting
    /// makes.
    pub(super) fn halt_trees(&mut self, crowd: CrowdId, rows: Range<usize>) {
        self.trees.is_halting = true;
        let (crowds, trees, surroundings) = self.crowds_in_surroundings();
        let requests = trees
            .brain(crowd)
            .map(|brain| halt_rows(&mut crowds[crowd.index()], brain, &surroundings, rows));
        self.trees.is_halting = false;
        let mut events = std::mem::take(&mut self.pending_events);
        requests.into_iter().flatten().for_each(|request| self.grant(request, &mut events));
        self.pending_events = events;
    }

    pub(crate) fn set_behaviour(&mut self, crowd: CrowdId, behaviour: Behaviour) -> Result<()> {
        let brain = self.brain_for(crowd, behaviour)?;
        self.install(crowd, brain);
        Ok(())
    }

    /// Newly compiled trees for the crowds whose files have changed.
    pub(crate) fn reread_behaviours(&self) -> Result<Vec<(CrowdId, Brain)>> {
        let mut brains = Vec::new();
        for (crowd, brain) in self.trees.brains() {
            if let Some(behaviour) = brain.recipe.behaviour.reread()? {
                brains.push((crowd, self.brain_for(crowd, behaviour)?));
            }
        }
        Ok(brains)
    }

    pub(super) fn brain_for(&self, crowd: CrowdId, behaviour: Behaviour) -> Result<Brain> {
        let (config, old) = (&self.world.crowd(crowd)?.config, self.trees.brain(crowd));
        Brain::new(Recipe::after(old, behaviour), self.resources(), config, old.is_none())
    }

    /// Halts a crowd's old tree, and gives it a new one.
    pub(crate) fn install(&mut self, crowd: CrowdId, brain: Brain) {
        self.halt_trees(crowd, 0..self.world.crowds[crowd.index()].table.len());
        if let Some(navigation) = self.navigation.as_ref().filter(|_| brain.takes_cover()) {
            self.cover.prepare(navigation.terrain());
        }
        self.trees.install(&mut self.world, crowd, brain);
    }
}
