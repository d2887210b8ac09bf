//! Behaviour trees: from BehaviorTree.CPP XML to flat arrays, and the built-in leaves.

mod blackboard;
mod brain;
mod compile;
mod leaf;
mod run;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use blackboard::{Value, ValueKind};
pub(crate) use brain::Brain;
pub(crate) use run::Surroundings;

use crate::{Error, Result, formats};

/// A compiled behaviour tree, which any number of crowds can share.
#[derive(Clone)]
pub struct Behaviour {
    program: Arc<compile::Program>,
    file: Option<PathBuf>,
}

impl Behaviour {
    /// Reads a BehaviorTree.CPP XML file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let behaviour = formats::read_text(path, Self::from_xml)?;
        Ok(Self { file: Some(path.to_owned()), ..behaviour })
    }

    /// Compiles the text of a BehaviorTree.CPP XML file.
    pub fn from_xml(xml: &str) -> Result<Self> {
        Ok(Self { program: Arc::new(compile::compile(&formats::parse_xml(xml)?)?), file: None })
    }

    /// The number of nodes in the tree.
    pub fn node_count(&self) -> usize {
        self.program.tree.node_count()
    }

    /// The node types that are not built in, in the order of their first use. A crowd cannot run a
    /// tree that has any.
    pub fn host_nodes(&self) -> impl Iterator<Item = &str> {
        self.program.host_nodes.iter().map(|(name, _)| name.as_str())
    }

    pub(crate) fn check_without_waypoints(&self) -> Result<()> {
        let refuse =
            |line| Err(self.blame(line, Error::invalid("this node needs a map with waypoints")));
        self.program.needs_waypoints.map_or(Ok(()), refuse)
    }

    /// Places an error on a line of this behaviour's text.
    fn blame(&self, line: usize, error: Error) -> Error {
        match &self.file {
            Some(file) => error.at_line(line).in_file(file),
            None => error.at_line(line),
        }
    }
}

impl fmt::Debug for Behaviour {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("Behaviour");
        fields.field("file", &self.file).field("nodes", &self.node_count()).finish_non_exhaustive()
    }
}
