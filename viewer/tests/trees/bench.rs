//! An editor and an outline beside a simulation, in a window without a screen.

use std::fs;

use egui::accesskit::Role;
use egui::{Key, Modifiers, Pos2, Rect};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use tempfile::TempDir;
use throng::{AgentId, Behaviour, CrowdId, Simulation};
use throng_viewer::editing::{Document, Editor};
use throng_viewer::tree_editor::{TreeEditor, TreeOutline};

pub struct Parts {
    pub simulation: Simulation,
    pub crowd: CrowdId,
    pub agent: AgentId,
    pub editor: TreeEditor,
    pub outline: TreeOutline,
    shows_outline: bool,
}

pub struct Bench {
    pub window: Harness<'static, Parts>,
    pub folder: TempDir,
}

impl Bench {
    pub fn of_file(text: &str) -> Self {
        Self::of_files(&[("main.xml", text)], "main.xml")
    }

    /// The crowd runs the first file.
    pub fn of_files(files: &[(&str, &str)], edited: &str) -> Self {
        let folder = TempDir::new().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        let behaviour = Behaviour::load(folder.path().join(files[0].0)).unwrap();
        Self::new(behaviour, Document::open(&folder.path().join(edited)).unwrap(), folder)
    }

    pub fn of_text(text: &str) -> Self {
        Self::new(
            Behaviour::from_xml(text).unwrap(),
            Document::new("tree.xml", text),
            TempDir::new().unwrap(),
        )
    }

    fn new(behaviour: Behaviour, document: Document, folder: TempDir) -> Self {
        let (simulation, crowd, agent) = crate::world(behaviour);
        let (outline, owner) = (TreeOutline::default(), document.path().is_none().then_some(crowd));
        let editor = TreeEditor::new(document, owner).sharing(&outline);
        let parts = Parts { simulation, crowd, agent, editor, outline, shows_outline: false };
        let draw = |ui: &mut egui::Ui, parts: &mut Parts| match parts.shows_outline {
            true => parts.outline.ui(ui, &parts.simulation, parts.agent),
            false => parts.editor.ui(ui, &mut parts.simulation, Some(parts.agent)),
        };
        // Frames are long, so that two clicks in a row are no double click.
        let window = Harness::builder()
            .with_size([1400.0, 900.0])
            .with_step_dt(0.25)
            .build_ui_state(draw, parts);
        Self { window, folder }
    }

    pub fn parts(&mut self) -> &mut Parts {
        self.window.state_mut()
    }

    pub fn text(&self) -> &str {
        self.window.state().editor.document().text()
    }

    pub fn settle(&mut self) {
        self.window.run_steps(3);
    }

    pub fn show_outline(&mut self, is_shown: bool) {
        self.parts().shows_outline = is_shown;
        self.settle();
    }

    pub fn with_document(&mut self, act: impl FnOnce(&mut Document)) {
        act(self.parts().editor.document_mut());
        self.settle();
    }

    pub fn has(&self, label: &str) -> bool {
        self.window.query_all_by_label(label).next().is_some()
    }

    pub fn says(&self, words: &str) -> bool {
        self.window.query_all_by_label_contains(words).next().is_some()
    }

    /// The box of a node, lit or not.
    pub fn node(&self, caption: &str) -> Rect {
        let lit = format!("{caption}: ");
        let named = self.window.query_all_by_role_and_label(Role::Unknown, caption);
        let mut all = named.chain(self.window.query_all_by_label_contains(&lit));
        all.next()
            .unwrap_or_else(|| panic!("no node `{caption}` is shown of\n{}", self.text()))
            .rect()
    }

    pub fn click(&mut self, label: &str) {
        let found = self.window.query_all_by_label(label).next_back();
        found.unwrap_or_else(|| panic!("nothing is labelled `{label}`")).click();
        self.settle();
    }

    pub fn select(&mut self, caption: &str) {
        let centre = self.node(caption).center();
        self.drag(centre, centre);
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.window.hover_at(from);
        self.window.drag_at(from);
        if from != to {
            self.window.hover_at(from.lerp(to, 0.5));
            self.window.hover_at(to);
        }
        self.window.drop_at(to);
        self.settle();
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.window.key_press_modifiers(modifiers, key);
        self.settle();
    }

    pub fn key(&mut self, key: Key) {
        self.press(Modifiers::NONE, key);
    }

    /// Types into what has the focus, and presses Enter.
    pub fn enter(&mut self, text: &str) {
        self.window.event(egui::Event::Text(text.to_owned()));
        self.key(Key::Enter);
    }

    /// Replaces the text of a field.
    pub fn fill(&mut self, label: &str, text: &str) {
        self.click(label);
        self.window.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.enter(text);
    }

    pub fn save_and_reload(&mut self) {
        self.parts().editor.document_mut().save().unwrap();
        assert_eq!(self.parts().simulation.reload_behaviours().unwrap(), 1);
        self.settle();
    }

    /// Takes steps. Returns the number of each that hit a breakpoint, counted from 1, with its sentence.
    pub fn run(&mut self, steps: usize) -> Vec<(usize, String)> {
        let Parts { simulation, agent, editor, outline, .. } = self.parts();
        let step = |number| {
            simulation.step().unwrap();
            let hit = editor.after_step(simulation, Some(*agent));
            assert_eq!(hit, outline.after_step(simulation, *agent));
            Some((number, hit?))
        };
        let hits = (1..=steps).filter_map(step).collect();
        self.settle();
        hits
    }

    /// The key `n` after one step from 1.
    pub fn result(&mut self) -> f32 {
        let Parts { simulation, agent, .. } = self.parts();
        simulation.set_value(*agent, "n", 1.0).unwrap();
        simulation.step().unwrap();
        simulation.number(*agent, "n").unwrap()
    }
}
