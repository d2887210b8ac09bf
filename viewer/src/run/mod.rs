//! A scene that is being run: its simulation, its history, its files and its log.

mod clock;
mod files;
mod history;
mod log;
mod timings;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
pub(crate) use clock::{Clock, Observer};
use files::Files;
use history::History;
pub(crate) use log::{Level, Log};
use throng::{Behaviour, CrowdId, Scene, Script, Simulation};
use throng_scenes::{Opened, Size};
pub(crate) use timings::Timings;

/// What the user has asked to see.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// A built-in scene's name, or a file.
    pub scene: PathBuf,
    /// The size of a built-in scene.
    pub size: Size,
    /// A seed to use instead of the scene's own.
    pub seed: Option<u64>,
    /// The number of threads; by default one per core.
    pub threads: Option<usize>,
}

pub(crate) struct Run {
    pub(crate) simulation: Simulation,
    pub(crate) opened: Opened,
    pub(crate) history: History,
    pub(crate) timings: Timings,
    pub(crate) log: Log,
    /// Counts the starts of the scene. Ids from an earlier one mean nothing.
    pub(crate) starts: u64,
    /// Changes whenever the simulation does.
    pub(crate) revision: u64,
    /// The crowd of the characters that the viewer has spawned.
    pub(crate) player_crowd: Option<CrowdId>,
    /// Whether the run has been rewound since it last loaded the latest scripts and trees.
    is_behind_edits: bool,
    /// The trees that the user has given to crowds, in place of those that are built into the scene.
    applied: BTreeMap<usize, (CrowdId, Behaviour)>,
    request: Request,
    /// The scripts that were made in the window, which the scene may not name.
    added_scripts: Vec<PathBuf>,
    files: Files,
}

impl Request {
    fn start(&self, added_scripts: &[PathBuf]) -> Result<(Opened, Simulation)> {
        let opened = Opened::named(&self.scene, self.size)?;
        let mut simulation = opened.start(self.seed, |settings| {
            self.threads.into_iter().fold(settings, |settings, threads| settings.threads(threads))
        })?;
        let named = || opened.scene().into_iter().flat_map(Scene::files);
        for file in added_scripts {
            if !named().any(|other| crate::editing::is_same_file(file, other)) {
                simulation.add_script(Script::load(file)?)?;
            }
        }
        Ok((opened, simulation))
    }
}

impl Run {
    pub(crate) fn open(request: Request) -> Result<Self> {
        let (opened, simulation) = request.start(&[])?;
        let mut run = Self {
            history: History::of(&simulation)?,
            simulation,
            opened,
            timings: Timings::default(),
            log: Log::default(),
            starts: 0,
            player_crowd: None,
            is_behind_edits: false,
            applied: BTreeMap::new(),
            revision: 0,
            request,
            added_scripts: Vec::new(),
            files: Files::default(),
        };
        run.after_start();
        Ok(run)
    }

    /// Reads the scene anew and starts it. After an error the old run goes on.
    pub(crate) fn restart(&mut self) -> Result<()> {
        self.added_scripts.retain(|file| file.exists());
        let (opened, simulation) = self.request.start(&self.added_scripts)?;
        self.history = History::of(&simulation)?;
        (self.opened, self.simulation) = (opened, simulation);
        (self.starts, self.revision) = (self.starts + 1, self.revision + 1);
        (self.timings, self.files, self.player_crowd) = Default::default();
        self.reload_trees_and_scripts();
        self.after_start();
        Ok(())
    }

    fn after_start(&mut self) {
        self.note_files();
        for warning in self.opened.scene().into_iter().flat_map(Scene::warnings) {
            self.log.add(Level::Warning, 0, warning.to_string());
        }
    }

    /// Starts again with one more script.
    pub(crate) fn add_script(&mut self, file: PathBuf) -> Result<()> {
        self.added_scripts.push(file);
        self.restart().inspect_err(|_| _ = self.added_scripts.pop())
    }

    /// Gives a crowd a tree, which it keeps through rewinds and restarts.
    pub(crate) fn apply(&mut self, crowd: CrowdId, behaviour: Behaviour) -> Result<()> {
        self.alter(|simulation| simulation.set_behaviour(crowd, behaviour.clone()).map(|()| true))?;
        self.applied.insert(crowd.index(), (crowd, behaviour));
        self.note_files();
        Ok(())
    }

    /// Gives the applied trees again to the crowds that lack them, and returns whether there were
    /// any.
    fn reapply(&mut self) -> throng::Result<bool> {
        let lacks = |(crowd, own): &&(CrowdId, Behaviour)| {
            let now = self.simulation.behaviour(*crowd).ok().flatten();
            // A tree that has files may have been reloaded since, so only the files' names are
            // compared.
            now.is_some_and(|now| {
                !now.files().eq(own.files())
                    || own.files().next().is_none() && !now.sources().eq(own.sources())
            })
        };
        let lacking: Vec<_> = self.applied.values().filter(lacks).cloned().collect();
        self.alter(|simulation| {
            lacking.into_iter().try_fold(false, |_, (crowd, own)| {
                simulation.set_behaviour(crowd, own).map(|()| true)
            })
        })
    }

    /// Prepares for a new step. After a rewind it discards the later steps, and loads the latest
    /// edits.
    fn prepare_new_step(&mut self) {
        if std::mem::take(&mut self.is_behind_edits) {
            self.history.branch(&self.simulation);
            self.reload_trees_and_scripts();
        }
    }

    /// Makes a change that is replayed after a rewind. An error goes into the log.
    pub(crate) fn act<T>(
        &mut self,
        act: impl Fn(&mut Simulation) -> throng::Result<T> + 'static,
    ) -> Option<T> {
        self.revision += 1;
        let done = self.history.act(&mut self.simulation, act);
        self.ok_or_log(done.map_err(Into::into))
    }

    /// Makes a change that cannot be replayed, and pins a snapshot if `change` returns true.
    pub(crate) fn alter(
        &mut self,
        change: impl FnOnce(&mut Simulation) -> throng::Result<bool>,
    ) -> throng::Result<bool> {
        let has_changed = change(&mut self.simulation)?;
        if has_changed {
            self.revision += 1;
            self.history.pin(&self.simulation)?;
        }
        Ok(has_changed)
    }

    /// The value of `result`; an error goes into the log.
    pub(crate) fn ok_or_log<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.log(Level::Error, format!("{error:#}"))).ok()
    }

    pub(crate) fn log(&mut self, level: Level, text: String) {
        self.log.add(level, self.simulation.tick(), text);
    }
}
