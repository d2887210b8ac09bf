//! Fixed steps inside a frame loop of any rate.

use std::time::Duration;

use throng::{FixedStep, Simulation};

use crate::failure::{Failure, guard};
use crate::handle::HandleState;
use crate::pointers::{Capacity, In, Out};
use crate::types::Builder;
use crate::{ThrongBool, ThrongResult, ThrongSimulation, ThrongVec3};

/// Turns frame times into whole steps, and blends between the last two. Use it on one thread at a time.
pub struct ThrongFixedStep(pub(crate) FixedStep);

impl In<ThrongFixedStep> {
    /// Gives C the result of one of the clock's bulk reads.
    pub(crate) fn read_column<T, C>(
        &self,
        simulation: Out<ThrongSimulation>,
        read: fn(&FixedStep, &Simulation, &mut Vec<T>),
        convert: impl Fn(T) -> C,
        (name, mut out): (&str, Out<C>),
        capacity: Capacity,
    ) -> ThrongResult {
        simulation.with(|simulation| {
            let mut column = Vec::new();
            read(&self.get("clock")?.0, simulation, &mut column);
            out.fill(name, capacity, column.into_iter().map(convert))
        })
    }
}

/// Makes a clock that takes at most `max_steps` steps in a frame, or 8 if that is 0, and drops the rest.
#[unsafe(no_mangle)]
pub extern "C" fn throng_fixed_step_create(
    max_steps: u32,
    clock: Out<*mut ThrongFixedStep>,
) -> ThrongResult {
    clock.create("clock", || {
        Ok(ThrongFixedStep(FixedStep::default().unless_zero(max_steps, FixedStep::max_steps)))
    })
}

/// The result of `throng_fixed_step_advance`.
#[derive(Default)]
#[repr(C)]
pub struct ThrongFrame {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Whether a step was taken.
    pub has_stepped: ThrongBool,
    /// How far this frame is from the second last step (0) to the last step (1).
    pub blend: f32,
    /// All the seconds that were never simulated because of `max_steps`.
    pub dropped: f32,
}

/// Adds the `seconds` of a frame, and takes one step if one is due. Read that step's events, and call it
/// again with 0 seconds until no step is taken.
#[unsafe(no_mangle)]
pub extern "C" fn throng_fixed_step_advance(
    mut clock: Out<ThrongFixedStep>,
    simulation: Out<ThrongSimulation>,
    seconds: f64,
    mut frame: Out<ThrongFrame>,
) -> ThrongResult {
    guard(|| {
        let (ThrongFixedStep(clock), mut state) = (clock.exclusive("clock")?, simulation.lock()?);
        let elapsed = Duration::try_from_secs_f64(seconds).map_err(|_| {
            Failure::invalid(format_args!(
                "`seconds` is {seconds}, but must be a time of 0 or more"
            ))
        })?;
        frame.write("frame", ThrongFrame::default())?;
        // An error after a step leaves the other steps due, so `None` serves as a pause.
        let has_stepped = match clock.advance(&mut state.simulation, elapsed, |_| Err(None)) {
            Ok(_) => false,
            Err(None) => true,
            Err(Some(error)) => return Err(throng::Error::into(error)),
        };
        if has_stepped {
            state.for_step();
        }
        let (blend, dropped) = (clock.blend(), clock.dropped().as_secs_f32());
        frame.write(
            "frame",
            ThrongFrame { size: 0, has_stepped: has_stepped.into(), blend, dropped },
        )
    })
}

/// Reads where to draw every agent in this frame.
#[unsafe(no_mangle)]
pub extern "C" fn throng_fixed_step_read_positions(
    clock: In<ThrongFixedStep>,
    simulation: Out<ThrongSimulation>,
    mut positions: Out<ThrongVec3>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    guard(|| {
        let ThrongFixedStep(clock) = clock.get("clock")?;
        let HandleState { simulation, pairs, heights, .. } = &mut *simulation.lock()?;
        clock.read_positions(simulation, pairs);
        clock.read_heights(simulation, heights);
        positions.fill(
            "positions",
            Capacity(capacity, count),
            ThrongVec3::all_above(pairs, heights),
        )
    })
}

/// Frees a clock.
#[unsafe(no_mangle)]
pub extern "C" fn throng_fixed_step_destroy(clock: Out<ThrongFixedStep>) -> ThrongResult {
    clock.destroy()
}
