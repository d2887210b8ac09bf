//! Reloading what has been saved: trees and scripts in place, and anything else by a restart.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use throng::{Behaviour, CrowdId, Scene, Simulation};

use super::{Level, Run};

/// The time of a file's last change, and its size; `None` if it is missing.
type Stamp = Option<(SystemTime, u64)>;

#[derive(Default)]
pub(super) struct Files {
    stamps: BTreeMap<PathBuf, Stamp>,
    /// Why the scene's latest files are not in use.
    scene_fault: Option<String>,
    /// Why the latest scripts or trees are not in use.
    reload_fault: Option<String>,
}

fn stamp(file: &Path) -> Stamp {
    let data = file.metadata().ok()?;
    Some((data.modified().ok()?, data.len()))
}

fn is_tree_or_script(file: &Path) -> bool {
    let ending = file.extension().unwrap_or_default();
    ["xml", "lua", "luau", "graph"].iter().any(|known| ending.eq_ignore_ascii_case(known))
}

impl Run {
    /// Each crowd that has both agents and a tree.
    pub(crate) fn behaviours(&self) -> Vec<(CrowdId, &Behaviour)> {
        let mut crowds = Vec::new();
        self.simulation.read_crowds(&mut crowds);
        crowds.dedup();
        crowds
            .into_iter()
            .filter_map(|crowd| Some((crowd, self.simulation.behaviour(crowd).ok()??)))
            .collect()
    }

    /// The files that the run was made from.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.stamps.keys().map(PathBuf::as_path)
    }

    /// Begins to watch the files that are new.
    pub(crate) fn note_files(&mut self) {
        let trees = self.behaviours().into_iter().flat_map(|(_, behaviour)| behaviour.files());
        let files = self.opened.scene().into_iter().flat_map(Scene::files).chain(trees);
        let files: Vec<_> = files.map(Path::to_owned).chain(self.added_scripts.clone()).collect();
        files.into_iter().for_each(|file| self.watch_file(file));
    }

    fn watch_file(&mut self, file: PathBuf) {
        self.files.stamps.entry(file).or_insert_with_key(|file| stamp(file));
    }

    /// What is wrong with the files as they are now.
    pub(crate) fn faults(&self) -> impl Iterator<Item = &String> {
        self.files.scene_fault.iter().chain(&self.files.reload_fault)
    }

    /// Reloads whatever has changed.
    pub(crate) fn follow_files(&mut self) {
        let stamps = self.files.stamps.iter_mut();
        let changed = stamps.filter_map(|(file, old)| {
            (std::mem::replace(old, stamp(file)) != *old).then_some(file)
        });
        // A scene's error may have been in one of its trees, so any change then reloads the scene.
        match changed
            .map(|file| {
                !(is_tree_or_script(file) || file.is_dir()) || self.files.scene_fault.is_some()
            })
            .max()
        {
            Some(true) => self.reload_scene(),
            Some(false) => self.reload_trees_and_scripts(),
            None => {}
        }
    }

    pub(crate) fn reload_scene(&mut self) {
        match self.restart() {
            Ok(()) => self.log(Level::Note, "started the scene anew".to_owned()),
            Err(error) => {
                self.files.scene_fault = Some(format!("The old scene goes on: {error:#}"));
                error.downcast_ref().into_iter().for_each(|error| self.watch_culprit(error));
            }
        }
    }

    /// Watches the file with an error, and its folder, in which a missing file may appear.
    fn watch_culprit(&mut self, error: &throng::Error) {
        let Some(file) = error.file() else { return };
        self.watch_file(file.to_owned());
        self.watch_file(file.with_file_name("."));
    }

    pub(crate) fn reload_trees_and_scripts(&mut self) {
        type Reload = fn(&mut Simulation) -> throng::Result<usize>;
        self.files.reload_fault =
            self.reapply().err().map(|error| format!("An applied tree no longer fits: {error}"));
        // Scripts first, since a tree may name their new leaves.
        for (what, reload) in [
            ("scripts", Simulation::reload_scripts as Reload),
            ("trees", Simulation::reload_behaviours),
        ] {
            match self.alter(|simulation| Ok(reload(simulation)? > 0)) {
                Ok(false) => {}
                Ok(true) => {
                    self.log(Level::Note, format!("reloaded the {what}"));
                    self.note_files();
                }
                Err(error) => {
                    self.files.reload_fault.get_or_insert(format!("The old {what} go on: {error}"));
                    self.watch_culprit(&error);
                }
            }
        }
    }
}
