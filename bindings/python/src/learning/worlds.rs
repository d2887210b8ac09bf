//! Many episodes of one task, which step together. `throng.envs` checks the options and wraps it.

use std::path::PathBuf;
use std::thread;

use numpy::{IntoPyArray, PyArray1, PyArray3};
use parking_lot::Mutex;
use pyo3::prelude::*;
use throng::Map;

use super::navigate::Navigate;
use super::pursuit::Pursuit;
use super::task::{Episode, Ground, Task, TaskConfig};
use super::{Observation, picture};
use crate::arguments::floats;
use crate::error::{Failure, Fallible, detached, guarded};

/// Starting a thread pays only for at least this many players.
const PLAYERS_PER_THREAD: usize = 32;

/// The options of any task, read from the attributes of a Python object.
#[derive(FromPyObject)]
pub(crate) struct Options {
    count: usize,
    threads: usize,
    max_steps: u64,
    size: usize,
    walls: usize,
    map: Option<PathBuf>,
    observation: Py<Observation>,
    has_scent: bool,
}

/// Runs one episode after another. Each list has an entry or a row for each player.
struct World {
    episode: Option<Box<dyn Episode>>,
    steps: u64,
    observations: Vec<f32>,
    rewards: Vec<f32>,
    ended: Vec<bool>,
}

impl World {
    fn fork(&self) -> throng::Result<Self> {
        Ok(Self {
            episode: self.episode.as_ref().map(|episode| episode.fork()).transpose()?,
            steps: self.steps,
            observations: self.observations.clone(),
            rewards: self.rewards.clone(),
            ended: self.ended.clone(),
        })
    }

    fn step(&mut self, actions: &[[f32; 2]], max_steps: u64) -> throng::Result<()> {
        self.rewards.fill(0.0);
        let Some(episode) = &mut self.episode else { return Ok(()) };
        if self.steps < max_steps && self.ended.contains(&false) {
            episode.advance(actions, &mut self.rewards, &mut self.ended)?;
            episode.observe(&mut self.observations)?;
            self.steps += 1;
        }
        Ok(())
    }
}

fn fork_all(py: Python<'_>, worlds: &Mutex<Vec<World>>) -> Fallible<Mutex<Vec<World>>> {
    detached(py, || {
        Ok(Mutex::new(worlds.lock().iter().map(World::fork).collect::<throng::Result<_>>()?))
    })
}

/// A copy of the episodes of some `Worlds`.
#[pyclass(frozen, module = "throng._throng")]
pub(crate) struct Episodes(Mutex<Vec<World>>);

type Flat<'py, T> = Bound<'py, PyArray1<T>>;

/// Episodes of one task. Its arrays are flat, and hold one world after another.
#[pyclass(module = "throng._throng")]
pub(crate) struct Worlds {
    task: Box<dyn Task>,
    config: TaskConfig,
    /// The mutex only lets Python pass the object between threads.
    worlds: Mutex<Vec<World>>,
    threads: usize,
    max_steps: u64,
}

impl Worlds {
    fn new(task: impl Task + 'static, options: Options) -> Fallible<Self> {
        let Options { size, walls, has_scent, max_steps, .. } = options;
        let (observation, players) = (options.observation.get().parts.clone(), task.players());
        let ground = options
            .map
            .map(Map::load)
            .transpose()?
            .map_or(Ground::Random { size, walls }, Ground::Given);
        if matches!(&ground, Ground::Given(map) if map.heights().is_some()) {
            return Err(Failure::invalid("the map has heights, but these tasks need a flat one"));
        }
        let world = |_| World {
            episode: None,
            steps: 0,
            observations: vec![0.0; players * observation.size()],
            rewards: vec![0.0; players],
            ended: vec![false; players],
        };
        let (worlds, config): (Vec<_>, _) = (
            (0..options.count).map(world).collect(),
            TaskConfig { ground, observation, has_scent },
        );
        // One episode is begun now, so that impossible options fail here and not at the first reset.
        task.begin(&config, 0)?.observe(&mut worlds[0].observations.clone())?;
        let threads = options.threads.min(worlds.len() * players / PLAYERS_PER_THREAD).max(1);
        Ok(Self { task: Box::new(task), config, worlds: Mutex::new(worlds), threads, max_steps })
    }

    fn check_begun(&mut self) -> Fallible<()> {
        match self.worlds.get_mut().iter().all(|world| world.episode.is_some()) {
            true => Ok(()),
            false => Err(Failure::invalid("the environment needs a reset first")),
        }
    }

    fn gather<'py, T: numpy::Element>(
        &mut self,
        py: Python<'py>,
        part: impl Fn(&World) -> Vec<T>,
    ) -> Flat<'py, T> {
        self.worlds.get_mut().iter().flat_map(part).collect::<Vec<_>>().into_pyarray(py)
    }
}

/// Does `work` for each world and its index, with the GIL released. The threads last for this call alone, since a
/// pool would not survive the fork of a library that runs environments in subprocesses.
fn for_each(
    py: Python<'_>,
    worlds: &mut [World],
    threads: usize,
    work: impl Fn(usize, &mut World) -> throng::Result<()> + Sync,
) -> Fallible<()> {
    let share = worlds.len().div_ceil(threads);
    let run = &|(part, worlds): (usize, &mut [World])| {
        guarded(|| {
            Ok((part * share..).zip(worlds).try_for_each(|(index, world)| work(index, world))?)
        })
    };
    py.detach(|| {
        thread::scope(|scope| {
            let mut parts = worlds.chunks_mut(share).enumerate();
            let first = parts.next();
            let others: Vec<_> = parts.map(|part| scope.spawn(move || run(part))).collect();
            first
                .map(run)
                .into_iter()
                .chain(others.into_iter().flat_map(|other| other.join()))
                .collect()
        })
    })
}

#[pymethods]
impl Worlds {
    #[staticmethod]
    fn navigate(options: Options, walkers: usize) -> Fallible<Self> {
        guarded(|| Self::new(Navigate::new(walkers)?, options))
    }

    #[staticmethod]
    fn pursuit(
        options: Options,
        pursuers: usize,
        evaders: usize,
        evader_speed: f32,
        shaping: f32,
    ) -> Fallible<Self> {
        guarded(|| Self::new(Pursuit { pursuers, evaders, evader_speed, shaping }, options))
    }

    /// Begins a new episode in each world that is given a seed.
    fn reset(&mut self, py: Python<'_>, seeds: Vec<Option<u64>>) -> Fallible<()> {
        let Self { task, config, worlds, threads, .. } = self;
        let threads = if seeds.iter().all(Option::is_some) { *threads } else { 1 };
        for_each(py, worlds.get_mut(), threads, |index, world| {
            let Some(&Some(seed)) = seeds.get(index) else { return Ok(()) };
            world.episode.insert(task.begin(config, seed)?).observe(&mut world.observations)?;
            world.ended.fill(false);
            world.steps = 0;
            Ok(())
        })
    }

    /// Steps each world whose episode is not over. `actions` has the shape (worlds, players, 2).
    fn step(&mut self, py: Python<'_>, actions: &Bound<'_, PyAny>) -> Fallible<()> {
        self.check_begun()?;
        let ((shape, actions), players, max_steps) =
            (floats("actions", actions)?, self.task.players(), self.max_steps);
        let wanted = [self.worlds.get_mut().len(), players, 2];
        if shape != wanted {
            return Err(Failure::invalid(format!(
                "actions has the shape {shape:?}, but must have {wanted:?}"
            )));
        }
        if let Some(number) = actions.iter().find(|number| !number.is_finite()) {
            return Err(Failure::invalid(format!("an action holds {number}, but must be finite")));
        }
        let actions: Vec<f32> = actions.iter().map(|part| part.clamp(-1.0, 1.0)).collect();
        for_each(py, self.worlds.get_mut(), self.threads, |index, world| {
            world.step(&actions.as_chunks().0[index * players..][..players], max_steps)
        })
    }

    fn snapshot(&self, py: Python<'_>) -> Fallible<Episodes> {
        fork_all(py, &self.worlds).map(Episodes)
    }

    /// The caller checks that the episodes come from worlds with the same options.
    fn restore(&mut self, py: Python<'_>, episodes: &Episodes) -> Fallible<()> {
        self.worlds = fork_all(py, &episodes.0)?;
        Ok(())
    }

    fn observations<'py>(&mut self, py: Python<'py>) -> Flat<'py, f32> {
        self.gather(py, |world| world.observations.clone())
    }

    /// The rewards of the last step, and who is terminated and who truncated.
    fn outcomes<'py>(
        &mut self,
        py: Python<'py>,
    ) -> (Flat<'py, f32>, Flat<'py, bool>, Flat<'py, bool>) {
        let max_steps = self.max_steps;
        (
            self.gather(py, |world| world.rewards.clone()),
            self.gather(py, |world| world.ended.clone()),
            self.gather(py, |world| {
                world.ended.iter().map(|ended| !ended && world.steps >= max_steps).collect()
            }),
        )
    }

    fn scripted_actions<'py>(&mut self, py: Python<'py>) -> Fallible<Flat<'py, f32>> {
        self.check_begun()?;
        let players = self.task.players();
        let mut actions = vec![[0.0; 2]; self.worlds.get_mut().len() * players];
        let episodes = self.worlds.get_mut().iter_mut().flat_map(|world| &mut world.episode);
        let mut pairs = episodes.zip(actions.chunks_mut(players));
        py.detach(|| {
            guarded(|| Ok(pairs.try_for_each(|(episode, actions)| episode.scripted(actions))?))
        })?;
        Ok(actions.into_flattened().into_pyarray(py))
    }

    fn pictures<'py>(&mut self, py: Python<'py>) -> Fallible<Vec<Bound<'py, PyArray3<u8>>>> {
        self.check_begun()?;
        let episodes = self.worlds.get_mut().iter().flat_map(|world| &world.episode);
        Ok(episodes.map(|episode| picture::draw(&**episode).into_pyarray(py)).collect())
    }
}
