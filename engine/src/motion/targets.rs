//! Looks up the agents that others steer by, since steering sees only its own rows.

use throng_systems::crowd::{CHUNK_ROWS, TargetAgent};

use super::state::MotionScratch;
use crate::core::Workers;
use crate::world::{World, views};

/// The stage that copies each target's position, velocity and facing into the scratch of the agent
/// that steers by it.
pub(crate) fn find_targets(
    Workers { scheduler, arena, .. }: &mut Workers,
    world: &World,
    scratch: &mut MotionScratch,
) {
    let watching = world.crowds.iter().filter(|crowd| crowd.config.motion.has_targets);
    let count: usize = watching.map(|crowd| crowd.table.len()).sum();
    if count == 0 {
        return;
    }
    let views = views(&world.crowds, arena);
    let chunks = world.crowds.iter().zip(views).flat_map(|(crowd, view)| {
        (0..view.ids.len())
            .step_by(CHUNK_ROWS)
            .map(move |first| (crowd.config.motion.has_targets, view, first))
    });
    let work = chunks.zip(&mut scratch.targets).filter(|((has_targets, ..), _)| *has_targets);
    let slots = &world.slots;
    let mut phase = scheduler.phase("targets");
    phase.job("steer", 20 * count, work, move |((_, view, first), targets), _| {
        let target_of = |row: usize| {
            let seen = || slots.find(view.percepts.get(row)?.seen?.0);
            let at =
                view.steering[row].target.and_then(|target| slots.find(target)).or_else(seen)?;
            let (crowd, row) = at.indices();
            let view = &views[crowd];
            Some(TargetAgent {
                place: view.place(row),
                velocity: view.velocity(row),
                facing: view.facings[row],
            })
        };
        targets.clear();
        targets.extend((first..view.ids.len().min(first + CHUNK_ROWS)).map(target_of));
    });
    phase.run();
}
