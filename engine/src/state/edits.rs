//! Edits to the map, and updating the features that depend on it.

use super::State;
use crate::core::limits::check_area;
use crate::navigation::{Edit, Navigation, Obstacles};
use crate::{Error, Event, Map, Obstacle, ObstacleId, Result};

impl State {
    pub(crate) fn obstacles(&self) -> &Obstacles {
        self.navigation.as_ref().map_or(Obstacles::NONE, |navigation| &navigation.obstacles)
    }

    pub(crate) fn add_obstacle(&mut self, obstacle: &Obstacle) -> Result<ObstacleId> {
        let (id, edit) =
            require_map(&mut self.navigation)?.add_obstacle(&mut self.world, obstacle)?;
        edit.into_iter().for_each(|edit| self.propagate_edit(edit));
        Ok(id)
    }

    pub(crate) fn remove_obstacle(&mut self, id: ObstacleId) -> Result<()> {
        self.obstacles().is_open(id)?;
        let edit = require_map(&mut self.navigation)?.remove_obstacle(&mut self.world, id)?;
        edit.into_iter().for_each(|edit| self.propagate_edit(edit));
        Ok(())
    }

    pub(crate) fn set_open(&mut self, id: ObstacleId, open: bool) -> Result<()> {
        self.obstacles().is_open(id)?;
        let edit = require_map(&mut self.navigation)?.set_open(&mut self.world, id, open)?;
        edit.into_iter().for_each(|edit| self.propagate_edit(edit));
        Ok(())
    }

    /// Toggles the next obstacle whose time has come, if there is one.
    pub(crate) fn toggle_next(&mut self) -> Option<Event> {
        let obstacle = self.navigation.as_mut()?.obstacles.take_due_toggle(self.world.time.tick)?;
        let open = !self.obstacles().is_open(obstacle).ok()?;
        Some(match self.set_open(obstacle, open) {
            Ok(()) => Event::Toggled { obstacle, open },
            Err(error) => {
                Event::Rejected { ticket: None, agent: None, obstacle: Some(obstacle), error }
            }
        })
    }

    pub(crate) fn replace_map(&mut self, map: Map, changed: [[f32; 2]; 2]) -> Result<()> {
        let (bounds, navigation) =
            (check_area("the box", changed)?, require_map(&mut self.navigation)?);
        let edit =
            navigation.replace_map(&mut self.world, map, bounds, |name| self.layers.index(name))?;
        self.propagate_edit(edit);
        Ok(())
    }

    /// Updates everything derived from the terrain after an edit. Agents react to the edit in the
    /// next tick.
    fn propagate_edit(&mut self, edit: Edit) {
        if self.navigation.as_ref().is_some_and(|navigation| !navigation.revision.has_new()) {
            self.order_context().0.queue_exit_choices();
        }
        let Some(navigation) = &mut self.navigation else { return };
        let terrain = navigation.terrain();
        self.cover.rebuild(terrain, edit.bounds);
        self.layers
            .maps
            .iter_mut()
            .for_each(|layer| layer.update_walls(edit.bounds, terrain.walls()));
        for (crowd, potentials) in &mut self.motion.potentials {
            let profile =
                &navigation.profiles[usize::from(self.world.crowds[*crowd].config.profile)];
            potentials.density_grid.refresh(terrain, profile.costs(), edit.bounds);
            potentials.due = 0;
        }
        navigation.revision.add(edit);
    }
}

fn require_map(navigation: &mut Option<Navigation>) -> Result<&mut Navigation> {
    navigation
        .as_mut()
        .ok_or_else(|| Error::invalid("open ground cannot be edited; give the simulation a map"))
}
