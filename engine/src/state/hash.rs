//! One number that stands for all that changes as a simulation runs.

use std::hash::{Hash, Hasher};

use throng_systems::math::Vec2;
use xxhash_rust::xxh3::Xxh3;

use super::{Navigation, State};
use crate::behaviour::Brain;
use crate::store::{Helm, Order, Struggle};

/// Hashes lengths as 64 bits, so that 32-bit and 64-bit machines agree.
struct StateHasher(Xxh3);

impl Hasher for StateHasher {
    fn finish(&self) -> u64 {
        self.0.digest()
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }
}

impl StateHasher {
    fn floats(&mut self, values: &[f32]) {
        self.write(bytemuck::cast_slice(values));
    }

    fn points(&mut self, points: &[Vec2]) {
        self.write(bytemuck::cast_slice(points));
    }
}

impl State {
    pub(crate) fn hash(&self) -> u64 {
        let hasher = &mut StateHasher(Xxh3::new());
        (self.seed, self.tick, self.scatters, &self.slots, &self.heaps).hash(hasher);
        (&self.zones, &self.groups, &self.departures, &self.potentials).hash(hasher);
        (&self.sounds, &self.bus, &self.shelter, &self.objects, &self.units, &self.leaving)
            .hash(hasher);
        self.components.hash(hasher);
        self.scripts.hash(hasher);
        self.detail.iter().for_each(|detail| detail.hash(hasher));
        self.carriages.iter().for_each(|carriage| carriage.hash(hasher));
        for crowd in &self.crowds {
            let view = crowd.table.view();
            view.ids.hash(hasher);
            hasher.points(view.positions);
            hasher.points(view.velocities);
            hasher.points(view.residues);
            for footing in view.footings {
                // The bits of a NaN differ between CPUs.
                let heights =
                    [footing.goal_height, footing.aim_height].map(|height| height.min(f32::MAX));
                hasher.floats(&[footing.height, footing.climb, heights[0], heights[1]]);
                footing
                    .crossing
                    .map(|on| (on.link, on.to.extend(on.waited).to_array().map(f32::to_bits)))
                    .hash(hasher);
            }
            hasher.points(view.goals);
            for ((physique, order), struggle) in
                view.physiques.iter().zip(view.orders).zip(view.struggles)
            {
                let Order { aim, pace, progress, is_asleep, is_hindered, is_steered, kind } =
                    *order;
                let Struggle { errand, claim, nudge, detour, trouble } = *struggle;
                hasher.floats(&[
                    physique.radius,
                    physique.max_speed,
                    aim.x,
                    aim.y,
                    pace,
                    progress,
                    trouble,
                ]);
                (errand, claim, nudge, detour, [is_asleep, is_hindered, is_steered], kind as u8)
                    .hash(hasher);
            }
            for helm in view.helms {
                let Helm {
                    facing,
                    is_aligned,
                    flock,
                    gait,
                    glide,
                    descends,
                    follows,
                    memory,
                    gear,
                    target,
                    driven_to,
                } = *helm;
                hasher.floats(&[facing.x, facing.y, flock.x, flock.y, flock.z, glide.x, glide.y]);
                (
                    bytemuck::bytes_of(&memory),
                    bytemuck::bytes_of(&gear),
                    [is_aligned, descends, follows],
                    target,
                )
                    .hash(hasher);
                gait.map(|gait| [gait.pace, gait.leftward].map(f32::to_bits)).hash(hasher);
                driven_to.map(|place| place.to_array().map(f32::to_bits)).hash(hasher);
            }
            hasher.floats(&[crowd.rules.conduct.haste()]);
            for (percept, room) in
                view.percepts.iter().zip(crowd.recollections.chunks(crowd.rules.memory().max(1)))
            {
                // Whom it sees is the first of its recollections.
                (&room[..percept.remembered.into()], percept.unheard_from).hash(hasher);
                hasher.points(&[percept.facing]);
            }
            if let Some(navigation) = &self.navigation {
                view.routes.iter().for_each(|route| route.hash(&navigation.waypoints, hasher));
            }
            crowd.minds.hash(hasher);
            crowd.rules.brain.iter().flat_map(Brain::learnt).for_each(|values| values.hash(hasher));
        }
        if let Some(Navigation {
            planners, fields, obstacles, edits, profiles, replacements, ..
        }) = &self.navigation
        {
            (planners, fields, obstacles, edits, replacements).hash(hasher);
            profiles.iter().for_each(|profile| format!("{:?}", profile.routing).hash(hasher));
        }
        for (value, stamps) in self.layers.maps.iter().flat_map(|layer| layer.cells()) {
            hasher.write_u64(u64::from(value.to_bits()) << 32 | u64::from(stamps));
        }
        hasher.finish()
    }
}
