//! Halting trees between their ticks, and giving crowds other ones.

use std::ops::Range;

use bumpalo::Bump;
use throng_systems::decide::{BLOCK, Minds};

use super::{CrowdState, Request, State};
use crate::behaviour::{Brain, Recipe, Surroundings, Thinkers};
use crate::{AgentId, Behaviour, CrowdId, Error, Result, Value};

impl CrowdState {
    /// `agent` is one of it, to name in an error.
    pub(crate) fn mind(&self, agent: AgentId) -> Result<(&Brain, &Minds)> {
        self.rules.brain.as_ref().zip(self.minds.as_ref()).ok_or_else(|| no_tree(agent))
    }
}

impl State {
    /// The crowds, to change, and what their trees read.
    pub(crate) fn crowds_in_surroundings(&mut self) -> (&mut [CrowdState], Surroundings<'_>) {
        let Self { crowds, navigation, layers, shelter, objects, units, bus, texts, .. } = self;
        let terrain = navigation.as_ref().map(|navigation| navigation.map.terrain());
        (
            crowds,
            Surroundings {
                terrain,
                layers: &layers.maps,
                shelter,
                objects,
                units,
                bus,
                texts,
                map: navigation.as_ref().map(|navigation| &navigation.map),
                heaps: &self.heaps,
                nearby: None,
                slots: &self.slots,
                scripts: &self.scripts,
                seed: self.seed,
                tick: self.tick,
                dt: self.avoidance.dt,
                stride: 1,
            },
        )
    }

    /// An agent's brain, its crowd's minds, and its row.
    pub(crate) fn mind(&self, agent: AgentId) -> Result<(&Brain, (&Minds, usize))> {
        let at = self.slots.locate(agent)?;
        let (brain, minds) = self.crowds[at.crowd.index()].mind(agent)?;
        Ok((brain, (minds, at.row as usize)))
    }

    pub(crate) fn set_value(&mut self, agent: AgentId, key: &str, value: &Value) -> Result<()> {
        let at = self.slots.locate(agent)?;
        let CrowdState { rules, minds, .. } = &mut self.crowds[at.crowd.index()];
        let (brain, minds) =
            rules.brain.as_ref().zip(minds.as_mut()).ok_or_else(|| no_tree(agent))?;
        brain.write((minds, at.row as usize), key, value, &self.texts)
    }

    /// Halts all that runs for some rows of a crowd.
    pub(super) fn halt_trees(&mut self, crowd: CrowdId, rows: Range<usize>) {
        self.is_halting = true;
        let requests = self.call_halts(crowd, rows);
        self.is_halting = false;
        let mut events = std::mem::take(&mut self.untold);
        requests.into_iter().for_each(|request| self.grant(request, &mut events));
        self.untold = events;
    }

    fn call_halts(&mut self, crowd: CrowdId, rows: Range<usize>) -> Vec<Request> {
        let (arena, mut requests, (crowds, world)) =
            (Bump::new(), Vec::new(), self.crowds_in_surroundings());
        let CrowdState { rules, table, minds, recollections } = &mut crowds[crowd.index()];
        let Some((brain, minds)) = rules.brain.as_ref().zip(minds.as_mut()) else {
            return requests;
        };
        let mut desk = brain.desk(&arena);
        for first in (rows.start / BLOCK * BLOCK..rows.end).step_by(BLOCK) {
            let agents = (0..BLOCK)
                .fold(0, |mask, lane| mask | u64::from(rows.contains(&(first + lane))) << lane);
            let (columns, recollections) =
                (table.columns().run(first, BLOCK), &recollections[first * rules.memory()..]);
            brain.halt(
                &world,
                Thinkers { rules, columns, recollections, outbox: &mut requests },
                &mut minds.block(first),
                &mut desk,
                agents,
            );
        }
        requests
    }

    pub(crate) fn set_behaviour(&mut self, crowd: CrowdId, behaviour: Behaviour) -> Result<()> {
        let brain = self.brain_for(crowd, behaviour)?;
        self.install(crowd, brain);
        Ok(())
    }

    /// New brains for the crowds whose files have changed.
    pub(crate) fn reread_behaviours(&self) -> Result<Vec<(CrowdId, Brain)>> {
        let mut brains = Vec::new();
        for (crowd, id) in self.crowds.iter().zip((0..).map(CrowdId)) {
            if let Some(behaviour) = crowd
                .rules
                .brain
                .as_ref()
                .map(|brain| brain.recipe.behaviour.reread())
                .transpose()?
                .flatten()
            {
                brains.push((id, self.brain_for(id, behaviour)?));
            }
        }
        Ok(brains)
    }

    pub(super) fn brain_for(&self, crowd: CrowdId, behaviour: Behaviour) -> Result<Brain> {
        let rules = &self.crowd(crowd)?.rules;
        Brain::new(
            Recipe::after(rules.brain.as_ref(), behaviour),
            self,
            rules,
            rules.brain.is_none(),
        )
    }

    pub(crate) fn install(&mut self, crowd: CrowdId, brain: Brain) {
        let rows = self.crowds[crowd.index()].table.len();
        self.halt_trees(crowd, 0..rows);
        if let Some(navigation) = self.navigation.as_ref().filter(|_| brain.takes_cover()) {
            self.shelter.prepare(navigation.map.terrain());
        }
        let CrowdState { rules, minds, .. } = &mut self.crowds[crowd.index()];
        *minds = Some(brain.minds(rows, rules.brain.as_ref().zip(minds.as_ref())));
        rules.brain = Some(brain);
        // Visits name their nodes by number.
        for (&agent, visits) in &mut self.traces.0 {
            if self.slots.find(agent).is_some_and(|place| place.crowd == crowd) {
                visits.clear();
            }
        }
    }
}

fn no_tree(agent: AgentId) -> Error {
    Error::invalid(format!(
        "{agent} has no tree and no blackboard, because its crowd has no behaviour"
    ))
}
