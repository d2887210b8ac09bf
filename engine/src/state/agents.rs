//! Spawning, despawning and ordering agents.

use throng_systems::math::Vec2;

use super::{Rules, State};
use crate::limits::{MAX_AGENTS, RADIUS, SPEED, check_point};
use crate::store::{Location, NewRow, OrderKind, Physique};
use crate::{Agent, AgentId, CrowdId, Error, Result};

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

    fn check_agent(&self, agent: &Agent) -> Result<()> {
        let position = check_point("position", agent.position)?;
        agent.goal.map(|goal| check_point("goal", goal)).transpose()?;
        agent.radius.map(|radius| RADIUS.check("radius", radius)).transpose()?;
        agent.speed.map(|speed| SPEED.check("speed", speed)).transpose()?;
        match self.map() {
            // Exactly on a wall, nothing would tell avoidance which side the agent is on.
            Some(map) if !map.is_walkable(position) || !map.walls().has_room(position, 1e-4) => {
                let [width, height] = map.bounds()[1];
                Err(Error::invalid(format!(
                    "position ({}, {}) is in a wall, on its face or off the map of {width} by {height} m",
                    position.x, position.y
                )))
            }
            _ => Ok(()),
        }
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
        for (index, agent) in agents.iter().enumerate() {
            self.check_agent(agent).map_err(|error| blame(index, error))?;
        }

        let target = &mut self.crowds[crowd.index()];
        let first_row = target.table.len();
        self.slots.reserve(agents.len());
        let new_row = |(agent, row): (&Agent, u32)| NewRow {
            id: self.slots.insert(Location { crowd, row }),
            position: agent.position.into(),
            physique: physique(agent, &target.rules),
        };
        let rows: Vec<NewRow> = agents.iter().zip(first_row as u32..).map(new_row).collect();
        target.table.extend(&rows);
        if let Some(minds) = &mut target.minds {
            minds.grow(rows.len());
        }

        let columns = target.table.columns();
        for (agent, row) in agents.iter().zip(first_row..) {
            if let Some(goal) = agent.goal {
                columns.orders[row].replace(
                    columns.routes.get_mut(row),
                    OrderKind::Travel,
                    goal.into(),
                    1.0,
                );
            }
            if let Some(navigation) = &mut self.navigation {
                navigation.ground.prepare(columns.physiques[row].radius);
                if agent.goal.is_some() {
                    navigation.request(columns.ids[row], &mut columns.routes[row]);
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

    /// Sends an agent to `goal`, or with `None` stops it.
    pub(crate) fn order(&mut self, agent: AgentId, goal: Option<[f32; 2]>) -> Result<()> {
        let Location { crowd, row } = self.slots.locate(agent)?;
        let goal = goal.map(|goal| check_point("goal", goal)).transpose()?;
        let columns = self.crowds[crowd.index()].table.columns();
        let (order, mut route) =
            (&mut columns.orders[row as usize], columns.routes.get_mut(row as usize));
        match goal {
            None => order.replace(route, OrderKind::None, Vec2::ZERO, 0.0),
            Some(goal)
                if goal == order.goal
                    && !matches!(order.kind, OrderKind::None | OrderKind::Steer) =>
            {
                order.pace = 1.0;
            }
            Some(goal) => {
                order.replace(route.as_deref_mut(), OrderKind::Travel, goal, 1.0);
                if let Some((navigation, route)) = self.navigation.as_mut().zip(route) {
                    navigation.request(agent, route);
                }
            }
        }
        Ok(())
    }
}

fn physique(agent: &Agent, rules: &Rules) -> Physique {
    let max_speed = if rules.hold { 0.0 } else { agent.speed.unwrap_or(rules.speed) };
    Physique { radius: agent.radius.unwrap_or(rules.radius), max_speed }
}
