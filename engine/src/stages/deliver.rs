//! Hands out what senses have to tell, and the messages that are due.

use throng_jobs::Scheduler;
use throng_systems::math::InstructionSet;

use super::Scratch;
use crate::state::State;

pub(crate) fn deliver(
    scheduler: &mut Scheduler,
    set: InstructionSet,
    state: &mut State,
    scratch: &mut Scratch,
) {
    let has_changes = scratch.chunks.iter().any(|notes| !notes.changes.is_empty());
    if has_changes || state.bus.channels.iter().any(|channel| channel.is_due(state.tick)) {
        scheduler.serial("messages", || {
            for (observer, change, known) in
                scratch.chunks.iter_mut().flat_map(|notes| notes.changes.drain(..))
            {
                state.bus.sense(observer, change, &known);
            }
            state.deliver_due(Some((set, &scratch.grid)));
        });
    }
}
