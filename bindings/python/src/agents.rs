//! Spawning and orders.

use pyo3::prelude::*;
use throng::Agent;

use crate::arguments::{
    Integer, agent_id, agent_ids, crowd_id, for_each_agent, numbers, place, places, points,
};
use crate::error::Fallible;
use crate::records::{Ids, id_array};
use crate::simulation::Simulation;

/// If the argument `name` was given, calls `set` for each agent with its item of that argument.
fn set_each<T: Clone>(
    agents: Vec<Agent>,
    (name, value): (&str, Option<&Bound<'_, PyAny>>),
    read: fn(&str, &Bound<'_, PyAny>) -> Fallible<Vec<T>>,
    set: fn(Agent, T) -> Agent,
) -> Fallible<Vec<Agent>> {
    let Some(value) = value else { return Ok(agents) };
    let items = for_each_agent(name, value, agents.len(), read)?;
    Ok(agents.into_iter().zip(items).map(|(agent, item)| set(agent, item)).collect())
}

#[pymethods]
impl Simulation {
    /// Adds an agent to `crowd` at each of `positions`, and returns their ids. Each option has an item
    /// for each agent, or one for all. `facings` are in degrees and `delays` in seconds.
    #[pyo3(signature = (crowd, positions, *, goals=None, radii=None, speeds=None, facings=None, delays=None))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn spawn<'py>(
        &self,
        py: Python<'py>,
        crowd: Integer,
        positions: &Bound<'py, PyAny>,
        goals: Option<&Bound<'py, PyAny>>,
        radii: Option<&Bound<'py, PyAny>>,
        speeds: Option<&Bound<'py, PyAny>>,
        facings: Option<&Bound<'py, PyAny>>,
        delays: Option<&Bound<'py, PyAny>>,
    ) -> Fallible<Ids<'py>> {
        let crowd = crowd_id(crowd)?;
        let mut agents = places("positions", positions)?.into_iter().map(Agent::at).collect();
        agents = set_each(agents, ("goals", goals), places, Agent::goal)?;
        agents = set_each(agents, ("radii", radii), numbers, Agent::radius)?;
        agents = set_each(agents, ("speeds", speeds), numbers, Agent::speed)?;
        agents = set_each(agents, ("facings", facings), numbers, Agent::facing)?;
        agents = set_each(agents, ("delays", delays), numbers, Agent::delay)?;
        Ok(id_array(py, self.detached(py, |world| Ok(world.engine.spawn_batch(crowd, agents)?))?))
    }

    /// Removes one agent or several.
    fn despawn(&self, py: Python<'_>, agents: &Bound<'_, PyAny>) -> Fallible<()> {
        let agents = agent_ids(agents)?;
        self.call(py, |engine| engine.despawn_batch(&agents))
    }

    /// Sends each agent to its own goal, or all to one. A goal in a wall is not an error, but is
    /// unreachable.
    fn move_to(
        &self,
        py: Python<'_>,
        agents: &Bound<'_, PyAny>,
        goals: &Bound<'_, PyAny>,
    ) -> Fallible<()> {
        let agents = agent_ids(agents)?;
        let goals = for_each_agent("goals", goals, agents.len(), places)?;
        self.call(py, |engine| engine.move_to_batch(agents.into_iter().zip(goals)))
    }

    /// Has agents go to `target` by a path, wherever that moves, and stay within `reach` metres of its body.
    #[pyo3(signature = (agents, target, reach=1.0))]
    fn follow(
        &self,
        py: Python<'_>,
        agents: &Bound<'_, PyAny>,
        target: Integer,
        reach: f32,
    ) -> Fallible<()> {
        let (agents, target) = (agent_ids(agents)?, agent_id(target)?);
        self.call(py, |engine| engine.follow_batch(agents, target, reach))
    }

    /// Has agents keep to velocities, as far as others, walls and their top speeds let them.
    fn move_at(
        &self,
        py: Python<'_>,
        agents: &Bound<'_, PyAny>,
        velocities: &Bound<'_, PyAny>,
    ) -> Fallible<()> {
        let agents = agent_ids(agents)?;
        let velocities = for_each_agent("velocities", velocities, agents.len(), points)?;
        self.call(py, |engine| engine.move_at_batch(agents.into_iter().zip(velocities)))
    }

    /// Ends the orders of agents. They stand, and make way for others.
    fn stop(&self, py: Python<'_>, agents: &Bound<'_, PyAny>) -> Fallible<()> {
        let agents = agent_ids(agents)?;
        self.call_for_each(py, &agents, |engine, agent| engine.stop(agent))
    }

    /// Puts one agent at a walkable place, at rest. It keeps its order.
    fn teleport(
        &self,
        py: Python<'_>,
        agent: Integer,
        position: &Bound<'_, PyAny>,
    ) -> Fallible<()> {
        let (agent, position) = (agent_id(agent)?, place("position", position)?);
        self.call(py, |engine| engine.teleport(agent, position))
    }
}
