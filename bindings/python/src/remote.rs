//! Commands from other threads and from callbacks.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping};
use throng::{Agent, ObstacleId};

use crate::arguments::{Integer, agent_id, crowd_id, place, point, whole};
use crate::changes::{impulse, read_attributes};
use crate::error::Fallible;
use crate::messages::read_message;
use crate::simulation::Simulation;
use crate::values::read_any_value;

/// Queues commands, each for one agent, for the start of the next step. It never waits, so threads and leaves can use it during
/// a step. A command that is refused gives the event `rejected`.
#[pyclass(frozen, module = "throng")]
pub(crate) struct Remote(pub(crate) throng::Remote);

#[pymethods]
impl Simulation {
    /// A `Remote` for this simulation.
    fn remote(&self, py: Python<'_>) -> Fallible<Remote> {
        self.call(py, |engine| Ok(Remote(engine.remote())))
    }
}

#[pymethods]
impl Remote {
    /// Queues a spawn, and returns the ticket that its event `spawned` will have.
    #[pyo3(signature = (crowd, position, *, goal=None, radius=None, speed=None))]
    fn spawn(
        &self,
        crowd: Integer,
        position: &Bound<'_, PyAny>,
        goal: Option<&Bound<'_, PyAny>>,
        radius: Option<f32>,
        speed: Option<f32>,
    ) -> Fallible<u64> {
        let (Self(remote), goal) = (self, goal.map(|goal| place("goal", goal)).transpose()?);
        let mut agent = goal.into_iter().fold(Agent::at(place("position", position)?), Agent::goal);
        agent = speed.into_iter().fold(radius.into_iter().fold(agent, Agent::radius), Agent::speed);
        Ok(remote.spawn(crowd_id(crowd)?, agent)?.to_bits())
    }

    /// Queues `Simulation.despawn`.
    fn despawn(&self, agent: Integer) -> Fallible<()> {
        let Self(remote) = self;
        Ok(remote.despawn(agent_id(agent)?)?)
    }

    /// Queues `Simulation.move_to`.
    fn move_to(&self, agent: Integer, goal: &Bound<'_, PyAny>) -> Fallible<()> {
        let Self(remote) = self;
        Ok(remote.move_to(agent_id(agent)?, place("goal", goal)?)?)
    }

    /// Queues `Simulation.follow`.
    #[pyo3(signature = (agent, target, reach=1.0))]
    fn follow(&self, agent: Integer, target: Integer, reach: f32) -> Fallible<()> {
        let Self(remote) = self;
        Ok(remote.follow(agent_id(agent)?, agent_id(target)?, reach)?)
    }

    /// Queues `Simulation.move_at`.
    fn move_at(&self, agent: Integer, velocity: &Bound<'_, PyAny>) -> Fallible<()> {
        let Self(remote) = self;
        Ok(remote.move_at(agent_id(agent)?, point("velocity", velocity)?)?)
    }

    /// Queues `Simulation.stop`.
    fn stop(&self, agent: Integer) -> Fallible<()> {
        let Self(remote) = self;
        Ok(remote.stop(agent_id(agent)?)?)
    }

    /// Queues `Simulation.drive`.
    fn drive(&self, agent: Integer, position: &Bound<'_, PyAny>) -> Fallible<()> {
        let Self(remote) = self;
        Ok(remote.drive(agent_id(agent)?, place("position", position)?)?)
    }

    /// Queues `Simulation.set_value`. A value that is an agent must be a `numpy.uint64`.
    fn set_value(&self, agent: Integer, key: &str, value: &Bound<'_, PyAny>) -> Fallible<()> {
        let Self(remote) = self;
        Ok(remote.set_value(agent_id(agent)?, key, read_any_value(key, value)?)?)
    }

    /// Queues `Simulation.set_open`, by the obstacle's id.
    fn set_open(&self, obstacle: Integer, open: bool) -> Fallible<()> {
        let Self(remote) = self;
        Ok(remote.set_open(ObstacleId::from_bits(whole("obstacle", obstacle)?), open)?)
    }

    /// Queues `Simulation.publish`.
    #[pyo3(signature = (r#type, arguments=None, **options))]
    fn publish(
        &self,
        r#type: &str,
        arguments: Option<&Bound<'_, PyMapping>>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> Fallible<()> {
        let Self(remote) = self;
        Ok(remote.publish(&read_message(r#type, arguments, options)?)?)
    }

    /// Queues `Simulation.set_attributes`.
    #[pyo3(signature = (agent, **attributes))]
    fn set_attributes(
        &self,
        agent: Integer,
        attributes: Option<&Bound<'_, PyDict>>,
    ) -> Fallible<()> {
        let (Self(remote), changes) = (self, read_attributes(&[agent_id(agent)?], attributes)?);
        Ok(changes.into_iter().try_for_each(|(agent, own)| remote.set_attribute(agent, own))?)
    }

    /// Queues `Simulation.apply_impulse`.
    #[pyo3(signature = (agent, velocity, *, braking=None))]
    fn apply_impulse(
        &self,
        agent: Integer,
        velocity: &Bound<'_, PyAny>,
        braking: Option<f32>,
    ) -> Fallible<()> {
        let Self(remote) = self;
        Ok(remote
            .apply_impulse(agent_id(agent)?, impulse(point("velocity", velocity)?, braking))?)
    }

    /// Queues `Simulation.transfer`.
    fn transfer(&self, agent: Integer, crowd: Integer) -> Fallible<()> {
        let Self(remote) = self;
        Ok(remote.transfer(agent_id(agent)?, crowd_id(crowd)?)?)
    }
}
