//! Changes to any kind of map.

use std::sync::Arc;

use glam::Vec2;

use super::{MapKind, Obstacle, Terrain};
use crate::nav::costs::MANY_AREAS;
use crate::nav::patches::Patches;
use crate::nav::{Area, OffMeshLink, Patch, Region};

impl Terrain {
    pub(super) fn count_edit(&mut self) {
        self.version = self.version.wrapping_add(1);
    }

    /// Gives `area` to the ground in `region` for good, and drops all that was prepared. The air has no areas.
    pub fn paint(&mut self, region: &Region, area: Area) {
        match &mut self.kind {
            MapKind::Grid(grid, _) => grid.paint(region, area),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => mesh.paint(region, area),
            MapKind::Air(_) => {}
        }
    }

    fn patch_list(&self) -> Option<&Patches> {
        match &self.kind {
            MapKind::Grid(grid, _) => Some(&grid.patches),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => Some(&mesh.overlay.patches),
            MapKind::Air(_) => None,
        }
    }

    /// The patches with their names, oldest first.
    pub fn patches(&self) -> impl Iterator<Item = (u32, &Patch)> {
        let all = self.patch_list().into_iter().flat_map(|patches| patches.index.numbered());
        all.map(|(name, patch)| (name as u32, patch))
    }

    /// The patch called `name`, if there is one.
    pub fn patch(&self, name: u32) -> Option<&Patch> {
        self.patch_list()?.index.get(name.into())
    }

    /// Lays `area` over the ground in `region` until the patch called `name` is removed. Names must rise.
    pub fn add_patch(&mut self, name: u32, region: &Arc<Region>, area: Area) {
        match &mut self.kind {
            MapKind::Grid(grid, _) => grid.add_patch(name.into(), region, area),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => {
                mesh.add_patch(name.into(), region, area)
            }
            MapKind::Air(_) => {}
        }
        self.count_edit();
    }

    /// Removes the patch called `name`, if there is one.
    pub fn remove_patch(&mut self, name: u32) {
        match &mut self.kind {
            MapKind::Grid(grid, _) => grid.remove_patch(name.into()),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => mesh.remove_patch(name.into()),
            MapKind::Air(_) => {}
        }
        self.count_edit();
    }

    /// Takes account of new costs for some `areas`, or of a new area if there are none: frees the tables for the old costs.
    pub fn reprice(&mut self, areas: &[Area]) {
        // A tile of one area has one table for all costs.
        let is_stale = |own: &[Area]| {
            own.len() >= MANY_AREAS || own.len() > 1 && areas.iter().any(|area| own.contains(area))
        };
        match &mut self.kind {
            MapKind::Grid(grid, _) => grid.drop_tables(is_stale),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => mesh.drop_tables(is_stale),
            MapKind::Air(_) => {}
        }
        self.count_edit();
    }

    /// Boxes that together hold all the ground and links of `area`.
    pub fn boxes_round(&self, area: Area) -> Vec<(Vec2, Vec2)> {
        match &self.kind {
            MapKind::Grid(grid, _) => grid.extent_of(area).into_iter().collect(),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => {
                let (tiling, lows) = (
                    mesh.tiling(),
                    mesh.tiles_with(area).map(|tile| mesh.tiling().low_corner(tile)),
                );
                lows.map(|low| {
                    ((low + 1e-4 * tiling.side).as_vec2(), (low + 0.9999 * tiling.side).as_vec2())
                })
                .collect()
            }
            MapKind::Air(_) => Vec::new(),
        }
    }

    /// Adds a one-way off-mesh link at the end of the list. Other maps than meshes ignore it.
    pub fn add_link(&mut self, link: OffMeshLink) {
        self.set_link(self.links().len() as u32, link);
    }

    /// Puts a link at `index` in the list, which may be its end.
    pub fn set_link(&mut self, index: u32, link: OffMeshLink) {
        if let MapKind::Flat(mesh, _) | MapKind::Level(mesh) = &mut self.kind {
            mesh.set_link(index, link);
        }
        self.count_edit();
    }

    /// Makes ground or wall of `region` for good. Returns a box round all that may have changed.
    pub fn set_walkable(
        &mut self,
        region: &Region,
        is_walkable: bool,
    ) -> Result<(Vec2, Vec2), &'static str> {
        if self.network.is_some() {
            return Err("the ground under waypoints cannot change; use an obstacle");
        }
        let ((low, high), margin) = (region.bounds(), self.cell_width());
        let within = (low - margin, high + margin);
        match &mut self.kind {
            MapKind::Air(_) => return Err("an airspace has no ground; use an obstacle"),
            MapKind::Level(_) if is_walkable => {
                return Err(
                    "new ground on a level needs heights; bake its tile again and load that",
                );
            }
            MapKind::Level(mesh) => {
                mesh.close_ground(region);
                self.level_tiles
                    .iter_mut()
                    .for_each(|tiles| tiles.closed.push(Arc::new(region.clone())));
            }
            MapKind::Grid(grid, walls) => {
                if grid.set_walkable(region, is_walkable) {
                    walls.renew_ground(within, |near| grid.walls_in(near));
                }
            }
            MapKind::Flat(mesh, walls) => {
                if is_walkable {
                    mesh.open_ground(region)?
                } else {
                    mesh.close_ground(region)
                }
                walls.renew_ground(within, |near| mesh.boundary_walls(Some(near)));
            }
        }
        self.count_edit();
        Ok(within)
    }

    /// The width of a grid's cells, whatever their shape; 0 for another map.
    pub fn cell_width(&self) -> f32 {
        self.cell_size().or_else(|| self.as_mesh()?.cell_size()).unwrap_or(0.0)
    }

    /// Blocks `region` until the obstacle called `name` is removed.
    pub fn add_obstacle(&mut self, name: u32, region: &Arc<Region>) -> Result<(), &'static str> {
        let number = self.obstacles.last_key_value().map_or(0, |(last, _)| last + 1);
        match &mut self.kind {
            MapKind::Grid(grid, _) => grid.add_obstacle(number, region),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => mesh.add_obstacle(number, region),
            MapKind::Air(air) => air.add_obstacles(std::iter::once(&**region), false)?,
        }
        let walls = match &mut self.kind {
            MapKind::Grid(_, walls) | MapKind::Flat(_, walls) => {
                region.outline.iter().map(|&ends| walls.add(ends)).collect()
            }
            MapKind::Level(_) | MapKind::Air(_) => Vec::new(),
        };
        self.obstacles.insert(number, Obstacle { name, region: region.clone(), walls });
        self.numbers.insert(name, number);
        self.low_obstacles += usize::from(region.has_heights());
        self.count_edit();
        Ok(())
    }

    /// Removes the obstacle called `name`, if there is one.
    pub fn remove_obstacle(&mut self, name: u32) -> Result<(), &'static str> {
        let Some(&at) = self.numbers.get(&name) else {
            return Ok(());
        };
        match &mut self.kind {
            MapKind::Grid(grid, _) => grid.remove_obstacle(at),
            MapKind::Flat(mesh, _) | MapKind::Level(mesh) => mesh.remove_obstacle(at),
            MapKind::Air(air) => {
                let others = self.obstacles.values().filter(|obstacle| obstacle.name != name);
                air.add_obstacles(others.map(|obstacle| &*obstacle.region), true)?;
            }
        }
        self.numbers.remove(&name);
        let Some(Obstacle { region, walls: wall_ids, .. }) = self.obstacles.remove(&at) else {
            return Ok(());
        };
        self.low_obstacles -= usize::from(region.has_heights());
        if let MapKind::Grid(_, walls) | MapKind::Flat(_, walls) = &mut self.kind {
            wall_ids
                .into_iter()
                .zip(&region.outline)
                .for_each(|(number, &ends)| walls.remove(number, ends));
        }
        self.count_edit();
        Ok(())
    }
}
