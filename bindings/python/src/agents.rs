//! Crowds, spawning and orders.

use pyo3::prelude::*;
use pyo3::types::{PyMapping, PyString};
use throng::{Agent, Crowd, Model, Scatter};

use crate::arguments::{
    Integer, agent_id, agent_ids, corners, crowd_id, for_each_agent, numbers, optional_whole,
    place, places, points, whole,
};
use crate::behaviour::{read_tree, read_value};
use crate::error::{Failure, Fallible};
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
    /// Adds a crowd without agents, and returns its number. The options are those of a scene's `[[crowd]]`.
    #[pyo3(signature = (
        *, radius=None, speed=None, arrival_radius=None, on_arrival="stay", hold=false,
        model="orca", team=None, tree=None, policy=None, blackboard=None,
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn add_crowd(
        &self,
        py: Python<'_>,
        radius: Option<f32>,
        speed: Option<f32>,
        arrival_radius: Option<f32>,
        on_arrival: &str,
        hold: bool,
        model: &str,
        team: Option<Integer>,
        tree: Option<&Bound<'_, PyAny>>,
        policy: Option<String>,
        blackboard: Option<&Bound<'_, PyMapping>>,
    ) -> Fallible<usize> {
        if !["stay", "leave"].contains(&on_arrival) {
            let message = format!("on_arrival is `{on_arrival}`, but must be `stay` or `leave`");
            return Err(Failure::invalid(message));
        }
        let mut crowd = Crowd::default().model(model.parse::<Model>()?);
        crowd = crowd.hold(hold).leave_on_arrival(on_arrival == "leave");
        crowd = radius.into_iter().fold(crowd, Crowd::radius);
        crowd = speed.into_iter().fold(crowd, Crowd::speed);
        crowd = arrival_radius.into_iter().fold(crowd, Crowd::arrival_radius);
        crowd = optional_whole("team", team)?.into_iter().fold(crowd, Crowd::team);
        crowd = tree.map(read_tree).transpose()?.into_iter().fold(crowd, Crowd::behaviour);
        crowd = policy.into_iter().fold(crowd, Crowd::policy);
        for item in blackboard.map(|values| values.items()).transpose()?.into_iter().flatten() {
            let (key, value): (String, Bound<'_, PyAny>) = item.extract()?;
            crowd = crowd.value(&key, read_value(&key, &value)?);
        }
        self.detached(py, |world| Ok(world.engine.add_crowd(crowd)?.index()))
    }

    /// Adds an agent to `crowd` at each of `positions`, and returns their ids. Each option has an item
    /// for each agent, or one for all.
    #[pyo3(signature = (crowd, positions, *, goals=None, radii=None, speeds=None))]
    fn spawn<'py>(
        &self,
        py: Python<'py>,
        crowd: Integer,
        positions: &Bound<'py, PyAny>,
        goals: Option<&Bound<'py, PyAny>>,
        radii: Option<&Bound<'py, PyAny>>,
        speeds: Option<&Bound<'py, PyAny>>,
    ) -> Fallible<Ids<'py>> {
        let crowd = crowd_id(crowd)?;
        let mut agents = places("positions", positions)?.into_iter().map(Agent::at).collect();
        agents = set_each(agents, ("goals", goals), places, Agent::goal)?;
        agents = set_each(agents, ("radii", radii), numbers, Agent::radius)?;
        agents = set_each(agents, ("speeds", speeds), numbers, Agent::speed)?;
        Ok(id_array(py, self.detached(py, |world| Ok(world.engine.spawn_batch(crowd, agents)?))?))
    }

    /// Adds `count` agents to `crowd` at random free spots, between the two corners of `area` if that is
    /// given, and returns their ids. `goal` is a place or "random".
    #[pyo3(signature = (crowd, count, *, area=None, goal=None))]
    fn scatter<'py>(
        &self,
        py: Python<'py>,
        crowd: Integer,
        count: Integer,
        area: Option<&Bound<'py, PyAny>>,
        goal: Option<&Bound<'py, PyAny>>,
    ) -> Fallible<Ids<'py>> {
        let (crowd, mut scatter) = (crowd_id(crowd)?, Scatter::count(whole("count", count)?));
        if let Some(area) = area {
            let [corner, opposite] = corners("area", area)?;
            scatter = scatter.area(corner, opposite);
        }
        scatter = match goal {
            None => scatter,
            Some(goal) if !goal.is_instance_of::<PyString>() => scatter.goal(place("goal", goal)?),
            Some(word) if word.eq("random")? => scatter.random_goals(),
            Some(word) => {
                let message = format!("goal is `{word}`, but must be a place or `random`");
                return Err(Failure::invalid(message));
            }
        };
        Ok(id_array(py, self.detached(py, |world| Ok(world.engine.scatter(crowd, scatter)?))?))
    }

    /// Removes one agent or several.
    fn despawn(&self, py: Python<'_>, agents: &Bound<'_, PyAny>) -> Fallible<()> {
        let agents = agent_ids(agents)?;
        self.with(py, |world| Ok(world.engine.despawn_batch(&agents)?))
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
        self.with(py, |world| Ok(world.engine.move_to_batch(agents.into_iter().zip(goals))?))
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
        self.with(py, |world| Ok(world.engine.follow_batch(agents, target, reach)?))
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
        self.with(py, |world| Ok(world.engine.move_at_batch(agents.into_iter().zip(velocities))?))
    }

    /// Ends the orders of agents. They stand, and make way for others.
    fn stop(&self, py: Python<'_>, agents: &Bound<'_, PyAny>) -> Fallible<()> {
        let agents = agent_ids(agents)?;
        self.with(py, |world| {
            // All ids are looked up first, so that no agent is stopped if one id is stale.
            agents.iter().try_for_each(|&agent| world.engine.agent(agent).map(drop))?;
            Ok(agents.iter().try_for_each(|&agent| world.engine.stop(agent))?)
        })
    }

    /// Puts one agent at a walkable place, at rest. It keeps its order.
    fn teleport(
        &self,
        py: Python<'_>,
        agent: Integer,
        position: &Bound<'_, PyAny>,
    ) -> Fallible<()> {
        let (agent, position) = (agent_id(agent)?, place("position", position)?);
        self.with(py, |world| Ok(world.engine.teleport(agent, position)?))
    }
}
