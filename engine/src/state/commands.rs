//! Carrying out commands.

use super::State;
use crate::command::Command;
use crate::motion::{AgentChange, set_panic, write_velocities};
use crate::{Error, ErrorKind, Event, Result};

impl State {
    /// Carries out queued commands in order. A command that is refused gives an event.
    pub(crate) fn apply_all(
        &mut self,
        commands: impl IntoIterator<Item = Command>,
        events: &mut Vec<Event>,
    ) {
        // Consecutive orders are given as one batch, and so are consecutive attributes.
        let (mut orders, mut attributes) = (Vec::new(), Vec::new());
        for command in commands {
            match command {
                Command::Order(agent, goal) if attributes.is_empty() => {
                    if let Ok(order) = self.check_order(agent, goal) {
                        orders.push(order);
                        continue;
                    }
                }
                Command::Change(ref changes) if orders.is_empty() => {
                    if let [(agent, change @ AgentChange::Set(_))] = changes[..]
                        && self.check_change(agent, change).is_ok()
                    {
                        attributes.push((agent, change));
                        continue;
                    }
                }
                _ => {}
            }
            self.order_all(&std::mem::take(&mut orders));
            self.set_attributes(&std::mem::take(&mut attributes));
            events.extend(
                self.apply(&command).unwrap_or_else(|error| Some(command.rejection(error))),
            );
        }
        self.order_all(&orders);
        self.set_attributes(&attributes);
    }

    /// Carries out one command, and returns any event that answers it.
    pub(crate) fn apply(&mut self, command: &Command) -> Result<Option<Event>> {
        let done = match *command {
            Command::Spawn(ticket, crowd, ref agent) => {
                let ids = self.spawn(crowd, std::slice::from_ref(agent), |_, error| error)?;
                return Ok(Some(Event::Spawned { ticket, agent: ids[0] }));
            }
            Command::SpawnBatch(crowd, ref agents) => {
                self.spawn(crowd, agents, |_, error| error).map(drop)
            }
            Command::Scatter(crowd, ref scatter) => self.scatter(crowd, scatter).map(drop),
            Command::Despawn(agent) => self.despawn(agent),
            Command::DespawnBatch(ref agents) => self.despawn_batch(agents),
            Command::DespawnAtEnd(agent) => {
                self.world.slots.locate(agent).map(|_| self.leaving.push(agent))
            }
            Command::Order(agent, goal) => self.order(agent, goal),
            Command::OrderBatch(ref orders) => self.order_batch(orders),
            Command::Follow(ref agents, target, reach) => self.follow(agents, target, reach),
            Command::MoveAt(agent, velocity) => self.move_at(&[(agent, velocity)]),
            Command::MoveAtBatch(ref orders) => self.move_at(orders),
            Command::Teleport(agent, place) => self.teleport(agent, place),
            Command::SetLinkProgress(agent, progress) => {
                crate::motion::set_link_progress(&mut self.world, agent, progress)
            }
            Command::Drive(agent, place) => self.drive(agent, place),
            Command::WritePositions(ref places) => self.write_positions(places),
            Command::WriteVelocities(ref velocities) => {
                write_velocities(&mut self.world, velocities)
            }
            Command::Change(ref changes) => self.change_agents(changes),
            Command::SetTarget(agent, target) => self.set_target(agent, target),
            Command::SetRouting(agent, ref routing) => self.set_routing(agent, routing),
            Command::SetPanic(crowd, panic) => set_panic(&mut self.world, crowd, panic),
            Command::SetValue(agent, ref key, ref value) => self.set_value(agent, key, value),
            Command::SetSceneValue(ref key, ref value) => {
                self.scripts.set_value(key, value.clone())
            }
            Command::SetComponent { agent, ref component, ref value } => {
                let at = self.world.slots.locate(agent)?;
                let loaded = self.world.components.load_one(component, at, value);
                loaded.ok_or_else(|| Error::new(ErrorKind::StaleId, "no such component"))
            }
            Command::FormGroup(ref members, formation) => {
                self.form_group(members, formation).map(drop)
            }
            Command::SetFormation(group, formation) => self.groups.set_formation(group, formation),
            Command::Disband(group) => self.disband(group),
            Command::OrderUnit(unit, ref task, place) => self.order_unit(unit, task, place),
            Command::AddObstacle(ref obstacle) => self.add_obstacle(obstacle).map(drop),
            Command::RemoveObstacle(obstacle) => self.remove_obstacle(obstacle),
            Command::SetOpen(obstacle, open) => self.set_open(obstacle, open),
            Command::ChangeMap(ref change) => self.change_map(change).map(drop),
            Command::Publish(ref message) => self.publish(message),
            Command::PublishNow(ref message) => self.publish_now(message),
            Command::Stamp(ref layer, point, amount) => self.layers.stamp(layer, point, amount),
            Command::MakeSound(place, decibels, maker) => self.make_sound(place, decibels, maker),
            Command::Control(agent, controls) => self.control(agent, controls),
            Command::ReleaseControl(agent) => self.release_control(agent),
            Command::SetDetail(ref detail) => self.world.set_detail(detail.clone()),
            Command::ReportError(ref error) => Err(error.clone()),
        };
        done.map(|()| None)
    }
}
