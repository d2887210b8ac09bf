//! A script's function as a leaf of a tree.

use super::definitions::LeafDefinition;
use super::descriptions::{attribute, hits, impulse, query};
use super::queries::AgentRow;
use super::state::Scripts;
use super::{CallError, Host, HostCall, ScriptValue, queries};
use crate::behaviour::Request;
use crate::core::parse_choice;
use crate::{Actor, AgentId, Batch, CrowdId, Error, ErrorKind, Event, Leaf, Outcome, Result};

/// A leaf that a script defines. It looks up its functions by name on each call, so that a reload
/// need not disturb the trees.
pub(crate) struct ScriptLeaf {
    /// The script's index in the simulation.
    pub(crate) script: usize,
    pub(crate) name: String,
}

impl Leaf for ScriptLeaf {
    fn start(&self, batch: &mut Batch<'_>) {
        self.run(batch, |leaf| leaf.start.or(Some(leaf.tick)), outcome);
    }

    fn tick(&self, batch: &mut Batch<'_>) {
        self.run(batch, |leaf| Some(leaf.tick), outcome);
    }

    fn halt(&self, batch: &mut Batch<'_>) {
        self.run(batch, |leaf| leaf.halt, |_| Ok(Outcome::Failure));
    }
}

impl ScriptLeaf {
    fn run(
        &self,
        batch: &mut Batch<'_>,
        choose: fn(&LeafDefinition) -> Option<usize>,
        to_outcome: fn(ScriptValue) -> Result<Outcome>,
    ) {
        let loaded = &Scripts::of(batch.env()).all[self.script];
        let script = &loaded.script;
        let leaf = script.definitions().leaves.iter().find(|leaf| leaf.signature.name == self.name);
        let Some((leaf, function)) = leaf.zip(leaf.and_then(choose)) else { return };
        let mut is_stopped = loaded.stopped.contains(&function);
        let (mut run, tracer) = (script.runner(0), loaded.tracer.as_deref());
        batch.each(|actor| {
            if is_stopped {
                return Outcome::Failure;
            }
            let agent = actor.id();
            let host = &mut LeafHost { actor, leaf, script: script.name() };
            let tracer = tracer.filter(|tracer| tracer.agent == Some(agent));
            let done = run(function, &agent.into(), host, tracer).and_then(|answer| {
                to_outcome(answer).map_err(|error| {
                    let error = script.error_at(leaf.line, error.about(&self.name));
                    CallError { error, is_overrun: false }
                })
            });
            done.unwrap_or_else(|CallError { error, is_overrun }| {
                is_stopped = is_overrun;
                if is_stopped {
                    actor.request(Request::StopFunction { script: self.script, function });
                }
                let event = Event::ScriptFailed { agent: Some(agent), times: 1, error };
                actor.request(Request::Event(Box::new(event)));
                Outcome::Failure
            })
        });
    }
}

fn outcome(answer: ScriptValue) -> Result<Outcome> {
    const WORDS: [(&str, Outcome); 4] = [
        ("success", Outcome::Success),
        ("failure", Outcome::Failure),
        ("running", Outcome::Running),
        ("skipped", Outcome::Skipped),
    ];
    match answer {
        ScriptValue::Nil => Ok(Outcome::Failure),
        ScriptValue::Boolean(holds) => Ok(holds.into()),
        ScriptValue::Point(_) | ScriptValue::Agent(_) => Ok(Outcome::Success),
        ScriptValue::Text(word) => parse_choice("outcome", &word, &WORDS),
        other => Err(other.expected("return", "true, false or an outcome such as \"running\"")),
    }
}

/// Answers a leaf's calls for one agent. Other threads are changing other agents, so a leaf
/// reads only a copy of them.
struct LeafHost<'a, 'b> {
    actor: &'a mut Actor<'b>,
    leaf: &'a LeafDefinition,
    script: &'a str,
}

fn for_handlers() -> Error {
    Error::new(ErrorKind::Script, "only a handler can do that; have the leaf publish a message")
}

impl Host for LeafHost<'_, '_> {
    fn function(&mut self, call: &mut HostCall) -> Result<ScriptValue> {
        let actor = &mut *self.actor;
        match call.name {
            "publish" => actor.publish(&queries::message(call)?).map(Into::into),
            "query" => {
                let mut found = Vec::new();
                actor.query(query(&call.arguments[0])?, &mut found).map(|()| hits(&found))
            }
            "print" => {
                let (script, [text]) = (self.script.to_owned(), call.arguments());
                let (agent, text) = (Some(actor.id()), text.text("text")?.to_owned());
                actor.request(Request::Event(Box::new(Event::Printed { script, agent, text })));
                Ok(ScriptValue::Nil)
            }
            _ => queries::function(call, actor.env(), || actor.stream())?.ok_or_else(for_handlers),
        }
    }

    fn method(&mut self, call: &mut HostCall) -> Result<ScriptValue> {
        let (actor, [agent, first, second]) = (&mut *self.actor, call.arguments());
        let agent = agent.agent("self")?;
        let at = actor.env().slots.locate(agent)?;
        match call.name {
            "index" => return Ok(agent.index().into()),
            "crowd" => return Ok(at.crowd.index().into()),
            "set_attribute" => {
                return Ok(actor.set_attribute(agent, attribute(first, second)?)?.into());
            }
            "apply_impulse" => {
                return Ok(actor.apply_impulse(agent, impulse(first, second)?)?.into());
            }
            "transfer" => return Ok(actor.transfer(agent, CrowdId(first.whole("crowd")?))?.into()),
            _ if agent != actor.id() && self.leaf.signature.others.is_none() => {
                let cause = "a leaf can reach only its own agent, unless it declares `others`";
                return Err(Error::new(ErrorKind::Script, cause));
            }
            name if agent != actor.id() => return of_other(actor, agent, name, first),
            _ => {}
        }
        Ok(match call.name {
            "get" => actor.get(self.leaf.signature.port(first.text("port")?)?).into(),
            "get_place" => ScriptValue::with_height(
                actor.place(self.leaf.signature.port(first.text("port")?)?),
            ),
            "place_value" => ScriptValue::with_height(
                actor.value(first.text("key")?)?.and_then(|value| value.place()),
            ),
            "set" => {
                let port = first.text("port")?;
                actor.set(port, second.value(port)?)?.into()
            }
            "value" => actor.value(first.text("key")?)?.into(),
            "set_value" => {
                let key = first.text("key")?;
                actor.set_value(key, &second.value(key)?)?.into()
            }
            "move_to" => actor.move_to(first.place("goal")?)?.into(),
            "stop" => {
                actor.stop();
                ScriptValue::Nil
            }
            "despawn" => {
                actor.despawn();
                ScriptValue::Nil
            }
            _ => {
                let (view, row, config, memory_records) = actor.row();
                AgentRow { crowd: at.crowd, view, row, config, memory_records }
                    .method(call)?
                    .ok_or_else(for_handlers)?
            }
        })
    }
}

/// Answers a method that a leaf calls on another agent.
fn of_other(
    actor: &Actor<'_>,
    agent: AgentId,
    name: &str,
    key: &ScriptValue,
) -> Result<ScriptValue> {
    match name {
        "value" => Ok(actor.value_of(agent, key.text("key")?)?.into()),
        "place_value" => Ok(ScriptValue::with_height(
            actor.value_of(agent, key.text("key")?)?.and_then(|value| value.place()),
        )),
        _ => queries::of_body(&actor.body(agent)?, name).ok_or_else(for_handlers),
    }
}
