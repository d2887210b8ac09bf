//! The ground from which some goals can be reached, if all doors were open.

use glam::Vec3;
use rustc_hash::FxHashSet;

use super::{MapKind, Terrain};
use crate::nav::Grid;

/// The islands, for a body of one size, from which ground or links lead to any of some goals.
pub struct Catchment<'a> {
    terrain: &'a Terrain,
    /// A grid again, if it has obstacles, without those.
    bare: Option<Terrain>,
    radius: f32,
    islands: FxHashSet<u32>,
}

impl<'a> Catchment<'a> {
    /// A goal whose height is NaN is on all floors there.
    pub fn new(terrain: &'a Terrain, radius: f32, goals: impl Iterator<Item = Vec3>) -> Self {
        let bare = match &terrain.kind {
            MapKind::Grid(grid, _) if terrain.has_obstacles() => {
                let cells = grid.base_cells().0;
                Some(Terrain::grid(Grid::new(
                    cells.size(),
                    grid.cell_size(),
                    grid.bounds().0,
                    |cell| cells.is_open(cell).then_some(0),
                )))
            }
            _ => None,
        };
        let mut own = Self { terrain, bare, radius, islands: FxHashSet::default() };
        for goal in goals {
            let floors = terrain.floors_at(goal.truncate()).into_iter().filter(|_| goal.z.is_nan());
            for place in floors.map(|height| goal.with_z(height)).chain([goal]) {
                let island = own.island(
                    own.bare
                        .as_ref()
                        .unwrap_or(terrain)
                        .standing_place(place, radius)
                        .unwrap_or(place),
                );
                own.islands.extend(island);
            }
        }
        let width = terrain.as_mesh().map_or(0.0, |mesh| mesh.width(radius));
        let links = terrain.links().iter().filter(|link| !link.is_removed && link.width >= width);
        let mut bridges: Vec<[u32; 2]> =
            links.filter_map(|link| Some([own.island(link.to)?, own.island(link.from)?])).collect();
        bridges.sort_unstable();
        let mut waiting: Vec<u32> = own.islands.iter().copied().collect();
        while let Some(island) = waiting.pop() {
            let inward = bridges[bridges.partition_point(|bridge| bridge[0] < island)..]
                .iter()
                .take_while(|bridge| bridge[0] == island);
            waiting.extend(inward.map(|bridge| bridge[1]).filter(|&from| own.islands.insert(from)));
        }
        own
    }

    fn island(&self, place: Vec3) -> Option<u32> {
        match self.terrain.as_mesh() {
            Some(mesh) => mesh.bare_island(place, self.radius),
            None => self.bare.as_ref().unwrap_or(self.terrain).island(place, self.radius),
        }
    }

    /// Whether a goal can be reached from a walkable `place`.
    pub fn contains(&self, place: Vec3) -> bool {
        self.island(place).is_some_and(|island| self.islands.contains(&island))
    }
}
