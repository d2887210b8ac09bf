//! Runs scripts' handlers. They may spawn and despawn, so they come where no stage holds on to rows.

use throng_jobs::Scheduler;

use crate::Event;
use crate::lua::Driver;
use crate::state::State;

pub(crate) fn start_scripts(scheduler: &mut Scheduler, state: &mut State, events: &mut Vec<Event>) {
    if state.scripts.all.iter().any(|running| !running.has_started) {
        scheduler.serial("scripts", || Driver::new(state, events, 0).start());
    }
}

pub(crate) fn scripts(scheduler: &mut Scheduler, state: &mut State, events: &mut Vec<Event>) {
    if !state.scripts.all.is_empty() {
        scheduler.serial("scripts", || Driver::new(state, events, 1).finish_step());
    }
}
