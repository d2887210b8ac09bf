//! What a renderer needs to animate agents.

use std::path::PathBuf;

use numpy::{Element, IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use throng::{Animator, PlayingClip, Pose};

use crate::arguments::{Integer, agent_ids, crowd_id};
use crate::error::{Fallible, guarded};
use crate::fixed_step::FixedStep;
use crate::records::{Numbers, Points, fields, owned, point_array, record};
use crate::simulation::Simulation;

/// The animator in a file, or in a text that begins with `<`.
pub(crate) fn read_animator(given: &Bound<'_, PyAny>) -> Fallible<Animator> {
    let file: PathBuf = given.extract()?;
    guarded(|| {
        Ok(match file.to_str().map(str::trim_start) {
            Some(xml) if xml.starts_with('<') => Animator::from_xml(xml)?,
            _ => Animator::load(file)?,
        })
    })
}

fn pose_rows<'py, T: Element>(
    py: Python<'py>,
    poses: &[Pose],
    part: fn(PlayingClip) -> T,
) -> PyResult<Bound<'py, PyArray2<T>>> {
    let clips = poses.iter().flat_map(|pose| {
        (0..Pose::MAX_CLIPS).map(|index| pose.clips().get(index).copied().unwrap_or_default())
    });
    clips.map(part).collect::<Vec<_>>().into_pyarray(py).reshape([poses.len(), Pose::MAX_CLIPS])
}

fn poses_record<'py>(py: Python<'py>, poses: &[Pose]) -> Fallible<Bound<'py, PyAny>> {
    let fields = fields!(
        py,
        clips = pose_rows(py, poses, |own| own.clip)?,
        times = pose_rows(py, poses, |own| own.time)?,
        weights = pose_rows(py, poses, |own| own.weight)?
    );
    Ok(record("Poses", &fields)?)
}

#[pymethods]
impl Simulation {
    /// The velocity that each agent wanted in the last step, before it avoided anyone.
    fn preferred_velocities<'py>(&self, py: Python<'py>) -> Fallible<Points<'py>> {
        Ok(point_array(py, self.column(py, throng::Simulation::read_preferred_velocities)?)?)
    }

    /// Each agent's place in the cycle of its legs, from 0 up to 1; 0 in a crowd without a `stride`.
    fn gait_phases<'py>(&self, py: Python<'py>) -> Fallible<Numbers<'py>> {
        Ok(self.column(py, throng::Simulation::read_gait_phases)?.into_pyarray(py))
    }

    /// The share of its link that each agent has crossed, from 0 to 1, or -1 if it is on none.
    fn link_progress<'py>(&self, py: Python<'py>) -> Fallible<Numbers<'py>> {
        Ok(self.column(py, throng::Simulation::read_link_progress)?.into_pyarray(py))
    }

    /// The `Poses` of some agents, or of all in the order of `ids()`.
    #[pyo3(signature = (agents=None))]
    fn poses<'py>(
        &self,
        py: Python<'py>,
        agents: Option<&Bound<'py, PyAny>>,
    ) -> Fallible<Bound<'py, PyAny>> {
        let poses = match agents.map(agent_ids).transpose()? {
            Some(agents) => self
                .call(py, |engine| agents.into_iter().map(|agent| engine.pose(agent)).collect())?,
            None => self.column(py, throng::Simulation::read_poses)?,
        };
        poses_record(py, &poses)
    }

    /// The names of the clips of a crowd's animator.
    fn clips(&self, py: Python<'_>, crowd: Integer) -> Fallible<Vec<String>> {
        let crowd = crowd_id(crowd)?;
        self.call(py, |engine| {
            Ok(owned(engine.animator(crowd)?.into_iter().flat_map(Animator::clips)))
        })
    }

    /// Gives a crowd that has a `stride` or an animator another animator: a file, or XML that begins with `<`.
    fn set_animator(
        &self,
        py: Python<'_>,
        crowd: Integer,
        animator: &Bound<'_, PyAny>,
    ) -> Fallible<()> {
        let (crowd, animator) = (crowd_id(crowd)?, read_animator(animator)?);
        self.call_detached(py, |engine| engine.set_animator(crowd, animator))
    }
}

#[pymethods]
impl FixedStep {
    /// As `Simulation.facings`, for this frame.
    fn facings<'py>(&self, py: Python<'py>, simulation: &Simulation) -> Fallible<Points<'py>> {
        Ok(point_array(py, self.column(py, simulation, throng::FixedStep::read_facings)?)?)
    }

    /// As `Simulation.gait_phases`, for this frame.
    fn gait_phases<'py>(&self, py: Python<'py>, simulation: &Simulation) -> Fallible<Numbers<'py>> {
        Ok(self.column(py, simulation, throng::FixedStep::read_gait_phases)?.into_pyarray(py))
    }

    /// As `Simulation.link_progress`, for this frame.
    fn link_progress<'py>(
        &self,
        py: Python<'py>,
        simulation: &Simulation,
    ) -> Fallible<Numbers<'py>> {
        Ok(self.column(py, simulation, throng::FixedStep::read_link_progress)?.into_pyarray(py))
    }

    /// As `Simulation.poses`, for this frame.
    fn poses<'py>(&self, py: Python<'py>, simulation: &Simulation) -> Fallible<Bound<'py, PyAny>> {
        poses_record(py, &self.column(py, simulation, throng::FixedStep::read_poses)?)
    }
}
