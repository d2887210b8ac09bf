//! Groups and their formations.

use std::ffi::c_char;

use throng::Formation;

use crate::failure::Result;
use crate::pointers::{Capacity, In, Out};
use crate::types::{Builder, agent_id, agents_of, group_id, group_of};
use crate::{ThrongAgentId, ThrongGroupId, ThrongResult, ThrongSimulation};

fn formation_of(name: &In<c_char>, spacing: f32) -> Result<Formation> {
    Ok(name.text("formation")?.parse::<Formation>()?.unless_zero(spacing, Formation::spacing))
}

/// Makes a group of 2 to 256 agents, in which the rest follow the first; give orders to that one.
/// `formation` is "line", "column", "wedge" or "box". `spacing` is in metres, or 0 for four radii.
#[unsafe(no_mangle)]
pub extern "C" fn throng_form_group(
    simulation: Out<ThrongSimulation>,
    agents: In<ThrongAgentId>,
    count: usize,
    formation: In<c_char>,
    spacing: f32,
    mut id: Out<ThrongGroupId>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let (members, formation) = (agents_of(&agents, count)?, formation_of(&formation, spacing)?);
        id.put_with("id", || Ok(group_id(simulation.form_group(&members, formation)?)))
    })
}

/// Has a group take up another formation.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_formation(
    simulation: Out<ThrongSimulation>,
    group: ThrongGroupId,
    formation: In<c_char>,
    spacing: f32,
) -> ThrongResult {
    simulation.with(|simulation| {
        Ok(simulation.set_formation(group_of(group)?, formation_of(&formation, spacing)?)?)
    })
}

/// Ends a group. Its leader keeps its order, and the followers stop.
#[unsafe(no_mangle)]
pub extern "C" fn throng_disband(
    simulation: Out<ThrongSimulation>,
    group: ThrongGroupId,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.disband(group_of(group)?)?))
}

/// Reads a group's leader and then its followers.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_group(
    simulation: Out<ThrongSimulation>,
    group: ThrongGroupId,
    ids: Out<ThrongAgentId>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let mut members = Vec::new();
        simulation.read_group(group_of(group)?, &mut members)?;
        ids.list("ids", Capacity(capacity, count), members.into_iter().map(agent_id))
    })
}
