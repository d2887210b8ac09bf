//! The methods of agents in handlers that only pass their arguments on to the public API.

use crate::lua::descriptions::{attribute, controls, impulse, toml};
use crate::lua::{HostCall, ScriptValue};
use crate::{AgentId, CrowdId, Place, Result, Routing, Simulation};

/// Answers a call; `None` for any other method.
pub(super) fn method(
    simulation: &mut Simulation,
    agent: AgentId,
    call: &HostCall,
) -> Result<Option<ScriptValue>> {
    let [_, first, second] = call.arguments();
    Ok(Some(match call.name {
        "set_attribute" => simulation.set_attribute(agent, attribute(first, second)?)?.into(),
        "apply_impulse" => simulation.apply_impulse(agent, impulse(first, second)?)?.into(),
        "transfer" => simulation.transfer(agent, CrowdId(first.whole("crowd")?))?.into(),
        "move_at" => simulation.move_at(agent, first.point("velocity")?)?.into(),
        "drive" => simulation.drive(agent, first.place("place")?)?.into(),
        "set_link_progress" => {
            simulation.set_link_progress(agent, first.number("progress")?)?.into()
        }
        "set_target" => simulation
            .set_target(agent, first.given().map(|own| own.agent("target")).transpose()?)?
            .into(),
        "set_routing" => simulation.set_routing(agent, Routing::from_toml(&toml(first)?)?)?.into(),
        "control" => simulation.control(agent, controls(first)?)?.into(),
        "release_control" => simulation.release_control(agent)?.into(),
        "character" => {
            let own = simulation.character(agent)?;
            ScriptValue::record([
                ("position", own.position.into()),
                ("velocity", own.velocity.into()),
                ("movement", format!("{:?}", own.movement).to_lowercase().as_str().into()),
                ("is_controlled", own.is_controlled.into()),
            ])
        }
        "path" => {
            let (mut points, mut heights) = (Vec::new(), Vec::new());
            simulation.read_path(agent, &mut points)?;
            simulation.read_path_heights(agent, &mut heights)?;
            let place = |([x, y], z): ([f32; 2], f32)| {
                ScriptValue::with_height(Some(Place::from_vec3([x, y, z].into())))
            };
            ScriptValue::list(points.into_iter().zip(heights).map(place))
        }
        "flow" => simulation.flow(agent, first.place("place")?)?.into(),
        "followed" => {
            let followed = |(target, is_in_reach): (AgentId, bool)| {
                ScriptValue::record([
                    ("target", target.into()),
                    ("is_in_reach", is_in_reach.into()),
                ])
            };
            simulation.followed(agent)?.map(followed).into()
        }
        "is_far" => simulation.is_far(agent)?.into(),
        "keys" => ScriptValue::list(simulation.keys(agent)?),
        "facts" => ScriptValue::list(simulation.facts(agent)?.into_iter().map(|fact| {
            // A nil would end the list.
            let arguments =
                fact.arguments.into_iter().map(|own| own.map_or(false.into(), ScriptValue::from));
            ScriptValue::record([
                ("relation", fact.relation.as_str().into()),
                ("arguments", ScriptValue::list(arguments)),
            ])
        })),
        "units_of" => ScriptValue::list(simulation.units_of(agent)?.map(|unit| unit.0)),
        "group" => simulation.agent(agent)?.group.map(|group| group.0 as f64).into(),
        "link" => simulation.agent(agent)?.link.map(|link| link.0).into(),
        "knockback" => simulation.agent(agent)?.knockback.into(),
        "pose" => {
            let (pose, animator) =
                (simulation.pose(agent)?, simulation.animator(simulation.agent(agent)?.crowd)?);
            ScriptValue::list(pose.clips().iter().map(|own| {
                let name = animator.and_then(|animator| animator.clips().nth(own.clip as usize));
                ScriptValue::record([
                    ("clip", name.into()),
                    ("time", own.time.into()),
                    ("weight", own.weight.into()),
                ])
            }))
        }
        _ => return Ok(None),
    }))
}
