//! Acts on what the chunks noticed, in chunk order.

use throng_jobs::Scheduler;

use super::{Notice, Scratch, chunks};
use crate::Event;
use crate::state::State;

pub(crate) fn publish(
    scheduler: &mut Scheduler,
    state: &mut State,
    scratch: &mut Scratch,
    events: &mut Vec<Event>,
) {
    scheduler.serial("publish", || {
        for (chunk, notes) in chunks(&mut state.crowds).zip(&mut scratch.chunks) {
            for (row, notice) in notes.notices.drain(..) {
                let (row, left) = (usize::from(row), chunk.rules.leave_on_arrival);
                let (agent, position) =
                    (chunk.columns.ids[row], chunk.columns.positions[row].into());
                match (notice, &mut state.navigation) {
                    (Notice::WantsPath, Some(navigation)) => {
                        navigation.request(agent, &mut chunk.columns.routes[row])
                    }
                    (Notice::WantsPath, None) => {}
                    (Notice::Blocked, _) => events.push(Event::Blocked { agent }),
                    (Notice::Arrived, _) => events.push(Event::Arrived { agent, position, left }),
                }
            }
        }
        // Last, because it moves rows.
        for event in events.iter_mut() {
            if let Event::Arrived { agent, left: left @ true, .. } = event {
                *left = state.despawn(*agent).is_ok();
            }
        }
    });
}
