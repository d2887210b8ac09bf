//! Handing a batch of messages to the host's handlers.

use std::collections::btree_map::Entry;
use std::sync::{PoisonError, Weak};

use throng_systems::math::{Vec2, Vec3};
use throng_systems::nav::Terrain;

use super::bus::{MessageQueue, PackedMessage};
use super::message::{Audience, Handler};
use crate::core::Texts;
use crate::world::World;
use crate::{AgentId, Message};

impl PackedMessage {
    /// Whether the message is for this `agent`, which is at `place`.
    pub(crate) fn reaches(
        &self,
        agent: AgentId,
        place: Vec3,
        team_bit: u32,
        terrain: Option<&Terrain>,
    ) -> bool {
        self.teams & team_bit != 0
            && match self.audience {
                Audience::One(recipient) => recipient == agent,
                _ if self.sender == Some(agent) => false,
                Audience::All => true,
                Audience::Near(centre, within) => {
                    let height =
                        centre.height().filter(|_| terrain.is_some_and(Terrain::has_heights));
                    let centre = Vec2::from(centre.xy()).extend(height.unwrap_or(place.z));
                    place.distance(centre) <= within
                        && terrain.is_none_or(|terrain| !terrain.is_floor_between(place, centre))
                }
            }
    }
}

impl MessageQueue {
    /// Calls each handler once, with the messages that concern it, in their order.
    pub(crate) fn call_handlers(
        &mut self,
        batch: &[PackedMessage],
        (world, terrain): (&World, Option<&Terrain>),
        texts: &Texts,
    ) {
        let messages: Vec<Message> =
            batch.iter().map(|packed| self.unpack(packed, texts)).collect();
        let mut by_recipient: Vec<_> = messages.iter().map(Message::recipient).zip(0..).collect();
        by_recipient.sort_unstable();
        let sent_to = |recipient: Option<AgentId>| {
            let first = by_recipient.partition_point(|entry| entry.0 < recipient);
            by_recipient[first..]
                .iter()
                .take_while(move |entry| entry.0 == recipient)
                .map(|entry| entry.1)
        };
        // Messages that each name one agent concern only those agents' handlers, and the general ones.
        let mut concerned: Vec<Option<AgentId>> = match sent_to(None).next() {
            Some(_) => self.subscribers.keys().copied().collect(),
            None => [None].into_iter().chain(by_recipient.iter().map(|entry| entry.0)).collect(),
        };
        concerned.dedup();
        for agent in concerned {
            let Entry::Occupied(mut entry) = self.subscribers.entry(agent) else { continue };
            entry.get_mut().retain(|handler| handler.strong_count() > 0);
            if entry.get().is_empty() {
                entry.remove();
                continue;
            }
            let handlers = entry.get();
            let Some((agent, at)) = agent.and_then(|agent| Some((agent, world.slots.find(agent)?)))
            else {
                call(handlers, &messages);
                continue;
            };
            let (crowd, row) = at.indices();
            let crowd = &world.crowds[crowd];
            let view = crowd.table.view();
            let (position, team_bit) = (view.place(row), view.team_bit(row, &crowd.config));
            let mut own: Vec<usize> = sent_to(None).chain(sent_to(Some(agent))).collect();
            own.retain(|&index| batch[index].reaches(agent, position, team_bit, terrain));
            own.sort_unstable();
            call(
                handlers,
                &own.into_iter().map(|index| messages[index].clone()).collect::<Vec<_>>(),
            );
        }
    }
}

fn call(handlers: &[Weak<Handler>], messages: &[Message]) {
    for handler in handlers.iter().filter(|_| !messages.is_empty()).filter_map(Weak::upgrade) {
        handler.lock().unwrap_or_else(PoisonError::into_inner)(messages);
    }
}
