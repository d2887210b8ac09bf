//! Keeps the potential fields up with the crowd, a share of the work in each tick.

use throng_jobs::Scheduler;

use super::{Scratch, views};
use crate::state::State;

/// Seconds from one count of the crowd to the next, at least.
const RENEWAL: f32 = 0.3;
/// Cells that each field settles in a tick, and further ones for each agent.
const LEAST_CELLS: usize = 20_000;
const AGENTS_PER_CELL: usize = 4;

pub(crate) fn potentials(scheduler: &mut Scheduler, state: &mut State, scratch: &Scratch) {
    let (next, tick) = (state.tick_after(RENEWAL), state.tick);
    let State { potentials, crowds, zones, navigation: Some(navigation), slots, .. } = state else {
        return;
    };
    if potentials.is_empty() {
        return;
    }
    let (crowds, zones, terrain) = (&*crowds, &*zones, navigation.map.terrain());
    let due = potentials.iter_mut().filter_map(|(crowd, potentials)| {
        let is_due = potentials.due <= tick && potentials.growing().next().is_none();
        is_due.then(|| (&crowds[*crowd].rules, crowds[*crowd].table.view(), potentials))
    });
    let views = views(crowds, &scratch.arena);
    let mut phase = scheduler.phase("count");
    phase.job("potentials", 1_000_000, due, move |(rules, view, potentials), _| {
        potentials.renew(rules, view, zones, terrain);
        if potentials.growing().next().is_some() {
            let bodies = views.iter().flat_map(|view| view.positions.iter().zip(view.physiques));
            potentials.concourse.count(bodies.map(|(&position, body)| (position, body.radius)));
        }
        potentials.due = next;
    });
    phase.run();

    let cells = LEAST_CELLS + slots.living() / AGENTS_PER_CELL;
    let mut phase = scheduler.phase("march");
    let growing = potentials.iter_mut().flat_map(|(_, potentials)| potentials.growing());
    phase.job("potentials", 100 * cells, growing, move |(concourse, field), _| {
        field.march(concourse, cells)
    });
    phase.run();
}
