//! Changes to the map of a running simulation.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use throng_systems::math::Vec2;
use throng_systems::nav::{OffMeshLink, PathQueue, Prepared, Terrain};

use super::map::Profile;
use super::state::Navigation;
use crate::world::World;
use crate::{Error, Map, Result};

/// A box in which the map has changed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub(crate) bounds: (Vec2, Vec2),
    /// Whether walkable ground may have been lost.
    pub(crate) blocks: bool,
    /// Whether walkable ground may have been gained, or become cheaper.
    pub(crate) frees: bool,
    /// Whether ground may have become dearer.
    pub(crate) reprices: bool,
    /// Whether influence has risen, which is no hurry.
    pub(crate) adds_influence: bool,
    /// Whether there was a way all round the box, so that only paths which pass close by it can gain.
    pub(crate) is_minor: bool,
}

impl Edit {
    /// One that may have changed anything in its box.
    pub(super) fn of(bounds: (Vec2, Vec2)) -> Self {
        Self {
            bounds,
            blocks: true,
            frees: true,
            reprices: false,
            adds_influence: false,
            is_minor: false,
        }
    }

    /// Metres from `point` to the box.
    #[inline]
    pub(crate) fn distance(&self, point: Vec2) -> f32 {
        point.distance(point.max(self.bounds.0).min(self.bounds.1))
    }

    pub(super) fn merged(self, other: Self) -> Self {
        Self {
            bounds: (self.bounds.0.min(other.bounds.0), self.bounds.1.max(other.bounds.1)),
            blocks: self.blocks || other.blocks,
            frees: self.frees || other.frees,
            reprices: self.reprices || other.reprices,
            adds_influence: self.adds_influence || other.adds_influence,
            is_minor: self.is_minor && other.is_minor,
        }
    }
}

impl Hash for Edit {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let corners =
            [self.bounds.0, self.bounds.1].map(|corner| corner.to_array().map(f32::to_bits));
        (corners, self.blocks, self.frees, self.reprices, self.adds_influence, self.is_minor)
            .hash(hasher);
    }
}

impl Navigation {
    /// Swaps the map for one that differs only within `bounds`.
    pub(crate) fn replace_map(
        &mut self,
        world: &mut World,
        mut map: Map,
        bounds: (Vec2, Vec2),
        layer_index: impl Fn(&str) -> Result<usize>,
    ) -> Result<Edit> {
        let kind = |map: &Map| {
            let links = map.terrain().links().iter().filter(|link| !link.is_removed);
            (map.terrain().has_heights(), map.terrain().is_air(), links.count())
        };
        if kind(&map) != kind(&self.map) {
            return Err(Error::invalid(
                "the new map must be of the old one's kind (flat, level or airspace) and have as many links",
            ));
        }
        map.terrain_mut().keep(Prepared::default());
        let laid: Vec<u32> = map.terrain().patches().map(|(name, _)| name).collect();
        laid.into_iter().for_each(|name| map.terrain_mut().remove_patch(name));
        for (name, patch) in self.map.terrain().patches() {
            let area = map.area_index(self.map.all_areas()[usize::from(patch.area)].clone())?;
            map.terrain_mut().add_patch(name, &patch.region, area);
        }
        // Agents keep the columns for links that have gone.
        if let Some(&gone) =
            self.terrain().links().first().filter(|_| map.terrain().links().is_empty())
        {
            map.terrain_mut().add_link(OffMeshLink { area: 0, ..gone });
        }
        let rebuild = |(old, index): (&Profile, u16)| {
            Ok(Profile::new(&old.routing, &map, &layer_index)?.numbered(index))
        };
        let profiles: Vec<Profile> =
            self.profiles.iter().zip(0..=u16::MAX).map(rebuild).collect::<Result<_>>()?;
        let before: Vec<u32> = map.terrain().obstacles().map(|(name, _)| name).collect();
        before
            .into_iter()
            .try_for_each(|name| map.terrain_mut().remove_obstacle(name))
            .map_err(Error::invalid)?;
        for (name, region) in self.map.terrain().obstacles() {
            map.terrain_mut().add_obstacle(name, region).map_err(Error::invalid)?;
        }

        (self.first_added_area, self.map, self.profiles) = (map.all_areas().len(), map, profiles);
        self.path_queues.queues.iter_mut().for_each(PathQueue::restart);
        self.replacements += 1;
        self.repairs.forget_tiles();
        self.prepare_searches(world);
        self.drop_flow_fields(world);
        Ok(Edit::of(bounds))
    }

    /// Drops the flow fields, and puts the agents that waited for one back in the path queues.
    pub(super) fn drop_flow_fields(&mut self, world: &mut World) {
        let Self { flow_fields, path_queues, map, .. } = self;
        flow_fields.reset(map.terrain(), |ticket| {
            if let Some(at) = world.slots.find(crate::AgentId::from_bits(ticket.0)) {
                let (crowd, row) = at.indices();
                path_queues.requeue(ticket, &mut world.crowds[crowd].table.columns().routes[row]);
            }
        });
    }
}

/// Whether agents on this terrain need a [`VerticalState`](throng_systems::crowd::VerticalState).
pub(crate) fn has_verticals(terrain: &Terrain) -> bool {
    terrain.has_heights() || !terrain.links().is_empty()
}
