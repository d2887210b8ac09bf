//! What trees ask for while they run side by side, and only the ordered merge may do.

use throng_systems::decide::{Excess, Experience};
use throng_systems::math::Vec2;
use throng_systems::sense::{Sound, Threatened};

use super::{Customer, Directive, Post, State, Word};
use crate::{AgentId, Event, Formation, Visit};

pub(crate) enum Request {
    Send(Post),
    Sound(Sound),
    /// To claim a point.
    Cover(AgentId, Vec2, Threatened),
    Reserve(Customer),
    /// To begin with its slot, for so many seconds if not the object's own.
    Use(AgentId, Option<f32>),
    Release {
        agent: AgentId,
        leaf: u32,
        has_used: bool,
    },
    Despawn(AgentId),
    Order(Directive),
    /// A unit's number, and its news.
    Report(u32, Word),
    /// A squad's number; without a formation, it breaks ranks.
    FormUp(u32, Option<Formation>),
    /// For one of the tables of that agent's crowd.
    Learn(AgentId, u32, Experience),
    /// So many `agents`, from this one, have given up at a node.
    Exceed {
        agent: AgentId,
        agents: u32,
        node: usize,
        excess: Excess,
    },
    Note(AgentId, Visit),
    /// What a script has printed, or how it or a policy has failed.
    Tell(Box<Event>),
    /// A function of a script has passed a limit.
    Stop {
        script: usize,
        function: usize,
    },
}

impl State {
    /// Adds to `events` what the host is to hear of it.
    pub(crate) fn grant(&mut self, request: Request, events: &mut Vec<Event>) {
        match request {
            Request::Send(post) => self.post(post),
            Request::Sound(sound) => self.sounds.add(sound),
            Request::Cover(id, point, agent) => self.claim_cover(id, point, agent),
            Request::Reserve(customer) => self.objects.reserve(
                &customer,
                self.navigation.as_ref().map(|navigation| navigation.map.terrain()),
            ),
            Request::Use(agent, seconds) => self.begin_use(agent, seconds),
            Request::Release { agent, leaf, has_used } => {
                let is_own =
                    self.objects.booking(agent).is_some_and(|booking| booking.leaf == leaf);
                let object = is_own.then(|| self.objects.release(agent, has_used)).flatten();
                events.extend(
                    object.filter(|_| has_used).map(|object| Event::Used { agent, object }),
                );
            }
            Request::Order(directive) => self.units.direct(&directive),
            Request::Report(unit, news) => self.units.all[unit as usize].report = Some(news),
            Request::FormUp(squad, formation) => self.form_up(squad, formation),
            Request::Learn(agent, values, experience) => {
                let brain = self
                    .slots
                    .find(agent)
                    .and_then(|at| self.crowds[at.crowd.index()].rules.brain.as_mut());
                brain.into_iter().for_each(|brain| brain.learn(values, experience));
            }
            Request::Exceed { agent, agents, node, excess } => {
                let Ok(error) = self.mind(agent).map(|(brain, _)| brain.excuse(node, excess))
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
            Request::Despawn(agent) => self.leaving.push(agent),
            Request::Note(agent, visit) => self.traces.add(agent, visit),
            Request::Tell(event) => match (events.last_mut(), *event) {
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
            Request::Stop { script, function } => {
                self.scripts.all[script].stopped.insert(function);
            }
        }
    }

    /// Removes those whose trees have asked for it.
    pub(crate) fn despawn_leavers(&mut self, events: &mut Vec<Event>) {
        for agent in std::mem::take(&mut self.leaving) {
            let Some(at) = self.slots.find(agent) else { continue };
            let place = self.crowds[at.crowd.index()].table.view().place(at.row as usize);
            events.extend(self.despawn(agent).ok().map(|()| Event::Despawned {
                agent,
                position: place.truncate().into(),
                height: place.z,
            }));
        }
    }
}
