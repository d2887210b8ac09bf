//! The ids of agents, their rows, and what is kept about them outside their crowds' tables.

use throng_systems::crowd::{BodyParams, NewRow};
use throng_systems::math::{Vec2, Vec3};
use throng_systems::motion::character::{CharacterController, MovementState};

use super::durable::{self, ControlledCharacter, sparse};
use super::values::restore_goal;
use super::{Convert, convert_variants, damaged, ensure, ensure_near, ensure_rows, entries};
use super::{agents, perception};
use crate::state::State;
use crate::world::{Listing, Location, SavedComponent, Slots};
use crate::{AgentId, CrowdId, Impulse, Result};

convert_variants!(MovementState => durable::Movement {
    Idle => Idle, Walk => Walk, Run => Run, Jump => Jump, Fall => Fall,
});

pub(super) fn capture(state: &State) -> durable::Population {
    let (slots, waiting) = (&state.world.slots, || state.zones.departures.iter());
    let controlled = |(agent, own): (&AgentId, &CharacterController)| ControlledCharacter {
        agent: agent.capture(),
        heading: own.input.into(),
        runs: own.runs,
        jump_seconds_left: own.jump_buffer,
        movement: own.movement.capture(),
        height_above_ground: own.height_above_ground,
        vertical_speed: own.vertical_speed,
        leap_seconds_left: own.leap_seconds,
        is_touching: own.is_touching,
    };
    durable::Population {
        generations: slots.generations().collect(),
        free_indices: slots.free().iter().copied().collect(),
        newcomers: state.spawning.newcomers.iter().map(AgentId::capture).collect(),
        leaving: state.leaving.capture(),
        path_requests: agents::capture_path_requests(state),
        departures: durable::Departures {
            agents: waiting().map(|(agent, ..)| agent.capture()).collect(),
            ticks: waiting().map(|(_, tick, _)| tick).collect(),
            goals: sparse(waiting().map(|(.., goal)| goal.map(Into::into))),
        },
        controlled: state.motion.controllers.iter().map(controlled).collect(),
        knockbacks: (state.motion.knockbacks.iter())
            .map(|(agent, own)| durable::Knockback {
                agent: agent.capture(),
                velocity: own.velocity.into(),
                braking: own.braking,
            })
            .collect(),
    }
}

pub(super) fn capture_components(state: &State) -> Vec<durable::Component> {
    let component = |SavedComponent { name, columns }| durable::Component { name, crowds: columns };
    state.world.components.saved().into_iter().map(component).collect()
}

/// Adds the agents of all crowds.
pub(super) fn restore(state: &mut State, world: &durable::World) -> Result<()> {
    let saved = &world.population;
    let bad_ids = || damaged("the ids of the agents do not fit together");
    state.world.slots = Slots::vacated(&saved.generations).ok_or_else(bad_ids)?;
    let routings = world.map.as_ref().map_or(0, |map| map.routings.len());
    for (durable::Crowd { agents, .. }, crowd) in world.crowds.iter().zip((0..).map(CrowdId)) {
        let target = &mut state.world.crowds[crowd.index()];
        let attributes = target.config.attributes;
        agents.attributes.iter().for_each(|_| target.table.add_attributes(attributes));
        let blank_row = |(&index, row): (&u32, u32)| {
            Some(NewRow {
                id: state.world.slots.reoccupy(index, Location { crowd, row })?,
                place: Vec3::ZERO,
                attributes,
                body: BodyParams { radius: 0.0, max_speed: 0.0 },
                profile: 0,
                facing: Vec2::X,
                step: world.tick as u32,
            })
        };
        let rows: Option<Vec<_>> = agents.indices.iter().zip(0..).map(blank_row).collect();
        state.world.add_rows(crowd, &rows.ok_or_else(bad_ids)?);
        let are_known = agents.routings.iter().all(|&routing| usize::from(routing) < routings);
        ensure(are_known, "an agent's routing is missing")?;
        let crowd = &mut state.world.crowds[crowd.index()];
        crowd.listing = Listing::new(&agents.listing, crowd.table.len()).ok_or_else(bad_ids)?;
        agents::write_columns(&mut crowd.table.columns(), agents)?;
        crowd.config.teams |=
            crowd.table.view().attributes.iter().fold(0, |all, own| all | own.team_bit());
        agents
            .perception
            .iter()
            .try_for_each(|saved| perception::restore_memories(crowd, saved))?;
    }
    state.world.slots.set_free(&saved.free_indices).ok_or_else(bad_ids)?;

    state.spawning.newcomers = Convert::restore(&saved.newcomers.0);
    state.leaving = Convert::restore(&saved.leaving);
    restore_departures(state, &saved.departures)?;
    saved.controlled.iter().try_for_each(|character| restore_character(state, character))?;
    for &durable::Knockback { agent, velocity, braking } in &saved.knockbacks {
        let (agent, _) = living(state, agent)?;
        state.motion.knockbacks.insert(agent, Impulse { velocity, braking }.checked()?);
    }
    let component = |durable::Component { name, crowds }: &durable::Component| SavedComponent {
        name: name.clone(),
        columns: crowds.clone(),
    };
    state.world.components.unread = world.components.iter().map(component).collect();
    Ok(())
}

/// The id and the row of an agent that must be alive.
pub(super) fn living(state: &State, agent: durable::AgentId) -> Result<(AgentId, Location)> {
    let agent = AgentId::from_bits(agent);
    let found = state.world.slots.find(agent).map(|at| (agent, at));
    found.ok_or_else(|| damaged(format_args!("{agent} is named, but does not exist")))
}

fn restore_departures(state: &mut State, saved: &durable::Departures) -> Result<()> {
    let mut goals = vec![None; saved.agents.len()];
    ensure_rows("departures", goals.len(), &[saved.ticks.len()])?;
    for (row, goal) in entries(&saved.goals, goals.len())? {
        goals[row] = Some(restore_goal("a goal", goal)?);
    }
    for ((&agent, &tick), goal) in saved.agents.iter().zip(saved.ticks.iter()).zip(goals) {
        state.zones.departures.add(AgentId::from_bits(agent), tick, goal);
    }
    Ok(())
}

fn restore_character(state: &mut State, saved: &ControlledCharacter) -> Result<()> {
    let (agent, at) = living(state, saved.agent)?;
    let is_character = state.world.crowd(at.crowd)?.config.motion.character.is_some();
    ensure(is_character, format_args!("{agent} is controlled, but is no character"))?;
    ensure_near("a character's heading", &saved.heading)?;
    let controller = CharacterController {
        input: saved.heading.into(),
        runs: saved.runs,
        jump_buffer: saved.jump_seconds_left,
        movement: MovementState::restore(&saved.movement),
        height_above_ground: saved.height_above_ground,
        vertical_speed: saved.vertical_speed,
        leap_seconds: saved.leap_seconds_left,
        is_touching: saved.is_touching,
    };
    state.motion.controllers.insert(agent, controller);
    Ok(())
}
