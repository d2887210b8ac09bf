//! Every type of node, one by one.

use std::collections::BTreeSet;

use throng::Script;
use throng_graphs::{Graph, PinType, Spec, Unset};

use crate::support::{graph, scene, simulate, step};

const WORLD: &str = r#"
    [map]
    walkable = "POLYGON ((-9 -9, 9 -9, 9 9, -9 9, -9 -9))"
    [[obstacle]]
    name = "door"
    box = [[5, -9], [6, 9]]
    [[influence]]
    name = "fear"
    [[message_type]]
    name = "call"
    arguments = { level = "number" }
    [[crowd]]
    count = 1
    area = [[-3, -3], [-2, -2]]
    tree = "tree.xml""#;

const DECLARED: &str = "
    variable own; is local agents
    variable shared; is scene text
    variable number; is agent number
    function F; input x: number; output y: agents
    f: function F
    message call; argument level: number
    action L; input given: point; output made: number
    leaf: leaf_tick L";

/// The lines that give a node inputs that suit the world.
fn inputs(spec: &Spec, agent: &str) -> String {
    let lines = spec.inputs.iter().filter_map(|pin| {
        let kind = spec.kind.split(' ').nth(1).unwrap_or("number");
        Some(match &*pin.name {
            "recipient" => return None,
            name if pin.kind == PinType::Agent => format!("; {name} <- {agent}"),
            "key" => format!("; key = \"{}\"", kind.replace("truth", "number")),
            "name" => "; name = \"door\"".to_owned(),
            "layer" => "; layer = \"fear\"".to_owned(),
            _ => return None,
        })
    });
    lines.collect()
}

/// Blocks that run a node after `before`, and print the start of a line and then each of its single values.
fn trial(spec: &Spec, id: &str, before: &str, agent: &str) -> String {
    let run = if spec.is_pure() { String::new() } else { format!("; run <- {id}_say.then") };
    let mut blocks = format!("{id}_say: print; run <- {before}; text = \"{}\"\n", spec.kind);
    blocks += &format!("{id}: {}{run}{}\n", spec.kind, inputs(spec, agent));
    let first = spec.outputs.iter().find(|pin| pin.kind == PinType::Execution);
    let mut last = first.map_or(format!("{id}_say.then"), |pin| format!("{id}.{}", pin.name));
    for pin in spec.outputs.iter().filter(|pin| pin.kind != PinType::Execution) {
        let (user, source) = (format!("{id}_{}", pin.name), format!("{id}.{}", pin.name));
        blocks += &match pin.kind {
            PinType::Agents => format!(
                "{user}_n: list_length; agents <- {source}\n{user}: print; run <- {last}; text <- {user}_n.count\n"
            ),
            _ => format!("{user}: print; run <- {last}; text <- {source}\n"),
        };
        last = format!("{user}.then");
    }
    blocks
}

#[test]
fn every_node_compiles_loads_and_runs_in_a_handler_or_a_leaf() {
    let catalogue = graph(DECLARED).parse::<Graph>().unwrap().catalogue();
    let (mut blocks, mut tree, mut expected) =
        (DECLARED.to_owned() + "\n", String::new(), BTreeSet::new());
    blocks += "all: agents\nfirst: list_item; agents <- all.agents\n";
    for (n, spec) in catalogue.iter().enumerate().filter(|(_, spec)| !spec.is_entry()) {
        let id = format!("n{n:03}");
        blocks += &match (&*spec.kind, spec.group) {
            // The random graphs have the first two, and a test of leaves has ports.
            ("break" | "return F", _) => continue,
            (kind, _) if kind.contains("_port") => continue,
            // Last, since the others need the agent.
            ("despawn", _) => format!("z: on_step\n{}", trial(spec, &id, "z.then", "first.agent")),
            (_, "Leaves") => {
                tree += &format!("<ForceSuccess><Leaf{n}/></ForceSuccess>");
                format!(
                    "action Leaf{n}\n{id}_go: leaf_tick Leaf{n}\n{}",
                    trial(spec, &id, &format!("{id}_go.then"), "")
                )
            }
            _ => format!(
                "{id}_go: on_step\n{}",
                trial(spec, &id, &format!("{id}_go.then"), "first.agent")
            ),
        };
        expected.insert(spec.kind.clone());
    }
    let keys = r#"<K number="{number}" text="{text}" point="{point}" agent="{agent}"/>"#;
    blocks += "instant K; output number: number; output text: text; output point: point; output agent: agent\nk: leaf_tick K";
    let tree = format!("<Parallel>{keys}{tree}</Parallel>");
    let (_folder, mut simulation) = scene(&graph(&blocks), &tree, WORLD);
    let told = step(&mut simulation);
    assert_eq!(told.iter().filter(|line| line.contains("test.graph")).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(expected.iter().filter(|kind| !told.contains(kind)).collect::<Vec<_>>(), [""; 0]);
    assert!(expected.len() > 150 && simulation.agent_count() > 10, "{}", expected.len());
}

#[test]
fn every_entry_defines_a_handler_that_the_engine_knows() {
    let entries: Vec<Spec> =
        Graph::default().catalogue().into_iter().filter(Spec::is_entry).collect();
    let blocks: String = entries.iter().map(|spec| format!("{0}: {0}\n", spec.kind)).collect();
    let script = Script::from_text("test.graph", &graph(&blocks)).unwrap();
    // The engine lists what it knows when it meets what it does not.
    let known = Script::from_text("test", "throng.on('?', print)").unwrap_err().to_string();
    let known = known.split_once("the choices are ").unwrap().1.split_once(" (").unwrap().0;
    assert_eq!(script.handlers().collect::<BTreeSet<_>>(), known.split(", ").collect());
}

#[test]
fn titles_and_pins_can_be_told_apart() {
    let catalogue = graph(DECLARED).parse::<Graph>().unwrap().catalogue();
    assert_eq!(
        catalogue.iter().map(|spec| &spec.title).collect::<BTreeSet<_>>().len(),
        catalogue.len()
    );
    for spec in &catalogue {
        let names: BTreeSet<_> =
            spec.inputs.iter().chain(&spec.outputs).map(|pin| &pin.name).collect();
        assert_eq!(names.len(), spec.inputs.len() + spec.outputs.len(), "{}", spec.kind);
        assert!(spec.help.ends_with('.') && !spec.group.is_empty(), "{}", spec.kind);
    }
}

#[test]
fn calculations_give_known_results() {
    let cases = [
        ("divide; a = 7; b = -2", "result", "-3.5"),
        ("remainder; a = -7; b = 3", "result", "2"),
        ("power; a = -2; b = 3", "result", "-8"),
        ("negate; value = -2", "result", "2"),
        ("clamp; value = 9; low = 1; high = 4", "result", "4"),
        ("blend; a = 2; b = 10; share = 0.25", "result", "4"),
        ("floor; value = -1.5", "result", "-2"),
        ("ceiling; value = -1.5", "result", "-1"),
        ("round; value = 2.5", "result", "3"),
        ("square_root; value = 9", "result", "3"),
        ("cosine", "result", "1"),
        ("greater; a = 1; b = 1", "result", "false"),
        ("at_least; a = 1; b = 1", "result", "true"),
        ("unequal point; a = (1, 2); b = (1, 2, 3)", "result", "true"),
        ("split_point; point = (1, 2, 3)", "height", "3"),
        ("subtract_points; a = (5, 5); b = (1, 2)", "result", "4, 3, 0"),
        ("blend_points; b = (4, 2)", "result", "2, 1, 0"),
        ("distance; a = (0, 0, 9); b = (3, 4)", "result", "5"),
        ("normalise; point = (0, -3)", "result", "0, -1, 0"),
        ("normalise", "result", "0, 0, 0"),
        ("dot; a = (1, 2); b = (3, 4)", "result", "11"),
        ("angle; point = (-1, 0)", "result", "3.141592653589793"),
        ("polar; length = 2", "point", "2, 0, 0"),
        ("format_number; value = 2.346; decimals = 2", "text", "2.35"),
        ("to_number; text = \"1e2\"", "value", "100"),
        ("to_number; text = \"ten\"", "found", "false"),
        ("text_length; text = \"größe\"", "result", "5"),
        ("text_contains; text = \"abc\"; part = \".\"", "result", "false"),
        ("scene_value truth; key = \"unset\"; otherwise = true", "value", "true"),
    ];
    let blocks = cases.iter().enumerate().map(|(n, (node, output, _))| {
        format!("c{n}: {node}\np{}: print; run <- p{n}.then; text <- c{n}.{output}\n", n + 1)
    });
    let text = graph(&format!("p0: on_start\n{}", blocks.collect::<String>()));
    assert_eq!(step(&mut simulate(&text)), cases.map(|case| case.2));
}

#[test]
fn lists_are_values_which_no_node_changes() {
    let text = graph(
        "go: on_start
         made: scatter; run <- go.then; count = 3; corner = (0, 0); opposite = (9, 9)
         second: list_item; agents <- made.agents; index = 2
         fewer: list_without; agents <- made.agents; agent <- second.agent
         moved: list_with; agents <- fewer.result; agent <- second.agent
         each: for_each; run <- made.then; agents <- moved.result
         number: index; agent <- each.agent
         kept: list_contains; agents <- fewer.result; agent <- each.agent
         count: list_length; agents <- made.agents
         line: join; a <- number.index; b <- kept.result; c <- count.count
         say: print; run <- each.body; text <- line.text",
    );
    let (_folder, mut simulation) = scene(&text, "", "[[crowd]]\ncount = 0");
    assert_eq!(step(&mut simulation), ["0true3", "2true3", "1false3"]);
}

/// Files name these, and leave out the defaults, so none of it may ever change.
#[test]
fn the_types_pins_and_defaults_of_the_first_version_are_all_still_there() {
    let declared: Graph = graph(DECLARED).parse().unwrap();
    for line in include_str!("version_1.txt").lines() {
        let (kind, old) = line.split_once(" |").unwrap();
        let spec = declared.spec(kind).unwrap();
        let inputs = spec.inputs.iter().map(|pin| {
            let default = match &pin.unset {
                Unset::Value(value) => value.to_string(),
                other => format!("{other:?}"),
            };
            format!(" {}: {} = {default}", pin.name, pin.kind.name())
        });
        let outputs = spec.outputs.iter().map(|pin| format!(" {}: {}", pin.name, pin.kind.name()));
        let now: Vec<String> = inputs.chain(outputs).collect();
        assert!(
            old.split_terminator(';').all(|pin| now.iter().any(|own| own == pin)),
            "{line}\n{now:?}"
        );
    }
}
