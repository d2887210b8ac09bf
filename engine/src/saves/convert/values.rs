//! Places, values, errors and events.

use std::sync::Arc;

use throng_systems::math::{Vec2, Vec3};
use throng_systems::nav::Region;

use super::durable::{self, NO_AGENT, Values};
use super::{Convert, convert_variants, damaged, ensure, ensure_near, ensure_rows};
use crate::core::limits::TEAMS;
use crate::core::{PackedValue, Texts, pack_agent, unpack_agent};
use crate::{AgentId, Detail, Error, ErrorKind, Event, ObjectId, Outline, Place};
use crate::{Result, Value, ValueKind};

convert_variants!(ValueKind => durable::ValueKind {
    Number => Number, Point => Point, Text => Text, Agent => Agent,
});
convert_variants!(ErrorKind => durable::ErrorKind {
    InvalidValue => InvalidValue, StaleId => StaleId, Format => Format, Io => Io, Unsupported => Unsupported,
    Disconnected => Disconnected, Panicked => Panicked, Script => Script, Custom => Custom,
});

impl<T: Convert> Convert for Option<T> {
    type Durable = Option<T::Durable>;

    fn capture(&self) -> Self::Durable {
        self.as_ref().map(T::capture)
    }

    fn restore(saved: &Self::Durable) -> Self {
        saved.as_ref().map(T::restore)
    }
}

impl<T: Convert> Convert for Vec<T> {
    type Durable = Vec<T::Durable>;

    fn capture(&self) -> Self::Durable {
        self.iter().map(T::capture).collect()
    }

    fn restore(saved: &Self::Durable) -> Self {
        saved.iter().map(T::restore).collect()
    }
}

impl<A: Convert, B: Convert> Convert for (A, B) {
    type Durable = (A::Durable, B::Durable);

    fn capture(&self) -> Self::Durable {
        (self.0.capture(), self.1.capture())
    }

    fn restore((first, second): &Self::Durable) -> Self {
        (A::restore(first), B::restore(second))
    }
}

macro_rules! convert_as_is {
    ($($type:ty),*) => {$(
        impl Convert for $type {
            type Durable = Self;

            fn capture(&self) -> Self {
                Clone::clone(self)
            }

            fn restore(saved: &Self) -> Self {
                Clone::clone(saved)
            }
        }
    )*};
}
convert_as_is!(String, usize, [f32; 2]);

impl Convert for Arc<str> {
    type Durable = String;

    fn capture(&self) -> String {
        self.to_string()
    }

    fn restore(saved: &String) -> Self {
        saved.as_str().into()
    }
}

impl Convert for AgentId {
    type Durable = durable::AgentId;

    fn capture(&self) -> durable::AgentId {
        self.to_bits()
    }

    fn restore(saved: &durable::AgentId) -> Self {
        Self::from_bits(*saved)
    }
}

impl Convert for Place {
    type Durable = durable::Place;

    fn capture(&self) -> durable::Place {
        let [x, y] = self.xy();
        durable::Place { x, y, z: self.height() }
    }

    fn restore(&durable::Place { x, y, z }: &durable::Place) -> Self {
        z.map_or([x, y].into(), |z| Self::xyz([x, y, z]))
    }
}

impl Convert for Outline {
    type Durable = durable::Outline;

    fn capture(&self) -> durable::Outline {
        durable::Outline { corners: self.corners.clone(), heights: self.heights }
    }

    fn restore(saved: &durable::Outline) -> Self {
        Self { corners: saved.corners.clone(), heights: saved.heights }
    }
}

pub(super) fn capture_region(region: &Region) -> durable::Outline {
    durable::Outline {
        corners: region.corners().iter().map(Vec2::to_array).collect(),
        heights: region.has_heights().then(|| region.heights()),
    }
}

/// Unlike a host's outline, a saved one may run along itself.
pub(super) fn restore_region(saved: &durable::Outline) -> Result<Region> {
    ensure_near("an outline", saved.corners.iter().chain(&saved.heights).flatten())?;
    let corners: Vec<_> = saved.corners.iter().copied().map(Vec2::from).collect();
    Region::new(&corners, saved.heights.unwrap_or(Region::ALL_HEIGHTS))
        .map_err(|cause| damaged(format_args!("an outline {cause}")))
}

/// A goal or the like, whose z may be NaN for any height.
pub(super) fn restore_goal(what: &str, [x, y, z]: [f32; 3]) -> Result<Vec3> {
    ensure_near(what, [x, y, z].iter().take(if z.is_nan() { 2 } else { 3 }))?;
    Ok(Vec3::new(x, y, z))
}

pub(super) fn capture_teams(bits: u32) -> durable::Teams {
    (bits != u32::MAX).then(|| (0..TEAMS).filter(|team| bits >> team & 1 == 1).collect())
}

impl Convert for Detail {
    type Durable = durable::Detail;

    fn capture(&self) -> durable::Detail {
        durable::Detail {
            within: self.within,
            observers: self.points.clone(),
            observing_agents: self.agents.capture(),
            think_every: self.think_every,
            neighbour_gap: self.neighbour_gap,
        }
    }

    fn restore(saved: &durable::Detail) -> Self {
        Self {
            within: saved.within,
            points: saved.observers.clone(),
            agents: Convert::restore(&saved.observing_agents),
            think_every: saved.think_every,
            neighbour_gap: saved.neighbour_gap,
        }
    }
}

impl Convert for Value {
    type Durable = durable::Value;

    fn capture(&self) -> durable::Value {
        match self {
            Self::Number(number) => durable::Value::Number(*number),
            Self::Point(point) => durable::Value::Point(*point),
            Self::Place(point) => durable::Value::Place(*point),
            Self::Text(text) => durable::Value::Text(text.clone()),
            Self::Agent(agent) => durable::Value::Agent(agent.to_bits()),
        }
    }

    fn restore(saved: &durable::Value) -> Self {
        match saved {
            durable::Value::Number(number) => Self::Number(*number),
            durable::Value::Point(point) => Self::Point(*point),
            durable::Value::Place(point) => Self::Place(*point),
            durable::Value::Text(text) => Self::Text(text.clone()),
            durable::Value::Agent(agent) => Self::Agent(AgentId::restore(agent)),
        }
    }
}

pub(super) fn capture_text(raw: PackedValue, texts: &Texts) -> String {
    match texts.unpack(ValueKind::Text, raw) {
        Some(Value::Text(text)) => text,
        _ => String::new(),
    }
}

pub(super) fn capture_values(
    kind: ValueKind,
    packed: impl Iterator<Item = PackedValue>,
    texts: &Texts,
) -> Values {
    match kind {
        ValueKind::Number => Values::Numbers(packed.map(|raw| raw[0]).collect()),
        ValueKind::Point => Values::Points(packed.collect()),
        ValueKind::Text => Values::texts(packed.map(|raw| raw.map(f32::to_bits)), |bits| {
            capture_text(bits.map(f32::from_bits), texts)
        }),
        ValueKind::Agent => Values::Agents(packed.map(capture_agent).collect()),
    }
}

/// Packs a column that must have so many `rows` of one `kind`.
pub(super) fn restore_values(
    saved: &Values,
    kind: ValueKind,
    rows: usize,
    texts: &Texts,
) -> Result<Vec<PackedValue>> {
    ensure(kind_of(saved) == kind, "a column of values is of the wrong kind")?;
    let packed: Vec<PackedValue> = match saved {
        Values::Numbers(numbers) => numbers.iter().map(|&number| [number, 0.0, 0.0]).collect(),
        Values::Points(points) => points.to_vec(),
        Values::Agents(agents) => agents.iter().copied().map(restore_agent).collect(),
        Values::Texts { texts: own, indices } => {
            let own: Vec<PackedValue> = own.iter().map(|text| texts.intern(text)).collect();
            let packed = indices.iter().map(|&index| own.get(index as usize).copied());
            packed.collect::<Option<_>>().ok_or_else(|| damaged("a text is missing"))?
        }
    };
    ensure_rows("values", rows, &[packed.len()]).map(|()| packed)
}

pub(super) fn kind_of(values: &Values) -> ValueKind {
    match values {
        Values::Numbers(_) => ValueKind::Number,
        Values::Points(_) => ValueKind::Point,
        Values::Texts { .. } => ValueKind::Text,
        Values::Agents(_) => ValueKind::Agent,
    }
}

pub(super) fn capture_agent(raw: PackedValue) -> durable::AgentId {
    unpack_agent(raw).map_or(NO_AGENT, AgentId::to_bits)
}

pub(super) fn restore_agent(saved: durable::AgentId) -> PackedValue {
    pack_agent((saved != NO_AGENT).then(|| AgentId::from_bits(saved)))
}

impl Convert for Error {
    type Durable = durable::Error;

    fn capture(&self) -> durable::Error {
        durable::Error {
            kind: self.kind().capture(),
            message: self.message().to_owned(),
            file: self.file().map(Into::into),
            line: self.line(),
        }
    }

    fn restore(saved: &durable::Error) -> Self {
        let error = Self::new(Convert::restore(&saved.kind), &saved.message);
        let error = saved.line.into_iter().fold(error, Self::at_line);
        saved.file.iter().fold(error, |error, file| error.in_file(file))
    }
}

/// `None` for the kinds of event that only a step makes, which it reports at once.
pub(super) fn capture_event(event: &Event) -> Option<durable::Event> {
    Some(match event {
        Event::Printed { script, agent, text } => durable::Event::Printed {
            script: script.clone(),
            agent: agent.capture(),
            text: text.clone(),
        },
        Event::ScriptFailed { agent, times, error } => durable::Event::ScriptFailed {
            agent: agent.capture(),
            times: *times,
            error: error.capture(),
        },
        Event::PolicyFailed { agent, agents, error } => durable::Event::PolicyFailed {
            agent: agent.capture(),
            agents: *agents,
            error: error.capture(),
        },
        Event::OverBudget { agent, agents, error } => durable::Event::OverBudget {
            agent: agent.capture(),
            agents: *agents,
            error: error.capture(),
        },
        Event::Used { agent, object } => {
            durable::Event::Used { agent: agent.capture(), object: object.0 }
        }
        Event::Displaced { agent } => durable::Event::Displaced { agent: agent.capture() },
        Event::Trapped { agent } => durable::Event::Trapped { agent: agent.capture() },
        _ => return None,
    })
}

pub(super) fn restore_event(saved: &durable::Event) -> Event {
    match saved {
        durable::Event::Printed { script, agent, text } => Event::Printed {
            script: script.clone(),
            agent: Convert::restore(agent),
            text: text.clone(),
        },
        durable::Event::ScriptFailed { agent, times, error } => Event::ScriptFailed {
            agent: Convert::restore(agent),
            times: *times,
            error: Error::restore(error),
        },
        durable::Event::PolicyFailed { agent, agents, error } => Event::PolicyFailed {
            agent: AgentId::restore(agent),
            agents: *agents,
            error: Error::restore(error),
        },
        durable::Event::OverBudget { agent, agents, error } => Event::OverBudget {
            agent: AgentId::restore(agent),
            agents: *agents,
            error: Error::restore(error),
        },
        durable::Event::Displaced { agent } => Event::Displaced { agent: Convert::restore(agent) },
        durable::Event::Trapped { agent } => Event::Trapped { agent: Convert::restore(agent) },
        durable::Event::Used { agent, object } => {
            Event::Used { agent: AgentId::restore(agent), object: ObjectId(*object) }
        }
    }
}
