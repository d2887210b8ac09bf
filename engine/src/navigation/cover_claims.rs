//! The map's cover points, and the agents that have claimed them.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use throng_systems::crowd::{OrderKind, Turns};
use throng_systems::math::{Random, Vec2, Vec3, distance_squared};
use throng_systems::nav::Terrain;
use throng_systems::sense::{CoverPoints, CoverQuery};

use super::map::{best_cover, is_hidden_at, rebuild_cover};
use super::orders::change_agent;
use super::state::Navigation;
use crate::AgentId;
use crate::core::{Time, Workers};

use crate::world::World;

/// Metres within which an agent that has stopped keeps its claim.
const KEEP_DISTANCE: f32 = 0.6;

const REVIEWS_PER_SECOND: f32 = 2.0;

/// The cover points of the map. At most one agent has a claim on each.
#[derive(Clone, Default)]
pub(crate) struct CoverClaims {
    /// The points; they are found when the first tree needs them.
    pub(crate) cover: Option<CoverPoints>,
    /// The holder of each claim, by the bits of the point's coordinates.
    pub(crate) claims: FxHashMap<[u32; 3], AgentId>,
}

/// A height of NaN, as a flat map's goals may have, counts as 0.
fn key(point: Vec3) -> [u32; 3] {
    (if point.z.is_nan() { point.with_z(0.0) } else { point }).to_array().map(f32::to_bits)
}

impl CoverClaims {
    /// Finds the map's cover points, unless that has been done.
    pub(crate) fn prepare(&mut self, terrain: &Terrain) {
        if self.cover.is_none() {
            let (low, high) = terrain.bounds();
            rebuild_cover(
                self.cover.insert(CoverPoints::default()),
                terrain,
                (low.truncate(), high.truncate()),
            );
        }
    }

    /// Finds the cover points within `bounds` again, after an edit.
    pub(crate) fn rebuild(&mut self, terrain: &Terrain, bounds: (Vec2, Vec2)) {
        self.cover.iter_mut().for_each(|cover| rebuild_cover(cover, terrain, bounds));
    }

    pub(crate) fn is_claimed_by(&self, point: Vec3, agent: AgentId) -> bool {
        self.claims.get(&key(point)) == Some(&agent)
    }

    fn is_free_for(&self, point: Vec3, agent: AgentId) -> bool {
        self.claims.get(&key(point)).is_none_or(|&holder| holder == agent)
    }

    /// The best cover point that no other agent has claimed.
    pub(crate) fn best(
        &self,
        agent: AgentId,
        query: CoverQuery,
        terrain: &Terrain,
    ) -> Option<Vec3> {
        best_cover(self.cover.as_ref()?, terrain, query, |point| self.is_free_for(point, agent))
    }

    /// The cover points `within` so many metres of `centre` that no other agent has claimed, in no fixed order.
    pub(crate) fn free_within(
        &self,
        agent: AgentId,
        centre: Vec3,
        within: f32,
    ) -> impl Iterator<Item = Vec3> {
        let points = self.cover.iter().flat_map(move |cover| cover.within(centre, within));
        points.filter(move |&point| self.is_free_for(point, agent))
    }

    /// Whether the agent has claimed `point`, and is hidden from the threat there.
    pub(crate) fn is_still_cover(
        &self,
        point: Vec3,
        agent: AgentId,
        query: CoverQuery,
        terrain: &Terrain,
    ) -> bool {
        self.is_claimed_by(point, agent)
            && is_hidden_at(terrain, &query, Vec3::from(key(point).map(f32::from_bits)))
    }
}

impl CoverClaims {
    /// Claims the `wanted` point for an agent that is heading there. If another agent claimed it
    /// first, this one goes to the next best point, or stops.
    pub(crate) fn claim(
        &mut self,
        world: &mut World,
        navigation: Option<&mut Navigation>,
        agent: AgentId,
        wanted: Vec3,
        query: CoverQuery,
    ) {
        let is_free = self.is_free_for(wanted, agent);
        let point = if is_free {
            Some(wanted)
        } else {
            navigation.as_ref().and_then(|navigation| self.best(agent, query, navigation.terrain()))
        };
        self.claims.extend(point.map(|point| (key(point), agent)));
        if !is_free {
            _ = change_agent(world, navigation, agent, |columns, row, _| {
                if columns.orders[row].is_travelling() && columns.goals[row] == wanted.truncate() {
                    let kind = if point.is_some() { OrderKind::Travel } else { OrderKind::None };
                    columns.set_order(
                        row,
                        kind,
                        point.unwrap_or_default(),
                        columns.orders[row].pace,
                    );
                }
            });
        }
    }

    /// Ends the claims of agents that are neither at their point nor heading for it.
    fn end_stale_claims(&mut self, world: &World) {
        let views: Vec<_> = world.crowds.iter().map(|crowd| crowd.table.view()).collect();
        self.claims.retain(|point, holder| {
            world.slots.find(*holder).is_some_and(|at| {
                let (crowd, row) = at.indices();
                let (view, point) = (&views[crowd], Vec3::from(point.map(f32::from_bits)));
                view.orders[row].seeks_goal() && key(view.goal(row)) == key(point)
                    || distance_squared(view.place(row), point) <= KEEP_DISTANCE * KEEP_DISTANCE
            })
        });
    }
}

impl Hash for CoverClaims {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        // A sum, since the order of the claims means nothing.
        let mixed = self
            .claims
            .iter()
            .map(|(point, holder)| Random::keyed(holder.to_bits(), point.map(u64::from)).bits());
        mixed.fold(0, u64::wrapping_add).hash(hasher);
    }
}

/// The stage that frees the cover points of agents that have moved on. It runs twice a second.
pub(crate) fn review_cover(workers: &mut Workers, world: &World, cover: &mut CoverClaims) {
    let Time { tick, dt } = world.time;
    if !cover.claims.is_empty() && Turns::new(REVIEWS_PER_SECOND, dt, 0).is_due(0, tick) {
        workers.scheduler.serial("trees", || cover.end_stale_claims(world));
    }
}
