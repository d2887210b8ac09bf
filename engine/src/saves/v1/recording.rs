//! Recordings. The saves in them stay as they are, and are migrated when a replay loads them.

use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::durable::{self, Command as New, Formation, Outline, Routing};
use super::messages::Audience;
use super::scripts::Datum;
use super::values::{Place, Value};
use super::zones::Scatter;
use super::{AgentId, Detail};

/// The content of a recording's file.
#[derive(Deserialize)]
pub(in crate::saves) struct Recording {
    version: String,
    steps: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    save: Option<ByteBuf>,
    calls: Vec<Call>,
    commands: Vec<Command>,
    hash: Option<u64>,
}

#[derive(Deserialize)]
enum Call {
    Spawn(u32, Vec<Agent>),
    Scatter(u32, Scatter),
    Despawn(Vec<AgentId>),
    Order(AgentId, Option<Place>),
    MoveTo(Vec<(AgentId, Place)>),
    MoveAt(Vec<(AgentId, [f32; 2])>),
    Teleport(AgentId, Place),
    Drive(AgentId, Place),
    WritePositions(Vec<(AgentId, Place)>),
    WriteVelocities(Vec<(AgentId, [f32; 2])>),
    SetTarget(AgentId, Option<AgentId>),
    SetRouting(AgentId, Routing),
    SetPanic(u32, f32),
    SetValue(AgentId, String, Value),
    SetSceneValue(String, Datum),
    SetComponent { agent: AgentId, component: String, value: ByteBuf },
    FormGroup(Vec<AgentId>, Formation),
    SetFormation(u64, Formation),
    Disband(u64),
    OrderUnit(u32, String, Option<[f32; 2]>),
    AddObstacle { outline: Outline, name: Option<String>, open: bool, toggles: Vec<f32> },
    RemoveObstacle(u32),
    SetOpen(u32, bool),
    Publish(Message),
    PublishNow(Message),
    Stamp(String, [f32; 2], f32),
    MakeSound(Place, f32, Option<AgentId>),
    Control(AgentId, Controls),
    ReleaseControl(AgentId),
    SetDetail(Option<Detail>),
}

/// Those that a `Remote` could send.
#[derive(Deserialize)]
enum Command {
    Spawn(u64, u32, Agent),
    Despawn(AgentId),
    Order(AgentId, Option<Place>),
    Drive(AgentId, Place),
    SetOpen(u32, bool),
    Publish(Message),
    MoveAt(AgentId, [f32; 2]),
    SetValue(AgentId, String, Value),
}

#[derive(Deserialize)]
struct Agent {
    position: Place,
    goal: Option<Place>,
    radius: Option<f32>,
    speed: Option<f32>,
    facing: Option<f32>,
    delay: Option<f32>,
}

#[derive(Deserialize)]
struct Message {
    type_name: String,
    arguments: Vec<(String, Value)>,
    sender: Option<AgentId>,
    audience: Audience,
    teams: Option<Vec<u32>>,
    delay: f32,
}

#[derive(Deserialize)]
struct Controls {
    heading: [f32; 2],
    runs: bool,
    jumps: bool,
}

impl Recording {
    pub(in crate::saves) fn migrate(self) -> durable::Recording {
        let step = |Entry { save, calls, commands, hash }| durable::Step {
            save,
            calls: calls.into_iter().map(Call::migrate).collect(),
            remote_commands: commands.into_iter().map(Command::migrate).collect(),
            hash,
        };
        durable::Recording {
            made_by: self.version,
            steps: self.steps.into_iter().map(step).collect(),
        }
    }
}

fn by_agent<T, U>(pairs: Vec<(AgentId, T)>, migrate: fn(T) -> U) -> Vec<(durable::AgentId, U)> {
    pairs.into_iter().map(|(agent, value)| (agent.bits(), migrate(value))).collect()
}

impl Call {
    fn migrate(self) -> New {
        let ids = |agents: Vec<AgentId>| agents.into_iter().map(AgentId::bits).collect();
        match self {
            Self::Spawn(crowd, agents) => {
                New::SpawnBatch { crowd, agents: agents.into_iter().map(Agent::migrate).collect() }
            }
            Self::Scatter(crowd, scatter) => New::Scatter { crowd, scatter: scatter.migrate() },
            Self::Despawn(agents) => New::DespawnBatch { agents: ids(agents) },
            Self::Order(agent, Some(goal)) => {
                New::MoveTo { agent: agent.bits(), goal: goal.migrate() }
            }
            Self::Order(agent, None) => New::Stop { agent: agent.bits() },
            Self::MoveTo(orders) => New::MoveToBatch { orders: by_agent(orders, Place::migrate) },
            Self::MoveAt(orders) => New::MoveAtBatch { orders: by_agent(orders, |same| same) },
            Self::Teleport(agent, place) => {
                New::Teleport { agent: agent.bits(), place: place.migrate() }
            }
            Self::Drive(agent, place) => New::Drive { agent: agent.bits(), place: place.migrate() },
            Self::WritePositions(places) => {
                New::WritePositions { places: by_agent(places, Place::migrate) }
            }
            Self::WriteVelocities(velocities) => {
                New::WriteVelocities { velocities: by_agent(velocities, |same| same) }
            }
            Self::SetTarget(agent, target) => {
                New::SetTarget { agent: agent.bits(), target: target.map(AgentId::bits) }
            }
            Self::SetRouting(agent, routing) => New::SetRouting { agent: agent.bits(), routing },
            Self::SetPanic(crowd, panic) => New::SetPanic { crowd, panic },
            Self::SetValue(agent, key, value) => {
                New::SetValue { agent: agent.bits(), key, value: value.migrate() }
            }
            Self::SetSceneValue(key, value) => New::SetSceneValue { key, value: value.migrate() },
            Self::SetComponent { agent, component, value } => {
                New::SetComponent { agent: agent.bits(), component, value }
            }
            Self::FormGroup(members, formation) => {
                New::FormGroup { members: ids(members), formation }
            }
            Self::SetFormation(group, formation) => New::SetFormation { group, formation },
            Self::Disband(group) => New::Disband { group },
            Self::OrderUnit(unit, task, place) => {
                New::OrderUnit { unit, task, place: place.map(Into::into) }
            }
            Self::AddObstacle { outline, name, open, toggles } => {
                New::AddObstacle { outline, name, open, toggle_at: toggles }
            }
            Self::RemoveObstacle(obstacle) => New::RemoveObstacle { obstacle },
            Self::SetOpen(obstacle, open) => New::SetOpen { obstacle, open },
            Self::Publish(message) => New::Publish { message: message.migrate() },
            Self::PublishNow(message) => New::PublishNow { message: message.migrate() },
            Self::Stamp(layer, point, amount) => New::Stamp { layer, point: point.into(), amount },
            Self::MakeSound(place, decibels, maker) => {
                New::MakeSound { place: place.migrate(), decibels, maker: maker.map(AgentId::bits) }
            }
            Self::Control(agent, Controls { heading, runs, jumps }) => {
                New::Control { agent: agent.bits(), heading, run: runs, jump: jumps }
            }
            Self::ReleaseControl(agent) => New::ReleaseControl { agent: agent.bits() },
            Self::SetDetail(detail) => New::SetDetail { detail: detail.map(Detail::migrate) },
        }
    }
}

impl Command {
    fn migrate(self) -> New {
        match self {
            Self::Spawn(ticket, crowd, agent) => {
                New::RemoteSpawn { ticket, crowd, agent: agent.migrate() }
            }
            Self::Despawn(agent) => New::Despawn { agent: agent.bits() },
            Self::MoveAt(agent, velocity) => New::MoveAt { agent: agent.bits(), velocity },
            Self::Order(agent, goal) => Call::Order(agent, goal).migrate(),
            Self::Drive(agent, place) => Call::Drive(agent, place).migrate(),
            Self::SetOpen(obstacle, open) => Call::SetOpen(obstacle, open).migrate(),
            Self::Publish(message) => Call::Publish(message).migrate(),
            Self::SetValue(agent, key, value) => Call::SetValue(agent, key, value).migrate(),
        }
    }
}

impl Agent {
    fn migrate(self) -> durable::NewAgent {
        let Self { position, goal, radius, speed, facing, delay } = self;
        let (position, goal) = (position.migrate(), goal.map(Place::migrate));
        durable::NewAgent { position, goal, radius, speed, facing, delay, attributes: Vec::new() }
    }
}

impl Message {
    fn migrate(self) -> durable::NewMessage {
        durable::NewMessage {
            message_type: self.type_name,
            arguments: (self.arguments.into_iter())
                .map(|(name, value)| (name, value.migrate()))
                .collect(),
            sender: self.sender.map(AgentId::bits),
            audience: self.audience.migrate(),
            teams: self.teams,
            delay: self.delay,
        }
    }
}
