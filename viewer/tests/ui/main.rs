//! The whole window, used by pointer and keyboard and judged by what the simulation then does.

mod command;
mod editing;
mod playing;
mod rewinding;
mod watching;

use std::fs;
use std::path::PathBuf;

use egui::{Event, Key, Modifiers, PointerButton, Pos2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use tempfile::TempDir;
use throng::{AgentId, AgentState, Simulation};
use throng_viewer::{Request, Viewer};

/// A yard of 30 by 20 m with four agents in a column at x = 5, and then whatever is appended.
const YARD: &str = "dt = 0.1\n[map]\nfile = 'yard.wkt'\n[[crowd]]\nagents = 'agents.csv'\nspeed = 2\nthink_rate = 10\n";

/// A frame lasts a step.
struct Window {
    harness: Harness<'static, Viewer>,
    folder: TempDir,
}

impl Window {
    /// It opens paused.
    fn of(request: Request, folder: TempDir) -> Self {
        let mut viewer = Viewer::open(Request { threads: Some(1), ..request }).unwrap();
        viewer.take_steps(0).unwrap();
        let builder = Harness::builder().with_size([1300.0, 800.0]).with_step_dt(0.1);
        let mut harness = builder.build_ui_state(|ui, viewer: &mut Viewer| viewer.ui(ui), viewer);
        harness.run_steps(2);
        Self { harness, folder }
    }

    fn on_yard(more: &str, files: &[(&str, &str)]) -> Self {
        let (folder, scene) = (TempDir::new().unwrap(), format!("{YARD}{more}"));
        let own = [
            ("yard.wkt", "POLYGON((0 0, 30 0, 30 20, 0 20, 0 0))"),
            ("agents.csv", "x,y\n5,4\n5,8\n5,12\n5,16\n"),
            ("scene.toml", &scene),
        ];
        own.iter()
            .chain(files)
            .for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Self::of(Request { scene: folder.path().join("scene.toml"), ..Request::default() }, folder)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file, and waits for the window to look.
    fn write(&mut self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
        self.harness.run_steps(5);
    }

    fn simulation(&self) -> &Simulation {
        self.harness.state().simulation()
    }

    fn id(&self, number: usize) -> AgentId {
        let mut agents = Vec::new();
        self.simulation().read_ids(&mut agents);
        agents.into_iter().find(|agent| agent.index() == number).unwrap()
    }

    fn agent(&self, number: usize) -> AgentState {
        self.simulation().agent(self.id(number)).unwrap()
    }

    fn at(&self, [x, y]: [f32; 2]) -> Pos2 {
        self.harness.state().on_screen([x, y, 0.0]).unwrap()
    }

    fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    fn press(&mut self, label: &str) {
        self.harness.get_by_label(label).click();
        self.harness.run_steps(2);
    }

    fn type_key(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.harness.run_steps(2);
    }

    /// Presses a button at the first point, and lets go at the last.
    fn point(&mut self, button: PointerButton, points: &[Pos2]) {
        let change = |pos, pressed| Event::PointerButton {
            pos,
            button,
            pressed,
            modifiers: Modifiers::NONE,
        };
        self.harness.hover_at(points[0]);
        self.harness.event(change(points[0], true));
        points[1..].iter().for_each(|&point| self.harness.hover_at(point));
        self.harness.event(change(points[points.len() - 1], false));
        self.harness.run_steps(2);
    }

    fn click(&mut self, place: [f32; 2]) {
        self.point(PointerButton::Primary, &[self.at(place)]);
    }

    fn right_click(&mut self, place: [f32; 2]) {
        self.point(PointerButton::Secondary, &[self.at(place)]);
    }

    fn drag(&mut self, from: [f32; 2], to: [f32; 2]) {
        let [from, to] = [from, to].map(|place| self.at(place));
        self.point(PointerButton::Primary, &[from, from.lerp(to, 0.5), to]);
    }

    /// Without frames, which are slow to lay out.
    fn take_steps(&mut self, steps: u64) {
        self.harness.state_mut().take_steps(steps).unwrap();
        self.harness.run_steps(2);
    }
}

fn apart(a: [f32; 2], b: [f32; 2]) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

fn tree(nodes: &str) -> String {
    format!(
        "<root BTCPP_format=\"4\">\n<BehaviorTree ID=\"Main\">\n{nodes}\n</BehaviorTree>\n</root>\n"
    )
}
