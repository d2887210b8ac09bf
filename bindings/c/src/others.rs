//! What an action can do with other agents, and with components.

use std::ffi::c_char;

use throng::Attribute;

use crate::changes::impulse;
use crate::components::finite;
use crate::failure::guard;
use crate::pointers::{In, Out};
use crate::types::{agent_of, crowd_of};
use crate::{
    ThrongActor, ThrongAgentId, ThrongCrowdId, ThrongHits, ThrongQuery, ThrongResult, ThrongValue,
    ThrongVec2, ThrongVec3,
};

/// Answers one query, for a leaf that `reads_others`. The hits are valid until the actor's next query, or
/// until the callback returns.
#[unsafe(no_mangle)]
pub extern "C" fn throng_actor_query(
    mut actor: Out<ThrongActor>,
    query: In<ThrongQuery>,
    mut hits: Out<ThrongHits>,
) -> ThrongResult {
    guard(|| {
        let ThrongActor { actor, answers, .. } = actor.exclusive("actor")?;
        actor.query(query.read("query")?.convert()?, &mut answers.single)?;
        hits.write("hits", answers.lists.of(&answers.single, &[answers.single.len()]))
    })
}

/// An agent's body, as it was before any tree ran in this step.
#[repr(C)]
pub struct ThrongBody {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The agent's crowd.
    pub crowd: ThrongCrowdId,
    /// Its team.
    pub team: u32,
    /// Its position.
    pub position: ThrongVec3,
    /// Its velocity in metres per second.
    pub velocity: ThrongVec2,
    /// The way that it faces, of unit length.
    pub facing: ThrongVec2,
    /// Its radius in metres.
    pub radius: f32,
    /// Its top speed in metres per second.
    pub speed: f32,
}

/// Gets any agent's body, for a leaf that `reads_others`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_actor_get_body(
    actor: In<ThrongActor>,
    agent: ThrongAgentId,
    mut body: Out<ThrongBody>,
) -> ThrongResult {
    guard(|| {
        let ThrongActor { actor, .. } = actor.get("actor")?;
        let own = actor.body(agent_of(agent)?)?;
        body.write(
            "body",
            ThrongBody {
                size: 0,
                crowd: own.crowd.index() as u32,
                team: own.team,
                position: ThrongVec3::of(own.place),
                velocity: own.velocity.into(),
                facing: own.facing.into(),
                radius: own.radius,
                speed: own.speed,
            },
        )
    })
}

/// Gets any agent's value of one of the leaf's `other_keys`, as it was before any tree ran in this step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_actor_get_value_of(
    actor: In<ThrongActor>,
    agent: ThrongAgentId,
    key: In<c_char>,
    value: Out<ThrongValue>,
) -> ThrongResult {
    guard(|| {
        let ThrongActor { actor, pool, .. } = actor.get("actor")?;
        value.write_value(actor.value_of(agent_of(agent)?, key.text("key")?)?.as_ref(), pool)
    })
}

/// Does `throng_set_attribute` for any agent, at the end of this step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_actor_set_attribute(
    actor: Out<ThrongActor>,
    name: In<c_char>,
    agent: ThrongAgentId,
    value: f32,
) -> ThrongResult {
    actor.act(|actor| {
        Ok(actor.set_attribute(agent_of(agent)?, Attribute::named(name.text("name")?, value)?)?)
    })
}

/// Does `throng_apply_impulse` for any agent, at the end of this step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_actor_apply_impulse(
    actor: Out<ThrongActor>,
    agent: ThrongAgentId,
    velocity: ThrongVec2,
    braking: f32,
) -> ThrongResult {
    actor.act(|actor| Ok(actor.apply_impulse(agent_of(agent)?, impulse(velocity, braking))?))
}

/// Does `throng_transfer` for any agent, at the end of this step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_actor_transfer(
    actor: Out<ThrongActor>,
    agent: ThrongAgentId,
    crowd: ThrongCrowdId,
) -> ThrongResult {
    actor.act(|actor| Ok(actor.transfer(agent_of(agent)?, crowd_of(crowd))?))
}

/// Gets an actor's own value of a component.
#[unsafe(no_mangle)]
pub extern "C" fn throng_actor_get_component(
    mut actor: Out<ThrongActor>,
    name: In<c_char>,
    mut value: Out<f32>,
) -> ThrongResult {
    guard(|| {
        let ThrongActor { actor, components, .. } = actor.exclusive("actor")?;
        value.put("value", actor.component(components.named(&name)?)?)
    })
}

/// Sets an actor's own value of a component.
#[unsafe(no_mangle)]
pub extern "C" fn throng_actor_set_component(
    mut actor: Out<ThrongActor>,
    name: In<c_char>,
    value: f32,
) -> ThrongResult {
    guard(|| {
        let ThrongActor { actor, components, .. } = actor.exclusive("actor")?;
        Ok(actor.set_component(components.named(&name)?, finite(value)?)?)
    })
}
