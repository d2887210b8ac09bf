//! Recording a run, and playing it again.

use std::ffi::{CString, c_char};

use throng::{Divergence, Recording};

use crate::failure::{Result, c_text, guard};
use crate::pointers::{Capacity, In, Out};
use crate::{ThrongBool, ThrongResult, ThrongSimulation};

/// All that was done to a simulation over some steps. Any number of threads may use it.
pub struct ThrongRecording {
    recording: Recording,
    version: CString,
}

impl ThrongRecording {
    fn new(recording: Recording) -> Self {
        Self { version: c_text(recording.version()), recording }
    }
}

/// Begins a new recording with the next step. Each step then costs a hash more.
#[unsafe(no_mangle)]
pub extern "C" fn throng_start_recording(simulation: Out<ThrongSimulation>) -> ThrongResult {
    simulation.with(|simulation| {
        simulation.start_recording();
        Ok(())
    })
}

/// Ends the recording, and makes a handle to it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_finish_recording(
    simulation: Out<ThrongSimulation>,
    recording: Out<*mut ThrongRecording>,
) -> ThrongResult {
    recording.create("recording", || {
        Ok(ThrongRecording::new(simulation.lock()?.simulation.finish_recording()?))
    })
}

/// Reads a recording from a file.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recording_load(
    path: In<c_char>,
    recording: Out<*mut ThrongRecording>,
) -> ThrongResult {
    recording.create("recording", || Ok(ThrongRecording::new(Recording::load(path.text("path")?)?)))
}

/// As `throng_recording_load`, from memory.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recording_from_bytes(
    bytes: In<u8>,
    count: usize,
    recording: Out<*mut ThrongRecording>,
) -> ThrongResult {
    recording.create("recording", || {
        Ok(ThrongRecording::new(Recording::from_bytes(bytes.slice("bytes", count)?)?))
    })
}

/// Writes a recording to a file, whole or not at all.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recording_save(
    recording: In<ThrongRecording>,
    path: In<c_char>,
) -> ThrongResult {
    guard(|| Ok(recording.get("recording")?.recording.save(path.text("path")?)?))
}

/// Reads the bytes that such a file would have.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recording_read_bytes(
    recording: In<ThrongRecording>,
    mut bytes: Out<u8>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    guard(|| {
        bytes.fill(
            "bytes",
            Capacity(capacity, count),
            recording.get("recording")?.recording.to_bytes()?.into_iter(),
        )
    })
}

/// What a recording holds.
#[repr(C)]
pub struct ThrongRecordingInfo {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Always 0.
    pub reserved: u32,
    /// The number of its steps.
    pub steps: usize,
    /// The version of Throng that made it. The text lasts as long as the recording.
    pub version: *const c_char,
}

/// Gets what a recording holds.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recording_get_info(
    recording: In<ThrongRecording>,
    mut info: Out<ThrongRecordingInfo>,
) -> ThrongResult {
    guard(|| {
        let ThrongRecording { recording, version } = recording.get("recording")?;
        let (steps, version) = (recording.step_count(), version.as_ptr());
        info.write("info", ThrongRecordingInfo { size: 0, reserved: 0, steps, version })
    })
}

/// Frees a recording.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recording_destroy(recording: Out<ThrongRecording>) -> ThrongResult {
    recording.destroy()
}

/// The first step of a replay that differs from the recording.
#[derive(Default)]
#[repr(C)]
pub struct ThrongDivergence {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Whether a step differed. If not, the other fields are 0.
    pub is_found: ThrongBool,
    /// The steps taken after that one.
    pub tick: u64,
    /// The hash that it had then; 0 if it had panicked.
    pub recorded: u64,
    /// The hash that it has now.
    pub replayed: u64,
}

fn tell(
    mut out: Out<ThrongDivergence>,
    replay: impl FnOnce() -> throng::Result<Option<Divergence>>,
) -> Result {
    out.write("divergence", ThrongDivergence::default())?;
    let Some(Divergence { tick, recorded, replayed, .. }) = replay()? else { return Ok(()) };
    let recorded = recorded.unwrap_or(0);
    out.write("divergence", ThrongDivergence { size: 0, is_found: 1, tick, recorded, replayed })
}

/// Plays a recording in place of the present state, up to its end or to the first step that differs. Add the
/// host's leaves and components first.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replay(
    simulation: Out<ThrongSimulation>,
    recording: In<ThrongRecording>,
    divergence: Out<ThrongDivergence>,
) -> ThrongResult {
    simulation.replace(|state| {
        let (simulation, given) = (state.for_step(), recording.get("recording")?);
        tell(divergence, || simulation.replay(&given.recording))
    })
}

/// Plays one step of a recording, for a host that draws each. Play them in order, from 0.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replay_step(
    simulation: Out<ThrongSimulation>,
    recording: In<ThrongRecording>,
    index: usize,
    divergence: Out<ThrongDivergence>,
) -> ThrongResult {
    guard(|| {
        let mut state = simulation.lock()?;
        let (simulation, given) = (state.for_step(), recording.get("recording")?);
        tell(divergence, || simulation.replay_step(&given.recording, index))
    })
}
