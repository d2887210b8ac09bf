//! Snapshots and saves.

use std::ffi::c_char;
use std::sync::OnceLock;

use throng::Snapshot;

use crate::failure::guard;
use crate::pointers::{Capacity, In, Out};
use crate::{ThrongResult, ThrongSimulation};

/// A simulation as it was between two steps. Any number of threads may use it, also while that
/// simulation goes on or after it is gone.
pub struct ThrongSnapshot {
    snapshot: Snapshot,
    /// The bytes of the save are cached, since C asks for their count before it reads them.
    bytes: OnceLock<throng::Result<Vec<u8>>>,
}

impl ThrongSnapshot {
    fn bytes(&self) -> throng::Result<&[u8]> {
        self.bytes.get_or_init(|| self.snapshot.to_bytes()).as_deref().map_err(Clone::clone)
    }
}

/// Copies all that affects a simulation's future.
#[unsafe(no_mangle)]
pub extern "C" fn throng_snapshot_create(
    simulation: Out<ThrongSimulation>,
    snapshot: Out<*mut ThrongSnapshot>,
) -> ThrongResult {
    snapshot.create("snapshot", || {
        let snapshot = simulation.lock()?.simulation.snapshot()?;
        Ok(ThrongSnapshot { snapshot, bytes: OnceLock::new() })
    })
}

/// Makes a snapshot that shares the memory of another, and has a text of the host's own, such as a score.
/// The text is saved with the rest, and has no effect on the run.
#[unsafe(no_mangle)]
pub extern "C" fn throng_snapshot_with_note(
    snapshot: In<ThrongSnapshot>,
    note: In<c_char>,
    noted: Out<*mut ThrongSnapshot>,
) -> ThrongResult {
    noted.create("noted", || {
        let snapshot = snapshot.get("snapshot")?.snapshot.clone().with_note(note.text("note")?);
        Ok(ThrongSnapshot { snapshot, bytes: OnceLock::new() })
    })
}

/// Gets the note of the save or snapshot that was last loaded or restored; empty if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_note(
    simulation: Out<ThrongSimulation>,
    mut note: Out<*const c_char>,
) -> ThrongResult {
    simulation.pooled(|simulation, pool| note.put("note", pool.intern(simulation.note())))
}

/// Writes a save, whole or not at all, without making a snapshot first.
#[unsafe(no_mangle)]
pub extern "C" fn throng_save(simulation: Out<ThrongSimulation>, path: In<c_char>) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.save(path.text("path")?)?))
}

/// Writes a snapshot to a file as a save, whole or not at all. It holds the settings, map and trees too.
#[unsafe(no_mangle)]
pub extern "C" fn throng_snapshot_save(
    snapshot: In<ThrongSnapshot>,
    path: In<c_char>,
) -> ThrongResult {
    guard(|| Ok(snapshot.get("snapshot")?.snapshot.save(path.text("path")?)?))
}

/// Reads the bytes of a snapshot as a save.
#[unsafe(no_mangle)]
pub extern "C" fn throng_snapshot_read_bytes(
    snapshot: In<ThrongSnapshot>,
    mut bytes: Out<u8>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    guard(|| {
        let save = snapshot.get("snapshot")?.bytes()?;
        bytes.fill("bytes", Capacity(capacity, count), save.iter().copied())
    })
}

/// Frees a snapshot.
#[unsafe(no_mangle)]
pub extern "C" fn throng_snapshot_destroy(snapshot: Out<ThrongSnapshot>) -> ThrongResult {
    snapshot.destroy()
}

/// Goes back, or forward, to a snapshot. The same inputs then give the same steps as before. Threads,
/// leaves and subscriptions stay as they are, and no action is halted. Another simulation's snapshot is
/// loaded as a save, which is slower.
#[unsafe(no_mangle)]
pub extern "C" fn throng_restore(
    simulation: Out<ThrongSimulation>,
    snapshot: In<ThrongSnapshot>,
) -> ThrongResult {
    simulation.replace(|state| Ok(state.simulation.restore(&snapshot.get("snapshot")?.snapshot)?))
}

/// Restores a save from a file. A new simulation needs only the host's leaves and components first.
#[unsafe(no_mangle)]
pub extern "C" fn throng_load(simulation: Out<ThrongSimulation>, path: In<c_char>) -> ThrongResult {
    simulation.replace(|state| Ok(state.simulation.load(path.text("path")?)?))
}

/// As `throng_load`, from memory.
#[unsafe(no_mangle)]
pub extern "C" fn throng_load_bytes(
    simulation: Out<ThrongSimulation>,
    bytes: In<u8>,
    count: usize,
) -> ThrongResult {
    simulation.replace(|state| Ok(state.simulation.load_bytes(bytes.slice("bytes", count)?)?))
}
