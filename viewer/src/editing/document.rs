//! The text of an open file, with its history.

use std::mem;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use egui::Id;

use super::text_file::{self, Style};

/// An editor shows this text as a graph, and turns each edit into a new text.
pub struct Document {
    /// The name to show while the document has no file.
    name: String,
    path: Option<PathBuf>,
    style: Style,
    text: String,
    /// What the file held when it was last read or written.
    saved: String,
    undo_stack: Vec<String>,
    redo_stack: Vec<String>,
    gesture: Option<Id>,
    revision: u64,
}

impl Document {
    /// A document that has no file yet. `name` is the file name to suggest.
    pub fn new(name: &str, text: &str) -> Self {
        Self {
            name: name.to_owned(),
            path: None,
            style: Style::default(),
            text: text.to_owned(),
            saved: text.to_owned(),
            undo_stack: Vec::new(),
            redo_stack: Vec::new(),
            gesture: None,
            revision: 0,
        }
    }

    /// Reads a file.
    pub fn open(path: &Path) -> Result<Self> {
        let (text, style) = text_file::read(path)?;
        Ok(Self { path: Some(path.to_owned()), style, ..Self::new("", &text) })
    }

    /// The path of the document's file.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The name of its file, without the folder.
    pub fn name(&self) -> String {
        let name = self.path().and_then(Path::file_name);
        name.map_or(self.name.clone(), |name| name.to_string_lossy().into_owned())
    }

    /// The text, with `\n` line ends.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// A number that changes whenever the text does.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Whether it has edits that are not saved.
    pub fn is_edited(&self) -> bool {
        self.text != self.saved
    }

    /// Replaces the text. Consecutive edits with the same `gesture`, such as typing in a field, are
    /// undone together.
    pub fn edit(&mut self, text: String, gesture: Option<Id>) {
        if text == self.text {
            return;
        }
        let old = mem::replace(&mut self.text, text);
        if gesture.is_none() || gesture != self.gesture {
            self.undo_stack.push(old);
        }
        self.redo_stack.clear();
        (self.gesture, self.revision) = (gesture, self.revision + 1);
    }

    /// Whether there is an edit to undo, and one to redo.
    pub fn can_undo_and_redo(&self) -> [bool; 2] {
        [!self.undo_stack.is_empty(), !self.redo_stack.is_empty()]
    }

    /// Takes back the last edit, if any.
    pub fn undo(&mut self) {
        let Some(text) = self.undo_stack.pop() else { return };
        let undone = self.swap(text);
        self.redo_stack.push(undone);
    }

    /// Makes the last edit that was undone again, if any.
    pub fn redo(&mut self) {
        let Some(text) = self.redo_stack.pop() else { return };
        let before = self.swap(text);
        self.undo_stack.push(before);
    }

    fn swap(&mut self, text: String) -> String {
        (self.gesture, self.revision) = (None, self.revision + 1);
        mem::replace(&mut self.text, text)
    }

    /// Writes its file.
    pub fn save(&mut self) -> Result<()> {
        text_file::write(
            self.path().context("it has no file yet, so use Save as…")?,
            &self.text,
            self.style,
        )?;
        (self.saved, self.gesture) = (self.text.clone(), None);
        Ok(())
    }

    /// Writes a new file, which is the document's file from now on.
    pub fn save_as(&mut self, path: &Path) -> Result<()> {
        ensure!(!path.exists(), "{}: there is such a file already", path.display());
        text_file::write(path, &self.text, self.style)?;
        (self.path, self.saved) = (Some(path.to_owned()), self.text.clone());
        Ok(())
    }

    /// Loads what another program has written to the file as one more edit, so that undoing brings
    /// back unsaved edits. Returns whether there were unsaved edits.
    pub fn follow_file(&mut self) -> bool {
        let read = self.path().and_then(|path| text_file::read(path).ok());
        let Some((text, style)) = read.filter(|(text, _)| *text != self.saved) else {
            return false;
        };
        let had_edits = self.is_edited() && text != self.text;
        (self.saved, self.style) = (text.clone(), style);
        self.edit(text, None);
        had_edits
    }
}
