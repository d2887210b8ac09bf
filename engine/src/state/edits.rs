//! Changes to the map of a running simulation.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use throng_systems::math::Vec2;
use throng_systems::nav::Planner;

use super::{Navigation, State};
use crate::limits::check_area;
use crate::map::Profile;
use crate::store::Table;
use crate::{Error, Map, Result};

/// Each agent looks at each edit, so more than this many in a tick are taken as one.
const MOST_EDITS: usize = 16;

/// A box in which the map has changed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub(crate) bounds: (Vec2, Vec2),
    /// Whether ground may have been lost, and gained.
    pub(crate) blocks: bool,
    pub(crate) frees: bool,
}

impl Edit {
    /// Metres from `point` to the box.
    #[inline]
    pub(crate) fn distance(&self, point: Vec2) -> f32 {
        point.distance(point.max(self.bounds.0).min(self.bounds.1))
    }

    fn joined(self, other: Self) -> Self {
        Self {
            bounds: (self.bounds.0.min(other.bounds.0), self.bounds.1.max(other.bounds.1)),
            blocks: self.blocks || other.blocks,
            frees: self.frees || other.frees,
        }
    }
}

impl Hash for Edit {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let corners =
            [self.bounds.0, self.bounds.1].map(|corner| corner.to_array().map(f32::to_bits));
        (corners, self.blocks, self.frees).hash(hasher);
    }
}

impl State {
    pub(super) fn navigation_to_edit(&mut self) -> Result<&mut Navigation> {
        self.navigation.as_mut().ok_or_else(|| {
            Error::invalid("open ground cannot be edited; give the simulation a map")
        })
    }

    /// Call it once the terrain has changed. Agents learn of it in the next tick.
    pub(super) fn note_edit(&mut self, edit: Edit) {
        if self.navigation.as_ref().is_some_and(|navigation| navigation.edits.is_empty()) {
            self.review_exits();
        }
        let Some(Navigation { map, edits, profiles, .. }) = &mut self.navigation else { return };
        self.shelter.resurvey(map.terrain(), edit.bounds);
        self.layers
            .maps
            .iter_mut()
            .for_each(|layer| layer.rejoin(edit.bounds, map.terrain().walls()));
        for (crowd, potentials) in &mut self.potentials {
            let profile = &profiles[usize::from(self.crowds[*crowd].rules.profile)];
            potentials.concourse.survey(map.terrain(), profile.costs(), edit.bounds);
            potentials.due = 0;
        }
        edits.push(edit);
        if edits.len() > MOST_EDITS {
            let all = edits.drain(..).fold(edit, Edit::joined);
            edits.push(all);
        }
    }

    pub(crate) fn replace_map(&mut self, mut map: Map, changed: [[f32; 2]; 2]) -> Result<()> {
        let bounds = check_area("the box", changed)?;
        self.navigation_to_edit()?;
        let Some(navigation) = &self.navigation else { return Ok(()) };
        let kind = |map: &Map| {
            (
                Table::needs_footings(map.terrain()),
                map.terrain().is_air(),
                map.terrain().links().len(),
            )
        };
        if kind(&map) != kind(&navigation.map) {
            return Err(Error::invalid(
                "the new map must be of the old one's kind (flat, level or airspace) and have as many links",
            ));
        }
        let rebuild =
            |old: &Profile| Profile::new(&old.routing, &map, |name| self.layers.index(name));
        let profiles: Vec<Profile> =
            navigation.profiles.iter().map(rebuild).collect::<Result<_>>()?;
        let before: Vec<u32> = map.terrain().obstacles().map(|(name, _)| name).collect();
        before
            .into_iter()
            .try_for_each(|name| map.terrain_mut().remove_obstacle(name))
            .map_err(Error::invalid)?;
        for (name, region) in navigation.map.terrain().obstacles() {
            map.terrain_mut().add_obstacle(name, region).map_err(Error::invalid)?;
        }

        let navigation = self.navigation_to_edit()?;
        (navigation.map, navigation.profiles) = (map, profiles);
        navigation.planners.0.iter_mut().for_each(Planner::restart);
        navigation.replacements += 1;
        for (crowd, navigation) in self.crowds.iter().zip(self.navigation.iter().cycle()) {
            let view = crowd.table.view();
            view.routes
                .iter()
                .zip(view.physiques)
                .for_each(|(route, body)| navigation.prepare(route.terms.profile, body.radius));
        }
        self.drop_fields();
        self.note_edit(Edit { bounds, blocks: true, frees: true });
        Ok(())
    }

    /// Drops the flow fields, and puts those who waited for one back in the queues.
    pub(super) fn drop_fields(&mut self) {
        let Some(Navigation { fields, planners, .. }) = &mut self.navigation else { return };
        fields.reset(|ticket| {
            if let Some(at) = self.slots.find(crate::AgentId::from_bits(ticket.0)) {
                let routes = self.crowds[at.crowd.index()].table.columns().routes;
                planners.take_back(ticket, &mut routes[at.row as usize]);
            }
        });
    }
}
