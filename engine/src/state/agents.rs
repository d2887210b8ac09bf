//! Spawning, despawning and ordering agents.

use throng_systems::math::Vec3;
use throng_systems::nav::Request;

use super::{Navigation, Rules, State};
use crate::limits::{MAX_AGENTS, RADIUS, SPEED};
use crate::store::{Columns, Location, NewRow, OrderKind, Physique};
use crate::{Agent, AgentId, CrowdId, Error, Place, Result, Routing};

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
    fn check_position(&self, place: Place) -> Result<Vec3> {
        match self.map() {
            Some(map) => map.on_ground("position", place),
            None => Ok(place.checked("position")?.with_z(0.0)),
        }
    }

    /// Its place and its goal.
    fn check_agent(&self, agent: &Agent) -> Result<(Vec3, Option<Vec3>)> {
        agent.position.checked("position")?;
        let goal = agent.goal.map(|goal| self.check_goal(goal)).transpose()?;
        agent.radius.map(|radius| RADIUS.check("radius", radius)).transpose()?;
        agent.speed.map(|speed| SPEED.check("speed", speed)).transpose()?;
        Ok((self.check_position(agent.position)?, goal))
    }

    fn check_goal(&self, goal: Place) -> Result<Vec3> {
        let goal = goal.checked("goal")?;
        Ok(if self.terrain().is_some_and(|terrain| terrain.walls().is_none()) {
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
        let check = |(index, agent)| self.check_agent(agent).map_err(|error| blame(index, error));
        let checked: Vec<_> = agents.iter().enumerate().map(check).collect::<Result<_>>()?;

        let target = &mut self.crowds[crowd.index()];
        let first_row = target.table.len();
        self.slots.reserve(agents.len());
        let new_row = |((agent, &(place, _)), row): ((&Agent, &(Vec3, _)), u32)| NewRow {
            id: self.slots.insert(Location { crowd, row }),
            place,
            physique: physique(agent, &target.rules),
            profile: target.rules.profile,
        };
        let rows: Vec<NewRow> =
            agents.iter().zip(&checked).zip(first_row as u32..).map(new_row).collect();
        target.table.extend(&rows);
        if let Some(minds) = &mut target.minds {
            minds.grow(rows.len());
        }

        let mut columns = target.table.columns();
        for ((_, goal), row) in checked.into_iter().zip(first_row..) {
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
        Ok(rows.iter().map(|row| row.id).collect())
    }

    pub(crate) fn despawn(&mut self, agent: AgentId) -> Result<()> {
        let Location { crowd, row } = self.slots.locate(agent)?;
        let crowd = &mut self.crowds[crowd.index()];
        let columns = crowd.table.columns();
        if let Some(navigation) = &mut self.navigation {
            columns.routes[row as usize].release(&mut navigation.waypoints);
        }
        self.slots.set_row(columns.ids[columns.ids.len() - 1], row);
        self.slots.remove(agent);
        crowd.table.swap_remove(row as usize);
        if let Some(minds) = &mut crowd.minds {
            minds.swap_remove(row as usize);
        }
        Ok(())
    }

    /// Makes a `change` to an agent's row, and asks for any path that it then wants.
    fn change(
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
        self.change(agent, |columns, row, navigation| give_order(columns, row, goal, navigation))
    }

    /// As [`Self::order`] for many, with the columns borrowed once. `check_order` must pass for each.
    pub(crate) fn order_all(&mut self, orders: &[(AgentId, Option<Vec3>)]) {
        if orders.is_empty() {
            return;
        }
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
        let place = self.check_position(place)?;
        self.change(agent, |columns, row, _| {
            columns.put(row, place);
            if columns.orders[row].kind == OrderKind::Arrived {
                columns.renew(row);
            }
            replan(columns, row);
        })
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

fn ask_if_wanted(columns: &mut Columns<'_>, row: usize, navigation: Option<&mut Navigation>) {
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
    let Some(goal) = goal else { return columns.give(row, OrderKind::None, Vec3::ZERO, 0.0) };
    let (old, order) = (columns.view().goal(row), &mut columns.orders[row]);
    let is_same =
        goal == old || goal.z.is_nan() && old.z.is_nan() && goal.truncate() == old.truncate();
    if is_same && order.seeks_goal() {
        order.pace = 1.0;
    } else {
        columns.send(row, goal, 1.0, navigation.map(|navigation| navigation.map.terrain()));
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
