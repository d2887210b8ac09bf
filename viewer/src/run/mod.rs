//! A scene that is being run: its simulation, its past, its files and what it has to say.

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
    /// Of a built-in scene.
    pub size: Size,
    /// In place of the scene's own.
    pub seed: Option<u64>,
    /// By default one per core.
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
    /// That of the characters which the viewer has brought in.
    pub(crate) player_crowd: Option<CrowdId>,
    /// Whether it has been rewound since it last took up the latest scripts and trees.
    is_behind_edits: bool,
    /// The trees that the user has given to crowds, in place of those that are built into the scene.
    applied: BTreeMap<usize, (CrowdId, Behaviour)>,
    request: Request,
    /// Those that were made in the window, and that the scene may not name.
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
        run.greet();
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
        self.reload_minds();
        self.greet();
        Ok(())
    }

    fn greet(&mut self) {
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

    /// Gives the applied trees again to the crowds that lack them, and tells whether there were any.
    fn reapply(&mut self) -> throng::Result<bool> {
        let lacks = |(crowd, own): &&(CrowdId, Behaviour)| {
            let now = self.simulation.behaviour(*crowd).ok().flatten();
            // One with files may have been reloaded since.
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

    /// Call it before a new step. One from the past forgets what came after, and is taken with the latest edits.
    fn go_on(&mut self) {
        if std::mem::take(&mut self.is_behind_edits) {
            self.history.branch(&self.simulation);
            self.reload_minds();
        }
    }

    /// Makes a change that rewinding repeats. A failure goes into the log.
    pub(crate) fn act<T>(
        &mut self,
        act: impl Fn(&mut Simulation) -> throng::Result<T> + 'static,
    ) -> Option<T> {
        self.revision += 1;
        let done = self.history.act(&mut self.simulation, act);
        self.tell(done.map_err(Into::into))
    }

    /// Makes a change that rewinding cannot repeat, and so keeps the outcome of.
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

    /// What `result` holds; its error goes into the log.
    pub(crate) fn tell<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.say(Level::Error, format!("{error:#}"))).ok()
    }

    pub(crate) fn say(&mut self, level: Level, text: String) {
        self.log.add(level, self.simulation.tick(), text);
    }
}
