//! Bodies that the host or a player moves, and what steering goes by.

use pyo3::prelude::*;
use throng::Controls;

use crate::arguments::{
    Integer, agent_id, agent_ids, crowd_id, for_each_agent, optional_agent, place, places, point,
    points,
};
use crate::error::Fallible;
use crate::records::{Ids, fields, id_array, record, variant_name};
use crate::simulation::Simulation;

#[pymethods]
impl Simulation {
    /// Sets the positions to which the host has moved agents. They keep their velocities and paths, and slide along walls.
    fn write_positions(
        &self,
        py: Python<'_>,
        agents: &Bound<'_, PyAny>,
        positions: &Bound<'_, PyAny>,
    ) -> Fallible<()> {
        let agents = agent_ids(agents)?;
        let positions = for_each_agent("positions", positions, agents.len(), places)?;
        self.call(py, |engine| engine.write_positions(agents.into_iter().zip(positions)))
    }

    /// Sets agents' real velocities, which others' avoidance and limits on acceleration go by.
    fn write_velocities(
        &self,
        py: Python<'_>,
        agents: &Bound<'_, PyAny>,
        velocities: &Bound<'_, PyAny>,
    ) -> Fallible<()> {
        let agents = agent_ids(agents)?;
        let velocities = for_each_agent("velocities", velocities, agents.len(), points)?;
        self.call(py, |engine| engine.write_velocities(agents.into_iter().zip(velocities)))
    }

    /// Has a kinematic body go straight to a walkable place in the next step. Others make way.
    fn drive(&self, py: Python<'_>, agent: Integer, position: &Bound<'_, PyAny>) -> Fallible<()> {
        let (agent, position) = (agent_id(agent)?, place("position", position)?);
        self.call(py, |engine| engine.drive(agent, position))
    }

    /// Sets whom agents' steering pursues or evades; None for the nearest that each sees.
    fn set_target(
        &self,
        py: Python<'_>,
        agents: &Bound<'_, PyAny>,
        target: Option<Integer>,
    ) -> Fallible<()> {
        let (mut agents, target) = (agent_ids(agents)?, optional_agent(target)?);
        // The engine refuses an agent as its own target, and that must come before any change.
        agents.sort_by_key(|&agent| Some(agent) != target);
        self.call_for_each(py, &agents, |engine, agent| engine.set_target(agent, target))
    }

    /// Sets the panic of a crowd that has the social force model, from 0 to 1.
    fn set_panic(&self, py: Python<'_>, crowd: Integer, panic: f32) -> Fallible<()> {
        let crowd = crowd_id(crowd)?;
        self.call(py, |engine| engine.set_panic(crowd, panic))
    }

    /// Has a player move an agent whose model is "character", until the next call. A `heading` of length 1 is full speed.
    #[pyo3(signature = (agent, heading, *, run=false, jump=false))]
    fn control(
        &self,
        py: Python<'_>,
        agent: Integer,
        heading: &Bound<'_, PyAny>,
        run: bool,
        jump: bool,
    ) -> Fallible<()> {
        let controls = Controls::default().heading(point("heading", heading)?).run(run).jump(jump);
        let agent = agent_id(agent)?;
        self.call(py, |engine| engine.control(agent, controls))
    }

    /// Hands a character back to its orders and its tree.
    fn release_control(&self, py: Python<'_>, agent: Integer) -> Fallible<()> {
        let agent = agent_id(agent)?;
        self.call(py, |engine| engine.release_control(agent))
    }

    /// The ids of all characters.
    fn characters<'py>(&self, py: Python<'py>) -> Fallible<Ids<'py>> {
        Ok(id_array(py, self.call(py, |engine| Ok(engine.characters().collect()))?))
    }

    /// One character.
    fn character<'py>(&self, py: Python<'py>, agent: Integer) -> Fallible<Bound<'py, PyAny>> {
        let agent = agent_id(agent)?;
        let state = self.call(py, |engine| engine.character(agent))?;
        let [position, velocity] = [state.position, state.velocity].map(<(f32, f32, f32)>::from);
        let fields = fields!(
            py,
            is_controlled = state.is_controlled,
            movement = variant_name(&state.movement),
            position = position,
            velocity = velocity
        );
        Ok(record("CharacterState", &fields)?)
    }
}
