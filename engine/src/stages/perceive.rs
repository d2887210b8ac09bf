//! Runs sight, influence and path searches side by side, then makes their results current.

use bumpalo::collections::Vec as ArenaVec;
use throng_jobs::Scheduler;
use throng_systems::math::InstructionSet;
use throng_systems::sense::InfluenceMap;

use super::Scratch;
use super::paths::{self, Requests};
use super::sight::Scenery;
use crate::Event;
use crate::state::{CrowdState, Navigation, State};

pub(crate) fn perceive(
    scheduler: &mut Scheduler,
    set: InstructionSet,
    state: &mut State,
    scratch: &mut Scratch,
    events: &mut Vec<Event>,
) {
    let State { crowds, slots, navigation, layers, seed, tick, .. } = state;
    scratch.arena.reset();
    let (mut views, mut percepts) =
        (ArenaVec::new_in(&scratch.arena), ArenaVec::new_in(&scratch.arena));
    for CrowdState { rules, table, .. } in crowds.iter_mut() {
        let (view, own_percepts) = table.columns().split_percepts();
        views.push((&*rules, view));
        percepts.push(own_percepts);
    }
    let crowd_views = views.into_bump_slice();
    let searching = navigation.as_ref().is_some_and(|navigation| navigation.pending() > 0);

    let mut phase = scheduler.phase("perceive");
    let mut walls = None;
    if let Some(navigation) = navigation {
        let budget = navigation.budget(slots.living());
        let Navigation { ground, planners, .. } = navigation;
        walls = Some(ground.map.walls());
        // First, because these chunks are the least even in length.
        Requests { ground, slots, crowds: crowd_views, seed: *seed }
            .add_job(&mut phase, planners, budget);
    }
    Scenery { set, grid: &scratch.grid, walls, slots, tick: *tick }.add_job(
        &mut phase,
        crowd_views,
        percepts,
    );
    let cells = layers.iter().map(|layer| layer.cells().len()).sum();
    phase.job(
        "influence",
        cells,
        layers.iter_mut().flat_map(InfluenceMap::update),
        move |rows, _| rows.run(set),
    );
    phase.run();

    layers.iter_mut().for_each(InfluenceMap::finish_update);
    if searching {
        scheduler.serial("paths", || paths::deliver(state, &scratch.arena, events));
    }
}
