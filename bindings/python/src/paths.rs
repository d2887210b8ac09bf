//! Paths, with and without an agent.

use numpy::IntoPyArray;
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use throng::Routing;

use crate::arguments::{Integer, agent_id, for_each_agent, place, places};
use crate::error::{Failure, Fallible, detached};
use crate::keys::described;
use crate::map::Map;
use crate::records::{Numbers, Points, fields, optional_place, point_array, record};
use crate::simulation::Simulation;

/// Finds paths on a map. With a `radius` they are those that such an agent would walk, and without, those of a point. It
/// takes the keys of a crowd's `routing`.
#[pyclass(frozen, module = "throng")]
pub(crate) struct PathFinder(Mutex<throng::PathFinder>);

#[pymethods]
impl PathFinder {
    #[new]
    #[pyo3(signature = (map, *, radius=None, **keys))]
    fn new(
        py: Python<'_>,
        map: &Map,
        radius: Option<f32>,
        keys: Option<Bound<'_, PyDict>>,
    ) -> Fallible<Self> {
        let routing = described(py, keys, Routing::from_toml)?;
        detached(py, || {
            Ok(Self(Mutex::new(match radius {
                Some(radius) => throng::PathFinder::for_body(&map.0, routing, radius)?,
                None => throng::PathFinder::new(&map.0, routing)?,
            })))
        })
    }

    /// The path between two places, or None.
    fn find<'py>(
        &self,
        py: Python<'py>,
        start: &Bound<'py, PyAny>,
        goal: &Bound<'py, PyAny>,
    ) -> Fallible<Option<Bound<'py, PyAny>>> {
        let (start, goal) = (place("start", start)?, place("goal", goal)?);
        let found = detached(py, || {
            let mut finder = self.0.lock();
            Ok(finder.find(start, goal)?.cloned())
        })?;
        let Some(path) = found else { return Ok(None) };
        let links: Vec<_> =
            path.links.iter().map(|own| (own.link.to_bits(), own.waypoint)).collect();
        let fields = fields!(
            py,
            waypoints = point_array(py, path.waypoints)?,
            heights = path.heights.into_pyarray(py),
            length = path.length,
            links = links,
            is_partial = path.is_partial
        );
        Ok(Some(record("Path", &fields)?))
    }

    /// The length of the path from each of `starts` to its goal, or to one goal. It is infinite where there is none.
    fn lengths<'py>(
        &self,
        py: Python<'py>,
        starts: &Bound<'py, PyAny>,
        goals: &Bound<'py, PyAny>,
    ) -> Fallible<Numbers<'py>> {
        let starts = places("starts", starts)?;
        let goals = for_each_agent("goals", goals, starts.len(), places)?;
        let lengths: Vec<f32> = detached(py, || {
            let mut finder = self.0.lock();
            let length = |(start, goal)| {
                Ok(finder.find(start, goal)?.map_or(f32::INFINITY, |path| path.length as f32))
            };
            starts.into_iter().zip(goals).map(length).collect()
        })?;
        Ok(lengths.into_pyarray(py))
    }
}

#[pymethods]
impl Simulation {
    /// The waypoints that an agent has yet to pass. There are none on open ground, or until its path
    /// has been found.
    fn waypoints<'py>(&self, py: Python<'py>, agent: Integer) -> Fallible<Points<'py>> {
        let (agent, mut waypoints) = (agent_id(agent)?, Vec::new());
        self.call(py, |engine| engine.read_path(agent, &mut waypoints))?;
        Ok(point_array(py, waypoints)?)
    }

    /// The z of each of those.
    fn waypoint_heights<'py>(&self, py: Python<'py>, agent: Integer) -> Fallible<Numbers<'py>> {
        let (agent, mut heights) = (agent_id(agent)?, Vec::new());
        self.call(py, |engine| engine.read_path_heights(agent, &mut heights))?;
        Ok(heights.into_pyarray(py))
    }

    /// The unit direction in which an agent's flow field or potential field would lead it from `position`, or None.
    fn flow<'py>(
        &self,
        py: Python<'py>,
        agent: Integer,
        position: &Bound<'py, PyAny>,
    ) -> Fallible<Option<Bound<'py, PyTuple>>> {
        let (agent, position) = (agent_id(agent)?, place("position", position)?);
        optional_place(py, self.call(py, |engine| engine.flow(agent, position))?)
    }

    /// The path between two places on the map as it is now, or None. The options are those of `PathFinder`, which is
    /// faster for many paths.
    #[pyo3(signature = (start, goal, *, radius=None, **keys))]
    fn find_path<'py>(
        &self,
        py: Python<'py>,
        start: &Bound<'py, PyAny>,
        goal: &Bound<'py, PyAny>,
        radius: Option<f32>,
        keys: Option<Bound<'py, PyDict>>,
    ) -> Fallible<Option<Bound<'py, PyAny>>> {
        let map = self
            .map(py)?
            .ok_or_else(|| Failure::invalid("open ground has no map to find paths on"))?;
        PathFinder::new(py, &map, radius, keys)?.find(py, start, goal)
    }
}
