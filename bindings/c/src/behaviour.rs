//! Trees and blackboards.

use std::ffi::c_char;

use throng::{Behaviour, Simulation, Value};

use crate::failure::{Failure, Result};
use crate::pointers::{Capacity, In, Out};
use crate::types::{agent_of, agents_of, crowd_of};
use crate::{ThrongAgentId, ThrongCrowdId, ThrongResult, ThrongSimulation, ThrongValue};

/// Behaviour trees that have been read and checked. Any number of crowds and threads may share them.
pub struct ThrongBehaviour(pub(crate) Behaviour);

fn starting_from(trees: Behaviour, main_tree: &In<c_char>) -> Result<ThrongBehaviour> {
    let chosen = main_tree.optional_text("main_tree")?.map(|id| trees.with_main(id)).transpose()?;
    Ok(ThrongBehaviour(chosen.unwrap_or(trees)))
}

/// Reads a BehaviorTree.CPP XML file, and the files that it includes. `main_tree` is the ID of the tree
/// to start from, or null for the one that the file names.
#[unsafe(no_mangle)]
pub extern "C" fn throng_behaviour_load(
    path: In<c_char>,
    main_tree: In<c_char>,
    behaviour: Out<*mut ThrongBehaviour>,
) -> ThrongResult {
    behaviour
        .create("behaviour", || starting_from(Behaviour::load(path.text("path")?)?, &main_tree))
}

/// As `throng_behaviour_load`, from the text of such a file. The text cannot include other files.
#[unsafe(no_mangle)]
pub extern "C" fn throng_behaviour_from_xml(
    xml: In<c_char>,
    main_tree: In<c_char>,
    behaviour: Out<*mut ThrongBehaviour>,
) -> ThrongResult {
    behaviour
        .create("behaviour", || starting_from(Behaviour::from_xml(xml.text("xml")?)?, &main_tree))
}

/// Frees a handle. Crowds keep their trees.
#[unsafe(no_mangle)]
pub extern "C" fn throng_behaviour_destroy(behaviour: Out<ThrongBehaviour>) -> ThrongResult {
    behaviour.destroy()
}

/// Gives a crowd another tree. All running nodes are halted. Agents start from the new root, and keep
/// the values of the keys that both trees have.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_behaviour(
    simulation: Out<ThrongSimulation>,
    crowd: ThrongCrowdId,
    behaviour: In<ThrongBehaviour>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let ThrongBehaviour(behaviour) = behaviour.get("behaviour")?;
        Ok(simulation.set_behaviour(crowd_of(crowd), behaviour.clone())?)
    })
}

/// Reads the files of all crowds' trees again, and replaces the trees that have changed. `crowds` gets
/// the number of crowds that this affects.
#[unsafe(no_mangle)]
pub extern "C" fn throng_reload_behaviours(
    simulation: Out<ThrongSimulation>,
    mut crowds: Out<usize>,
) -> ThrongResult {
    simulation.with(|simulation| {
        crowds.slot("crowds")?.write(simulation.reload_behaviours()?);
        Ok(())
    })
}

/// Sets a key of an agent's blackboard.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_value(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    key: In<c_char>,
    value: In<ThrongValue>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let value = value.read("value")?.convert()?;
        Ok(simulation.set_value(agent_of(agent)?, key.text("key")?, value)?)
    })
}

/// Gets a key of an agent's blackboard.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_value(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    key: In<c_char>,
    value: Out<ThrongValue>,
) -> ThrongResult {
    simulation.pooled(|simulation, pool| {
        value.write_value(value_of(simulation, agent, key.text("key")?)?.as_ref(), pool)
    })
}

/// A point has its height.
fn value_of(simulation: &Simulation, agent: ThrongAgentId, key: &str) -> Result<Option<Value>> {
    Ok(match simulation.value(agent_of(agent)?, key)? {
        Some(Value::Point(_)) => simulation.place(agent_of(agent)?, key)?.map(Into::into),
        other => other,
    })
}

/// Sets one key of `count` agents' blackboards, each to its own value.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_values(
    simulation: Out<ThrongSimulation>,
    agents: In<ThrongAgentId>,
    key: In<c_char>,
    values: In<ThrongValue>,
    count: usize,
) -> ThrongResult {
    simulation.with(|simulation| {
        let values = values.convert_all("values", count, ThrongValue::convert)?;
        Ok(simulation.set_value_batch(
            key.text("key")?,
            agents_of(&agents, count)?.into_iter().zip(values),
        )?)
    })
}

/// Gets a key that holds a number from `count` agents' blackboards.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_numbers(
    simulation: Out<ThrongSimulation>,
    agents: In<ThrongAgentId>,
    key: In<c_char>,
    count: usize,
    mut numbers: Out<f32>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let (agents, key) = (agents_of(&agents, count)?, key.text("key")?);
        numbers.put_each("numbers", &agents, |&agent| Ok(simulation.number(agent, key)?))
    })
}

/// Reads all keys of an agent's blackboard, each with its `name`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_blackboard(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    values: Out<ThrongValue>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.pooled(|simulation, pool| {
        let entry = |key| {
            let value = ThrongValue::of(value_of(simulation, agent, key)?.as_ref(), pool);
            Ok(ThrongValue { name: In::for_c(pool.intern(key)), ..value })
        };
        let all: Vec<_> = simulation.keys(agent_of(agent)?)?.map(entry).collect::<Result<_>>()?;
        values.list_tagged("values", Capacity(capacity, count), all.into_iter())
    })
}

/// Gives the error that `throng_set_behaviour` would give, if any. Nothing changes.
#[unsafe(no_mangle)]
pub extern "C" fn throng_check_behaviour(
    simulation: Out<ThrongSimulation>,
    crowd: ThrongCrowdId,
    behaviour: In<ThrongBehaviour>,
) -> ThrongResult {
    simulation.with(|simulation| {
        Ok(simulation.check_behaviour(crowd_of(crowd), &behaviour.get("behaviour")?.0)?)
    })
}

/// Makes a handle to a crowd's trees. It is an error if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn throng_behaviour_from_crowd(
    simulation: Out<ThrongSimulation>,
    crowd: ThrongCrowdId,
    behaviour: Out<*mut ThrongBehaviour>,
) -> ThrongResult {
    behaviour.create("behaviour", || {
        let simulation = &simulation.lock()?.simulation;
        let trees = simulation.behaviour(crowd_of(crowd))?.cloned().map(ThrongBehaviour);
        trees.ok_or_else(|| Failure::invalid(format_args!("crowd {crowd} has no tree")))
    })
}
