//! Answers queries from the index of agents.

use std::cell::RefCell;

use throng_systems::crowd::{AgentIndex, AgentQuery, Found, HitFilter, QueryShape};
use throng_systems::math::{InstructionSet, Vec3};
use throng_systems::nav::Terrain;

use super::{Hit, Query};
use crate::Result;
use crate::world::{Slots, World};

thread_local! {
    /// Scratch, so that a query allocates nothing on whichever thread it runs.
    static FOUND: RefCell<Found> = RefCell::default();
}

/// What queries read.
#[derive(Clone, Copy)]
pub(crate) struct AgentSearch<'a> {
    pub(crate) set: InstructionSet,
    pub(crate) index: &'a AgentIndex,
    pub(crate) slots: &'a Slots,
    pub(crate) terrain: Option<&'a Terrain>,
}

impl<'a> AgentSearch<'a> {
    pub(crate) fn new(set: InstructionSet, world: &'a World, terrain: Option<&'a Terrain>) -> Self {
        let index = world.agent_index(set, terrain.is_some_and(Terrain::has_heights));
        Self { set, index, slots: &world.slots, terrain }
    }

    pub(super) fn check(&self, query: &Query) -> Result<AgentQuery> {
        query.checked(self.terrain, |agent| self.slots.find(agent).is_some())
    }

    /// Replaces `hits` with the answer to a query.
    pub(crate) fn answer(&self, query: &Query, hits: &mut Vec<Hit>) -> Result<()> {
        let checked = self.check(query)?;
        hits.clear();
        self.append(&checked, query.is_in_sight, hits);
        Ok(())
    }

    /// The number of agents that a query finds, walls or not.
    pub(crate) fn count(&self, query: &Query) -> Result<usize> {
        let checked = self.check(query)?;
        Ok(FOUND.with_borrow_mut(|found| {
            self.index.find(self.set, &checked, None, found);
            found.entries().len()
        }))
    }

    /// Appends the answer to a query, without those behind walls if they must be `in_sight`.
    pub(super) fn append(&self, query: &AgentQuery, in_sight: bool, hits: &mut Vec<Hit>) {
        let is_seen = self.terrain.filter(|_| in_sight).map(|terrain| {
            move |entry: u32, distance: f32| {
                is_in_sight(terrain, query, self.index.body(entry).0, distance)
            }
        });
        FOUND.with_borrow_mut(|found| {
            self.index.find(
                self.set,
                query,
                is_seen.as_ref().map(|own| own as HitFilter<'_>),
                found,
            );
            hits.extend(found.entries().iter().zip(found.distances()).map(
                |(&entry, &distance)| Hit {
                    agent: self.slots.id_at(self.index.slot(entry)),
                    distance,
                },
            ));
        });
    }
}

/// Whether nothing is between a query's place and its hit of an agent at `place`.
fn is_in_sight(terrain: &Terrain, query: &AgentQuery, place: Vec3, distance: f32) -> bool {
    let (from, eye) = (query.origin, Vec3::Z * terrain.eye_height());
    // Without a height of its own, a query looks from the agent's floor.
    let with_height = |end: Vec3| match end.z.is_nan() {
        true => terrain.snap_to_ground(end.with_z(place.z)).unwrap_or(end.with_z(place.z)),
        false => end,
    };
    match query.shape {
        QueryShape::Sweep { to, .. } if from.z.is_nan() => {
            let touch = from.truncate().move_towards(to.truncate(), distance).extend(place.z);
            let touch = touch + eye;
            terrain.is_in_sight(with_height(from) + eye, touch)
                && terrain.is_in_sight(touch, place + eye)
        }
        QueryShape::Sweep { to, .. } => {
            // A wide sweep may touch a body through a thin wall beside its line.
            let touch = from.move_towards(to, distance);
            let top = place.z + terrain.headroom().unwrap_or(0.0);
            let inside = place.with_z(touch.z.clamp(place.z.midpoint(top), top));
            terrain.is_in_sight(from, touch) && terrain.is_in_sight(touch, inside)
        }
        _ => terrain.is_in_sight(with_height(from) + eye, place + eye),
    }
}
