//! Asking which agents are somewhere.

use numpy::IntoPyArray;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat};
use throng::{AgentId, Hit, Query};

use crate::actors::Actors;
use crate::arguments::{Integer, agent_ids, elements, numbers, places, point, points, whole};
use crate::error::{Failure, Fallible};
use crate::records::{fields, record};
use crate::simulation::{Simulation, World};

/// An argument that has an item for each query, or one for all.
struct Column<T>(Vec<T>);

impl<T: Copy> Column<T> {
    fn at(&self, index: usize) -> T {
        self.0[if self.0.len() == 1 { 0 } else { index }]
    }
}

/// Reads arguments, and learns the number of queries from them.
#[derive(Default)]
struct Columns {
    count: Option<usize>,
}

impl Columns {
    fn read<T>(
        &mut self,
        name: &str,
        given: &Bound<'_, PyAny>,
        read: fn(&str, &Bound<'_, PyAny>) -> Fallible<Vec<T>>,
    ) -> Fallible<Column<T>> {
        let items = read(name, given)?;
        if items.len() != 1 && *self.count.get_or_insert(items.len()) != items.len() {
            let (given, count) = (items.len(), self.count.unwrap_or(1));
            return Err(Failure::invalid(format!(
                "`{name}` has {given} items for {count} queries; give one for each, or one for all"
            )));
        }
        Ok(Column(items))
    }
}

fn wholes(name: &str, given: &Bound<'_, PyAny>) -> Fallible<Vec<u32>> {
    let convert = |number: f64| match number.fract() {
        0.0 => whole(name, number as Integer),
        _ => Err(Failure::invalid(format!("{name} is {number}, but must be a whole number"))),
    };
    elements(given)?.1.into_iter().map(convert).collect()
}

#[derive(Default)]
struct Filters {
    teams: Option<Vec<u32>>,
    masks: Option<Column<u32>>,
    ignored: Option<Column<AgentId>>,
    heights: Option<[f32; 2]>,
    limit: Option<usize>,
    in_sight: bool,
}

impl Filters {
    fn read(given: Option<&Bound<'_, PyDict>>, columns: &mut Columns) -> Fallible<Self> {
        let mut own = Self::default();
        for (name, value) in given.into_iter().flatten().filter(|(_, value)| !value.is_none()) {
            match name.extract::<String>()?.as_str() {
                "teams" => own.teams = Some(wholes("a team", &value)?),
                "team_masks" => own.masks = Some(columns.read("team_masks", &value, wholes)?),
                "ignore" => {
                    own.ignored = Some(columns.read("ignore", &value, |_, ids| agent_ids(ids))?)
                }
                "heights" => own.heights = Some(point("heights", &value)?),
                "limit" => own.limit = Some(whole("limit", value.extract()?)?),
                "in_sight" => own.in_sight = value.is_truthy()?,
                other => {
                    let choices = "teams, team_masks, ignore, heights, limit and in_sight";
                    return Err(PyTypeError::new_err(format!(
                        "a query has no filter `{other}`, but only {choices}"
                    ))
                    .into());
                }
            }
        }
        match own.teams.is_some() && own.masks.is_some() {
            true => Err(Failure::invalid("give `teams` or `team_masks`, and not both")),
            false => Ok(own),
        }
    }

    fn apply(&self, query: Query, index: usize) -> Query {
        let mut query =
            self.teams.iter().fold(query, |query, teams| query.teams(teams.iter().copied()));
        query = self.masks.iter().fold(query, |query, masks| query.team_mask(masks.at(index)));
        query = self.ignored.iter().fold(query, |query, ids| query.except(ids.at(index)));
        query = self.heights.iter().fold(query, |query, &[low, high]| query.heights(low, high));
        query = self.limit.into_iter().fold(query, Query::limit);
        if self.in_sight { query.in_sight() } else { query }
    }
}

/// The answers to some queries, as Python's `Hits` has them.
struct Answers {
    offsets: Vec<i64>,
    agents: Vec<u64>,
    distances: Vec<f32>,
}

impl Answers {
    fn of(hits: &[Hit], ends: &[usize]) -> Self {
        Self {
            offsets: [0].iter().chain(ends).map(|&end| end as i64).collect(),
            agents: hits.iter().map(|hit| hit.agent.to_bits()).collect(),
            distances: hits.iter().map(|hit| hit.distance).collect(),
        }
    }

    fn record<'py>(self, py: Python<'py>) -> Fallible<Bound<'py, PyAny>> {
        let Self { offsets, agents, distances } = self;
        let fields = fields!(
            py,
            offsets = offsets.into_pyarray(py),
            agents = agents.into_pyarray(py),
            distances = distances.into_pyarray(py)
        );
        Ok(record("Hits", &fields)?)
    }
}

impl Columns {
    /// Reads the `filters`, and applies them to the `query` of each index.
    fn queries<Make: Fn(usize) -> Query + Send>(
        mut self,
        filters: Option<&Bound<'_, PyDict>>,
        query: Make,
    ) -> Fallible<impl Iterator<Item = Query> + Send + use<Make>> {
        let filters = Filters::read(filters, &mut self)?;
        Ok((0..self.count.unwrap_or(1)).map(move |index| filters.apply(query(index), index)))
    }
}

impl Simulation {
    fn answer(
        &self,
        py: Python<'_>,
        queries: impl Iterator<Item = Query> + Send,
    ) -> Fallible<Answers> {
        self.check_can_step()?;
        self.detached(py, |World { engine, hits, .. }| {
            engine.query_batch(queries, hits)?;
            Ok(Answers::of(hits.all(), hits.ends()))
        })
    }
}

impl Actors {
    fn answer(&self, _: Python<'_>, queries: impl Iterator<Item = Query>) -> Fallible<Answers> {
        self.once(|actor| {
            let (mut all, mut ends, mut hits) = (Vec::new(), Vec::new(), Vec::new());
            for query in queries {
                actor.query(query, &mut hits)?;
                all.append(&mut hits);
                ends.push(all.len());
            }
            Ok(Answers::of(&all, &ends))
        })
    }
}

/// Gives a class that has `answer` a method for each shape of query.
macro_rules! query_methods {
    ($class:ident) => {
        #[pymethods]
        impl $class {
            /// The `Hits` of the agents whose centres are within `radius` of each of `centres`. In all queries, an argument has an
            /// item for each query or one for all.
            ///
            /// The filters are a list of `teams`, or `team_masks` with a bit for each team; an agent to `ignore`; a range of
            /// `heights`; a `limit` to the number of agents, which keeps the nearest; and `in_sight`, to leave out those behind walls.
            #[pyo3(signature = (centres, radius, **filters))]
            fn within<'py>(
                &self,
                py: Python<'py>,
                centres: &Bound<'py, PyAny>,
                radius: &Bound<'py, PyAny>,
                filters: Option<&Bound<'py, PyDict>>,
            ) -> Fallible<Bound<'py, PyAny>> {
                let mut columns = Columns::default();
                let (centres, radii) = (
                    columns.read("centres", centres, places)?,
                    columns.read("radius", radius, numbers)?,
                );
                self.answer(
                    py,
                    columns.queries(filters, |index| {
                        Query::within(centres.at(index), radii.at(index))
                    })?,
                )?
                .record(py)
            }

            /// As `within`, for the `count` agents that are nearest to each of `centres`, however far off.
            #[pyo3(signature = (centres, count=1, **filters))]
            fn nearest<'py>(
                &self,
                py: Python<'py>,
                centres: &Bound<'py, PyAny>,
                count: Integer,
                filters: Option<&Bound<'py, PyDict>>,
            ) -> Fallible<Bound<'py, PyAny>> {
                let mut columns = Columns::default();
                let (centres, count) =
                    (columns.read("centres", centres, places)?, whole("count", count)?);
                if let Some(true) = filters.map(|filters| filters.contains("limit")).transpose()? {
                    return Err(Failure::invalid(
                        "`count` is the limit of `nearest`; give no other",
                    ));
                }
                self.answer(
                    py,
                    columns.queries(filters, |index| Query::nearest(centres.at(index), count))?,
                )?
                .record(py)
            }

            /// As `within`, for the agents whose centres are in the box between two opposite corners.
            #[pyo3(signature = (corners, opposites, **filters))]
            fn in_box<'py>(
                &self,
                py: Python<'py>,
                corners: &Bound<'py, PyAny>,
                opposites: &Bound<'py, PyAny>,
                filters: Option<&Bound<'py, PyDict>>,
            ) -> Fallible<Bound<'py, PyAny>> {
                let mut columns = Columns::default();
                let (corners, opposites) = (
                    columns.read("corners", corners, points)?,
                    columns.read("opposites", opposites, points)?,
                );
                self.answer(
                    py,
                    columns.queries(filters, |index| {
                        Query::in_box(corners.at(index), opposites.at(index))
                    })?,
                )?
                .record(py)
            }

            /// As `within`, for those that are also in a cone round a direction, whose whole `angle` is in degrees.
            #[pyo3(signature = (apexes, directions, angle, radius, **filters))]
            fn in_cone<'py>(
                &self,
                py: Python<'py>,
                apexes: &Bound<'py, PyAny>,
                directions: &Bound<'py, PyAny>,
                angle: &Bound<'py, PyAny>,
                radius: &Bound<'py, PyAny>,
                filters: Option<&Bound<'py, PyDict>>,
            ) -> Fallible<Bound<'py, PyAny>> {
                let mut columns = Columns::default();
                let (apexes, directions) = (
                    columns.read("apexes", apexes, places)?,
                    columns.read("directions", directions, points)?,
                );
                let (angles, radii) = (
                    columns.read("angle", angle, numbers)?,
                    columns.read("radius", radius, numbers)?,
                );
                self.answer(
                    py,
                    columns.queries(filters, |index| {
                        Query::in_cone(
                            apexes.at(index),
                            directions.at(index),
                            angles.at(index),
                            radii.at(index),
                        )
                    })?,
                )?
                .record(py)
            }

            /// As `within`, for the agents whose bodies a line passes through. Distances are along it.
            #[pyo3(signature = (starts, ends, **filters))]
            fn ray<'py>(
                &self,
                py: Python<'py>,
                starts: &Bound<'py, PyAny>,
                ends: &Bound<'py, PyAny>,
                filters: Option<&Bound<'py, PyDict>>,
            ) -> Fallible<Bound<'py, PyAny>> {
                self.sweep(py, starts, ends, &PyFloat::new(py, 0.0), filters)
            }

            /// As `ray`, for something that reaches `radius` to each side of the line.
            #[pyo3(signature = (starts, ends, radius, **filters))]
            fn sweep<'py>(
                &self,
                py: Python<'py>,
                starts: &Bound<'py, PyAny>,
                ends: &Bound<'py, PyAny>,
                radius: &Bound<'py, PyAny>,
                filters: Option<&Bound<'py, PyDict>>,
            ) -> Fallible<Bound<'py, PyAny>> {
                let mut columns = Columns::default();
                let (starts, ends) =
                    (columns.read("starts", starts, places)?, columns.read("ends", ends, places)?);
                let radii = columns.read("radius", radius, numbers)?;
                self.answer(
                    py,
                    columns.queries(filters, |index| {
                        Query::sweep(starts.at(index), ends.at(index), radii.at(index))
                    })?,
                )?
                .record(py)
            }
        }
    };
}

query_methods!(Simulation);
query_methods!(Actors);
