//! Delivering messages: to trees, to scripts and to the host's handlers.

use super::State;
use crate::behaviour::GridInStep;
use crate::core::pack_text;
use crate::messages::Letter;
use crate::{Error, Message, Result};

impl State {
    pub(crate) fn publish(&mut self, message: &Message) -> Result<()> {
        self.bus.publish(message, &self.world, &self.texts)
    }

    /// Delivers all messages that are due, type after type, and the oldest of each type first.
    pub(crate) fn deliver_due(&mut self, index: GridInStep<'_>) {
        for message_type in 0..self.bus.channels.len() {
            let channel = &mut self.bus.channels[message_type];
            channel.ripen(self.world.time.tick);
            if !channel.ring.is_empty() {
                let mut ring = std::mem::take(&mut channel.ring);
                self.deliver(message_type, ring.make_contiguous(), index);
                ring.clear();
                self.bus.channels[message_type].ring = ring;
            }
        }
    }

    pub(crate) fn publish_now(&mut self, message: &Message) -> Result<()> {
        let post = self.bus.check_from_host(message, &self.world.slots, &self.texts)?;
        if post.delay > 0.0 {
            return Err(Error::invalid(
                "a message with a delay cannot be delivered now; use publish",
            ));
        }
        self.deliver(post.message_type, &[post.letter], None);
        Ok(())
    }

    /// Hands messages of one type to trees, scripts and the host's handlers.
    fn deliver(&mut self, message_type: usize, letters: &[Letter], index: GridInStep<'_>) {
        let Self { world, bus, trees, scripts, texts, .. } = self;
        let has_subscribers = bus.has_subscribers(message_type);
        let channel = &mut bus.channels[message_type];
        channel.undelivered += trees.receive(world, message_type, letters, index);
        if scripts.subscribe_to(&channel.name) {
            scripts.mail.extend(letters.iter().map(|letter| (message_type, letter.clone())));
        }
        if has_subscribers {
            channel.call_handlers(letters, world, texts);
        }
    }

    /// Forgets the texts that no message, unit, tree or blackboard holds.
    pub(crate) fn sweep_texts(&mut self) {
        let swept = self.texts.swept(self.world.slots.living(), || {
            let letters = self.bus.letters().chain(self.scripts.mail.iter().map(|mail| &mail.1));
            let packed = (letters.flat_map(|letter| letter.arguments.iter().copied()))
                .chain(self.units.words().map(|word| word.text))
                .chain(
                    self.trees.iter().flat_map(|(_, bound_tree)| bound_tree.texts().map(pack_text)),
                );
            let tree_states =
                self.world.crowds.iter().filter_map(|crowd| crowd.tree_states.as_ref());
            packed
                .map(|raw| raw[0].to_bits())
                .chain(tree_states.flat_map(|tree_states| tree_states.bits()))
        });
        swept.into_iter().for_each(|swept| self.texts = swept);
    }
}
