//! Short ways to write graphs and to run them.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use throng::{AgentId, Event, Scene, Script, Settings, Simulation};

/// The text of a graph, from blocks that take a line each. A node is `id: kind; input = 1; input <- other.output`,
/// and anything else is its lines parted by `; `. Nodes are laid out in rows of three.
pub fn graph(blocks: &str) -> String {
    let (mut text, mut count) = (String::from("throng-graph 1\n"), 0);
    for block in blocks.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let lines = match block.split_once(": ").filter(|(id, _)| !id.contains(' ')) {
            Some((id, rest)) => {
                count += 1;
                format!(
                    "node {id}; at {} {}; is {rest}",
                    (count - 1) % 3 * 300,
                    (count - 1) / 3 * 170
                )
            }
            None => block.to_owned(),
        };
        text += &(lines.replace("; ", "\n  ") + "\n");
    }
    text
}

/// The number of the first line that is `wanted`, but for its indentation.
pub fn line_of(text: &str, wanted: &str) -> usize {
    1 + text
        .lines()
        .position(|line| line.trim() == wanted)
        .unwrap_or_else(|| panic!("no line `{wanted}`"))
}

/// An empty world with this script, as `test.graph`.
pub fn simulate(text: &str) -> Simulation {
    let mut simulation = Simulation::new(Settings::default().threads(1)).unwrap();
    let script =
        Script::from_text("test.graph", text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    simulation.add_script(script).unwrap();
    simulation
}

/// Takes a step, and returns what scripts have printed and how they have failed.
pub fn step(simulation: &mut Simulation) -> Vec<String> {
    simulation.step().unwrap();
    let told = simulation.events().iter().filter_map(|event| match event {
        Event::Printed { text, .. } => Some(text.clone()),
        Event::ScriptFailed { error, .. } => Some(error.to_string()),
        _ => None,
    });
    told.collect()
}

pub fn agents(simulation: &Simulation) -> Vec<AgentId> {
    let mut ids = Vec::new();
    simulation.read_ids(&mut ids);
    ids
}

pub fn start(scene: &Path, threads: usize) -> Simulation {
    let scene = Scene::load(scene).unwrap_or_else(|error| panic!("{error}"));
    scene.start(scene.settings().threads(threads)).unwrap_or_else(|error| panic!("{error}"))
}

/// Writes `test.graph`, `tree.xml` with this node, and `scene.toml` with these tables, and starts that.
pub fn scene(graph: &str, tree: &str, tables: &str) -> (TempDir, Simulation) {
    let folder = tempfile::tempdir().unwrap();
    let tree =
        format!("<root BTCPP_format=\"4\"><BehaviorTree ID=\"Main\">{tree}</BehaviorTree></root>");
    let scene = format!("dt = 0.125\nscripts = [\"test.graph\"]\n{tables}");
    for (name, text) in [("test.graph", graph), ("tree.xml", &tree), ("scene.toml", &scene)] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let simulation = start(&folder.path().join("scene.toml"), 1);
    (folder, simulation)
}

pub fn example(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/examples/graphs").join(file)
}

/// Prints the factorial of 4 at each step.
pub const FACTORIAL: &str = "
    function Factorial; input n: number; output product: number
    step: on_step
    ask: call Factorial; run <- step.then; n = 4
    say: print; run <- ask.then; text <- ask.product
    entry: function Factorial
    small: at_most; a <- entry.n; b = 1
    test: branch; run <- entry.then; condition <- small.result
    one: return Factorial; run <- test.true; product = 1
    less: subtract; a <- entry.n; b = 1
    again: call Factorial; run <- test.false; n <- less.result
    times: multiply; a <- entry.n; b <- again.product
    many: return Factorial; run <- again.then; product <- times.result";
