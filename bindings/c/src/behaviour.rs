//! Trees and blackboards.

use std::ffi::c_char;

use throng::{Behaviour, CrowdId};

use crate::failure::{Result, guard};
use crate::handle::HandleState;
use crate::pointers::{In, Out};
use crate::types::agent_of;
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
        Ok(simulation.set_behaviour(CrowdId::from_bits(crowd.into()), behaviour.clone())?)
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
    guard(|| {
        let HandleState { simulation, texts, .. } = &*simulation.lock()?;
        let (agent, key) = (agent_of(agent)?, key.text("key")?);
        let place = simulation.place(agent, key).ok().flatten().map(Into::into);
        value.write_value(place.or(simulation.value(agent, key)?).as_ref(), texts)
    })
}
