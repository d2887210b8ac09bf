//! What trees ask for while they run side by side, and only the ordered merge may do.

use throng_systems::math::Vec2;
use throng_systems::sense::{Sound, Threatened};

use super::{Customer, Post, State};
use crate::{AgentId, Event, Visit};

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
    Note(AgentId, Visit),
}

impl State {
    /// Returns what the host is to hear of it, which for the request of a halt is nothing.
    pub(crate) fn grant(&mut self, request: Request) -> Option<Event> {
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
                self.objects.booking(agent).filter(|booking| booking.leaf == leaf)?;
                let object = self.objects.release(agent, has_used)?;
                return has_used.then_some(Event::Used { agent, object });
            }
            Request::Despawn(agent) => self.leaving.push(agent),
            Request::Note(agent, visit) => self.traces.add(agent, visit),
        }
        None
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
