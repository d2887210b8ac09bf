//! Acts on what the chunks noticed, in chunk order.

use throng_jobs::Scheduler;

use super::{Chunk, Notice, Scratch, chunks};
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
        take_notices(state, scratch, events);
        state.heaps.forget_old(state.tick, state.avoidance.dt);
        state.zones.gauges.iter_mut().for_each(|gauge| gauge.end_step(state.tick));
        if !state.zones.exits.is_empty() {
            events.retain(|event| match *event {
                Event::Unreachable { agent } => !state.choose_exit_again(agent),
                _ => true,
            });
        }
        state.run_sources(events);
        // Last, because they move rows.
        for event in events.iter_mut() {
            if let Event::Arrived { agent, left: left @ true, .. } = event {
                *left = state.see_off(*agent).is_ok();
            }
        }
        state.despawn_leavers(events);
        events.append(&mut state.untold);
        state.units.report_promotions(events);
        state.bus.report_losses(events);
    });
}

fn take_notices(state: &mut State, scratch: &mut Scratch, events: &mut Vec<Event>) {
    let State { crowds, navigation, heaps, zones, tick, .. } = state;
    for (chunk, notes) in chunks(crowds).zip(&mut scratch.chunks) {
        for (row, notice) in notes.notices.drain(..) {
            let (row, view) = (usize::from(row), chunk.columns.view());
            let (agent, radius) = (view.ids[row], view.physiques[row].radius);
            match (notice, &mut *navigation) {
                (Notice::WantsPath, Some(navigation)) => {
                    navigation.planners.request(agent, &mut chunk.columns.routes[row])
                }
                (Notice::JoinedHeap, _) => heaps.add(goal_key(view.goals[row]), radius, *tick),
                (Notice::In(Zone::Source(source)), _) => {
                    zones.sources[source as usize].present.push((view.place(row), radius))
                }
                (Notice::In(Zone::Gauge(gauge)), _) => {
                    zones.gauges[gauge as usize].count(view.velocity(row).length())
                }
                _ => tell(&chunk, row, notice, events),
            }
        }
    }
}

/// Adds the events that a notice stands for, if any.
fn tell(chunk: &Chunk<'_>, row: usize, notice: Notice, events: &mut Vec<Event>) {
    let (agent, place) = (chunk.columns.ids[row], chunk.columns.view().place(row));
    let (position, height) = (place.truncate().into(), place.z);
    let arrival = |left| Event::Arrived { agent, position, height, left };
    let event = match notice {
        Notice::In(Zone::Exit(exit)) => {
            events.push(arrival(true));
            Event::Exited { agent, exit: ExitId(exit) }
        }
        Notice::Arrived => arrival(chunk.rules.leave_on_arrival),
        Notice::FellShort => Event::Partial { agent, position, height },
        Notice::Blocked => Event::Blocked { agent },
        Notice::Displaced => Event::Displaced { agent },
        Notice::Trapped => Event::Trapped { agent },
        Notice::EnteredLink(link) => Event::LinkEntered { agent, link: LinkId(link) },
        Notice::LeftLink(link) => Event::LinkLeft { agent, link: LinkId(link) },
        Notice::WantsPath | Notice::JoinedHeap | Notice::In(_) | Notice::Withdrawn => return,
    };
    events.push(event);
}
