//! Random graphs, against an interpreter that walks the wires and shares nothing with the compiler.

use std::collections::HashMap;

use fastrand::Rng;
use throng_graphs::{Graph, Literal};

use crate::support::{graph, simulate, step};

/// Writes blocks. Execution outputs that are left open may later be joined to one node.
struct Author {
    random: Rng,
    blocks: String,
    nodes: usize,
}

#[derive(Clone)]
struct Setting {
    /// The outputs that are sure to hold numbers.
    numbers: Vec<String>,
    is_in_loop: bool,
    is_in_function: bool,
    depth: usize,
}

impl Author {
    fn node(&mut self, lines: String) -> String {
        self.nodes += 1;
        let id = format!("{}{}", self.random.lowercase(), self.nodes);
        self.blocks += &format!("{id}: {lines}\n");
        id
    }

    /// What follows an input's name. New pure nodes are added to the `numbers`, to be shared.
    fn number(&mut self, numbers: &mut Vec<String>) -> String {
        let source = match self.random.usize(..9) {
            0..3 => return format!("= {}", self.random.i32(-4..9)),
            3 | 4 => return format!("<- {}", numbers[self.random.usize(..numbers.len())]),
            5 | 6 => {
                let name = ["own", "shared"][self.random.usize(..2)];
                self.node(format!("get {name}")) + ".value"
            }
            _ => {
                let kind = ["add", "subtract", "minimum", "maximum"][self.random.usize(..4)];
                let lines =
                    format!("{kind}; a {}; b {}", self.number(numbers), self.number(numbers));
                self.node(lines) + ".result"
            }
        };
        numbers.push(source.clone());
        format!("<- {source}")
    }

    fn truth(&mut self, numbers: &mut Vec<String>) -> String {
        let lines = match ["less", "less", "at_most", "equal number", "not", "and", "or"]
            [self.random.usize(..7)]
        {
            "not" => format!("not; value {}", self.truth(numbers)),
            kind @ ("and" | "or") => {
                format!("{kind}; a {}; b {}", self.truth(numbers), self.truth(numbers))
            }
            kind => format!("{kind}; a {}; b {}", self.number(numbers), self.number(numbers)),
        };
        format!("<- {}.result", self.node(lines))
    }

    /// Some statements after the `open` outputs. Returns those that are open then.
    fn block(&mut self, mut open: Vec<String>, mut setting: Setting) -> Vec<String> {
        setting.depth += 1;
        for _ in 0..self.random.usize(if setting.depth == 1 { 4..8 } else { 0..4 }) {
            if !open.is_empty() {
                let run =
                    open.iter().map(|output| format!("; run <- {output}")).collect::<String>();
                open = self.statement(&run, &mut setting);
            }
        }
        open
    }

    fn statement(&mut self, run: &str, setting: &mut Setting) -> Vec<String> {
        let (value, inner) = (self.number(&mut setting.numbers), setting.clone());
        let lines = match self.random.usize(..if setting.depth > 2 { 7 } else { 14 }) {
            0 => format!("set own{run}; value {value}"),
            1 => format!("set shared{run}; value {value}"),
            2 | 3 if setting.is_in_loop && self.random.bool() => {
                self.node(format!("break{run}"));
                return Vec::new();
            }
            4 if setting.is_in_function && setting.depth > 1 => {
                self.node(format!("return F{run}; y {value}"));
                return Vec::new();
            }
            4 | 5 if !setting.is_in_function => {
                let id = self.node(format!("call F{run}; x {value}"));
                setting.numbers.push(format!("{id}.y"));
                return vec![format!("{id}.then")];
            }
            7..10 => {
                let condition = self.truth(&mut setting.numbers);
                let id = self.node(format!("branch{run}; condition {condition}"));
                return ["true", "false"]
                    .map(|way| self.block(vec![format!("{id}.{way}")], inner.clone()))
                    .concat();
            }
            10 => {
                let id = self.node(format!("sequence{run}"));
                return ["first", "third", "fourth"]
                    .map(|way| self.block(vec![format!("{id}.{way}")], inner.clone()))
                    .concat();
            }
            kind @ 11..14 => {
                return self.repetition(run, kind == 11, Setting { is_in_loop: true, ..inner });
            }
            _ => format!("print{run}; text {value}"),
        };
        vec![self.node(lines) + ".then"]
    }

    fn repetition(&mut self, run: &str, is_while: bool, mut setting: Setting) -> Vec<String> {
        let last = self.random.usize(..4);
        if !is_while {
            let id = self.node(format!("count_loop{run}; last = {last}"));
            setting.numbers.push(format!("{id}.index"));
            self.block(vec![format!("{id}.body")], setting);
            return vec![format!("{id}.done")];
        }
        let turns = format!("turns{}", self.nodes);
        self.blocks += &format!("variable {turns}; is local number\n");
        let get = self.node(format!("get {turns}"));
        let [test, more] = [format!("less; b = {last}"), "add; b = 1".into()]
            .map(|lines| self.node(format!("{lines}; a <- {get}.value")));
        let id = self.node(format!("while{run}; condition <- {test}.result"));
        let count = self.node(format!("set {turns}; run <- {id}.body; value <- {more}.result"));
        self.block(vec![format!("{count}.then")], setting);
        vec![format!("{id}.done")]
    }
}

fn random_graph(seed: u64) -> String {
    let blocks = "variable own; is local number; initial = 3\nvariable shared; is scene number; initial = -2\n\
                  function F; input x: number; output y: number\nf: function F\ngo: on_step\n";
    let mut author = Author { random: Rng::with_seed(seed), blocks: blocks.to_owned(), nodes: 0 };
    for (entry, number) in [("f", "f.x"), ("go", "go.tick")] {
        let setting = Setting {
            numbers: vec![number.to_owned()],
            is_in_loop: false,
            is_in_function: entry == "f",
            depth: 0,
        };
        author.block(vec![format!("{entry}.then")], setting);
    }
    graph(&author.blocks)
}

/// One call's values of variables and of nodes that have run. Truths are 1 and 0.
type Frame = HashMap<String, f64>;

enum Exit {
    Break,
    Return(f64),
}

struct Interpreter<'a> {
    graph: &'a Graph,
    shared: f64,
    printed: Vec<f64>,
    /// The ids of the nodes with execution pins, as they ran.
    visited: Vec<&'a str>,
}

impl<'a> Interpreter<'a> {
    fn input(&self, id: &str, pin: &str, frame: &Frame) -> f64 {
        let node = &self.graph.nodes[id];
        let Some(wire) = node.wires.iter().find(|wire| wire.input == pin) else {
            let Literal::Number(number) = node.literals[pin] else {
                panic!("only numbers are written")
            };
            return number;
        };
        let get = |pin| self.input(&wire.from, pin, frame);
        match self.graph.nodes[&wire.from].kind.as_str() {
            "add" => get("a") + get("b"),
            "subtract" => get("a") - get("b"),
            "minimum" | "and" => get("a").min(get("b")),
            "maximum" | "or" => get("a").max(get("b")),
            "less" => (get("a") < get("b")).into(),
            "at_most" => (get("a") <= get("b")).into(),
            "equal number" => (get("a") == get("b")).into(),
            "not" => 1.0 - get("value"),
            "get shared" => self.shared,
            "get own" => *frame.get("own").unwrap_or(&3.0),
            kind if kind.starts_with("get ") => *frame.get(&kind[4..]).unwrap_or(&0.0),
            _ => frame[&wire.from],
        }
    }

    fn follow(&mut self, from: &str, output: &str, frame: &mut Frame) -> Result<(), Exit> {
        let leads_here = |wire: &throng_graphs::Wire| wire.from == from && wire.output == output;
        let Some((id, node)) =
            self.graph.nodes.iter().find(|(_, node)| node.wires.iter().any(leads_here))
        else {
            return Ok(());
        };
        self.visited.push(id);
        match node.kind.as_str() {
            "print" => self.printed.push(self.input(id, "text", frame)),
            "set shared" => self.shared = self.input(id, "value", frame),
            "break" => return Err(Exit::Break),
            "return F" => return Err(Exit::Return(self.input(id, "y", frame))),
            "branch" => {
                return self.follow(
                    id,
                    if self.input(id, "condition", frame) == 1.0 { "true" } else { "false" },
                    frame,
                );
            }
            "sequence" => {
                return ["first", "third", "fourth"]
                    .iter()
                    .try_for_each(|way| self.follow(id, way, frame));
            }
            "call F" => {
                let ended = self.follow(
                    "f",
                    "then",
                    &mut [("f".to_owned(), self.input(id, "x", frame))].into(),
                );
                frame.insert(
                    id.clone(),
                    if let Err(Exit::Return(result)) = ended { result } else { 0.0 },
                );
            }
            kind @ ("while" | "count_loop") => {
                for index in (1..).map(f64::from) {
                    let goes_on = if kind == "while" {
                        self.input(id, "condition", frame) == 1.0
                    } else {
                        index <= self.input(id, "last", frame)
                    };
                    frame.insert(id.clone(), index);
                    match if goes_on { self.follow(id, "body", frame) } else { Err(Exit::Break) } {
                        Err(Exit::Break) => break,
                        other => other?,
                    }
                }
                return self.follow(id, "done", frame);
            }
            set => _ = frame.insert(set[4..].to_owned(), self.input(id, "value", frame)),
        }
        self.follow(id, "then", frame)
    }
}

#[test]
fn compiled_graphs_print_and_trace_what_the_interpreter_does() {
    let mut prints = 0;
    for seed in 0..25 {
        let text = random_graph(seed);
        let model: Graph = text.parse().unwrap();
        let mut simulation = simulate(&model.to_string());
        let mut interpreter =
            Interpreter { graph: &model, shared: -2.0, printed: Vec::new(), visited: Vec::new() };
        for tick in [1.0, 2.0] {
            assert!(
                interpreter.follow("go", "then", &mut [("go".to_owned(), tick)].into()).is_ok()
            );
        }
        simulation.start_script_trace("test.graph", None).unwrap();
        let printed = [step(&mut simulation), step(&mut simulation)].concat();
        let expected: Vec<String> = interpreter.printed.iter().map(f64::to_string).collect();
        assert_eq!(printed, expected, "seed {seed}");
        prints += printed.len();

        let is_plain = |id: &&str| {
            ["print", "set", "branch", "break", "return"]
                .iter()
                .any(|kind| model.nodes[*id].kind.starts_with(kind))
        };
        let trace = simulation.finish_script_trace("test.graph").unwrap();
        let traced = trace.runs.iter().map(|run| run.node.as_str()).filter(is_plain);
        assert!(traced.eq(interpreter.visited.into_iter().filter(is_plain)), "seed {seed}");
    }
    assert!(prints > 300, "{prints}");
}
