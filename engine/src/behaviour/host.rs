//! The leaves that a host supplies.

use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use throng_io::unknown_name;
use throng_systems::crowd::{CrowdConfig, GoalKind, View};
use throng_systems::decide::{LeafCall, Status as NodeStatus, StatusMasks};
use throng_systems::math::{Random, set_bits};
use throng_systems::sense::MemoryRecord;

use super::compile::{BoundLeaf, LeafImpl};
use super::controls::Control;
use super::environment::Environment;
use super::leaf_context::LeafContext;
use super::ports::{Binding, KeyBinder, Port, PortType, braced, given_ports, refuse_other_ports};
use super::request::Request;
use super::xml::Element;
use crate::core::check_name;
use crate::core::limits::NUMBER;
use crate::world::status;
use crate::{AgentId, Error, Message, Place, Result, Status, Value, ValueKind};

/// The result of one tick of a node for one agent. `true` and `false` convert to success and
/// failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// The node has done its job.
    Success,
    /// The node cannot do its job.
    Failure,
    /// The node needs more ticks.
    Running,
    /// The node's parent carries on as if the node were not there.
    Skipped,
}

impl From<bool> for Outcome {
    fn from(holds: bool) -> Self {
        if holds { Self::Success } else { Self::Failure }
    }
}

/// A host's condition or action. A closure that takes a `&mut Batch<'_>` is a leaf that has only a
/// tick.
///
/// A leaf is called for up to 64 agents at a time, on any thread, in parallel with other calls. A
/// run is repeatable only if the leaf's work for an agent depends on nothing that those other calls
/// change. Each agent that starts an action gets either one outcome other than running or one halt,
/// even if the agent is despawned or its tree is replaced.
pub trait Leaf: Send + Sync + 'static {
    /// Called when the tree reaches the action, before any running action is halted. An agent that
    /// gets an outcome other than running here halts nothing, so a reactive parent can test this
    /// action on every tick while a later one runs. The other agents go on to [`Self::start`].
    fn enter(&self, _batch: &mut Batch<'_>) {}

    /// The first tick of an action, after any action that it replaces has been halted.
    fn start(&self, batch: &mut Batch<'_>) {
        self.tick(batch);
    }

    /// Each later tick of an action, and the only call of a leaf that is [instant](LeafType::instant).
    fn tick(&self, batch: &mut Batch<'_>);

    /// Called when a running action is halted. Outcomes are ignored.
    fn halt(&self, _batch: &mut Batch<'_>) {}
}

impl<F: Fn(&mut Batch<'_>) + Send + Sync + 'static> Leaf for F {
    fn tick(&self, batch: &mut Batch<'_>) {
        self(batch);
    }
}

/// The name and ports of a [`Leaf`].
#[derive(Clone, Debug)]
#[must_use]
pub struct LeafType {
    name: String,
    is_instant: bool,
    takes_any: bool,
    ports: Vec<(String, PortType)>,
    /// The keys that it reads of other agents; `None` if it reads nothing of them.
    pub(super) other_keys: Option<Vec<String>>,
}

impl LeafType {
    /// A leaf that may run for many ticks.
    pub fn action(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            is_instant: false,
            takes_any: false,
            ports: Vec::new(),
            other_keys: None,
        }
    }

    /// A condition, or an action that ends at once. Reaching it halts no running action, and an
    /// outcome of running counts as failure.
    pub fn instant(name: impl Into<String>) -> Self {
        Self { is_instant: true, ..Self::action(name) }
    }

    /// Makes the leaf accept whatever ports a tree gives it, instead of declared ones. That suits a
    /// stand-in for another application's node. Each port can be read and written, and has the kind
    /// of its value.
    pub fn any_ports(self) -> Self {
        Self { takes_any: true, ..self }
    }

    /// Lets the leaf ask [where others are](Actor::query), and read their [bodies](Actor::body) and these [keys](Actor::value_of).
    /// Each step then copies those before any tree runs.
    pub fn reads_others<'a>(self, keys: impl IntoIterator<Item = &'a str>) -> Self {
        Self { other_keys: Some(keys.into_iter().map(str::to_owned).collect()), ..self }
    }

    /// Adds a port to read, which a tree may leave out.
    pub fn input(mut self, port: impl Into<String>, kind: ValueKind) -> Self {
        self.ports.push((port.into(), PortType::Input(kind)));
        self
    }

    /// Adds a port to write and read, which a tree may leave out.
    pub fn output(mut self, port: impl Into<String>, kind: ValueKind) -> Self {
        self.ports.push((port.into(), PortType::Output(kind)));
        self
    }
}

/// A leaf that the host or a script supplies, with its type. Clones share the leaf.
#[derive(Clone)]
pub(crate) struct HostLeaf(Arc<(LeafType, Box<dyn Leaf>)>);

impl HostLeaf {
    pub(crate) fn new(leaf_type: LeafType, leaf: impl Leaf, others: &[Self]) -> Result<Self> {
        let LeafType { name, ports, .. } = &leaf_type;
        check_name("leaf", name, others.iter().map(Self::name))?;
        if Control::named(name).is_some_and(|control| control.is_standard) {
            return Err(Error::invalid(format!(
                "`{name}` is a standard node, which a host cannot replace"
            )));
        }
        for (index, (port, _)) in ports.iter().enumerate() {
            check_name(
                "port",
                port,
                ports[..index].iter().map(|other| other.0.as_str()).chain(["name", "ID"]),
            )?;
        }
        Ok(Self(Arc::new((leaf_type, Box::new(leaf)))))
    }

    pub(crate) fn name(&self) -> &str {
        &self.0.0.name
    }

    pub(super) fn other_keys(&self) -> Option<&[String]> {
        self.0.0.other_keys.as_deref()
    }

    pub(super) fn is_instant(&self) -> bool {
        self.0.0.is_instant
    }

    pub(super) fn ports(&self) -> impl Iterator<Item = Port<'_>> + Clone {
        self.0.0.ports.iter().map(|(name, port_type)| Port::new(name, *port_type, "").optional())
    }

    pub(super) fn bind(&self, element: &Element, keys: &mut KeyBinder<'_>) -> Result<BoundLeaf> {
        let bound: Result<Vec<(&str, Binding)>> = if self.0.0.takes_any {
            let given = given_ports(element).filter(|(port, text)| braced(port, text) != Some(""));
            given.map(|(port, text)| Ok((port, keys.bind(port, text, None, true)?))).collect()
        } else {
            refuse_other_ports(element, self.ports().map(|port| port.name))
                .map_err(|error| error.about("for the host's leaf, which lacks `any_ports`"))?;
            self.ports().map(|port| Ok((port.name, keys.port(&port, element)?))).collect()
        };
        let (names, ports) =
            bound?.into_iter().map(|(name, bound)| (name.to_owned(), bound)).unzip();
        Ok(BoundLeaf {
            implementation: LeafImpl::Host(self.clone(), names),
            ports,
            script: None,
            policy: None,
            candidate: Default::default(),
        })
    }

    pub(super) fn call<'a>(
        &'a self,
        context: LeafContext<'a>,
        ports: &'a [String],
        call: LeafCall,
        agents: u64,
    ) -> StatusMasks {
        let (leaf, batch) = (
            &self.0.1,
            &mut Batch {
                actor: Actor { context, leaf_type: &self.0.0, ports, lane: 0 },
                agents,
                result: StatusMasks::default(),
            },
        );
        match call {
            LeafCall::Enter if self.is_instant() => {
                leaf.tick(batch);
                batch.result.failure |= agents & !batch.result.ended();
            }
            LeafCall::Enter => leaf.enter(batch),
            LeafCall::Start => leaf.start(batch),
            LeafCall::Resume => leaf.tick(batch),
            LeafCall::Halt => leaf.halt(batch),
        }
        batch.result
    }
}

/// The agents, all of one crowd, that a [`Leaf`] is called for.
pub struct Batch<'a> {
    actor: Actor<'a>,
    agents: u64,
    result: StatusMasks,
}

impl Batch<'_> {
    /// The number of agents, from 1 to 64.
    pub fn count(&self) -> usize {
        self.agents.count_ones() as usize
    }

    /// The number of steps that the simulation has taken before this one.
    pub fn tick(&self) -> u64 {
        self.actor.context.env.tick
    }

    /// The seconds between two ticks of these agents' tree.
    pub fn interval(&self) -> f32 {
        self.actor.context.interval()
    }

    /// Gives each agent the outcome that `act` returns, replacing the outcomes of any earlier call.
    /// If this is never called, all the agents keep running.
    pub fn each<O: Into<Outcome>>(&mut self, mut act: impl FnMut(&mut Actor<'_>) -> O) {
        self.result = StatusMasks::default();
        for lane in set_bits(self.agents) {
            self.actor.lane = lane;
            let status = match act(&mut self.actor).into() {
                Outcome::Success => NodeStatus::Success,
                Outcome::Failure => NodeStatus::Failure,
                Outcome::Running => NodeStatus::Running,
                Outcome::Skipped => NodeStatus::Skipped,
            };
            self.result |= StatusMasks::all(status, 1 << lane);
        }
    }
}

/// One agent of a [`Batch`].
pub struct Actor<'a> {
    pub(super) context: LeafContext<'a>,
    pub(super) leaf_type: &'a LeafType,
    ports: &'a [String],
    pub(super) lane: usize,
}

impl Actor<'_> {
    /// The agent's id.
    pub fn id(&self) -> AgentId {
        self.context.columns.ids[self.lane]
    }

    /// The agent's position.
    pub fn position(&self) -> [f32; 2] {
        self.context.columns.positions[self.lane].into()
    }

    /// The agent's position, with its height unless the map is flat.
    pub fn here(&self) -> Place {
        Place::from_vec3(self.context.here(self.lane))
    }

    /// The agent's velocity over the last step.
    pub fn velocity(&self) -> [f32; 2] {
        self.context.columns.velocities[self.lane].into()
    }

    /// The status of the agent's order.
    pub fn status(&self) -> Status {
        status(&self.context.columns.view(), self.lane)
    }

    /// The nearest agent in sight.
    pub fn sees(&self) -> Option<AgentId> {
        self.context.columns.percepts.get(self.lane)?.seen.map(|(agent, _)| agent)
    }

    /// Where the nearest agent in sight was seen.
    pub fn sees_at(&self) -> Option<[f32; 2]> {
        self.context.columns.percepts.get(self.lane)?.seen.map(|(_, position)| position.into())
    }

    /// As [`Self::sees_at`], with the height unless the map is flat.
    pub fn sees_place(&self) -> Option<Place> {
        let nearest = self.context.memory(self.lane).first().filter(|known| known.is_visible)?;
        Some(Place::from_vec3(self.context.on_map(nearest.position)))
    }

    /// The map, for queries.
    pub fn map(&self) -> Option<&crate::Map> {
        self.context.env.map
    }

    /// A new random number from 0 up to 1, derived from the simulation's seed.
    pub fn random(&mut self) -> f32 {
        self.context.random(self.lane).unit()
    }

    fn port(&self, name: &str) -> Option<Binding> {
        self.ports.iter().position(|port| port == name).map(|index| self.context.leaf.ports[index])
    }

    /// The value of a port; `None` if the tree leaves the port out, or it holds a point or an agent
    /// that is not set.
    pub fn get(&self, port: &str) -> Option<Value> {
        let port = self.port(port)?;
        self.context
            .env
            .texts
            .unpack(port.kind()?, self.context.raw(port, self.lane)?)
            .map(Value::flat)
    }

    /// As [`Self::get`], for a number.
    pub fn number(&self, port: &str) -> Option<f32> {
        self.context.optional_number(
            self.port(port).filter(|port| port.kind() == Some(ValueKind::Number))?,
            self.lane,
        )
    }

    /// As [`Self::get`], for a point.
    pub fn point(&self, port: &str) -> Option<[f32; 2]> {
        self.context
            .point(self.port(port).filter(|port| port.kind() == Some(ValueKind::Point))?, self.lane)
            .map(Into::into)
    }

    /// As [`Self::point`], with the height if it has one.
    pub fn place(&self, port: &str) -> Option<Place> {
        let port = self.port(port).filter(|port| port.kind() == Some(ValueKind::Point))?;
        self.context.place(port, self.lane).map(Place::from_vec3)
    }

    /// Writes to an output port. Does nothing if the tree binds no key to the port.
    pub fn set(&mut self, port: &str, value: impl Into<Value>) -> Result<()> {
        let declared = &self.leaf_type.ports;
        let outputs = declared
            .iter()
            .filter(|(_, port_type)| matches!(port_type, PortType::Output(_)))
            .map(|(name, _)| name.as_str());
        if !self.leaf_type.takes_any && outputs.clone().all(|name| name != port) {
            return Err(Error::invalid(unknown_name("output port", port, outputs)));
        }
        if let Some(bound @ Binding::Column(_, kind, _)) = self.port(port) {
            let raw = self.context.env.texts.pack(port, kind, &value.into())?;
            self.context.store(bound, self.lane, raw);
        }
        Ok(())
    }

    /// Sends the agent to `goal` by a path. Repeating its current order costs nothing.
    pub fn move_to(&mut self, goal: impl Into<Place>) -> Result<()> {
        let (goal, terrain) = (goal.into().checked("goal")?, self.context.env.terrain);
        let height =
            if terrain.is_some_and(|terrain| terrain.has_heights()) { goal.z } else { 0.0 };
        self.context.columns.go(self.lane, (goal.with_z(height), GoalKind::Goal), terrain);
        Ok(())
    }

    /// Ends the agent's order.
    pub fn stop(&mut self) {
        self.context.stop(self.lane);
    }

    /// Removes the agent at the end of this step, with an
    /// [`Event::Despawned`](crate::Event::Despawned).
    pub fn despawn(&mut self) {
        self.context.outbox.push(Request::Despawn(self.id()));
    }

    /// Publishes a message. This agent is the sender, unless the message names another.
    pub fn publish(&mut self, message: &Message) -> Result<()> {
        let mut outgoing = self.context.env.bus.check(message, self.context.env.texts)?;
        outgoing.message.sender.get_or_insert(self.id());
        self.context.outbox.push(Request::Send(outgoing));
        Ok(())
    }
}

impl<'a> Batch<'a> {
    pub(crate) fn env(&self) -> &'a Environment<'a> {
        self.actor.env()
    }
}

/// The further access that scripts' leaves need.
impl<'a> Actor<'a> {
    pub(crate) fn env(&self) -> &'a Environment<'a> {
        self.context.env
    }

    /// The columns of the agent's block, its row in them, its crowd's config, and the block's
    /// memory records.
    pub(crate) fn row(&self) -> (View<'_>, usize, &CrowdConfig, &[MemoryRecord]) {
        (self.context.columns.view(), self.lane, self.context.config, self.context.memory_records)
    }

    pub(crate) fn stream(&mut self) -> Random {
        self.context.random(self.lane)
    }

    pub(crate) fn request(&mut self, request: Request) {
        self.context.outbox.push(request);
    }

    /// Binds a key of the agent's blackboard as if it were a port.
    fn key(&self, name: &str, wanted: Option<ValueKind>) -> Result<(Binding, ValueKind)> {
        self.context
            .bound_tree
            .key(name, wanted)
            .map(|(column, kind)| (Binding::Column(column, kind, NUMBER), kind))
    }

    pub(crate) fn value(&self, key: &str) -> Result<Option<Value>> {
        let (bound, kind) = self.key(key, None)?;
        Ok(self.context.raw(bound, self.lane).and_then(|raw| self.env().texts.unpack(kind, raw)))
    }

    pub(crate) fn set_value(&mut self, key: &str, value: &Value) -> Result<()> {
        let (bound, kind) = self.key(key, Some(value.kind()))?;
        let raw = self.env().texts.pack(key, kind, value)?;
        self.context.store(bound, self.lane, raw);
        Ok(())
    }
}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Batch").field("count", &self.count()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Actor<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Actor").field("id", &self.id()).finish_non_exhaustive()
    }
}
