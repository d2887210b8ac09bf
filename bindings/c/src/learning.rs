//! Learned policies, and the observations and actions that they are trained on.

use std::ffi::c_char;

use throng::{AgentId, Network, Observation, Policy};

use crate::failure::Result;
use crate::pointers::{Capacity, In, Out};
use crate::tagged::check_reserved;
use crate::types::agents_of;
use crate::{ThrongAgentId, ThrongResult, ThrongSimulation, ThrongVec2};

/// Adds a policy from the bytes of an ONNX file. `keys` are those of a scene's `[[policy]]` beside `name`
/// and `file`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_add_policy(
    simulation: Out<ThrongSimulation>,
    name: In<c_char>,
    keys: In<c_char>,
    bytes: In<u8>,
    count: usize,
) -> ThrongResult {
    simulation.with(|simulation| {
        let observation = Observation::from_toml(keys.text("keys")?)?;
        let network = Network::from_bytes(bytes.slice("bytes", count)?)?;
        Ok(simulation.add_policy(Policy::new(name.text("name")?, observation, network))?)
    })
}

/// Agents that the host observes and moves as a policy would.
#[repr(C)]
pub struct ThrongObservers {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Reserved; must be 0.
    pub reserved: u32,
    /// What they observe, as for `throng_add_policy`.
    pub keys: In<c_char>,
    /// The agents.
    pub agents: In<ThrongAgentId>,
    /// The length of `agents`.
    pub agent_count: usize,
    /// A goal for each; by default those of their orders. Acting replaces orders, so a host that acts
    /// must keep the goals itself.
    pub goals: In<ThrongVec2>,
}

struct Observers {
    observation: Observation,
    agents: Vec<AgentId>,
    goals: Option<Vec<[f32; 2]>>,
}

fn pairs(name: &str, vectors: &In<ThrongVec2>, count: usize) -> Result<Vec<[f32; 2]>> {
    Ok(vectors.slice(name, count)?.iter().map(|&vector| vector.into()).collect())
}

impl In<ThrongObservers> {
    fn convert(&self) -> Result<Observers> {
        let ThrongObservers { reserved, keys, agents, agent_count, goals, .. } =
            self.read("observers")?;
        check_reserved("observers", reserved)?;
        Ok(Observers {
            observation: Observation::from_toml(keys.text("keys")?)?,
            agents: agents_of(&agents, agent_count)?,
            goals: goals.given().map(|goals| pairs("goals", goals, agent_count)).transpose()?,
        })
    }
}

/// Reads the agents' observations, one row after another.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_observations(
    simulation: Out<ThrongSimulation>,
    observers: In<ThrongObservers>,
    mut numbers: Out<f32>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let Observers { observation, agents, goals } = observers.convert()?;
        let rows = simulation.observe(&observation, &agents, goals.as_deref())?;
        numbers.fill("numbers", Capacity(capacity, count), rows.into_iter())
    })
}

/// Moves the agents by an action for each: a velocity in the observation's frame, in units of its top speed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_act(
    simulation: Out<ThrongSimulation>,
    observers: In<ThrongObservers>,
    actions: In<ThrongVec2>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let Observers { observation, agents, goals } = observers.convert()?;
        let actions = pairs("actions", &actions, agents.len())?;
        Ok(simulation.act(&observation, &agents, goals.as_deref(), &actions)?)
    })
}

/// Gets the action that would ask for each agent's velocity: the labels for learning to imitate.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_actions(
    simulation: Out<ThrongSimulation>,
    observers: In<ThrongObservers>,
    velocities: In<ThrongVec2>,
    mut actions: Out<ThrongVec2>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let Observers { observation, agents, goals } = observers.convert()?;
        let velocities = pairs("velocities", &velocities, agents.len())?;
        let found = simulation.actions_for(&observation, &agents, goals.as_deref(), &velocities)?;
        actions.put_each("actions", &found, |&action| Ok(action.into()))
    })
}
