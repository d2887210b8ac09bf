//! What a renderer needs to animate agents.

use std::ffi::c_char;

use throng::{Animator, FixedStep, Pose, Simulation};

use crate::pointers::{Capacity, In, Out};
use crate::reads::read_column;
use crate::types::{agent_of, crowd_of};
use crate::{
    ThrongAgentId, ThrongCrowdId, ThrongFixedStep, ThrongResult, ThrongSimulation, ThrongVec2,
};

/// Reads the velocity that every agent wanted in the last step, before it avoided anyone.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_preferred_velocities(
    simulation: Out<ThrongSimulation>,
    velocities: Out<ThrongVec2>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    read_column(
        simulation,
        Simulation::read_preferred_velocities,
        Into::into,
        ("velocities", velocities),
        Capacity(capacity, count),
    )
}

/// Reads every agent's place in the cycle of its legs, from 0 up to 1; 0 in a crowd without a `stride`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_gait_phases(
    simulation: Out<ThrongSimulation>,
    phases: Out<f32>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    read_column(
        simulation,
        Simulation::read_gait_phases,
        Into::into,
        ("phases", phases),
        Capacity(capacity, count),
    )
}

/// Reads the share of its link that every agent has crossed, from 0 to 1, or -1 if it is on none.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_link_progress(
    simulation: Out<ThrongSimulation>,
    progress: Out<f32>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    read_column(
        simulation,
        Simulation::read_link_progress,
        Into::into,
        ("progress", progress),
        Capacity(capacity, count),
    )
}

/// The clips that a renderer mixes for one agent, the heaviest first.
#[derive(Default)]
#[repr(C)]
pub struct ThrongPose {
    /// The struct's `sizeof`.
    pub size: u32,
    /// How many items of the arrays are set; 0 without an animator.
    pub clip_count: u32,
    /// Each clip's place in the list of `throng_read_clips`.
    pub clips: [u32; 4],
    /// The share of each clip that has been played, from 0 to 1.
    pub times: [f32; 4],
    /// Each clip's share of the pose. They add up to 1.
    pub weights: [f32; 4],
}

const _: () = assert!(Pose::MAX_CLIPS == 4);

impl ThrongPose {
    fn of(pose: &Pose) -> Self {
        let mut own = Self { clip_count: pose.clips().len() as u32, ..Self::default() };
        for (index, clip) in pose.clips().iter().enumerate() {
            (own.clips[index], own.times[index], own.weights[index]) =
                (clip.clip, clip.time, clip.weight);
        }
        own
    }
}

/// Reads every agent's pose.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_poses(
    simulation: Out<ThrongSimulation>,
    mut poses: Out<ThrongPose>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let mut all = Vec::new();
        simulation.read_poses(&mut all);
        poses.fill_tagged("poses", Capacity(capacity, count), all.iter().map(ThrongPose::of))
    })
}

/// Gets one agent's pose.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_pose(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    mut pose: Out<ThrongPose>,
) -> ThrongResult {
    simulation
        .with(|simulation| pose.write("pose", ThrongPose::of(&simulation.pose(agent_of(agent)?)?)))
}

/// Reads the names of the clips of a crowd's animator.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_clips(
    simulation: Out<ThrongSimulation>,
    crowd: ThrongCrowdId,
    names: Out<*const c_char>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.pooled(|simulation, pool| {
        let clips = simulation.animator(crowd_of(crowd))?.into_iter().flat_map(Animator::clips);
        names.list("names", Capacity(capacity, count), clips.map(|name| pool.intern(name)))
    })
}

/// Gives a crowd that has a `stride` or an animator another animator: XML that begins with `<`, or else
/// the path of a file.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_animator(
    simulation: Out<ThrongSimulation>,
    crowd: ThrongCrowdId,
    source: In<c_char>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let source = source.text("source")?;
        let animator = match source.trim_start() {
            xml if xml.starts_with('<') => Animator::from_xml(xml)?,
            _ => Animator::load(source)?,
        };
        Ok(simulation.set_animator(crowd_of(crowd), animator)?)
    })
}

/// As `throng_read_facings`, for this frame.
#[unsafe(no_mangle)]
pub extern "C" fn throng_fixed_step_read_facings(
    clock: In<ThrongFixedStep>,
    simulation: Out<ThrongSimulation>,
    facings: Out<ThrongVec2>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    clock.read_column(
        simulation,
        FixedStep::read_facings,
        Into::into,
        ("facings", facings),
        Capacity(capacity, count),
    )
}

/// As `throng_read_gait_phases`, for this frame.
#[unsafe(no_mangle)]
pub extern "C" fn throng_fixed_step_read_gait_phases(
    clock: In<ThrongFixedStep>,
    simulation: Out<ThrongSimulation>,
    phases: Out<f32>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    clock.read_column(
        simulation,
        FixedStep::read_gait_phases,
        Into::into,
        ("phases", phases),
        Capacity(capacity, count),
    )
}

/// As `throng_read_link_progress`, for this frame.
#[unsafe(no_mangle)]
pub extern "C" fn throng_fixed_step_read_link_progress(
    clock: In<ThrongFixedStep>,
    simulation: Out<ThrongSimulation>,
    progress: Out<f32>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    clock.read_column(
        simulation,
        FixedStep::read_link_progress,
        Into::into,
        ("progress", progress),
        Capacity(capacity, count),
    )
}

/// As `throng_read_poses`, for this frame.
#[unsafe(no_mangle)]
pub extern "C" fn throng_fixed_step_read_poses(
    clock: In<ThrongFixedStep>,
    simulation: Out<ThrongSimulation>,
    mut poses: Out<ThrongPose>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let (ThrongFixedStep(clock), mut all) = (clock.get("clock")?, Vec::new());
        clock.read_poses(simulation, &mut all);
        poses.fill_tagged("poses", Capacity(capacity, count), all.iter().map(ThrongPose::of))
    })
}
