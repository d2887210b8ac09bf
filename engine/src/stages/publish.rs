//! Acts on what the chunks noticed, in chunk order.

use throng_jobs::Scheduler;

use super::{Notice, Scratch, chunks};
use crate::state::{State, Zone};
use crate::store::goal_key;
use crate::{Event, ExitId, LinkId};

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
                let event = match notice {
                    Notice::WantsPath => {
                        if let Some(navigation) = &mut state.navigation {
                            navigation.planners.request(agent, &mut chunk.columns.routes[row]);
                        }
                        continue;
                    }
                    Notice::JoinedHeap => {
                        state.heaps.add(
                            goal_key(chunk.columns.goals[row]),
                            chunk.columns.physiques[row].radius,
                            state.tick,
                        );
                        continue;
                    }
                    Notice::In(Zone::Source(source)) => {
                        let body = (chunk.columns.view().place(row), chunk.columns.physiques[row].radius);
                        state.zones.sources[source as usize].present.push(body);
                        continue;
                    }
                    Notice::In(Zone::Gauge(gauge)) => {
                        state.zones.gauges[gauge as usize].count(chunk.columns.view().velocity(row).length());
                        continue;
                    }
                    Notice::In(Zone::Exit(exit)) => {
                        events.push(Event::Arrived { agent, position, height, left: true });
                        Event::Exited { agent, exit: ExitId(exit) }
                    }
Notice::Arrived => Event::Arrived { agent, position, height, left },
                    Notice::FellShort => Event::Partial { agent, position, height },
                    Notice::Blocked => Event::Blocked { agent },
                    Notice::Displaced => Event::Displaced { agent },
                    Notice::Trapped => Event::Trapped { agent },
                    Notice::EnteredLink(link) => Event::LinkEntered { agent, link: LinkId(link) },
                    Notice::LeftLink(link) => Event::LinkLeft { agent, link: LinkId(link) },
                };
events.push(event);
            }
        }
        state.heaps.forget_old(state.tick, state.avoidance.dt);
        state.zones.gauges.iter_mut().for_each(|gauge| gauge.end_step(state.tick));
        if !state.zones.exits.is_empty() {
            events.retain(|event| !matches!(*event, Event::Unreachable { agent } if state.seek_other_exit(agent)));
        }
        state.run_sources(events);
        // Last, because it moves rows.
        for event in events.iter_mut() {
            if let Event::Arrived { agent, left: left @ true, .. } = event {
                *left = state.see_off(*agent).is_ok();
            }
        }
    });
}
