//! The engine's errors and warnings for a text that is being edited.

use std::collections::BTreeSet;
use std::path::Path;

use throng::{Behaviour, CrowdId, Error, Simulation};

use super::file::{NodeId, TreeFile};
use super::identity::Source;

pub(super) struct Problem {
    pub(super) is_error: bool,
    /// The message, with its line, and with its file if that is not the edited one.
    pub(super) text: String,
    pub(super) node: Option<NodeId>,
}

impl Problem {
    /// The message without its line.
    pub(super) fn cause(&self) -> &str {
        self.text
            .strip_prefix("line ")
            .and_then(|rest| rest.split_once(": "))
            .map_or(&self.text, |(_, cause)| cause)
    }
}

#[derive(Default)]
pub(super) struct CheckResult {
    /// The trees of the text and of the files that go with it. If the text has errors, these are
    /// the trees that run.
    pub(super) behaviour: Option<Behaviour>,
    pub(super) errors: Vec<Error>,
    pub(super) warnings: Vec<Error>,
    /// Whether a crowd runs the text, so that its leaves and keys were checked too.
    pub(super) is_used: bool,
}

impl CheckResult {
    /// Checks a text against each crowd whose tree comes from `path`, and against the `owner` of a
    /// text that had no file.
    pub(super) fn on(
        text: &str,
        path: Option<&Path>,
        owner: Option<CrowdId>,
        simulation: &Simulation,
    ) -> Self {
        let (mut result, mut crowds) = (Self::default(), Vec::new());
        simulation.read_crowds(&mut crowds);
        crowds.dedup();
        let alone = || {
            path.map_or_else(
                || Behaviour::from_xml(text),
                |path| Behaviour::from_xml_at(text, path),
            )
        };
        let source = path.map(Source::file);
        for crowd in BTreeSet::from_iter(crowds.into_iter().chain(owner)) {
            let Ok(running) = simulation.behaviour(crowd) else { continue };
            let reader = running
                .filter(|running| running.files().any(|file| Some(Source::file(file)) == source));
            let edited = match reader.zip(path) {
                Some((running, path)) => running.with_source(path, text),
                None if Some(crowd) == owner => alone(),
                None => continue,
            };
            result.is_used = true;
            let refusal = edited
                .as_ref()
                .ok()
                .and_then(|edited| simulation.check_behaviour(crowd, edited).err());
            result.add(edited, refusal);
            result.behaviour = result.behaviour.take().or(reader.cloned());
        }
        if !result.is_used {
            result.add(alone(), None);
        }
        result
    }

    fn add(&mut self, edited: throng::Result<Behaviour>, refusal: Option<Error>) {
        let add_new = |list: &mut Vec<Error>, found: &Error| {
            if !list.contains(found) {
                list.push(found.clone());
            }
        };
        edited
            .as_ref()
            .err()
            .into_iter()
            .chain(&refusal)
            .for_each(|error| add_new(&mut self.errors, error));
        if let Ok(edited) = edited {
            edited.warnings().for_each(|warning| add_new(&mut self.warnings, warning));
            self.behaviour.get_or_insert(edited);
        }
    }

    /// The errors and then the warnings. `files` has the edited file first.
    pub(super) fn problems(&self, files: &[(Option<&Path>, &TreeFile)]) -> Vec<Problem> {
        let sources: Vec<_> = files.iter().map(|(path, _)| path.map(Source::file)).collect();
        let problem = |error: &Error, is_error| {
            let source = error.file().map(Source::file);
            let which = sources.iter().position(|known| *known == source);
            let (mut text, file) = (error.to_string(), error.file().unwrap_or(Path::new("")));
            if let Some(rest) = text.strip_prefix(&format!("{}:", file.display())) {
                text = match (which, error.line()) {
                    (Some(0), Some(_)) => format!("line {rest}"),
                    (Some(0), None) => rest.trim_start().to_owned(),
                    _ => format!("{}:{rest}", file.file_name().unwrap_or_default().display()),
                };
            }
            let node = which
                .zip(error.line())
                .and_then(|(which, line)| blamed(files[which].1, line, &text));
            Problem { is_error, text, node }
        };
        let errors = self.errors.iter().map(|error| problem(error, true));
        errors.chain(self.warnings.iter().map(|warning| problem(warning, false))).collect()
    }
}

/// Of the nodes on a line, the one whose name and attributes `message` mentions most.
fn blamed(file: &TreeFile, line: usize, message: &str) -> Option<NodeId> {
    let all = file.trees().flat_map(|tree| &file.elements[tree..file.elements[tree].end]);
    let on_line = all.filter(|element| element.line == line);
    let best = on_line.min_by_key(|element| {
        let is_named = [element.node_type(), &element.tag]
            .iter()
            .any(|name| message.contains(&format!("<{name}>")));
        let words =
            element.attributes.iter().flat_map(|attribute| [&attribute.name, &attribute.value]);
        let quoted = words
            .filter(|word| message.contains(&format!("`{}`", word.trim_matches(['{', '}']))))
            .count();
        std::cmp::Reverse((is_named, quoted))
    });
    best.map(|element| element.id)
}
