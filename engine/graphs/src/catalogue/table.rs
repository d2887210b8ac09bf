//! The types of node that are built in, which `language.nodes` and `world.nodes` list.
//!
//! ```text
//! [Group]
//! FLOW[,CONTEXT] NAME [TYPE...] | Title | input: type = default; ... | output: type; ...
//!   Its help.
//!   > A line of Luau.
//!   ? $output | a value that may be unset, or of another type | what to take if it is unset
//! ```
//!
//! A row that lists types makes a node for each, with that for `TYPE`. An input's default may also be `me` or `none`.

use std::sync::LazyLock;

use super::{Context, Entry, Flow, Pin, Spec, Unset, checked_read};
use crate::PinType;

pub(super) static SPECS: LazyLock<Vec<Spec>> = LazyLock::new(|| {
    let mut lines =
        concat!(include_str!("language.nodes"), include_str!("world.nodes")).lines().peekable();
    let (mut specs, mut group) = (Vec::new(), "");
    while let Some(line) = lines.next() {
        if line.starts_with('[') {
            group = line.trim_matches(['[', ']']);
        } else if let Some((head, rest)) = line.split_once(" | ") {
            let body: Vec<&str> =
                std::iter::from_fn(|| lines.next_if(|line| line.starts_with("  "))).collect();
            let words: Vec<&str> = head.split(' ').collect();
            let types = if words.len() == 2 { &[""][..] } else { &words[2..] };
            specs.extend(types.iter().map(|kind| {
                let name = format!("{} {kind}", words[1]);
                Spec { group, ..row(words[0], name.trim_end(), &rest.replace("TYPE", kind), &body) }
            }));
        }
    }
    specs
});

fn row(flow_and_context: &str, name: &str, columns: &str, body: &[&str]) -> Spec {
    let (flow, context) = flow_and_context.split_once(',').unwrap_or((flow_and_context, ""));
    let flow = match flow {
        "pure" => Flow::Pure,
        "action" => Flow::Action,
        "event" => Flow::Entry(Entry::Handler("on", name.trim_start_matches("on_").to_owned())),
        "branch" => Flow::Branch,
        "sequence" => Flow::Sequence,
        "loop" => Flow::Loop,
        "while" => Flow::While,
        "break" => Flow::Break,
        "return" => Flow::Return,
        _ => unreachable!("`{name}` has an unknown flow"),
    };
    let mut columns = columns.split('|').map(str::trim);
    let [title, inputs, outputs] = [(); 3].map(|()| columns.next().unwrap_or_default());
    let pins = [inputs, outputs].map(|list| list.split_terminator("; ").map(pin).collect());
    let mut spec = Spec::new(name.to_owned(), title.to_owned(), flow, pins);
    for line in body.iter().map(|line| &line[2..]) {
        if let Some(code) = line.strip_prefix("> ") {
            spec.lua += &format!("{code}\n");
        } else if let Some(read) = line.strip_prefix("? ") {
            let parts: Vec<&str> = read.split(" | ").collect();
            spec.lua +=
                &checked_read(parts[0], parts[1], spec.outputs[0].kind, parts[2], "the key");
        } else {
            spec.help += line;
        }
    }
    spec.context = match context {
        "handler" => Context::Handler,
        "leaf" if spec.flow == Flow::Return => Context::LeafBody,
        "leaf" => Context::Leaf(None),
        _ => Context::Anywhere,
    };
    if spec.context == Context::Handler {
        spec.help += " Not in leaves.";
    }
    spec
}

fn pin(text: &str) -> Pin {
    let (typed, default) = text.split_once(" = ").unwrap_or((text, ""));
    let (name, kind) = typed.split_once(": ").expect("a pin of the table has a type");
    let kind = match kind {
        "execution" => PinType::Execution,
        "any" => PinType::Any,
        _ => kind.parse().expect("the table's types are known"),
    };
    let plain = Pin::new(name, kind);
    let unset = match default {
        "" => return plain,
        "me" => Unset::Me,
        "none" => Unset::Nothing,
        _ => Unset::Value(default.parse().expect("the table's defaults are literals")),
    };
    Pin { unset, ..plain }
}
