//! The chain of command.

use crate::command::Command;
use crate::groups::units::PackedDispatch;
use crate::state::State;
use crate::{AgentId, Place, Result, Simulation, UnitId, Value, ValueKind};

/// An order or a report.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dispatch {
    /// The task or the news.
    pub text: String,
    /// The place that the order or report is about.
    pub place: Option<[f32; 2]>,
    /// The z of that, if it has one.
    pub height: Option<f32>,
    /// The steps that had been taken when it was given.
    pub tick: u64,
}

/// A unit as it is now.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct UnitState {
    /// Its rank's name.
    pub rank: String,
    /// The unit that it is part of.
    pub superior: Option<UnitId>,
    /// Its parts that have members left, by seniority; none for a unit of the lowest rank.
    pub parts: Vec<UnitId>,
    /// For a unit of the lowest rank, its members by seniority.
    pub members: Vec<AgentId>,
    /// The most senior agent in the unit; `None` once all are gone.
    pub leader: Option<AgentId>,
    /// The number of living agents in the unit and its parts.
    pub strength: usize,
    /// The mean position of those agents. It lags by up to half a second for each rank.
    pub centre: [f32; 2],
    /// The z of that.
    pub centre_height: f32,
    /// The last order that it was given.
    pub order: Option<Dispatch>,
    /// The last report that it made.
    pub report: Option<Dispatch>,
}

impl Simulation {
    /// Adds a rank of unit above the existing ranks. Add ranks before the crowds whose trees name
    /// them.
    pub fn add_rank(&mut self, name: &str) -> Result<()> {
        self.state.units.add_rank(name)
    }

    /// The names of the ranks, from the lowest.
    pub fn ranks(&self) -> impl Iterator<Item = &str> {
        self.state.units.ranks.iter().map(String::as_str)
    }

    /// Makes a unit of the lowest rank from 1 to 256 agents that are in no unit. The first agent
    /// leads it. When a leader is gone the next takes over, with an
    /// [`Event::Promoted`](crate::Event::Promoted).
    pub fn form_unit(&mut self, members: &[AgentId]) -> Result<UnitId> {
        let State { units, world, .. } = &mut *self.state;
        units.form_squad(world, members)
    }

    /// Makes a unit of the next rank from units of one rank that are part of no other. Its leader
    /// is the leader of the first part that has members left.
    pub fn join_units(&mut self, parts: &[UnitId]) -> Result<UnitId> {
        let State { units, world, .. } = &mut *self.state;
        units.join_units(world, parts)
    }

    /// Gives a unit an order, which its members' trees can read. Without a `place` the order keeps
    /// the place of the last one.
    pub fn order_unit(&mut self, unit: UnitId, task: &str, place: Option<[f32; 2]>) -> Result<()> {
        self.order_unit_to(unit, task, place.map(Into::into))
    }

    /// As [`Self::order_unit`], for a place that may have a height.
    pub fn order_unit_to(&mut self, unit: UnitId, task: &str, place: Option<Place>) -> Result<()> {
        self.state
            .logged(|| Command::OrderUnit(unit, task.to_owned(), place))
            .order_unit(unit, task, place)
    }

    /// The units that an agent is in, from the lowest rank up.
    pub fn units_of(&self, agent: AgentId) -> Result<impl Iterator<Item = UnitId>> {
        self.state.world.slots.locate(agent)?;
        Ok(self.state.units.units_of(agent).map(|(number, _)| UnitId(number)))
    }

    /// The state of one unit.
    pub fn unit(&self, unit: UnitId) -> Result<UnitState> {
        let unit = self.state.units.get(unit)?;
        let unpack = |dispatch: PackedDispatch| {
            let text = if let Some(Value::Text(text)) =
                self.state.texts.unpack(ValueKind::Text, dispatch.text)
            {
                text
            } else {
                String::new()
            };
            Dispatch {
                text,
                place: dispatch.place.map(|own| own.truncate().into()),
                height: dispatch.place.and_then(|own| Place::from_vec3(own).height()),
                tick: dispatch.tick,
            }
        };
        Ok(UnitState {
            rank: self.state.units.ranks[unit.rank].clone(),
            superior: unit.superior.map(UnitId),
            parts: unit.parts.iter().copied().map(UnitId).collect(),
            members: unit.members.clone(),
            leader: unit.leader,
            strength: unit.strength as usize,
            centre: unit.centre.truncate().into(),
            centre_height: unit.centre.z,
            order: unit.order.map(unpack),
            report: unit.report.map(unpack),
        })
    }
}
