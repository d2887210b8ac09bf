//! Characters that players move.

use throng::{Controls, Movement};

use crate::pointers::{Capacity, In, Out};
use crate::tagged::check_reserved;
use crate::types::{agent_id, agent_of};
use crate::{ThrongAgentId, ThrongBool, ThrongResult, ThrongSimulation, ThrongVec2, ThrongVec3};

/// What a player asks of a character.
#[repr(C)]
pub struct ThrongControls {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The way to go. A length of 1 or more is full speed.
    pub heading: ThrongVec2,
    /// Whether to run.
    pub runs: ThrongBool,
    /// Whether to jump.
    pub jumps: ThrongBool,
    /// Reserved; must be 0.
    pub reserved: u32,
}

/// Has a player move an agent whose model is "character", until the next call for it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_control(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    controls: In<ThrongControls>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let given = controls.read("controls")?;
        check_reserved("controls", given.reserved)?;
        let controls =
            Controls::default().heading(given.heading).run(given.runs != 0).jump(given.jumps != 0);
        Ok(simulation.control(agent_of(agent)?, controls)?)
    })
}

/// Hands a character back to its orders and its tree.
#[unsafe(no_mangle)]
pub extern "C" fn throng_release_control(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.release_control(agent_of(agent)?)?))
}

/// Reads the ids of all characters.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_characters(
    simulation: Out<ThrongSimulation>,
    ids: Out<ThrongAgentId>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.with(|simulation| {
        ids.list("ids", Capacity(capacity, count), simulation.characters().map(agent_id))
    })
}

/// How a character moves.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum ThrongMovement {
    /// It stands.
    Idle = 0,
    /// At up to its speed.
    Walk = 1,
    /// Faster than its speed.
    Run = 2,
    /// In the air and rising.
    Jump = 3,
    /// In the air and falling.
    Fall = 4,
}

/// A character as it is now.
#[repr(C)]
pub struct ThrongCharacter {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Whether a player moves it.
    pub is_controlled: ThrongBool,
    /// How it moves.
    pub movement: ThrongMovement,
    /// The position of its feet, which in a jump are above the agent's own height.
    pub position: ThrongVec3,
    /// Its velocity in metres per second.
    pub velocity: ThrongVec3,
    /// Always 0.
    pub reserved: u32,
}

/// Gets a character.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_character(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    mut character: Out<ThrongCharacter>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let state = simulation.character(agent_of(agent)?)?;
        character.write(
            "character",
            ThrongCharacter {
                size: 0,
                is_controlled: state.is_controlled.into(),
                movement: match state.movement {
                    Movement::Walk => ThrongMovement::Walk,
                    Movement::Run => ThrongMovement::Run,
                    Movement::Jump => ThrongMovement::Jump,
                    Movement::Fall => ThrongMovement::Fall,
                    _ => ThrongMovement::Idle,
                },
                position: state.position.into(),
                velocity: state.velocity.into(),
                reserved: 0,
            },
        )
    })
}
