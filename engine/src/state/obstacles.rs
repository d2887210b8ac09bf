//! Obstacles and doors.

use std::collections::{BTreeMap, BTreeSet};

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_io::unknown_name;
use throng_systems::nav::Region;

use super::State;
use super::edits::Edit;
use crate::limits::TIME;
use crate::{Error, ErrorKind, Event, Map, Obstacle, ObstacleId, Result};

#[derive(Clone, Hash, Serialize, Deserialize)]
struct Entry {
    region: Arc<Region>,
    name: Option<String>,
    is_open: bool,
}

#[derive(Clone, Default, Hash, Serialize, Deserialize)]
pub(crate) struct Obstacles {
    entries: BTreeMap<ObstacleId, Entry>,
    next_id: u32,
    /// The tick, the obstacle, and a number that tells its toggles apart.
    toggles: BTreeSet<(u64, ObstacleId, usize)>,
}

impl Obstacles {
    /// Those that another simulation left on `map` stay as part of it.
    pub(super) fn on(map: &Map) -> Self {
        let next_id = map.terrain().obstacles().map(|(name, _)| name + 1).max().unwrap_or(0);
        Self { next_id, ..Self::default() }
    }

    fn named(&self, name: &str) -> Option<ObstacleId> {
        self.entries
            .iter()
            .find(|(_, entry)| entry.name.as_deref() == Some(name))
            .map(|(&id, _)| id)
    }
}

impl State {
    fn obstacles(&self) -> Option<&Obstacles> {
        self.navigation.as_ref().map(|navigation| &navigation.obstacles)
    }

    fn entry(&self, id: ObstacleId) -> Result<&Entry> {
        let entry = self.obstacles().and_then(|obstacles| obstacles.entries.get(&id));
        entry.ok_or_else(|| {
            Error::new(ErrorKind::StaleId, format!("obstacle {} does not exist", id.0))
        })
    }

    pub(crate) fn is_open(&self, id: ObstacleId) -> Result<bool> {
        Ok(self.entry(id)?.is_open)
    }

    /// The open ones too.
    pub(crate) fn obstacle_regions(&self) -> impl Iterator<Item = (ObstacleId, &Region)> {
        let entries = self.obstacles().into_iter().flat_map(|obstacles| &obstacles.entries);
        entries.map(|(&id, entry)| (id, &*entry.region))
    }

    pub(crate) fn obstacle_name(&self, id: ObstacleId) -> Option<&str> {
        self.entry(id).ok()?.name.as_deref()
    }

    pub(crate) fn obstacle_named(&self, name: &str) -> Result<ObstacleId> {
        self.obstacles().and_then(|obstacles| obstacles.named(name)).ok_or_else(|| {
            let entries =
                self.obstacles().into_iter().flat_map(|obstacles| obstacles.entries.values());
            Error::invalid(unknown_name(
                "obstacle",
                name,
                entries.filter_map(|entry| entry.name.as_deref()),
            ))
        })
    }

    pub(crate) fn add_obstacle(&mut self, obstacle: &Obstacle) -> Result<ObstacleId> {
        let region = Arc::new(obstacle.outline.region()?);
        let ticks = obstacle
            .toggles
            .iter()
            .map(|&seconds| Ok(self.tick_after(TIME.check("toggle_at", seconds)?)));
        let ticks: Vec<u64> = ticks.collect::<Result<_>>()?;
        let obstacles = &self.navigation_to_edit()?.obstacles;
        if let Some(name) = obstacle.name.as_deref().filter(|name| obstacles.named(name).is_some())
        {
            return Err(Error::invalid(format!("there is already an obstacle `{name}`")));
        }
        let id = ObstacleId(obstacles.next_id);
        let next_id =
            id.0.checked_add(1).ok_or_else(|| Error::invalid("the obstacles' ids are used up"))?;
        if !obstacle.open {
            self.set_blocking(id, &region, true)?;
        }
        let obstacles = &mut self.navigation_to_edit()?.obstacles;
        obstacles.next_id = next_id;
        obstacles
            .entries
            .insert(id, Entry { region, name: obstacle.name.clone(), is_open: obstacle.open });
        obstacles
            .toggles
            .extend(ticks.into_iter().zip(0..).map(|(tick, number)| (tick, id, number)));
        Ok(id)
    }

    pub(crate) fn remove_obstacle(&mut self, id: ObstacleId) -> Result<()> {
        self.set_open(id, true)?;
        let obstacles = &mut self.navigation_to_edit()?.obstacles;
        obstacles.entries.remove(&id);
        obstacles.toggles.retain(|toggle| toggle.1 != id);
        Ok(())
    }

    pub(crate) fn set_open(&mut self, id: ObstacleId, open: bool) -> Result<()> {
        let entry = self.entry(id)?;
        if entry.is_open != open {
            self.set_blocking(id, &entry.region.clone(), !open)?;
            self.navigation_to_edit()?
                .obstacles
                .entries
                .entry(id)
                .and_modify(|entry| entry.is_open = open);
        }
        Ok(())
    }

    fn set_blocking(&mut self, id: ObstacleId, region: &Arc<Region>, blocks: bool) -> Result<()> {
        let terrain = self.navigation_to_edit()?.map.terrain_mut();
        let done =
            if blocks { terrain.add_obstacle(id.0, region) } else { terrain.remove_obstacle(id.0) };
        done.map_err(Error::invalid)?;
        // An edit renumbers a mesh's polygons.
        if terrain.is_mesh() {
            self.drop_fields();
        }
        self.note_edit(Edit { bounds: region.bounds(), blocks, frees: !blocks });
        Ok(())
    }

    pub(crate) fn is_toggle_due(&self) -> bool {
        self.obstacles()
            .and_then(|obstacles| obstacles.toggles.first())
            .is_some_and(|next| next.0 <= self.tick)
    }

    /// Toggles the next obstacle whose time has come, if there is one.
    pub(crate) fn toggle_next(&mut self) -> Option<Event> {
        let navigation = self.is_toggle_due().then_some(self.navigation.as_mut()).flatten()?;
        let (_, obstacle, _) = navigation.obstacles.toggles.pop_first()?;
        let open = !self.is_open(obstacle).ok()?;
        Some(match self.set_open(obstacle, open) {
            Ok(()) => Event::Toggled { obstacle, open },
            Err(error) => {
                Event::Rejected { ticket: None, agent: None, obstacle: Some(obstacle), error }
            }
        })
    }
}
