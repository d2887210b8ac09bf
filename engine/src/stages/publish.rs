//! Acts on what the chunks noticed, in chunk order.

use throng_jobs::Scheduler;

use super::{Notice, Scratch};
use crate::Event;
use crate::state::State;

pub(crate) fn publish(
    scheduler: &mut Scheduler,
    state: &mut State,
    scratch: &mut Scratch,
    events: &mut Vec<Event>,
) {
    scheduler.serial("publish", || {
        for (agent, notice) in scratch.chunks.iter_mut().flat_map(|chunk| chunk.notices.drain(..)) {
            let Some(location) = state.slots.find(agent) else { continue };
            let crowd = &mut state.crowds[location.crowd.index()];
            match (notice, &mut state.navigation) {
                (Notice::WantsPath, Some(navigation)) => {
                    navigation
                        .request(agent, &mut crowd.table.columns().routes[location.row as usize]);
                }
                (Notice::WantsPath, None) => {}
                (Notice::Blocked, _) => events.push(Event::Blocked { agent }),
                (Notice::Arrived(position), _) => {
                    let left = crowd.rules.leave_on_arrival && state.despawn(agent).is_ok();
                    events.push(Event::Arrived { agent, position: position.into(), left });
                }
            }
        }
    });
}
