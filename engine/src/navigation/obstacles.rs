//! Obstacles and doors.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::sync::Arc;

use throng_io::unknown_name;
use throng_systems::math::Vec2;
use throng_systems::nav::Region;

use super::edits::Edit;
use super::state::Navigation;
use crate::core::limits::TIME;
use crate::world::World;
use crate::{Error, ErrorKind, Map, Obstacle, ObstacleId, Result};

/// One obstacle of a running simulation.
#[derive(Clone, Hash)]
pub(crate) struct ObstacleState {
    pub(crate) region: Arc<Region>,
    pub(crate) name: Option<String>,
    pub(crate) is_open: bool,
}

/// The obstacles of a simulation, open or closed, and their timetables. Only closed ones are in the
/// terrain.
#[derive(Clone, Default, Hash)]
pub(crate) struct Obstacles {
    pub(crate) entries: BTreeMap<ObstacleId, ObstacleState>,
    pub(crate) next_id: u32,
    /// The toggles to come: the tick, the obstacle, and a number that tells its toggles apart.
    pub(crate) toggles: BTreeSet<(u64, ObstacleId, usize)>,
}

impl Obstacles {
    /// The obstacles of open ground.
    pub(crate) const NONE: &Self =
        &Self { entries: BTreeMap::new(), next_id: 0, toggles: BTreeSet::new() };

    /// An empty list for `map`. Obstacles that another simulation left on the map stay as part of
    /// it, and their ids are skipped.
    pub(super) fn on(map: &Map) -> Self {
        let next_id = map.terrain().obstacles().map(|(name, _)| name + 1).max().unwrap_or(0);
        Self { next_id, ..Self::default() }
    }

    fn entry(&self, id: ObstacleId) -> Result<&ObstacleState> {
        self.entries.get(&id).ok_or_else(|| no_such_obstacle(id))
    }

    pub(crate) fn is_open(&self, id: ObstacleId) -> Result<bool> {
        Ok(self.entry(id)?.is_open)
    }

    /// The region that each obstacle covers, whether it is open or closed.
    pub(crate) fn regions(&self) -> impl Iterator<Item = (ObstacleId, &Region)> {
        self.entries.iter().map(|(&id, entry)| (id, &*entry.region))
    }

    pub(crate) fn name(&self, id: ObstacleId) -> Option<&str> {
        self.entry(id).ok()?.name.as_deref()
    }

    pub(crate) fn named(&self, name: &str) -> Result<ObstacleId> {
        let known = self.entries.values().filter_map(|entry| entry.name.as_deref());
        self.find(name).ok_or_else(|| Error::invalid(unknown_name("obstacle", name, known)))
    }

    pub(crate) fn is_toggle_due(&self, tick: u64) -> bool {
        self.toggles.first().is_some_and(|next| next.0 <= tick)
    }

    /// Takes the next obstacle whose time to open or close has come.
    pub(crate) fn take_due_toggle(&mut self, tick: u64) -> Option<ObstacleId> {
        Some(self.is_toggle_due(tick).then(|| self.toggles.pop_first())??.1)
    }

    fn find(&self, name: &str) -> Option<ObstacleId> {
        self.entries
            .iter()
            .find(|(_, entry)| entry.name.as_deref() == Some(name))
            .map(|(&id, _)| id)
    }
}

fn no_such_obstacle(id: ObstacleId) -> Error {
    Error::new(ErrorKind::StaleId, format!("obstacle {} does not exist", id.0))
}

/// Each of these methods returns the edit that it has made to the terrain, if any.
impl Navigation {
    pub(crate) fn add_obstacle(
        &mut self,
        world: &mut World,
        obstacle: &Obstacle,
    ) -> Result<(ObstacleId, Option<Edit>)> {
        let region = Arc::new(obstacle.outline.region()?);
        let tick_of = |&seconds: &f32| Ok(world.time.tick_after(TIME.check("toggle_at", seconds)?));
        let ticks: Vec<u64> = obstacle.toggles.iter().map(tick_of).collect::<Result<_>>()?;
        if let Some(name) =
            obstacle.name.as_deref().filter(|name| self.obstacles.find(name).is_some())
        {
            return Err(Error::invalid(format!("there is already an obstacle `{name}`")));
        }
        let id = ObstacleId(self.obstacles.next_id);
        let next_id =
            id.0.checked_add(1).ok_or_else(|| Error::invalid("the obstacles' ids are used up"))?;
        let edit =
            (!obstacle.open).then(|| self.set_blocking(world, id, &region, true)).transpose()?;
        let obstacles = &mut self.obstacles;
        obstacles.next_id = next_id;
        obstacles.entries.insert(
            id,
            ObstacleState { region, name: obstacle.name.clone(), is_open: obstacle.open },
        );
        obstacles
            .toggles
            .extend(ticks.into_iter().zip(0..).map(|(tick, number)| (tick, id, number)));
        Ok((id, edit))
    }

    pub(crate) fn remove_obstacle(
        &mut self,
        world: &mut World,
        id: ObstacleId,
    ) -> Result<Option<Edit>> {
        let edit = self.set_open(world, id, true)?;
        self.obstacles.entries.remove(&id);
        self.obstacles.toggles.retain(|toggle| toggle.1 != id);
        Ok(edit)
    }

    pub(crate) fn set_open(
        &mut self,
        world: &mut World,
        id: ObstacleId,
        open: bool,
    ) -> Result<Option<Edit>> {
        let entry = self.obstacles.entry(id)?;
        if entry.is_open == open {
            return Ok(None);
        }
        let edit = self.set_blocking(world, id, &entry.region.clone(), !open)?;
        self.obstacles.entries.entry(id).and_modify(|entry| entry.is_open = open);
        Ok(Some(edit))
    }

    fn set_blocking(
        &mut self,
        world: &mut World,
        id: ObstacleId,
        region: &Arc<Region>,
        blocks: bool,
    ) -> Result<Edit> {
        let terrain = self.map.terrain_mut();
        terrain.keep(self.prepared);
        let done =
            if blocks { terrain.add_obstacle(id.0, region) } else { terrain.remove_obstacle(id.0) };
        done.map_err(Error::invalid)?;
        self.drop_flow_fields(world);
        let is_minor = !blocks && self.has_way_round(region.bounds());
        self.outdate(region.bounds());
        Ok(Edit { blocks, frees: !blocks, is_minor, ..Edit::of(region.bounds()) })
    }

    /// Whether the widest agent can walk all round a box on a flat map without links.
    fn has_way_round(&self, (low, high): (Vec2, Vec2)) -> bool {
        let (terrain, radius) = (self.terrain(), self.widest_radius);
        let [low, high] = [
            low - (radius + terrain.obstacle_margin() + 0.01),
            high + (radius + terrain.obstacle_margin() + 0.01),
        ];
        let corners = [low, low.with_x(high.x), high, low.with_y(high.y), low]
            .map(|corner| corner.extend(0.0));
        !terrain.has_heights()
            && terrain.links().is_empty()
            && terrain.has_ground(corners[0])
            && corners.windows(2).all(|side| {
                terrain.has_room(side[0], radius) && terrain.is_clear(side[0], side[1], radius)
            })
    }
}
