//! The map's cover points, and who has claimed which.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use throng_systems::math::{Random, Vec2};
use throng_systems::nav::Terrain;
use throng_systems::sense::{Cover, Threatened};

use super::State;
use crate::AgentId;
use crate::map::{best_cover, survey_cover};
use crate::store::OrderKind;

/// Metres within which an agent that has stopped keeps its claim.
const KEEPS_WITHIN: f32 = 0.6;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Shelter {
    /// Made when the first tree needs it.
    cover: Option<Cover>,
    /// By the bits of the point.
    claims: FxHashMap<[u32; 2], AgentId>,
}

fn key(point: Vec2) -> [u32; 2] {
    point.to_array().map(f32::to_bits)
}

impl Shelter {
    pub(super) fn prepare(&mut self, terrain: &Terrain) {
        if self.cover.is_none() {
            let (low, high) = terrain.bounds();
            survey_cover(
                self.cover.insert(Cover::default()),
                terrain,
                (low.truncate(), high.truncate()),
            );
        }
    }

    pub(super) fn resurvey(&mut self, terrain: &Terrain, bounds: (Vec2, Vec2)) {
        self.cover.iter_mut().for_each(|cover| survey_cover(cover, terrain, bounds));
    }

    pub(crate) fn has_claims(&self) -> bool {
        !self.claims.is_empty()
    }

    pub(crate) fn is_claimed_by(&self, point: Vec2, id: AgentId) -> bool {
        self.claims.get(&key(point)) == Some(&id)
    }

    fn is_free_for(&self, point: Vec2, id: AgentId) -> bool {
        self.claims.get(&key(point)).is_none_or(|&holder| holder == id)
    }

    /// The best point that no other has claimed.
    pub(crate) fn best(
        &self,
        (id, agent): (AgentId, Threatened),
        terrain: &Terrain,
    ) -> Option<Vec2> {
        best_cover(self.cover.as_ref()?, terrain, agent, |point| self.is_free_for(point, id))
    }

    /// Whether `point` is the agent's, and hides it.
    pub(crate) fn still_serves(
        &self,
        point: Vec2,
        (id, agent): (AgentId, Threatened),
        terrain: &Terrain,
    ) -> bool {
        self.is_claimed_by(point, id)
            && terrain.walls().is_some_and(|walls| agent.is_hidden_at(point, walls))
    }
}

impl State {
    /// Claims the point that an agent has set out for. If another was first, it goes to the next best, or stops.
    pub(super) fn claim_cover(&mut self, id: AgentId, wanted: Vec2, agent: Threatened) {
        let is_free = self.shelter.is_free_for(wanted, id);
        let point = if is_free {
            Some(wanted)
        } else {
            self.terrain().and_then(|terrain| self.shelter.best((id, agent), terrain))
        };
        self.shelter.claims.extend(point.map(|point| (key(point), id)));
        if !is_free {
            _ = self.change(id, |columns, row, _| {
                if columns.orders[row].is_travelling() && columns.goals[row] == wanted {
                    let kind = if point.is_some() { OrderKind::Travel } else { OrderKind::None };
                    columns.give(
                        row,
                        kind,
                        point.unwrap_or_default().extend(0.0),
                        columns.orders[row].pace,
                    );
                }
            });
        }
    }

    /// Ends the claims of those who are neither at their point nor bound for it.
    pub(crate) fn review_claims(&mut self) {
        let views: Vec<_> = self.crowds.iter().map(|crowd| crowd.table.view()).collect();
        self.shelter.claims.retain(|point, holder| {
            self.slots.find(*holder).is_some_and(|at| {
                let (view, row, point) = (
                    &views[at.crowd.index()],
                    at.row as usize,
                    Vec2::from(point.map(f32::from_bits)),
                );
                view.orders[row].seeks_goal() && view.goals[row] == point
                    || view.positions[row].distance(point) <= KEEPS_WITHIN
            })
        });
    }
}

impl Hash for Shelter {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        // A sum, since the order of the claims means nothing.
        let mixed = self
            .claims
            .iter()
            .map(|(&[x, y], holder)| Random::keyed(holder.to_bits(), [x.into(), y.into()]).bits());
        mixed.fold(0, u64::wrapping_add).hash(hasher);
    }
}
