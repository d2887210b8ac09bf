//! An editor in a window without a screen, which is worked as a user would.

use egui::{Event, Key, Modifiers, PointerButton, Pos2, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use tempfile::TempDir;
use throng::{AgentId, Simulation};
use throng_graphs::Graph;
use throng_viewer::editing::{Document, Editor};
use throng_viewer::script_editor::ScriptEditor;

use crate::support::{scene, step};

pub struct State {
    pub editor: ScriptEditor,
    pub simulation: Simulation,
    pub agent: Option<AgentId>,
}

pub struct Window {
    pub harness: Harness<'static, State>,
    _folder: TempDir,
}

impl Window {
    pub fn open(text: &str) -> Self {
        Self::of(scene(text, "", ""))
    }

    pub fn of((folder, simulation): (TempDir, Simulation)) -> Self {
        // By another spelling of the path than the scene's.
        let document = Document::open(&folder.path().join(".").join("test.graph")).unwrap();
        let state = State { editor: ScriptEditor::new(document), simulation, agent: None };
        let show = |ui: &mut egui::Ui, state: &mut State| {
            state.editor.ui(ui, &mut state.simulation, state.agent)
        };
        let builder = Harness::builder().with_size([1500.0, 1000.0]).with_step_dt(0.02);
        let mut window = Self { harness: builder.build_ui_state(show, state), _folder: folder };
        window.settle();
        window
    }

    pub fn settle(&mut self) {
        self.harness.run_steps(3);
    }

    pub fn editor(&self) -> &ScriptEditor {
        &self.harness.state().editor
    }

    pub fn text(&self) -> String {
        self.editor().document().text().to_owned()
    }

    pub fn graph(&self) -> Graph {
        self.text().parse().unwrap()
    }

    /// The id of the only node of a kind.
    pub fn id(&self, kind: &str) -> String {
        let ids: Vec<String> = self
            .graph()
            .nodes
            .into_iter()
            .filter(|(_, node)| node.kind == kind)
            .map(|(id, _)| id)
            .collect();
        assert_eq!(ids.len(), 1, "{kind}\n{}", self.text());
        ids.concat()
    }

    pub fn document(&mut self, act: impl FnOnce(&mut Document)) {
        act(self.harness.state_mut().editor.document_mut());
        self.settle();
    }

    pub fn save(&mut self) {
        self.document(|document| document.save().unwrap());
        self.harness.state_mut().simulation.reload_scripts().unwrap();
    }

    /// What was printed, and the sentence of a breakpoint.
    pub fn step(&mut self) -> (Vec<String>, Option<String>) {
        let State { editor, simulation, agent } = self.harness.state_mut();
        editor.before_step(simulation, *agent);
        let outcome = (step(simulation), editor.after_step(simulation, *agent));
        self.settle();
        outcome
    }

    pub fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    pub fn click(&mut self, label: &str) {
        self.harness.get_by_label(label).click_accesskit();
        self.settle();
    }

    pub fn pin(&self, node: &str, pin: &str) -> Pos2 {
        self.editor().pin_position(node, pin).unwrap()
    }

    /// A point on a node's title.
    pub fn heading(&self, node: &str) -> Pos2 {
        self.editor().node_rect(node).unwrap().min + vec2(48.0, 10.0)
    }

    fn button(&self, pos: Pos2, button: PointerButton, pressed: bool) {
        self.harness.event(Event::PointerButton {
            pos,
            button,
            pressed,
            modifiers: self.harness.ctx.input(|input| input.modifiers),
        });
    }

    pub fn click_at(&mut self, at: Pos2, button: PointerButton) {
        self.harness.hover_at(at);
        [true, false].into_iter().for_each(|pressed| self.button(at, button, pressed));
        self.settle();
    }

    pub fn grab(&mut self, from: Pos2, to: Pos2) {
        self.harness.hover_at(from);
        self.button(from, PointerButton::Primary, true);
        [0.5, 1.0, 1.0].into_iter().for_each(|share| self.harness.hover_at(from.lerp(to, share)));
        self.harness.step();
    }

    pub fn let_go(&mut self, at: Pos2) {
        self.button(at, PointerButton::Primary, false);
        self.settle();
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.grab(from, to);
        self.let_go(to);
    }

    pub fn wire(&mut self, (from, output): (&str, &str), (to, input): (&str, &str)) {
        self.drag(self.pin(from, output), self.pin(to, input));
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    /// Types in place of what the focused field holds, and presses Enter.
    pub fn enter(&mut self, text: &str) {
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        text.split_inclusive(' ').for_each(|word| self.harness.event(Event::Text(word.to_owned())));
        self.press(Modifiers::NONE, Key::Enter);
    }

    /// Likewise, in the first text field that holds `old`.
    pub fn retype(&mut self, old: &str, new: &str) {
        self.harness
            .query_all_by_role(egui::accesskit::Role::TextInput)
            .find(|field| field.value().as_deref() == Some(old))
            .expect(old)
            .focus();
        self.settle();
        self.enter(new);
    }
}
