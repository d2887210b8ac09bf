//! Delivering messages: to trees, to scripts and to the host's handlers.

use super::State;
use crate::behaviour::GridInStep;
use crate::core::pack_text;
use crate::messages::PackedMessage;
use crate::{Error, Message, Result};

impl State {
    pub(crate) fn publish(&mut self, message: &Message) -> Result<()> {
        self.bus.publish(message, &self.world, &self.texts)
    }

    /// Delivers all messages that are due, type after type, and the oldest of each type first.
    pub(crate) fn deliver_due(&mut self, index: GridInStep<'_>) {
        for message_type in 0..self.bus.queues.len() {
            let queue = &mut self.bus.queues[message_type];
            queue.release_due(self.world.time.tick);
            if !queue.ready.is_empty() {
                let mut ready = std::mem::take(&mut queue.ready);
                self.deliver(message_type, ready.make_contiguous(), index);
                ready.clear();
                self.bus.queues[message_type].ready = ready;
            }
        }
    }

    pub(crate) fn publish_now(&mut self, message: &Message) -> Result<()> {
        let outgoing = self.bus.check_from_host(message, &self.world.slots, &self.texts)?;
        if outgoing.delay > 0.0 {
            return Err(Error::invalid(
                "a message with a delay cannot be delivered now; use publish",
            ));
        }
        self.deliver(outgoing.message_type, &[outgoing.message], None);
        Ok(())
    }

    /// Hands messages of one type to trees, scripts and the host's handlers.
    fn deliver(&mut self, message_type: usize, batch: &[PackedMessage], index: GridInStep<'_>) {
        let Self { world, bus, trees, scripts, texts, navigation, .. } = self;
        let terrain = navigation.as_ref().map(|own| own.terrain());
        let has_subscribers = bus.has_subscribers(message_type);
        let queue = &mut bus.queues[message_type];
        queue.undelivered += trees.receive((world, terrain), message_type, batch, index);
        if scripts.subscribe_to(&queue.name) {
            scripts.mail.extend(batch.iter().map(|packed| (message_type, packed.clone())));
        }
        if has_subscribers {
            queue.call_handlers(batch, (world, terrain), texts);
        }
    }

    /// Forgets the texts that no message, unit, tree or blackboard holds.
    pub(crate) fn sweep_texts(&mut self) {
        let swept = self.texts.swept(self.world.slots.living(), || {
            let batch = self.bus.pending().chain(self.scripts.mail.iter().map(|mail| &mail.1));
            let packed = (batch.flat_map(|packed| packed.arguments.iter().copied()))
                .chain(self.units.dispatches().map(|dispatch| dispatch.text))
                .chain(
                    self.trees.iter().flat_map(|(_, bound_tree)| bound_tree.texts().map(pack_text)),
                )
                .chain(self.animations.animators().flat_map(|(_, own)| own.texts().map(pack_text)));
            let tree_states = self.world.crowds.iter().flat_map(|crowd| {
                crowd
                    .tree_states
                    .iter()
                    .chain(crowd.animator_states.iter().map(|own| &own.machines))
            });
            packed
                .map(|raw| raw[0].to_bits())
                .chain(tree_states.flat_map(|tree_states| tree_states.bits()))
        });
        swept.into_iter().for_each(|swept| self.texts = swept);
    }
}
