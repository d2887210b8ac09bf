//! Lines and faces, which any renderer can draw.

use numpy::{IntoPyArray, PyArrayMethods};
use pyo3::prelude::*;
use throng::{Face, FaceKind, Line};

use crate::arguments::{Integer, agent_id};
use crate::error::Fallible;
use crate::records::{fields, record, variant_name};
use crate::simulation::Simulation;

/// Each shape is its corners, its kind and its number.
fn drawing<'py, const N: usize>(
    py: Python<'py>,
    shapes: impl Iterator<Item = ([[f32; 3]; N], String, f64)>,
) -> Fallible<Bound<'py, PyAny>> {
    let (corners, kinds, numbers): (Vec<_>, Vec<_>, Vec<_>) = shapes.collect();
    let corners =
        corners.into_flattened().into_flattened().into_pyarray(py).reshape([kinds.len(), N, 3])?;
    Ok(record(
        "Drawing",
        &fields!(py, corners = corners, kinds = kinds, numbers = numbers.into_pyarray(py)),
    )?)
}

impl Simulation {
    fn lines<'py>(
        &self,
        py: Python<'py>,
        draw: impl FnOnce(&throng::Simulation, &mut Vec<Line>) -> throng::Result<()>,
    ) -> Fallible<Bound<'py, PyAny>> {
        let mut lines = Vec::new();
        self.call(py, |engine| draw(engine, &mut lines))?;
        drawing(py, lines.iter().map(|line| ([line.from, line.to], variant_name(&line.kind), 0.0)))
    }

    fn faces<'py>(
        &self,
        py: Python<'py>,
        draw: fn(&throng::Simulation, &mut Vec<Face>),
    ) -> Fallible<Bound<'py, PyAny>> {
        let mut faces = Vec::new();
        self.call(py, |engine| {
            draw(engine, &mut faces);
            Ok(())
        })?;
        let number = |kind| match kind {
            FaceKind::Ground { cost, .. } => f64::from(cost),
            FaceKind::Obstacle(id) => id.to_bits() as f64,
            FaceKind::Exit(id) => id.to_bits() as f64,
            _ => 0.0,
        };
        drawing(
            py,
            faces.iter().map(|face| (face.corners, variant_name(&face.kind), number(face.kind))),
        )
    }
}

#[pymethods]
impl Simulation {
    /// The lines of the map's walls, obstacles, polygons and links.
    fn draw_map<'py>(&self, py: Python<'py>) -> Fallible<Bound<'py, PyAny>> {
        self.lines(py, |engine, lines| {
            engine.draw_map(lines);
            Ok(())
        })
    }

    /// The lines of an agent's body, velocity, path and cone of sight.
    fn draw_agent<'py>(&self, py: Python<'py>, agent: Integer) -> Fallible<Bound<'py, PyAny>> {
        let agent = agent_id(agent)?;
        self.lines(py, |engine, lines| engine.draw_agent(agent, lines))
    }

    /// The lines that bound an agent's next velocity. It looks at all agents, so call it for a few.
    fn draw_constraints<'py>(
        &self,
        py: Python<'py>,
        agent: Integer,
    ) -> Fallible<Bound<'py, PyAny>> {
        let agent = agent_id(agent)?;
        self.lines(py, |engine, lines| engine.draw_constraints(agent, lines))
    }

    /// The triangles of the map without its obstacles.
    fn draw_ground<'py>(&self, py: Python<'py>) -> Fallible<Bound<'py, PyAny>> {
        self.faces(py, throng::Simulation::draw_ground)
    }

    /// The triangles that a level was baked from.
    fn draw_level<'py>(&self, py: Python<'py>) -> Fallible<Bound<'py, PyAny>> {
        self.faces(py, throng::Simulation::draw_level)
    }

    /// The triangles of the exits and the obstacles.
    fn draw_features<'py>(&self, py: Python<'py>) -> Fallible<Bound<'py, PyAny>> {
        self.faces(py, throng::Simulation::draw_features)
    }
}
