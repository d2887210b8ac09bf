//! Acts on what the chunks noticed, in chunk order.

use throng_jobs::Scheduler;

use super::{Notice, Scratch, chunks};
use crate::state::State;
use crate::{Event, LinkId};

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
                let height = chunk.columns.view().place(row).z;
                events.push(match notice {
                    Notice::WantsPath => {
                        if let Some(navigation) = &mut state.navigation {
                            navigation.planners.request(agent, &mut chunk.columns.routes[row]);
                        }
                        continue;
                    }
                    Notice::JoinedHeap => {
                        state.heaps.add(
                            chunk.columns.orders[row].goal_key(),
                            chunk.columns.physiques[row].radius,
                            state.tick,
                        );
                        continue;
                    }
                    Notice::Arrived => Event::Arrived { agent, position, height, left },
                    Notice::FellShort => Event::Partial { agent, position, height },
                    Notice::Blocked => Event::Blocked { agent },
                    Notice::Displaced => Event::Displaced { agent },
                    Notice::Trapped => Event::Trapped { agent },
                    Notice::EnteredLink(link) => Event::LinkEntered { agent, link: LinkId(link) },
                    Notice::LeftLink(link) => Event::LinkLeft { agent, link: LinkId(link) },
                });
            }
        }
        state.heaps.forget_old(state.tick, state.avoidance.dt);
        // Last, because it moves rows.
        for event in events.iter_mut() {
            if let Event::Arrived { agent, left: left @ true, .. } = event {
                *left = state.despawn(*agent).is_ok();
            }
        }
    });
}
