//! Spawning, despawning and ordering agents.

use throng_systems::math::{Random, Vec2, Vec3, direction};
use throng_systems::nav::Request;

use super::{Nature, Navigation, Rules, State, purpose};
use crate::behaviour::Brain;
use crate::limits::{BEARING, MAX_AGENTS, RADIUS, SPEED, TIME, check_point};
use crate::store::{Columns, Errand, Location, NewRow, OrderKind, Physique};
use crate::{Agent, AgentId, Controls, CrowdId, Error, Place, Result, Routing};

/// Agents that are added at once.
const SPAWN_PIECE: usize = 4096;

impl State {
    pub(crate) fn check_room_for(&self, more: usize) -> Result<()> {
        let total = self.slots.living().saturating_add(more);
        if total > MAX_AGENTS {
            return Err(Error::invalid(format!(
                "that makes {total} agents, but the most is {MAX_AGENTS}"
            )));
        }
        Ok(())
    }

    /// `place` with the height of its ground, if an agent can be there.
    pub(super) fn check_position(&self, name: &str, place: Place) -> Result<Vec3> {
        match self.map() {
            Some(map) => map.on_ground(name, place),
            None => Ok(place.checked(name)?.with_z(0.0)),
        }
    }

    /// Its place and its goal.
    fn check_agent(&self, agent: &Agent) -> Result<(Vec3, Option<Vec3>)> {
        agent.position.checked("position")?;
        let goal = agent.goal.map(|goal| self.check_goal(goal)).transpose()?;
        agent.radius.map(|radius| RADIUS.check("radius", radius)).transpose()?;
        agent.speed.map(|speed| SPEED.check("speed", speed)).transpose()?;
        agent.facing.map(|facing| BEARING.check("facing", facing)).transpose()?;
        agent.delay.map(|delay| TIME.check("delay", delay)).transpose()?;
        Ok((self.check_position("position", agent.position)?, goal))
    }

    fn check_goal(&self, goal: Place) -> Result<Vec3> {
        let goal = goal.checked("goal")?;
        Ok(if self.terrain().is_some_and(|terrain| terrain.has_heights()) {
            goal
        } else {
            goal.with_z(0.0)
        })
    }

    /// Spawns all of `agents` or none. `blame` adds to an error which of them is at fault.
    pub(crate) fn spawn(
        &mut self,
        crowd: CrowdId,
        agents: &[Agent],
        blame: impl Fn(usize, Error) -> Error,
    ) -> Result<Vec<AgentId>> {
        self.crowd(crowd)?;
        self.check_room_for(agents.len())?;
        let check = |state: &Self, (index, agent)| {
            state.check_agent(agent).map_err(|error| blame(index, error))
        };
        // All are checked before any is added, and each piece again so that no list of all is kept.
        let mut later = agents.iter().enumerate().skip(SPAWN_PIECE);
        let first = agents.iter().enumerate().take(SPAWN_PIECE).map(|agent| check(self, agent));
        let mut checked: Vec<_> = first.collect::<Result<_>>()?;
        later.try_for_each(|agent| check(self, agent).map(drop))?;

        self.slots.reserve(agents.len());
        self.crowds[crowd.index()].reserve(agents.len());
        let mut ids = Vec::with_capacity(agents.len());
        for piece in agents.chunks(SPAWN_PIECE) {
            if !ids.is_empty() {
                checked = (ids.len()..)
                    .zip(piece)
                    .map(|agent| check(self, agent))
                    .collect::<Result<_>>()?;
            }
            self.add_checked(crowd, piece, &checked, &mut ids);
        }
        Ok(ids)
    }

    /// Adds `agents`, each with its place and goal, and lists their `ids`.
    fn add_checked(
        &mut self,
        crowd: CrowdId,
        agents: &[Agent],
        checked: &[(Vec3, Option<Vec3>)],
        ids: &mut Vec<AgentId>,
    ) {
        let target = &mut self.crowds[crowd.index()];
        let first_row = target.table.len();
        let new_row = |((agent, &(place, goal)), row): ((&Agent, &(Vec3, Option<Vec3>)), u32)| {
            let id = self.slots.insert(Location { crowd, row });
            let facing = match agent.facing {
                Some(degrees) => direction(degrees.to_radians()),
                None if target.rules.conduct.needs_helms() => {
                    goal.and_then(|goal| (goal - place).truncate().try_normalize()).unwrap_or_else(
                        || Random::keyed(self.seed, [purpose::FACING, id.to_bits()]).direction(),
                    )
                }
                None => Vec2::X,
            };
            NewRow {
                id,
                place,
                facing,
                physique: physique(agent, &target.rules),
                profile: target.rules.profile,
                step: self.tick as u32,
            }
        };
        let rows: Vec<NewRow> =
            agents.iter().zip(checked).zip(first_row as u32..).map(new_row).collect();
        target.extend(&rows);
        self.components.grow(crowd.index(), target.table.len());

        let mut columns = target.table.columns();
        let mut waiting = Vec::new();
        for (((_, mut goal), agent), row) in checked.iter().copied().zip(agents).zip(first_row..) {
            let delay = agent.delay.unwrap_or(0.0);
            if delay > 0.0 || goal.is_none() && !target.rules.exits.is_empty() {
                waiting.push((columns.ids[row], delay, goal.take()));
            }
            if let Some(goal) = goal {
                columns.give(row, OrderKind::Travel, goal, 1.0);
            }
            if let Some(navigation) = &mut self.navigation {
                navigation.prepare(target.rules.profile, columns.physiques[row].radius);
                if goal.is_some() {
                    navigation.planners.request(columns.ids[row], &mut columns.routes[row]);
                }
            }
        }
        for (agent, delay, goal) in waiting {
            self.departures.add(agent, self.tick_after(delay), goal);
        }
        ids.extend(rows.iter().map(|row| row.id));
        if self.newcomers.len() > 2 * self.slots.living() {
            self.newcomers.retain(|&agent| self.slots.find(agent).is_some());
        }
        self.newcomers.extend(rows.iter().map(|row| row.id));
    }

    /// Despawns an agent that has arrived.
    pub(crate) fn see_off(&mut self, agent: AgentId) -> Result<()> {
        self.leave_group(agent, true);
        self.despawn(agent)
    }

    pub(crate) fn despawn(&mut self, agent: AgentId) -> Result<()> {
        let Location { crowd, row } = self.slots.locate(agent)?;
        if self.crowds[crowd.index()].rules.brain.as_ref().is_some_and(Brain::needs_halts) {
            self.halt_trees(crowd, row as usize..row as usize + 1);
        }
        self.leave_group(agent, false);
        self.departures.cancel(agent);
        self.objects.release(agent, false);
        self.bus.unsubscribe(agent);
        self.units.lose(agent);
        self.carriages.remove(&agent);
        self.traces.0.remove(&agent);
        self.components.swap_remove(crowd.index(), row as usize);
        let crowd = &mut self.crowds[crowd.index()];
        let columns = crowd.table.columns();
        if let Some(navigation) = &mut self.navigation {
            columns.routes[row as usize].release(&mut navigation.waypoints);
        }
        self.slots.set_row(columns.ids[columns.ids.len() - 1], row);
        self.slots.remove(agent);
        crowd.swap_remove(row as usize);
        Ok(())
    }

    /// Makes a `change` to an agent's row, and asks for any path that it then wants.
    pub(super) fn change(
        &mut self,
        agent: AgentId,
        change: impl FnOnce(&mut Columns<'_>, usize, Option<&Navigation>),
    ) -> Result<()> {
        let Location { crowd, row } = self.slots.locate(agent)?;
        let (mut columns, row) = (self.crowds[crowd.index()].table.columns(), row as usize);
        change(&mut columns, row, self.navigation.as_ref());
        ask_if_wanted(&mut columns, row, self.navigation.as_mut());
        Ok(())
    }

    /// Sends an agent to `goal`, or with `None` stops it.
    pub(crate) fn order(&mut self, agent: AgentId, goal: Option<Place>) -> Result<()> {
        let goal = goal.map(|goal| self.check_goal(goal)).transpose()?;
        self.free_for_order(agent);
        self.change(agent, |columns, row, navigation| give_order(columns, row, goal, navigation))
    }

    /// The host's order ends an agent's wait, and its following a leader.
    pub(super) fn free_for_order(&mut self, agent: AgentId) {
        self.departures.cancel(agent);
        if self.groups.is_follower(agent) {
            self.leave_group(agent, false);
        }
    }

    /// As [`Self::order`] for many, with the columns borrowed once. `check_order` must pass for each.
    pub(crate) fn order_all(&mut self, orders: &[(AgentId, Option<Vec3>)]) {
        if orders.is_empty() {
            return;
        }
        orders.iter().for_each(|&(agent, _)| self.free_for_order(agent));
        let mut crowds: Vec<Columns<'_>> =
            self.crowds.iter_mut().map(|crowd| crowd.table.columns()).collect();
        for &(agent, goal) in orders {
            let Some(Location { crowd, row }) = self.slots.find(agent) else { continue };
            let (columns, row) = (&mut crowds[crowd.index()], row as usize);
            give_order(columns, row, goal, self.navigation.as_ref());
            ask_if_wanted(columns, row, self.navigation.as_mut());
        }
    }

    pub(crate) fn check_order(
        &self,
        agent: AgentId,
        goal: Option<Place>,
    ) -> Result<(AgentId, Option<Vec3>)> {
        self.slots.locate(agent)?;
        Ok((agent, goal.map(|goal| self.check_goal(goal)).transpose()?))
    }

    pub(crate) fn teleport(&mut self, agent: AgentId, place: Place) -> Result<()> {
        let place = self.check_position("position", place)?;
        self.change(agent, |columns, row, _| {
            columns.put(row, place);
            if columns.orders[row].kind == OrderKind::Arrived {
                columns.renew(row);
            }
            replan(columns, row);
        })
    }

    pub(crate) fn drive(&mut self, agent: AgentId, place: Place) -> Result<()> {
        let (crowd, place) =
            (self.slots.locate(agent)?.crowd, self.check_position("position", place)?);
        if self.crowd(crowd)?.rules.conduct.nature != Nature::Kinematic {
            return Err(Error::invalid(format!(
                "{agent} cannot be driven, because its crowd's model is not kinematic"
            )));
        }
        self.change(agent, |columns, row, _| columns.helms[row].driven_to = Some(place))
    }

    pub(crate) fn control(&mut self, agent: AgentId, controls: Controls) -> Result<()> {
        if self.crowd(self.slots.locate(agent)?.crowd)?.rules.conduct.character.is_none() {
            return Err(Error::invalid(format!(
                "{agent} cannot be controlled, because its crowd's model is not character"
            )));
        }
        let heading = check_point("heading", controls.heading)?.clamp_length_max(1.0);
        if !self.carriages.contains_key(&agent) {
            self.order(agent, None)?;
        }
        let carriage = self.carriages.entry(agent).or_default();
        (carriage.heading, carriage.runs) = (heading, controls.runs);
        if controls.jumps {
            carriage.ask_to_jump();
        }
        Ok(())
    }

    pub(crate) fn release_control(&mut self, agent: AgentId) -> Result<()> {
        let was_controlled = self.carriages.remove(&agent).is_some();
        self.change(agent, |columns, row, _| {
            if was_controlled {
                replan(columns, row);
            }
        })
    }

    pub(crate) fn set_target(&mut self, agent: AgentId, target: Option<AgentId>) -> Result<()> {
        let crowd = self.slots.locate(agent)?.crowd;
        target.map(|target| self.slots.locate(target)).transpose()?;
        if !self.crowd(crowd)?.rules.conduct.has_marks {
            return Err(Error::invalid(format!(
                "{agent} has no use for a target, because no behaviour of its crowd steers by an agent"
            )));
        }
        if target == Some(agent) {
            return Err(Error::invalid(format!("{agent} cannot be its own target")));
        }
        self.change(agent, |columns, row, _| columns.helms[row].target = target)
    }

    pub(crate) fn set_routing(&mut self, agent: AgentId, routing: &Routing) -> Result<()> {
        self.slots.locate(agent)?;
        let profile = self.profile(routing)?;
        self.change(agent, |columns, row, navigation| {
            if let Some(navigation) =
                navigation.filter(|_| columns.routes[row].terms.profile != profile)
            {
                navigation.prepare(profile, columns.physiques[row].radius);
                columns.routes[row].terms.profile = profile;
                replan(columns, row);
            }
        })
    }
}

pub(crate) fn ask_if_wanted(
    columns: &mut Columns<'_>,
    row: usize,
    navigation: Option<&mut Navigation>,
) {
    if let Some(navigation) = navigation.filter(|_| columns.routes[row].request == Request::Wanted)
    {
        navigation.planners.request(columns.ids[row], &mut columns.routes[row]);
    }
}

fn give_order(
    columns: &mut Columns<'_>,
    row: usize,
    goal: Option<Vec3>,
    navigation: Option<&Navigation>,
) {
    match goal {
        Some(goal) => columns.go(
            row,
            (goal, Errand::Goal),
            navigation.map(|navigation| navigation.map.terrain()),
        ),
        None => columns.give(row, OrderKind::None, Vec3::ZERO, 0.0),
    }
}

/// Drops the path of an agent that has a goal. One that has arrived does not arrive again.
fn replan(columns: &mut Columns<'_>, row: usize) {
    let order = columns.orders[row];
    if order.kind != OrderKind::Arrived && order.seeks_goal() {
        columns.renew(row);
    } else if let Some(route) = columns.routes.get_mut(row) {
        route.abandon(order.kind == OrderKind::Arrived);
    }
}

fn physique(agent: &Agent, rules: &Rules) -> Physique {
    let max_speed = if rules.hold { 0.0 } else { agent.speed.unwrap_or(rules.speed) };
    Physique { radius: agent.radius.unwrap_or(rules.radius), max_speed }
}
