//! The messages that an agent has been sent and its tree has yet to take, kept in columns of its blackboard.

use throng_systems::decide::{BLOCK, Column};

use super::blackboard::BlackboardLayout;
use crate::ValueKind;
use crate::core::{PackedValue, pack_agent};
use crate::messages::{MessageQueue, PackedMessage};

/// The columns that queue one type of message for each agent: a count, followed by the messages,
/// oldest first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Inbox {
    pub(crate) message_type: usize,
    /// The column that holds the number of messages.
    pub(crate) count: usize,
    pub(crate) capacity: usize,
    /// Columns per message: as many for the sender as for each argument.
    width: usize,
    /// That number, which is what the widest of them needs.
    pub(crate) part_width: usize,
}

impl Inbox {
    /// The index in `inboxes` of the inbox for `message_type`. If there is none, one is added.
    pub(super) fn index_in(
        inboxes: &mut Vec<Self>,
        message_type: usize,
        capacity: usize,
        queue: &MessageQueue,
        layout: &mut BlackboardLayout,
    ) -> usize {
        inboxes.iter().position(|inbox| inbox.message_type == message_type).unwrap_or_else(|| {
            let part_width = queue
                .arguments
                .iter()
                .map(|(_, kind)| kind.width())
                .fold(ValueKind::Agent.width(), usize::max);
            let inbox = Self {
                message_type,
                count: layout.add_columns(ValueKind::Number),
                capacity,
                width: part_width * (1 + queue.arguments.len()),
                part_width,
            };
            layout.initial.resize(inbox.count + inbox.columns(), 0.0);
            inboxes.push(inbox);
            inboxes.len() - 1
        })
    }

    /// The first of the columns for a `part` of the `nth` oldest message. Part 0 is its sender, and its arguments follow.
    pub(crate) fn column(&self, nth: usize, part: usize) -> usize {
        self.count + 1 + nth * self.width + self.part_width * part
    }

    pub(super) fn columns(&self) -> usize {
        1 + self.capacity * self.width
    }

    /// The mask of the agents that hold at least one message.
    #[inline]
    pub(super) fn filled(&self, blackboard: &[Column]) -> u64 {
        let counts = &blackboard[self.count];
        if counts.iter().fold(0, |any, count| any | count.to_bits()) == 0 {
            return 0;
        }
        (0..BLOCK).fold(0, |mask, lane| mask | u64::from(counts[lane] != 0.0) << lane)
    }

    /// Appends a message. Returns false if the inbox is full.
    pub(crate) fn put(
        &self,
        blackboard: &mut [Column],
        lane: usize,
        packed: &PackedMessage,
    ) -> bool {
        let held = blackboard[self.count][lane] as usize;
        if held < self.capacity {
            let numbers = [pack_agent(packed.sender)]
                .into_iter()
                .chain(packed.arguments.iter().copied())
                .flat_map(|raw| raw.into_iter().take(self.part_width));
            let columns = &mut blackboard[self.column(held, 0)..];
            columns.iter_mut().zip(numbers).for_each(|(column, number)| column[lane] = number);
            blackboard[self.count][lane] += 1.0;
        }
        held < self.capacity
    }

    /// One `part` of the oldest message: 0 is the sender, and the arguments follow.
    pub(super) fn peek(&self, blackboard: &[Column], lane: usize, part: usize) -> PackedValue {
        [0, 1, 2].map(|at| {
            if at < self.part_width { blackboard[self.column(0, part) + at][lane] } else { 0.0 }
        })
    }

    /// Removes the oldest message.
    pub(super) fn pop(&self, blackboard: &mut [Column], lane: usize) {
        blackboard[self.count][lane] -= 1.0;
        let first = self.count + 1;
        for column in first..first + blackboard[self.count][lane] as usize * self.width {
            blackboard[column][lane] = blackboard[column + self.width][lane];
        }
    }
}
