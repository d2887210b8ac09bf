//! Runs senses, influence and path searches side by side, then makes their results current.

use bumpalo::collections::Vec as ArenaVec;
use throng_jobs::Scheduler;
use throng_systems::math::InstructionSet;
use throng_systems::sense::InfluenceMap;

use super::Scratch;
use super::paths::{self, Requests};
use super::senses::Scenery;
use crate::state::{CrowdState, Layers, Navigation, State};
use crate::{Event, StepReport};

pub(crate) fn perceive(
    scheduler: &mut Scheduler,
    set: InstructionSet,
    state: &mut State,
    scratch: &mut Scratch,
    events: &mut Vec<Event>,
    report: &mut StepReport,
) {
    if !state.sounds.is_empty() {
        scheduler.serial("senses", || state.file_sounds());
    }
    let far_stride = state.far_stride();
    let State { crowds, slots, navigation, layers, sounds, bus, scripts, seed, tick, .. } = state;
    let Layers { maps: layers, combinations, .. } = layers;
    scratch.arena.reset();
    let (mut views, mut memories) =
        (ArenaVec::new_in(&scratch.arena), ArenaVec::new_in(&scratch.arena));
    for CrowdState { rules, table, recollections, .. } in crowds.iter_mut() {
        let (view, percepts) = table.columns().split_percepts();
        views.push((&*rules, view));
        memories.push((percepts, &mut recollections[..]));
    }
    let crowd_views = views.into_bump_slice();
    let searching = navigation.as_ref().is_some_and(|navigation| {
        navigation.pending() > 0
            || navigation.fields.builder.is_busy()
            || navigation.fields.is_stale(navigation.map.terrain())
    });
    let cells = layers.iter().map(|layer| layer.cells().len()).sum();
    let (mut samplers, mut updates) =
        (ArenaVec::new_in(&scratch.arena), ArenaVec::new_in(&scratch.arena));
    for (sampler, rows) in layers.iter_mut().map(InfluenceMap::update) {
        samplers.push(sampler);
        updates.extend(rows);
    }

    let samplers = samplers.into_bump_slice();

    let mut phase = scheduler.phase("perceive");
    let mut terrain = None;
    if let Some(navigation) = navigation {
        let budget = navigation.budget(slots.living());
        let Navigation { map, profiles, planners, fields, .. } = navigation;
        terrain = Some(map.terrain());
        let costs = paths::costs(profiles, samplers, &scratch.arena);
        let requests = Requests {
            terrain: map.terrain(),
            profiles,
            costs,
            slots,
            crowds: crowd_views,
            seed: *seed,
        };
        // First, because these chunks are the least even in length.
        requests.add_jobs(&mut phase, &mut planners.0, fields, budget);
    }
    Scenery {
        set,
        grid: &scratch.grid,
        sought: &scratch.sought,
        far_stride,
        terrain,
        slots,
        crowds: crowd_views,
        sounds,
        layers: samplers,
        tick: *tick,
    }
    .add_job(&mut phase, memories, (bus, scripts), &mut scratch.chunks);
    phase.job("influence", cells, updates, move |rows, _| rows.run(set));
    phase.run();

    layers.iter_mut().for_each(InfluenceMap::finish_update);
    for &(layer, how, parts) in &*combinations {
        let (earlier, rest) = layers.split_at_mut(layer);
        let (mut phase, cells) = (scheduler.phase("combine"), rest[0].cell_count());
        phase.job(
            "influence",
            cells / 4,
            rest[0].combine(parts.map(|part| &earlier[part])),
            move |(cells, parts), _| how.fill(cells, parts),
        );
        phase.run();
    }
    if searching {
        scheduler.serial("paths", || paths::deliver(state, &scratch.arena, events, report));
    }
}
