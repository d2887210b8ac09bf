//! The read-only calls, which are the same in leaves and handlers.

use throng_systems::crowd::{CrowdConfig, View};
use throng_systems::math::Random;
use throng_systems::sense::{MemoryRecord, Sense};

use super::state::Scripts;
use super::{HostCall, ScriptValue};
use crate::behaviour::Environment;
use crate::core::remembered_agent;
use crate::world::status;
use crate::{Error, Message, Place, Result};

/// The budget units that a lookup in the map costs.
const LOOKUP_WORK: usize = 10;
/// The budget units for a query that may search much of the map.
const SEARCH_WORK: usize = 200;

/// Answers a call of a read-only function; `None` for any other function.
pub(super) fn function(
    call: &mut HostCall,
    env: &Environment<'_>,
    random: impl FnOnce() -> Random,
) -> Result<Option<ScriptValue>> {
    let [first] = call.arguments();
    Ok(Some(match call.name {
        "tick" => (env.tick as f64).into(),
        "dt" => env.dt.into(),
        "time" => (env.tick as f64 * f64::from(env.dt)).into(),
        "random" => ((random().bits() >> 11) as f64 / (1_u64 << 53) as f64).into(),
        "scene_value" => Scripts::of(env).value(first.text("key")?).cloned().into(),
        "agent_count" => env.slots.living().into(),
        "contains" => {
            let agent = first.given().map(|agent| agent.agent("agent")).transpose()?;
            agent.and_then(|agent| env.slots.find(agent)).is_some().into()
        }
        _ => return of_map(call, env, random),
    }))
}

fn of_map(
    call: &mut HostCall,
    env: &Environment<'_>,
    random: impl FnOnce() -> Random,
) -> Result<Option<ScriptValue>> {
    let [first, second, third] = call.arguments();
    let map = || env.map.ok_or_else(|| Error::invalid("the scene has no map"));
    let radius =
        |radius: &ScriptValue| radius.given().map_or(Ok(0.0), |radius| radius.number("radius"));
    let (answer, work) = match call.name {
        "bounds" => (ScriptValue::list(map()?.bounds()), 0),
        "is_walkable" => (map()?.is_walkable(first.place("place")?).into(), LOOKUP_WORK),
        "height" => (map()?.height(first.place("place")?).into(), LOOKUP_WORK),
        "cost" => (map()?.cost(first.place("place")?).into(), LOOKUP_WORK),
        "nearest" => (map()?.nearest(first.place("place")?, radius(second)?)?.into(), SEARCH_WORK),
        "connects" => {
            let (from, to) = (first.place("from")?, second.place("to")?);
            (map()?.connects(from, to, radius(third)?)?.into(), LOOKUP_WORK)
        }
        "raycast" => {
            let hit = map()?.raycast(first.place("from")?, second.place("to")?)?.map(|hit| {
                ScriptValue::record([("point", hit.point.into()), ("normal", hit.normal.into())])
            });
            (hit.into(), LOOKUP_WORK)
        }
        "random_place" => {
            let place = map()?.random_place(radius(first)?, random().bits())?;
            // The search gives up only after 100,000 tries.
            (place.into(), if place.is_some() { SEARCH_WORK } else { 100_000 })
        }
        "random_place_near" => {
            let (around, within) = (first.place("around")?, second.number("within")?);
            let place =
                map()?.random_place_near(around, within, radius(third)?, random().bits())?;
            (place.into(), SEARCH_WORK)
        }
        _ => return Ok(None),
    };
    call.work += work;
    Ok(Some(answer))
}

/// Read-only access to one agent.
pub(super) struct AgentRow<'a> {
    pub(super) view: View<'a>,
    pub(super) row: usize,
    pub(super) config: &'a CrowdConfig,
    /// The memory records of all rows of the view.
    pub(super) memory_records: &'a [MemoryRecord],
}

impl AgentRow<'_> {
    /// Answers a call of a read-only method; `None` for any other method.
    pub(super) fn method(&self, name: &str) -> Option<ScriptValue> {
        let Self { ref view, row, config, memory_records } = *self;
        let percept = view.percepts.get(row);
        Some(match name {
            "position" => view.positions[row].to_array().into(),
            "place" => ScriptValue::with_height(Some(Place::xyz(view.place(row)))),
            "height" => view.place(row).z.into(),
            "velocity" => view.velocities[row].to_array().into(),
            "radius" => view.bodies[row].radius.into(),
            "speed" => view.bodies[row].max_speed.into(),
            "team" => u32::from(view.attributes_of(row, config).team).into(),
            "status" => status(view, row).into(),
            "goal" => {
                let has_goal = status(view, row) != crate::Status::Idle;
                has_goal.then(|| view.goals[row].to_array()).into()
            }
            "sees" => percept.and_then(|percept| percept.seen).map(|(agent, _)| agent).into(),
            "memory" => {
                let count = percept.map_or(0, |percept| percept.remembered.into());
                ScriptValue::list(
                    memory_records[row * config.memory_capacity()..][..count]
                        .iter()
                        .map(recollection),
                )
            }
            _ => return None,
        })
    }
}

fn recollection(record: &MemoryRecord) -> ScriptValue {
    let who = remembered_agent(record);
    let sense = match record.sense {
        Sense::Sight => "sight",
        Sense::Hearing => "hearing",
        Sense::Smell => "smell",
    };
    ScriptValue::record([
        ("who", who.into()),
        ("team", who.map(|_| record.teams.trailing_zeros()).into()),
        ("is_visible", record.is_visible.into()),
        ("sense", sense.into()),
        ("position", record.position.truncate().to_array().into()),
        ("place", ScriptValue::with_height(Some(Place::from_vec3(record.position)))),
    ])
}

/// The message that the arguments of `publish` describe.
pub(super) fn message(call: &HostCall) -> Result<Message> {
    let [message_type, arguments, options] = call.arguments();
    let mut message = Message::new(message_type.text("type")?);
    for (name, value) in arguments.fields("arguments")? {
        message = message.with(name, value.value(name)?);
    }
    let [by, to, near, within, teams, after] =
        options.options(["by", "to", "near", "within", "teams", "after"])?;
    message = match (to, near, within) {
        (None, None, None) => message,
        (Some(to), None, None) => message.to(to.agent("to")?),
        (None, Some(near), Some(within)) => {
            message.near(near.place("near")?, within.number("within")?)
        }
        _ => return Err(Error::invalid("`near` and `within` go together, and `to` with neither")),
    };
    message.sender = by.map(|by| by.agent("by")).transpose()?;
    message.teams = teams.map(whole_numbers).transpose()?;
    Ok(message.after(after.map_or(Ok(0.0), |after| after.number("after"))?))
}

pub(super) fn whole_numbers(teams: &ScriptValue) -> Result<Vec<u32>> {
    teams.items().iter().map(|team| team.whole("teams")).collect()
}
