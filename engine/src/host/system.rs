//! The host's own code in the tick.

use std::fmt;
use std::ops::Range;

use throng_systems::crowd::View;
use throng_systems::math::InstructionSet;
use throng_systems::nav::Terrain;

use crate::behaviour::Trees;
use crate::command::Command;
use crate::core::Texts;
use crate::motion::AgentChange;
use crate::queries::{AgentSearch, EyeHeights};
use crate::world::{CrowdState, Page, QueryIndex, Slots, no_such_component};
use crate::{
    Agent, AgentBody, AgentId, Attribute, Component, ComponentId, CrowdId, Error, Hit, Impulse,
    Map, Message, ObstacleId, Place, Query, Result, SpawnTicket, Value,
};

/// When in a step a system runs. The systems of one phase run one after another, in the order in
/// which they were added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// After the commands of other threads, and before agents sense.
    Start,
    /// After the trees, whose orders it can override, and before agents move.
    #[default]
    Decide,
    /// After agents have moved, and sources and exits have added and removed agents.
    End,
}

/// Describes one of the host's systems.
#[derive(Clone, Debug)]
#[must_use]
pub struct System {
    pub(crate) name: &'static str,
    pub(crate) phase: Phase,
    pub(crate) crowds: Vec<CrowdId>,
}

impl System {
    /// A system that runs for all crowds in [`Phase::Decide`]. Reports, traces and Tracy show it as
    /// a stage of this name.
    pub fn named(name: &'static str) -> Self {
        Self { name, phase: Phase::default(), crowds: Vec::new() }
    }

    /// When it runs.
    pub fn phase(self, phase: Phase) -> Self {
        Self { phase, ..self }
    }

    /// Limits the system to this crowd, and to the crowds of further calls. The crowd may be one
    /// that a later load adds.
    pub fn crowd(mut self, crowd: CrowdId) -> Self {
        self.crowds.push(crowd);
        self
    }
}

pub(crate) type Work = dyn Fn(&mut Chunk<'_>) -> Result<()> + Send + Sync;

/// A system's description and its code.
pub(crate) struct HostSystem {
    pub(crate) system: System,
    pub(crate) work: Box<Work>,
}

/// Up to 1,024 consecutive agents of one crowd. All its columns have the order of [`Self::ids`].
///
/// Orders and other commands are carried out when the system has run for all chunks, in the order
/// of the chunks. A command that is refused gives [`Event::Rejected`](crate::Event::Rejected).
pub struct Chunk<'a> {
    pub(crate) system: &'static str,
    pub(crate) crowd: CrowdId,
    pub(crate) view: View<'a>,
    pub(crate) rows: Range<usize>,
    pub(crate) crowds: &'a [CrowdState],
    pub(crate) slots: &'a Slots,
    pub(crate) query_index: &'a QueryIndex,
    pub(crate) set: InstructionSet,
    pub(crate) texts: &'a Texts,
    pub(crate) trees: &'a Trees,
    pub(crate) map: Option<&'a Map>,
    pub(crate) tick: u64,
    pub(crate) dt: f32,
    /// The hash of each component's name.
    pub(crate) keys: &'a [u64],
    /// The chunk's page of each component; `None` once it has been lent.
    pub(crate) pages: Vec<Option<&'a mut Page>>,
    pub(crate) commands: &'a mut Vec<Command>,
}

impl<'a> Chunk<'a> {
    /// The crowd that the chunk's agents belong to.
    pub fn crowd(&self) -> CrowdId {
        self.crowd
    }

    /// The steps that were taken before this one.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// Seconds per step.
    pub fn dt(&self) -> f32 {
        self.dt
    }

    /// The map, for queries.
    pub fn map(&self) -> Option<&'a Map> {
        self.map
    }

    /// The ids of the chunk's agents.
    pub fn ids(&self) -> &'a [AgentId] {
        &self.view.ids[self.rows.clone()]
    }

    /// The agents' positions.
    pub fn positions(&self) -> &'a [[f32; 2]] {
        bytemuck::cast_slice(&self.view.positions[self.rows.clone()])
    }

    /// The agents' velocities when they last moved.
    pub fn velocities(&self) -> &'a [[f32; 2]] {
        bytemuck::cast_slice(&self.view.velocities[self.rows.clone()])
    }

    /// The agents' values of a component, to read and to change. Several columns can be held at
    /// once, but each is lent only once.
    pub fn column<T: Component>(&mut self, component: ComponentId<T>) -> Result<&'a mut [T]> {
        if self.keys.get(component.index) != Some(&component.key) {
            return Err(no_such_component::<T>());
        }
        let page = self.pages[component.index].take().ok_or_else(|| {
            Error::invalid("a chunk lends each column once; keep the one that it gave")
        })?;
        Ok(page.downcast_mut::<Vec<T>>().ok_or_else(no_such_component::<T>)?)
    }

    /// The position of any agent, with its height.
    pub fn place(&self, agent: AgentId) -> Result<Place> {
        let (crowd, row) = self.slots.locate(agent)?.indices();
        Ok(Place::xyz(self.crowds[crowd].table.view().place(row)))
    }

    /// The body of any agent.
    pub fn body(&self, agent: AgentId) -> Result<AgentBody> {
        let at = self.slots.locate(agent)?;
        let crowd = &self.crowds[at.crowd.index()];
        Ok(AgentBody::of(at.crowd, &crowd.table.view(), at.row as usize, &crowd.config.attributes))
    }

    /// As [`Simulation::query`](crate::Simulation::query).
    pub fn query(&self, query: Query, hits: &mut Vec<Hit>) -> Result<()> {
        let (set, terrain) = (self.set, self.map.map(Map::terrain));
        let index =
            self.query_index.of_crowds(set, terrain.is_some_and(Terrain::has_heights), self.crowds);
        AgentSearch { set, index, slots: self.slots, terrain, eyes: EyeHeights::Of(self.crowds) }
            .answer(&query, hits)
    }

    /// As [`Simulation::value`](crate::Simulation::value), for any agent.
    pub fn value(&self, agent: AgentId, key: &str) -> Result<Option<Value>> {
        self.trees.agent_tree(self.crowds, self.slots, agent)?.value(key, None, self.texts)
    }

    /// Queues [`Simulation::set_value`](crate::Simulation::set_value).
    pub fn set_value(&mut self, agent: AgentId, key: &str, value: impl Into<Value>) {
        self.commands.push(Command::SetValue(agent, key.to_owned(), value.into()));
    }

    /// Queues [`Simulation::move_to`](crate::Simulation::move_to).
    pub fn move_to(&mut self, agent: AgentId, goal: impl Into<Place>) {
        self.commands.push(Command::Order(agent, Some(goal.into())));
    }

    /// Queues [`Simulation::follow`](crate::Simulation::follow).
    pub fn follow(&mut self, agent: AgentId, target: AgentId, reach: f32) {
        self.commands.push(Command::Follow(vec![agent], target, reach));
    }

    /// Queues [`Simulation::move_at`](crate::Simulation::move_at).
    pub fn move_at(&mut self, agent: AgentId, velocity: impl Into<[f32; 2]>) {
        self.commands.push(Command::MoveAt(agent, velocity.into()));
    }

    /// Queues [`Simulation::stop`](crate::Simulation::stop).
    pub fn stop(&mut self, agent: AgentId) {
        self.commands.push(Command::Order(agent, None));
    }

    /// Removes an agent at the end of the step, with [`Event::Despawned`](crate::Event::Despawned).
    pub fn despawn(&mut self, agent: AgentId) {
        self.commands.push(Command::DespawnAtEnd(agent));
    }

    /// Adds an agent at the end of the step. [`Event::Spawned`](crate::Event::Spawned) brings its id with the ticket,
    /// which no other spawn of that step has.
    pub fn spawn(&mut self, crowd: CrowdId, agent: Agent) -> SpawnTicket {
        let ticket = SpawnTicket::in_chunk(self.system, self.ids()[0], self.commands.len());
        self.commands.push(Command::Spawn(ticket, crowd, agent));
        ticket
    }

    /// Does [`Simulation::teleport`](crate::Simulation::teleport) at the end of the step.
    pub fn teleport(&mut self, agent: AgentId, place: impl Into<Place>) {
        self.commands.push(Command::Teleport(agent, place.into()));
    }

    /// Does [`Simulation::set_attribute`](crate::Simulation::set_attribute) at the end of the step.
    pub fn set_attribute(&mut self, agent: AgentId, attribute: Attribute) {
        self.commands.push(Command::Change(vec![(agent, AgentChange::Set(attribute))]));
    }

    /// Does [`Simulation::apply_impulse`](crate::Simulation::apply_impulse) at the end of the step.
    pub fn apply_impulse(&mut self, agent: AgentId, impulse: impl Into<Impulse>) {
        self.commands.push(Command::Change(vec![(agent, AgentChange::Impulse(impulse.into()))]));
    }

    /// Does [`Simulation::transfer`](crate::Simulation::transfer) at the end of the step.
    pub fn transfer(&mut self, agent: AgentId, crowd: CrowdId) {
        self.commands.push(Command::Change(vec![(agent, AgentChange::Transfer(crowd))]));
    }

    /// Does [`Simulation::set_open`](crate::Simulation::set_open) at the end of the step.
    pub fn set_open(&mut self, obstacle: ObstacleId, open: bool) {
        self.commands.push(Command::SetOpen(obstacle, open));
    }

    /// Queues [`Simulation::publish`](crate::Simulation::publish).
    pub fn publish(&mut self, message: &Message) {
        self.commands.push(Command::Publish(message.clone()));
    }
}

impl fmt::Debug for Chunk<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Chunk")
            .field("crowd", &self.crowd)
            .field("rows", &self.rows)
            .finish_non_exhaustive()
    }
}
