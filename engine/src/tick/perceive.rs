//! Runs senses, influence and path searches side by side, then makes their results current.

use bumpalo::collections::Vec as ArenaVec;
use throng_systems::sense::InfluenceMap;

use super::{Runtime, Scratch};
use crate::CrowdId;
use crate::core::Workers;
use crate::messages::SENSE_MESSAGES;
use crate::navigation::{Navigation, PathRequests, deliver_paths, repair};
use crate::perception::{Sensing, combine_layers, index_targets, reindex_sounds, update_fog};
use crate::state::State;
use crate::world::{CrowdState, update_grid};

impl Runtime {
    /// Writes percepts, memories, influence layers and routes. The three jobs share one phase, and
    /// each reads the layers as the last step left them. Fog and combinations follow.
    pub(super) fn perceive(&mut self, state: &mut State) {
        let Self {
            workers,
            scratch: Scratch { index, targets, changes, motion, fog, .. },
            events,
            report,
            ray_test,
            ..
        } = self;
        let State { world, navigation, layers, sounds, bus, scripts, trees, .. } = state;
        index_targets(workers, world, index, targets);
        let heights_matter = ray_test.is_some()
            || navigation.as_ref().is_some_and(|own| own.terrain().has_sight_heights());

        if !targets.serves_all(&world.crowds) {
            update_grid(workers, world, index, motion.sort_entries());
        }
        targets.note_heights(&world.crowds, index.grid(), heights_matter);
        if let Some(navigation) = navigation {
            repair(workers, world, navigation, &layers.maps);
        }
        let Workers { scheduler, instruction_set, arena } = workers;
        if !sounds.is_empty() {
            scheduler.serial("senses", || reindex_sounds(sounds, world));
        }
        arena.reset();
        let (instruction_set, arena, far_stride) = (*instruction_set, &*arena, world.far_stride());
        let (mut views, mut memories) = (ArenaVec::new_in(arena), ArenaVec::new_in(arena));
        for CrowdState { config, table, memory_records, .. } in &mut world.crowds {
            let (view, percepts) = table.columns().split_percepts();
            views.push((&*config, view));
            memories.push((percepts, &mut memory_records[..]));
        }
        let (crowds, slots) = (views.into_bump_slice(), &world.slots);
        let is_searching = navigation.as_ref().is_some_and(|navigation| {
            navigation.pending() > 0 || navigation.flow_fields.builder.is_busy()
        });

        let stamped = layers.maps.iter().filter(|layer| layer.takes_stamps());
        let cells = stamped.map(InfluenceMap::live_nodes).sum();
        let walls = navigation.as_ref().and_then(|own| own.terrain().walls());
        let (mut samplers, mut updates) = (ArenaVec::new_in(arena), ArenaVec::new_in(arena));
        for (sampler, chunks) in layers.maps.iter_mut().map(|layer| layer.update(walls)) {
            samplers.push(sampler);
            updates.extend(chunks);
        }
        let samplers = samplers.into_bump_slice();

        let mut phase = scheduler.phase("perceive");
        let mut terrain = None;
        if let Some(navigation) = navigation {
            let budget = navigation.budget_left(slots.living());
            let Navigation { map, profiles, path_queues, flow_fields, .. } = navigation;
            terrain = Some(map.terrain());

            let requests = PathRequests {
                terrain: map.terrain(),
                profiles,
                slots,
                crowds,
                seed: world.seed,
                set: instruction_set,
            };
            // Paths go first, because their chunks vary most in length.
            requests.add_jobs(&mut phase, &mut path_queues.queues, flow_fields, budget);
        }
        let wanted_by = |crowd: usize| {
            let bound_tree = trees.get(CrowdId(crowd as u32));
            std::array::from_fn(|message_type| {
                bus.has_subscribers(message_type)
                    || scripts.subscribe_to(SENSE_MESSAGES[message_type])
                    || bound_tree.is_some_and(|bound_tree| bound_tree.inbox(message_type).is_some())
            })
        };
        let sensing = Sensing {
            instruction_set,
            index,
            targets,
            far_stride,
            terrain,
            ray_test: ray_test.as_deref(),
            slots,
            crowds,
            sounds,
            layers: samplers,
            tick: world.time.tick,
        };
        sensing.add_job(&mut phase, memories, wanted_by, changes);
        phase.job("influence", cells, updates, move |chunk, _| chunk.run(instruction_set));
        phase.run();

        layers.maps.iter_mut().for_each(InfluenceMap::finish_update);
        let blockers = (navigation.as_ref().map(Navigation::terrain), ray_test.as_deref());
        update_fog(workers, world, blockers, layers, fog);
        combine_layers(workers, layers);
        if let Some(navigation) = navigation.as_mut().filter(|_| is_searching) {
            workers.scheduler.serial("paths", || {
                deliver_paths(world, navigation, &workers.arena, events, report)
            });
        }
        report.path_work += navigation
            .as_mut()
            .map_or(0, |navigation| std::mem::take(&mut navigation.spent) as u64);
    }
}
