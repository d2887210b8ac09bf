//! Fixed steps inside a frame loop of any rate.

use std::time::Duration;

use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arguments::{Integer, whole};
use crate::error::{Failure, Fallible};
use crate::events::warn_of_failures;
use crate::records::{Numbers, Points, point_array};
use crate::simulation::{Simulation, World, last_events};

/// Turns frame times into whole steps, and blends between the last two. It takes at most `max_steps` in a frame.
#[pyclass(module = "throng")]
pub(crate) struct FixedStep(pub(crate) throng::FixedStep);

impl FixedStep {
    /// Collects the result of one of the clock's bulk reads.
    pub(crate) fn column<T>(
        &self,
        py: Python<'_>,
        simulation: &Simulation,
        read: fn(&throng::FixedStep, &throng::Simulation, &mut Vec<T>),
    ) -> Fallible<Vec<T>> {
        simulation.column(py, |engine, column| read(&self.0, engine, column))
    }
}

#[pymethods]
impl FixedStep {
    #[new]
    #[pyo3(signature = (*, max_steps=8))]
    fn new(max_steps: Integer) -> Fallible<Self> {
        let clock = throng::FixedStep::default();
        Ok(Self(clock.max_steps(whole("max_steps", max_steps)?)))
    }

    /// Takes the steps that are due after so many more `seconds`, and returns how many. `events()` then has those of all.
    fn advance(own: &Bound<'_, Self>, simulation: &Simulation, seconds: f64) -> Fallible<u32> {
        let refusal =
            |_| Failure::invalid(format!("seconds is {seconds}, but must be a time of 0 or more"));
        let (py, mut elapsed) = (own.py(), Duration::try_from_secs_f64(seconds).map_err(refusal)?);
        simulation.check_can_step()?;
        // One step at a time and on a copy, so that handlers come between the steps and may read the clock.
        let mut steps = 0;
        loop {
            let mut clock = own.try_borrow().map_err(PyErr::from)?.0.clone();
            let has_stepped = simulation.detached(py, |World { engine, events, .. }| {
                if steps == 0 {
                    events.clear();
                }
                // An error after a step leaves the other steps due, so `None` serves as a pause.
                match clock.advance(engine, elapsed, |_| Err(None::<throng::Error>)) {
                    Ok(_) => return Ok(false),
                    Err(None) => events.extend(last_events(engine)),
                    Err(Some(error)) => return Err(error.into()),
                }
                Ok(true)
            });
            (own.try_borrow_mut().map_err(PyErr::from)?.0, elapsed) = (clock, Duration::ZERO);
            if !has_stepped? {
                return warn_of_failures(py, simulation).map(|()| steps);
            }
            steps += 1;
        }
    }

    /// How far this frame is from the second last step (0) to the last step (1).
    #[getter]
    fn blend(&self) -> f32 {
        let Self(clock) = self;
        clock.blend()
    }

    /// The seconds that were never simulated because of `max_steps`.
    #[getter]
    fn dropped(&self) -> f64 {
        let Self(clock) = self;
        clock.dropped().as_secs_f64()
    }

    /// Where to draw each agent in this frame.
    fn positions<'py>(&self, py: Python<'py>, simulation: &Simulation) -> Fallible<Points<'py>> {
        Ok(point_array(py, self.column(py, simulation, throng::FixedStep::read_positions)?)?)
    }

    /// The z that goes with each of those.
    fn heights<'py>(&self, py: Python<'py>, simulation: &Simulation) -> Fallible<Numbers<'py>> {
        Ok(self.column(py, simulation, throng::FixedStep::read_heights)?.into_pyarray(py))
    }
}
