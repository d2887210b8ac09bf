//! Changes to the map of a running simulation: obstacles, areas, links, ground and tiles.

use std::path::PathBuf;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use throng::{
    Area, AreaId, Bake, BakedLevel, LevelTile, Link, LinkId, Obstacle, ObstacleId, Outline,
};

use crate::arguments::{Integer, corners, whole};
use crate::error::{Fallible, detached};
use crate::keys::described;
use crate::map::{Map, read_level};
use crate::simulation::Simulation;

/// An obstacle, as Python may refer to it.
enum ObstacleKey {
    Name(String),
    Id(Integer),
}

impl FromPyObject<'_, '_> for ObstacleKey {
    type Error = PyErr;

    fn extract(key: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let known = key.extract().map(Self::Name).or_else(|_| key.extract().map(Self::Id));
        known.map_err(|_| PyTypeError::new_err("an obstacle must be given by its id or its name"))
    }
}

impl ObstacleKey {
    fn find(&self, engine: &throng::Simulation) -> Fallible<ObstacleId> {
        match self {
            Self::Name(name) => Ok(engine.obstacle_named(name)?),
            Self::Id(number) => whole("obstacle", *number).map(ObstacleId::from_bits),
        }
    }
}

/// One baked tile of a level. The constructor takes it from a .navmesh file, by its column and row.
#[pyclass(frozen, module = "throng")]
pub(crate) struct Tile(LevelTile);

#[pymethods]
impl Tile {
    #[new]
    fn new(py: Python<'_>, path: PathBuf, tile: [i32; 2]) -> Fallible<Self> {
        detached(py, || Ok(Self(BakedLevel::load(path)?.tile(tile)?)))
    }

    /// Bakes the tile at a column and row from the `triangles` in and near it, by the keys of `[map.bake]`.
    #[staticmethod]
    #[pyo3(signature = (triangles, tile, **keys))]
    fn bake(
        py: Python<'_>,
        triangles: &Bound<'_, PyAny>,
        tile: [i32; 2],
        keys: Option<Bound<'_, PyDict>>,
    ) -> Fallible<Self> {
        let (level, bake) = (read_level(triangles)?, described(py, keys, Bake::from_toml)?);
        detached(py, || Ok(Self(LevelTile::bake(&level, &bake, tile)?)))
    }

    /// Writes it as a .navmesh file, whole or not at all.
    fn save(&self, py: Python<'_>, path: PathBuf) -> Fallible<()> {
        detached(py, || Ok(self.0.save(path)?))
    }
}

#[pymethods]
impl Simulation {
    /// The map with its obstacles as they are now, which later edits do not change; None on open ground. While it is
    /// kept, the next edit copies the map.
    #[getter]
    pub(crate) fn map(&self, py: Python<'_>) -> Fallible<Option<Map>> {
        self.call(py, |engine| Ok(engine.map().cloned().map(Map)))
    }

    /// A number that changes whenever the map does, other than by its obstacles.
    #[getter]
    fn map_version(&self, py: Python<'_>) -> Fallible<u64> {
        self.call(py, |engine| Ok(engine.map_version()))
    }

    /// Adds an obstacle by the keys of a scene's `[[obstacle]]`, and returns its id.
    #[pyo3(signature = (**keys))]
    fn add_obstacle(&self, py: Python<'_>, keys: Option<Bound<'_, PyDict>>) -> Fallible<u64> {
        let obstacle = described(py, keys, Obstacle::from_toml)?;
        Ok(self.call_detached(py, |engine| engine.add_obstacle(obstacle))?.to_bits())
    }

    /// Removes an obstacle, by its id or its name.
    fn remove_obstacle(&self, py: Python<'_>, obstacle: ObstacleKey) -> Fallible<()> {
        self.detached(py, |world| {
            Ok(world.engine.remove_obstacle(obstacle.find(&world.engine)?)?)
        })
    }

    /// Opens or closes an obstacle, by its id or its name. An open one blocks nothing.
    fn set_open(&self, py: Python<'_>, obstacle: ObstacleKey, open: bool) -> Fallible<()> {
        self.detached(py, |world| Ok(world.engine.set_open(obstacle.find(&world.engine)?, open)?))
    }

    /// Whether an obstacle is open, by its id or its name.
    fn is_open(&self, py: Python<'_>, obstacle: ObstacleKey) -> Fallible<bool> {
        self.with(py, |world| Ok(world.engine.is_open(obstacle.find(&world.engine)?)?))
    }

    /// Lays an area over the ground by the keys of a `[[map.area]]`, and returns its id.
    #[pyo3(signature = (**keys))]
    fn add_area(&self, py: Python<'_>, keys: Option<Bound<'_, PyDict>>) -> Fallible<u64> {
        let (area, outline) = described(py, keys, Area::from_toml)?;
        Ok(self.call_detached(py, |engine| engine.add_area(area, outline))?.to_bits())
    }

    /// Removes an area that was added to the simulation, and uncovers what was there.
    fn remove_area(&self, py: Python<'_>, area: Integer) -> Fallible<()> {
        let area = AreaId::from_bits(whole("area", area)?);
        self.call_detached(py, |engine| engine.remove_area(area))
    }

    /// Sets the cost of a metre for every area and link that has this name or flag.
    fn set_cost(&self, py: Python<'_>, name: &str, cost: f32) -> Fallible<()> {
        self.call_detached(py, |engine| engine.set_cost(name, cost))
    }

    /// Adds a link by the keys of a `[[map.link]]`, with `from_` for `from`, and returns its id.
    #[pyo3(signature = (**keys))]
    fn add_link(&self, py: Python<'_>, keys: Option<Bound<'_, PyDict>>) -> Fallible<u64> {
        let link = described(py, keys, Link::from_toml)?;
        Ok(self.call_detached(py, |engine| engine.add_link(link))?.to_bits())
    }

    /// Removes any link of the map. Agents that are on it finish their crossing.
    fn remove_link(&self, py: Python<'_>, link: Integer) -> Fallible<()> {
        let link = LinkId::from_bits(whole("link", link)?);
        self.call_detached(py, |engine| engine.remove_link(link))
    }

    /// Makes ground or wall, for good, of all that is in a `box` or a `polygon`, perhaps only between two `heights`.
    #[pyo3(signature = (walkable, **keys))]
    fn set_walkable(
        &self,
        py: Python<'_>,
        walkable: bool,
        keys: Option<Bound<'_, PyDict>>,
    ) -> Fallible<()> {
        let outline = described(py, keys, Outline::from_toml)?;
        self.call_detached(py, |engine| engine.set_walkable(outline, walkable))
    }

    /// Puts a tile into the level, in place of any that is there. It must have the level's settings.
    fn load_tile(&self, py: Python<'_>, tile: &Tile) -> Fallible<()> {
        self.call_detached(py, |engine| engine.load_tile(&tile.0))
    }

    /// Takes the tile at a column and row out of the level. Agents in it wait.
    fn unload_tile(&self, py: Python<'_>, tile: [i32; 2]) -> Fallible<()> {
        self.call_detached(py, |engine| engine.unload_tile(tile))
    }

    /// Swaps the map for one of its kind that differs only between the two corners of `changed`. This prepares the whole
    /// map anew, so prefer the other edits.
    fn replace_map(&self, py: Python<'_>, map: &Map, changed: &Bound<'_, PyAny>) -> Fallible<()> {
        let [corner, opposite] = corners("changed", changed)?;
        self.call_detached(py, |engine| engine.replace_map(map.0.clone(), corner, opposite))
    }
}
