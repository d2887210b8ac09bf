//! Editing with the pointer and the keyboard.

use std::fs;

use egui::accesskit::Role;
use egui::{Event, Key, Modifiers, vec2};
use egui_kittest::kittest::Queryable;
use throng::{Batch, Behaviour, LeafType, ValueKind};
use throng_viewer::editing::Document;

use crate::bench::Bench;
use crate::{sequence, tree};

const ADD: &str = r#"<Script code="n += 2"/>"#;
const TIMES: &str = r#"<Script code="n *= 10"/>"#;

#[test]
fn a_node_that_is_added_and_filled_in_runs_after_saving() {
    let mut bench = Bench::of_file(&sequence(&[ADD]));
    assert_eq!(bench.result(), 3.0);
    bench.select("Sequence");
    bench.click("Add child");
    bench.enter("script");
    bench.fill("code", "n *= 10");
    bench.save_and_reload();
    assert_eq!(
        fs::read_to_string(bench.folder.path().join("main.xml")).unwrap(),
        sequence(&[ADD, TIMES])
    );
    assert_eq!(bench.result(), 30.0);

    bench.with_document(Document::undo);
    assert_eq!(bench.text(), sequence(&[ADD, "<Script/>"]));
    bench.with_document(Document::undo);
    assert!(bench.text() == sequence(&[ADD]) && !bench.says("Script n *= 10"));
    bench.with_document(|document| (0..2).for_each(|_| document.redo()));
    assert!(bench.says("Script n *= 10"));
}

#[test]
fn dragging_reorders_and_gives_another_parent() {
    let never = ["<Fallback>", "  <AlwaysSuccess/>", "</Fallback>"];
    let mut bench = Bench::of_file(&sequence(&[&[ADD, TIMES], &never[..]].concat()));
    let above = bench.node("Script n += 2").center_top() + vec2(0.0, 3.0);
    bench.drag(bench.node("Script n *= 10").center(), above);
    bench.save_and_reload();
    assert_eq!(bench.result(), 12.0);

    bench.drag(bench.node("Script n += 2").center(), bench.node("Fallback").center());
    let moved = sequence(&[TIMES, never[0], never[1], &format!("  {ADD}"), never[2]]);
    assert_eq!(bench.text(), moved);
    bench.save_and_reload();
    assert_eq!(bench.result(), 10.0);

    bench.drag(bench.node("Fallback").center(), bench.node("AlwaysSuccess").center());
    assert_eq!(bench.text(), moved, "a node cannot go inside itself");
}

#[test]
fn keys_wrap_retype_reorder_duplicate_and_delete() {
    let mut bench = Bench::of_file(&sequence(&[ADD, TIMES]));
    bench.select("Sequence");
    bench.key(Key::ArrowRight);
    bench.key(Key::ArrowDown);
    bench.press(Modifiers::ALT, Key::ArrowUp);
    bench.press(Modifiers::COMMAND, Key::D);
    assert_eq!(bench.text(), sequence(&[TIMES, TIMES, ADD]));
    bench.key(Key::W);
    bench.enter("inverter");
    bench.key(Key::T);
    bench.enter("forcefail");
    assert_eq!(
        bench.text(),
        sequence(&[TIMES, "<ForceFailure>", &format!("  {TIMES}"), "</ForceFailure>", ADD])
    );
    bench.save_and_reload();
    assert_eq!(bench.result(), 100.0);
    bench.key(Key::U);
    bench.key(Key::Delete);
    bench.key(Key::S);
    bench.enter("wander");
    assert_eq!(bench.text(), sequence(&[TIMES, ADD, "<Wander/>"]));
}

#[test]
fn keys_work_after_a_click_that_is_over_within_one_frame() {
    let mut bench = Bench::of_text(&sequence(&[ADD, TIMES]));
    let (pos, button, modifiers) =
        (bench.node("Script n += 2").center(), egui::PointerButton::Primary, Modifiers::NONE);
    bench.window.hover_at(pos);
    bench.settle();
    let click =
        [true, false].map(|pressed| Event::PointerButton { pos, button, pressed, modifiers });
    bench.window.input_mut().events.extend(click);
    bench.settle();
    bench.key(Key::Delete);
    assert_eq!(bench.text(), sequence(&[TIMES]));
}

#[test]
fn keys_that_are_typed_in_a_field_are_no_commands() {
    let mut bench = Bench::of_file(&sequence(&[ADD]));
    bench.select("Script n += 2");
    bench.click("name");
    [Key::Delete, Key::W].into_iter().for_each(|key| bench.key(key));
    bench.enter("a \"b\" & c");
    assert_eq!(
        bench.text(),
        sequence(&[r#"<Script code="n += 2" name="a &quot;b&quot; &amp; c"/>"#])
    );
    bench.click("Remove name");
    bench.fill("New", "two words");
    assert!(bench.says("`two words` cannot be the name of an attribute"));
    bench.click("Pre- and post-conditions");
    bench.fill("_skipIf", "n < 5");
    bench.fill("New", "_note");
    assert_eq!(bench.text(), sequence(&[r#"<Script code="n += 2" _skipIf="n &lt; 5" _note=""/>"#]));
}

#[test]
fn nodes_go_through_the_menu_and_the_clipboard() {
    let mut bench = Bench::of_text(&sequence(&[ADD, TIMES]));
    bench.window.get_by_label("Script n += 2").click_secondary();
    bench.settle();
    bench.window.get_by_label_contains("Cut").click();
    bench.settle();
    bench.click("More");
    bench.window.get_by_label_contains("Paste").click();
    bench.settle();
    assert_eq!(bench.text(), sequence(&[TIMES, ADD]));
    for pasted in ["<Stop/>\r\n<Wander/>", "a shopping list"] {
        bench.window.event(Event::Paste(pasted.to_owned()));
        bench.settle();
        assert_eq!(bench.text(), sequence(&[TIMES, ADD, "<Stop/>", "<Wander/>"]));
    }
    assert!(bench.says("not the XML of a node"));
}

#[test]
fn trees_are_added_called_renamed_chosen_and_removed() {
    let mut bench = Bench::of_file(&sequence(&[ADD]));
    bench.click("New tree");
    bench.select("AlwaysSuccess");
    bench.key(Key::T);
    bench.enter("script");
    bench.fill("code", "@n *= 10");
    assert!(bench.has("No problems."), "the main tree is still known");
    bench.window.get_by_role(Role::ComboBox).click();
    bench.settle();
    bench.click("Main (main)");
    bench.select("Sequence");
    bench.key(Key::A);
    bench.enter("tree1");
    bench.key(Key::Enter);
    bench.fill("Name of the tree", "Main");
    assert!(bench.says("there is a tree `Main` already"));
    bench.fill("Name of the tree", "Grow");
    bench.click("Back");
    assert!(bench.has("SubTree Grow"));
    bench.save_and_reload();
    assert_eq!(bench.result(), 30.0);

    bench.click("Open subtree");
    bench.click("Make main");
    bench.save_and_reload();
    assert_eq!(bench.result(), 10.0);
    bench.click("Remove tree");
    assert_eq!(bench.text(), sequence(&[ADD, r#"<SubTree ID="Grow"/>"#]));
    assert!(bench.says("unknown subtree `Grow`"));
}

#[test]
fn the_picker_has_every_kind_of_type_and_the_panel_their_ports() {
    let model = r#"<TreeNodesModel><Action ID="Dock"><input_port name="bay" default="7">Where to go</input_port></Action></TreeNodesModel></root>"#;
    let mut bench = Bench::of_text(&sequence(&[ADD]).replace("</root>", model));
    let reload = LeafType::instant("Reload").output("ammo", ValueKind::Number);
    bench.parts().simulation.add_leaf(reload, |_: &mut Batch<'_>| {}).unwrap();
    bench.select("Script n += 2");
    for (name, words) in [
        ("Timeout", "Simulated milliseconds"),
        ("MoveTo", "Walks a path"),
        ("Transition", "The type of a message"),
        ("Reload", "output number"),
        ("Dock", "Where to go"),
    ] {
        bench.key(Key::S);
        bench.enter(name);
        assert!(bench.text().contains(&format!("<{name}/>")) && bench.says(words), "{name}");
    }
}

#[test]
fn the_engines_errors_and_warnings_lead_to_their_nodes() {
    let mut bench =
        Bench::of_text(&tree(r#"<Sequence><Sleep msec="1"/><Sleep msec="{n}"/></Sequence>"#));
    bench.select("Sleep msec={n}");
    bench.fill("msec", "{patience}");
    bench.select("Sleep msec=1");
    bench.window.get_by_label_contains("Error: line 3: nothing writes the key `patience`").click();
    bench.settle();
    bench.fill("msec", "{n}");
    assert!(bench.has("No problems.") && bench.text().contains(r#"msec="1"/><Sleep msec="{n}""#));

    let other = r#"<root><BehaviorTree ID="Rest"><Sleep msec="{@n}"/></BehaviorTree></root>"#;
    let main = tree(r#"<SubTree ID="Rest" spare="1"/>"#)
        .replace("</root>", r#"<include path="rest.xml"/></root>"#);
    let files = [("main.xml", main.as_str()), ("rest.xml", other)];
    assert!(Bench::of_files(&files, "main.xml").says("Warning: line 3: <Rest>"));
    let mut bench = Bench::of_files(&files, "rest.xml");
    assert!(bench.says("Warning: main.xml:3: <Rest>"));
    bench.select("Sleep msec={@n}");
    bench.click("Remove msec");
    assert!(bench.says("Error: line 1: <Sleep>: the port `msec` needs a value"));
}

#[test]
fn a_file_that_does_not_parse_is_mended_as_text() {
    let sound = sequence(&[ADD]);
    let broken = sound.trim_end().strip_suffix("</root>").unwrap();
    let mut bench = Bench::of_files(&[("main.xml", &sound), ("broken.xml", broken)], "broken.xml");
    assert!(bench.says("line 1: malformed XML: <root> is never closed"));
    bench.window.get_by_role(Role::MultilineTextInput).click();
    bench.press(Modifiers::COMMAND | Modifiers::CTRL, Key::End);
    bench.enter("</root>");
    bench.click("Nodes");
    assert!(bench.has("Script n += 2"), "{}", bench.text());
    assert_eq!(Behaviour::from_xml(bench.text()).unwrap().node_count(), 2);
}

#[test]
fn odd_files_are_shown_and_can_be_given_a_tree() {
    let mut bench = Bench::of_text(&sequence(&[ADD]));
    for text in [
        "<root/>",
        "<other><BehaviorTree/></other>",
        "<root><BehaviorTree><Action/><SubTree/></BehaviorTree></root>",
    ] {
        bench.with_document(|document| document.edit(text.to_owned(), None));
        assert!(bench.says("Error: "), "{text}");
        bench.click("New tree");
        assert!(bench.has("Tree Tree1"), "{text}");
    }
}

#[test]
fn a_large_tree_is_searched_folded_panned_zoomed_and_edited() {
    let leaves =
        |group| (0..50).map(move |leaf| format!("<Script code=\"n := {}\"/>\n", group * 50 + leaf));
    let groups: String = (0..60)
        .map(|group| {
            format!(
                "<Sequence name=\"{group}\">\n{}</Sequence>\n",
                String::from_iter(leaves(group))
            )
        })
        .collect();
    let mut bench = Bench::of_text(&tree(&format!("<Sequence>\n{groups}</Sequence>")));
    assert!(bench.has("Sequence 30") && !bench.says("Script n :="), "it opens folded");
    assert!(!bench.has("Sequence 0"), "only what is in view is drawn");
    bench.select("Tree Main");
    bench.press(Modifiers::COMMAND, Key::F);
    bench.enter("n := 2999");
    bench.key(Key::Delete);
    assert!(bench.has("Script n := 2998") && !bench.text().contains("2999"));
    bench.key(Key::ArrowLeft);
    bench.key(Key::H);
    assert!(!bench.has("Script n := 2974"));

    let before = bench.node("Sequence 59");
    let ground = before.center() + vec2(0.0, 60.0);
    bench.drag(ground, ground + vec2(40.0, -30.0));
    assert!(bench.node("Sequence 59").min.distance(before.min + vec2(40.0, -30.0)) < 0.1);
    bench.window.hover_at(bench.node("Sequence 59").center());
    bench.window.event(Event::Zoom(2.0));
    bench.settle();
    assert!((bench.node("Sequence 59").width() - 2.0 * before.width()).abs() < 0.1);
}

#[test]
fn fit_brings_every_node_into_view() {
    let mut bench = Bench::of_text(&sequence(&[ADD; 40]));
    let shown = |bench: &Bench| bench.window.query_all_by_label("Script n += 2").count();
    assert!(shown(&bench) < 40);
    bench.click("Fit");
    assert_eq!(shown(&bench), 40);
}
