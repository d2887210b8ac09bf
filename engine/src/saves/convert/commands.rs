//! The commands of a recording. They are checked when they are carried out.

use super::Convert;
use super::durable::{self, Command as Saved};
use super::map_changes::{capture_change, restore_change};
use crate::command::Command;
use crate::messages::Argument;
use crate::motion::AgentChange;
use crate::{
    Agent, Attribute, Controls, CrowdId, GroupId, Impulse, Message, Obstacle, ObstacleId,
    SpawnTicket, UnitId,
};

/// `None` for those that only the host's systems give, which give them again in a replay.
pub(in crate::saves) fn capture_command(command: &Command) -> Option<Saved> {
    Some(match command {
        Command::DespawnAtEnd(_) | Command::ReportError(_) => return None,
        Command::Spawn(ticket, crowd, agent) => {
            Saved::RemoteSpawn { ticket: ticket.0, crowd: crowd.0, agent: agent.capture() }
        }
        Command::SpawnBatch(crowd, agents) => {
            Saved::SpawnBatch { crowd: crowd.0, agents: agents.capture() }
        }
        Command::Scatter(crowd, scatter) => {
            Saved::Scatter { crowd: crowd.0, scatter: scatter.capture() }
        }
        Command::Despawn(agent) => Saved::Despawn { agent: agent.capture() },
        Command::DespawnBatch(agents) => Saved::DespawnBatch { agents: agents.capture() },
        Command::Order(agent, Some(goal)) => {
            Saved::MoveTo { agent: agent.capture(), goal: goal.capture() }
        }
        Command::Order(agent, None) => Saved::Stop { agent: agent.capture() },
        Command::OrderBatch(orders) => Saved::MoveToBatch { orders: orders.capture() },
        Command::Follow(agents, target, reach) => {
            Saved::Follow { agents: agents.capture(), target: target.capture(), reach: *reach }
        }
        Command::MoveAt(agent, velocity) => {
            Saved::MoveAt { agent: agent.capture(), velocity: *velocity }
        }
        Command::MoveAtBatch(orders) => Saved::MoveAtBatch { orders: orders.capture() },
        Command::Teleport(agent, place) => {
            Saved::Teleport { agent: agent.capture(), place: place.capture() }
        }
        Command::Drive(agent, place) => {
            Saved::Drive { agent: agent.capture(), place: place.capture() }
        }
        Command::WritePositions(places) => Saved::WritePositions { places: places.capture() },
        Command::WriteVelocities(velocities) => {
            Saved::WriteVelocities { velocities: velocities.capture() }
        }
        Command::Change(changes) => Saved::ChangeAgents { changes: changes.capture() },
        Command::SetTarget(agent, target) => {
            Saved::SetTarget { agent: agent.capture(), target: target.capture() }
        }
        Command::SetRouting(agent, routing) => {
            Saved::SetRouting { agent: agent.capture(), routing: routing.capture() }
        }
        Command::SetPanic(crowd, panic) => Saved::SetPanic { crowd: crowd.0, panic: *panic },
        Command::SetValue(agent, key, value) => {
            Saved::SetValue { agent: agent.capture(), key: key.clone(), value: value.capture() }
        }
        Command::SetSceneValue(key, value) => {
            Saved::SetSceneValue { key: key.clone(), value: value.capture() }
        }
        Command::SetComponent { agent, component, value } => Saved::SetComponent {
            agent: agent.capture(),
            component: component.clone(),
            value: value.clone(),
        },
        Command::FormGroup(members, formation) => {
            Saved::FormGroup { members: members.capture(), formation: formation.capture() }
        }
        Command::SetFormation(group, formation) => {
            Saved::SetFormation { group: group.0, formation: formation.capture() }
        }
        Command::Disband(group) => Saved::Disband { group: group.0 },
        Command::OrderUnit(unit, task, place) => {
            Saved::OrderUnit { unit: unit.0, task: task.clone(), place: place.capture() }
        }
        Command::AddObstacle(Obstacle { outline, name, open, toggles }) => Saved::AddObstacle {
            outline: outline.capture(),
            name: name.clone(),
            open: *open,
            toggle_at: toggles.clone(),
        },
        Command::RemoveObstacle(obstacle) => Saved::RemoveObstacle { obstacle: obstacle.0 },
        Command::SetOpen(obstacle, open) => Saved::SetOpen { obstacle: obstacle.0, open: *open },
        Command::ChangeMap(change) => Saved::ChangeMap { change: capture_change(change) },
        Command::Publish(message) => Saved::Publish { message: message.capture() },
        Command::PublishNow(message) => Saved::PublishNow { message: message.capture() },
        Command::SetLinkProgress(agent, progress) => {
            Saved::SetLinkProgress { agent: agent.capture(), progress: *progress }
        }
        Command::Stamp(layer, point, amount) => {
            Saved::Stamp { layer: layer.clone(), point: point.capture(), amount: *amount }
        }
        Command::MakeSound(place, decibels, maker) => {
            Saved::MakeSound { place: place.capture(), decibels: *decibels, maker: maker.capture() }
        }
        &Command::Control(agent, Controls { heading, runs, jumps }) => {
            Saved::Control { agent: agent.capture(), heading, run: runs, jump: jumps }
        }
        Command::ReleaseControl(agent) => Saved::ReleaseControl { agent: agent.capture() },
        Command::SetDetail(detail) => Saved::SetDetail { detail: detail.capture() },
    })
}

pub(in crate::saves) fn restore_command(saved: Saved) -> Command {
    fn own<T: Convert>(saved: T::Durable) -> T {
        T::restore(&saved)
    }
    match saved {
        Saved::RemoteSpawn { ticket, crowd, agent } => {
            Command::Spawn(SpawnTicket(ticket), CrowdId(crowd), own(agent))
        }
        Saved::SpawnBatch { crowd, agents } => Command::SpawnBatch(CrowdId(crowd), own(agents)),
        Saved::Scatter { crowd, scatter } => Command::Scatter(CrowdId(crowd), own(scatter)),
        Saved::Despawn { agent } => Command::Despawn(own(agent)),
        Saved::DespawnBatch { agents } => Command::DespawnBatch(own(agents)),
        Saved::MoveTo { agent, goal } => Command::Order(own(agent), Some(own(goal))),
        Saved::Stop { agent } => Command::Order(own(agent), None),
        Saved::MoveToBatch { orders } => Command::OrderBatch(own(orders)),
        Saved::Follow { agents, target, reach } => Command::Follow(own(agents), own(target), reach),
        Saved::MoveAt { agent, velocity } => Command::MoveAt(own(agent), velocity),
        Saved::MoveAtBatch { orders } => Command::MoveAtBatch(own(orders)),
        Saved::Teleport { agent, place } => Command::Teleport(own(agent), own(place)),
        Saved::Drive { agent, place } => Command::Drive(own(agent), own(place)),
        Saved::WritePositions { places } => Command::WritePositions(own(places)),
        Saved::WriteVelocities { velocities } => Command::WriteVelocities(own(velocities)),
        Saved::ChangeAgents { changes } => Command::Change(own(changes)),
        Saved::SetTarget { agent, target } => Command::SetTarget(own(agent), own(target)),
        Saved::SetRouting { agent, routing } => Command::SetRouting(own(agent), own(routing)),
        Saved::SetPanic { crowd, panic } => Command::SetPanic(CrowdId(crowd), panic),
        Saved::SetValue { agent, key, value } => Command::SetValue(own(agent), key, own(value)),
        Saved::SetSceneValue { key, value } => Command::SetSceneValue(key, own(value)),
        Saved::SetComponent { agent, component, value } => {
            Command::SetComponent { agent: own(agent), component, value }
        }
        Saved::FormGroup { members, formation } => Command::FormGroup(own(members), own(formation)),
        Saved::SetFormation { group, formation } => {
            Command::SetFormation(GroupId(group), own(formation))
        }
        Saved::Disband { group } => Command::Disband(GroupId(group)),
        Saved::OrderUnit { unit, task, place } => {
            Command::OrderUnit(UnitId(unit), task, Convert::restore(&place))
        }
        Saved::AddObstacle { outline, name, open, toggle_at } => {
            Command::AddObstacle(Obstacle { outline: own(outline), name, open, toggles: toggle_at })
        }
        Saved::RemoveObstacle { obstacle } => Command::RemoveObstacle(ObstacleId(obstacle)),
        Saved::SetOpen { obstacle, open } => Command::SetOpen(ObstacleId(obstacle), open),
        Saved::ChangeMap { change } => {
            restore_change(&change).map_or_else(Command::ReportError, Command::ChangeMap)
        }
        Saved::Publish { message } => Command::Publish(own(message)),
        Saved::PublishNow { message } => Command::PublishNow(own(message)),
        Saved::Stamp { layer, point, amount } => Command::Stamp(layer, own(point), amount),
        Saved::SetLinkProgress { agent, progress } => {
            Command::SetLinkProgress(own(agent), progress)
        }
        Saved::MakeSound { place, decibels, maker } => {
            Command::MakeSound(own(place), decibels, own(maker))
        }
        Saved::Control { agent, heading, run, jump } => {
            Command::Control(own(agent), Controls { heading, runs: run, jumps: jump })
        }
        Saved::ReleaseControl { agent } => Command::ReleaseControl(own(agent)),
        Saved::SetDetail { detail } => Command::SetDetail(own(detail)),
    }
}

impl Convert for Agent {
    type Durable = durable::NewAgent;

    fn capture(&self) -> durable::NewAgent {
        let Self { position, goal, radius, speed, facing, delay, ref attributes } = *self;
        let (position, goal) = (position.capture(), goal.capture());
        durable::NewAgent {
            position,
            goal,
            radius,
            speed,
            facing,
            delay,
            attributes: attributes.capture(),
        }
    }

    fn restore(saved: &durable::NewAgent) -> Self {
        let durable::NewAgent { position, goal, radius, speed, facing, delay, ref attributes } =
            *saved;
        let (position, goal) = (Convert::restore(&position), Convert::restore(&goal));
        Self {
            position,
            goal,
            radius,
            speed,
            facing,
            delay,
            attributes: Convert::restore(attributes),
        }
    }
}

impl Convert for Attribute {
    type Durable = (String, f32);

    fn capture(&self) -> (String, f32) {
        let (name, value) = self.parts();
        (name.to_owned(), value)
    }

    /// One that was refused comes back as one that will be.
    fn restore((name, value): &(String, f32)) -> Self {
        Self::named(name, *value).unwrap_or(Self::Speed(f32::NAN))
    }
}

impl Convert for AgentChange {
    type Durable = durable::AgentChange;

    fn capture(&self) -> durable::AgentChange {
        match *self {
            Self::Set(attribute) => {
                let (name, value) = attribute.capture();
                durable::AgentChange::SetAttribute { name, value }
            }
            Self::Impulse(Impulse { velocity, braking }) => {
                durable::AgentChange::ApplyImpulse { velocity, braking }
            }
            Self::Transfer(crowd) => durable::AgentChange::Transfer { crowd: crowd.0 },
        }
    }

    fn restore(saved: &durable::AgentChange) -> Self {
        match *saved {
            durable::AgentChange::SetAttribute { ref name, value } => {
                Self::Set(Attribute::restore(&(name.clone(), value)))
            }
            durable::AgentChange::ApplyImpulse { velocity, braking } => {
                Self::Impulse(Impulse { velocity, braking })
            }
            durable::AgentChange::Transfer { crowd } => Self::Transfer(CrowdId(crowd)),
        }
    }
}

impl Convert for Message {
    type Durable = durable::NewMessage;

    fn capture(&self) -> durable::NewMessage {
        durable::NewMessage {
            message_type: self.type_name.capture(),
            arguments: self
                .arguments
                .iter()
                .map(|own| (own.name.capture(), own.value().capture()))
                .collect(),
            sender: self.sender.capture(),
            audience: self.audience.capture(),
            teams: self.teams.clone(),
            delay: self.delay,
        }
    }

    fn restore(saved: &durable::NewMessage) -> Self {
        Self {
            type_name: Convert::restore(&saved.message_type),
            arguments: (saved.arguments.iter())
                .map(|(name, value)| Argument::new(Convert::restore(name), Convert::restore(value)))
                .collect(),
            sender: Convert::restore(&saved.sender),
            audience: Convert::restore(&saved.audience),
            teams: saved.teams.clone(),
            delay: saved.delay,
        }
    }
}
