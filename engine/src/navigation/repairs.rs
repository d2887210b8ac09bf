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

use super::edits::Edit;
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
/// The seconds between two looks at the influence layers. There is one more when requests come after a pause.
const INFLUENCE_SECONDS: f32 = 0.4;
/// Metres from an edit within which it may change a tile.
const EDIT_REACH: f32 = 10.0;

/// Whose turn it is to have the budget.
#[derive(Clone, Copy, Default, PartialEq, Hash, Serialize, Deserialize)]
enum Turn {
    #[default]
    Anybody,
    /// A round has taken so many steps.
    Repairs(u32),
    /// For so many more steps. They get as many as the last round took, or they could starve.
    Searches(u32),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Repairs {
    /// The tiles whose tables have been dropped.
    stale: BTreeSet<u32>,
    turn: Turn,
    /// The profile and the radius of each kind of agent.
    kinds: Vec<(u16, f32)>,
    /// The step of the next look at influence.
    next_look: u64,
    /// Whether requests waited in the last step.
    was_busy: bool,
}

impl Hash for Repairs {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.stale, self.turn, self.next_look, self.was_busy).hash(hasher);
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
                let warn = |bounds| {
                    self.revision.add_for_sweep(Edit {
                        blocks: false,
                        frees: false,
                        adds_influence: true,
                        ..Edit::of(bounds)
                    })
                };
                let changed = extra_cost.renew(self.map.terrain(), weighed, least, warn);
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
        repairs.stale.clear();
    }
    repairs.turn = match repairs.turn {
        _ if pending == 0 => Turn::Anybody,
        Turn::Repairs(steps) if repairs.stale.is_empty() => Turn::Searches(steps),
        Turn::Repairs(steps) => Turn::Repairs(steps + 1),
        Turn::Searches(steps @ 2..) => Turn::Searches(steps - 1),
        Turn::Searches(_) | Turn::Anybody => Turn::Anybody,
    };
    let is_burst = !std::mem::replace(&mut repairs.was_busy, pending > 0) && pending > 0;
    if repairs.stale.is_empty()
        && navigation.profiles.iter().all(|profile| profile.extra_cost.is_none())
    {
        return;
    }
    let is_due = repairs.turn == Turn::Anybody
        && (is_burst || repairs.next_look <= world.time.tick)
        && !navigation.flow_fields.builder.is_busy();
    workers.scheduler.serial("repairs", || {
        navigation.look_at_influence(layers, is_due);
        let budget = navigation.budget(world.slots.living()) as i64;
        let Navigation { repairs, profiles, map, spent, .. } = navigation;
        if repairs.turn == Turn::Anybody
            && (FEW_TILES + 1..pending * TILES_PER_REQUEST).contains(&repairs.stale.len())
        {
            repairs.turn = Turn::Repairs(1);
        }
        let is_repairing = matches!(repairs.turn, Turn::Repairs(_));
        if is_due || is_repairing {
            repairs.next_look = world.time.tick_after(INFLUENCE_SECONDS);
        }
        while is_repairing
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
