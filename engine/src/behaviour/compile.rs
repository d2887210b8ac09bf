//! From the elements of a BehaviorTree.CPP file to flat arrays.

use throng_systems::decide::{Kind, Tree};

use super::blackboard::Layout;
use super::leaf::{BUILT_IN, Leaf, Ports, malformed};
use crate::error::unknown_name;
use crate::formats::Element;
use crate::{Error, ErrorKind, Result};

const MAX_NODES: usize = 10_000;

const COMPOSITES: [(&str, Kind); 4] = [
    ("Sequence", Kind::Sequence),
    ("Fallback", Kind::Fallback),
    ("ReactiveSequence", Kind::ReactiveSequence),
    ("ReactiveFallback", Kind::ReactiveFallback),
];
const DECORATORS: [(&str, Kind); 3] = [
    ("Inverter", Kind::Inverter),
    ("ForceSuccess", Kind::ForceSuccess),
    ("ForceFailure", Kind::ForceFailure),
];

/// BehaviorTree.CPP's own nodes that Throng lacks. They must not pass for a host's.
const NOT_SUPPORTED: &str = "AsyncFallback AsyncSequence Delay IfThenElse KeepRunningUntilFailure \
    LoopBool LoopDouble LoopInt LoopString ParallelAll Precondition Repeat RetryUntilSuccessful \
    RunOnce Script ScriptCondition SequenceStar SequenceWithMemory SetBlackboard SkipUnlessUpdated \
    SubTree SubTreePlus Switch2 Switch3 Switch4 Switch5 Switch6 Timeout TryCatch UnsetBlackboard \
    WaitValueUpdate WasEntryUpdated WhileDoElse";

/// Everything that a tick needs of a tree, and what a crowd must provide for it.
#[derive(Debug, Default)]
pub(super) struct Program {
    pub(super) tree: Tree,
    pub(super) leaves: Vec<Leaf>,
    pub(super) layout: Layout,
    /// Names, each with the line of its first use.
    pub(super) layers: Vec<(String, usize)>,
    pub(super) host_nodes: Vec<(String, usize)>,
    /// The line of the first leaf that needs sight.
    pub(super) needs_sight: Option<usize>,
    /// Likewise.
    pub(super) needs_waypoints: Option<usize>,
}

pub(super) fn built_in_names<'a>() -> impl Iterator<Item = &'a str> {
    let controls = COMPOSITES.iter().chain(&DECORATORS).map(|(name, _)| *name);
    controls.chain(["Parallel"]).chain(BUILT_IN.iter().map(|(name, _)| *name))
}

pub(super) fn compile(root: &Element) -> Result<Program> {
    let tree = main_tree(root).map_err(|error| error.at_line(root.line))?;
    let [top] = &tree.children[..] else {
        let message = format!(
            "<BehaviorTree> has {} nodes at its top, but must have one",
            tree.children.len()
        );
        return Err(Error::format(message).at_line(tree.line));
    };
    let mut program = Program::default();
    program.add(top, 0)?;
    Ok(program)
}

fn main_tree(root: &Element) -> Result<&Element> {
    if root.name != "root" {
        return Err(Error::format(format!(
            "the outermost element is <{}>, but must be <root>",
            root.name
        )));
    }
    if let Some(format) =
        root.attribute("BTCPP_format").filter(|format| !matches!(format.trim(), "3" | "4"))
    {
        return Err(Error::new(
            ErrorKind::Unsupported,
            format!("BTCPP_format is {format}, but must be 3 or 4"),
        ));
    }
    for child in &root.children {
        let error = match child.name.as_str() {
            "BehaviorTree" | "TreeNodesModel" => continue,
            "include" => Error::new(
                ErrorKind::Unsupported,
                "<include> is not supported; keep the tree in one file",
            ),
            other => {
                Error::format(unknown_name("element", other, ["BehaviorTree", "TreeNodesModel"]))
            }
        };
        return Err(error.at_line(child.line));
    }
    let trees: Vec<&Element> =
        root.children.iter().filter(|child| child.name == "BehaviorTree").collect();
    let ids = || trees.iter().map(|tree| tree.attribute("ID").unwrap_or(""));
    match (root.attribute("main_tree_to_execute"), &trees[..]) {
        (_, []) => Err(Error::format("the file has no <BehaviorTree>")),
        (None, [only]) => Ok(only),
        (None, _) => Err(Error::format(
            "the file has several trees; name one with main_tree_to_execute on <root>",
        )),
        (Some(main), _) if ids().filter(|id| *id == main).count() > 1 => {
            Err(Error::format(format!("several trees have the ID `{main}`")))
        }
        (Some(main), _) => match ids().position(|id| id == main) {
            Some(index) => Ok(trees[index]),
            None => Err(Error::format(unknown_name("main tree", main, ids()))),
        },
    }
}

impl Program {
    fn add(&mut self, element: &Element, parent: u32) -> Result<()> {
        let name = match element.name.as_str() {
            "Action" | "Condition" | "Control" | "Decorator" => element.attribute("ID"),
            name => Some(name),
        };
        let name = name.ok_or_else(|| {
            Error::format(format!("<{}> needs an ID", element.name)).at_line(element.line)
        })?;
        let kind = self
            .kind(name, element)
            .map_err(|error| error.about(format_args!("<{name}>")).at_line(element.line))?;
        let index = self.tree.push(kind, parent);
        element.children.iter().try_for_each(|child| self.add(child, index))
    }

    fn kind(&mut self, name: &str, element: &Element) -> Result<Kind> {
        if self.tree.node_count() == MAX_NODES {
            return Err(Error::format(format!("a tree may have at most {MAX_NODES} nodes")));
        }
        if NOT_SUPPORTED.split_whitespace().any(|known| known == name) {
            let known: Vec<&str> = built_in_names().collect();
            let message = format!(
                "this node of BehaviorTree.CPP is not supported; the built-in nodes are {}",
                known.join(", ")
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let children = element.children.len();
        let expect = |fits: bool, wanted: &str| {
            if fits {
                Ok(())
            } else {
                Err(Error::format(format!("it has {children} children, but must have {wanted}")))
            }
        };
        let find = |kinds: &[(&str, Kind)]| {
            kinds.iter().find(|(known, _)| *known == name).map(|(_, kind)| *kind)
        };
        let mut ports = Ports {
            element,
            layout: &mut self.layout,
            layers: &mut self.layers,
            asked: Vec::new(),
        };
        let kind = if let Some(kind) = find(&COMPOSITES) {
            expect(children > 0, "at least one").map(|()| kind)?
        } else if let Some(kind) = find(&DECORATORS) {
            expect(children == 1, "one").map(|()| kind)?
        } else if name == "Parallel" {
            expect((1..MAX_NODES).contains(&children), "from 1 to 9,999")?;
            let successes =
                quota(&mut ports, ["success_count", "success_threshold"], -1, children)?;
            let failures = quota(&mut ports, ["failure_count", "failure_threshold"], 1, children)?;
            Kind::Parallel { successes, failures: failures.min(children as u16 + 1 - successes) }
        } else if let Some((_, build)) = BUILT_IN.iter().find(|(known, _)| *known == name) {
            expect(children == 0, "none")?;
            let leaf = build(&mut ports)?;
            if matches!(leaf, Leaf::CanSee { .. } | Leaf::Chase { .. }) {
                self.needs_sight.get_or_insert(element.line);
            }
            if matches!(leaf, Leaf::NextHop { .. }) {
                self.needs_waypoints.get_or_insert(element.line);
            }
            self.leaves.push(leaf);
            Kind::Leaf(self.leaves.len() as u32 - 1)
        } else {
            if self.host_nodes.iter().all(|(known, _)| known != name) {
                self.host_nodes.push((name.to_owned(), element.line));
            }
            // It only keeps the node's place: a tree with a host's nodes is never ticked.
            return Ok(Kind::Sequence);
        };
        ports.finish().map(|()| kind)
    }
}

/// A quota of a parallel node, by its format 4 or format 3 name. -1 means all children, -2 all but one.
fn quota(
    ports: &mut Ports<'_>,
    names: [&'static str; 2],
    default: i64,
    children: usize,
) -> Result<u16> {
    let [current, older] = names.map(|name| ports.text(name));
    let wrong = |text| {
        malformed(
            names[0],
            text,
            &format!("a whole number from 1 to {children}, or from -1 to -{children}"),
        )
    };
    let Some(text) = current.or(older) else {
        return Ok(if default < 0 { children as u16 } else { default as u16 });
    };
    let given: i64 = text.parse().map_err(|_| wrong(text))?;
    let quota = if given < 0 { children as i64 + given + 1 } else { given };
    if (1..=children as i64).contains(&quota) { Ok(quota as u16) } else { Err(wrong(text)) }
}
