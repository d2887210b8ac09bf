//! The host's own numbers on agents.

use std::collections::BTreeMap;
use std::ffi::c_char;
use std::sync::{Arc, PoisonError, RwLock};

use throng::{ComponentId, Simulation};

use crate::failure::{Failure, Result, guard};
use crate::handle::HandleState;
use crate::pointers::{Capacity, In, Out};
use crate::types::agents_of;
use crate::{ThrongAgentId, ThrongResult, ThrongSimulation};

/// The components by their names. A simulation's leaves share it.
#[derive(Clone, Default)]
pub(crate) struct Components(Arc<RwLock<BTreeMap<String, ComponentId<f32>>>>);

impl Components {
    pub(crate) fn named(&self, name: &In<c_char>) -> Result<ComponentId<f32>> {
        let (name, all) =
            (name.text("name")?, self.0.read().unwrap_or_else(PoisonError::into_inner));
        all.get(name)
            .copied()
            .ok_or_else(|| Failure::invalid(format_args!("there is no component `{name}`")))
    }
}

impl HandleState {
    pub(crate) fn add_component(
        &mut self,
        name: &In<c_char>,
        initial: f32,
        is_key: bool,
    ) -> Result {
        let (name, initial) = (name.text("name")?, finite(initial)?);
        let id = match is_key {
            true => self.simulation.add_key_component(name, initial)?,
            false => self.simulation.add_component(name, initial)?,
        };
        self.components
            .0
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(name.to_owned(), id);
        Ok(())
    }
}

fn with_component(
    simulation: Out<ThrongSimulation>,
    name: &In<c_char>,
    body: impl FnOnce(&mut Simulation, ComponentId<f32>) -> Result,
) -> ThrongResult {
    guard(|| {
        let HandleState { simulation, components, .. } = &mut *simulation.lock()?;
        body(simulation, components.named(name)?)
    })
}

pub(crate) fn finite(number: f32) -> Result<f32> {
    let refusal = || Failure::invalid(format_args!("a component is {number}, but must be finite"));
    Some(number).filter(|number| number.is_finite()).ok_or_else(refusal)
}

/// Gives all present and future agents a number, such as their health. It is in hashes, snapshots and saves,
/// so add it before loading a save that has it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_add_component(
    simulation: Out<ThrongSimulation>,
    name: In<c_char>,
    initial: f32,
) -> ThrongResult {
    guard(|| simulation.lock()?.add_component(&name, initial, false))
}

/// As `throng_add_component`, for one that is also the key of that name in every tree. Add it before the
/// crowds whose trees name it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_add_key_component(
    simulation: Out<ThrongSimulation>,
    name: In<c_char>,
    initial: f32,
) -> ThrongResult {
    guard(|| simulation.lock()?.add_component(&name, initial, true))
}

/// Gets a component of `count` agents.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_component(
    simulation: Out<ThrongSimulation>,
    name: In<c_char>,
    agents: In<ThrongAgentId>,
    count: usize,
    mut values: Out<f32>,
) -> ThrongResult {
    with_component(simulation, &name, |simulation, component| {
        values.put_each("values", &agents_of(&agents, count)?, |&agent| {
            Ok(*simulation.component(agent, component)?)
        })
    })
}

/// Sets a component of `count` agents, each to its own value.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_component(
    simulation: Out<ThrongSimulation>,
    name: In<c_char>,
    agents: In<ThrongAgentId>,
    values: In<f32>,
    count: usize,
) -> ThrongResult {
    with_component(simulation, &name, |simulation, component| {
        let mut given = agents_of(&agents, count)?.into_iter().zip(values.slice("values", count)?);
        for (agent, &value) in given.clone() {
            simulation.component(agent, component)?;
            finite(value)?;
        }
        Ok(given
            .try_for_each(|(agent, &value)| simulation.set_component(agent, component, value))?)
    })
}

/// Reads a component of every agent.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_component(
    simulation: Out<ThrongSimulation>,
    name: In<c_char>,
    mut values: Out<f32>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    with_component(simulation, &name, |simulation, component| {
        let mut all = Vec::new();
        simulation.read_component(component, &mut all)?;
        values.fill("values", Capacity(capacity, count), all.into_iter())
    })
}
