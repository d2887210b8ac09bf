//! Answers queries from the index of agents.

use std::cell::RefCell;

use throng_systems::crowd::{AgentIndex, AgentQuery, Found, HitFilter};
use throng_systems::math::InstructionSet;
use throng_systems::nav::Terrain;

use super::sight::Viewpoint;
use super::{Hit, Query};
use crate::world::{CrowdState, Slots, World};
use crate::{AgentId, Result};

thread_local! {
    /// Scratch, so that a query allocates nothing on whichever thread it runs.
    static FOUND: RefCell<Found> = RefCell::default();
}

/// Where to find the eye height of each crowd.
#[derive(Clone, Copy)]
pub(crate) enum EyeHeights<'a> {
    Of(&'a [CrowdState]),
    /// While trees tick, which have the crowds to themselves.
    Copied(&'a [f32]),
}

/// What queries read.
#[derive(Clone, Copy)]
pub(crate) struct AgentSearch<'a> {
    pub(crate) set: InstructionSet,
    pub(crate) index: &'a AgentIndex,
    pub(crate) slots: &'a Slots,
    pub(crate) terrain: Option<&'a Terrain>,
    pub(crate) eyes: EyeHeights<'a>,
}

impl<'a> AgentSearch<'a> {
    pub(crate) fn new(set: InstructionSet, world: &'a World, terrain: Option<&'a Terrain>) -> Self {
        let index = world.agent_index(set, terrain.is_some_and(Terrain::has_heights));
        Self { set, index, slots: &world.slots, terrain, eyes: EyeHeights::Of(&world.crowds) }
    }

    pub(super) fn check(&self, query: &Query) -> Result<AgentQuery> {
        query.checked(self.terrain, |agent| self.slots.find(agent).is_some())
    }

    /// The metres above its position at which an agent is seen.
    pub(crate) fn eye_height(&self, agent: AgentId) -> f32 {
        self.slots.find(agent).map_or(0.0, |at| match self.eyes {
            EyeHeights::Of(crowds) => crowds[at.crowd.index()].config.eye_height,
            EyeHeights::Copied(heights) => heights[at.crowd.index()],
        })
    }

    /// Replaces `hits` with the answer to a query.
    pub(crate) fn answer(&self, query: &Query, hits: &mut Vec<Hit>) -> Result<()> {
        let checked = self.check(query)?;
        hits.clear();
        self.append(&checked, Viewpoint::of(query), hits);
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

    /// Appends the answer to a query, without those behind walls if it has a `viewpoint`.
    pub(super) fn append(
        &self,
        query: &AgentQuery,
        viewpoint: Option<Viewpoint>,
        hits: &mut Vec<Hit>,
    ) {
        let is_seen = self.terrain.zip(viewpoint).map(|(terrain, viewpoint)| {
            move |entry: u32, distance: f32| {
                let eye_height = self.eye_height(self.slots.id_at(self.index.slot(entry)));
                viewpoint.sees(terrain, query, (self.index.body(entry).0, eye_height), distance)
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
