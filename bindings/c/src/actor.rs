//! What an action can do with its agent.

use std::ffi::c_char;

use throng::Actor;

use crate::components::Components;
use crate::failure::{Failure, Result, guard};
use crate::pointers::{In, Out};
use crate::pool::ResultPool;
use crate::queries::Answers;
use crate::types::agent_id;
use crate::{
    ThrongAgentId, ThrongMap, ThrongMessage, ThrongResult, ThrongStatus, ThrongValue, ThrongVec2,
    ThrongVec3,
};

/// The agent that an action is called for. It is valid in that call only, and on its thread.
pub struct ThrongActor<'a, 'step> {
    pub(crate) actor: &'a mut Actor<'step>,
    pub(crate) tick: u64,
    pub(crate) interval: f32,
    pub(crate) pool: &'a ResultPool,
    pub(crate) components: &'a Components,
    pub(crate) answers: &'a mut Answers,
}

impl Out<ThrongActor<'_, '_>> {
    pub(crate) fn act(mut self, body: impl FnOnce(&mut Actor<'_>) -> Result) -> ThrongResult {
        guard(|| body(self.exclusive("actor")?.actor))
    }
}

/// The state of an actor at this moment.
#[repr(C)]
pub struct ThrongActorState {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The status of the agent's order.
    pub status: ThrongStatus,
    /// The agent's id.
    pub agent: ThrongAgentId,
    /// The nearest agent in sight.
    pub sees: ThrongAgentId,
    /// The steps that have been taken before this one.
    pub tick: u64,
    /// The agent's position. On a flat map z is NAN.
    pub position: ThrongVec3,
    /// Seconds between two ticks of its tree.
    pub interval: f32,
    /// The agent's velocity over the last step, in metres per second.
    pub velocity: ThrongVec2,
    /// Where `sees` was seen.
    pub sees_at: ThrongVec3,
    /// Always 0.
    pub reserved: u32,
}

/// Gets the state of an actor.
#[unsafe(no_mangle)]
pub extern "C" fn throng_actor_get_state(
    actor: In<ThrongActor>,
    mut state: Out<ThrongActorState>,
) -> ThrongResult {
    guard(|| {
        let &ThrongActor { ref actor, tick, interval, .. } = actor.get("actor")?;
        let converted = ThrongActorState {
            size: 0,
            status: actor.status().into(),
            agent: agent_id(actor.id()),
            sees: agent_id(actor.sees()),
            tick,
            position: ThrongVec3::of(actor.here()),
            interval,
            velocity: actor.velocity().into(),
            sees_at: actor.sees_place().map(ThrongVec3::of).unwrap_or_default(),
            reserved: 0,
        };
        state.write("state", converted)
    })
}

/// Gets the value of a port. The kind is `THRONG_VALUE_KIND_NONE` if the leaf or the tree lacks the
/// port.
#[unsafe(no_mangle)]
pub extern "C" fn throng_actor_get_value(
    actor: In<ThrongActor>,
    port: In<c_char>,
    value: Out<ThrongValue>,
) -> ThrongResult {
    guard(|| {
        let ThrongActor { actor, pool, .. } = actor.get("actor")?;
        let port = port.text("port")?;
        value.write_value(actor.place(port).map(Into::into).or(actor.get(port)).as_ref(), pool)
    })
}

/// Writes to an output port. Nothing happens if the tree binds no key to the port.
#[unsafe(no_mangle)]
pub extern "C" fn throng_actor_set_value(
    actor: Out<ThrongActor>,
    port: In<c_char>,
    value: In<ThrongValue>,
) -> ThrongResult {
    actor.act(|actor| Ok(actor.set(port.text("port")?, value.read("value")?.convert()?)?))
}

/// Draws a number from 0 up to 1, which follows from the simulation's seed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_actor_random(
    actor: Out<ThrongActor>,
    mut number: Out<f32>,
) -> ThrongResult {
    actor.act(|actor| number.slot("number").map(|slot| _ = slot.write(actor.random())))
}

/// Sends an actor to `goal` by a path. Repeating its current order costs nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_actor_move_to(actor: Out<ThrongActor>, goal: ThrongVec3) -> ThrongResult {
    actor.act(|actor| Ok(actor.move_to(goal.place())?))
}

/// Ends an actor's order.
#[unsafe(no_mangle)]
pub extern "C" fn throng_actor_stop(actor: Out<ThrongActor>) -> ThrongResult {
    actor.act(|actor| {
        actor.stop();
        Ok(())
    })
}

/// Has an actor removed at the end of this step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_actor_despawn(actor: Out<ThrongActor>) -> ThrongResult {
    actor.act(|actor| {
        actor.despawn();
        Ok(())
    })
}

/// Publishes a message. The actor is the sender, unless the message names another.
#[unsafe(no_mangle)]
pub extern "C" fn throng_actor_publish(
    actor: Out<ThrongActor>,
    message: In<ThrongMessage>,
) -> ThrongResult {
    actor.act(|actor| Ok(actor.publish(&message.read("message")?.convert()?)?))
}

/// Makes a handle to the map, for queries. It is an error if the ground is open.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_from_actor(
    actor: In<ThrongActor>,
    map: Out<*mut ThrongMap>,
) -> ThrongResult {
    map.create("map", || {
        let ThrongActor { actor, .. } = actor.get("actor")?;
        let map = actor.map().cloned().map(ThrongMap);
        map.ok_or_else(|| Failure::invalid("the ground is open; there is no map"))
    })
}
