//! Breakpoints, and stepping with values.

use egui::{Key, Modifiers};

use crate::support::{FACTORIAL, agents, graph, scene};
use crate::window::Window;

#[test]
fn a_breakpoint_pauses_and_a_loop_is_stepped_forwards_and_back() {
    let mut window = Window::open(&graph(
        "go: on_step
         loop: count_loop; run <- go.then; last = 3
         say: print; run <- loop.body; text <- square.result
         square: multiply; a <- loop.index; b <- loop.index",
    ));
    assert_eq!(window.step().1, None);
    window.click("Breakpoint on Print");
    let (printed, sentence) = window.step();
    assert_eq!(printed, ["1", "4", "9"]);
    assert_eq!(sentence.unwrap(), "test.graph came to the breakpoint on \"Print\".");
    assert!(window.shows("Print: text = 1") && window.shows("Node 5 of 11 in step 2"));

    window.click("Next");
    assert!(window.shows("(for): index = 2") && window.shows("Multiply (*): result = 1"));
    window.press(Modifiers::NONE, Key::F11);
    assert!(window.shows("Multiply (*): result = 4"));
    window.click("Back");
    assert!(window.shows("Multiply (*): result = 1"));
    (0..2).for_each(|_| window.click("To breakpoint"));
    assert!(window.shows("Print: text = 9"));

    window.click("Breakpoint on Print");
    assert!(window.step().1.is_none() && !window.shows("text = "));
}

#[test]
fn each_call_of_a_recursion_shows_its_own_values() {
    let mut window = Window::open(&graph(FACTORIAL));
    window.click("Breakpoint on Subtract (-)");
    window.step();
    window.click("To breakpoint");
    assert!(window.shows("Function Factorial: n = 3") && !window.shows("On step: tick"));
    (0..2).for_each(|_| window.click("Over"));
    assert!(
        window.shows("Function Factorial: n = 3") && window.shows("Call Factorial: product = 2")
    );
}

#[test]
fn a_leaf_stops_for_the_inspected_agent_also_after_a_reload_and_a_restore() {
    let text = graph(
        "instant Look\ngo: leaf_tick Look\nwho: index\nsay: print; run <- go.then; text <- who.index",
    );
    let mut window =
        Window::of(scene(&text, "<Look/>", "[[crowd]]\ncount = 3\ntree = \"tree.xml\""));
    let snapshot = window.harness.state().simulation.snapshot().unwrap();
    window.click("Breakpoint on Print");
    assert!(window.step().1.is_none() && window.shows("only for the agent that you inspect"));

    let state = window.harness.state_mut();
    state.agent = Some(agents(&state.simulation)[2]);
    assert!(
        window.step().1.is_some()
            && window.shows("Print: text = 2")
            && window.shows("me = agent 2")
    );
    window.harness.state_mut().simulation.restore(&snapshot).unwrap();
    window.settle();
    assert!(!window.shows("Print: text = 2"));
    window.document(|document| {
        document.edit(text.replace("is index", "is index # its number"), None)
    });
    window.save();
    let (printed, sentence) = window.step();
    assert!(printed == ["0", "1", "2"] && sentence.is_some() && window.shows("Node 3 of 3"));
}

#[test]
fn an_error_at_run_time_is_shown_on_its_node_until_the_script_changes() {
    let mut window = Window::open(&graph("go: on_start\nbad: spawn; run <- go.then; crowd = 7"));
    (0..2).for_each(|_| _ = window.step());
    assert!(window.shows("Failed: spawn: "));
    window.document(|document| document.edit(graph("go: on_start\nbad: print"), None));
    window.save();
    window.settle();
    assert!(!window.shows("Failed"));
}

#[test]
fn a_trace_that_is_cut_short_says_so_and_still_finds_the_breakpoint() {
    let mut window = Window::open(&graph(
        "go: on_step\nloop: count_loop; run <- go.then; last = 20000\nsay: print; run <- loop.done",
    ));
    window.click("Breakpoint on Print");
    assert!(window.step().1.is_some() && window.shows("is cut short"));
}

#[test]
fn a_deleted_node_takes_its_breakpoint_along() {
    let mut window = Window::open(&graph("go: on_step\nsay: print; run <- go.then"));
    window.click("Breakpoint on Print");
    window.document(|document| document.edit(graph("go: on_step"), None));
    assert_eq!(window.step(), (vec![String::new()], None));
}
