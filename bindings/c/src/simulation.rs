//! Making a simulation, stepping it and ending it.

use std::ffi::c_char;
use std::path::Path;
use std::sync::Mutex;

use throng::{Scene, Settings, Simulation, Value};

use crate::failure::{Failure, Result, guard, set_warnings};
use crate::handle::HandleState;
use crate::pointers::{In, Out, User};
use crate::scheduler::HostScheduler;
use crate::types::Builder;
use crate::{ThrongLeaf, ThrongMap, ThrongResult, ThrongScheduler, ThrongValue};

/// A world of agents. Any thread may use it, but only one call at a time: a second call, even from a
/// callback, gives `THRONG_RESULT_BUSY`.
pub struct ThrongSimulation(pub(crate) Mutex<HandleState>);

/// The settings of a simulation. With a scene file, the defaults are the file's.
#[repr(C)]
pub struct ThrongSettings {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Seconds per step, from 0.0001 to 1; 1/30 by default.
    pub dt: f32,
    /// The seed of all random choices; 1 by default.
    pub seed: u64,
    /// The ground; by default it is open and endless.
    pub map: In<ThrongMap>,
    /// The host's job system; by default the simulation starts threads of its own.
    pub scheduler: ThrongScheduler,
    /// Passed to the scheduler, until the simulation is destroyed.
    pub user: User,
    /// Threads that work on a step, the caller's included, up to 1024; by default one per core. With
    /// a scheduler it must be set, to the number of tasks that can run at once.
    pub threads: u32,
    /// How many of its nearest neighbours an agent avoids, up to 32; 6 by default.
    pub neighbours: u32,
    /// Seconds that agents look ahead when they avoid each other; 2 by default.
    pub horizon: f32,
    /// Path-finding work per step, in units of 10 to 30 ns; by default it follows the number of agents.
    pub path_budget: u32,
    /// The instruction set: "baseline", "avx2" or "avx512"; by default the widest that the CPU has.
    pub simd: In<c_char>,
    /// Numbers to add as by `throng_add_key_component`, before a scene's trees are bound.
    pub key_components: In<ThrongValue>,
    /// The length of `key_components`.
    pub key_component_count: usize,
}

impl ThrongSettings {
    fn start(&self, defaults: Settings) -> Result<ThrongSimulation> {
        let handle = ThrongSimulation::new(Simulation::new(self.over(defaults)?)?);
        for given in self.key_components.read_all("key_components", self.key_component_count)? {
            let Value::Number(initial) = given.convert()? else {
                return Err(Failure::invalid("each of `key_components` must be a number"));
            };
            handle.lock_even_if_poisoned()?.add_component(&given.name, initial, true)?;
        }
        Ok(handle)
    }

    fn over(&self, defaults: Settings) -> Result<Settings> {
        let map = self.map.given().map(|map| map.get("map")).transpose()?;
        let workers = self.threads as usize;
        if self.scheduler.is_some() && workers == 0 {
            return Err(Failure::invalid("with a scheduler, `threads` must be set"));
        }
        let scheduler = self.scheduler.map(|run| HostScheduler { run, user: self.user, workers });
        let simd = self.simd.optional_text("simd")?.map(str::parse).transpose()?;
        Ok(defaults
            .if_some(simd, Settings::simd)
            .unless_zero(self.dt, Settings::dt)
            .unless_zero(self.seed, Settings::seed)
            .if_some(map.map(|map| map.0.clone()), Settings::map)
            .if_some(scheduler, Settings::executor)
            .unless_zero(workers, Settings::threads)
            .unless_zero(self.neighbours as usize, Settings::neighbours)
            .unless_zero(self.horizon, Settings::horizon)
            .unless_zero(self.path_budget, Settings::path_budget))
    }
}

/// Counts and times of a simulation and of its last step.
#[repr(C)]
pub struct ThrongReport {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Seconds per step.
    pub dt: f32,
    /// Steps taken.
    pub tick: u64,
    /// Living agents.
    pub agents: u64,
    /// Path requests that the last step left queued.
    pub pending_paths: u64,
    /// Threads that work on a step.
    pub threads: u32,
    /// Seconds that the last step took by the wall clock.
    pub duration: f32,
    /// Crowds.
    pub crowds: u64,
    /// Agents that sources have yet to bring in.
    pub agents_to_come: u64,
    /// Path requests that got their answer in the last step.
    pub paths_answered: u64,
    /// The work that those took, in the units of `path_budget`.
    pub path_work: u64,
    /// Flow fields in memory.
    pub flow_fields: u64,
    /// A number that changes whenever the map does, other than by its obstacles.
    pub map_version: u64,
    /// The instruction set in use.
    pub simd: *const c_char,
}

/// Makes a world without agents. `settings` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn throng_create(
    settings: In<ThrongSettings>,
    simulation: Out<*mut ThrongSimulation>,
) -> ThrongResult {
    simulation
        .create("simulation", || settings.read_or_default("settings")?.start(Settings::default()))
}

/// Makes the world of a scene file, whose trees may name `leaves`. `settings` may be null. The crowds
/// count from 0 in the order of the file.
#[unsafe(no_mangle)]
pub extern "C" fn throng_create_from_scene(
    path: In<c_char>,
    settings: In<ThrongSettings>,
    leaves: In<ThrongLeaf>,
    leaf_count: usize,
    simulation: Out<*mut ThrongSimulation>,
) -> ThrongResult {
    simulation.create("simulation", || {
        start(&Scene::load(path.text("path")?)?, &settings, &leaves.read_all("leaves", leaf_count)?)
    })
}

/// As `throng_create_from_scene`, from the text of a scene. Its files are relative to `folder`, or if
/// that is null to the working one.
#[unsafe(no_mangle)]
pub extern "C" fn throng_create_from_toml(
    toml: In<c_char>,
    folder: In<c_char>,
    settings: In<ThrongSettings>,
    leaves: In<ThrongLeaf>,
    leaf_count: usize,
    simulation: Out<*mut ThrongSimulation>,
) -> ThrongResult {
    simulation.create("simulation", || {
        let file = Path::new(folder.optional_text("folder")?.unwrap_or("")).join("<scene>");
        let scene = Scene::from_toml_at(toml.text("toml")?, file)?;
        start(&scene, &settings, &leaves.read_all("leaves", leaf_count)?)
    })
}

fn start(
    scene: &Scene,
    settings: &In<ThrongSettings>,
    leaves: &[ThrongLeaf],
) -> Result<ThrongSimulation> {
    let handle = settings.read_or_default("settings")?.start(scene.settings())?;
    let mut state = handle.lock_even_if_poisoned()?;
    leaves.iter().try_for_each(|leaf| state.add_leaf(leaf))?;
    scene.fill(&mut state.simulation)?;
    drop(state);
    set_warnings(scene.warnings());
    Ok(handle)
}

/// Frees a simulation. No callback is called again, not even to halt an action. Threads of its own
/// end soon afterwards, so do not unload the library at once.
#[unsafe(no_mangle)]
pub extern "C" fn throng_destroy(mut simulation: Out<ThrongSimulation>) -> ThrongResult {
    guard(|| {
        if let Some(handle) = simulation.given() {
            drop(handle.shared("simulation")?.lock_even_if_poisoned()?);
        }
        simulation.free()
    })
}

/// Advances the world by one step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_step(simulation: Out<ThrongSimulation>) -> ThrongResult {
    guard(|| {
        let mut state = simulation.lock()?;
        let simulation = state.for_step();
        Ok(simulation.step().map(drop)?)
    })
}

/// Gets the counts of a simulation and of its last step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_report(
    simulation: Out<ThrongSimulation>,
    mut report: Out<ThrongReport>,
) -> ThrongResult {
    simulation.pooled(|simulation, pool| {
        let counts = ThrongReport {
            size: 0,
            dt: simulation.dt(),
            tick: simulation.tick(),
            agents: simulation.agent_count() as u64,
            pending_paths: simulation.report().pending_paths as u64,
            threads: simulation.threads() as u32,
            duration: simulation.report().duration.as_secs_f32(),
            crowds: simulation.crowds().count() as u64,
            agents_to_come: simulation.report().agents_to_come as u64,
            paths_answered: simulation.report().paths_answered as u64,
            path_work: simulation.report().path_work,
            flow_fields: simulation.report().flow_fields as u64,
            map_version: simulation.map_version(),
            simd: pool.intern(&simulation.simd().to_string()),
        };
        report.write("report", counts)
    })
}

/// Gets a hash of all that changes as the simulation runs. It is equal for equal inputs on any
/// threads, scheduler and CPU, but may differ between versions.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_hash(
    simulation: Out<ThrongSimulation>,
    mut hash: Out<u64>,
) -> ThrongResult {
    simulation.with(|simulation| hash.put("hash", simulation.state_hash()))
}

/// Makes a handle to the map with its obstacles as they are now, which later edits do not change.
/// It is an error if the ground is open. While the handle lives, the next edit copies the map.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_from_simulation(
    simulation: Out<ThrongSimulation>,
    map: Out<*mut ThrongMap>,
) -> ThrongResult {
    map.create("map", || {
        let map = simulation.lock()?.simulation.map().cloned();
        map.map(ThrongMap).ok_or_else(|| Failure::invalid("the ground is open; there is no map"))
    })
}

/// Frees the memory that only makes steps fast. The next step is slower, and no result changes.
#[unsafe(no_mangle)]
pub extern "C" fn throng_release_scratch(simulation: Out<ThrongSimulation>) -> ThrongResult {
    simulation.with(|simulation| {
        simulation.release_scratch();
        Ok(())
    })
}

/// Times every stage and chunk from now on, until `throng_finish_trace`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_start_trace(simulation: Out<ThrongSimulation>) -> ThrongResult {
    simulation.with(|simulation| {
        simulation.start_trace();
        Ok(())
    })
}

/// Ends that, and gets the times as the JSON of a Chrome trace, which Perfetto opens.
#[unsafe(no_mangle)]
pub extern "C" fn throng_finish_trace(
    simulation: Out<ThrongSimulation>,
    mut json: Out<*const c_char>,
) -> ThrongResult {
    simulation.pooled(|simulation, pool| {
        json.put_with("json", || {
            let mut bytes = Vec::new();
            simulation.finish_trace(&mut bytes)?;
            Ok(pool.intern(&String::from_utf8_lossy(&bytes)))
        })
    })
}
