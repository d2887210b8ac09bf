//! The changes that a host can queue or a recording can hold, as data.

use serde_bytes::ByteBuf;

use crate::lua::ScriptValue;
use crate::motion::AgentChange;
use crate::navigation::MapChange;
use crate::{
    Agent, AgentId, Controls, CrowdId, Detail, Error, Event, Formation, GroupId, Message, Obstacle,
    ObstacleId, Place, Routing, Scatter, SpawnTicket, UnitId, Value,
};

/// One call of the API, from a [`Remote`](crate::Remote), a system or a recording. For a change
/// that has no command, a recording stores a whole save.
#[derive(Clone)]
pub(crate) enum Command {
    /// [`Event::Spawned`] answers this command, with the same ticket.
    Spawn(SpawnTicket, CrowdId, Agent),
    SpawnBatch(CrowdId, Vec<Agent>),
    Scatter(CrowdId, Scatter),
    Despawn(AgentId),
    DespawnBatch(Vec<AgentId>),
    /// Despawns the agent at the end of the step.
    DespawnAtEnd(AgentId),
    /// Sends the agent to a goal, or with `None` stops it.
    Order(AgentId, Option<Place>),
    OrderBatch(Vec<(AgentId, Place)>),
    /// The followers, their target and their reach.
    Follow(Vec<AgentId>, AgentId, f32),
    MoveAt(AgentId, [f32; 2]),
    MoveAtBatch(Vec<(AgentId, [f32; 2])>),
    Teleport(AgentId, Place),
    Drive(AgentId, Place),
    WritePositions(Vec<(AgentId, Place)>),
    WriteVelocities(Vec<(AgentId, [f32; 2])>),
    Change(Vec<(AgentId, AgentChange)>),
    SetTarget(AgentId, Option<AgentId>),
    SetRouting(AgentId, Routing),
    SetPanic(CrowdId, f32),
    SetValue(AgentId, String, Value),
    SetSceneValue(String, ScriptValue),
    SetComponent {
        agent: AgentId,
        component: String,
        value: ByteBuf,
    },
    FormGroup(Vec<AgentId>, Formation),
    SetFormation(GroupId, Formation),
    Disband(GroupId),
    OrderUnit(UnitId, String, Option<Place>),
    AddObstacle(Obstacle),
    RemoveObstacle(ObstacleId),
    SetOpen(ObstacleId, bool),
    ChangeMap(MapChange),
    Publish(Message),
    PublishNow(Message),
    Stamp(String, Place, f32),
    SetLinkProgress(AgentId, f32),
    MakeSound(Place, f32, Option<AgentId>),
    Control(AgentId, Controls),
    ReleaseControl(AgentId),
    SetDetail(Option<Detail>),
    /// Reports the error that a system has returned.
    ReportError(Error),
}

impl Command {
    /// Whether this command, if a system gives it, must wait for the end of the step, because it
    /// would outdate what earlier stages have worked out.
    pub(crate) fn is_deferred(&self) -> bool {
        matches!(self, Self::Spawn(..) | Self::Teleport(..) | Self::Change(_) | Self::SetOpen(..))
    }

    /// The event that tells the host that this queued command was refused.
    pub(crate) fn rejection(&self, error: Error) -> Event {
        let (mut ticket, mut agent, mut obstacle) = (None, None, None);
        match *self {
            Self::Spawn(id, ..) => ticket = Some(id),
            Self::Follow(ref agents, ..) => agent = agents.first().copied(),
            Self::Change(ref changes) => agent = changes.first().map(|change| change.0),
            Self::SetOpen(id, _) => obstacle = Some(id),
            Self::Publish(ref message) => agent = message.recipient(),
            Self::Despawn(id)
            | Self::DespawnAtEnd(id)
            | Self::Order(id, _)
            | Self::MoveAt(id, _)
            | Self::Teleport(id, _)
            | Self::Drive(id, _)
            | Self::SetValue(id, ..) => agent = Some(id),
            _ => {}
        }
        Event::Rejected { ticket, agent, obstacle, error }
    }
}
