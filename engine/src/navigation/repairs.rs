//! Making the index's tables anew after a large edit, or when influence has changed, under the work budget.
//!
//! A search makes any table that it lacks, and is not charged for that, since which tables exist depends on the
//! threads. After a small edit that is little. After a large one, a *round* of repairs comes before the searches.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use throng_systems::math::{Vec2, Vec3};
use throng_systems::nav::{PathQuery, PostProcess};
use throng_systems::sense::InfluenceMap;

use super::state::Navigation;
use crate::core::Workers;
use crate::world::World;

/// So many tiles are left to the searches that need them.
const FEW_TILES: usize = 16;
/// So are more, unless a request waits for each so many.
const TILES_PER_REQUEST: usize = 256;
/// Repairs serve at most so many kinds of agent. Radii within this ratio count as one.
const MAX_KINDS: usize = 8;
const SIMILAR_RADII: f32 = 1.25;
/// While requests keep coming, the seconds between two looks at the influence layers.
const INFLUENCE_SECONDS: f32 = 0.4;
/// Metres from an edit within which it may change a tile.
const EDIT_REACH: f32 = 10.0;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Repairs {
    /// The tiles whose tables have been dropped.
    stale: BTreeSet<u32>,
    is_under_way: bool,
    /// The steps for which searches go first. They get as many as the last round took, or they could starve.
    owed: u32,
    /// The profile and the radius of each kind of agent.
    kinds: Vec<(u16, f32)>,
    /// The step of the next look at influence.
    next_look: u64,
}

impl Hash for Repairs {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.stale, self.is_under_way, self.owed, self.next_look).hash(hasher);
    }
}

impl Repairs {
    /// Has repairs make tables for such agents too.
    pub(super) fn serve(&mut self, profile: u16, radius: f32) {
        let is_similar = |&(own, size): &(u16, f32)| {
            own == profile && size.max(radius) < SIMILAR_RADII * size.min(radius)
        };
        if self.kinds.len() < MAX_KINDS && !self.kinds.iter().any(is_similar) {
            self.kinds.push((profile, radius));
        }
    }

    /// Takes account of a new map.
    pub(super) fn forget_tiles(&mut self) {
        self.stale.clear();
    }
}

impl Navigation {
    /// Takes account of an edit that has dropped the tables in a box.
    pub(super) fn outdate(&mut self, (low, high): (Vec2, Vec2)) {
        let terrain = self.map.terrain();
        // Until an agent has come there are no tables to drop.
        if !self.repairs.kinds.is_empty() {
            self.repairs.stale.extend(terrain.tiles_in((low, high)));
        }
        for extra_cost in self.profiles.iter_mut().filter_map(|profile| profile.extra_cost.as_mut())
        {
            extra_cost.drop_tables(
                terrain,
                terrain.tiles_in((low - EDIT_REACH, high + EDIT_REACH)).into_iter(),
            );
        }
    }

    /// Renews the influence that routings pay for: that of all, or only of those that have none yet.
    fn look_at_influence(&mut self, layers: &[InfluenceMap], is_due: bool) {
        for (profile, index) in self.profiles.iter_mut().zip(0..=u16::MAX) {
            let least = profile.costs().min_cost() as f32;
            if let Some(extra_cost) =
                profile.extra_cost.as_mut().filter(|own| is_due || own.is_new())
            {
                let weighed = profile
                    .influences
                    .iter()
                    .map(|&(layer, weight)| (layers[layer].sampler(), weight));
                let changed = extra_cost.renew(self.map.terrain(), weighed, least);
                if !changed.is_empty() {
                    self.flow_fields.retire_profile(index);
                }
                self.repairs.stale.extend(changed);
            }
        }
    }
}

/// The `repairs` stage, which takes its work from the searches' budget.
pub(crate) fn repair(
    workers: &mut Workers,
    world: &World,
    navigation: &mut Navigation,
    layers: &[InfluenceMap],
) {
    let (pending, repairs) = (navigation.pending(), &mut navigation.repairs);
    if repairs.stale.len() <= FEW_TILES {
        (repairs.stale, repairs.is_under_way) = Default::default();
    }
    if pending == 0 {
        (repairs.owed, repairs.next_look) = (0, 0);
        return;
    }
    let is_free = !repairs.is_under_way && repairs.owed == 0;
    repairs.owed -= u32::from(!repairs.is_under_way && !is_free);
    if repairs.stale.is_empty()
        && navigation.profiles.iter().all(|profile| profile.extra_cost.is_none())
    {
        return;
    }
    workers.scheduler.serial("repairs", || {
        let is_due = is_free
            && navigation.repairs.next_look <= world.time.tick
            && !navigation.flow_fields.builder.is_busy();
        navigation.look_at_influence(layers, is_due);
        let budget = navigation.budget(world.slots.living()) as i64;
        let Navigation { repairs, profiles, map, spent, .. } = navigation;
        repairs.is_under_way |=
            is_free && (FEW_TILES + 1..pending * TILES_PER_REQUEST).contains(&repairs.stale.len());
        if is_due || repairs.is_under_way {
            repairs.next_look = world.time.tick_after(INFLUENCE_SECONDS);
        }
        repairs.owed += u32::from(repairs.is_under_way);
        while repairs.is_under_way
            && *spent < budget
            && let Some(tile) = repairs.stale.pop_first()
        {
            for &(profile, radius) in &repairs.kinds {
                let walked = PostProcess::Walkable { corner_spread: 0.0, lane: 0.0 };
                let query =
                    profiles[usize::from(profile)].query(Vec3::ZERO, Vec3::ZERO, radius, walked);
                *spent += map
                    .terrain()
                    .prepare_tile(&PathQuery { set: workers.instruction_set, ..query }, tile);
            }
        }
    });
}
