//! Handing a batch of messages to the inboxes of trees and to the host's handlers.

use std::collections::btree_map::Entry;
use std::sync::{PoisonError, Weak};

use throng_systems::decide::{BLOCK, Minds};
use throng_systems::math::{InstructionSet, Vec2};
use throng_systems::spatial::NeighbourGrid;

use super::{CrowdState, Letter, State};
use crate::behaviour::Inbox;
use crate::message::{Audience, Handler};
use crate::store::{Slots, View};
use crate::{AgentId, CrowdId, Error, Message, Result};

/// The neighbour grid, which is current only within a step.
pub(crate) type Index<'a> = Option<(InstructionSet, &'a NeighbourGrid)>;

impl Letter {
    fn reaches(&self, agent: AgentId, position: Vec2, team_bit: u32) -> bool {
        self.teams & team_bit != 0
            && match self.audience {
                Audience::One(recipient) => recipient == agent,
                _ if self.sender == Some(agent) => false,
                Audience::All => true,
                Audience::Near(centre, within) => position.distance(centre.into()) <= within,
            }
    }
}

impl State {
    /// Delivers all that is due: type after type, and of each the oldest first.
    pub(crate) fn deliver_due(&mut self, index: Index<'_>) {
        for message_type in 0..self.bus.channels.len() {
            let channel = &mut self.bus.channels[message_type];
            channel.ripen(self.tick);
            if !channel.ring.is_empty() {
                let mut ring = std::mem::take(&mut channel.ring);
                self.deliver(message_type, ring.make_contiguous(), index);
                ring.clear();
                self.bus.channels[message_type].ring = ring;
            }
        }
    }

    pub(crate) fn publish_now(&mut self, message: &Message) -> Result<()> {
        let post = self.check_message(message)?;
        if post.delay > 0.0 {
            return Err(Error::invalid(
                "a message with a delay cannot be delivered now; use publish",
            ));
        }
        self.deliver(post.message_type, &[post.letter], None);
        Ok(())
    }

    fn deliver(&mut self, message_type: usize, letters: &[Letter], index: Index<'_>) {
        for (CrowdState { rules, table, minds, .. }, number) in self.crowds.iter_mut().zip(0..) {
            if let Some((inbox, minds)) =
                rules.brain.as_ref().and_then(|brain| brain.inbox(message_type)).zip(minds.as_mut())
            {
                let round = Round {
                    crowd: CrowdId(number),
                    team_bit: rules.team_bit,
                    view: table.view(),
                    slots: &self.slots,
                    index,
                };
                self.bus.channels[message_type].undelivered += round.fill(inbox, minds, letters);
            }
        }
        if self.scripts.subscribe_to(&self.bus.channels[message_type].name) {
            self.scripts.mail.extend(letters.iter().map(|letter| (message_type, letter.clone())));
        }
        if self.bus.has_subscribers(message_type) {
            self.call_handlers(message_type, letters);
        }
    }

    fn call_handlers(&mut self, message_type: usize, letters: &[Letter]) {
        let channel = &mut self.bus.channels[message_type];
        let messages: Vec<Message> =
            letters.iter().map(|letter| channel.message(letter, &self.texts)).collect();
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
            Some(_) => channel.subscribers.keys().copied().collect(),
            None => [None].into_iter().chain(by_recipient.iter().map(|entry| entry.0)).collect(),
        };
        concerned.dedup();
        for agent in concerned {
            let Entry::Occupied(mut entry) = channel.subscribers.entry(agent) else { continue };
            entry.get_mut().retain(|handler| handler.strong_count() > 0);
            if entry.get().is_empty() {
                entry.remove();
                continue;
            }
            let handlers = entry.get();
            let Some((agent, at)) = agent.and_then(|agent| Some((agent, self.slots.find(agent)?)))
            else {
                call(handlers, &messages);
                continue;
            };
            let crowd = &self.crowds[at.crowd.index()];
            let position = crowd.table.view().positions[at.row as usize];
            let mut own: Vec<usize> = sent_to(None).chain(sent_to(Some(agent))).collect();
            own.retain(|&index| letters[index].reaches(agent, position, crowd.rules.team_bit));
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

/// A crowd whose tree listens.
struct Round<'a> {
    crowd: CrowdId,
    team_bit: u32,
    view: View<'a>,
    slots: &'a Slots,
    index: Index<'a>,
}

impl Round<'_> {
    fn row_of(&self, agent: AgentId) -> Option<usize> {
        self.slots.find(agent).filter(|at| at.crowd == self.crowd).map(|at| at.row as usize)
    }

    /// Returns the number of deliveries that found an inbox full.
    fn fill(&self, inbox: Inbox, minds: &mut Minds, letters: &[Letter]) -> u64 {
        let (rows, mut lost) = (self.view.ids.len(), 0);
        // Those that may still have room, so that a flood of messages for all costs only what it delivers.
        let mut open: Option<Vec<usize>> = None;
        for letter in letters.iter().filter(|letter| letter.teams & self.team_bit != 0) {
            let (mut meant, mut delivered) = (0, 0);
            // False if it was for that row, which had no room.
            let mut offer = |row: usize| {
                if !letter.reaches(self.view.ids[row], self.view.positions[row], self.team_bit) {
                    return true;
                }
                let has_room = inbox.put(minds.block(row).columns, row % BLOCK, letter);
                minds.wake(row);
                (meant, delivered) = (meant + 1, delivered + usize::from(has_room));
                has_room
            };
            match (letter.audience, self.index) {
                (Audience::One(agent), _) => _ = self.row_of(agent).map(offer),
                (Audience::Near(centre, within), Some((set, grid))) => {
                    grid.visit_disc(set, (centre.into(), within), self.team_bit, |slot| {
                        _ = self.row_of(self.slots.id_at(slot)).map(&mut offer)
                    });
                }
                (Audience::Near(..), None) => (0..rows).for_each(|row| _ = offer(row)),
                (Audience::All, _) => {
                    open.get_or_insert_with(|| (0..rows).collect()).retain(|&row| offer(row));
                    meant = rows
                        - usize::from(
                            letter.sender.and_then(|sender| self.row_of(sender)).is_some(),
                        );
                }
            }
            lost += (meant - delivered) as u64;
        }
        lost
    }
}
