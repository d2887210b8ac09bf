//! Files that change, in another program or in the window's editors.

use throng::Value;
use throng_scenes::Size;

use super::*;

fn with_tree(nodes: &str) -> Window {
    Window::on_yard("tree = 'tree.xml'\n", &[("tree.xml", &tree(nodes))])
}

impl Window {
    fn type_text(&mut self, text: &str) {
        self.harness.event(Event::Text(text.to_owned()));
        self.harness.run_steps(2);
    }

    /// Gives the first node with that type a child, found by a search.
    fn add_child(&mut self, parent: &str, search: &str) {
        self.harness.get_all_by_label(parent).last().unwrap().click();
        self.harness.run_steps(2);
        self.type_key(Modifiers::NONE, Key::A);
        self.type_text(search);
        self.type_key(Modifiers::NONE, Key::Enter);
    }
}

#[test]
fn a_tree_that_is_saved_takes_over_and_a_broken_one_is_shown() {
    let mut window = with_tree("<MoveTo goal=\"20;2\"/>");
    window.take_steps(3);
    window.write("tree.xml", &tree("<MoveTo gaol=\"20;18\"/>"));
    assert!(window.shows("The old trees go on") && window.shows("tree.xml:3"));
    window.take_steps(3);
    assert_eq!(window.agent(0).goal, Some([20.0, 2.0]));
    window.write("tree.xml", &tree("<MoveTo goal=\"20;18.5\"/>"));
    window.take_steps(3);
    assert_eq!((window.agent(0).goal, window.simulation().tick()), (Some([20.0, 18.5]), 9));
    assert!(!window.shows("The old trees go on"));
}

#[test]
fn a_scene_that_is_saved_starts_anew_unless_it_is_broken() {
    let mut window = Window::on_yard("", &[]);
    window.take_steps(3);
    window.write("scene.toml", &format!("{YARD}tree = 'missing.xml'\n"));
    assert!(window.shows("The old scene goes on") && window.simulation().tick() == 3);
    window.write("agents.csv", "x,y\n1,1\n");
    window.write("missing.xml", &tree("<Wander/>"));
    assert_eq!((window.simulation().tick(), window.simulation().agent_count()), (0, 1));
    assert!(!window.shows("The old scene goes on"));
}

#[test]
fn a_script_is_reloaded_and_its_prints_and_errors_are_shown() {
    let script = |body: &str| format!("throng.on('step', function()\n{body}\nend)");
    let scene = format!("scripts = ['rule.lua']\n{YARD}");
    let mut window =
        Window::on_yard("", &[("scene.toml", &scene), ("rule.lua", &script("print('hello')"))]);
    window.take_steps(3);
    assert!(window.shows("(3 times): hello"));
    window.write("rule.lua", &script("throng.set_scene_value('gold', 7) error('boom')"));
    window.take_steps(1);
    assert!(window.shows("rule.lua:2") && window.shows("gold"));
    assert_eq!(window.simulation().scene_value("gold"), Some(Value::Number(7.0)));
}

#[test]
fn a_node_that_is_added_in_the_editor_acts_once_it_is_saved() {
    let mut window = with_tree("<Sequence>\n<Sleep msec=\"200\"/>\n</Sequence>");
    window.click([5.0, 8.0]);
    window.press("Edit its tree");
    window.add_child("Sequence", "despwn");
    window.take_steps(10);
    assert_eq!(window.simulation().agent_count(), 4);
    window.press("×");
    assert!(window.shows("not saved"));
    window.press("Cancel");
    window.press("Undo");
    window.press("Redo");
    window.press("×");
    window.press("Save and close");
    window.harness.run_steps(4);
    assert!(fs::read_to_string(window.path("tree.xml")).unwrap().contains("<Despawn/>"));
    window.take_steps(10);
    assert_eq!(window.simulation().agent_count(), 0);
}

#[test]
fn a_built_in_tree_can_be_edited_and_applied() {
    let size = Size { agents: Some(5), density: Some(0.002) };
    let mut window = Window::of(
        Request { scene: "hunt".into(), size, ..Request::default() },
        TempDir::new().unwrap(),
    );
    window.press("Edit…");
    window.press("The tree Hound");
    window.harness.get_all_by_label("ReactiveFallback").last().unwrap().click();
    window.harness.run_steps(2);
    window.type_key(Modifiers::NONE, Key::W);
    window.type_text("Parallel");
    window.type_key(Modifiers::NONE, Key::Enter);
    window.add_child("Parallel", "Despawn");
    window.take_steps(3);
    window.press("Apply");
    for way_back in [&[][..], &["Step back"; 13], &["Restart"]] {
        way_back.iter().for_each(|label| window.press(label));
        window.press("Run");
        window.take_steps(10);
        assert_eq!(window.simulation().agent_count(), 3, "{way_back:?}");
    }
}

#[test]
fn a_breakpoint_in_the_inspector_pauses_the_run_at_its_node() {
    let mut window =
        with_tree("<Sequence>\n<Sleep msec=\"1000\"/>\n<MoveTo goal=\"20;2\"/>\n</Sequence>");
    window.click([5.0, 8.0]);
    window.harness.get_by_label_contains("Break at MoveTo").click();
    window.press("Run");
    window.harness.run_steps(20);
    assert!(window.shows("Paused") && window.simulation().tick() < 14);
    assert_eq!(window.agent(1).goal, Some([20.0, 2.0]));
    window.press("Step back");
    assert!(!window.shows("Paused"));
    window.press("Step");
    assert!(window.shows("Paused"), "in the past too");
}

#[test]
fn a_new_visual_script_runs_and_a_node_wired_into_it_acts() {
    let mut window = Window::on_yard("", &[]);
    window.press("Edit…");
    window.press("New visual script…");
    window.press("Create and restart");
    window.take_steps(2);
    assert!(window.shows("step 1: Hello"));

    // The pin is below the end of the heading, on a canvas that has coordinates of its own.
    let to_window = window.harness.ctx.memory(|memory| *memory.to_global.values().next().unwrap());
    let heading = window.harness.get_by_label("On start").rect();
    let pin = to_window * (heading.right_center() + egui::vec2(8.0, 23.0));
    let ground = pin + egui::vec2(30.0, 160.0);
    window.point(PointerButton::Primary, &[pin, pin.lerp(ground, 0.5), ground]);
    window.type_text("scatter");
    window.type_key(Modifiers::NONE, Key::Enter);
    window.press("Save");
    window.press("Restart");
    window.take_steps(1);
    assert_eq!(window.simulation().agent_count(), 14);
}
