//! Changing the attributes of living agents, and knocking them back.

use throng_systems::crowd::{Columns, CrowdConfig, Headway, Notice, OrderKind, depenetrate};
use throng_systems::math::InstructionSet;

use super::State;
use crate::motion::AgentChange;
use crate::navigation::change_agent;
use crate::queries::AgentSearch;
use crate::world::Location;
use crate::{AgentId, Attribute, Event, Query, Result};

impl State {
    /// Makes all of the `changes` in order, or on an error none.
    pub(crate) fn change_agents(&mut self, changes: &[(AgentId, AgentChange)]) -> Result<()> {
        for (index, &(agent, change)) in changes.iter().enumerate() {
            self.check_change(agent, change).map_err(|error| match changes.len() {
                1 => error,
                _ => error.about(format_args!("item {index} of the batch")),
            })?;
        }
        let are_attributes = |(_, a): &(_, AgentChange), (_, b): &(_, AgentChange)| {
            matches!((a, b), (AgentChange::Set(_), AgentChange::Set(_)))
        };
        for run in changes.chunk_by(are_attributes) {
            match run[0] {
                (_, AgentChange::Set(_)) => self.set_attributes(run),
                (agent, AgentChange::Impulse(impulse)) => {
                    self.motion.knock_back(agent, impulse.checked()?)
                }
                (agent, AgentChange::Transfer(crowd)) => self.transfer(agent, crowd),
            }
        }
        Ok(())
    }

    pub(super) fn check_change(&self, agent: AgentId, change: AgentChange) -> Result<()> {
        let (crowd, _) = self.world.locate(agent)?;
        match change {
            AgentChange::Set(attribute) => attribute.check(&crowd.config),
            AgentChange::Impulse(impulse) => impulse.checked().map(drop),
            AgentChange::Transfer(crowd) => self.world.crowd(crowd).map(drop),
        }
    }

    /// Sets the attributes among some checked `changes`, with the columns borrowed once.
    pub(super) fn set_attributes(&mut self, changes: &[(AgentId, AgentChange)]) {
        if changes.is_empty() {
            return;
        }
        let (world, mut changed) = (&mut self.world, Vec::new());
        let located = changes.iter().filter_map(|&(agent, change)| match change {
            AgentChange::Set(attribute) => {
                Some((agent, world.slots.find(agent)?.indices(), attribute))
            }
            _ => None,
        });
        let mut is_used = vec![false; world.crowds.len()];
        for (_, (crowd, _), attribute) in located.clone() {
            is_used[crowd] = true;
            world.crowds[crowd].prepare_for(attribute);
        }
        let mut crowds: Vec<_> = (world.crowds.iter_mut().zip(is_used))
            .map(|(crowd, is_used)| {
                is_used.then(|| Box::new((&crowd.config, crowd.table.columns())))
            })
            .collect();
        for (agent, (crowd, row), attribute) in located {
            let Some((config, columns)) = crowds[crowd].as_deref_mut() else { continue };
            if write(columns, row, config, attribute) {
                // Neighbour lists depend on radii and layers, and a vehicle's on its speed. Their grid holds the teams.
                let is_listed = match attribute {
                    Attribute::Radius(_) | Attribute::AvoidanceLayer(_) | Attribute::Team(_) => {
                        true
                    }
                    Attribute::Speed(_) | Attribute::Hold(_) => {
                        config.motion.avoidance.limits.limits_turning()
                    }
                    _ => false,
                };
                changed.extend(is_listed.then_some((agent, attribute)));
            }
        }
        drop(crowds);
        for (agent, attribute) in changed {
            self.world.list_term.leeway = 0.0;
            match attribute {
                Attribute::Team(_) => self.world.reindex(agent),
                Attribute::Radius(_) => self.refit(agent),
                Attribute::AvoidanceLayer(_) => self.wake_touched(agent),
                _ => {}
            }
        }
    }

    /// Finds room and a path for an agent whose body has changed.
    pub(super) fn refit(&mut self, agent: AgentId) {
        let Self { world, navigation, pending_events, .. } = self;
        if let Some((navigation, Ok((crowd, row)))) =
            navigation.as_mut().map(|own| (own, world.locate(agent)))
        {
            let view = crowd.table.view();
            navigation.prepare(view.routes[row].context.profile, view.bodies[row].radius);
        }
        _ = change_agent(world, navigation.as_mut(), agent, |columns, row, navigation| {
            let Some(navigation) = navigation else { return };

            let is_on_ground = columns.view().crossing(row).is_none();
            pending_events.extend(
                match is_on_ground.then(|| depenetrate(columns, row, navigation.terrain())) {
                    Some(Some(Notice::Trapped)) => Some(Event::Trapped { agent }),
                    Some(Some(_)) => Some(Event::Displaced { agent }),
                    _ => None,
                },
            );
            columns.replan(row);
        });
        self.world.reindex(agent);
        self.wake_touched(agent);
    }

    /// Wakes those whom an agent overlaps. If it holds, nothing else would.
    fn wake_touched(&mut self, agent: AgentId) {
        let Ok((crowd, row)) = self.world.locate(agent) else { return };
        let (view, mut hits) = (crowd.table.view(), Vec::new());
        if view.bodies[row].max_speed == 0.0 {
            let query =
                Query::sweep(view.positions[row], view.positions[row], view.bodies[row].radius);
            _ = AgentSearch::new(InstructionSet::widest(), &self.world, self.terrain())
                .answer(&query, &mut hits);
        }
        for (crowd, row) in
            hits.iter().filter_map(|hit| self.world.slots.find(hit.agent)).map(Location::indices)
        {
            self.world.crowds[crowd].table.columns().orders[row].is_asleep = false;
        }
    }
}

/// Writes an attribute to a row, and returns whether that has changed it.
fn write(
    columns: &mut Columns<'_>,
    row: usize,
    config: &CrowdConfig,
    attribute: Attribute,
) -> bool {
    let (old, old_body) =
        (*columns.attributes.get(row).unwrap_or(&config.attributes), columns.bodies[row]);
    let (mut new, body) = (old, &mut columns.bodies[row]);
    attribute.write(&mut new, body);
    let is_stored = columns.attributes.get_mut(row).map(|own| *own = new).is_some();
    if !(is_stored && new != old
        || (body.radius, body.max_speed) != (old_body.radius, old_body.max_speed))
    {
        return false;
    }
    let order = &mut columns.orders[row];
    order.is_asleep = false;
    if old_body.max_speed == 0.0 && body.max_speed > 0.0 {
        // It was blocked only because it could not move.
        columns.headways[row] = Headway::FRESH;
        order.kind = if order.kind == OrderKind::Blocked { OrderKind::Travel } else { order.kind };
    }
    true
}
