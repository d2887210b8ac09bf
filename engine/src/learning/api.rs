//! Learned policies, and the observations and actions that they are trained on.

use throng_systems::crowd::View;
use throng_systems::math::Vec2;

use super::sensor::{NeighbourLookup, ObservedScene, Observer, Sensor};
use crate::core::limits::{NUMBER, check_point};
use crate::state::State;
use crate::world::Location;
use crate::{AgentId, Error, Observation, Policy, Result, Simulation, ValueKind};

/// The number of agents that one job observes.
const CHUNK: usize = 256;

impl Simulation {
    /// Adds a policy that crowds and trees can name. Add it after the layers that it observes, and before the crowds
    /// that use it.
    pub fn add_policy(&mut self, policy: Policy) -> Result<()> {
        self.state.add_policy(policy)
    }

    /// The current observations of `agents`, one row after another, as a policy would be given
    /// them. `goals` has one goal for each agent, which replaces the goal of its order. Observing
    /// does not change the result of any step.
    pub fn observe(
        &mut self,
        observation: &Observation,
        agents: &[AgentId],
        goals: Option<&[[f32; 2]]>,
    ) -> Result<Vec<f32>> {
        self.check_not_panicked()?;
        let sensor = Sensor::new(observation, self.state.terrain(), &self.state.layers)?;
        self.runtime.index_positions(self.state.unlogged());
        let (workers, index) = (&mut self.runtime.workers, &self.runtime.scratch.index);
        let (state, size) = (&*self.state, observation.size());
        let batch = ObserverBatch::new(state, agents, goals)?;
        let columns = batch.columns(observation.keys())?;
        let scene = ObservedScene {
            terrain: state.terrain(),
            layers: &state.layers.maps,
            neighbours: NeighbourLookup::new(workers.instruction_set, index),
        };

        let mut rows = vec![0.0; agents.len() * size];
        let chunks = batch.entries.chunks(CHUNK).zip(rows.chunks_mut(CHUNK * size));
        let mut phase = workers.scheduler.phase("observe");
        phase.job("observe", 20 * agents.len() * size, chunks, |(entries, rows), _| {
            for (&entry, row) in entries.iter().zip(rows.chunks_mut(size)) {
                let (crowd, agent) = (entry.0.crowd.index(), batch.observer(entry));
                let tree = (!columns[crowd].is_empty())
                    .then(|| state.agent_tree(agent.view.ids[agent.row]).ok())
                    .flatten();
                let values = columns[crowd]
                    .iter()
                    .filter_map(|&column| Some(tree?.packed(column, ValueKind::Number)?[0]));
                sensor.observe(&scene, &agent, values, row);
            }
        });
        phase.run();
        Ok(rows)
    }

    /// Moves `agents` as a policy with that observation would if it gave `actions`. After an error
    /// no agent has been changed. An action is a velocity in the observation's frame, in units of
    /// the agent's top speed, which the agent [keeps to](Self::move_at). That replaces the agent's
    /// order, so a host that acts must keep the `goals` itself.
    pub fn act(
        &mut self,
        observation: &Observation,
        agents: &[AgentId],
        goals: Option<&[[f32; 2]]>,
        actions: &[[f32; 2]],
    ) -> Result<()> {
        let velocities =
            self.convert(observation, agents, goals, "action", actions, Sensor::velocity)?;
        self.move_at_batch(agents.iter().copied().zip(velocities))
    }

    /// The actions that would ask for these `velocities`, in metres per second: the labels for learning to imitate.
    pub fn actions_for(
        &self,
        observation: &Observation,
        agents: &[AgentId],
        goals: Option<&[[f32; 2]]>,
        velocities: &[[f32; 2]],
    ) -> Result<Vec<[f32; 2]>> {
        self.convert(observation, agents, goals, "velocity", velocities, Sensor::action)
    }

    fn convert(
        &self,
        observation: &Observation,
        agents: &[AgentId],
        goals: Option<&[[f32; 2]]>,
        what: &str,
        vectors: &[[f32; 2]],
        convert: fn(&Sensor, &Observer<'_>, Vec2) -> Vec2,
    ) -> Result<Vec<[f32; 2]>> {
        let (sensor, batch) = (
            Sensor::new(observation, self.state.terrain(), &self.state.layers)?,
            ObserverBatch::new(&self.state, agents, goals)?,
        );
        check_count(what, vectors.len(), agents.len())?;
        let each = |((agent, &entry), &vector): ((&AgentId, &BatchEntry), &[f32; 2])| {
            vector
                .iter()
                .try_for_each(|&part| NUMBER.check(what, part).map(drop))
                .map_err(|error| error.about(agent))?;
            Ok(convert(&sensor, &batch.observer(entry), vector.into()).into())
        };
        agents.iter().zip(&batch.entries).zip(vectors).map(each).collect()
    }
}

/// Where an agent is stored, and its goal.
type BatchEntry = (Location, Option<Vec2>);

/// The agents that one call of the API observes or moves, looked up and checked.
struct ObserverBatch<'a> {
    state: &'a State,
    /// The columns of each crowd.
    views: Vec<View<'a>>,
    entries: Vec<BatchEntry>,
}

impl<'a> ObserverBatch<'a> {
    fn new(state: &'a State, agents: &[AgentId], goals: Option<&[[f32; 2]]>) -> Result<Self> {
        goals.iter().try_for_each(|goals| check_count("goal", goals.len(), agents.len()))?;
        let views: Vec<_> = state.world.crowds.iter().map(|crowd| crowd.table.view()).collect();
        let entry = |(index, &agent): (usize, &AgentId)| {
            let at = state.world.slots.locate(agent)?;
            let given = goals.map(|goals| check_point("goal", goals[index])).transpose();
            let own = || views[at.crowd.index()].destination(at.row as usize);
            Ok((at, given.map_err(|error| error.about(agent))?.or_else(own)))
        };
        let entries = agents.iter().enumerate().map(entry).collect::<Result<_>>()?;
        Ok(Self { state, views, entries })
    }

    fn observer(&self, (at, goal): BatchEntry) -> Observer<'_> {
        let crowd = at.crowd.index();
        Observer {
            view: &self.views[crowd],
            row: at.row as usize,
            team_bit: self.views[crowd]
                .team_bit(at.row as usize, &self.state.world.crowds[crowd].config),
            goal,
        }
    }

    /// The column of each of `keys`, for each crowd that has an agent in the batch.
    fn columns(&self, keys: &[String]) -> Result<Vec<Vec<usize>>> {
        let mut columns = vec![Vec::new(); self.views.len()];
        for (at, _) in &self.entries {
            let crowd = at.crowd.index();
            for key in &keys[columns[crowd].len()..] {
                let bound_tree =
                    self.state.agent_tree(self.views[crowd].ids[at.row as usize])?.bound_tree;
                columns[crowd].push(bound_tree.key(key, Some(ValueKind::Number))?.0);
            }
        }
        Ok(columns)
    }
}

fn check_count(what: &str, count: usize, agents: usize) -> Result<()> {
    if count == agents {
        Ok(())
    } else {
        Err(Error::invalid(format!(
            "each of the {agents} agents needs one {what}, but there are {count}"
        )))
    }
}
