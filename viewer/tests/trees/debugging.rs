//! Lit nodes and breakpoints.

use std::fs;

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use throng::{Agent, Behaviour};
use throng_viewer::editing::{Document, Editor};

use crate::bench::{Bench, Parts};
use crate::{sequence, tree};

const MACHINE: &str = r#"<StateMachine state="{mood}">
  <State name="Calm">
    <Transition to="Alert" if="n > 1"/>
    <Stop/>
    <Wander/>
  </State>
  <State name="Alert">
    <Sleep msec="9000"/>
  </State>
</StateMachine>"#;

fn steps(hits: Vec<(usize, String)>) -> Vec<usize> {
    hits.into_iter().map(|(step, _)| step).collect()
}

fn set_n(bench: &mut Bench, n: f32) {
    let Parts { simulation, agent, .. } = bench.parts();
    simulation.set_value(*agent, "n", n).unwrap();
}

#[test]
fn nodes_show_their_last_results_and_why() {
    let nodes = r#"<Sequence><AlwaysSuccess/><Stop _skipIf="n"/><Timeout msec="300"><Wander/></Timeout></Sequence>"#;
    let mut bench = Bench::of_text(&tree(nodes));
    assert!(bench.has("Wander"));
    bench.run(2);
    for label in [
        "Sequence: running",
        "AlwaysSuccess: success",
        "Stop _skipIf=n: skipped",
        "Wander: running",
        "halted",
    ] {
        assert!(bench.has(label), "{label}");
    }
    bench.run(2);
    assert!(bench.has("Wander: halted") && bench.has("Timeout msec=300: failure"));
    bench.window.hover_at(bench.node("Timeout msec=300").center());
    bench.window.run_steps(6);
    assert!(bench.has("failure in step 4: its time was up"));
}

#[test]
fn twins_on_one_line_are_told_apart() {
    let mut bench = Bench::of_text(&tree(
        r#"<Sequence _while="n"><Sleep msec="200"/><Sleep msec="200"/></Sequence>"#,
    ));
    bench.run(3);
    let top = |label| bench.window.get_by_label(label).rect().top();
    assert!(top("Sleep msec=200: success") < top("Sleep msec=200: running"));
}

#[test]
fn lights_and_breakpoints_reach_into_included_files() {
    let other =
        "<root>\r\n<BehaviorTree ID=\"Rest\">\r\n<Sleep msec=\"200\"/>\r\n</BehaviorTree></root>";
    let calls =
        [r#"<Script code="n += 1"/>"#, r#"<SubTree ID="Rest"/>"#, r#"<Rest name="again"/>"#];
    let main = sequence(&calls).replace("</root>", r#"<include path="rest.xml"/></root>"#);
    let files = [("main.xml", main.as_str()), ("rest.xml", other)];
    let mut bench = Bench::of_files(&files, "main.xml");
    bench.run(1);
    assert!(bench.has("SubTree Rest: running") && bench.has("Rest again"));
    bench.select("Rest again");
    bench.key(Key::Enter);
    assert!(bench.has("Sleep msec=200: running") && bench.says("Read-only: open rest.xml"));
    bench.select("Sleep msec=200");
    bench.key(Key::Delete);
    bench.key(Key::B);
    assert_eq!(bench.text(), main);
    let sentence = "Breakpoint: agent 0 (generation 0) entered Sleep msec=200 (rest.xml, line 3).";
    assert_eq!(bench.run(3), [(2, sentence.to_owned())]);

    let mut bench = Bench::of_files(&files, "rest.xml");
    bench.run(3);
    assert!(
        bench.has("Sleep msec=200: running"),
        "the call that runs outshines the one that has ended"
    );
}

#[test]
fn a_breakpoint_fires_only_when_its_node_starts() {
    // A sleeper is not ticked, so its visits go stale; a wanderer is resumed in each step.
    let nodes =
        [r#"<Sleep msec="{n}" _skipIf="0"/>"#, r#"<Timeout msec="400"><Wander/></Timeout>"#];
    let mut bench = Bench::of_text(&sequence(&nodes));
    set_n(&mut bench, 500.0);
    bench.click("Breakpoint on Sleep msec={n}, _skipIf=0");
    bench.click("Breakpoint on Wander");
    assert_eq!(steps(bench.run(20)), [1, 6, 11, 16]);
    bench.click("Breakpoint on Wander");
    assert_eq!(steps(bench.run(10)), [1]);
    bench.click("Clear all breakpoints");
    assert_eq!(bench.run(10), []);
}

#[test]
fn a_breakpoint_stays_with_its_node() {
    let script = r#"<Script code="n += 1"/>"#;
    let mut bench = Bench::of_file(&sequence(&[script, "<Stop/>"]));
    let line =
        |bench: &mut Bench| bench.run(1)[0].1.rsplit_once("line ").unwrap().1.replace(").", "");
    bench.select("Script n += 1");
    bench.press(Modifiers::COMMAND, Key::D);
    bench.key(Key::B);
    assert_eq!(bench.run(1), [], "the copy does not run yet");
    bench.save_and_reload();
    assert_eq!(line(&mut bench), "5");

    bench.press(Modifiers::ALT, Key::ArrowDown);
    bench.fill("code", "n += 7");
    assert_eq!(line(&mut bench), "5", "the old tree runs until the file is saved");
    assert!(bench.has("Script n += 7: success"));
    bench.save_and_reload();
    assert_eq!(line(&mut bench), "6");

    bench.key(Key::Delete);
    bench.with_document(Document::undo);
    assert_eq!(line(&mut bench), "6");

    let rewritten = sequence(&[
        "<Stop/>",
        "<Stop/>",
        script,
        "<ForceSuccess>",
        r#"<Script code="n += 7"/>"#,
        "</ForceSuccess>",
    ]);
    fs::write(bench.folder.path().join("main.xml"), rewritten).unwrap();
    bench.with_document(|document| _ = document.follow_file());
    bench.save_and_reload();
    assert_eq!(line(&mut bench), "8");
}

#[test]
fn a_breakpoint_outlasts_applying_and_saving_a_text() {
    let mut bench = Bench::of_text(&sequence(&[r#"<Script code="n += 1"/>"#, "<Stop/>"]));
    bench.select("Stop");
    bench.key(Key::B);
    bench.press(Modifiers::ALT, Key::ArrowUp);
    let path = bench.folder.path().join("new.xml");
    for behaviour in
        [Behaviour::from_xml(bench.text()), Behaviour::from_xml_at(bench.text(), &path)]
    {
        let Parts { simulation, crowd, .. } = bench.parts();
        simulation.set_behaviour(*crowd, behaviour.unwrap()).unwrap();
        bench.window.run_steps(10);
        assert!(bench.has("Stop"), "the lights of the old tree are gone");
        assert!(bench.run(1)[0].1.ends_with("line 4)."));
        bench.with_document(|document| _ = document.save_as(&path));
    }
}

#[test]
fn the_current_state_is_lit_and_a_transition_breaks_when_it_is_taken() {
    let mut bench = Bench::of_text(&tree(MACHINE));
    bench.click("Breakpoint on Transition to=Alert, if=n > 1");
    assert_eq!(bench.run(3), []);
    assert!(
        bench.has("State Calm: running") && bench.has("State Alert") && bench.has("Stop: success")
    );
    assert!(bench.has("Transition to=Alert, if=n > 1: not taken"));
    set_n(&mut bench, 2.0);
    assert!(bench.run(1)[0].1.contains("took Transition to=Alert"));
    assert!(bench.has("State Calm: halted") && bench.has("State Alert: running"));
}

#[test]
fn the_outline_has_the_whole_tree_and_shares_its_breakpoints() {
    let mut bench = Bench::of_file(&tree(MACHINE));
    bench.show_outline(true);
    assert_eq!(
        bench.window.query_all_by_label_contains("Break at ").count(),
        7,
        "implied nodes have no rows"
    );
    let left = |label| bench.window.get_by_label(label).rect().left();
    assert_eq!(left("Break at Wander"), left("Break at Sleep msec=9000"));
    assert!(left("Break at State Alert") < left("Break at Wander"));
    bench.click("Break at State Alert");
    assert_eq!(bench.run(2), []);
    assert!(bench.has("State Calm: running") && bench.has("Sleep msec=9000"));
    let before = bench.parts().simulation.snapshot().unwrap();
    set_n(&mut bench, 2.0);
    assert_eq!(steps(bench.run(5)), [1]);

    bench.parts().simulation.restore(&before).unwrap();
    bench.run(1);
    assert!(
        bench.has("State Calm: running") && bench.has("State Alert"),
        "no light is left from the future"
    );
    bench.show_outline(false);
    bench.click("Breakpoint on State Alert");
    set_n(&mut bench, 2.0);
    assert_eq!(bench.run(5), []);
}

#[test]
fn an_agent_that_only_waits_shows_its_state_at_once() {
    let mut bench = Bench::of_text(&tree(MACHINE));
    let Parts { simulation, crowd, agent, .. } = bench.parts();
    let others = Vec::from_iter(
        (1..70).map(|x| simulation.spawn(*crowd, Agent::at([x as f32, 0.0])).unwrap()),
    );
    *agent = others[67];
    set_n(&mut bench, 2.0);
    bench.run(3);
    assert!(
        bench.has("State Alert: running")
            && bench.has("Sleep msec=9000: running")
            && bench.has("State Calm")
    );
    bench.parts().agent = others[66];
    bench.settle();
    assert!(bench.has("State Calm: running") && bench.has("State Alert"));
}

#[test]
fn a_long_outline_can_show_only_what_ran() {
    let rest = "<Stop/>".repeat(40);
    let mut bench = Bench::of_text(&tree(&format!(
        "<Fallback><Sequence _failureIf='n'>{rest}</Sequence><Wander/></Fallback>"
    )));
    bench.show_outline(true);
    bench.run(1);
    assert!(bench.has("Stop") && !bench.has("Wander: running"));
    bench.click("Only the nodes of the last tick");
    assert!(!bench.has("Stop") && bench.has("Wander: running"));
}

#[test]
fn only_the_inspected_agent_counts() {
    let mut bench = Bench::of_text(&sequence(&[r#"<Script code="n += 1"/>"#]));
    bench.click("Breakpoint on Sequence");
    assert_eq!(steps(bench.run(1)), [1]);
    let Parts { simulation, crowd, agent, editor, .. } = bench.parts();
    assert_eq!(editor.after_step(simulation, None), None);
    *agent = simulation.spawn(*crowd, Agent::at([5.0, 0.0])).unwrap();
    assert!(bench.run(1).is_empty() && bench.has("Sequence"));
    let Parts { simulation, agent, .. } = bench.parts();
    simulation.despawn(*agent).unwrap();
    bench.show_outline(true);
    assert!(bench.run(1).is_empty() && bench.has("It has no behaviour tree."));
}
