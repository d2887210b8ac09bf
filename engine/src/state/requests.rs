//! Applying the requests that trees have made.

use throng_systems::math::Vec2;

use super::State;
use crate::behaviour::Request;
use crate::command::Command;
use crate::core::limits::SPEED;
use crate::motion::AgentChange;
use crate::zones::OrderContext;
use crate::{AgentId, Event, Impulse};

impl State {
    /// Applies one request, and adds any event for the host to `events`. Repeats of one failure are
    /// merged into one event.
    pub(crate) fn apply_request(&mut self, request: Request, events: &mut Vec<Event>) {
        match request {
            Request::Send(outgoing) => self.bus.enqueue(outgoing, self.world.time),
            Request::Sound(sound) => self.sounds.add(sound),
            Request::ClaimCover(id, point, agent) => {
                self.cover.claim(&mut self.world, self.navigation.as_mut(), id, point, agent)
            }
            Request::ReserveObject(query) => self
                .objects
                .reserve(&query, self.navigation.as_ref().map(|navigation| navigation.terrain())),
            Request::UseObject(agent, seconds) => {
                self.objects.begin_use(agent, seconds, self.world.time)
            }
            Request::ReleaseObject { agent, leaf, has_used } => {
                let is_own = self
                    .objects
                    .reservation(agent)
                    .is_some_and(|reservation| reservation.leaf == leaf);
                let object = is_own.then(|| self.objects.release(agent, has_used)).flatten();
                events.extend(
                    object.filter(|_| has_used).map(|object| Event::Used { agent, object }),
                );
            }
            Request::Order(order) => self.units.order_subordinates(&order),
            Request::Report(unit, news) => self.units.all[unit as usize].report = Some(news),
            Request::FormUp(squad, formation) => {
                let Self { world, navigation, zones, groups, units, .. } = self;
                let context = &mut OrderContext { world, navigation: navigation.as_mut(), zones };
                units.form_up(context, groups, squad, formation)
            }
            Request::Learn(agent, table, experience) => {
                let bound_tree =
                    self.world.slots.find(agent).and_then(|at| self.trees.get_mut(at.crowd));
                bound_tree.into_iter().for_each(|bound_tree| bound_tree.learn(table, experience));
            }
            Request::LimitExceeded { agent, agents, node, limit } => {
                let Ok(error) =
                    self.agent_tree(agent).map(|tree| tree.bound_tree.limit_error(node, limit))
                else {
                    return;
                };
                match events.last_mut() {
                    Some(Event::OverBudget { agents: earlier, error: same, .. })
                        if *same == error =>
                    {
                        *earlier += agents as usize
                    }
                    _ => events.push(Event::OverBudget { agent, agents: agents as usize, error }),
                }
            }
            Request::Follow(agent, order, pace) => {
                self.following.begin(&mut self.world, self.navigation.as_mut(), agent, order, pace)
            }
            Request::Change(..) | Request::KnockAway(..) => {
                let change = self.change_in(&request).map(|change| Command::Change(vec![change]));
                self.apply_all(change, events)
            }
            Request::Despawn(agent) => self.leaving.push(agent),
            Request::Trace(agent, visit) => self.trees.traces.add(agent, visit),
            Request::Event(event) => match (events.last_mut(), *event) {
                (
                    Some(Event::ScriptFailed { agent: Some(_), times, error: same }),
                    Event::ScriptFailed { error, .. },
                ) if *same == error => *times += 1,
                (
                    Some(Event::PolicyFailed { agents: earlier, error: same, .. }),
                    Event::PolicyFailed { agents, error, .. },
                ) if *same == error => *earlier += agents,
                (_, event) => events.push(event),
            },
            Request::StopFunction { script, function } => {
                self.scripts.all[script].stopped.insert(function);
            }
        }
    }

    /// The change to a living agent that a request asks for, if it does.
    pub(crate) fn change_in(&self, request: &Request) -> Option<(AgentId, AgentChange)> {
        match *request {
            Request::Change(agent, change) => Some((agent, change)),
            Request::KnockAway(agent, from, impulse) => {
                let (away, given) = (
                    self.world.position(self.world.slots.find(agent)?).truncate() - from,
                    Vec2::from(impulse.velocity),
                );
                let velocity = away.try_normalize().map_or(given, |away| away * given.length());
                // Just under the limit, so that rounding cannot take it over.
                let velocity = velocity.clamp_length_max(0.999 * SPEED.max()).into();
                Some((agent, AgentChange::Impulse(Impulse { velocity, ..impulse })))
            }
            _ => None,
        }
    }

    /// Despawns the agents in `leaving`, each with an event.
    pub(crate) fn despawn_leavers(&mut self, events: &mut Vec<Event>) {
        for agent in std::mem::take(&mut self.leaving) {
            let Some(at) = self.world.slots.find(agent) else { continue };
            let place = self.world.position(at);
            events.extend(self.despawn(agent).ok().map(|()| Event::Despawned {
                agent,
                position: place.truncate().into(),
                height: place.z,
            }));
        }
    }
}
