//! Random edits of untidy files, against a model that knows nothing of text.

use fastrand::Rng;
use throng::Behaviour;
use throng_viewer::tree_editor::{Fragment, Head, NodeId, Spot, TreeFile};

const TAGS: [&str; 4] = ["Look", "Walk", "Choose", "Both"];
const NAMES: [&str; 4] = ["name", "a", "b", "_note"];
const VALUES: [&str; 8] = ["", "1", "a < b && c", "\"é\"", "it's", "&amp;", "two\n    lines", "/>"];
/// The index of the tree's top node, below `<root>` and `<BehaviorTree>`.
const TOP: usize = 2;

#[derive(Clone, Debug, PartialEq)]
struct Node {
    /// Unknown for a new node.
    id: Option<NodeId>,
    depth: usize,
    tag: String,
    attributes: Vec<(String, String)>,
}

/// The nodes in the order of writing.
struct Model(Vec<Node>);

impl Model {
    fn end(&self, at: usize) -> usize {
        (at + 1..self.0.len())
            .find(|&later| self.0[later].depth <= self.0[at].depth)
            .unwrap_or(self.0.len())
    }

    fn take(&mut self, at: usize) -> Vec<Node> {
        self.0.drain(at..self.end(at)).collect()
    }

    /// `way` is 0 for before `at`, 1 for after it and 2 for into it.
    fn put(&mut self, way: usize, at: usize, nodes: Vec<Node>) {
        let (place, depth) = (if way == 0 { at } else { self.end(at) }, self.0[at].depth + way / 2);
        let top = nodes[0].depth;
        self.0.splice(
            place..place,
            nodes.into_iter().map(|node| Node { depth: node.depth - top + depth, ..node }),
        );
    }
}

fn nodes_of(file: &TreeFile) -> Vec<Node> {
    let elements = file.elements();
    let node = |index: usize| Node {
        id: Some(elements[index].id),
        depth: std::iter::successors(Some(index), |&below| elements[below].parent).count()
            - 1
            - TOP,
        tag: elements[index].tag.clone(),
        attributes: elements[index]
            .attributes
            .iter()
            .map(|known| (known.name.clone(), known.value.clone()))
            .collect(),
    };
    file.nodes().map(node).collect()
}

fn pick(random: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[random.usize(..choices.len())]
}

fn write(random: &mut Rng, depth: usize, text: &mut String, model: &mut Model) {
    let gap = |random: &mut Rng| {
        let line = format!("\n{}", pick(random, &["  ", "  ", "\t"]).repeat(depth));
        pick(
            random,
            &["@", "@", "@", "", " ", " @", "\n@", "@<!-- a\n b -->@", " <!--c-->@", "@<!--d-->"],
        )
        .replace('@', &line)
    };
    let (tag, mut attributes) = (pick(random, &TAGS), Vec::new());
    *text += &format!("{}<{tag}", gap(random));
    for name in &NAMES[random.usize(..=NAMES.len())..] {
        let (value, before) = (pick(random, &VALUES), pick(random, &[" ", "\n   "]));
        let quote = if value.contains('"') { "'" } else { "\"" };
        *text += &format!(
            "{before}{name}{}{quote}{}{quote}",
            pick(random, &["=", " = "]),
            value.replace("&a", "&amp;a")
        );
        attributes.push(((*name).to_owned(), value.to_owned()));
    }
    model.0.push(Node { id: None, depth, tag: tag.to_owned(), attributes });
    let children = if depth < 3 { random.usize(..4) } else { 0 };
    if children == 0 && random.bool() {
        return *text += pick(random, &["/>", " />", "\n/>"]);
    }
    *text += ">";
    (0..children).for_each(|_| write(random, depth + 1, text, model));
    *text += &format!("{}</{tag}>", gap(random));
}

/// Makes one edit to both. Also returns whether it may add or drop comments.
fn edit(random: &mut Rng, file: &TreeFile, model: &mut Model) -> (anyhow::Result<TreeFile>, bool) {
    let (at, other) = (random.usize(..model.0.len()), random.usize(..model.0.len()));
    let way = if other == 0 { 2 } else { random.usize(..3) };
    let (spot, tag) =
        ([Spot::Before, Spot::After, Spot::Into][way](other + TOP), pick(random, &TAGS));
    let (new, end) = (
        Node { id: None, depth: model.0[at].depth, tag: tag.to_owned(), attributes: Vec::new() },
        model.end(at),
    );
    let edited = match random.usize(..9) {
        0 => {
            model.put(way, other, vec![new]);
            file.with_inserted(spot, &Head::of_type(tag).node())
        }
        1 if at > 0 => {
            model.take(at);
            return (file.without(at + TOP), true);
        }
        2 if model.0.len() < 40 => {
            model.put(
                way,
                other,
                model.0[at..end].iter().map(|node| Node { id: None, ..node.clone() }).collect(),
            );
            return (
                file.with_inserted(spot, &Fragment::parse(&file.copy(at + TOP).text("")).unwrap()),
                true,
            );
        }
        3 | 4 if !(at..end).contains(&other) => {
            let (target, moved) = (model.0[other].id, model.take(at));
            model.put(way, model.0.iter().position(|node| node.id == target).unwrap(), moved);
            file.with_moved(at + TOP, spot)
        }
        5 => {
            model.0[at..end].iter_mut().for_each(|node| node.depth += 1);
            model.0.insert(at, new);
            file.with_wrapped(at + TOP, &Head::of_type(tag))
        }
        6 if at > 0 && end > at + 1 => {
            model.0[at..end].iter_mut().for_each(|node| node.depth -= 1);
            model.0.remove(at);
            file.with_unwrapped(at + TOP)
        }
        7 => {
            model.0[at].tag = new.tag;
            file.with_type(at + TOP, &Head::of_type(tag))
        }
        _ => {
            let (name, value) =
                (pick(random, &NAMES), Some(pick(random, &VALUES)).filter(|_| random.bool()));
            let attributes = &mut model.0[at].attributes;
            match (attributes.iter().position(|(known, _)| known == name), value) {
                (Some(place), Some(value)) => attributes[place].1 = value.to_owned(),
                (None, Some(value)) => attributes.push((name.to_owned(), value.to_owned())),
                (_, None) => attributes.retain(|(known, _)| known != name),
            }
            file.with_attribute(at + TOP, name, value)
        }
    };
    (edited, false)
}

#[test]
fn random_edits_agree_with_a_plain_model() {
    let head = "<?xml version=\"1.0\"?>\n<root BTCPP_format='4'>\n<BehaviorTree ID=\"Main\">";
    let tail = "\n</BehaviorTree>\n<TreeNodesModel> <Action ID='Look'/> </TreeNodesModel></root>\n";
    let comments = |file: &TreeFile| {
        ["<!-- a\n b -->", "<!--c-->", "<!--d-->"]
            .map(|comment| file.text().matches(comment).count())
    };
    for seed in 0..60 {
        let (mut random, mut text, mut model) =
            (Rng::with_seed(seed), head.to_owned(), Model(Vec::new()));
        write(&mut random, 0, &mut text, &mut model);
        let mut file = TreeFile::parse(&(text + tail)).unwrap();
        for _ in 0..40 {
            let found = nodes_of(&file);
            model.0.iter_mut().zip(&found).for_each(|(node, found)| node.id = node.id.or(found.id));
            assert_eq!(found, model.0, "seed {seed}:\n{}", file.text());
            assert!(file.text().starts_with(head) && file.text().ends_with(tail), "seed {seed}");
            let (edited, has_other_comments) = edit(&mut random, &file, &mut model);
            let edited = edited.unwrap();
            assert!(has_other_comments || comments(&edited) == comments(&file), "seed {seed}");
            file = edited;
        }
        assert_eq!(Behaviour::from_xml(file.text()).unwrap().node_count(), model.0.len());
    }
}
