//! Messages as JSON.

use serde_json::{Map, Value as Json, json};
use throng_io::{excerpt, unknown_name};

use crate::core::PACKED_HALF_LIMIT;
use crate::messages::{Argument, Audience};
use crate::{AgentId, Error, Message, Result, Value};

const KEYS: [&str; 8] = ["type", "arguments", "by", "to", "near", "within", "teams", "after"];

/// With the fewest digits that read back as the same `f32`.
fn number_json(number: f32) -> Json {
    json!(number.to_string().parse::<f64>().ok())
}

fn agent_json(agent: AgentId) -> Json {
    json!({"index": agent.slot, "generation": agent.generation})
}

fn whole(json: &Json) -> Option<u32> {
    json.as_u64().filter(|&whole| whole < PACKED_HALF_LIMIT.into()).map(|whole| whole as u32)
}

fn number(json: &Json) -> Option<f32> {
    json.as_f64().map(|number| number as f32)
}

fn agent(json: &Json) -> Option<AgentId> {
    Some(AgentId { slot: whole(json.get("index")?)?, generation: whole(json.get("generation")?)? })
}

fn point(json: &Json) -> Option<crate::Place> {
    match json.as_array()?.iter().map(number).collect::<Option<Vec<f32>>>()?[..] {
        [x, y] => Some([x, y].into()),
        [x, y, z] => Some(crate::Place::xyz([x, y, z])),
        _ => None,
    }
}

fn value(json: &Json) -> Option<Value> {
    match json {
        Json::Bool(truth) => Some((*truth).into()),
        Json::String(text) => Some(text.as_str().into()),
        Json::Array(_) => point(json).map(Into::into),
        Json::Object(_) => agent(json).map(Into::into),
        _ => number(json).map(Into::into),
    }
}

/// The value of `key` as `read` makes it, if the object has that key.
fn field<'a, T>(
    object: &'a Map<String, Json>,
    key: &str,
    wanted: &str,
    read: impl Fn(&'a Json) -> Option<T>,
) -> Result<Option<T>> {
    let wrong = |json: &Json| {
        Error::format(format!(
            "`{}` is {}, but must be {wanted}",
            excerpt(key),
            excerpt(&json.to_string())
        ))
    };
    object.get(key).map(|json| read(json).ok_or_else(|| wrong(json))).transpose()
}

impl Message {
    /// All of it, as one line of JSON.
    pub fn to_json(&self) -> String {
        let arguments = self.arguments.iter().map(|own| {
            let value = match own.value() {
                Value::Number(number) => number_json(number),
                Value::Place(point) => json!(point.map(number_json)),
                Value::Point(point) => json!(point.map(number_json)),
                Value::Text(text) => json!(text),
                Value::Agent(agent) => agent_json(agent),
            };
            (own.name.to_string(), value)
        });
        let mut object =
            json!({"type": *self.type_name, "arguments": arguments.collect::<Map<_, _>>()});
        if let Some(sender) = self.sender {
            object["by"] = agent_json(sender);
        }
        match self.audience {
            Audience::All => {}
            Audience::One(agent) => object["to"] = agent_json(agent),
            Audience::Near(centre, within) => {
                object["near"] =
                    centre.xy().into_iter().chain(centre.height()).map(number_json).collect();
                object["within"] = number_json(within);
            }
        }
        if let Some(teams) = &self.teams {
            object["teams"] = json!(teams);
        }
        if self.delay != 0.0 {
            object["after"] = number_json(self.delay);
        }
        object.to_string()
    }

    /// Reads what [`Self::to_json`] writes. Whether it suits its type is checked when it is published.
    pub fn from_json(text: &str) -> Result<Self> {
        const AGENT: &str = "an agent such as {\"index\": 3, \"generation\": 0}";
        let object: Map<String, Json> =
            serde_json::from_str(text.trim_start_matches('\u{feff}'))
                .map_err(|cause| Error::format(format!("malformed JSON: {cause}")))?;
        if let Some(key) = object.keys().find(|key| !KEYS.contains(&key.as_str())) {
            return Err(Error::format(unknown_name("key", key, KEYS)));
        }
        let type_name = field(&object, "type", "a name", Json::as_str)?;
        let mut message =
            Self::new(type_name.ok_or_else(|| Error::format("a message needs a `type`"))?);
        for arguments in field(&object, "arguments", "an object", Json::as_object)?.iter() {
            for name in arguments.keys() {
                let given = field(arguments, name, "a number, a point, a text or an agent", value)?;
                message
                    .arguments
                    .extend(given.map(|given| Argument::new(name.as_str().into(), given)));
            }
        }
        message.sender = field(&object, "by", AGENT, agent)?;
        let near = (
            field(&object, "near", "a point", point)?,
            field(&object, "within", "a number", number)?,
        );
        message.audience = match (field(&object, "to", AGENT, agent)?, near) {
            (None, (None, None)) => Audience::All,
            (Some(agent), (None, None)) => Audience::One(agent),
            (None, (Some(centre), Some(within))) => Audience::Near(centre, within),
            _ => return Err(Error::format("give either `to`, or both `near` and `within`")),
        };
        message.teams = field(&object, "teams", "a list of teams", |json| {
            json.as_array()?.iter().map(whole).collect()
        })?;
        Ok(message.after(field(&object, "after", "a number", number)?.unwrap_or(0.0)))
    }
}
