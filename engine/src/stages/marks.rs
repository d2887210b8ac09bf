//! Looks up the agents that others steer by, since steering sees only its own rows.

use throng_jobs::Scheduler;
use throng_systems::math::{Vec2, Vec3};

use super::{CHUNK_ROWS, Scratch, views};
use crate::state::State;

/// Another agent, as it is now.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub(super) place: Vec3,
    pub(super) velocity: Vec3,
    pub(super) facing: Vec2,
}

pub(crate) fn marks(scheduler: &mut Scheduler, state: &State, scratch: &mut Scratch) {
    let watching = state.crowds.iter().filter(|crowd| crowd.rules.conduct.has_marks);
    let count: usize = watching.map(|crowd| crowd.table.len()).sum();
    if count == 0 {
        return;
    }
    let views = views(&state.crowds, &scratch.arena);
    let chunks = state.crowds.iter().zip(views).flat_map(|(crowd, view)| {
        (0..view.ids.len())
            .step_by(CHUNK_ROWS)
            .map(move |first| (crowd.rules.conduct.has_marks, view, first))
    });
    let work = chunks.zip(&mut scratch.chunks).filter(|((has_marks, ..), _)| *has_marks);
    let slots = &state.slots;
    let mut phase = scheduler.phase("marks");
    phase.job("steer", 20 * count, work, move |((_, view, first), notes), _| {
        let mark_of = |row: usize| {
            let seen = || slots.find(view.percepts.get(row)?.seen?.0);
            let at = view.helms[row].target.and_then(|target| slots.find(target)).or_else(seen)?;
            let (view, row) = (&views[at.crowd.index()], at.row as usize);
            Some(Mark {
                place: view.place(row),
                velocity: view.velocity(row),
                facing: view.facing(row),
            })
        };
        notes.marks.clear();
        notes.marks.extend((first..view.ids.len().min(first + CHUNK_ROWS)).map(mark_of));
    });
    phase.run();
}
