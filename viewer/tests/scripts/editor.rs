//! Editing with the pointer and the keys.

use egui::PointerButton::{Primary, Secondary};
use egui::{Event, Key, Modifiers, pos2, vec2};
use egui_kittest::kittest::Queryable;
use throng::Value;
use throng_viewer::script_editor::STARTER;

use crate::support::{FACTORIAL, graph};
use crate::window::Window;

#[test]
fn a_counter_that_is_built_by_search_and_wires_counts_in_the_simulation() {
    let mut window = Window::open(STARTER);
    window.click("Add variable");
    window.retype("variable1", "score");
    window.click_at(pos2(400.0, 150.0), Secondary);
    window.enter("on step");
    let step = window.id("on_step");
    window.drag(window.pin(&step, "then"), pos2(1100.0, 190.0));
    window.enter("set sco");
    let set = window.id("set score");
    window.drag(window.pin(&set, "value"), pos2(950.0, 320.0));
    window.enter("add");
    let add = window.id("add");
    window.click_at(pos2(400.0, 350.0), Secondary);
    window.enter("get score");
    window.wire((&window.id("get score"), "value"), (&add, "b"));
    window.wire((&step, "tick"), (&add, "a"));
    assert!(window.shows("The scene runs an earlier version"));

    window.save();
    (0..4).for_each(|_| _ = window.step());
    assert_eq!(window.harness.state().simulation.scene_value("score"), Some(Value::Number(10.0)));
    window.click("Lua");
    assert!(window.shows("throng.set_scene_value(\"score\""));
}

#[test]
fn the_search_offers_only_what_fits_the_dropped_wire() {
    let mut window = Window::open(&graph("all: agents"));
    window.drag(window.pin("all", "agents"), pos2(1100.0, 200.0));
    assert!(window.shows("For each agent") && window.shows("Count list"));
    assert!(!window.shows("Add (+)") && !window.shows("Print") && !window.shows("Agents nearby"));
    window.press(Modifiers::NONE, Key::Escape);
    assert!(!window.shows("Count list") && window.text() == graph("all: agents"));
}

#[test]
fn wires_that_do_not_fit_are_refused_and_others_replace_or_are_cut() {
    let text =
        graph("clock: clock\nsum: add; a <- clock.tick\nnext: add; a <- sum.result\nnot: not");
    let mut window = Window::open(&text);
    window.wire(("clock", "time"), ("not", "value"));
    assert!(window.shows("`value` takes a truth, not a number"));
    window.wire(("next", "result"), ("sum", "b"));
    assert!(window.shows("would close a cycle"));
    assert_eq!(window.text(), text);

    window.wire(("sum", "a"), ("clock", "dt"));
    assert!(window.text().contains("a <- clock.dt") && !window.text().contains("clock.tick"));
    window.click_at(window.pin("sum", "a"), Secondary);
    assert!(window.graph().nodes["sum"].wires.is_empty());
}

#[test]
fn a_drag_and_a_typed_literal_are_one_undo_each() {
    let mut window = Window::open(STARTER);
    let before = window.heading("greet");
    window.drag(before, before + vec2(80.0, 120.0));
    let moved = window.text();
    assert_eq!(window.graph().nodes["greet"].at, [340, 120]);
    window.retype("Hello", "Good day to you");
    window.save();
    assert_eq!(window.step().0, ["Good day to you"]);

    window.document(|document| document.undo());
    assert_eq!(window.text(), moved);
    window.document(|document| document.undo());
    assert_eq!((window.text(), window.heading("greet")), (STARTER.to_owned(), before));
    window.document(|document| document.redo());
    assert_eq!(window.heading("greet"), before + vec2(80.0, 120.0));
}

#[test]
fn a_selection_is_duplicated_with_its_wires_and_deleted() {
    let mut window = Window::open(STARTER);
    window.harness.event(Event::ModifiersChanged(Modifiers::SHIFT));
    window.drag(window.heading("start") - vec2(90.0, 60.0), window.heading("greet"));
    window.harness.event(Event::ModifiersChanged(Modifiers::NONE));
    window.press(Modifiers::COMMAND, Key::D);
    window.save();
    assert_eq!(window.step().0, ["Hello", "Hello"]);
    window.press(Modifiers::NONE, Key::Delete);
    assert_eq!(window.text(), STARTER);

    window.click_at(window.heading("start"), Secondary);
    window.harness.get_by_label_contains("Delete").click();
    window.settle();
    assert!(window.graph().nodes.len() == 1 && window.graph().nodes["greet"].wires.is_empty());
}

#[test]
fn renaming_in_the_panel_keeps_the_wires_and_a_taken_name_is_refused() {
    let mut window = Window::open(&graph(FACTORIAL));
    window.retype("n", "product");
    assert!(window.shows("the name `product` is taken"));
    window.retype("n", "count");
    window.retype("product", "all");
    window.retype("Factorial", "Bang");
    assert!(
        ["function Bang", "a <- entry.count", "count = 4", "text <- ask.all"]
            .iter()
            .all(|line| window.text().contains(line))
    );
    window.save();
    assert_eq!(window.step().0, ["24"]);
}

#[test]
fn a_new_leaf_and_a_new_function_are_sound_at_once() {
    let mut window = Window::open(STARTER);
    for label in ["Add leaf", "+ input", "+ output", "instant", "Add function"] {
        window.click(label);
    }
    window.save();
    assert!(
        window.text().contains("instant Leaf1\n  input input1: number\n  output output1: number\n")
    );
    assert!(window.harness.state().simulation.palette().contains("Leaf1"));
    window.click("Remove Function1");
    assert!(window.shows("unknown function `Function1`"));
}

#[test]
fn a_broken_graph_opens_and_is_mended_without_loss() {
    let mut window = Window::open(STARTER);
    let broken = graph(
        "go: on_start\nsay: print; run <- go.then; text <- gone.value\n# keep me\nodd: future; run <- say.then; size = 3",
    );
    window.document(|document| document.edit(broken, None));
    assert!(window.shows("which is missing") && window.shows("unknown type of node `future`"));
    window.click("Remove what does not fit");
    assert!(!window.shows("which is missing"));
    assert!(
        window.text().contains(
            "# keep me\nnode odd\n  at 600 0\n  is future\n  run <- say.then\n  size = 3\n"
        )
    );
    window.click("Fit");
    window.click_at(window.heading("odd"), Primary);
    window.press(Modifiers::NONE, Key::Delete);
    window.save();
    assert_eq!(window.step().0, [""]);
}

#[test]
fn a_conflict_opens_as_text_to_be_mended() {
    let mut window = Window::open(STARTER);
    window.document(|document| document.edit(format!("{STARTER}======="), None));
    assert!(window.shows("a merge has left a conflict"));
    window.harness.get_by_role(egui::accesskit::Role::MultilineTextInput).focus();
    window.settle();
    window.enter(&graph("go: on_step"));
    window.click("Graph");
    assert!(!window.shows("conflict") && window.shows("On step"));
}

#[test]
fn a_node_can_vanish_while_a_wire_is_drawn_from_it() {
    let (mut window, ground) = (Window::open(STARTER), pos2(1200.0, 800.0));
    window.grab(window.pin("greet", "then"), ground);
    window.document(|document| document.edit(graph("other: clock"), None));
    window.let_go(ground);
    window.enter("print");
    assert!(window.shows("there is no such pin"));
    assert_eq!(window.text(), graph("other: clock"));
}

#[test]
fn a_comment_is_typed_in_a_nodes_menu() {
    let mut window = Window::open(STARTER);
    window.click_at(window.heading("greet"), Secondary);
    window.harness.get_by_label_contains("Comment").click();
    window.settle();
    window.harness.get_by_role(egui::accesskit::Role::MultilineTextInput).click();
    window.settle();
    window.enter("Says hello first");
    assert!(window.text().contains("# Says hello first\nnode greet\n"), "{}", window.text());
    window.document(|document| document.undo());
    assert_eq!(window.text(), STARTER);
}
