//! Sounds, memories, influence layers and the host's test of rays.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use throng::{AgentId, Place, RayTest, Recollection};

use crate::arguments::{Integer, agent_id, for_each_agent, optional_agent, place, truths, whole};
use crate::callbacks::{Callbacks, Registration};
use crate::error::Fallible;
use crate::leaves::check_callable;
use crate::records::{
    Points, fields, for_each_place, optional_place, owned, place_array, record, tuple, variant_name,
};
use crate::simulation::Simulation;

#[pymethods]
impl Simulation {
    /// Makes a sound of up to 200 dB at a metre. Without a `maker` it belongs to all teams.
    #[pyo3(signature = (position, decibels, *, maker=None))]
    fn make_sound(
        &self,
        py: Python<'_>,
        position: &Bound<'_, PyAny>,
        decibels: f32,
        maker: Option<Integer>,
    ) -> Fallible<()> {
        let (position, maker) = (place("position", position)?, optional_agent(maker)?);
        self.call(py, |engine| engine.make_sound(position, decibels, maker))
    }

    /// What an agent remembers: the agents in sight, nearest first, and then the rest, newest first.
    fn memory<'py>(&self, py: Python<'py>, agent: Integer) -> Fallible<Vec<Bound<'py, PyAny>>> {
        let (agent, mut memory) = (agent_id(agent)?, Vec::new());
        self.call(py, |engine| engine.read_memory(agent, &mut memory))?;
        let convert = |own: Recollection| {
            let fields = fields!(
                py,
                who = own.who.map(AgentId::to_bits),
                team = own.team,
                is_visible = own.is_visible,
                sense = variant_name(&own.sense),
                position = tuple(own.position),
                height = own.height,
                tick = own.tick
            );
            Ok(record("Recollection", &fields)?)
        };
        memory.into_iter().map(convert).collect()
    }

    /// Has sight and hearing call `test(start, ends)` to learn what blocks them, or with None ask the map again. It gets
    /// an (x, y, z) and rows of those, and returns whether each line is blocked. Saves do not hold it.
    fn set_ray_test(&self, py: Python<'_>, test: Option<&Bound<'_, PyAny>>) -> Fallible<()> {
        const METHOD: &str = "set_ray_test";
        test.map_or(Ok(()), |test| check_callable("test", test))?;
        let (callbacks, number) = (Arc::downgrade(&self.callbacks), self.callbacks.reserve());
        let ask = move |start: [f32; 3], ends: &[[f32; 3]], blocked: &mut [bool]| {
            Callbacks::enter(&callbacks, (number, "test"), |test| {
                let rows = place_array(test.py(), ends.iter().map(|&end| Some(Place::xyz(end))))?;
                let answers = test.call1((<(f32, f32, f32)>::from(start), rows))?;
                blocked.copy_from_slice(&for_each_agent("answers", &answers, ends.len(), truths)?);
                Ok(())
            });
        };
        let arguments = fields!(py, test = test).unbind();
        self.call(py, |engine| {
            engine.set_ray_test(test.map(|_| Arc::new(ask) as Arc<dyn RayTest>));
            Ok(())
        })?;
        self.callbacks
            .register(number, Registration { method: METHOD, arguments, subscription: None });
        self.callbacks
            .remove(|other, own| own.method == METHOD && (other != number || test.is_none()));
        Ok(())
    }

    /// The names of the influence layers.
    fn layers(&self, py: Python<'_>) -> Fallible<Vec<String>> {
        self.call(py, |engine| Ok(owned(engine.influence_layers())))
    }

    /// Adds `amount`, from 0 to 100,000, to an influence layer at a place. It shows after the next step.
    fn stamp(
        &self,
        py: Python<'_>,
        layer: &str,
        position: &Bound<'_, PyAny>,
        amount: f32,
    ) -> Fallible<()> {
        let position = place("position", position)?;
        self.call(py, |engine| engine.stamp(layer, position, amount))
    }

    /// The value of an influence layer at one place, or an array of its values at rows of places.
    fn influence<'py>(
        &self,
        py: Python<'py>,
        layer: &str,
        places: &Bound<'py, PyAny>,
    ) -> Fallible<Bound<'py, PyAny>> {
        for_each_place(places, |places| {
            self.call(py, |engine| {
                places.into_iter().map(|place| engine.influence(layer, place)).collect()
            })
        })
    }

    /// The cells of an influence layer.
    fn layer<'py>(&self, py: Python<'py>, layer: &str) -> Fallible<Bound<'py, PyAny>> {
        let grid = self.call(py, |engine| engine.influence_grid(layer))?;
        let fields = fields!(
            py,
            origin = tuple(grid.origin),
            cell_size = grid.cell_size,
            columns = grid.columns,
            rows = grid.rows,
            live_cells = grid.live_cells,
            fog_team = grid.fog_team
        );
        Ok(record("Layer", &fields)?)
    }

    /// The values of those cells, by row and column. `columns` and `rows` pick a window, each by its first index and the one
    /// after its last. On a level they are of the floor at `height`, or else the strongest of all floors.
    #[pyo3(signature = (layer, *, columns=None, rows=None, height=None))]
    fn layer_cells<'py>(
        &self,
        py: Python<'py>,
        layer: &str,
        columns: Option<[Integer; 2]>,
        rows: Option<[Integer; 2]>,
        height: Option<f32>,
    ) -> Fallible<Points<'py>> {
        let grid = self.call(py, |engine| engine.influence_grid(layer))?;
        let span = |name, given: Option<[Integer; 2]>, count| match given {
            Some([first, end]) => Fallible::Ok(whole(name, first)?..whole(name, end)?),
            None => Ok(0..count),
        };
        let (columns, rows) =
            (span("a column", columns, grid.columns)?, span("a row", rows, grid.rows)?);
        let (shape, mut values) = ([rows.len(), columns.len()], Vec::new());
        self.call_detached(py, |engine| {
            engine.read_influence(layer, columns, rows, height, &mut values)
        })?;
        Ok(values.into_pyarray(py).reshape(shape)?)
    }

    /// The middle of a layer's highest walkable cell `within` so many metres of `centre`, or None.
    fn highest_spot<'py>(
        &self,
        py: Python<'py>,
        layer: &str,
        centre: &Bound<'py, PyAny>,
        within: f32,
    ) -> Fallible<Option<Bound<'py, PyTuple>>> {
        let centre = place("centre", centre)?;
        optional_place(
            py,
            self.call(py, |engine| engine.highest_spot_place(layer, centre, within))?,
        )
    }

    /// As `highest_spot`, for the lowest.
    fn lowest_spot<'py>(
        &self,
        py: Python<'py>,
        layer: &str,
        centre: &Bound<'py, PyAny>,
        within: f32,
    ) -> Fallible<Option<Bound<'py, PyTuple>>> {
        let centre = place("centre", centre)?;
        optional_place(py, self.call(py, |engine| engine.lowest_spot_place(layer, centre, within))?)
    }
}
