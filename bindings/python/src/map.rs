//! Obstacles and paths.

use numpy::IntoPyArray;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use throng::{Obstacle, ObstacleId, Outline, PathFinder, Search};

use crate::arguments::{Integer, agent_id, corners, pair, place, points, whole};
use crate::error::{Failure, Fallible, guarded};
use crate::records::{Points, fields, point_array, record};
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

#[pymethods]
impl Simulation {
    /// Adds an obstacle to the map, and returns its id. The options are those of a scene's `[[obstacle]]`.
    #[pyo3(signature = (*, r#box=None, polygon=None, heights=None, name=None, open=false))]
    fn add_obstacle(
        &self,
        py: Python<'_>,
        r#box: Option<&Bound<'_, PyAny>>,
        polygon: Option<&Bound<'_, PyAny>>,
        heights: Option<&Bound<'_, PyAny>>,
        name: Option<String>,
        open: bool,
    ) -> Fallible<u64> {
        let mut outline = match (r#box, polygon) {
            (Some(given), None) => corners("box", given).map(|[a, b]| Outline::rectangle(a, b))?,
            (None, Some(given)) => Outline::polygon(points("polygon", given)?),
            _ => return Err(Failure::invalid("an obstacle needs either a `box` or a `polygon`")),
        };
        if let Some(heights) = heights {
            let [low, high] = pair("heights", heights, "(low, high)")?;
            outline = outline.heights(low, high);
        }
        let obstacle = name.into_iter().fold(Obstacle::new(outline).open(open), Obstacle::name);
        self.detached(py, |world| Ok(world.engine.add_obstacle(obstacle)?.to_bits()))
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

    /// The waypoints that an agent has yet to pass. There are none on open ground, or until its path
    /// has been found.
    fn waypoints<'py>(&self, py: Python<'py>, agent: Integer) -> Fallible<Points<'py>> {
        let mut waypoints = Vec::new();
        self.with(py, |world| Ok(world.engine.read_path(agent_id(agent)?, &mut waypoints)?))?;
        Ok(point_array(py, waypoints)?)
    }

    /// The path between two places on the map as it is now, or None. With a `radius` it is the one that
    /// such an agent would walk, and without, that of a point.
    #[pyo3(signature = (start, goal, *, radius=None, search="auto"))]
    fn find_path<'py>(
        &self,
        py: Python<'py>,
        start: &Bound<'py, PyAny>,
        goal: &Bound<'py, PyAny>,
        radius: Option<f32>,
        search: &str,
    ) -> Fallible<Option<Bound<'py, PyAny>>> {
        let (start, goal) = (place("start", start)?, place("goal", goal)?);
        let search: Search = search.parse()?;
        let map = self.with(py, |world| Ok(world.engine.map().cloned()))?;
        let map = map.ok_or_else(|| Failure::invalid("open ground has no map to find paths on"))?;
        let find = || {
            let mut finder = match radius {
                Some(radius) => PathFinder::for_body(&map, search, radius)?,
                None => PathFinder::new(&map, search)?,
            };
            Ok(finder.find(start, goal)?.cloned())
        };
        let Some(path) = py.detach(|| guarded(find))? else { return Ok(None) };
        let fields = fields!(
            py,
            waypoints = point_array(py, path.waypoints)?,
            heights = path.heights.into_pyarray(py),
            length = path.length,
        );
        Ok(Some(record("Path", &fields)?))
    }
}
