//! The chain of command: a hierarchy of units, with their leaders, orders and reports.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use throng_io::unknown_name;
use throng_systems::crowd::Turns;
use throng_systems::math::{Vec2, Vec3};

use super::membership::Groups;
use crate::core::limits::{COORDINATE, MAX_GROUP, check_whole};
use crate::core::{PackedValue, Workers, check_name, pack_point};
use crate::world::World;
use crate::zones::OrderContext;
use crate::{AgentId, Error, ErrorKind, Event, Formation, Place, Result, UnitId};

const CENTRE_UPDATES_PER_SECOND: f32 = 2.0;

/// An order or a report, with its text packed. It belongs to a unit, and so outlasts the agent that
/// gave or got it.
#[derive(Clone, Copy)]
pub(crate) struct PackedDispatch {
    pub(crate) text: PackedValue,
    /// Its height may be NaN.
    pub(crate) place: Option<Vec3>,
    /// The tick in which it was given.
    pub(crate) tick: u64,
}

/// A squad of agents, or a unit made of lower units.
#[derive(Clone)]
pub(crate) struct Unit {
    /// 0 for a squad, which has members where others have parts.
    pub(crate) rank: usize,
    pub(crate) superior: Option<u32>,
    /// The parts that still have members, by seniority.
    pub(crate) parts: Vec<u32>,
    pub(crate) members: Vec<AgentId>,
    /// The first member, or the leader of the first part; `None` once all are gone.
    pub(crate) leader: Option<AgentId>,
    pub(crate) strength: u32,
    /// The members' mean position when it was last updated.
    pub(crate) centre: Vec3,
    pub(crate) order: Option<PackedDispatch>,
    pub(crate) report: Option<PackedDispatch>,
}

impl Unit {
    /// The number of its parts or members.
    pub(crate) fn subordinates(&self) -> usize {
        self.parts.len() + self.members.len()
    }
}

/// An order for some subordinates of a unit.
pub(crate) struct SubordinateOrder {
    pub(crate) unit: u32,
    pub(crate) subordinates: Range<usize>,
    /// If it has no place, each subordinate keeps the place of its last order.
    pub(crate) order: PackedDispatch,
    /// Metres between the subordinates' places, on a line across the unit's direction of travel.
    pub(crate) spread: f32,
}

/// All ranks and units, and each agent's squad.
#[derive(Clone, Default)]
pub(crate) struct Units {
    pub(crate) ranks: Vec<String>,
    /// By id, so each unit comes after its parts.
    pub(crate) all: Vec<Unit>,
    /// By an agent's index: its squad, and its own order.
    pub(crate) memberships: Vec<Option<(u32, Option<PackedDispatch>)>>,
    /// The units whose new leaders have yet to be reported.
    pub(crate) promoted: Vec<u32>,
}

impl Units {
    pub(crate) fn add_rank(&mut self, name: &str) -> Result<()> {
        check_name("rank", name, self.ranks.iter().map(String::as_str))?;
        self.ranks.push(name.to_owned());
        Ok(())
    }

    /// All orders and reports.
    pub(crate) fn dispatches(&self) -> impl Iterator<Item = PackedDispatch> {
        let own = self.memberships.iter().flatten().map(|membership| membership.1);
        self.all.iter().flat_map(|unit| [unit.order, unit.report]).chain(own).flatten()
    }

    pub(crate) fn rank(&self, name: &str) -> Result<usize> {
        let unknown =
            || Error::invalid(unknown_name("rank", name, self.ranks.iter().map(String::as_str)));
        self.ranks.iter().position(|known| known == name).ok_or_else(unknown)
    }

    pub(crate) fn get(&self, unit: UnitId) -> Result<&Unit> {
        self.all.get(unit.0 as usize).ok_or_else(|| {
            Error::new(ErrorKind::StaleId, format!("this simulation has no unit {}", unit.0))
        })
    }

    #[inline]
    pub(crate) fn membership(&self, agent: AgentId) -> Option<&(u32, Option<PackedDispatch>)> {
        self.memberships.get(agent.index())?.as_ref()
    }

    /// Sets an agent's squad and its own order.
    pub(crate) fn set_membership(
        &mut self,
        agent: AgentId,
        squad: u32,
        order: Option<PackedDispatch>,
    ) {
        self.memberships.resize(self.memberships.len().max(agent.index() + 1), None);
        self.memberships[agent.index()] = Some((squad, order));
    }

    /// The units that a living agent is in, from its squad up.
    #[inline]
    pub(crate) fn units_of(&self, agent: AgentId) -> impl Iterator<Item = (u32, &Unit)> {
        let entry = |number: u32| (number, &self.all[number as usize]);
        std::iter::successors(
            self.membership(agent).map(|membership| entry(membership.0)),
            move |(_, unit)| unit.superior.map(entry),
        )
    }

    /// The strength of the squads that are `within` so many metres of a unit, and under the same
    /// topmost unit.
    pub(crate) fn strength_near(&self, unit: u32, within: f32) -> u32 {
        let top = |unit: u32| {
            std::iter::successors(Some(unit), |&unit| self.all[unit as usize].superior).last()
        };
        let (centre, own_top) = (self.all[unit as usize].centre, top(unit));
        let is_counted = |&(other, number): &(&Unit, u32)| {
            other.rank == 0
                && other.centre.distance_squared(centre) <= within * within
                && top(number) == own_top
        };
        self.all.iter().zip(0..).filter(is_counted).map(|(squad, _)| squad.strength).sum()
    }

    /// Gives an order to some subordinates of a unit, with their places spread along a line.
    pub(crate) fn order_subordinates(
        &mut self,
        SubordinateOrder { unit, subordinates, order, spread }: &SubordinateOrder,
    ) {
        let middle = (subordinates.start + subordinates.end) as f32 / 2.0 - 0.5;
        for index in subordinates.clone() {
            let unit = &self.all[*unit as usize];
            let aside = |place: Vec2| {
                place
                    + (place - unit.centre.truncate()).normalize_or(Vec2::X).perp()
                        * (index as f32 - middle)
                        * spread
            };
            let place = order.place.map(|place| {
                aside(place.truncate())
                    .map(|coordinate| COORDINATE.clamp(coordinate))
                    .extend(place.z)
            });
            let standing = match (unit.parts.get(index).copied(), unit.members.get(index)) {
                (Some(part), _) => Some(&mut self.all[part as usize].order),
                (_, Some(member)) => {
                    self.memberships[member.index()].as_mut().map(|membership| &mut membership.1)
                }
                _ => None,
            };
            standing.into_iter().for_each(|standing| {
                *standing = Some(PackedDispatch {
                    place: place.or(standing.and_then(|old| old.place)),
                    ..*order
                })
            });
        }
    }

    /// Takes an agent out of its units. The next in line takes over each unit that it led.
    pub(crate) fn remove_agent(&mut self, agent: AgentId) {
        let (mut next, mut emptied) = (
            self.memberships
                .get_mut(agent.index())
                .and_then(Option::take)
                .map(|membership| membership.0),
            None,
        );
        while let Some(number) = next {
            let unit = &mut self.all[number as usize];
            unit.members.retain(|&member| member != agent);
            unit.parts.retain(|&part| Some(part) != emptied);
            unit.strength -= 1;
            (next, emptied) = (unit.superior, (unit.strength == 0).then_some(number));
            if unit.leader == Some(agent) {
                let (member, part) = (unit.members.first().copied(), unit.parts.first().copied());
                self.all[number as usize].leader =
                    member.or_else(|| self.all[part? as usize].leader);
                self.promoted.push(number);
            }
        }
    }

    pub(crate) fn report_promotions(&mut self, events: &mut Vec<Event>) {
        self.promoted.sort_unstable();
        self.promoted.dedup();
        events.extend(self.promoted.drain(..).filter_map(|unit| {
            Some(Event::Promoted { agent: self.all[unit as usize].leader?, unit: UnitId(unit) })
        }));
    }

    /// The mean of its members' positions, or of its parts' centres by their strengths.
    fn centre(&self, unit: &Unit, position: impl Fn(AgentId) -> Option<Vec3>) -> Vec3 {
        let parts = unit
            .parts
            .iter()
            .map(|&part| &self.all[part as usize])
            .map(|part| part.centre.as_dvec3() * f64::from(part.strength));
        let sum = unit
            .members
            .iter()
            .filter_map(|&member| position(member))
            .map(|point| point.as_dvec3())
            .chain(parts)
            .reduce(|a, b| a + b);
        sum.map_or(unit.centre, |sum| (sum / f64::from(unit.strength)).as_vec3())
    }
}

impl Units {
    /// Has a squad follow its leader as a group, or without a formation disbands that group.
    pub(crate) fn form_up(
        &self,
        context: &mut OrderContext<'_>,
        groups: &mut Groups,
        squad: u32,
        formation: Option<Formation>,
    ) {
        let members = self.all[squad as usize].members.clone();
        let group = members.iter().find_map(|&member| groups.group_of(member));
        let is_whole = group
            .and_then(|group| groups.members(group).ok())
            .is_some_and(|now| now.len() == members.len() && now[0] == members[0]);
        // The only possible error is a squad of one, which cannot be a group.
        _ = match (formation, group) {
            (Some(formation), Some(group)) if is_whole => groups.set_formation(group, formation),
            (Some(formation), _) => groups.form(context, &members, formation).map(drop),
            (None, group) => group.map_or(Ok(()), |group| groups.disband(context, group)),
        };
    }

    /// Gives a unit an order. Without a `place` the order keeps the place of the last one.
    pub(crate) fn order(
        &mut self,
        unit: UnitId,
        task: PackedValue,
        place: Option<Place>,
        tick: u64,
    ) -> Result<()> {
        let old = self.get(unit)?.order;
        let place = place.map(|place| place.checked("place")).transpose()?;
        self.all[unit.0 as usize].order = Some(PackedDispatch {
            text: task,
            place: place.or(old.and_then(|old| old.place)),
            tick,
        });
        Ok(())
    }

    pub(super) fn form_squad(&mut self, world: &World, members: &[AgentId]) -> Result<UnitId> {
        check_whole("a squad's size", members.len(), 1..=MAX_GROUP)?;
        for (index, &member) in members.iter().enumerate() {
            world.slots.locate(member)?;
            if members[..index].contains(&member) || self.membership(member).is_some() {
                return Err(Error::invalid(format!("{member} is in a unit already")));
            }
        }
        let id = self.add_unit(
            world,
            0,
            Vec::new(),
            members.to_vec(),
            Some(members[0]),
            members.len() as u32,
        )?;
        members.iter().for_each(|&member| self.set_membership(member, id.0, None));
        Ok(id)
    }

    pub(super) fn join_units(&mut self, world: &World, parts: &[UnitId]) -> Result<UnitId> {
        let units: Vec<&Unit> = parts.iter().map(|&part| self.get(part)).collect::<Result<_>>()?;
        let first =
            units.first().ok_or_else(|| Error::invalid("a unit needs at least one part"))?;
        let is_free =
            |unit: &&Unit| unit.rank == first.rank && unit.superior.is_none() && unit.strength > 0;
        if !units.iter().all(is_free)
            || parts.iter().collect::<rustc_hash::FxHashSet<_>>().len() < parts.len()
        {
            return Err(Error::invalid(
                "the parts of a unit must be of one rank, have members, and be part of no other",
            ));
        }
        let (rank, leader, strength) =
            (first.rank + 1, first.leader, units.iter().map(|unit| unit.strength).sum());
        let id = self.add_unit(
            world,
            rank,
            parts.iter().map(|part| part.0).collect(),
            Vec::new(),
            leader,
            strength,
        )?;
        parts.iter().for_each(|part| self.all[part.0 as usize].superior = Some(id.0));
        Ok(id)
    }

    fn add_unit(
        &mut self,
        world: &World,
        rank: usize,
        parts: Vec<u32>,
        members: Vec<AgentId>,
        leader: Option<AgentId>,
        strength: u32,
    ) -> Result<UnitId> {
        if rank >= self.ranks.len() {
            return Err(Error::invalid(format!(
                "that unit needs {} ranks, but there are {}; add more",
                rank + 1,
                self.ranks.len()
            )));
        }
        let mut unit = Unit {
            rank,
            superior: None,
            parts,
            members,
            leader,
            strength,
            centre: Vec3::ZERO,
            order: None,
            report: None,
        };
        unit.centre = self.centre(&unit, |member| {
            let (crowd, row) = world.slots.find(member)?.indices();
            Some(world.crowds[crowd].table.view().place(row))
        });
        self.all.push(unit);
        Ok(UnitId(self.all.len() as u32 - 1))
    }

    /// Splits `agents` into consecutive squads of `sizes[0]`, those into units of `sizes[1]`, and
    /// so on. Returns the topmost units.
    pub(crate) fn form_units(
        &mut self,
        world: &World,
        agents: &[AgentId],
        sizes: &[usize],
    ) -> Result<Vec<UnitId>> {
        let Some((&first, rest)) = sizes.split_first().filter(|_| !sizes.contains(&0)) else {
            return Err(Error::invalid(
                "`units` needs a size above 0 for each rank, from the lowest",
            ));
        };
        let squads = agents
            .chunks(first)
            .map(|members| self.form_squad(world, members))
            .collect::<Result<Vec<_>>>()?;
        rest.iter().try_fold(squads, |units, &size| {
            units.chunks(size).map(|parts| self.join_units(world, parts)).collect()
        })
    }

    /// Updates the centres of the units whose turn it is.
    fn update_centres(&mut self, world: &World) {
        let (period, views) = (
            Turns::new(CENTRE_UPDATES_PER_SECOND, world.time.dt, 0).period,
            world.crowds.iter().map(|crowd| crowd.table.view()),
        );
        let positions: smallvec::SmallVec<[_; 8]> =
            views.map(|view| (view.positions, view.verticals)).collect();
        for number in ((world.time.tick % period) as usize..self.all.len()).step_by(period as usize)
        {
            let position = |member| {
                let (crowd, row) = world.slots.find(member)?.indices();
                let (points, verticals) = positions[crowd];
                Some(points[row].extend(verticals.get(row).map_or(0.0, |own| own.height)))
            };
            self.all[number].centre = self.centre(&self.all[number], position);
        }
    }
}

/// The stage that keeps the centres of units current.
pub(crate) fn locate_units(workers: &mut Workers, world: &World, units: &mut Units) {
    if !units.all.is_empty() {
        workers.scheduler.serial("trees", || units.update_centres(world));
    }
}

impl Hash for PackedDispatch {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (
            self.text.map(f32::to_bits),
            self.place.map(|place| pack_point(place).map(f32::to_bits)),
            self.tick,
        )
            .hash(hasher);
    }
}

impl Hash for Units {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.memberships.hash(hasher);
        for Unit { parts, members, centre, order, report, .. } in &self.all {
            (parts, members, centre.to_array().map(f32::to_bits), order, report).hash(hasher);
        }
    }
}
