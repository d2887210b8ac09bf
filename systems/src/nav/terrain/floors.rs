//! The floors of a level that lie above one another.

use glam::{Vec2, Vec3};

use super::{MapKind, Terrain};
use crate::nav::Region;
use crate::spatial::{FloorGrid, TILE_CELLS, Tiling, rows_between};

/// The points along each side of a region at which its lowest floor is looked for.
const SAMPLES: u32 = 24;
/// Metres by which the ground between those points may be higher or lower than at them.
const UNEVENNESS: f32 = 0.5;

impl Terrain {
    /// The heights of a level's floors at `point`, from the lowest, whatever obstacles stand there.
    pub fn floors_at(&self, point: Vec2) -> smallvec::SmallVec<[f32; 8]> {
        let MapKind::Level(mesh) = &self.kind else { return Default::default() };
        let mut heights = mesh.original().heights_at(point.as_dvec2());
        heights.sort_by(f32::total_cmp);
        heights.dedup_by(|a, b| self.is_same_floor(*a, *b));
        heights
    }

    /// Whether the lower of two places has a floor overhead that the higher is on or above, or the line between the eyes at
    /// both goes through the floor of the higher where that overhangs other ground.
    #[inline]
    pub fn is_floor_between(&self, a: Vec3, b: Vec3) -> bool {
        let (low, high) = if a.z < b.z { (a, b) } else { (b, a) };
        let Some(tolerance) = self.floor_tolerance().filter(|&own| high.z - low.z >= own) else {
            return false;
        };
        let between = low.z + tolerance..high.z + UNEVENNESS;
        let pierces = |share: f32| {
            let floors = self.floors_at(low.lerp(high, share).truncate());
            floors.iter().skip(1).any(|height| (height - high.z).abs() < UNEVENNESS)
        };
        self.floors_at(low.truncate()).iter().any(|height| between.contains(height))
            || pierces((1.0 - self.eye_height() / (high.z - low.z)).max(0.0))
    }

    /// The heights between which the lowest floor in `region` lies. `None` unless the map is a level with ground there,
    /// all of it loaded.
    pub fn lowest_floor(&self, region: &Region) -> Option<[f32; 2]> {
        let (tolerance, (low, high)) = (self.floor_tolerance()?, region.bounds());
        let share = |at: u32| {
            (Vec2::new((at % SAMPLES) as f32, (at / SAMPLES) as f32) + 0.5) / SAMPLES as f32
        };
        let spread =
            (0..SAMPLES * SAMPLES).map(|at| region.nearest(low + (high - low) * share(at)));
        let points: Vec<Vec2> = region.piece_centres().chain(spread).collect();
        points.iter().all(|&point| !self.is_unloaded(point)).then_some(())?;
        let mut stacks: Vec<_> = points
            .iter()
            .map(|&point| self.floors_at(point))
            .filter(|stack| !stack.is_empty())
            .collect();
        stacks.sort_by(|a, b| a[0].total_cmp(&b[0]));
        // The floor goes on up a slope, but not to the height of any that lies over it.
        let (bottom, step) =
            (stacks.first()?[0], tolerance + (high - low).max_element() / SAMPLES as f32);
        let (mut top, mut ceiling) = (bottom, f32::INFINITY);
        for stack in &stacks {
            if stack[0] > top + step || stack[0] > ceiling - tolerance {
                break;
            }
            (top, ceiling) = (stack[0], stack.get(1).map_or(ceiling, |&above| ceiling.min(above)));
        }
        Some([bottom - UNEVENNESS, (top + UNEVENNESS).min(ceiling - UNEVENNESS).max(bottom)])
    }

    /// A grid of a level's floors; `None` for another map.
    pub fn floor_grid(&self, tiling: Tiling) -> Option<FloorGrid> {
        let mut grid = FloorGrid::new(tiling, self.floor_tolerance()?);
        self.survey_floors(&mut grid, tiling.bounds());
        Some(grid)
    }

    /// About as many nodes as a grid has that covers the tiles with ground, once for each floor in their middle.
    pub fn estimate_nodes(&self, tiling: &Tiling) -> usize {
        let pages = (0..tiling.tile_count())
            .filter(|&tile| self.has_ground_near(tiling, tile))
            .map(|tile| self.floors_at(tiling.disc_round(tile).0).len().max(1));
        pages.sum::<usize>().saturating_mul(TILE_CELLS)
    }

    /// Whether a tile may have ground, whatever obstacles stand there.
    pub(in crate::nav) fn has_ground_near(&self, tiling: &Tiling, tile: usize) -> bool {
        let (centre, radius) = tiling.disc_round(tile);
        match &self.kind {
            MapKind::Level(mesh) => {
                mesh.original().spots_near(centre.as_dvec2(), radius.into()).next().is_some()
            }
            MapKind::Grid(_, walls) | MapKind::Flat(_, walls) => {
                !self.is_in_wall(centre) || !walls.has_room(centre, radius)
            }
            MapKind::Air(_) => false,
        }
    }

    /// The box in which [`Self::survey_floors`] may change nodes, with their sides.
    pub fn surveyed_box(&self, grid: &FloorGrid, (low, high): (Vec2, Vec2)) -> (Vec2, Vec2) {
        let margin = 3.0 * grid.tiling().cell_size() + self.obstacle_margin();
        (low - margin, high + margin)
    }

    /// Brings the nodes of `grid` in and round a box up to date.
    pub fn survey_floors(&self, grid: &mut FloorGrid, bounds: (Vec2, Vec2)) {
        let MapKind::Level(mesh) = &self.kind else { return };
        let ((low, high), tiling) = (self.surveyed_box(grid, bounds), *grid.tiling());
        let size = tiling.cell_size();
        let [surveyed, joined] = [low + size, low].map(|low| tiling.span((low, high - size)));
        let tiles: Vec<usize> = (tiling.tiles_in(joined))
            .filter(|&tile| !grid.pages_of(tile).is_empty() || self.has_ground_near(&tiling, tile))
            .collect();
        let cells =
            |span| tiles.iter().flat_map(move |&tile| rows_between(tiling.clip(span, tile)));
        let mut spots = Vec::new();
        for cell in cells(surveyed) {
            spots.clear();
            spots.extend(
                mesh.original().spots_near(tiling.centre(cell).as_dvec2(), 0.71 * f64::from(size)),
            );
            grid.set_floors(cell, &mut spots);
        }
        for cell in cells(joined) {
            grid.join(cell, |from, to| self.has_ground(from) && self.is_clear(from, to, 0.0));
        }
    }

    /// The edges of a level's ground that may touch a box, each with the ground on its left.
    pub fn edges_in(&self, (low, high): (Vec2, Vec2), with_obstacles: bool) -> Vec<[Vec3; 2]> {
        let MapKind::Level(mesh) = &self.kind else { return Vec::new() };
        (if with_obstacles { mesh.current() } else { mesh.original() })
            .walls_in(low.as_dvec2(), high.as_dvec2())
    }
}
