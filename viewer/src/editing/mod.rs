//! What the editors of trees and of scripts have in common.

mod document;
mod picker;
mod question;
mod tabs;
mod text_file;

use std::path::Path;

pub use document::Document;
pub use picker::{Choice, Picked, Picker};
pub(crate) use tabs::Tabs;
use throng::{AgentId, Simulation};

/// A file that is open in the window.
pub trait Editor {
    /// The document that is being edited.
    fn document(&self) -> &Document;

    /// As [`Self::document`], to change it.
    fn document_mut(&mut self) -> &mut Document;

    /// Fills `ui`, below the bar that saves and undoes. `agent` is the one that the user inspects.
    fn ui(&mut self, ui: &mut egui::Ui, simulation: &mut Simulation, agent: Option<AgentId>);

    /// Called before each step, also while the editor is hidden.
    fn before_step(&mut self, _simulation: &mut Simulation, _agent: Option<AgentId>) {}

    /// Called after each step. If a breakpoint was hit, it returns a description, and the run
    /// pauses.
    fn after_step(&mut self, simulation: &mut Simulation, agent: Option<AgentId>)
    -> Option<String>;
}

/// Whether two paths lead to one file, however they are written.
pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
