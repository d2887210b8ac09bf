//! Two people's edits, merged by git itself.

use std::fs;
use std::process::Command;

use throng::Script;
use throng_graphs::{Graph, IdSource, Literal, Wire};
use throng_viewer::script_editor::STARTER;

use crate::support::{FACTORIAL, graph, line_of, simulate, step};

/// The merged text, which is the error if it has conflicts.
fn merge(
    base: &str,
    ours: impl FnOnce(&mut Graph),
    theirs: impl FnOnce(&mut Graph),
) -> Result<String, String> {
    let (folder, base): (_, Graph) = (tempfile::tempdir().unwrap(), base.parse().unwrap());
    let mut sides = [base.clone(), base.clone(), base];
    ours(&mut sides[0]);
    theirs(&mut sides[2]);
    let names = ["ours", "base", "theirs"];
    names
        .iter()
        .zip(sides)
        .for_each(|(name, side)| fs::write(folder.path().join(name), side.to_string()).unwrap());
    let output = Command::new("git")
        .args(["merge-file", "-p"])
        .args(names)
        .current_dir(&folder)
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    if output.status.success() { Ok(text) } else { Err(text) }
}

fn set(graph: &mut Graph, node: &str, input: &str, value: f64) {
    graph.nodes.get_mut(node).unwrap().literals.insert(input.into(), Literal::Number(value));
}

/// Adds a handler of five nodes, which prints the seed four times.
fn add_handler(graph: &mut Graph, seed: u64) {
    let ids = &mut IdSource::seeded(seed);
    let mut last = graph.add_node(ids, "on_start", [0, 0]);
    for _ in 0..4 {
        let print = graph.add_node(ids, "print", [0, 0]);
        set(graph, &print, "text", seed as f64);
        graph
            .connect(&print, Wire { input: "run".into(), from: last, output: "then".into() })
            .unwrap();
        last = print;
    }
}

#[test]
fn nodes_that_two_people_add_merge_as_a_rule_even_in_a_new_script() {
    let merges = (0..100).map(|seed| {
        merge(STARTER, |ours| add_handler(ours, seed), |theirs| add_handler(theirs, seed + 100))
    });
    let clean: Vec<String> = merges.flatten().collect();
    // One in 26 falls under the same letter.
    assert!(clean.len() >= 90, "{}", clean.len());
    for text in &clean {
        let merged: Graph = text.parse().unwrap();
        assert_eq!((merged.nodes.len(), &merged.to_string()), (12, text));
    }
    assert_eq!(step(&mut simulate(&clean[0])).len(), 9);
}

#[test]
fn one_can_move_every_node_while_another_changes_values_and_wires() {
    let tidy = |ours: &mut Graph| ours.move_nodes(&ours.nodes.keys().cloned().collect(), [15, 25]);
    let change = |theirs: &mut Graph| {
        set(theirs, "ask", "n", 5.0);
        theirs
            .connect(
                "one",
                Wire { input: "product".into(), from: "entry".into(), output: "n".into() },
            )
            .unwrap();
        add_handler(theirs, 7);
    };
    let merged = merge(&graph(FACTORIAL), tidy, change).unwrap();
    assert_eq!(merged.parse::<Graph>().unwrap().nodes["step"].at, [15, 25]);
    assert_eq!(step(&mut simulate(&merged)), ["7", "7", "7", "7", "120"]);
}

#[test]
fn a_true_conflict_is_reported_at_its_marker() {
    let text = merge(
        &graph(FACTORIAL),
        |ours| set(ours, "ask", "n", 5.0),
        |theirs| set(theirs, "ask", "n", 6.0),
    )
    .unwrap_err();
    let error = Script::from_text("test.graph", &text).unwrap_err();
    assert_eq!(error.line(), Some(line_of(&text, "<<<<<<< ours")));
    assert!(error.to_string().contains("a merge has left a conflict"), "{error}");
}

#[test]
fn a_clean_merge_that_wires_to_a_removed_node_is_reported() {
    let base = graph("go: on_start\nsay: print; run <- go.then\nzero: constant number");
    let wire = Wire { input: "text".into(), from: "zero".into(), output: "result".into() };
    let text = merge(
        &base,
        |ours| ours.remove_node("zero"),
        |theirs| theirs.connect("say", wire).unwrap(),
    )
    .unwrap();
    let error = Script::from_text("test.graph", &text).unwrap_err();
    assert_eq!(error.line(), Some(line_of(&text, "text <- zero.result")));
}
