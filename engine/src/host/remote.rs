//! Commands from other threads.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use throng_jobs::{Mailbox, Sender};

use crate::command::Command;
use crate::motion::AgentChange;
use crate::{
    Agent, AgentId, Attribute, CrowdId, Error, ErrorKind, Impulse, Message, ObstacleId, Place,
    Result, SpawnTicket, Value,
};

/// Sends commands to a simulation from any thread, even while it steps.
///
/// The next step carries them out first, in the order in which they arrived. A command that is
/// refused gives [`Event::Rejected`](crate::Event::Rejected). Waiting commands are in no snapshot,
/// so systems and leaves should give theirs through their [`Chunk`](crate::Chunk) or
/// [`Actor`](crate::Actor).
#[derive(Clone)]
pub struct Remote {
    sender: Sender<Command>,
    tickets: Arc<AtomicU64>,
}

impl Remote {
    pub(crate) fn new(mailbox: &Mailbox<Command>) -> Self {
        Self { sender: mailbox.sender(), tickets: Arc::default() }
    }

    /// Queues a spawn. [`Event::Spawned`](crate::Event::Spawned) brings the new agent's id.
    pub fn spawn(&self, crowd: CrowdId, agent: Agent) -> Result<SpawnTicket> {
        let ticket = SpawnTicket(self.tickets.fetch_add(1, Ordering::Relaxed));
        self.send(Command::Spawn(ticket, crowd, agent)).map(|()| ticket)
    }

    /// Queues [`Simulation::despawn`](crate::Simulation::despawn).
    pub fn despawn(&self, agent: AgentId) -> Result<()> {
        self.send(Command::Despawn(agent))
    }

    /// Queues [`Simulation::move_to`](crate::Simulation::move_to).
    pub fn move_to(&self, agent: AgentId, goal: impl Into<Place>) -> Result<()> {
        let goal = goal.into();
        goal.checked("goal")?;
        self.send(Command::Order(agent, Some(goal)))
    }

    /// Queues [`Simulation::follow`](crate::Simulation::follow).
    pub fn follow(&self, agent: AgentId, target: AgentId, reach: f32) -> Result<()> {
        self.send(Command::Follow(vec![agent], target, reach))
    }

    /// Queues [`Simulation::move_at`](crate::Simulation::move_at).
    pub fn move_at(&self, agent: AgentId, velocity: impl Into<[f32; 2]>) -> Result<()> {
        self.send(Command::MoveAt(agent, velocity.into()))
    }

    /// Queues [`Simulation::set_value`](crate::Simulation::set_value).
    pub fn set_value(&self, agent: AgentId, key: &str, value: impl Into<Value>) -> Result<()> {
        self.send(Command::SetValue(agent, key.to_owned(), value.into()))
    }

    /// Queues [`Simulation::stop`](crate::Simulation::stop).
    pub fn stop(&self, agent: AgentId) -> Result<()> {
        self.send(Command::Order(agent, None))
    }

    /// Queues [`Simulation::drive`](crate::Simulation::drive).
    pub fn drive(&self, agent: AgentId, place: impl Into<Place>) -> Result<()> {
        self.send(Command::Drive(agent, place.into()))
    }

    /// Queues [`Simulation::set_attribute`](crate::Simulation::set_attribute).
    pub fn set_attribute(&self, agent: AgentId, attribute: Attribute) -> Result<()> {
        self.send(Command::Change(vec![(agent, AgentChange::Set(attribute))]))
    }

    /// Queues [`Simulation::apply_impulse`](crate::Simulation::apply_impulse).
    pub fn apply_impulse(&self, agent: AgentId, impulse: impl Into<Impulse>) -> Result<()> {
        self.send(Command::Change(vec![(agent, AgentChange::Impulse(impulse.into()))]))
    }

    /// Queues [`Simulation::transfer`](crate::Simulation::transfer).
    pub fn transfer(&self, agent: AgentId, crowd: CrowdId) -> Result<()> {
        self.send(Command::Change(vec![(agent, AgentChange::Transfer(crowd))]))
    }

    /// Queues [`Simulation::set_open`](crate::Simulation::set_open).
    pub fn set_open(&self, obstacle: ObstacleId, open: bool) -> Result<()> {
        self.send(Command::SetOpen(obstacle, open))
    }

    /// Queues [`Simulation::publish`](crate::Simulation::publish).
    pub fn publish(&self, message: &Message) -> Result<()> {
        self.send(Command::Publish(message.clone()))
    }

    fn send(&self, command: Command) -> Result<()> {
        let gone = |_| Error::new(ErrorKind::Disconnected, "the simulation has been dropped");
        self.sender.send(command).map_err(gone)
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Remote").finish_non_exhaustive()
    }
}
