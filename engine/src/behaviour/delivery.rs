//! Puts a batch of messages into agents' inboxes.

use std::cell::LazyCell;

use throng_systems::crowd::{CrowdConfig, View};
use throng_systems::decide::{BLOCK, TreeStates};
use throng_systems::math::{InstructionSet, set_bits};

use throng_systems::nav::Terrain;

use super::inbox::Inbox;
use super::trees::Trees;
use crate::core::limits::TEAMS;
use crate::messages::Audience;
use crate::messages::PackedMessage;
use crate::world::{CrowdState, Slots, SpatialIndex, World};
use crate::{AgentId, CrowdId};

/// The neighbour grid, which is current only within a step.
pub(crate) type GridInStep<'a> = Option<(InstructionSet, &'a SpatialIndex)>;

impl Trees {
    /// Returns the number of deliveries that found an inbox full.
    pub(crate) fn receive(
        &self,
        (world, terrain): (&mut World, Option<&Terrain>),
        message_type: usize,
        batch: &[PackedMessage],
        index: GridInStep<'_>,
    ) -> u64 {
        let mut lost = 0;
        for (CrowdState { config, table, tree_states, .. }, crowd) in
            world.crowds.iter_mut().zip((0..).map(CrowdId))
        {
            let inbox = self.get(crowd).and_then(|bound_tree| bound_tree.inbox(message_type));
            if let Some((inbox, tree_states)) = inbox.zip(tree_states.as_mut()) {
                let recipients = Recipients {
                    crowd,
                    config,
                    view: table.view(),
                    slots: &world.slots,
                    index,
                    terrain,
                };
                lost += recipients.fill(inbox, tree_states, batch);
            }
        }
        lost
    }
}

/// One crowd whose tree receives the type of message that is being delivered.
struct Recipients<'a> {
    crowd: CrowdId,
    config: &'a CrowdConfig,
    view: View<'a>,
    slots: &'a Slots,
    terrain: Option<&'a Terrain>,
    index: GridInStep<'a>,
}

impl Recipients<'_> {
    fn row_of(&self, agent: AgentId) -> Option<usize> {
        self.slots.find(agent).filter(|at| at.crowd == self.crowd).map(|at| at.row as usize)
    }

    /// Returns the number of deliveries that found an inbox full.
    fn fill(&self, inbox: Inbox, tree_states: &mut TreeStates, batch: &[PackedMessage]) -> u64 {
        let (rows, mut lost) = (self.view.ids.len(), 0);
        // The rows whose inboxes may still have room. Full rows drop out, so that a flood of
        // broadcasts costs only what it delivers.
        let mut rows_with_room: Option<Vec<usize>> = None;
        let members = LazyCell::new(|| {
            let mut members = [0; TEAMS as usize];
            (0..rows).for_each(|row| {
                members[usize::from(self.view.attributes_of(row, self.config).team)] += 1
            });
            members
        });
        for packed in batch.iter().filter(|packed| packed.teams & self.config.teams != 0) {
            let (mut addressed, mut delivered) = (0, 0);
            // Returns false if the message was for this row and its inbox was full.
            let mut offer = |row: usize| {
                if !packed.reaches(
                    self.view.ids[row],
                    self.view.place(row),
                    self.view.team_bit(row, self.config),
                    self.terrain,
                ) {
                    return true;
                }
                let has_room = inbox.put(tree_states.block(row).columns, row % BLOCK, packed);
                tree_states.wake(row);
                (addressed, delivered) = (addressed + 1, delivered + usize::from(has_room));
                has_room
            };
            match (packed.audience, self.index) {
                (Audience::One(agent), _) => _ = self.row_of(agent).map(offer),
                (Audience::Near(centre, within), Some((set, index))) => {
                    let reach = within + index.drift * 1.001;
                    index.anchored.visit_disc(
                        set,
                        (centre.xy().into(), reach),
                        packed.teams & self.config.teams,
                        |slot| _ = self.row_of(self.slots.id_at(slot)).map(&mut offer),
                    );
                }
                (Audience::Near(..), None) => (0..rows).for_each(|row| _ = offer(row)),
                (Audience::All, _) => {
                    rows_with_room
                        .get_or_insert_with(|| (0..rows).collect())
                        .retain(|&row| offer(row));
                    let is_addressed =
                        |row: &usize| self.view.team_bit(*row, self.config) & packed.teams != 0;
                    let sender =
                        packed.sender.and_then(|sender| self.row_of(sender)).filter(is_addressed);
                    let members = set_bits(packed.teams.into()).map(|team| members[team]);
                    addressed = members.sum::<usize>() - usize::from(sender.is_some());
                }
            }
            lost += (addressed - delivered) as u64;
        }
        lost
    }
}
