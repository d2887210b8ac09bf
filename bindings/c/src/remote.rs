//! Commands from other threads and from callbacks.

use std::ffi::c_char;

use throng::{Attribute, Remote};

use crate::changes::impulse;
use crate::failure::{Result, guard};
use crate::pointers::{In, Out};
use crate::types::{agent_of, crowd_of, obstacle_of, ticket_id};
use crate::{
    ThrongAgent, ThrongAgentId, ThrongBool, ThrongCrowdId, ThrongMessage, ThrongObstacleId,
    ThrongResult, ThrongSimulation, ThrongValue, ThrongVec2, ThrongVec3,
};

/// Queues commands for the start of a simulation's next step. Any number of threads and callbacks may use
/// it, also during a step. A command that is refused then gives `THRONG_EVENT_KIND_REJECTED`.
pub struct ThrongRemote(Remote);

impl In<ThrongRemote> {
    pub(crate) fn send(&self, body: impl FnOnce(&Remote) -> Result) -> ThrongResult {
        guard(|| body(&self.get("remote")?.0))
    }
}

/// Makes a remote. Once the simulation is destroyed, its calls fail.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remote_create(
    simulation: Out<ThrongSimulation>,
    remote: Out<*mut ThrongRemote>,
) -> ThrongResult {
    remote.create("remote", || Ok(ThrongRemote(simulation.lock()?.simulation.remote())))
}

/// Frees a remote. The commands that it has queued stay.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remote_destroy(remote: Out<ThrongRemote>) -> ThrongResult {
    remote.destroy()
}

/// Queues a spawn. `THRONG_EVENT_KIND_SPAWNED` will have the same ticket, and the new id.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remote_spawn(
    remote: In<ThrongRemote>,
    crowd: ThrongCrowdId,
    agent: In<ThrongAgent>,
    mut ticket: Out<u64>,
) -> ThrongResult {
    remote.send(|remote| {
        let agent = agent.read("agent")?.convert();
        ticket.put_with("ticket", || Ok(ticket_id(remote.spawn(crowd_of(crowd), agent)?)))
    })
}

/// Queues `throng_despawn` for one agent.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remote_despawn(
    remote: In<ThrongRemote>,
    agent: ThrongAgentId,
) -> ThrongResult {
    remote.send(|remote| Ok(remote.despawn(agent_of(agent)?)?))
}

/// Queues `throng_move_to` for one agent.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remote_move_to(
    remote: In<ThrongRemote>,
    agent: ThrongAgentId,
    goal: ThrongVec3,
) -> ThrongResult {
    remote.send(|remote| Ok(remote.move_to(agent_of(agent)?, goal.place())?))
}

/// Queues `throng_follow` for one agent.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remote_follow(
    remote: In<ThrongRemote>,
    agent: ThrongAgentId,
    target: ThrongAgentId,
    reach: f32,
) -> ThrongResult {
    remote.send(|remote| Ok(remote.follow(agent_of(agent)?, agent_of(target)?, reach)?))
}

/// Queues `throng_move_at` for one agent.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remote_move_at(
    remote: In<ThrongRemote>,
    agent: ThrongAgentId,
    velocity: ThrongVec2,
) -> ThrongResult {
    remote.send(|remote| Ok(remote.move_at(agent_of(agent)?, velocity)?))
}

/// Queues `throng_stop` for one agent.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remote_stop(
    remote: In<ThrongRemote>,
    agent: ThrongAgentId,
) -> ThrongResult {
    remote.send(|remote| Ok(remote.stop(agent_of(agent)?)?))
}

/// Queues `throng_drive`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remote_drive(
    remote: In<ThrongRemote>,
    agent: ThrongAgentId,
    place: ThrongVec3,
) -> ThrongResult {
    remote.send(|remote| Ok(remote.drive(agent_of(agent)?, place.place())?))
}

/// Queues `throng_set_value`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remote_set_value(
    remote: In<ThrongRemote>,
    agent: ThrongAgentId,
    key: In<c_char>,
    value: In<ThrongValue>,
) -> ThrongResult {
    remote.send(|remote| {
        Ok(remote.set_value(agent_of(agent)?, key.text("key")?, value.read("value")?.convert()?)?)
    })
}

/// Queues `throng_set_open`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remote_set_open(
    remote: In<ThrongRemote>,
    obstacle: ThrongObstacleId,
    is_open: ThrongBool,
) -> ThrongResult {
    remote.send(|remote| Ok(remote.set_open(obstacle_of(obstacle)?, is_open != 0)?))
}

/// Queues `throng_publish`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remote_publish(
    remote: In<ThrongRemote>,
    message: In<ThrongMessage>,
) -> ThrongResult {
    remote.send(|remote| Ok(remote.publish(&message.read("message")?.convert()?)?))
}

/// Queues `throng_set_attribute` for one agent.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remote_set_attribute(
    remote: In<ThrongRemote>,
    name: In<c_char>,
    agent: ThrongAgentId,
    value: f32,
) -> ThrongResult {
    remote.send(|remote| {
        Ok(remote.set_attribute(agent_of(agent)?, Attribute::named(name.text("name")?, value)?)?)
    })
}

/// Queues `throng_apply_impulse` for one agent.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remote_apply_impulse(
    remote: In<ThrongRemote>,
    agent: ThrongAgentId,
    velocity: ThrongVec2,
    braking: f32,
) -> ThrongResult {
    remote.send(|remote| Ok(remote.apply_impulse(agent_of(agent)?, impulse(velocity, braking))?))
}

/// Queues `throng_transfer` for one agent.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remote_transfer(
    remote: In<ThrongRemote>,
    agent: ThrongAgentId,
    crowd: ThrongCrowdId,
) -> ThrongResult {
    remote.send(|remote| Ok(remote.transfer(agent_of(agent)?, crowd_of(crowd))?))
}
